//! Consecutive ranges of given sizes. A uniform position selects a range in proportion to its size.

use std::ops::Range;

use crate::error::Result;
use crate::util::allocation::alloc_empty_huge_pages;
use crate::util::simd::prefetch_line;

/// The guide table has an entry for about this many ranges.
const RANGES_PER_GUIDE_ENTRY: u64 = 4;

/// Ranges that cover `0..total`, with a guide table to find the one that contains a position.
pub(crate) struct ConsecutiveRanges {
    /// Where each range starts, and then the total.
    starts: Vec<u64>,
    /// The index of the range that contains every `1 << guide_shift`-th position. A search starts
    /// there.
    guide: Vec<u32>,
    guide_shift: u32,
}

impl ConsecutiveRanges {
    pub const BYTES_PER_RANGE: u64 = 10;

    pub fn new(sizes: impl Iterator<Item = u64>) -> Self {
        let mut starts = alloc_empty_huge_pages(sizes.size_hint().0 + 1);
        let mut total = 0;
        starts.push(0);
        sizes.for_each(|size| {
            total += size;
            starts.push(total);
        });
        Self::from_starts(starts)
    }

    /// Creates `count` ranges. `get_range_size` is called with each index in order.
    pub fn try_new(
        count: usize,
        mut get_range_size: impl FnMut(usize) -> Result<u64>,
    ) -> Result<Self> {
        let mut starts = alloc_empty_huge_pages(count + 1);
        starts.push(0);
        for index in 0..count {
            starts.push(starts[index] + get_range_size(index)?);
        }
        Ok(Self::from_starts(starts))
    }

    fn from_starts(starts: Vec<u64>) -> Self {
        let total = starts[starts.len() - 1];
        let guide_shift = (RANGES_PER_GUIDE_ENTRY * total / starts.len() as u64).max(1).ilog2();
        let mut guide = alloc_empty_huge_pages(total.div_ceil(1 << guide_shift) as usize);
        let mut index = 0;
        for position in (0..total).step_by(1 << guide_shift) {
            index = find_index_from(&starts, index, position);
            guide.push(index as u32);
        }
        Self { starts, guide, guide_shift }
    }

    /// Creates ranges that cover `0..total`. `next_size` receives the remaining size and returns
    /// the next range's size, which is clamped to it.
    pub fn from_total(total: u64, mut next_size: impl FnMut(u64) -> u64) -> Self {
        let mut remaining = total;
        Self::new(std::iter::from_fn(|| {
            let size = (remaining > 0).then(|| next_size(remaining).clamp(1, remaining))?;
            remaining -= size;
            Some(size)
        }))
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get_total_size(&self) -> u64 {
        self.starts[self.len()]
    }

    #[inline]
    pub fn get(&self, index: usize) -> Range<u64> {
        self.starts[index]..self.starts[index + 1]
    }

    #[inline]
    pub fn get_size(&self, index: usize) -> u64 {
        self.starts[index + 1] - self.starts[index]
    }

    /// Returns the positions covered by the consecutive ranges `indices`.
    pub fn get_span(&self, indices: Range<usize>) -> Range<u64> {
        self.starts[indices.start]..self.starts[indices.end]
    }

    /// Returns the index of the range that contains `position`.
    #[inline]
    pub fn find_index(&self, position: u64) -> usize {
        find_index_from(
            &self.starts,
            self.guide[(position >> self.guide_shift) as usize] as usize,
            position,
        )
    }

    /// Applies [`Self::find_index`] to a few hundred `positions` at once, so that their cache
    /// misses overlap.
    pub fn replace_with_indices(&self, positions: &mut [u64]) {
        let guide = |position: u64| &self.guide[(position >> self.guide_shift) as usize];
        positions.iter().for_each(|&position| prefetch_line(guide(position)));
        positions
            .iter()
            .for_each(|&position| prefetch_line(&self.starts[*guide(position) as usize + 1]));
        positions.iter_mut().for_each(|position| *position = self.find_index(*position) as u64);
    }
}

/// Returns the index of the range that contains `position`, which must be at least `first`.
#[inline]
fn find_index_from(starts: &[u64], first: usize, position: u64) -> usize {
    first + starts[first + 1..].iter().take_while(|&&end| end <= position).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_range_containing_each_position() {
        let ranges = ConsecutiveRanges::new([0, 3, 0, 0, 1000, 1, 1, 0, 7].into_iter());
        assert!(
            (0..ranges.get_total_size())
                .all(|position| ranges.get(ranges.find_index(position)).contains(&position))
        );
    }
}
