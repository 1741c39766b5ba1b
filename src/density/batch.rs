//! A batch of neighbourhoods, stored contiguously so that the kernels can prefetch across node
//! boundaries.

use std::ops::Range;

use super::neighbors::Neighbors;
use crate::error::Result;
use crate::graph::sorted::append_union;
use crate::graph::{Adjacency, NodeDegrees};

/// Sorted sets of nodes, concatenated in one buffer.
#[derive(Debug, Default)]
pub(super) struct SortedSets {
    pub members: Vec<u32>,
    end_offsets: Vec<usize>,
}

impl SortedSets {
    #[inline(always)]
    pub fn get_range(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or_default(|previous| self.end_offsets[previous])
            ..self.end_offsets[index]
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u32] {
        &self.members[self.get_range(index)]
    }

    /// Returns the members of set `index` shifted forward by `distance`, clamped to the end of the
    /// buffer.
    #[inline(always)]
    pub fn get_lookahead(&self, index: usize, distance: usize) -> &[u32] {
        let range = self.get_range(index);
        let distance = distance.min(self.members.len() - range.end);
        &self.members[range.start + distance..range.end + distance]
    }

    pub fn len(&self) -> usize {
        self.end_offsets.len()
    }

    fn finish_set(&mut self) {
        self.end_offsets.push(self.members.len());
    }

    fn clear(&mut self) {
        self.end_offsets.clear();
        clear_and_shrink(&mut self.members);
    }

    /// Replaces the contents with the intersection of each of `sets` with the range `nodes`.
    pub fn assign_subsets(&mut self, sets: &SortedSets, nodes: &Range<u32>) {
        self.clear();
        for index in 0..sets.len() {
            let set = sets.get(index);
            self.members.extend_from_slice(&set[find_index_range(set, nodes, |node| node)]);
            self.finish_set();
        }
    }
}

/// Returns the index range of the entries of the sorted `list` whose node lies in `nodes`.
#[inline(always)]
pub(super) fn find_index_range(
    list: &[u32],
    nodes: &Range<u32>,
    get_node: impl Fn(u32) -> u32,
) -> Range<usize> {
    // Lists are short, so counting is faster than a binary search with dependent loads.
    let count_below =
        |end: u32| list.iter().map(|&entry| u32::from(get_node(entry) < end)).sum::<u32>();
    count_below(nodes.start) as usize..count_below(nodes.end) as usize
}

/// Frees an oversized `buffer`, so that a hub does not leave one allocated in every thread.
fn clear_and_shrink<T>(buffer: &mut Vec<T>) {
    const MAX_RETAINED_CAPACITY: usize = 1 << 15;
    buffer.clear();
    if buffer.capacity() > MAX_RETAINED_CAPACITY {
        *buffer = Vec::new();
    }
}

/// A node whose neighbourhood is in a batch.
#[derive(Clone, Copy, Debug)]
pub(super) struct CenterNode {
    /// Its index in the current chunk.
    pub slot: usize,
    pub node: u32,
    pub degrees: NodeDegrees,
    pub neighbor_count: u32,
}

#[derive(Debug)]
pub(super) struct NeighborhoodBatch {
    pub centers: Vec<CenterNode>,
    /// Each centre's successors and predecessors together.
    pub adjacent: SortedSets,
    /// For each of those, whether the centre has an arc to it, from it, or both.
    pub links: Vec<u8>,
    neighbors: Neighbors,
    /// Nodes with fewer neighbours are skipped.
    min_neighbor_count: u32,
    /// Each centre's neighbourhood, where that is not all of `adjacent`.
    directed_neighborhoods: SortedSets,
}

impl NeighborhoodBatch {
    /// Small enough that the members' records stay in cache between kernels.
    const MAX_MEMBERS: usize = 1024;
    pub const BYTES: u64 = 512 << 10;
    pub const RETAINED_BYTES_PER_CENTER: u64 = 48;
    /// For a neighbourhood that is too large for [`Self::BYTES`].
    pub const BYTES_PER_NEIGHBOR: u64 = 9;

    /// Creates a batch for nodes with at least two neighbours.
    pub fn new(neighbors: Neighbors) -> Self {
        Self {
            centers: Vec::new(),
            adjacent: SortedSets::default(),
            links: Vec::new(),
            neighbors,
            min_neighbor_count: 2,
            directed_neighborhoods: SortedSets::default(),
        }
    }

