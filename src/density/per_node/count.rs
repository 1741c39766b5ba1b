//! Counting the arcs inside neighbourhoods: Σ |out(j) ∩ S| over the members j of each set S.
//!
//! Sets must be sorted and within the graph. Any out-list is safe, but the count is correct only if
//! they are sorted. Each intersection uses the fastest method for its sizes: a merge, a scan
//! against a bitmap of S, a galloping search, or two bitmaps.
//!
//! The lists are scattered in memory, so those of many sets are queued first and scanned
//! afterwards, which allows prefetching.

use std::ops::Range;

use super::dense_rows::BitmapRowCache;
#[cfg(target_arch = "x86_64")]
use super::lines::{CacheLineBuffers, CacheLineScanner};
use super::scan::{
    IntersectionScanner, NeighborBitmap, PortableScanner, count_common_by_galloping,
};
use crate::density::batch::SortedSets;
#[cfg(target_arch = "x86_64")]
use crate::density::simd_filter;
use crate::error::Result;
use crate::util::simd::CpuFeatures;

/// The prefetch distance for out-lists, in members.
const PREFETCH_DISTANCE: usize = 16;

/// Where the members' out-lists come from: the map, or a slice of them in memory.
pub(super) trait OutListLookup {
    fn get_out_list(&self, node: u32) -> Result<&[u32]>;
    /// Prefetches the data for a later call of [`Self::get_out_list`].
    fn prefetch_out_list(&self, node: u32);
}

/// One thread's kernel.
pub(super) struct NeighborArcCounter<'a> {
    kernel: IntersectionKernel<'a>,
    cpu_features: CpuFeatures,
    #[cfg(target_arch = "x86_64")]
    buffers: Box<CacheLineBuffers>,
}

struct IntersectionKernel<'a> {
    bitmap: NeighborBitmap,
    dense_rows: &'a BitmapRowCache,
}

/// The queued lists of one set: all of them, unless the queue filled up.
struct QueuedSetLists {
    set_index: usize,
    short_range: Range<usize>,
    long_range: Range<usize>,
}

impl<'a> NeighborArcCounter<'a> {
    pub fn compute_required_bytes(node_count: u64) -> u64 {
        NeighborBitmap::compute_required_bytes(node_count) + (256 << 10)
    }

    pub fn new(node_count: u32, dense_rows: &'a BitmapRowCache, cpu_features: CpuFeatures) -> Self {
        Self {
            kernel: IntersectionKernel { bitmap: NeighborBitmap::new(node_count), dense_rows },
            cpu_features,
            #[cfg(target_arch = "x86_64")]
            buffers: bytemuck::zeroed_box(),
        }
    }

    /// For each set, the arcs into it from those of its members that `sources` has for it.
    pub fn count_arcs(
        &mut self,
        sets: &SortedSets,
        sources: &SortedSets,
        lists: &impl OutListLookup,
    ) -> Result<Vec<u64>> {
        let cpu_features = self.cpu_features;
        let kernel = &mut self.kernel;
        cpu_features.run_vectorized(
            #[inline(always)]
            || {
                #[cfg(target_arch = "x86_64")]
                if let Some(filter) = simd_filter::Avx512Filter::new(cpu_features) {
                    return kernel.count_arcs(
                        CacheLineScanner::new(filter, &mut self.buffers),
                        sets,
                        sources,
                        lists,
                    );
                } else if let Some(filter) = simd_filter::Avx2Filter::new(cpu_features) {
                    return kernel.count_arcs(
                        CacheLineScanner::new(filter, &mut self.buffers),
                        sets,
                        sources,
                        lists,
                    );
                }
                kernel.count_arcs(PortableScanner::default(), sets, sources, lists)
            },
        )
    }
}

impl IntersectionKernel<'_> {
    #[inline(always)]
    fn count_arcs<'l, S: IntersectionScanner<'l>>(
        &mut self,
        mut scanner: S,
        sets: &SortedSets,
        sources: &SortedSets,
        lists: &'l impl OutListLookup,
    ) -> Result<Vec<u64>> {
        let members = &sources.members[..];
        let mut counts = vec![0; sets.len()];
        let mut queued_sets = Vec::with_capacity(sets.len());
        let mut long_lists = Vec::new();
        let mut set_index = 0;
        let mut position = 0;
        let mut loaded_set = None;
        members.iter().take(PREFETCH_DISTANCE).for_each(|&node| lists.prefetch_out_list(node));
        while set_index < sets.len() {
            let limit = members.len().min(position + S::MAX_QUEUED_LISTS);
            while set_index < sets.len()
                && (position < limit || limit == members.len())
                && !scanner.is_full()
            {
                let end = sources.get_range(set_index).end;
                let short_start = scanner.get_queue_len();
                let long_start = long_lists.len();
                let set_len = sets.get(set_index).len();
                let long_len =
                    self.dense_rows.compute_min_list_len(set_len).min(S::GALLOP_RATIO * set_len);
                while position < end.min(limit) && !scanner.is_full() {
                    if let Some(&lookahead_node) = members.get(position + PREFETCH_DISTANCE) {
                        lists.prefetch_out_list(lookahead_node);
                    }
                    self.bitmap.prefetch_word(members[position]);
                    let list = lists.get_out_list(members[position])?;
                    if list.len() < long_len.min(S::MAX_LEN) {
                        scanner.enqueue_list(list);
                    } else {
                        long_lists.push((members[position], list));
                    }
                    position += 1;
                }
                queued_sets.push(QueuedSetLists {
                    set_index,
                    short_range: short_start..scanner.get_queue_len(),
                    long_range: long_start..long_lists.len(),
                });
                set_index += usize::from(position == end);
            }
            for queued in queued_sets
                .drain(..)
                .filter(|queued| !(queued.short_range.is_empty() && queued.long_range.is_empty()))
            {
                let set = sets.get(queued.set_index);
                if loaded_set != Some(queued.set_index) {
                    self.bitmap
                        .replace_set(loaded_set.map_or(&[], |previous| sets.get(previous)), set);
                    scanner.begin_set(set);
                    loaded_set = Some(queued.set_index);
                }
                counts[queued.set_index] +=
                    scanner.count_queued_matches(queued.short_range, set, &self.bitmap);
                for &(node, list) in &long_lists[queued.long_range] {
                    counts[queued.set_index] +=
                        match self.dense_rows.get_or_build_row(node, list, set.len()) {
                            Some(row) => self.bitmap.count_row_matches(set, list, row),
                            None if list.len() >= S::GALLOP_RATIO * set.len() => {
                                count_common_by_galloping(set, list)
                            }
                            None => scanner.count_list_matches(list, set, &self.bitmap),
                        };
                }
            }
            scanner.clear();
            long_lists.clear();
        }
        self.bitmap.replace_set(loaded_set.map_or(&[], |last| sets.get(last)), &[]);
        Ok(counts)
    }
}
