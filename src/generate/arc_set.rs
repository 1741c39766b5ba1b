//! A set of arcs in which a lookup reads one cache line and takes no branch that is hard to predict.

use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

const BUCKET_WORDS: usize = 8;
/// A bucket's last word counts the keys that overflowed into a later bucket.
const BUCKET_KEYS: usize = BUCKET_WORDS - 1;

/// No arc is a self-loop, so key 0 represents an empty slot.
#[derive(Default)]
pub(super) struct ArcSet {
    words: Vec<u64>,
    /// Where the first cache line starts in `words`.
    aligned_offset: usize,
    bucket_count: usize,
    directed: bool,
}

impl ArcSet {
    pub const BYTES_PER_ARC: u64 = 22;

    /// Clears the set and sizes it for `arc_count` arcs. It reuses its allocation if that is large
    /// enough, since page faults for each group of a large graph cost as much as its swaps.
    pub fn reset_capacity(&mut self, arc_count: usize, directed: bool) {
        // With four arcs to a bucket, so many overflow that the set is far slower.
        self.bucket_count = arc_count / 3 + 1;
        let len = BUCKET_WORDS * (self.bucket_count + 1);
        if let Some(words) = self.words.get_mut(..len) {
            words.fill(0);
        } else {
            self.words = Vec::new();
            self.words = alloc_zeroed_huge_pages(len);
        }
        self.aligned_offset = self.words.as_ptr().addr().wrapping_neg() / 8 % BUCKET_WORDS;
        self.directed = directed;
    }

    /// The arc's key, and the first bucket to look in.
    #[inline(always)]
    fn hash_arc(&self, [a, b]: [u32; 2]) -> (u64, usize) {
        let (a, b) = if self.directed { (a, b) } else { (a.min(b), a.max(b)) };
        let key = u64::from(a) << 32 | u64::from(b);
        let hash = (key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (hash ^ hash >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        (key, ((u128::from(hash) * self.bucket_count as u128) >> 64) as usize)
    }

    #[inline(always)]
    fn get_bucket_mut(&mut self, index: usize) -> &mut [u64] {
        let index = if index < self.bucket_count { index } else { index - self.bucket_count };
        &mut self.words[self.aligned_offset + BUCKET_WORDS * index..][..BUCKET_WORDS]
    }

    #[inline(always)]
    pub fn prefetch_bucket(&self, arc: [u32; 2]) {
        prefetch_line(
            self.words
                .as_ptr()
                .wrapping_add(self.aligned_offset + BUCKET_WORDS * self.hash_arc(arc).1),
        );
    }

    #[inline(always)]
    pub fn contains(&mut self, arc: [u32; 2]) -> bool {
        let (key, home_bucket) = self.hash_arc(arc);
        for index in home_bucket..home_bucket + self.bucket_count {
            let bucket = self.get_bucket_mut(index);
            let is_match = find_slot(key, bucket) < BUCKET_KEYS;
            if is_match | (bucket[BUCKET_KEYS] == 0) {
                return is_match;
            }
        }
        false
    }

    #[inline(always)]
    pub fn insert(&mut self, arc: [u32; 2]) {
        let (key, home_bucket) = self.hash_arc(arc);
        self.replace_key(home_bucket, [0, key], 1);
    }

    /// Removes an arc that is in the set.
    #[inline(always)]
    pub fn remove(&mut self, arc: [u32; 2]) {
        let (key, home_bucket) = self.hash_arc(arc);
        self.replace_key(home_bucket, [key, 0], -1);
    }

    /// Replaces the first `old` from `home_bucket` on, and adds `overflow_delta` to the count of
    /// each bucket skipped.
    #[inline(always)]
    fn replace_key(&mut self, home_bucket: usize, [old, new]: [u64; 2], overflow_delta: i64) {
        for index in home_bucket..home_bucket + self.bucket_count {
            let bucket = self.get_bucket_mut(index);
            match find_slot(old, bucket) {
                slot @ ..BUCKET_KEYS => return bucket[slot] = new,
                _ => bucket[BUCKET_KEYS] = bucket[BUCKET_KEYS].wrapping_add_signed(overflow_delta),
            }
        }
    }
}

/// Returns the first slot that contains `key`; [`BUCKET_KEYS`] or more if none does.
#[inline(always)]
fn find_slot(key: u64, bucket: &[u64]) -> usize {
    let matches = (0..BUCKET_KEYS)
        .fold(0_u32, |matches, slot| matches | u32::from(bucket[slot] == key) << slot);
    matches.trailing_zeros() as usize
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rand::RngExt;

    use super::*;

    #[test]
    fn matches_hash_set_on_random_operations() {
        let mut actual = ArcSet::default();
        actual.reset_capacity(1100, true);
        let mut expected = HashSet::new();
        let mut random = crate::runtime::seeds::create_random_stream(1, "test", 0);
        for _ in 0..200_000 {
            let arc = [random.random_range(0..60), random.random_range(60..120)];
            assert_eq!(actual.contains(arc), expected.contains(&arc));
            if expected.insert(arc) {
                actual.insert(arc);
            } else {
                expected.remove(&arc);
                actual.remove(arc);
            }
        }
    }
}
