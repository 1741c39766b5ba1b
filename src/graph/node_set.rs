//! A fixed set of nodes that gives each member's rank in constant time.

use std::ops::Range;

use crate::util::bit_set::{AtomicBitSet, iter_set_bits};

impl AtomicBitSet {
    pub fn into_node_set(self) -> NodeSet {
        NodeSet::from_words(self.into_words())
    }
}

/// A bitmap with the number of members before each word.
#[derive(Clone, Debug)]
pub(crate) struct NodeSet {
    words: Vec<u64>,
    word_ranks: Vec<u32>,
    len: u32,
}

impl NodeSet {
    /// Returns the memory that a set within `0..universe_size` uses.
    pub fn compute_required_bytes(universe_size: u64) -> u64 {
        12 * universe_size.div_ceil(64)
    }

    /// Creates an empty bit set for `0..universe_size`.
    pub fn create_bit_set(universe_size: u64) -> AtomicBitSet {
        AtomicBitSet::new(universe_size)
    }

    pub fn from_members(universe_size: u32, members: &[u32]) -> Self {
        let bit_set = Self::create_bit_set(universe_size.into());
        bit_set.insert_all(members.iter().copied());
        bit_set.into_node_set()
    }

    pub fn with_all_nodes(universe_size: u32) -> Self {
        let mut words = vec![u64::MAX; universe_size as usize / 64];
        words.push((1 << (universe_size % 64)) - 1);
        Self::from_words(words)
    }

    /// Returns the union of `bitmaps`, which have equal lengths.
    pub fn from_union(bitmaps: impl Iterator<Item = Vec<u64>>) -> Self {
        let union = bitmaps.reduce(|mut union, other| {
            union.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
            union
        });
        Self::from_words(union.unwrap_or_default())
    }

    /// The set whose members are the set bits.
    pub fn from_words(words: Vec<u64>) -> Self {
        let mut len = 0_u32;
        let mut word_ranks = Vec::with_capacity(words.len());
        for word in &words {
            word_ranks.push(len);
            len = len.saturating_add(word.count_ones());
        }
        Self { words, word_ranks, len }
    }

    pub fn get_universe_size(&self) -> u64 {
        64 * self.words.len() as u64
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn contains(&self, node: u32) -> bool {
        self.words.get(node as usize / 64).is_some_and(|word| word >> (node % 64) & 1 == 1)
    }

    /// The number of members below `node`, which must lie within the universe.
    #[inline(always)]
    pub fn get_rank(&self, node: u32) -> u32 {
        let index = node as usize / 64;
        self.word_ranks[index] + (self.words[index] & ((1 << (node % 64)) - 1)).count_ones()
    }

    /// The members whose ranks are in `ranks`, ascending.
    pub fn iter_members(&self, ranks: Range<u32>) -> impl Iterator<Item = u32> + Send + '_ {
        let first = self
            .word_ranks
            .partition_point(|&word_rank| word_rank <= ranks.start)
            .saturating_sub(1);
        let skipped = ranks.start - self.word_ranks.get(first).copied().unwrap_or(0);
        iter_set_bits(&self.words[first..])
            .map(move |bit| (64 * first + bit) as u32)
            .skip(skipped as usize)
            .take(ranks.len())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(64))]
        #[test]
        fn matches_sorted_list(
            members in prop::collection::btree_set(0..700_u32, 0..200),
            start_rank in 0..200_u32,
        ) {
            let list = Vec::from_iter(members);
            let set = NodeSet::from_members(700, &list);
            for node in 0..700 {
                let search_result = list.binary_search(&node);
                prop_assert_eq!(set.contains(node), search_result.is_ok());
                prop_assert_eq!(set.get_rank(node) as usize, search_result.unwrap_or_else(|rank| rank));
            }
            let start_rank = start_rank.min(set.len());
            prop_assert_eq!(Vec::from_iter(set.iter_members(start_rank..set.len())), &list[start_rank as usize..]);
        }
    }
}
