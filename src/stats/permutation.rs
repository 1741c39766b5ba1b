//! A random permutation of a large range in constant memory.

use rand::RngExt;

use crate::runtime::seeds::Random;

/// Feistel halves with very few values would reach few of the possible permutations.
const MIN_COLUMN_BITS: u32 = 4;
const MIN_ROW_COUNT: u64 = 16;

/// A random permutation of `0..len` that is computed, not stored. A Feistel network permutes the
/// cells of a grid slightly larger than `len`, and is reapplied until the result is below `len`
/// (cycle walking).
#[derive(Clone, Copy)]
pub(crate) struct FeistelPermutation {
    len: u64,
    /// The grid has `1 << column_bits` columns.
    column_bits: u32,
    row_count: u64,
    /// Two for each round.
    keys: [u64; 6],
}

impl FeistelPermutation {
    pub fn new(len: u64, random: &mut Random) -> Self {
        let index_bits = len.saturating_sub(1).bit_width();
        let column_bits = (index_bits / 2).max(MIN_COLUMN_BITS);
        let row_count = len.div_ceil(1 << column_bits).max(MIN_ROW_COUNT);
        Self { len, column_bits, row_count, keys: random.random() }
    }

    #[inline]
    pub fn permute_index(&self, mut index: u64) -> u64 {
        let hash = |half: u64, key: u64| {
            let product = (half ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (product ^ product >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
        };
        loop {
            let mut column = index & ((1 << self.column_bits) - 1);
            let mut row = index >> self.column_bits;
            for keys in self.keys.as_chunks::<2>().0 {
                // Adds a hash modulo `row_count`, without a division.
                row +=
                    ((u128::from(hash(column, keys[0])) * u128::from(self.row_count)) >> 64) as u64;
                row = row.min(row.wrapping_sub(self.row_count));
                column ^= hash(row, keys[1]) >> (64 - self.column_bits);
            }
            index = row << self.column_bits | column;
            if index < self.len {
                return index;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::seeds::create_random_stream;

    #[test]
    fn yields_every_value_once() {
        for len in [1, 2, 255, 256, 257, 5000] {
            let order = FeistelPermutation::new(len, &mut create_random_stream(1, "test", len));
            let mut values = Vec::from_iter((0..len).map(|index| order.permute_index(index)));
            values.sort_unstable();
            assert_eq!(values, Vec::from_iter(0..len));
        }
    }
}
