//! The two tails of the gamma distribution with scale 1, in logarithms, so that neither underflows.
//!
//! statrs has these too, but through the C library, whose last digit depends on the processor.

use libm::{exp, lgamma, log, log1p};

/// Either expansion needs at most a small multiple of √`shape` terms.
const MAX_TERMS: u32 = 100_000_000;

/// ln P(X ≤ x), for a positive `shape` and `x`.
pub(super) fn compute_ln_lower_tail(shape: f64, x: f64) -> f64 {
    if x < shape + 1.0 {
        compute_ln_leading_factor(shape, x) + log(sum_lower_series(shape, x))
    } else {
        log1p(-exp(compute_ln_leading_factor(shape, x)) * evaluate_upper_fraction(shape, x))
    }
}

/// ln P(X > x), for a positive `shape` and `x`.
pub(super) fn compute_ln_upper_tail(shape: f64, x: f64) -> f64 {
    if x < shape + 1.0 {
        log1p(-exp(compute_ln_lower_tail(shape, x)))
    } else {
        compute_ln_leading_factor(shape, x) + log(evaluate_upper_fraction(shape, x))
    }
}

/// ln (xˢ e⁻ˣ / Γ(s)), a factor of both tails.
fn compute_ln_leading_factor(shape: f64, x: f64) -> f64 {
    shape * log(x) - x - lgamma(shape)
}

/// Σ xᵏ / (s (s + 1) … (s + k)), which converges quickly below the mean.
fn sum_lower_series(shape: f64, x: f64) -> f64 {
    let mut term = 1.0 / shape;
    let mut sum = term;
    for k in (1..MAX_TERMS).map(f64::from) {
        term *= x / (shape + k);
        sum += term;
        if term < f64::EPSILON * sum || sum.is_nan() {
            break;
        }
    }
    sum
}

/// Legendre's continued fraction, which converges quickly above the mean, evaluated by Lentz's
/// method.
fn evaluate_upper_fraction(shape: f64, x: f64) -> f64 {
    let first = x + 1.0 - shape;
    let mut value = first;
    let mut numerator = first;
    let mut denominator = 0.0;
    for k in (1..MAX_TERMS).map(f64::from) {
        let partial_numerator = k * (shape - k);
        let partial_denominator = first + 2.0 * k;
        numerator = partial_denominator + partial_numerator / numerator;
        denominator = 1.0 / (partial_denominator + partial_numerator * denominator);
        value *= numerator * denominator;
        if (numerator * denominator - 1.0).abs() < 4.0 * f64::EPSILON || value.is_nan() {
            break;
        }
    }
    1.0 / value
}

#[cfg(test)]
mod tests {
    use statrs::function::gamma::{gamma_lr, gamma_ur};

    use super::*;

    #[test]
    fn matches_statrs_in_both_tails() {
        for shape in [0.01, 0.5, 1.0, 2.5, 40.0, 999.5, 1e5_f64] {
            for deviations in [-6.0, -2.0, -0.3, 0.0, 0.01, 1.0, 3.0, 12.0] {
                let x = (shape + deviations * shape.sqrt()).max(shape / 100.0);
                let lower = exp(compute_ln_lower_tail(shape, x)) / gamma_lr(shape, x);
                let upper = exp(compute_ln_upper_tail(shape, x)) / gamma_ur(shape, x);
                assert!((lower - 1.0).abs() < 1e-8 && (upper - 1.0).abs() < 1e-8, "{shape} {x}");
            }
        }
    }
}
