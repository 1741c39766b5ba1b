//! A bitmap of one oriented list, and filters that find its nodes in other lists.

use std::hint::select_unpredictable;

use super::order::unpack_node;
#[cfg(target_arch = "x86_64")]
use crate::density::simd_filter::SimdFilter;
use crate::runtime::memory::MIB;
use crate::util::allocation::alloc_zeroed_huge_pages;

/// Lists are filtered in chunks of at most this many entries.
pub(super) const CHUNK_LEN: usize = 1024;
/// A SIMD filter writes a full cache line, regardless of the number of candidates.
pub(super) const CACHE_LINE_ENTRIES: usize = 16;

#[cfg(target_arch = "x86_64")]
const _: () = assert!(CACHE_LINE_ENTRIES == crate::density::simd_filter::LANES);

/// The output buffer for the candidates of one chunk.
pub(super) type CandidateBuffer = [u32; CHUNK_LEN + CACHE_LINE_ENTRIES];

/// A bit for each node of one list. The low half of a word has the bits of 32 nodes, and the high
/// half the list index of its first node.
///
/// Words for all nodes of a large graph would miss the cache. So node IDs are folded onto the first
/// few words, unless two words of the list would collide. Folding can cause false positives.
pub(super) struct RankedNeighborBitmap {
    /// A power of two, so that masking bounds an index.
    words: Vec<u64>,
    /// The number of words that the current list is folded onto, minus 1.
    mask: usize,
}

/// The words that stay in the cache.
const FOLDED_WORDS: usize = 1 << 13;
/// Folding a longer list would seldom succeed.
const MAX_FOLDED_LIST_LEN: usize = 96;

impl RankedNeighborBitmap {
    /// Returns the resident memory, rounded up to huge pages if it is large enough to use them.
    pub fn compute_required_bytes(node_count: u64) -> u64 {
        node_count / 4 + if node_count / 4 < MIB { 0 } else { 2 * MIB }
    }

    pub fn new(node_count: u32) -> Self {
        Self {
            words: alloc_zeroed_huge_pages((node_count as usize).div_ceil(32).next_power_of_two()),
            mask: 0,
        }
    }

    #[inline(always)]
    pub fn insert_list(&mut self, list: &[u32]) {
        let word_count = self.words.len();
        self.mask = if list.len() <= MAX_FOLDED_LIST_LEN {
            word_count.min(FOLDED_WORDS)
        } else {
            word_count
        } - 1;
        while !self.try_insert_list(list) {
            self.clear(list);
            self.mask = word_count - 1;
        }
    }

    /// Returns false if two words of `list` collided.
    #[inline(always)]
    fn try_insert_list(&mut self, list: &[u32]) -> bool {
        let mask = self.mask;
        let words = &mut self.words[..=mask];
        // Adjacent members share a word, which stays in a register to avoid store-forwarding
        // stalls.
        let mut last_block = usize::MAX;
        let mut word = 0;
        let mut overwritten = 0;
        for (index, &entry) in (0_u64..).zip(list) {
            let block = unpack_node(entry) as usize / 32;
            let is_new = block != last_block;
            overwritten |= select_unpredictable(is_new, words[block & mask], 0);
            word = select_unpredictable(is_new, index << 32, word) | 1 << (entry % 32);
            words[block & mask] = word;
            last_block = block;
        }
        overwritten == 0
    }

    #[inline(always)]
    pub fn clear(&mut self, list: &[u32]) {
        let mask = self.mask;
        let words = &mut self.words[..=mask];
        list.iter().for_each(|&entry| words[(entry as usize / 32) & mask] = 0);
    }

    #[inline(always)]
    pub fn as_view(&self) -> RankedBitmapView<'_> {
        RankedBitmapView { words: &self.words[..=self.mask], mask: self.mask }
    }
}

/// A view of the bitmap that fits in registers and needs no bounds checks.
#[derive(Clone, Copy)]
pub(super) struct RankedBitmapView<'a> {
    words: &'a [u64],
    mask: usize,
}

impl RankedBitmapView<'_> {
    #[inline(always)]
    fn get_word(self, entry: u32) -> u64 {
        self.words[(entry as usize / 32) & self.mask]
    }

    /// Returns the bit of `entry`'s node, which may be a false positive.
    #[inline(always)]
    fn get_bit(self, entry: u32) -> u32 {
        self.get_word(entry) as u32 >> (entry % 32) & 1
    }

    /// Returns the list index of `entry`'s node. For a non-member it is at most the list's length.
    #[inline(always)]
    pub fn get_index(self, entry: u32) -> usize {
        let word = self.get_word(entry);
        (word >> 32) as usize + (word as u32 & ((1 << (entry % 32)) - 1)).count_ones() as usize
    }

    /// Writes the entries of `list` whose bit is set to `candidates`, and returns their count.
    #[inline(always)]
    pub fn filter_candidates(self, list: &[u32], candidates: &mut CandidateBuffer) -> usize {
        let mut len = 0;
        for &entry in list {
            candidates[len % CHUNK_LEN] = entry;
            len += self.get_bit(entry) as usize;
        }
        len
    }
}

/// A faster filter than the bitmap, with more false positives.
pub(super) trait CandidateFilter {
    /// Switches to `low_list`, and returns whether the filter is beneficial for it.
    fn begin_list(&mut self, low_list: &[u32]) -> bool;
    /// Writes the entries of `list` that pass to `candidates`, and returns their count.
    fn filter_candidates(&self, list: &[u32], candidates: &mut CandidateBuffer) -> usize;
}

/// For processors without vector instructions.
pub(super) struct DisabledFilter;

impl CandidateFilter for DisabledFilter {
    fn begin_list(&mut self, _: &[u32]) -> bool {
        false
    }

    fn filter_candidates(&self, _: &[u32], _: &mut CandidateBuffer) -> usize {
        unreachable!("DisabledFilter::begin_list always returns false")
    }
}

#[cfg(target_arch = "x86_64")]
impl<S: SimdFilter> CandidateFilter for S {
    #[inline(always)]
    fn begin_list(&mut self, low_list: &[u32]) -> bool {
        // A candidate costs several times as much as a bitmap probe.
        let is_beneficial = low_list.len() <= S::MAX_USEFUL_SET_LEN / 2;
        if is_beneficial {
            self.load_set(low_list);
        }
        is_beneficial
    }

    #[inline(always)]
    fn filter_candidates(&self, list: &[u32], candidates: &mut CandidateBuffer) -> usize {
        self.filter_list(list, candidates)
    }
}
