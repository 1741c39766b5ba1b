//! Helpers that depend on no other module: bit sets, SIMD, allocation and text formatting.

pub(crate) mod allocation;
pub(crate) mod bit_set;
pub(crate) mod formula;
pub(crate) mod simd;
pub(crate) mod simd_masks;
pub(crate) mod text;
