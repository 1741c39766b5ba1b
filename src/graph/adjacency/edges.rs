//! Passes over all arcs or edges. An undirected edge is stored as two arcs, and visited once.

use std::collections::VecDeque;
use std::ops::Range;

use super::list::{ListDirection, ListSelection};
use super::reader::{AdjacencyReader, ReadRequest};
use super::validation::Validation;
use crate::error::Result;
use crate::graph::corruption::ExpectedValue;
use crate::graph::file::Graph;
use crate::graph::format::layout::{NodeRecord, Section};
use crate::graph::format::section_reader::SectionReader;
use crate::runtime::Job;

impl Graph {
    /// Returns the number of canonical arcs.
    pub(crate) fn count_edges(&self) -> u64 {
        if self.is_directed() { self.arcs() } else { self.arcs() / 2 }
    }

    /// Whether an arc represents its edge: every arc of a directed graph, and the arc from the
    /// lower node of an undirected edge.
    #[inline(always)]
    pub(crate) fn is_canonical_arc(&self, source: u32, target: u32) -> bool {
        self.is_directed() || target > source
    }

    /// Returns the suffix of the ascending `targets` whose arcs from `source` are canonical.
    #[inline]
    fn select_canonical_targets<'a>(&self, source: u32, targets: &'a [u32]) -> &'a [u32] {
        if self.is_directed() {
            return targets;
        }
        &targets[targets.partition_point(|&target| !self.is_canonical_arc(source, target))..]
    }

    /// Calls `visit` with the successors of every node, in ascending order. It reads the file once,
    /// and maps nothing.
    pub fn for_each_out_list(&self, job: &Job, mut visit: impl FnMut(&[u32])) -> Result<()> {
        self.visit_targets(self.arcs(), |_, list| list, job, |_, list| visit(list))
    }

    /// Calls `visit` with every node and the targets of its canonical arcs, of which there are
    /// [`Self::count_edges`] in total. It reserves a streaming reader for the out-lists.
    pub(crate) fn visit_edges(&self, job: &Job, visit: impl FnMut(u32, &[u32])) -> Result<()> {
        self.visit_targets(
            self.count_edges(),
            |source, list| self.select_canonical_targets(source, list),
            job,
            visit,
        )
    }

    /// Visits the part of each out-list that `select` returns. Callers size buffers from
    /// `expected_count`, so `visit` never receives more targets.
    fn visit_targets(
        &self,
        expected_count: u64,
        select: impl Fn(u32, &[u32]) -> &[u32],
        job: &Job,
        mut visit: impl FnMut(u32, &[u32]),
    ) -> Result<()> {
        let bytes = AdjacencyReader::compute_required_bytes(self, ReadRequest::OUT_LISTS);
        let _memory = job.reserve_memory(bytes, "reading the lists")?;
        let mut reader = AdjacencyReader::new(self, ReadRequest::OUT_LISTS);
        let mut count = 0;
        for nodes in self.iter_node_ranges() {
            job.check_cancelled()?;
            reader.visit_nodes(&Vec::from_iter(nodes), |adjacency| {
                let targets = select(adjacency.node, adjacency.successors);
                count += targets.len() as u64;
                if count > expected_count {
                    let expected = ExpectedValue::AtMost(expected_count);
                    let quantity = "the cumulative arc count";
                    return Err(self.create_node_error(adjacency.node, quantity, count, expected));
                }
                visit(adjacency.node, targets);
                Ok(())
            })?;
        }
        if count != expected_count {
            return Err(self.create_arc_count_error(count, expected_count));
        }
        self.check_unchanged()
    }
}

/// Some arcs of one source, by their indices among all arcs.
struct SourceArcs {
    source: u32,
    arcs: Range<u64>,
}

/// A queue of consecutive arcs, which one thread consumes.
pub(crate) struct ArcBatch<'g> {
    graph: &'g Graph,
    sources: VecDeque<SourceArcs>,
}

impl ArcBatch<'_> {
    /// The request for the reader that [`Self::peek_edges`] takes.
    pub const REQUEST: ReadRequest =
        ReadRequest { lists: ListSelection::Out, validation: Validation::ByCaller };

    /// Returns the number of remaining arcs, canonical or not.
    pub fn count_arcs(&self) -> u64 {
        let bounds = self.sources.front().zip(self.sources.back());
        bounds.map_or_default(|(first, last)| last.arcs.end - first.arcs.start)
    }

    /// Returns the first remaining source and the targets of its remaining canonical arcs.
    #[inline]
    pub fn peek_edges<'r>(
        &self,
        reader: &'r mut AdjacencyReader<'_>,
    ) -> Result<Option<(u32, &'r [u32])>> {
        let Some((first, last)) = self.sources.front().zip(self.sources.back()) else {
            return Ok(None);
        };
        let targets = reader.read_arc_targets(first.arcs.clone(), last.arcs.end)?;
        Ok(Some((first.source, self.graph.select_canonical_targets(first.source, targets))))
    }

    /// Consumes the arcs of the first source, except for the last `remaining_count`.
    #[inline]
    pub fn consume_edges(&mut self, remaining_count: usize) {
        match self.sources.front_mut() {
            Some(first) if remaining_count > 0 => {
                first.arcs.start = first.arcs.end - remaining_count as u64;
            }
            _ => drop(self.sources.pop_front()),
        }
    }
}

/// Yields all arcs in order, in batches of `arcs_per_batch`. A long list is split across batches.
pub(crate) struct ArcBatchIterator<'g> {
    graph: &'g Graph,
    records: SectionReader<'g, NodeRecord>,
    arcs_per_batch: u64,
    next_source: u32,
    next_arc: u64,
}

impl<'g> ArcBatchIterator<'g> {
    pub fn new(graph: &'g Graph, arcs_per_batch: u64) -> Self {
        let records = SectionReader::new(graph, Section::Nodes);
        Self { graph, records, arcs_per_batch, next_source: 0, next_arc: 0 }
    }

    fn read_next_batch(&mut self) -> Result<Option<ArcBatch<'g>>> {
        let graph = self.graph;
        let mut sources = VecDeque::new();
        let batch_end = self.next_arc + self.arcs_per_batch;
        while self.next_source < graph.nodes() && self.next_arc < batch_end {
            let source = self.next_source;
            let next_record = u64::from(source) + 1;
            let list_end =
                self.records.get(next_record..next_record + 1, || u64::MAX)?[0].out_start;
            graph.validate_list_offsets(source, ListDirection::Out, self.next_arc..list_end)?;
            let arcs = self.next_arc..list_end.min(batch_end);
            self.next_arc = arcs.end;
            if !arcs.is_empty() {
                sources.push_back(SourceArcs { source, arcs });
            }
            if list_end <= batch_end {
                self.next_source += 1;
            }
        }
        Ok((!sources.is_empty()).then_some(ArcBatch { graph, sources }))
    }
}

impl<'g> Iterator for ArcBatchIterator<'g> {
    type Item = Result<ArcBatch<'g>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_next_batch().transpose()
    }
}