    /// Creates a batch that skips no node.
    pub fn with_all_nodes(neighbors: Neighbors) -> Self {
        Self { min_neighbor_count: 0, ..Self::new(neighbors) }
    }

    /// Returns a batcher that records each node's neighbour count in `sizes`, unless that is empty.
    /// It calls `process_batch` whenever the batch is full, and on the final flush.
    pub fn create_batcher<'a, W>(
        &'a mut self,
        sizes: &'a mut [u32],
        process_batch: W,
    ) -> NeighborhoodBatcher<'a, W>
    where
        W: FnMut(&mut Self) -> Result<()>,
    {
        NeighborhoodBatcher { batch: self, sizes, slot: 0, process_batch }
    }

    /// Adds a node if it has enough neighbours, and returns how many it has.
    #[inline]
    pub fn push(&mut self, slot: usize, adjacency: Adjacency<'_>) -> u32 {
        let directed_list = match self.neighbors {
            Neighbors::All => None,
            Neighbors::Out => Some(adjacency.successors),
            Neighbors::In => Some(adjacency.predecessors),
        };
        if let Some(short_list) =
            directed_list.filter(|list| list.len() < self.min_neighbor_count as usize)
        {
            return short_list.len() as u32;
        }
        let start = self.links.len();
        append_union(
            adjacency.successors,
            adjacency.predecessors,
            &mut self.adjacent.members,
            &mut self.links,
        );
        let neighbor_count = directed_list.map_or(self.links.len() - start, <[u32]>::len) as u32;
        if neighbor_count < self.min_neighbor_count {
            self.adjacent.members.truncate(start);
            self.links.truncate(start);
            return neighbor_count;
        }
        if let Some(list) = directed_list {
            self.directed_neighborhoods.members.extend_from_slice(list);
            self.directed_neighborhoods.finish_set();
        }
        self.adjacent.finish_set();
        self.centers.push(CenterNode {
            slot,
            node: adjacency.node,
            degrees: adjacency.degrees,
            neighbor_count,
        });
        neighbor_count
    }

    pub fn get_neighborhoods(&self) -> &SortedSets {
        if self.neighbors == Neighbors::All { &self.adjacent } else { &self.directed_neighborhoods }
    }

    /// Moves the contents into a new batch without excess capacity, for long-term storage.
    pub fn take_contents(&mut self) -> Self {
        let empty =
            Self { min_neighbor_count: self.min_neighbor_count, ..Self::new(self.neighbors) };
        let mut retained = std::mem::replace(self, empty);
        retained.centers.shrink_to_fit();
        retained.links.shrink_to_fit();
        for sets in [&mut retained.adjacent, &mut retained.directed_neighborhoods] {
            sets.members.shrink_to_fit();
            sets.end_offsets.shrink_to_fit();
        }
        retained
    }

    /// Returns the bytes that a batch uses per entry of its centres' lists.
    pub fn get_bytes_per_entry(neighbors: Neighbors) -> u64 {
        if neighbors == Neighbors::All { 5 } else { Self::BYTES_PER_NEIGHBOR }
    }

    fn clear(&mut self) {
        self.centers.clear();
        self.adjacent.clear();
        self.directed_neighborhoods.clear();
        clear_and_shrink(&mut self.links);
    }
}

/// Repeatedly fills and processes a batch. See [`NeighborhoodBatch::create_batcher`].
pub(super) struct NeighborhoodBatcher<'a, W> {
    batch: &'a mut NeighborhoodBatch,
    sizes: &'a mut [u32],
    slot: usize,
    process_batch: W,
}

impl<W: FnMut(&mut NeighborhoodBatch) -> Result<()>> NeighborhoodBatcher<'_, W> {
    #[inline(always)]
    pub fn add_node(&mut self, adjacency: Adjacency<'_>) -> Result<()> {
        if self.batch.links.len().max(self.batch.centers.len()) >= NeighborhoodBatch::MAX_MEMBERS {
            self.flush_batch()?;
        }
        let neighbor_count = self.batch.push(self.slot, adjacency);
        if let Some(size) = self.sizes.get_mut(self.slot) {
            *size = neighbor_count;
        }
        self.slot += 1;
        Ok(())
    }

    /// Processes the pending nodes and clears the batch.
    #[inline(never)]
    pub fn flush_batch(&mut self) -> Result<()> {
        (self.process_batch)(self.batch)?;
        self.batch.clear();
        Ok(())
    }
}
