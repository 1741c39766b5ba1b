//! Borrowed CSR arrays of consecutive nodes, for kernels with random access.

use std::ops::Range;

use super::list::{Adjacency, ListDirection, ListSelection, NodeDegrees};
use crate::error::{Error, Result};
use crate::graph::file::Graph;
use crate::graph::format::layout::{NodeRecord, Section};
use crate::graph::mmap::mapping::Mapped;
use crate::util::simd::prefetch_line;

/// The arrays of one buffered read or of a map, with verified checksums and unvalidated entries.
/// If `IS_WHOLE_GRAPH`, they start at index 0, which saves the kernels a subtraction per access.
#[derive(Clone, Copy)]
pub(crate) struct AdjacencyBlock<'a, const IS_WHOLE_GRAPH: bool = false> {
    graph: &'a Graph,
    first_node: u32,
    /// One more than the nodes.
    records: &'a [NodeRecord],
    pub(super) out_lists: &'a [u32],
    /// Empty if the graph is undirected.
    pub(super) in_starts: &'a [u64],
    pub(super) in_lists: &'a [u32],
}

impl<'a> AdjacencyBlock<'a> {
    /// Creates a block without lists.
    pub(super) fn from_records(
        graph: &'a Graph,
        first_node: u32,
        records: &'a [NodeRecord],
    ) -> Self {
        Self { graph, first_node, records, out_lists: &[], in_starts: &[], in_lists: &[] }
    }

    /// Returns the total length of its out-lists and in-lists.
    pub fn count_entries(&self) -> u64 {
        (self.out_lists.len() + self.in_lists.len()) as u64
    }

