//! Finds the triangles whose lowest corner is a given node, and increments their corners' counts.
//!
//! The corners are `low`, `middle` and `high` in the order by degree. `middle` and `high` are both
//! in the list of `low`, and `high` is in the list of `middle`. So the list of `low` is loaded into
//! a bitmap, and the list of each of its members is filtered against it.

use std::ops::Range;

use super::bitmap::{
    CACHE_LINE_ENTRIES, CHUNK_LEN, CandidateFilter, DisabledFilter, RankedNeighborBitmap,
};
use super::copy::OrientedSlice;
use super::core_matrix::{CoreMatrix, CoreMember};
use super::counters::CounterCache;
use super::order::{DegreeOrder, unpack_link, unpack_node};
use super::triangle_counts::{IncrementTable, ListMember};
use crate::density::batch::find_index_range;
#[cfg(target_arch = "x86_64")]
use crate::density::simd_filter;
use crate::graph::Graph;
use crate::util::simd::{CpuFeatures, prefetch_line};

/// The prefetch distance, in lists. A list's span is prefetched twice as far ahead.
const PREFETCH_DISTANCE: usize = 32;
/// The lists of lowest corners are queued up to this many entries, to fetch ahead across them.
const MAX_QUEUED_ENTRIES: usize = 4096;

/// The inputs that all threads share in one pass.
#[derive(Clone, Copy)]
pub(super) struct CountingPass<'a> {
    /// The triangles of this pass have their middle corner here.
    pub slice: &'a OrientedSlice<'a>,
    /// Triangles with two corners in the core are counted in the first pass instead.
    pub core: Option<&'a CoreMatrix>,
    pub table: &'a IncrementTable,
    pub cpu_features: CpuFeatures,
}

/// The concatenated lists of several lowest corners.
#[derive(Default)]
struct CornerQueue {
    entries: Vec<u32>,
    corners: Vec<LowCorner>,
    /// The members whose lists will be filtered, in order.
    middles: Vec<MiddleCorner>,
}

struct LowCorner {
    node: u32,
    entries: Range<usize>,
    middles: Range<usize>,
    has_core_pairs: bool,
}

#[derive(Clone, Copy)]
struct MiddleCorner {
    node: u32,
    /// Its index in the list of its lowest corner.
    index: u32,
}

/// One thread's kernel.
pub(super) struct TriangleKernel<'a> {
    queue: CornerQueue,
    counter: TriangleCounter<'a>,
    is_slice_complete: bool,
}

struct TriangleCounter<'a> {
    pass: CountingPass<'a>,
    counter_cache: CounterCache<'a>,
    bitmap: RankedNeighborBitmap,
    /// The entries of the list in `bitmap`, and one sentinel that is never incremented.
    members: Vec<ListMember>,
    core_members: Vec<CoreMember>,
    low_increment: u64,
    /// Entries that passed the filter, and for each the index of the middle corner whose list
    /// contained it.
    candidates: Box<[[u32; 2 * CHUNK_LEN + CACHE_LINE_ENTRIES]; 2]>,
    candidate_count: usize,
}

impl<'a> TriangleKernel<'a> {
    pub fn compute_required_bytes(graph: &Graph) -> u64 {
        let list_bytes =
            64 * (DegreeOrder::compute_max_list_len(graph) + MAX_QUEUED_ENTRIES as u64);
        RankedNeighborBitmap::compute_required_bytes(graph.header.node_count)
            + CounterCache::BYTES
            + list_bytes
    }

    pub fn new(node_count: u32, pass: CountingPass<'a>, counter_cache: CounterCache<'a>) -> Self {
        let counter = TriangleCounter {
            pass,
            counter_cache,
            bitmap: RankedNeighborBitmap::new(node_count),
            members: Vec::new(),
            core_members: Vec::new(),
            low_increment: 0,
            candidates: bytemuck::zeroed_box(),
            candidate_count: 0,
        };
        Self {
            queue: CornerQueue::default(),
            counter,
            is_slice_complete: pass.slice.nodes == (0..node_count),
        }
    }

    /// Queues `node` as a lowest corner, with its `list` of the copy.
    #[inline(always)]
    pub fn push(&mut self, node: u32, list: &[u32]) {
        if list.len() < 2 {
            return;
        }
        let CountingPass { slice, core, .. } = self.counter.pass;
        let CornerQueue { entries, corners, middles } = &mut self.queue;
        let first_middle = middles.len();
        let core = core.filter(|core| core.should_handle_list(list));
        let indices = if self.is_slice_complete {
            0..list.len()
        } else {
            find_index_range(list, &slice.nodes, unpack_node)
        };
        let middle_corners = indices.clone().zip(&list[indices]);
        let middle_corners = middle_corners
            .map(|(index, &entry)| MiddleCorner { node: unpack_node(entry), index: index as u32 });
        match core {
            Some(core) => {
                middles.extend(middle_corners.filter(|middle| !core.contains(middle.node)))
            }
            None => middles.extend(middle_corners),
        }
        let has_core_pairs = core.is_some() && slice.nodes.start == 0;
        if middles.len() == first_middle && !has_core_pairs {
            return;
        }
        let start = entries.len();
        entries.extend_from_slice(list);
        let middles = first_middle..middles.len();
        corners.push(LowCorner { node, entries: start..entries.len(), middles, has_core_pairs });
        if entries.len() >= MAX_QUEUED_ENTRIES {
            self.count_queued_triangles();
        }
    }

