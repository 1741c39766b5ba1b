//! The fastest path, for the most common file: rows of two plain decimals of up to eight digits.
//!
//! Row-by-row parsing must find the end of each number before it can start the next. Here all end
//! offsets in a segment of text are found first, so that the CPU can process many rows in parallel.
//!
//! No index here wraps around: each `%` only shows the compiler that no bounds check is needed.

use super::decimal::decode_digits;
use crate::input::text::fields::Separator;
use crate::util::simd::CpuFeatures;

/// The number of bytes scanned per call.
const SEGMENT_BYTES: usize = 2048;
/// Eight bytes are loaded from wherever a number starts.
const WINDOW_BYTES: usize = SEGMENT_BYTES + 8;
const MAX_DIGITS: usize = 8;
/// A row is at least four bytes long.
const MAX_ROWS: usize = SEGMENT_BYTES / 4;
/// The number of end offsets per 64 bytes that are stored without a branch. Five-digit numbers
/// produce fewer.
const UNROLLED_OFFSETS: usize = 12;

pub(super) struct PairReader {
    is_separator: [bool; 256],
    cpu_features: CpuFeatures,
    /// The offsets of the non-digit bytes.
    end_offsets: [u16; SEGMENT_BYTES + 64],
    rows: [[u64; 2]; MAX_ROWS],
}

/// Complete rows from the start of a text.
pub(super) struct ParsedPairs<'r> {
    pub rows: &'r [[u64; 2]],
    pub byte_count: usize,
}

impl PairReader {
    pub fn new(separator: Separator, cpu_features: CpuFeatures) -> Self {
        let is_separator = std::array::from_fn(|byte| separator.matches_byte(byte as u8));
        Self {
            is_separator,
            cpu_features,
            end_offsets: [0; SEGMENT_BYTES + 64],
            rows: [[0; 2]; MAX_ROWS],
        }
    }

    /// Parses rows from the start of `text`. Returns none if the first row has another form, or if
    /// `text` is shorter than `WINDOW_BYTES`.
    #[inline(always)]
    pub fn read_pairs(&mut self, text: &[u8]) -> ParsedPairs<'_> {
        let Some(window) = text.first_chunk::<WINDOW_BYTES>() else {
            return ParsedPairs { rows: &[], byte_count: 0 };
        };
        let count = find_end_offsets(window, &mut self.end_offsets, self.cpu_features);
        let mut end_offsets = &self.end_offsets[..count];
        let mut start = 0;
        let mut len = 0;
        while let [separator_offset, end, remaining @ ..] = end_offsets {
            let [separator_offset, end] =
                [separator_offset, end].map(|&offset| usize::from(offset) % SEGMENT_BYTES);
            let Some(source) = load_digits(window, start, separator_offset) else { break };
            let Some(target) = load_digits(window, separator_offset + 1, end) else { break };
            if !self.is_separator[usize::from(window[separator_offset])] {
                break;
            }
            self.rows[len % MAX_ROWS] = [source, target];
            if window[end] == b'\n' {
                start = end + 1;
                end_offsets = remaining;
            } else if let (b"\r\n", [_, remaining @ ..]) = (&window[end..end + 2], remaining) {
                start = end + 2;
                end_offsets = remaining;
            } else {
                break;
            }
            len += 1;
        }
        let rows = &mut self.rows[..len];
        rows.as_flattened_mut().iter_mut().for_each(|id| *id = decode_digits(*id));
        ParsedPairs { rows, byte_count: start }
    }
}

/// Writes the offsets of the segment's non-digit bytes to `end_offsets`, and returns their count.
#[inline(always)]
fn find_end_offsets(
    window: &[u8; WINDOW_BYTES],
    end_offsets: &mut [u16; SEGMENT_BYTES + 64],
    cpu_features: CpuFeatures,
) -> usize {
    let mut count = 0;
    for (block, block_offset) in window.as_chunks::<64>().0.iter().zip((0_u16..).step_by(64)) {
        let mut bits = cpu_features.mask_non_digits(block);
        let match_count = bits.count_ones() as usize;
        let slots = &mut end_offsets[count % SEGMENT_BYTES..][..64];
        let mut store_offset = |end: &mut u16| {
            *end = block_offset + bits.trailing_zeros() as u16;
            bits &= bits.wrapping_sub(1);
        };
        slots[..UNROLLED_OFFSETS].iter_mut().for_each(&mut store_offset);
        slots[UNROLLED_OFFSETS..match_count.max(UNROLLED_OFFSETS)]
            .iter_mut()
            .for_each(&mut store_offset);
        count += match_count;
    }
    count
}

/// Returns the digits in `start..end` in the form that [`decode_digits`] accepts, if they are a
/// short plain decimal.
#[inline(always)]
fn load_digits(window: &[u8; WINDOW_BYTES], start: usize, end: usize) -> Option<u64> {
    let extra_digits = end.wrapping_sub(start + 1);
    let bytes = u64::from_le_bytes(*window[start % SEGMENT_BYTES..].first_chunk()?);
    if extra_digits >= MAX_DIGITS || (bytes as u8 == b'0' && extra_digits > 0) {
        std::hint::cold_path();
        return None;
    }
    Some(bytes << (8 * (MAX_DIGITS - 1 - extra_digits)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ROW: &str = "(0|[1-9][0-9]{0,7}),(0|[1-9][0-9]{0,7})\r?\n";
    const SHORT_ROW: &str = "[0-9],[0-9]\n";
    const OTHER_ROW: &str =
        "(00?[0-9],1|1,0[0-9]|[1-9]{9},1|1,[1-9]{9}|,1|1,|1|1 2|1,2,3|1,2\r3|1,2é|)\n";

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(128))]
        #[test]
        fn reads_all_rows_before_first_unsupported_row(
            rows in prop_oneof![prop::collection::vec(ROW, 0..400), prop::collection::vec(SHORT_ROW, 0..1200)],
            other in OTHER_ROW,
        ) {
            let text = rows.concat() + &other + &"1,2\n".repeat(WINDOW_BYTES);
            let mut reader = PairReader::new(Separator(b','), CpuFeatures::detect_features());
            let mut actual = Vec::new();
            let mut offset = 0;
            while let pairs @ ParsedPairs { rows: [_, ..], .. } = reader.read_pairs(&text.as_bytes()[offset..]) {
                actual.extend(pairs.rows.iter().map(|[source, target]| format!("{source},{target}")));
                offset += pairs.byte_count;
            }
            prop_assert_eq!(offset, rows.concat().len());
            prop_assert_eq!(actual, Vec::from_iter(rows.iter().map(|row| row.trim_end())));
        }
    }
}
