//! Frame-of-reference encoding of rows: each id is stored as its offset from its column's minimum.

use std::array::from_fn;

use super::packing::{BitWidth, LANES, WordLine};

/// As many rows as a line has words.
pub(super) type LaneRows = [[u64; 2]; LANES];

/// The minimum and maximum id of a column. As signed values, names lie just below the small
/// numbers.
#[derive(Clone, Copy)]
pub(super) struct SignedBounds {
    pub min: i64,
    pub max: i64,
}

impl SignedBounds {
    /// The bounds of both columns.
    #[inline(always)]
    pub fn from_columns(rows: &[LaneRows]) -> [Self; 2] {
        // One bound per position in a group, so that the comparisons form independent dependency
        // chains.
        const IDS_PER_GROUP: usize = 2 * LANES;
        let mut min = [i64::MAX; IDS_PER_GROUP];
        let mut max = [i64::MIN; IDS_PER_GROUP];
        for ids in bytemuck::cast_slice::<_, [i64; IDS_PER_GROUP]>(rows) {
            for index in 0..IDS_PER_GROUP {
                min[index] = min[index].min(ids[index]);
                max[index] = max[index].max(ids[index]);
            }
        }
        [0, 1].map(|column| Self {
            min: min.into_iter().skip(column).step_by(2).fold(i64::MAX, i64::min),
            max: max.into_iter().skip(column).step_by(2).fold(i64::MIN, i64::max),
        })
    }

    fn compute_range_bits(self) -> u32 {
        self.max.abs_diff(self.min).bit_width()
    }
}

#[derive(Clone, Copy)]
pub(super) struct FrameOfReference {
    min: [u64; 2],
    /// The bits of the first id, if both ids fit one word.
    split: Option<u32>,
    pub width: BitWidth,
}

impl FrameOfReference {
    pub fn from_bounds(columns: [SignedBounds; 2]) -> Self {
        let [first, second] = columns.map(SignedBounds::compute_range_bits);
        let split = (first + second < u64::BITS).then_some(first);
        let bits = if split.is_some() { first + second } else { first.max(second) };
        let min = columns.map(|column| column.min as u64);
        Self { min, split, width: BitWidth::from_bits(bits) }
    }

    pub fn count_words(self, row_count: usize) -> usize {
        if self.split.is_some() { row_count } else { 2 * row_count }
    }

    /// Turns rows into words, in place.
    #[inline(always)]
    pub fn encode_rows(self, rows: &mut [LaneRows]) -> &mut [WordLine] {
        let [first, second] = self.min;
        let distances = |[a, b]: [u64; 2]| [a.wrapping_sub(first), b.wrapping_sub(second)];
        let Some(split) = self.split else {
            rows.as_flattened_mut().iter_mut().for_each(|row| *row = distances(*row));
            return bytemuck::cast_slice_mut(rows);
        };
        let len = rows.len();
        for index in 0..len {
            let group = rows[index];
            bytemuck::cast_slice_mut::<_, WordLine>(rows)[index] = from_fn(|lane| {
                let [a, b] = distances(group[lane]);
                a | b << split
            });
        }
        &mut bytemuck::cast_slice_mut(rows)[..len]
    }

    #[inline(always)]
    pub fn decode_rows(self, words: &[u64], rows: &mut [[u64; 2]]) {
        let [first, second] = self.min;
        let ids = |[a, b]: [u64; 2]| [a.wrapping_add(first), b.wrapping_add(second)];
        match self.split {
            Some(split) => {
                for (row, word) in rows.iter_mut().zip(words) {
                    *row = ids([word & ((1 << split) - 1), word >> split]);
                }
            }
            None => {
                rows.iter_mut().zip(words.as_chunks().0).for_each(|(row, &pair)| *row = ids(pair))
            }
        }
    }
}
