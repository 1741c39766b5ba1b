//! Packing words into fewer bits each. Arcs seldom need more than two thirds of a word.
//!
//! Words are assigned round-robin to eight lanes, and each lane is packed independently. All lanes
//! then shift by the same amounts, so the compiler vectorises them.

use std::array::from_fn;
use std::ops::Range;

use crate::util::simd::prefetch_line;

pub(in crate::convert) const LANES: usize = 8;
/// One word of each lane.
pub(in crate::convert) type WordLine = [u64; LANES];
/// Unpacking may write this many words past the last requested word.
pub(in crate::convert) const SLACK_WORDS: usize = 64 * LANES;

/// The number of lines ahead to prefetch. The hardware prefetcher stops at every 4 KiB boundary.
const PREFETCH_DISTANCE: usize = 32;

/// How many of each word's low bits are kept.
#[derive(Clone, Copy, Debug)]
pub(in crate::convert) struct BitWidth(usize);

impl BitWidth {
    pub fn from_bits(bits: u32) -> Self {
        Self(bits.max(1) as usize)
    }

    fn get_mask(self) -> u64 {
        u64::MAX >> (64 - self.0)
    }

    /// Returns the range of packed lines that contains `words`.
    pub(super) fn get_line_range(self, words: &Range<usize>) -> Range<usize> {
        let first_bit = words.start / LANES * self.0;
        let end_bit = words.end.div_ceil(LANES) * self.0;
        if words.is_empty() { 0..0 } else { first_bit / 64..end_bit.div_ceil(64) }
    }

    /// Packs `lines` in place, and returns the result.
    #[inline(always)]
    pub(super) fn pack_lines(self, lines: &mut [WordLine]) -> &[WordLine] {
        let mask = self.get_mask();
        let mut open_line = [0; LANES];
        let mut filled_bits = 0;
        let mut len = 0;
        for index in 0..lines.len() {
            let words: WordLine = from_fn(|lane| lines[index][lane] & mask);
            open_line = from_fn(|lane| open_line[lane] | words[lane] << filled_bits);
            filled_bits += self.0;
            if filled_bits >= 64 {
                lines[len] = open_line;
                len += 1;
                filled_bits -= 64;
                // Two shifts, since a word that fitted entirely is shifted by up to 64 bits.
                open_line = from_fn(|lane| words[lane] >> 1 >> (self.0 - filled_bits - 1));
            }
        }
        if filled_bits > 0 {
            lines[len] = open_line;
            len += 1;
        }
        &lines[..len]
    }
}

/// Unpacks lines that may arrive in several parts.
#[derive(Clone, Copy)]
pub(super) struct BitUnpacker {
    width: BitWidth,
    previous_line: WordLine,
    /// Where the next words start in the next line; negative if they start in the previous one.
    bit: isize,
    /// The number of lanes before the first requested word.
    skipped_lanes: usize,
}

impl BitUnpacker {
    /// For the [`BitWidth::get_line_range`] of the words from `first` on.
    pub fn new(width: BitWidth, first: usize) -> Self {
        Self {
            width,
            previous_line: [0; LANES],
            bit: (first / LANES * width.0 % 64) as isize,
            skipped_lanes: first % LANES,
        }
    }

    /// Appends all words that end in `lines` to `out`.
    #[inline(always)]
    pub fn unpack_lines(&mut self, lines: &[WordLine], out: &mut Vec<u64>) {
        // Copies stay in registers.
        let Self { width, mut previous_line, mut bit, mut skipped_lanes } = *self;
        let mask = width.get_mask();
        let step = width.0 as isize;
        let mut append = |words: WordLine| {
            let words: WordLine = from_fn(|lane| words[lane] & mask);
            out.extend_from_slice(&words);
            if skipped_lanes > 0 {
                drop_first_lanes(out, std::mem::take(&mut skipped_lanes));
            }
        };
        for line in lines {
            prefetch_line(std::ptr::from_ref(line).wrapping_add(PREFETCH_DISTANCE));
            let line = *line;
            if bit < 0 {
                append(from_fn(|lane| previous_line[lane] >> (64 + bit) | line[lane] << -bit));
                bit += step;
            }
            while bit + step <= 64 {
                append(from_fn(|lane| line[lane] >> bit));
                bit += step;
            }
            bit -= 64;
            previous_line = line;
        }
        *self = Self { width, previous_line, bit, skipped_lanes };
    }
}

/// Removes the first `count` words of the line that `words` ends with.
#[cold]
fn drop_first_lanes(words: &mut Vec<u64>, count: usize) {
    let start = words.len() - LANES;
    words.drain(start..start + count);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(512))]
        #[test]
        fn round_trips_any_range_at_any_width(
            bits in 1..=64_u32,
            lines in prop::collection::vec(any::<WordLine>(), 0..70),
            bounds: [prop::sample::Index; 2],
            part_len in 1..9_usize,
        ) {
            let words = lines.as_flattened();
            let [a, b] = bounds.map(|end| end.index(words.len() + 1));
            let range = a.min(b)..a.max(b);
            let width = BitWidth::from_bits(bits);
            let packed = width.pack_lines(&mut lines.clone()).to_vec();
            prop_assert_eq!(packed.len(), width.get_line_range(&(0..words.len())).len());

            let mut unpacker = BitUnpacker::new(width, range.start);
            let mut actual = Vec::new();
            for part in packed[width.get_line_range(&range)].chunks(part_len) {
                unpacker.unpack_lines(part, &mut actual);
            }
            prop_assert!(actual.len() <= range.len() + SLACK_WORDS);
            actual.truncate(range.len());
            let low_bits = |word: &u64| word << (64 - bits) >> (64 - bits);
            prop_assert_eq!(actual, Vec::from_iter(words[range].iter().map(low_bits)));
        }
    }
}
