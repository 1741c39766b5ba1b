//! From byte streams to blocks, tokens, rows and fields.

pub(in crate::input) mod blocks;
pub(in crate::input) mod fields;
pub(in crate::input) mod head;
pub(super) mod tokenizer;
