//! The oriented copy of a range of nodes: each one's links to the nodes that come later in the order.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::cached_lists::CachedLists;
use super::lists::ListSource;
use super::order::DegreeOrder;
use super::reader::AdjacencySource;
use crate::density::results::PredictionSlots;
use crate::error::Result;
use crate::graph::{ExpectedValue, Graph};
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

/// A thread buffers about this many entries before it allocates space for them.
const BATCH_ENTRIES: usize = 1 << 14;
/// A list's span packs its start offset above this many bits for its length. No list is that long
/// in a graph of under 2⁴⁶ arcs.
const LENGTH_BITS: u32 = 24;

#[derive(Clone)]
pub(super) struct OrientedSlice<'a> {
    pub nodes: Range<u32>,
    list_spans: &'a [u64],
    entries: &'a [u32],
}

/// A bump allocator over the unused part of the entry buffer.
struct EntryAllocator<'a> {
    free: &'a mut [u32],
    used_len: usize,
}

impl<'a> OrientedSlice<'a> {
    /// Returns the size of a slice that contains every node.
    pub fn compute_full_bytes(graph: &Graph) -> u64 {
        8 * graph.header.node_count + 4 * (graph.count_neighbor_pairs() / 2) + 8
    }

    /// Returns the minimum size that fits any single list and its span.
    pub fn compute_min_bytes(graph: &Graph) -> u64 {
        8 * (DegreeOrder::compute_max_list_len(graph) + 2)
    }

    /// Returns the size of a thread's batch buffer.
    pub fn compute_scratch_bytes(graph: &Graph) -> u64 {
        16 * (BATCH_ENTRIES as u64 + DegreeOrder::compute_max_list_len(graph))
    }

    pub fn allocate_buffer(bytes: u64) -> Vec<u64> {
        alloc_zeroed_huge_pages(bytes as usize / 8)
    }

    /// Copies as many nodes from `first_node` on as fit in `buffer`. If `lists` also predicts
    /// densities, all nodes must fit, and each has one of the `slots`.
    pub fn build_slice(
        lists: CachedLists<'_>,
        first_node: u32,
        buffer: &'a mut [u64],
        mut slots: PredictionSlots<'_>,
    ) -> Result<Self> {
        let graph = lists.oriented.source.graph;
        let remaining_nodes = u64::from(graph.nodes() - first_node);
        let bytes = size_of_val(buffer) as u64;
        // Each node's span is one word. If not all nodes fit, assume lists of the mean length.
        let max_node_count = match bytes >= Self::compute_full_bytes(graph) - 8 {
            true => remaining_nodes,
            false => {
                let mean_bytes =
                    Self::compute_full_bytes(graph) as f64 / graph.header.node_count as f64;
                ((bytes as f64 / mean_bytes) as u64).min(bytes / 16).clamp(1, remaining_nodes)
            }
        };
        let (list_spans, entries) = buffer.split_at_mut(max_node_count as usize);
        let entries = bytemuck::cast_slice_mut(entries);
        let mut end = fill_slice(
            lists,
            first_node,
            list_spans,
            entries,
            lists.oriented.source.get_worker_count(),
            &mut slots,
        )?;
        let is_predicting = matches!(lists.oriented.list_source, ListSource::OrientAndPredict(_));
        // Other threads can exhaust the buffer before the first node is stored, but a single thread
        // cannot.
        if end == first_node && !is_predicting {
            end = fill_slice(lists, first_node, list_spans, entries, 1, &mut slots)?;
        }
        if end == first_node || is_predicting && end < graph.nodes() {
            let capacity = entries.len() as u64;
            let quantity = "the lower bound on the cumulative link count";
            return Err(graph.create_node_error(
                end,
                quantity,
                capacity + 1,
                ExpectedValue::AtMost(capacity),
            ));
        }
        Ok(Self {
            nodes: first_node..end,
            list_spans: &list_spans[..(end - first_node) as usize],
            entries,
        })
    }

