//! A coarse level: a graph whose nodes are groups of the level below.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::level::{BLOCK_BYTES, BLOCK_NODES, GraphLevel, LevelShape, RowBlock};
use super::rows::RowBatch;
use super::store::{ArrayStore, StoredArray};
use super::volume::Volume;
use super::workspace::ClusterWorkspace;
use crate::error::Result;

/// A neighbour and its weight.
pub(super) const ENTRY_BYTES: u64 = 8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct RowHeader {
    volume: Volume,
    /// Where the row ends among the entries.
    end: u64,
}

/// The rows of consecutive groups. Links inside a group are left out; its volume counts them.
#[derive(Default)]
pub(super) struct CoarseRows {
    headers: Vec<RowHeader>,
    neighbors: Vec<u32>,
    weights: Vec<u32>,
}

impl CoarseRows {
    /// The memory of this many rows and entries.
    pub fn estimate_bytes(rows: u64, entries: u64) -> u64 {
        size_of::<RowHeader>() as u64 * rows + ENTRY_BYTES * entries
    }

    /// A `weight` above 32 bits is split into several entries.
    #[inline]
    pub fn add_link(&mut self, neighbor: u32, mut weight: u64) {
        while weight > 0 {
            let part = u32::try_from(weight).unwrap_or(u32::MAX);
            self.neighbors.push(neighbor);
            self.weights.push(part);
            weight -= u64::from(part);
        }
    }

    pub fn end_row(&mut self, volume: Volume) {
        self.headers.push(RowHeader { volume, end: self.neighbors.len() as u64 });
    }

    pub fn clear(&mut self) {
        self.headers.clear();
        self.neighbors.clear();
        self.weights.clear();
    }
}

struct StoredBlock {
    headers: StoredArray<RowHeader>,
    neighbors: StoredArray<u32>,
    weights: StoredArray<u32>,
}

pub(super) struct CoarseLevel<'w> {
    shape: LevelShape,
    blocks: Vec<StoredBlock>,
    store: ArrayStore<'w>,
}

impl CoarseLevel<'_> {
    /// Returns the maximum size of one block of a level of this `shape`.
    pub fn estimate_block_bytes(shape: LevelShape) -> u64 {
        let entries = (BLOCK_BYTES / ENTRY_BYTES + shape.max_row_len).min(shape.entries);
        CoarseRows::estimate_bytes(u64::from(shape.nodes).min(BLOCK_NODES as u64), entries)
    }
}

/// Accepts rows in order, and splits them into blocks by their lengths alone.
pub(super) struct CoarseWriter<'w> {
    level: CoarseLevel<'w>,
    open_block: CoarseRows,
}

impl<'w> CoarseWriter<'w> {
    pub fn new(workspace: &'w ClusterWorkspace<'w>) -> Result<Self> {
        let store = ArrayStore::new(workspace)?;
        let level = CoarseLevel { shape: LevelShape::default(), blocks: Vec::new(), store };
        Ok(Self { level, open_block: CoarseRows::default() })
    }

    pub fn append_rows(&mut self, rows: &CoarseRows) -> Result<()> {
        let mut start = 0;
        for header in &rows.headers {
            let entries = start..header.end as usize;
            start = entries.end;
            let shape = &mut self.level.shape;
            shape.nodes += 1;
            shape.entries += entries.len() as u64;
            shape.max_row_len = shape.max_row_len.max(entries.len() as u64);

            let block = &mut self.open_block;
            block.neighbors.extend_from_slice(&rows.neighbors[entries.clone()]);
            block.weights.extend_from_slice(&rows.weights[entries]);
            block.end_row(header.volume);
            let bytes = ENTRY_BYTES * block.neighbors.len() as u64;
            if bytes >= BLOCK_BYTES || block.headers.len() == BLOCK_NODES {
                self.close_block()?;
            }
        }
        Ok(())
    }

    fn close_block(&mut self) -> Result<()> {
        let store = &self.level.store;
        self.level.blocks.push(StoredBlock {
            headers: store.store_array(&self.open_block.headers)?,
            neighbors: store.store_array(&self.open_block.neighbors)?,
            weights: store.store_array(&self.open_block.weights)?,
        });
        self.open_block.clear();
        Ok(())
    }

    pub fn finish_level(mut self) -> Result<CoarseLevel<'w>> {
        if !self.open_block.headers.is_empty() {
            self.close_block()?;
        }
        Ok(self.level)
    }
}

impl GraphLevel for CoarseLevel<'_> {
    fn get_shape(&self) -> LevelShape {
        self.shape
    }

    fn for_each_block(&self, callback: &mut dyn FnMut(&dyn RowBlock) -> Result<()>) -> Result<()> {
        let mut buffer = CoarseRows::default();
        let mut first = 0;
        for stored in &self.blocks {
            let block = CoarseBlock {
                first,
                headers: self.store.get(&stored.headers, &mut buffer.headers)?,
                neighbors: self.store.get(&stored.neighbors, &mut buffer.neighbors)?,
                weights: self.store.get(&stored.weights, &mut buffer.weights)?,
            };
            callback(&block)?;
            first = block.get_nodes().end;
        }
        Ok(())
    }

    fn get_buffer_bytes(&self) -> u64 {
        if self.store.has_spilled() { Self::estimate_block_bytes(self.shape) } else { 0 }
    }
}

struct CoarseBlock<'a> {
    first: u32,
    headers: &'a [RowHeader],
    neighbors: &'a [u32],
    weights: &'a [u32],
}

impl RowBlock for CoarseBlock<'_> {
    fn get_nodes(&self) -> Range<u32> {
        self.first..self.first + self.headers.len() as u32
    }

    fn count_entries(&self) -> u64 {
        self.neighbors.len() as u64
    }

    fn get_volume(&self, node: u32) -> Result<Volume> {
        Ok(self.headers[(node - self.first) as usize].volume)
    }

    fn copy_rows(&self, nodes: &[u32], rows: &mut RowBatch) -> Result<()> {
        rows.weights.clear();
        for &node in nodes {
            let index = (node - self.first) as usize;
            let start = index.checked_sub(1).map_or_default(|previous| self.headers[previous].end);
            let entries = start as usize..self.headers[index].end as usize;
            rows.allocate_entries(entries.len()).copy_from_slice(&self.neighbors[entries.clone()]);
            rows.commit_entries(entries.len());
            rows.weights.extend_from_slice(&self.weights[entries]);
            rows.end_row(node, self.headers[index].volume);
            if rows.is_full() {
                break;
            }
        }
        Ok(())
    }
}
