//! The storage of rows and keys between the stages: bit-packed, in memory or on disk.

mod array;
mod chunk;
mod frame_of_reference;
mod packing;
mod pool;

pub(super) use array::{PackedArray, PackedArrayStore};
pub(super) use chunk::{
    ChunkReadBuffer, IdBounds, PackedRowChunk, decode_name_index, encode_name_id,
};
pub(super) use packing::{BitWidth, LANES, SLACK_WORDS};
pub(super) use pool::ArcPagePool;