    /// Checks that `entries`, which were copied from its lists, are in range.
    #[inline(always)]
    pub fn validate_entries(&self, entries: &[u32]) -> Result<()> {
        // No early exit, so that the loop is vectorised.
        let node_count = self.graph.nodes();
        if entries.iter().fold(false, |is_invalid, &entry| is_invalid | (entry >= node_count)) {
            return Err(self.create_entry_error(entries));
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn create_entry_error(&self, entries: &[u32]) -> Error {
        let entry = entries.iter().copied().max().unwrap_or_default();
        let nodes = (self.first_node..).take(self.records.len() - 1);
        nodes
            .filter_map(|node| self.find_adjacency(node, ListSelection::Both))
            .find(|lists| lists.successors.contains(&entry) || lists.predecessors.contains(&entry))
            .and_then(|lists| self.graph.validate_list_entry(lists.node, entry).err())
            .unwrap_or_else(|| self.graph.create_node_index_error(entry))
    }

    /// Returns the indices, among all arcs, of the arcs that start in this block.
    pub(in crate::graph) fn get_arc_range(&self) -> Range<u64> {
        self.records[0].out_start..self.records[self.records.len() - 1].out_start
    }

    /// Returns the source of `arc`, which must be less than the end of [`Self::get_arc_range`], and
    /// its index in the source's out-list.
    pub(in crate::graph) fn locate_arc(&self, arc: u64) -> (u32, usize) {
        let index = self.records[1..].partition_point(|next| next.out_start <= arc);
        (self.first_node + index as u32, arc.wrapping_sub(self.records[index].out_start) as usize)
    }
}

impl<'a> AdjacencyBlock<'a, true> {
    /// Creates a view of the sections of `map` that have been preloaded. Lookups in the other
    /// sections fail, but their addresses can be prefetched.
    pub(in crate::graph) fn from_preloaded_map(map: &'a Mapped<'a>) -> Self {
        Self {
            graph: map.graph(),
            first_node: 0,
            records: map.get_preloaded_section(Section::Nodes),
            out_lists: map.get_preloaded_section(Section::OutLists),
            in_starts: map.get_preloaded_section(Section::InStarts),
            in_lists: map.get_preloaded_section(Section::InLists),
        }
    }

    /// Returns the size of the records, offsets and lists of the nodes before `node`.
    pub(in crate::graph) fn count_bytes_before(&self, node: usize) -> u64 {
        // An in-list's start offset is the size of two entries.
        let in_entries =
            self.in_starts.get(node).map_or_default(|start| start.saturating_add(2 * node as u64));
        let entries = self.records[node].out_start.saturating_add(in_entries);
        entries.saturating_mul(4).saturating_add((node * size_of::<NodeRecord>()) as u64)
    }
}

impl<'a, const IS_WHOLE_GRAPH: bool> AdjacencyBlock<'a, IS_WHOLE_GRAPH> {
    #[inline(always)]
    fn get_index(&self, node: u32) -> usize {
        (if IS_WHOLE_GRAPH { node } else { node.wrapping_sub(self.first_node) }) as usize
    }

    /// Returns the items of `array` for `node` and for the next node.
    #[inline(always)]
    fn get_pair<T>(&self, array: &'a [T], node: u32) -> Option<&'a [T; 2]> {
        let index = self.get_index(node);
        array.get(index..index + 2)?.try_into().ok()
    }

    /// Returns the entries at `offsets` of `lists`, whose first entry has `first_offset`.
    #[inline(always)]
    fn slice_list(lists: &'a [u32], first_offset: u64, offsets: [u64; 2]) -> Option<&'a [u32]> {
        let [start, end] = offsets.map(|offset| offset.wrapping_sub(first_offset) as usize);
        lists.get(start..end)
    }

    #[inline(always)]
    fn get_first_offset(&self, direction: ListDirection) -> u64 {
        match direction {
            _ if IS_WHOLE_GRAPH => 0,
            ListDirection::Out => self.records[0].out_start,
            ListDirection::In => self.in_starts[0],
        }
    }

    #[inline(always)]
    pub(super) fn find_degrees(&self, node: u32) -> Option<NodeDegrees> {
        let [record, next] = self.get_pair(self.records, node)?;
        Some(NodeDegrees::from_records(record, next))
    }

    #[inline(always)]
    pub(super) fn find_out_list(&self, node: u32) -> Option<&'a [u32]> {
        let [record, next] = self.get_pair(self.records, node)?;
        let first_offset = self.get_first_offset(ListDirection::Out);
        Self::slice_list(self.out_lists, first_offset, [record.out_start, next.out_start])
    }

    /// Returns `None` if `node` is not in the block or its offsets are invalid. Both lists are
    /// returned unless `selection` is [`ListSelection::Neither`].
    #[inline(always)]
    pub fn find_adjacency(&self, node: u32, selection: ListSelection) -> Option<Adjacency<'a>> {
        let degrees = self.find_degrees(node)?;
        if selection == ListSelection::Neither {
            return Some(Adjacency { node, degrees, successors: &[], predecessors: &[] });
        }
        let successors = self.find_out_list(node)?;
        let predecessors = match self.get_pair(self.in_starts, node) {
            Some(&offsets) => {
                Self::slice_list(self.in_lists, self.get_first_offset(ListDirection::In), offsets)?
            }
            None => successors,
        };
        Some(Adjacency { node, degrees, successors, predecessors })
    }

    /// Reports why [`Self::find_adjacency`] returns `None` for `node`.
    #[cold]
    #[inline(never)]
    pub fn create_lookup_error(&self, node: u32) -> Error {
        let Some([record, next]) = self.get_pair(self.records, node) else {
            return self.graph.create_node_index_error(node);
        };
        let (direction, offsets, lists) = match self.get_pair(self.in_starts, node) {
            Some(&[start, end]) if self.find_out_list(node).is_some() => {
                (ListDirection::In, start..end, self.in_lists)
            }
            _ => (ListDirection::Out, record.out_start..next.out_start, self.out_lists),
        };
        let first_offset = self.get_first_offset(direction);
        let bounds = first_offset..first_offset + lists.len() as u64;
        self.graph.create_offset_error(node, direction, offsets, bounds)
    }

    /// Prefetches the offsets that locate the degrees and the selected lists of `node`.
    #[inline(always)]
    pub fn prefetch_record(&self, node: u32, selection: ListSelection) {
        let record = self.records.as_ptr().wrapping_add(self.get_index(node));
        prefetch_line(record);
        prefetch_line(record.wrapping_add(1));
        if selection.includes_in_list() && !self.in_starts.is_empty() {
            let start = self.in_starts.as_ptr().wrapping_add(self.get_index(node));
            prefetch_line(start);
            prefetch_line(start.wrapping_add(1));
        }
    }
}
