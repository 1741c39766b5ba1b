//! The map from ids to nodes. Nodes are numbered by side, and within a side numeric ids precede
//! names.

mod dictionary;
mod numbers;
mod scan;
mod sparse_ids;

use super::limits::count_threads_within;
use super::store::{ChunkReadBuffer, PackedRowChunk};
use crate::error::Result;
use crate::graph::Side;
use crate::input::{BatchKind, strip_side_tag};
use crate::runtime::Job;
use crate::util::text::truncate_for_display;
use dictionary::SortedNames;
pub(super) use dictionary::{BYTES_PER_NAME, NameDictionary};
use numbers::NumericIdMap;
pub(super) use scan::IdMapMemory;
use scan::IdScan;
pub(super) use sparse_ids::BYTES_PER_NUMBER as BYTES_PER_SCATTERED_NUMBER;

/// Threads that scan the ids may use `1 / SCAN_MEMORY_DIVISOR` of the memory.
const SCAN_MEMORY_DIVISOR: u64 = 8;

pub(super) struct NodeIdMap {
    /// One per side of a bipartite graph; otherwise a single element.
    pub side_ids: Vec<SideIds>,
    names: SortedNames,
    /// For each name in the dictionary, its node's index within its side.
    name_ranks: Vec<u32>,
}

/// The nodes of one side.
pub(super) struct SideIds {
    pub numeric_ids: NumericIdMap,
    pub name_count: u64,
}

impl SideIds {
    pub fn len(&self) -> u64 {
        self.numeric_ids.len() + self.name_count
    }
}

impl NodeIdMap {
    /// Finds the distinct numbers. [`rank_names`](Self::rank_names) must follow.
    ///
    /// `create_memory` takes the number of scanning threads and the bytes of the previous side's ids.
    pub fn from_chunks<M: IdMapMemory>(
        chunks: &mut [PackedRowChunk],
        names: SortedNames,
        is_bipartite: bool,
        max_bytes: u64,
        create_memory: impl Fn(usize, u64) -> M,
        job: &Job,
    ) -> Result<Self> {
        let sides =
            if is_bipartite { &[Some(Side::First), Some(Side::Second)][..] } else { &[None] };
        let worker_count =
            count_threads_within(max_bytes / SCAN_MEMORY_DIVISOR, ChunkReadBuffer::BYTES, job);
        let mut id_map = Self { side_ids: Vec::new(), names, name_ranks: Vec::new() };
        for &side in sides {
            let memory = create_memory(worker_count, id_map.get_numeric_id_bytes());
            let numeric_ids =
                NumericIdMap::from_chunks(chunks, &memory, IdScan { side, job, worker_count })?;
            let name_count = match side {
                Some(side) => id_map.names.iter().filter(|name| name[0] == side.number()).count(),
                None => id_map.names.len(),
            };
            id_map.side_ids.push(SideIds { numeric_ids, name_count: name_count as u64 });
        }
        Ok(id_map)
    }

    pub fn len(&self) -> u64 {
        self.side_ids.iter().map(SideIds::len).sum()
    }

    pub fn get_numeric_id_bytes(&self) -> u64 {
        self.side_ids.iter().map(|group| group.numeric_ids.get_memory_bytes()).sum()
    }

    /// Assigns each name its rank. The node count must not exceed the limit.
    pub fn rank_names(&mut self, job: &Job) {
        let first = &self.side_ids[0];
        let first_names = first.name_count as u32;
        let first_numbers = first.numeric_ids.len() as u32;
        let second_numbers =
            self.side_ids.get(1).map_or_default(|second| second.numeric_ids.len() as u32);
        let rank = |index: u32| match index.checked_sub(first_names) {
            None => first_numbers + index,
            Some(index) => second_numbers + index,
        };
        self.name_ranks = self.names.compute_ranks(rank, job);
    }

    /// The names that are not numbers, in the order of their nodes.
    pub fn iter_names(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let is_bipartite = self.side_ids.len() == 2;
        self.names.iter().map(move |name| if is_bipartite { strip_side_tag(name) } else { name })
    }

    /// Returns the name of `node`, truncated for a message.
    pub fn format_node_name(&self, node: u32) -> String {
        let mut names = self.iter_names();
        let mut index = node as usize;
        for group in &self.side_ids {
            let numbers = group.numeric_ids.iter().map(|number| number.to_string());
            let mut display_names = numbers
                .chain(names.by_ref().take(group.name_count as usize).map(truncate_for_display));
            match display_names.nth(index) {
                Some(name) => return name,
                None => index -= group.len() as usize,
            }
        }
        String::new()
    }

    /// Replaces each id in `rows` of this `kind` by its node.
    pub fn map_rows_to_nodes(&self, rows: &mut [[u64; 2]], kind: BatchKind, job: &Job) {
        if matches!(kind, BatchKind::Arcs | BatchKind::Edges) {
            return self.map_ids_to_ranks(&self.side_ids[0], rows.as_flattened_mut(), job);
        }
        for column_index in kind.get_node_columns() {
            let group = usize::from(kind.get_side(column_index) == Some(Side::Second));
            let base_node: u64 = self.side_ids[..group].iter().map(SideIds::len).sum();
            let mut column = Vec::from_iter(rows.iter().map(|row| row[column_index]));
            self.map_ids_to_ranks(&self.side_ids[group], &mut column, job);
            rows.iter_mut()
                .zip(column)
                .for_each(|(row, index)| row[column_index] = base_node + index);
        }
    }

    fn map_ids_to_ranks(&self, group: &SideIds, ids: &mut [u64], job: &Job) {
        job.get_cpu_features().run_vectorized(
            #[inline(always)]
            || group.numeric_ids.map_ids_to_ranks(ids, &self.name_ranks),
        );
    }
}
