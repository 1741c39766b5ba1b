//! The reader of adjacency lists and degrees in ascending node order.

use std::iter;
use std::ops::Range;

use super::block::AdjacencyBlock;
use super::list::{Adjacency, ListDirection, ListSelection, NodeDegrees};
use super::policy::{Residency, compute_list_bytes};
use super::source::SectionSource;
use super::validation::Validation;
use crate::error::Result;
use crate::graph::file::Graph;
use crate::graph::format::layout::{NodeRecord, Section};
use crate::graph::format::section_reader::SectionReader;
use crate::graph::mmap::mapping::Mapped;

/// The lists that a reader reads, and how they are validated.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadRequest {
    pub lists: ListSelection,
    pub validation: Validation,
}

impl ReadRequest {
    pub const DEGREES: Self = Self { lists: ListSelection::Neither, validation: Validation::Full };
    pub const OUT_LISTS: Self = Self { lists: ListSelection::Out, validation: Validation::Full };
    pub const BOTH_LISTS: Self = Self { lists: ListSelection::Both, validation: Validation::Full };
}

/// One thread's reader. Without a map, it reads only the checksummed blocks that contain the
/// requested nodes, and merges nearby reads.
pub(crate) struct AdjacencyReader<'g> {
    graph: &'g Graph,
    request: ReadRequest,
    records: SectionSource<'g, NodeRecord>,
    in_starts: SectionSource<'g, u64>,
    out_lists: SectionSource<'g, u32>,
    in_lists: SectionSource<'g, u32>,
    /// The decoded offsets of the current batch of nodes, which determine the read-ahead.
    list_ranges: Vec<ListRanges>,
    batch_len: usize,
}

struct ListRanges {
    degrees: NodeDegrees,
    out_list: Range<u64>,
    in_list: Range<u64>,
}

impl<'g> AdjacencyReader<'g> {
    /// The maximum number of nodes that a streaming reader reads ahead.
    pub const MAX_BATCH_NODES: usize = 8192;
    /// A map needs no read-ahead, so its batches stay in the first-level cache.
    const MAPPED_BATCH_NODES: usize = 64;
    /// The memory of a streaming reader that only visits degrees.
    pub const DEGREE_BYTES: u64 = SectionReader::<NodeRecord>::BYTES;
    /// The memory of a streaming reader, excluding the longest lists: four section buffers, one
    /// batch of nodes, and a margin.
    pub const BASE_BYTES: u64 = 4 * SectionReader::<u32>::BYTES
        + (Self::MAX_BATCH_NODES * (size_of::<ListRanges>() + 4)) as u64
        + (128 << 10);
    /// The number of nodes whose records fit in one buffer.
    pub(in crate::graph) const MAX_RECORD_NODES: usize =
        Self::DEGREE_BYTES as usize / size_of::<NodeRecord>() - 1;

    /// Returns the memory of one streaming reader that may visit any node.
    pub fn compute_required_bytes(graph: &Graph, request: ReadRequest) -> u64 {
        let max_list_entries = match request.lists {
            ListSelection::Neither => 0,
            ListSelection::Out => graph.header.max_out_degree,
            ListSelection::Both => graph.get_max_total_degree(),
        };
        Self::compute_total_bytes(1, max_list_entries)
    }

    /// Returns the memory of `reader_count` streaming readers, whose current lists have at most
    /// `max_list_entries` in total.
    pub fn compute_total_bytes(reader_count: usize, max_list_entries: u64) -> u64 {
        reader_count as u64 * Self::BASE_BYTES + compute_list_bytes(max_list_entries)
    }

    /// Creates a streaming reader.
    pub fn new(graph: &'g Graph, request: ReadRequest) -> Self {
        Self::with_map(graph, None, request)
    }

    /// Creates a reader of `map`, or a streaming reader if `map` is `None`.
    pub fn with_map(
        graph: &'g Graph,
        map: Option<(&'g Mapped<'g>, Residency)>,
        request: ReadRequest,
    ) -> Self {
        Self {
            graph,
            request,
            records: SectionSource::new(graph, map, Section::Nodes),
            in_starts: SectionSource::new(graph, map, Section::InStarts),
            out_lists: SectionSource::new(graph, map, Section::OutLists),
            in_lists: SectionSource::new(graph, map, Section::InLists),
            list_ranges: Vec::new(),
            batch_len: if map.is_some() { Self::MAPPED_BATCH_NODES } else { Self::MAX_BATCH_NODES },
        }
    }

