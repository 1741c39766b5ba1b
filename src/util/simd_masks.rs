//! Block predicates that return one bit per item. The compiler does not vectorise these, so each
//! has an explicit AVX2 implementation and a portable fallback.

use super::simd::CpuFeatures;

/// The number of list entries that are compared at once.
pub(crate) const BLOCK_LEN: usize = 8;

impl CpuFeatures {
    /// Returns a mask with a bit set for each of `bytes` that is not an ASCII digit.
    #[inline(always)]
    pub fn mask_non_digits(self, bytes: &[u8; 64]) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2() {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::mask_non_digits(bytes) };
        }
        // The product gathers the top bits of all eight bytes in its own top byte.
        const GATHER_MULTIPLIER: u64 = 0x0002_0408_1020_4081;
        let mask_word = |&word_bytes| {
            mask_non_digit_bytes(u64::from_le_bytes(word_bytes)).wrapping_mul(GATHER_MULTIPLIER)
                >> 56
        };
        bytes
            .as_chunks()
            .0
            .iter()
            .rev()
            .fold(0, |bits, word_bytes| bits << 8 | mask_word(word_bytes))
    }

    /// Returns a mask with a bit set for each of `needles` that occurs in `haystack[..len]`. No
    /// entry may be `u32::MAX`.
    #[inline(always)]
    pub fn mask_matches(
        self,
        needles: &[u32; BLOCK_LEN],
        haystack: &[u32; BLOCK_LEN],
        len: usize,
    ) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2() {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::mask_matches(needles, haystack, len) };
        }
        let haystack: [u32; BLOCK_LEN] =
            std::array::from_fn(|index| if index < len { haystack[index] } else { u32::MAX });
        let is_match =
            |needle: &u32| haystack.iter().fold(false, |any, entry| any | (entry == needle));
        needles.iter().rev().fold(0, |bits, entry| 2 * bits + u32::from(is_match(entry)))
    }
}

/// Returns a mask with the top bit set in each of the eight `bytes` that is not an ASCII digit.
#[inline(always)]
pub(crate) fn mask_non_digit_bytes(bytes: u64) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
    const TOP_BITS: u64 = LOW_BITS << 7;
    let values = bytes ^ (LOW_BITS * u64::from(b'0'));
    // Adding 118 to seven bits carries into the top bit from a value of 10 on.
    (((values & !TOP_BITS) + LOW_BITS * 118) | values) & TOP_BITS
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::BLOCK_LEN;

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn mask_non_digits(bytes: &[u8; 64]) -> u64 {
        let [low, high]: [__m256i; 2] = bytemuck::cast(*bytes);
        // The shift maps the digits to the ten smallest signed values.
        let shift = _mm256_set1_epi8(i8::MIN.wrapping_sub(b'0' as i8));
        let nine = _mm256_set1_epi8(i8::MIN + 9);
        let low = _mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_add_epi8(low, shift), nine));
        let high = _mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_add_epi8(high, shift), nine));
        u64::from(high as u32) << 32 | u64::from(low as u32)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn mask_matches(
        needles: &[u32; BLOCK_LEN],
        haystack: &[u32; BLOCK_LEN],
        len: usize,
    ) -> u32 {
        let needles: __m256i = bytemuck::cast(*needles);
        let lane_numbers = _mm256_setr_epi32(1, 2, 3, 4, 5, 6, 7, 8);
        let padding_mask = _mm256_cmpgt_epi32(lane_numbers, _mm256_set1_epi32(len as i32));
        let haystack = _mm256_or_si256(bytemuck::cast(*haystack), padding_mask);
        // Four rotations within each half, and four with the halves swapped, compare every pair.
        let mut matches = _mm256_setzero_si256();
        for mut rotated in [haystack, _mm256_permute2x128_si256::<1>(haystack, haystack)] {
            for _ in 0..4 {
                matches = _mm256_or_si256(matches, _mm256_cmpeq_epi32(needles, rotated));
                rotated = _mm256_shuffle_epi32::<0b00_11_10_01>(rotated);
            }
        }
        _mm256_movemask_ps(_mm256_castsi256_ps(matches)) as u32
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(256))]
        #[test]
        fn matches_scalar_predicate_for_every_bit(
            bytes: [u8; 64],
            [needles, haystack] in prop::array::uniform2(prop::array::uniform8(0..20_u32)),
            len in 0..=BLOCK_LEN,
        ) {
            for cpu_features in CpuFeatures::list_supported_levels() {
                let bits = cpu_features.mask_non_digits(&bytes);
                for (index, byte) in bytes.iter().enumerate() {
                    prop_assert_eq!(bits >> index & 1 == 0, byte.is_ascii_digit());
                }
                let bits = cpu_features.mask_matches(&needles, &haystack, len);
                for (index, entry) in needles.iter().enumerate() {
                    prop_assert_eq!(bits >> index & 1 == 1, haystack[..len].contains(entry));
                }
            }
        }
    }
}