    /// The list of a node of the slice; empty for any other.
    #[inline(always)]
    pub fn get_list(&self, node: u32) -> &'a [u32] {
        let span = self.list_spans.get(node.wrapping_sub(self.nodes.start) as usize).unwrap_or(&0);
        let start = (span >> LENGTH_BITS) as usize;
        &self.entries[start..start + (span % (1 << LENGTH_BITS)) as usize]
    }

    /// Prefetches the span for a later call of [`Self::get_list`].
    #[inline(always)]
    pub fn prefetch_span(&self, node: u32) {
        prefetch_line(
            self.list_spans.as_ptr().wrapping_add(node.wrapping_sub(self.nodes.start) as usize),
        );
    }
}

/// Fills `list_spans` and `entries` from `first_node` on, and returns the first node that did not
/// fit.
fn fill_slice(
    lists: CachedLists<'_>,
    first_node: u32,
    list_spans: &mut [u64],
    entries: &mut [u32],
    worker_count: usize,
    slots: &mut PredictionSlots<'_>,
) -> Result<u32> {
    let AdjacencySource { job, .. } = *lists.oriented.source;
    job.start_stage("Orienting links", list_spans.len() as u64);
    let end = AtomicU32::new(first_node + list_spans.len() as u32);
    let allocator = Mutex::new(EntryAllocator { free: entries, used_len: 0 });
    let chunk_len = lists.oriented.source.compute_chunk_len(list_spans.len());
    let chunks = list_spans.chunks_mut(chunk_len).zip((first_node..).step_by(chunk_len));
    let chunks = chunks.take_while(|&(_, first_node)| first_node < end.load(Relaxed)).map(
        |(list_spans, first_node)| OrientedChunk {
            first_node,
            slots: slots.split_off(list_spans.len()),
            list_spans,
        },
    );
    let new_state = || (lists.create_reader(), Vec::new());
    job.for_each_parallel(
        worker_count,
        chunks,
        new_state,
        |(reader, batch), OrientedChunk { first_node, list_spans, slots }| {
            job.advance_progress(list_spans.len() as u64);
            let mut batched = 0..0;
            reader.for_each_list(
                first_node..first_node + list_spans.len() as u32,
                slots,
                |_, list| {
                    list_spans[batched.end] =
                        (batch.len() as u64) << LENGTH_BITS | list.len() as u64;
                    batch.extend_from_slice(list);
                    batched.end += 1;
                    if batch.len() >= BATCH_ENTRIES || batched.end == list_spans.len() {
                        let stored_count =
                            store_batch(batch, &mut list_spans[batched.clone()], &allocator);
                        if stored_count < batched.len() {
                            end.fetch_min(
                                first_node + (batched.start + stored_count) as u32,
                                Relaxed,
                            );
                        }
                        batch.clear();
                        batched.start = batched.end;
                    }
                    Ok(())
                },
            )
        },
    )?;
    Ok(end.into_inner())
}

/// One thread's unit of work: a range of nodes and their output slots.
struct OrientedChunk<'a> {
    first_node: u32,
    list_spans: &'a mut [u64],
    /// Empty if nothing is predicted.
    slots: PredictionSlots<'a>,
}

/// Copies as many complete lists of `batch` as fit into `allocator`, and returns their count. Their
/// `list_spans` are rebased from `batch` to the entry buffer.
fn store_batch(
    batch: &[u32],
    list_spans: &mut [u64],
    allocator: &Mutex<EntryAllocator<'_>>,
) -> usize {
    let end_of = |span: u64| ((span >> LENGTH_BITS) + span % (1 << LENGTH_BITS)) as usize;
    let mut allocator = allocator.lock().unwrap();
    let list_count = list_spans.partition_point(|&span| end_of(span) <= allocator.free.len());
    let len = list_spans[..list_count].last().map_or_default(|&span| end_of(span));
    let offset = allocator.used_len as u64;
    allocator.used_len += len;
    let claimed = allocator.free.split_off_mut(..len).unwrap_or_default();
    drop(allocator);
    claimed.copy_from_slice(&batch[..len]);
    list_spans[..list_count].iter_mut().for_each(|span| *span += offset << LENGTH_BITS);
    list_count
}
