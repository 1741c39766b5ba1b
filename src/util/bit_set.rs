//! Sets of indices with one bit per index, for one thread or for several.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A set within `0..universe_size`. Methods panic on an index beyond the last word.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet(Vec<u64>);

impl BitSet {
    /// Creates an empty set.
    pub fn new(universe_size: u64) -> Self {
        Self(vec![0; count_words(universe_size)])
    }

    #[inline(always)]
    pub fn contains(&self, index: impl Into<u64>) -> bool {
        let (word, shift) = locate_bit(index);
        self.0[word] >> shift & 1 == 1
    }

    #[inline(always)]
    pub fn insert(&mut self, index: impl Into<u64>) {
        self.insert_if(index, true);
    }

    /// Inserts `index` if `condition` is true, without a branch.
    #[inline(always)]
    pub fn insert_if(&mut self, index: impl Into<u64>, condition: bool) {
        let (word, shift) = locate_bit(index);
        self.0[word] |= u64::from(condition) << shift;
    }

    #[inline(always)]
    pub fn remove(&mut self, index: impl Into<u64>) {
        let (word, shift) = locate_bit(index);
        self.0[word] &= !(1 << shift);
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    pub fn count_members(&self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub fn as_words(&self) -> &[u64] {
        &self.0
    }

    pub fn into_words(self) -> Vec<u64> {
        self.0
    }
}

/// A [`BitSet`] that threads can insert into concurrently.
pub(crate) struct AtomicBitSet(Vec<AtomicU64>);

impl AtomicBitSet {
    /// Creates an empty set.
    pub fn new(universe_size: u64) -> Self {
        Self(bytemuck::zeroed_vec(count_words(universe_size)))
    }

    #[inline(always)]
    pub fn contains(&self, index: impl Into<u64>) -> bool {
        let (word, shift) = locate_bit(index);
        self.0[word].load(Relaxed) >> shift & 1 == 1
    }

    /// Returns whether `index` is new.
    #[inline(always)]
    pub fn insert(&self, index: impl Into<u64>) -> bool {
        self.insert_if(index, true)
    }

    /// Inserts `index` if `condition` is true, and returns whether the set changed. It does not
    /// branch on `condition`, only on whether the bit changes.
    #[inline(always)]
    pub fn insert_if(&self, index: impl Into<u64>, condition: bool) -> bool {
        let (word, shift) = locate_bit(index);
        let word = &self.0[word];
        let bit = u64::from(condition) << shift;
        // Most bits are set already, and a load keeps the cache line shared.
        bit & !word.load(Relaxed) != 0 && word.fetch_or(bit, Relaxed) & bit == 0
    }

    #[inline]
    pub fn insert_all(&self, indices: impl Iterator<Item = u32>) {
        for index in indices {
            self.insert(index);
        }
    }

    pub fn into_words(self) -> Vec<u64> {
        self.0.into_iter().map(AtomicU64::into_inner).collect()
    }
}

fn count_words(universe_size: u64) -> usize {
    universe_size.div_ceil(64) as usize
}

/// Returns the index of the word that holds bit `index`, and the bit's shift within that word.
#[inline(always)]
fn locate_bit(index: impl Into<u64>) -> (usize, u64) {
    let index = index.into();
    ((index / 64) as usize, index % 64)
}

/// Iterates over the indices of the set bits in `words`, in ascending order.
#[inline(always)]
pub(crate) fn iter_set_bits(words: &[u64]) -> impl Iterator<Item = usize> + Send + '_ {
    words.iter().enumerate().flat_map(|(index, &word)| {
        let remainders = std::iter::successors(Some(word), |remaining| {
            Some(remaining & remaining.wrapping_sub(1))
        });
        remainders
            .take_while(|&remaining| remaining != 0)
            .map(move |remaining| 64 * index + remaining.trailing_zeros() as usize)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(64))]

        #[test]
        fn matches_ordered_set(insertions in prop::collection::vec((0..130_u32, any::<bool>()), 0..99)) {
            let mut expected = BTreeSet::new();
            let mut plain = BitSet::new(130);
            let atomic = AtomicBitSet::new(130);
            for (index, condition) in insertions {
                let is_new = condition && expected.insert(index as usize);
                plain.insert_if(index, condition);
                prop_assert_eq!(atomic.insert_if(index, condition), is_new);
                prop_assert_eq!(plain.contains(index), expected.contains(&(index as usize)));
                prop_assert_eq!(atomic.contains(index), plain.contains(index));
            }
            prop_assert_eq!(atomic.into_words(), plain.as_words());
            if let Some(index) = expected.pop_last() {
                plain.remove(index as u64);
            }
            prop_assert_eq!(plain.count_members(), expected.len() as u64);
            prop_assert_eq!(BTreeSet::from_iter(iter_set_bits(plain.as_words())), expected);
        }
    }
}
