//! The upper tail of Student's t, in logarithms.
//!
//! The tail underflows from t ≈ 39 and real graphs give t in the hundreds, with up to 1e9 degrees
//! of freedom. Both expansions here have only positive terms, so neither loses digits there.

use std::f64::consts::PI;

use libm::{exp, lgamma, log, log1p};

/// Far more than either expansion needs for any finite input.
const MAX_TERMS: u32 = 2000;
/// Up to this |t| the series converges faster, and beyond it the continued fraction.
const MAX_CENTRAL_T: f64 = 1.5;
/// From this df/2 on, two log-gammas would cancel, so their difference comes from Stirling's series.
const MIN_HALF_DF_FOR_SERIES: f64 = 50.0;

/// ln P(T > t) for T with `df` degrees of freedom.
pub(crate) fn compute_ln_upper_tail(t: f64, df: f64) -> f64 {
    if t.abs() <= MAX_CENTRAL_T {
        log(0.5 - t * exp(compute_ln_density(t, df)) * sum_central_series(t, df))
    } else if t < 0.0 {
        log1p(-exp(compute_ln_upper_tail(-t, df)))
    } else {
        compute_ln_density(t, df) + log((1.0 / t + t / df) * evaluate_tail_fraction(t, df))
    }
}

/// The t that is exceeded with probability `tail`, for a `tail` of at most one half.
pub(crate) fn compute_upper_quantile(tail: f64, df: f64) -> f64 {
    super::find_threshold(|t| compute_ln_upper_tail(t, df) > log(tail))
}

fn compute_ln_density(t: f64, df: f64) -> f64 {
    let half = df / 2.0;
    // ln Γ(half + ½) − ln Γ(half) − ½ ln half.
    let gamma_ratio = if half < MIN_HALF_DF_FOR_SERIES {
        lgamma(half + 0.5) - lgamma(half) - 0.5 * log(half)
    } else {
        let x = 1.0 / (half * half);
        (-1.0 / 8.0 + x * (1.0 / 192.0 - x / 640.0)) / half
    };
    gamma_ratio - 0.5 * log(2.0 * PI) - (half + 0.5) * log1p(t * t / df)
}

/// ₂F₁((df+1)/2, 1; 3/2; t²/(df+t²)), which is P(0 < T < t) over t times the density.
fn sum_central_series(t: f64, df: f64) -> f64 {
    let x = t * t / (df + t * t);
    let mut sum = 1.0;
    let mut term = 1.0;
    for k in (0..MAX_TERMS).map(f64::from) {
        term *= x * ((df + 1.0) / 2.0 + k) / (1.5 + k);
        sum += term;
        if term < f64::EPSILON * sum {
            break;
        }
    }
    sum
}

/// ₂F₁(1/2, 1; df/2 + 1; −df/t²) by Gauss's continued fraction, evaluated by Lentz's method.
fn evaluate_tail_fraction(t: f64, df: f64) -> f64 {
    let a = df / 2.0;
    let z = df / (t * t);
    let mut value = 1.0;
    let mut numerator = 1.0;
    let mut denominator = 0.0;
    for step in 0..MAX_TERMS {
        let k = f64::from(step / 2);
        let c = a + f64::from(step);
        let rising = if step % 2 == 0 { (k + 0.5) * (a + k) } else { (k + 1.0) * (a + k + 0.5) };
        let term = z * rising / (c * (c + 1.0));
        numerator = 1.0 + term / numerator;
        denominator = 1.0 / (1.0 + term * denominator);
        value *= numerator * denominator;
        if (numerator * denominator - 1.0).abs() < 2.0 * f64::EPSILON {
            break;
        }
    }
    1.0 / value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_scipy_tails_and_quantiles() {
        let table = include_str!("../../tests/data/student-t.tsv");
        let rows: Vec<Vec<f64>> = (table.lines().filter(|line| !line.starts_with('#')))
            .map(|line| line.split('\t').map(|cell| cell.parse().unwrap()).collect())
            .collect();
        assert!(rows.len() > 100);
        for row in rows {
            let [df, t, ln_p, quantile] = row[..] else { panic!("{row:?}") };
            let actual = compute_ln_upper_tail(t, df);
            assert!(
                (actual - ln_p).abs() <= 1e-11 * ln_p.abs(),
                "df {df}, t {t}: {actual} vs {ln_p}"
            );
            assert!((compute_upper_quantile(0.025, df) / quantile - 1.0).abs() < 1e-9, "df {df}");
        }
    }

    #[test]
    fn terminates_without_panic_on_nan() {
        assert!(compute_ln_upper_tail(f64::NAN, 5.0).is_nan());
        assert!(compute_upper_quantile(0.025, f64::NAN).is_finite());
    }
}
