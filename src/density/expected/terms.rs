//! The arithmetic that the terms within and between degree classes share.

use super::lanes::FloatArithmetic;

/// The arcs expected among some pairs of neighbours. They count as `by_degree` pairs of mean nodes,
/// which is raised towards their number, `by_count`, where the classes are nearly complete.
#[inline(always)]
pub(super) fn compute_pair_term<T: FloatArithmetic>(fill: T, by_degree: T, by_count: T) -> T {
    fill * (by_degree + fill * fill * (by_count - by_degree).clamp_to_nonnegative())
}

/// Returns max(`value`, 1), for an integer denominator that is 0 only if its numerator is.
#[inline(always)]
pub(super) fn clamp_denominator(value: f64) -> f64 {
    if value > 1.0 { value } else { 1.0 }
}
