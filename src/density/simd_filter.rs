//! An approximate set-membership filter that fits in vector registers and has no false negatives.
//!
//! A gather from the set's bitmap is no faster than scalar probes, but a lookup in registers is one
//! permute. So the filter has a bit for each value of a node's low bits.

use std::arch::x86_64::*;

use crate::util::simd::CpuFeatures;

/// The nodes in a cache line.
pub(super) const LANES: usize = 16;

/// An instance exists only if the CPU supports its instructions, which every `unsafe` below relies
/// on.
pub(super) trait SimdFilter: Copy {
    /// If a list is this many times as long as the set, galloping search is faster than filtering.
    const GALLOP_RATIO: usize;
    /// With a larger set, the false-positive rate is too high for filtering to save time.
    const MAX_USEFUL_SET_LEN: usize;

    /// Builds the filter of `set` in registers: loading it from memory would stall on every earlier
    /// store. Each lane shifts a bit by the node's distance from the lane's first bit, and all but
    /// one lane shift it out.
    fn load_set(&mut self, set: &[u32]);

    /// Writes the nodes that pass contiguously to `candidates`, and returns their count.
    ///
    /// # Safety
    /// The given `lanes` of `line` must be readable, and `candidates` must fit [`LANES`] nodes.
    unsafe fn filter_line(self, line: *const u32, lanes: u16, candidates: *mut u32) -> usize;

    /// Filters all of `list`. `candidates` must be at least [`LANES`] longer than `list`.
    #[inline(always)]
    fn filter_list(self, list: &[u32], candidates: &mut [u32]) -> usize {
        assert!(candidates.len() >= list.len() + LANES);
        // Loads aligned cache lines, since a load that straddles the list's end would stall on the
        // next line.
        let misalignment = list.as_ptr().addr() / 4 % LANES;
        let mut line = list.as_ptr().wrapping_sub(misalignment);
        let mut remaining_len = misalignment + list.len();
        let mut lanes = u32::MAX << misalignment;
        let mut len = 0;
        loop {
            lanes &= !(u32::MAX << remaining_len.min(LANES));
            // SAFETY: the lanes lie within `list`, and `len` is at most the nodes before them.
            len +=
                unsafe { self.filter_line(line, lanes as u16, candidates.as_mut_ptr().add(len)) };
            if remaining_len <= LANES {
                return len;
            }
            line = line.wrapping_add(LANES);
            remaining_len -= LANES;
            lanes = u32::MAX;
        }
    }
}

/// 1,024 bits.
#[derive(Clone, Copy)]
pub(super) struct Avx512Filter([__m512i; 2]);

impl Avx512Filter {
    #[inline(always)]
    pub fn new(cpu_features: CpuFeatures) -> Option<Self> {
        cpu_features.has_avx512().then_some(Self(bytemuck::Zeroable::zeroed()))
    }
}

impl SimdFilter for Avx512Filter {
    const GALLOP_RATIO: usize = 64;
    const MAX_USEFUL_SET_LEN: usize = 1024;

    #[inline(always)]
    fn load_set(&mut self, set: &[u32]) {
        // SAFETY: `self` exists, so AVX-512 does.
        unsafe {
            let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
            let low_starts = _mm512_slli_epi32::<5>(lanes);
            let starts = [low_starts, _mm512_add_epi32(low_starts, _mm512_set1_epi32(512))];
            let mut words = [_mm512_setzero_si512(); 2];
            for &node in set {
                let bit = _mm512_set1_epi32((node % 1024) as i32);
                for half in 0..2 {
                    let shifts = _mm512_sub_epi32(bit, starts[half]);
                    let one_bit = _mm512_sllv_epi32(_mm512_set1_epi32(1), shifts);
                    words[half] = _mm512_or_si512(words[half], one_bit);
                }
            }
            self.0 = words;
        }
    }

