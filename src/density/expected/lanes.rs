//! Vectors of eight doubles, in one AVX-512 register, two AVX2 registers or scalars.
//!
//! All implementations round identically in every lane. Auto-vectorisation was unreliable here.

use std::ops::{Add, Div, Mul, Sub};

/// Arithmetic that is the same on one double and on eight.
pub(super) trait FloatArithmetic:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// The value if it is positive, else 0.
    fn clamp_to_nonnegative(self) -> Self;
}

impl FloatArithmetic for f64 {
    #[inline(always)]
    fn clamp_to_nonnegative(self) -> Self {
        if self > 0.0 { self } else { 0.0 }
    }
}

/// Constructors take `self`, since an existing instance proves that the CPU supports the
/// instructions.
pub(super) trait F64x8: FloatArithmetic + Div<Output = Self> {
    fn with_pairs(self, pairs: [&[f64; 2]; 4]) -> Self;
    fn with_pair(self, pair: &[f64; 2]) -> Self;
    fn with_value(self, value: f64) -> Self;
    /// Exchanges the two values of each pair.
    fn swap_pairs(self) -> Self;
    fn to_array(self) -> [f64; 8];
}

#[derive(Clone, Copy, Default)]
pub(super) struct PortableF64x8([[f64; 2]; 4]);

macro_rules! operator {
    ($trait:ident, $method:ident, $avx2:ident, $avx512:ident) => {
        impl $trait for PortableF64x8 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let [Self(a), Self(b)] = [self, other];
                Self(std::array::from_fn(|pair| {
                    [a[pair][0].$method(b[pair][0]), a[pair][1].$method(b[pair][1])]
                }))
            }
        }

        #[cfg(target_arch = "x86_64")]
        impl $trait for Avx512F64x8 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: `self` exists, so AVX-512 does.
                Self(unsafe { $avx512(self.0, other.0) })
            }
        }

        #[cfg(target_arch = "x86_64")]
        impl $trait for Avx2F64x8 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: `self` exists, so AVX2 does.
                unsafe { Self($avx2(self.0, other.0), $avx2(self.1, other.1)) }
            }
        }
    };
}

operator!(Add, add, _mm256_add_pd, _mm512_add_pd);
operator!(Sub, sub, _mm256_sub_pd, _mm512_sub_pd);
operator!(Div, div, _mm256_div_pd, _mm512_div_pd);
operator!(Mul, mul, _mm256_mul_pd, _mm512_mul_pd);

impl FloatArithmetic for PortableF64x8 {
    #[inline(always)]
    fn clamp_to_nonnegative(self) -> Self {
        Self(self.0.map(|pair| pair.map(f64::clamp_to_nonnegative)))
    }
}

impl F64x8 for PortableF64x8 {
    #[inline(always)]
    fn with_pairs(self, [a, b, c, d]: [&[f64; 2]; 4]) -> Self {
        Self([*a, *b, *c, *d])
    }

    #[inline(always)]
    fn with_pair(self, pair: &[f64; 2]) -> Self {
        Self([*pair; 4])
    }

    #[inline(always)]
    fn with_value(self, value: f64) -> Self {
        Self([[value; 2]; 4])
    }

    #[inline(always)]
    fn swap_pairs(self) -> Self {
        Self(self.0.map(|[first, second]| [second, first]))
    }

    #[inline(always)]
    fn to_array(self) -> [f64; 8] {
        bytemuck::cast(self.0)
    }
}

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(super) struct Avx512F64x8(__m512d);

#[cfg(target_arch = "x86_64")]
impl Avx512F64x8 {
    /// Zeros, if the processor has AVX-512.
    #[inline(always)]
    pub fn new(cpu_features: crate::util::simd::CpuFeatures) -> Option<Self> {
        cpu_features.has_avx512().then_some(Self(bytemuck::cast([0.0_f64; 8])))
    }
}

