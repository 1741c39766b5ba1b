//! Reading a plain decimal eight digits at a time.
//!
//! No index here wraps around: each `%` only shows the compiler that no bounds check is needed.

use crate::util::simd_masks::mask_non_digit_bytes;

/// Returns the plain decimal of up to 19 digits at `offset` (at most 23), and its end offset.
#[inline(always)]
pub(super) fn parse_decimal(window: &[u8; 64], offset: usize) -> Option<(u64, usize)> {
    const POWERS: [u64; 9] =
        [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let (mut value, mut len) = parse_eight_digits(window, offset);
    if len == 0 || window[offset % 32] == b'0' && len > 1 {
        return None;
    }
    if len == 8 {
        let (next_digits, count) = parse_eight_digits(window, offset + 8);
        (value, len) = (value * POWERS[count] + next_digits, 8 + count);
        if count == 8 {
            let (next_digits, count) =
                Some(parse_eight_digits(window, offset + 16)).filter(|&(_, count)| count <= 3)?;
            (value, len) = (value * POWERS[count] + next_digits, 16 + count);
        }
    }
    Some((value, (offset + len) % 64))
}

/// Returns the value and the count of the leading digits in the eight bytes at `offset`.
#[inline(always)]
fn parse_eight_digits(window: &[u8; 64], offset: usize) -> (u64, usize) {
    let bytes =
        u64::from_le_bytes(window[offset.min(56)..].first_chunk().copied().unwrap_or_default());
    let count = mask_non_digit_bytes(bytes).trailing_zeros() / 8;
    (decode_digits(bytes.unbounded_shl(64 - 8 * count)), count as usize)
}

/// The value of up to eight digits that end with the top byte and follow zero bytes.
#[inline(always)]
pub(super) fn decode_digits(bytes: u64) -> u64 {
    // Combines adjacent digit groups pairwise, three times.
    let mut value = bytes & 0x0f0f_0f0f_0f0f_0f0f;
    value = (value.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    value = (value.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (value & 0xffff) * 10_000 + (value >> 32)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::graph::Name;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(2000))]
        #[test]
        fn matches_reference_decimal_parser(digits in "[0-9]{0,22}", next: u8, offset in 0..=23_usize) {
            prop_assume!(!next.is_ascii_digit());
            let mut window = [b'7'; 64];
            window[offset..offset + digits.len()].copy_from_slice(digits.as_bytes());
            window[offset + digits.len()] = next;
            let expected = match Name::new(digits.as_bytes()) {
                Name::Number(value) if digits.len() <= 19 => Some((value, offset + digits.len())),
                _ => None,
            };
            prop_assert_eq!(parse_decimal(&window, offset), expected);
        }
    }
}