    #[inline(always)]
    unsafe fn filter_line(self, line: *const u32, lanes: u16, candidates: *mut u32) -> usize {
        let Self([low, high]) = self;
        // SAFETY: the caller guarantees that the load and the store are in bounds.
        unsafe {
            let nodes = _mm512_maskz_loadu_epi32(lanes, line.cast());
            let words = _mm512_permutex2var_epi32(low, _mm512_srli_epi32::<5>(nodes), high);
            let passing = _mm512_mask_test_epi32_mask(
                lanes,
                _mm512_rorv_epi32(words, nodes),
                _mm512_set1_epi32(1),
            );
            _mm512_storeu_epi32(
                candidates.cast(),
                _mm512_mask_compress_epi32(nodes, passing, nodes),
            );
            passing.count_ones() as usize
        }
    }
}

/// 256 bits, from the top of each word down, so that a left shift makes a node's bit the sign.
#[derive(Clone, Copy)]
pub(super) struct Avx2Filter(__m256i);

impl Avx2Filter {
    #[inline(always)]
    pub fn new(cpu_features: CpuFeatures) -> Option<Self> {
        cpu_features.has_avx2().then_some(Self(bytemuck::Zeroable::zeroed()))
    }
}

/// For each 8-bit lane mask, the permutation that packs its lanes: AVX2 has no compress
/// instruction.
static COMPRESS_PERMUTATIONS: [__m256i; 256] = {
    let mut permutations = [[0_u32; 8]; 256];
    let mut lane_mask = 0_usize;
    while lane_mask < 256 {
        let mut remaining_bits = lane_mask;
        let mut index = 0;
        while remaining_bits != 0 {
            permutations[lane_mask][index] = remaining_bits.trailing_zeros();
            remaining_bits &= remaining_bits - 1;
            index += 1;
        }
        lane_mask += 1;
    }
    bytemuck::must_cast(permutations)
};

impl SimdFilter for Avx2Filter {
    const GALLOP_RATIO: usize = 32;
    const MAX_USEFUL_SET_LEN: usize = 96;

    #[inline(always)]
    fn load_set(&mut self, set: &[u32]) {
        // SAFETY: `self` exists, so AVX2 does.
        unsafe {
            let starts = _mm256_setr_epi32(0, 32, 64, 96, 128, 160, 192, 224);
            let mut words = _mm256_setzero_si256();
            for &node in set {
                let shifts = _mm256_sub_epi32(_mm256_set1_epi32((node % 256) as i32), starts);
                words =
                    _mm256_or_si256(words, _mm256_srlv_epi32(_mm256_set1_epi32(i32::MIN), shifts));
            }
            self.0 = words;
        }
    }

    #[inline(always)]
    unsafe fn filter_line(self, line: *const u32, lanes: u16, candidates: *mut u32) -> usize {
        let mut len = 0;
        for first_lane in [0, 8] {
            // SAFETY: the caller guarantees the loads, and the first half stores at most 8 of the
            // 16 nodes.
            unsafe {
                let to_sign = _mm256_sub_epi32(
                    _mm256_setr_epi32(15, 14, 13, 12, 11, 10, 9, 8),
                    _mm256_set1_epi32(first_lane),
                );
                let load_mask = _mm256_sllv_epi32(_mm256_set1_epi16(lanes as i16), to_sign);
                let nodes =
                    _mm256_maskload_epi32(line.wrapping_add(first_lane as usize).cast(), load_mask);
                let words = _mm256_permutevar8x32_epi32(self.0, _mm256_srli_epi32::<5>(nodes));
                let bits = _mm256_sllv_epi32(words, _mm256_and_si256(nodes, _mm256_set1_epi32(31)));
                let passing =
                    _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_and_si256(bits, load_mask)))
                        as u8;
                let packed =
                    _mm256_permutevar8x32_epi32(nodes, COMPRESS_PERMUTATIONS[usize::from(passing)]);
                _mm256_storeu_si256(candidates.add(len).cast(), packed);
                len += passing.count_ones() as usize;
            }
        }
        len
    }
}
