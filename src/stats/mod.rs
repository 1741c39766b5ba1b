//! Distributions, exact sums and random draws.
//!
//! Logarithms and powers come from the crate `libm`, whose results are identical on every
//! processor.

pub(crate) mod exact;
mod gamma;
pub(crate) mod permutation;
pub(crate) mod random;
pub(crate) mod ranges;
mod sample_size;
pub(crate) mod signs;
pub(crate) mod student;
pub(crate) mod subsets;

pub use sample_size::SampleSize;

use libm::{exp, log, log1p};

/// The significance level of tests that have no option for it.
pub(crate) const SIGNIFICANCE_LEVEL: f64 = 0.05;
/// A 95% interval leaves this much probability on each side.
pub(crate) const INTERVAL_TAIL: f64 = SIGNIFICANCE_LEVEL / 2.0;

/// A p-value that is never 0.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct PValue {
    /// The value, or the minimum positive normal double if it is smaller.
    pub p: f64,
    /// Its logarithm, which does not underflow.
    pub log10_p: f64,
}

impl PValue {
    pub(crate) fn from_ln(ln_p: f64) -> Self {
        // Adding 0 turns −0 into 0.
        let ln_p = ln_p.min(0.0) + 0.0;
        Self { p: exp(ln_p).max(f64::MIN_POSITIVE), log10_p: ln_p / std::f64::consts::LN_10 }
    }
}

/// ln P(X ≥ count) for a Poisson X with this mean.
pub(crate) fn compute_ln_poisson_upper_tail(count: u64, mean: f64) -> f64 {
    if count == 0 {
        return 0.0;
    }
    gamma::compute_ln_lower_tail(count as f64, mean.max(f64::MIN_POSITIVE))
}

/// ln P(X ≥ value) for a χ² variable X.
pub(crate) fn compute_ln_chi_square_upper_tail(value: f64, df: f64) -> f64 {
    let has_tail = value > 0.0 && value.is_finite() && df > 0.0;
    if has_tail { gamma::compute_ln_upper_tail(df / 2.0, value / 2.0) } else { 0.0 }
}

/// The Dvoretzky–Kiefer–Wolfowitz bound: the maximum error of the empirical distribution function
/// of `count` draws, at 95% confidence.
pub(crate) fn compute_dkw_bound(count: u64) -> f64 {
    (-log(INTERVAL_TAIL) / (2.0 * count as f64)).sqrt()
}

/// The `q`-quantile of the gamma distribution with this shape and scale 1.
pub(crate) fn compute_gamma_quantile(q: f64, shape: f64) -> f64 {
    /// Above this shape, the error of the Wilson–Hilferty approximation is far below the standard
    /// deviation.
    const LARGE_SHAPE: f64 = 1e5;
    if shape == 1.0 {
        return -log1p(-q);
    }
    if shape > LARGE_SHAPE {
        let variance = 1.0 / (9.0 * shape);
        return shape * (1.0 - variance + compute_normal_quantile(q) * variance.sqrt()).powi(3);
    }
    if shape > 0.0 {
        find_threshold(|x| gamma::compute_ln_lower_tail(shape, x) < log(q))
    } else {
        0.0
    }
}

/// The `q`-quantile of the standard normal distribution, to nine decimals.
pub(crate) fn compute_normal_quantile(q: f64) -> f64 {
    let quantile = -std::f64::consts::SQRT_2 * statrs::function::erf::erfc_inv(2.0 * q);
    // statrs uses the C library's logarithm, whose last digit depends on the processor.
    (quantile * 1e9).round() / 1e9
}

/// Returns the positive value at which `is_too_low` becomes false, by doubling and then bisection.
/// The number of steps is bounded, even if `is_too_low` compares with NaN.
fn find_threshold(is_too_low: impl Fn(f64) -> bool) -> f64 {
    const MAX_THRESHOLD: f64 = 1e150;
    let mut low = 0.0;
    let mut high = 1.0;
    while high < MAX_THRESHOLD && is_too_low(high) {
        low = high;
        high *= 2.0;
    }
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = 0.5 * (low + high);
        if is_too_low(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are from scipy and, where it underflows, from mpmath.
    #[test]
    fn matches_reference_tails_and_quantiles() {
        let cases = [
            (compute_ln_poisson_upper_tail(3, 0.5), -4.241383135),
            (compute_ln_poisson_upper_tail(400, 2.0), -1725.236826),
            (compute_ln_chi_square_upper_tail(1100.0, 999.0), -4.281749355),
            (compute_ln_chi_square_upper_tail(90000.0, 999.0), -42260.8609),
            (compute_gamma_quantile(0.025, 0.7), 0.00449832058),
            (compute_gamma_quantile(0.975, 1.0), 3.688879454),
            (compute_gamma_quantile(0.975, 250.0), 281.9257647),
            (compute_gamma_quantile(0.025, 3000000.0), 2996606.19),
        ];
        for (actual, expected) in cases {
            assert!((actual / expected - 1.0).abs() < 1e-6, "{actual} against {expected}");
        }
    }
}
