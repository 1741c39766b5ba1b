//! Which optional processor instructions the kernels may use.

/// The processor's features. A field is true only if [`CpuFeatures::detect_features`] detected it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CpuFeatures {
    avx2: bool,
    avx512: bool,
}

impl CpuFeatures {
    pub const PORTABLE: Self = Self { avx2: false, avx512: false };

    #[cfg(target_arch = "x86_64")]
    pub fn detect_features() -> Self {
        use std::arch::is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt");
        // The variable lets a benchmark emulate a processor without AVX-512.
        let is_disabled =
            std::env::var_os("CLUSTERABILITY_NO_AVX512").is_some_and(|value| value == "1");
        Self { avx2, avx512: avx2 && has!("avx512f") && !is_disabled }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn detect_features() -> Self {
        Self::PORTABLE
    }

    /// Every level that this processor can run, to test them against each other.
    #[cfg(test)]
    pub fn list_supported_levels() -> [Self; 3] {
        [Self::PORTABLE, Self { avx512: false, ..Self::detect_features() }, Self::detect_features()]
    }

    /// Whether AVX2 may be used.
    #[cfg(target_arch = "x86_64")]
    pub fn has_avx2(self) -> bool {
        self.avx2
    }

    /// Returns whether AVX-512F may be used. It implies all the AVX2-level features.
    #[cfg(target_arch = "x86_64")]
    pub fn has_avx512(self) -> bool {
        self.avx512
    }

    /// Runs `kernel` compiled for the widest available vectors. Only code inlined into it benefits.
    #[inline(always)]
    pub fn run_vectorized<T>(self, kernel: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx512f,avx2,bmi1,bmi2,popcnt")]
            fn with_avx512<T>(kernel: impl FnOnce() -> T) -> T {
                kernel()
            }
            #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
            fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
                kernel()
            }
            if self.avx512 {
                // SAFETY: `detect_features` found these features.
                return unsafe { with_avx512(kernel) };
            }
            if self.avx2 {
                // SAFETY: `detect_features` found these features.
                return unsafe { with_avx2(kernel) };
            }
        }
        kernel()
    }
}

/// Prefetches the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch_line<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch reads nothing and cannot fault.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
    let _ = address;
}