    #[inline(never)]
    pub fn count_queued_triangles(&mut self) {
        let Self { queue, counter, .. } = self;
        // Padding that is prefetched but never processed.
        queue.middles.extend([MiddleCorner { node: 0, index: 0 }; 2 * PREFETCH_DISTANCE]);
        let cpu_features = counter.pass.cpu_features;
        cpu_features.run_vectorized(
            #[inline(always)]
            || {
                #[cfg(target_arch = "x86_64")]
                if let Some(filter) = simd_filter::Avx512Filter::new(cpu_features) {
                    return counter.count_triangles(filter, queue);
                } else if let Some(filter) = simd_filter::Avx2Filter::new(cpu_features) {
                    return counter.count_triangles(filter, queue);
                }
                counter.count_triangles(DisabledFilter, queue);
            },
        );
        queue.entries.clear();
        queue.corners.clear();
        queue.middles.clear();
    }
}

impl TriangleCounter<'_> {
    #[inline(always)]
    fn count_triangles(&mut self, mut filter: impl CandidateFilter, queue: &CornerQueue) {
        let CountingPass { slice, core, table, .. } = self.pass;
        let middles = &queue.middles[..];
        let mut lists =
            ListPrefetcher { slice: slice.clone(), prefetched: [&[]; PREFETCH_DISTANCE] };
        middles[..PREFETCH_DISTANCE].iter().for_each(|middle| slice.prefetch_span(middle.node));
        (0..PREFETCH_DISTANCE)
            .for_each(|position| _ = lists.take_list(position, &middles[position..]));
        for corner in &queue.corners {
            let low_list = &queue.entries[corner.entries.clone()];
            self.bitmap.insert_list(low_list);
            self.members.clear();
            self.members.extend(low_list.iter().map(|&entry| ListMember { entry, increment: 0 }));
            self.members.push(ListMember { entry: 0, increment: 0 });
            let is_filtered = filter.begin_list(low_list);
            for position in corner.middles.clone() {
                let middle = middles[position];
                for chunk in lists
                    .take_list(position, &middles[position + PREFETCH_DISTANCE..])
                    .chunks(CHUNK_LEN)
                {
                    self.filter_candidates(is_filtered.then_some(&filter), chunk, middle.index);
                }
            }
            self.count_candidates();
            self.bitmap.clear(low_list);
            if let Some(core) = core.filter(|_| corner.has_core_pairs) {
                self.low_increment += core.count_core_pairs(
                    low_list,
                    &mut self.members,
                    table,
                    &mut self.core_members,
                );
            }
            // Many increments are 0, and they must not evict hubs from the counter cache.
            let members = &mut self.members[..low_list.len()];
            let mut nonzero_count = 0;
            for index in 0..members.len() {
                let member = members[index];
                members[nonzero_count] = member;
                nonzero_count += usize::from(member.increment > 0);
            }
            for member in &members[..nonzero_count] {
                self.counter_cache
                    .add_increment(unpack_node(member.entry), member.increment.into());
            }
            self.counter_cache.add_increment(corner.node, std::mem::take(&mut self.low_increment));
        }
    }

    #[inline(always)]
    fn filter_candidates(
        &mut self,
        filter: Option<&impl CandidateFilter>,
        chunk: &[u32],
        middle: u32,
    ) {
        let [entries, middles] = &mut *self.candidates;
        // `candidate_count` is below `CHUNK_LEN`; the `%` proves that to the compiler.
        let start = self.candidate_count % CHUNK_LEN;
        let output =
            entries[start..].first_chunk_mut().expect("candidate_count is below CHUNK_LEN");
        let len = match filter {
            Some(filter) => filter.filter_candidates(chunk, output),
            None => self.bitmap.as_view().filter_candidates(chunk, output),
        };
        middles[start..start + CACHE_LINE_ENTRIES].fill(middle);
        if len > CACHE_LINE_ENTRIES {
            middles[start..start + len].fill(middle);
        }
        self.candidate_count += len;
        if self.candidate_count >= CHUNK_LEN {
            self.count_candidates();
        }
    }

    /// False positives of the filter add an increment of 0, without a branch.
    #[inline(always)]
    fn count_candidates(&mut self) {
        let len = std::mem::take(&mut self.candidate_count);
        let [entries, middles] = &*self.candidates;
        let bitmap = self.bitmap.as_view();
        let table = self.pass.table;
        let members = &mut self.members[..];
        let mut low_increment = 0;
        for (&entry, &middle) in entries[..len].iter().zip(middles) {
            let middle = middle as usize;
            let high = bitmap.get_index(entry);
            let low_entry = members[high].entry;
            let middle_high =
                unpack_link(entry) * u32::from(unpack_node(low_entry) == unpack_node(entry));
            let increment_row = table.get_row(unpack_link(members[middle].entry));
            let increments = increment_row.get_increments(unpack_link(low_entry), middle_high);
            low_increment += increments.low;
            members[middle].increment += increments.middle;
            members[high].increment += increments.high;
        }
        self.low_increment += u64::from(low_increment);
    }
}

/// A ring buffer of the prefetched lists of the next middle corners.
struct ListPrefetcher<'a> {
    slice: OrientedSlice<'a>,
    prefetched: [&'a [u32]; PREFETCH_DISTANCE],
}

impl<'a> ListPrefetcher<'a> {
    /// Returns the list at `position`, and replaces it with the prefetched list of `lookahead[0]`.
    #[inline(always)]
    fn take_list(&mut self, position: usize, lookahead: &[MiddleCorner]) -> &'a [u32] {
        self.slice.prefetch_span(lookahead[PREFETCH_DISTANCE].node);
        let list = self.slice.get_list(lookahead[0].node);
        let last = list.len().wrapping_sub(1);
        for offset in [0, CACHE_LINE_ENTRIES.min(last), (2 * CACHE_LINE_ENTRIES).min(last)] {
            prefetch_line(list.as_ptr().wrapping_add(offset));
        }
        std::mem::replace(&mut self.prefetched[position % PREFETCH_DISTANCE], list)
    }
}
