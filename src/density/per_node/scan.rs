//! Portable methods for intersecting one set with out-lists.

use std::ops::Range;

use super::dense_rows::BitmapRow;
use crate::graph::sorted::count_common_values;
use crate::runtime::memory::MIB;
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

/// A bitmap of the current set. Its length is a power of two, so that masking bounds an index.
pub(super) struct NeighborBitmap(Vec<u64>);

impl NeighborBitmap {
    pub fn new(node_count: u32) -> Self {
        Self(alloc_zeroed_huge_pages((node_count as usize).div_ceil(64).next_power_of_two()))
    }

    /// Returns the resident memory, rounded up to huge pages if it is large enough to use them.
    pub fn compute_required_bytes(node_count: u64) -> u64 {
        node_count / 8 + if node_count / 8 < MIB { 0 } else { 2 * MIB }
    }

    /// Prefetches the word that contains the bit of `node`.
    #[inline(always)]
    pub fn prefetch_word(&self, node: u32) {
        prefetch_line(self.0.as_ptr().wrapping_add(node as usize / 64));
    }

    #[inline(always)]
    pub fn replace_set(&mut self, old: &[u32], new: &[u32]) {
        old.iter().for_each(|&node| self.0[node as usize / 64] = 0);
        // Adjacent members share a word, which stays in a register to avoid store-forwarding
        // stalls.
        let mut index = 0;
        let mut word = 0;
        for &node in new {
            word = (word * u64::from(index == node / 64)) | (1 << (node % 64));
            index = node / 64;
            self.0[index as usize] = word;
        }
    }

    /// Counts the nodes of `list` whose bit is set. If inlined, the compiler emits gathers, which
    /// are slower.
    #[inline(never)]
    pub fn count_matches(&self, list: &[u32]) -> u64 {
        let mask = self.0.len() - 1;
        let words = &self.0[..=mask];
        list.iter().map(|&node| words[(node as usize / 64) & mask] >> (node % 64) & 1).sum()
    }

    /// Counts the members of `set`, which this bitmap contains, that are in `list`, whose bitmap is
    /// `row`.
    #[inline(always)]
    pub fn count_row_matches(&self, set: &[u32], list: &[u32], row: &BitmapRow) -> u64 {
        let BitmapRow { first_word, words, list_range } = row;
        let should_intersect_words = 2 * set.len() > words.len();
        let row_matches: u64 = if should_intersect_words {
            let bitmap_words = &self.0[*first_word..];
            // A loop is inlined in any profile, and so gets the caller's vector instructions.
            let mut common = 0;
            for (word, bitmap_word) in words.iter().zip(bitmap_words) {
                common += u64::from((word & bitmap_word).count_ones());
            }
            common
        } else {
            let word = |node: u32| words.get((node as usize / 64).wrapping_sub(*first_word));
            set.iter().map(|&node| word(node).map_or_default(|word| word >> (node % 64) & 1)).sum()
        };
        match list_range.len() == list.len() {
            true => row_matches,
            false => {
                row_matches
                    + self.count_matches(&list[..list_range.start])
                    + self.count_matches(&list[list_range.end..])
            }
        }
    }
}

/// A queue of lists, with methods that count the members of a set in them.
pub(super) trait IntersectionScanner<'l> {
    /// The maximum number of queued lists.
    const MAX_QUEUED_LISTS: usize = 2048;
    /// Lists to queue are shorter than this.
    const MAX_LEN: usize = 4096;
    /// A list this many times as long as the set is searched instead.
    const GALLOP_RATIO: usize;

    fn enqueue_list(&mut self, list: &'l [u32]);
    /// Returns the queue index of the next list.
    fn get_queue_len(&self) -> usize;
    fn is_full(&self) -> bool;
    fn clear(&mut self);
    /// Switches to a new `set`, which the bitmap already contains.
    fn begin_set(&mut self, set: &[u32]);
    fn count_queued_matches(
        &mut self,
        indices: Range<usize>,
        set: &[u32],
        bitmap: &NeighborBitmap,
    ) -> u64;
    fn count_list_matches(&mut self, list: &[u32], set: &[u32], bitmap: &NeighborBitmap) -> u64;
}

#[derive(Default)]
pub(super) struct PortableScanner<'l>(Vec<&'l [u32]>);

impl<'l> IntersectionScanner<'l> for PortableScanner<'l> {
    const GALLOP_RATIO: usize = 12;

    #[inline(always)]
    fn enqueue_list(&mut self, list: &'l [u32]) {
        self.0.push(list);
    }

    #[inline(always)]
    fn get_queue_len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        false
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    fn begin_set(&mut self, _: &[u32]) {}

    #[inline(always)]
    fn count_queued_matches(
        &mut self,
        indices: Range<usize>,
        set: &[u32],
        bitmap: &NeighborBitmap,
    ) -> u64 {
        const PREFETCH_DISTANCE: usize = 16;
        /// Up to this many steps, a merge is faster than probes that may miss the cache.
        const MAX_MERGE_STEPS: usize = 6;
        let count_at = |index: usize| {
            if let Some(lookahead_list) = self.0.get(index + PREFETCH_DISTANCE) {
                let last = lookahead_list.len().saturating_sub(1);
                [0, 16, 32, 48].into_iter().for_each(|offset| {
                    prefetch_line(lookahead_list.as_ptr().wrapping_add(offset.min(last)))
                });
            }
            let list = self.0[index];
            if set.len() + list.len() <= MAX_MERGE_STEPS {
                count_common_values(set, list)
            } else {
                bitmap.count_matches(list)
            }
        };
        indices.map(count_at).sum()
    }

    #[inline(always)]
    fn count_list_matches(&mut self, list: &[u32], _: &[u32], bitmap: &NeighborBitmap) -> u64 {
        bitmap.count_matches(list)
    }
}

/// Counts the members of a short `set` in a long `list`, by exponential and then binary search.
#[inline(never)]
pub(super) fn count_common_by_galloping(set: &[u32], mut list: &[u32]) -> u64 {
    // Members lie about this far apart.
    let stride = list.len() / set.len() + 1;
    let mut common = 0;
    for &member in set {
        let mut step = stride;
        while list.get(step).is_some_and(|&node| node < member) {
            list = &list[step..];
            step *= 2;
        }
        list = &list[list[..step.min(list.len())].partition_point(|&node| node < member)..];
        common += u64::from(list.first() == Some(&member));
    }
    common
}