#[cfg(target_arch = "x86_64")]
impl FloatArithmetic for Avx512F64x8 {
    #[inline(always)]
    fn clamp_to_nonnegative(self) -> Self {
        // SAFETY: `self` exists, so AVX-512 does.
        Self(unsafe { _mm512_max_pd(self.0, _mm512_setzero_pd()) })
    }
}

#[cfg(target_arch = "x86_64")]
impl F64x8 for Avx512F64x8 {
    #[inline(always)]
    fn with_pairs(self, [a, b, c, d]: [&[f64; 2]; 4]) -> Self {
        let pair = bytemuck::cast::<[f64; 2], __m128d>;
        // SAFETY: `self` exists, so AVX-512 does.
        unsafe {
            let low = _mm256_set_m128d(pair(*b), pair(*a));
            let high = _mm256_set_m128d(pair(*d), pair(*c));
            Self(_mm512_insertf64x4::<1>(_mm512_castpd256_pd512(low), high))
        }
    }

    #[inline(always)]
    fn with_pair(self, pair: &[f64; 2]) -> Self {
        // SAFETY: `self` exists, so AVX-512 does.
        Self(unsafe { _mm512_castps_pd(_mm512_broadcast_f32x4(bytemuck::cast(*pair))) })
    }

    #[inline(always)]
    fn with_value(self, value: f64) -> Self {
        // SAFETY: `self` exists, so AVX-512 does.
        Self(unsafe { _mm512_set1_pd(value) })
    }

    #[inline(always)]
    fn swap_pairs(self) -> Self {
        // SAFETY: `self` exists, so AVX-512 does.
        Self(unsafe { _mm512_permute_pd::<0b0101_0101>(self.0) })
    }

    #[inline(always)]
    fn to_array(self) -> [f64; 8] {
        bytemuck::cast(self.0)
    }
}

#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(super) struct Avx2F64x8(__m256d, __m256d);

#[cfg(target_arch = "x86_64")]
impl Avx2F64x8 {
    /// Zeros, if the processor has AVX2.
    #[inline(always)]
    pub fn new(cpu_features: crate::util::simd::CpuFeatures) -> Option<Self> {
        let zeros = bytemuck::cast([0.0_f64; 4]);
        cpu_features.has_avx2().then_some(Self(zeros, zeros))
    }
}

#[cfg(target_arch = "x86_64")]
impl FloatArithmetic for Avx2F64x8 {
    #[inline(always)]
    fn clamp_to_nonnegative(self) -> Self {
        // SAFETY: `self` exists, so AVX2 does.
        unsafe {
            let zeros = _mm256_setzero_pd();
            Self(_mm256_max_pd(self.0, zeros), _mm256_max_pd(self.1, zeros))
        }
    }
}

#[cfg(target_arch = "x86_64")]
impl F64x8 for Avx2F64x8 {
    #[inline(always)]
    fn with_pairs(self, [a, b, c, d]: [&[f64; 2]; 4]) -> Self {
        let pair = bytemuck::cast::<[f64; 2], __m128d>;
        // SAFETY: `self` exists, so AVX2 does.
        unsafe { Self(_mm256_set_m128d(pair(*b), pair(*a)), _mm256_set_m128d(pair(*d), pair(*c))) }
    }

    #[inline(always)]
    fn with_pair(self, pair: &[f64; 2]) -> Self {
        self.with_pairs([pair; 4])
    }

    #[inline(always)]
    fn with_value(self, value: f64) -> Self {
        // SAFETY: `self` exists, so AVX2 does.
        unsafe { Self(_mm256_set1_pd(value), _mm256_set1_pd(value)) }
    }

    #[inline(always)]
    fn swap_pairs(self) -> Self {
        // SAFETY: `self` exists, so AVX2 does.
        unsafe { Self(_mm256_permute_pd::<0b0101>(self.0), _mm256_permute_pd::<0b0101>(self.1)) }
    }

    #[inline(always)]
    fn to_array(self) -> [f64; 8] {
        bytemuck::cast([self.0, self.1])
    }
}
