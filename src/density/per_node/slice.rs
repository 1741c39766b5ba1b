//! The out-lists of the sample's neighbours, loaded one slice at a time.
//!
//! They are indexed by a node's rank in `included_nodes`, so their size scales with the sample.

use std::ops::Range;

use super::count::OutListLookup;
use crate::density::degree_table::DegreeTable;
use crate::error::Result;
use crate::graph::{AdjacencyReader, ExpectedValue, Graph, NodeSet, ReadRequest};
use crate::runtime::Job;
use crate::util::simd::prefetch_line;

/// A range of included nodes whose lists one thread reads together.
pub(super) struct NodeChunk {
    ranks: Range<u32>,
    arc_count: usize,
}

/// The output buffers, within a slice, for the lists of one chunk.
struct ChunkBuffers<'a> {
    chunk: &'a NodeChunk,
    first_arc: usize,
    end_offsets: &'a mut [u32],
    lists: &'a mut [u32],
}

/// The out-lists of the included nodes within a range.
pub(super) struct OutListSlice<'a> {
    pub nodes: Range<u32>,
    graph: &'a Graph,
    included_nodes: &'a NodeSet,
    first_rank: u32,
    start_offsets: &'a [u32],
    lists: &'a [u32],
}

impl<'a> OutListSlice<'a> {
    /// Returns the minimum size that fits any single list.
    pub fn compute_min_bytes(graph: &Graph) -> u64 {
        4 * (graph.header.max_out_degree + 2)
    }

    /// Returns the buffer length, in words, of a slice of `chunks`.
    pub fn count_words(chunks: &[NodeChunk]) -> usize {
        1 + chunks.iter().map(|chunk| chunk.ranks.len() + chunk.arc_count).sum::<usize>()
    }

    /// Partitions the included nodes into at least one slice, each of at most `max_bytes`.
    pub fn plan_slices(degree_table: DegreeTable<'_>, max_bytes: u64) -> Vec<Vec<NodeChunk>> {
        const CHUNK_ARCS: usize = 1 << 18;
        let max_words = (max_bytes / 4).min(u32::MAX.into()) as usize;
        let mut slices = Vec::new();
        let mut chunks = Vec::<NodeChunk>::new();
        let mut word_count = 1;
        for (rank, degrees) in (0..).zip(degree_table.iter()) {
            let arc_count = degrees.out_degree as usize;
            if word_count + 1 + arc_count > max_words && !chunks.is_empty() {
                slices.push(std::mem::take(&mut chunks));
                word_count = 1;
            }
            word_count += 1 + arc_count;
            match chunks.last_mut().filter(|chunk| {
                chunk.ranks.len() < AdjacencyReader::MAX_BATCH_NODES && chunk.arc_count < CHUNK_ARCS
            }) {
                Some(chunk) => {
                    chunk.ranks.end = rank + 1;
                    chunk.arc_count += arc_count;
                }
                None => chunks.push(NodeChunk { ranks: rank..rank + 1, arc_count }),
            }
        }
        slices.push(chunks);
        slices
    }

    pub fn read_lists(
        graph: &'a Graph,
        included_nodes: &'a NodeSet,
        chunks: &[NodeChunk],
        buffer: &'a mut [u32],
        worker_count: usize,
        job: &Job,
    ) -> Result<Self> {
        let ranks = chunks
            .first()
            .zip(chunks.last())
            .map_or(0..0, |(first, last)| first.ranks.start..last.ranks.end);
        let (start_offsets, lists) =
            buffer[..Self::count_words(chunks)].split_at_mut(ranks.len() + 1);
        start_offsets[0] = 0;
        let mut remaining_offsets = &mut start_offsets[1..];
        let mut remaining_lists = &mut *lists;
        let mut arc_count = 0;
        let chunk_buffers = chunks.iter().map_while(|chunk| {
            arc_count += chunk.arc_count;
            Some(ChunkBuffers {
                chunk,
                first_arc: arc_count - chunk.arc_count,
                end_offsets: remaining_offsets.split_off_mut(..chunk.ranks.len())?,
                lists: remaining_lists.split_off_mut(..chunk.arc_count)?,
            })
        });
        job.for_each_parallel(
            worker_count,
            chunk_buffers,
            || AdjacencyReader::new(graph, ReadRequest::OUT_LISTS),
            |reader, ChunkBuffers { chunk, first_arc, end_offsets, lists }| {
                let mut slot = 0;
                let mut len = 0;
                reader.visit_nodes(
                    &Vec::from_iter(included_nodes.iter_members(chunk.ranks.clone())),
                    |adjacency| {
                        let end = len + adjacency.successors.len();
                        let Some(destination) = lists.get_mut(len..end) else {
                            let quantity = "the cumulative out-list length of its chunk";
                            let expected = ExpectedValue::AtMost(chunk.arc_count as u64);
                            return Err(graph.create_node_error(
                                adjacency.node,
                                quantity,
                                end as u64,
                                expected,
                            ));
                        };
                        destination.copy_from_slice(adjacency.successors);
                        len = end;
                        end_offsets[slot] = (first_arc + len) as u32;
                        slot += 1;
                        Ok(())
                    },
                )
            },
        )?;
        let node_of = |rank: u32| {
            included_nodes
                .iter_members(rank..included_nodes.len().max(rank))
                .next()
                .unwrap_or(graph.nodes())
        };
        Ok(Self {
            nodes: node_of(ranks.start)..node_of(ranks.end),
            graph,
            included_nodes,
            first_rank: ranks.start,
            start_offsets,
            lists,
        })
    }

    #[inline(always)]
    fn get_index(&self, node: u32) -> usize {
        self.included_nodes.get_rank(node).wrapping_sub(self.first_rank) as usize
    }
}

impl OutListLookup for OutListSlice<'_> {
    #[inline(always)]
    fn get_out_list(&self, node: u32) -> Result<&[u32]> {
        let index = self.get_index(node);
        let offsets = self.start_offsets.get(index..index + 2);
        offsets
            .and_then(|offsets| self.lists.get(offsets[0] as usize..offsets[1] as usize))
            .ok_or_else(|| self.graph.create_node_index_error(node))
    }

    #[inline(always)]
    fn prefetch_out_list(&self, node: u32) {
        prefetch_line(self.start_offsets.as_ptr().wrapping_add(self.get_index(node)));
    }
}