    /// Calls `visit` with the requested lists of each of `nodes`, which must be ascending.
    #[inline(always)]
    pub fn visit_nodes(
        &mut self,
        nodes: &[u32],
        mut visit: impl FnMut(Adjacency<'_>) -> Result<()>,
    ) -> Result<()> {
        let graph = self.graph;
        let ReadRequest { lists, validation } = self.request;
        for nodes in nodes.chunks(self.batch_len) {
            self.decode_list_ranges(nodes)?;
            for (index, (&node, ranges)) in nodes.iter().zip(&self.list_ranges).enumerate() {
                let next_ranges = &self.list_ranges[index + 1..];
                let upcoming = next_ranges.iter().map(|ranges| ranges.out_list.clone());
                let out_list = self.out_lists.read_items(ranges.out_list.clone(), upcoming)?;
                let successors = graph.validate_list(node, out_list, validation)?;
                let predecessors = if !lists.includes_in_list() {
                    &[]
                } else if graph.is_directed() {
                    let upcoming = next_ranges.iter().map(|ranges| ranges.in_list.clone());
                    let in_list = self.in_lists.read_items(ranges.in_list.clone(), upcoming)?;
                    graph.validate_list(node, in_list, validation)?
                } else {
                    successors
                };
                visit(Adjacency { node, degrees: ranges.degrees, successors, predecessors })?;
            }
        }
        Ok(())
    }

    fn decode_list_ranges(&mut self, nodes: &[u32]) -> Result<()> {
        let graph = self.graph;
        let lists = self.request.lists;
        let get_pair = |&node: &u32| get_offset_indices(node..node + 1);
        self.list_ranges.clear();
        self.list_ranges.reserve_exact(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let upcoming = || nodes[index + 1..].iter().map(get_pair);
            let records = self.records.read_items(get_pair(node), upcoming())?;
            let degrees = graph.validate_degrees(*node, &records[0], &records[1])?;
            let mut ranges = ListRanges { degrees, out_list: 0..0, in_list: 0..0 };
            if lists.includes_out_list() {
                ranges.out_list = records[0].out_start..records[1].out_start;
            }
            if lists.includes_in_list() && graph.is_directed() {
                let starts = self.in_starts.read_items(get_pair(node), upcoming())?;
                ranges.in_list =
                    graph.validate_list_offsets(*node, ListDirection::In, starts[0]..starts[1])?;
            }
            self.list_ranges.push(ranges);
        }
        Ok(())
    }

    /// Calls `visit` with each of `nodes`, which must be ascending, and its degrees. No degree
    /// exceeds the header's maximum.
    pub fn visit_degrees(
        &mut self,
        nodes: &[u32],
        visit: impl FnMut(u32, NodeDegrees) -> Result<()>,
    ) -> Result<()> {
        self.visit_degree_ranges(nodes.iter().map(|&node| node..node + 1), visit)
    }

    /// Like [`Self::visit_degrees`], but faster for consecutive `nodes`.
    pub fn visit_consecutive_degrees(
        &mut self,
        nodes: Range<u32>,
        visit: impl FnMut(u32, NodeDegrees) -> Result<()>,
    ) -> Result<()> {
        self.visit_degree_ranges(split_node_range(nodes, Self::MAX_RECORD_NODES), visit)
    }

    #[inline(always)]
    fn visit_degree_ranges(
        &mut self,
        mut ranges: impl Iterator<Item = Range<u32>> + Clone,
        mut visit: impl FnMut(u32, NodeDegrees) -> Result<()>,
    ) -> Result<()> {
        while let Some(nodes) = ranges.next() {
            let upcoming = ranges.clone().map(get_offset_indices);
            let records = self.records.read_items(get_offset_indices(nodes.clone()), upcoming)?;
            for (node, [record, next]) in nodes.zip(records.array_windows()) {
                visit(node, self.graph.validate_degrees(node, record, next)?)?;
            }
        }
        Ok(())
    }

    /// Reads the records and requested lists of `nodes` at once, for random access. The lists are
    /// validated by the caller, who must have reserved memory for them.
    pub fn read_block(&mut self, nodes: Range<u32>) -> Result<AdjacencyBlock<'_>> {
        let ReadRequest { lists, validation } = self.request;
        debug_assert!(lists == ListSelection::Neither || validation == Validation::ByCaller);
        let indices = get_offset_indices(nodes.clone());
        let records = self.records.read_items(indices.clone(), iter::empty())?;
        let mut block = AdjacencyBlock::from_records(self.graph, nodes.start, records);
        if lists.includes_out_list() {
            block.out_lists = self.out_lists.read_items(block.get_arc_range(), iter::empty())?;
        }
        if lists.includes_in_list() && self.graph.is_directed() {
            block.in_starts = self.in_starts.read_items(indices, iter::empty())?;
            let offsets = block.in_starts[0]..block.in_starts[nodes.len()];
            block.in_lists = self.in_lists.read_items(offsets, iter::empty())?;
        }
        Ok(block)
    }

    /// Returns the targets of `arcs`, which are indices among all arcs, and reads ahead to
    /// `read_ahead_end`. The caller validates the targets.
    #[inline]
    pub fn read_arc_targets(&mut self, arcs: Range<u64>, read_ahead_end: u64) -> Result<&[u32]> {
        debug_assert_eq!(self.request.validation, Validation::ByCaller);
        self.out_lists.read_items(arcs.clone(), iter::once(arcs.end..read_ahead_end))
    }
}

/// Returns the indices of the offsets that delimit the lists of `nodes`.
#[inline(always)]
fn get_offset_indices(nodes: Range<u32>) -> Range<u64> {
    u64::from(nodes.start)..u64::from(nodes.end) + 1
}

/// Splits `nodes` into consecutive ranges of at most `max_len`.
pub(crate) fn split_node_range(
    nodes: Range<u32>,
    max_len: usize,
) -> impl Iterator<Item = Range<u32>> + Clone + Send {
    let end = nodes.end;
    nodes.step_by(max_len).map(move |start| start..end.min(start + max_len as u32))
}

impl Graph {
    /// Iterates over all nodes, in ranges of at most [`AdjacencyReader::MAX_BATCH_NODES`].
    pub(crate) fn iter_node_ranges(&self) -> impl Iterator<Item = Range<u32>> + Send + use<> {
        split_node_range(0..self.nodes(), AdjacencyReader::MAX_BATCH_NODES)
    }
}
