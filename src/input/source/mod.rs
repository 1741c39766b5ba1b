//! From paths to decompressed byte streams.

pub(super) mod compression;
mod delta_lake;
pub(super) mod directory;
mod listing;
pub(super) mod partition;
pub(super) mod stream;
