//! A level: the graph itself, or a coarser graph of its groups. Both are read a block at a time.

use std::ops::Range;

use super::rows::RowBatch;
use super::volume::Volume;
use crate::error::Result;
use crate::runtime::memory::MIB;

/// A block ends at this many nodes, or with the row with which its lists reach [`BLOCK_BYTES`].
/// Blocks set the order of moves, so neither figure may depend on the threads or the cap.
pub(super) const BLOCK_NODES: usize = 1 << 16;
pub(super) const BLOCK_BYTES: u64 = 8 * MIB;

/// The size of a level. An entry is one neighbour in one node's row.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LevelShape {
    pub nodes: u32,
    pub entries: u64,
    pub max_row_len: u64,
    /// The weight of every entry, if all have the same.
    pub uniform_weight: Option<u32>,
}

/// A weighted graph in which every link is in the rows of both its endpoints.
pub(super) trait GraphLevel: Sync {
    fn get_shape(&self) -> LevelShape;

    /// Calls `callback` on the blocks, in the order of their nodes.
    fn for_each_block(&self, callback: &mut dyn FnMut(&dyn RowBlock) -> Result<()>) -> Result<()>;

    /// Returns the memory that [`GraphLevel::for_each_block`] allocates.
    fn get_buffer_bytes(&self) -> u64;

    /// Releases resident memory, since the level will not be read for a while.
    fn release_pages(&self) {}
}

/// The rows of consecutive nodes, in memory.
pub(super) trait RowBlock: Sync {
    fn get_nodes(&self) -> Range<u32>;

    fn count_entries(&self) -> u64;

    fn get_volume(&self, node: u32) -> Result<Volume>;

    /// Adds the rows of the first of `nodes` to `rows`, until that [is full](RowBatch::is_full).
    fn copy_rows(&self, nodes: &[u32], rows: &mut RowBatch) -> Result<()>;
}
