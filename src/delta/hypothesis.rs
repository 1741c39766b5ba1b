//! The two one-sample tests and their intervals, as `docs/statistics.md` defines them.

use libm::{expm1, log};
use serde::{Deserialize, Serialize};

use super::sums::{DensityMoments, DensitySums};
use crate::stats::{INTERVAL_TAIL, PValue, compute_gamma_quantile, student};

/// Values within this relative distance differ only by rounding.
pub(super) const ROUNDING_TOLERANCE: f64 = 1e-12;
/// The corrected test ignores an excess up to this fraction of the density that the degrees
/// explain.
const EXCESS_MARGIN: f64 = 0.1;

/// The result of a one-sided t test. A constant sample has no t, but may have a p.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TTest {
    /// The statistic.
    pub t: Option<f64>,
    /// Its degrees of freedom.
    pub df: Option<f64>,
    /// The p-value, clamped to the minimum positive normal `f64`.
    pub p: Option<f64>,
    /// Its logarithm, which does not underflow.
    pub log10_p: Option<f64>,
    /// Whether the null hypothesis is rejected.
    pub rejects: bool,
}

impl TTest {
    pub(super) fn new(t: Option<f64>, df: f64, ln_p: f64, alpha: f64) -> Self {
        let PValue { p, log10_p } = PValue::from_ln(ln_p);
        Self { t, df: Some(df), p: Some(p), log10_p: Some(log10_p), rejects: ln_p < log(alpha) }
    }

    pub(super) fn from_upper_tail(t: f64, df: f64, alpha: f64) -> Self {
        Self::new(Some(t), df, student::compute_ln_upper_tail(t, df), alpha)
    }
}

/// The null hypothesis that a sample is tested against.
#[derive(Clone, Copy, Debug)]
pub(super) struct NullModel {
    pub node_count: f64,
    /// The global density K, above 0.
    pub density: f64,
    pub alpha: f64,
}

impl NullModel {
    /// Runs the paper's test of κ against K. Requires at least two nodes.
    pub fn run_delta_test(&self, sums: &DensitySums) -> TTest {
        let DensityMoments { count, density, density_variance, .. } =
            sums.compute_moments(sums.nodes);
        if density_variance > 0.0 {
            return TTest::from_upper_tail(
                (density - self.density) / (density_variance / count).sqrt(),
                count - 1.0,
                self.alpha,
            );
        }
        // By Markov's inequality, a node reaches this density with probability at most K over it.
        let is_above_global = density > self.density * (1.0 + ROUNDING_TOLERANCE);
        TTest::new(
            None,
            count - 1.0,
            if is_above_global { count * log(self.density / density) } else { 0.0 },
            self.alpha,
        )
    }

    /// Tests κ against the density that the degrees predict.
    pub fn run_corrected_test(&self, sums: &DensitySums) -> TTest {
        if sums.with_pairs < 2 {
            return TTest::default();
        }
        let DensityMoments { count, density, expected, excess, excess_variance, .. } =
            sums.compute_moments(sums.with_pairs);
        let numerator = excess - EXCESS_MARGIN * (expected - self.density).max(0.0);
        let rounding_error = ROUNDING_TOLERANCE * density.max(expected);
        let mut test = if excess_variance.sqrt() > rounding_error {
            let standard_error = (excess_variance
                * compute_variance_inflation(sums.nodes as f64, self.node_count)
                / count)
                .sqrt();
            TTest::from_upper_tail(numerator / standard_error, count - 1.0, self.alpha)
        } else {
            let ln_p = count / 3.0 * log((expected / density).max(f64::MIN_POSITIVE));
            TTest::new(
                None,
                count - 1.0,
                if numerator > rounding_error { ln_p } else { 0.0 },
                self.alpha,
            )
        };
        test.rejects &= numerator > rounding_error;
        test
    }

    /// The finite population correction: the intervals describe this graph, so their width tends to
    /// 0 as the sample becomes a census.
    fn compute_unsampled_fraction(&self, sums: &DensitySums) -> f64 {
        (1.0 - sums.nodes as f64 / self.node_count).max(0.0)
    }

    /// Returns what one more node of density 1 would add to a mean over `count` nodes. Where
    /// triangles are rare, a few such nodes contribute much of the mean, and a sample that misses
    /// them shows no skew.
    fn compute_unseen_density(&self, sums: &DensitySums, count: u64) -> f64 {
        let zero_fraction = 1.0 - sums.in_triangles as f64 / count as f64;
        zero_fraction * self.compute_unsampled_fraction(sums) / count as f64
    }

    pub fn compute_delta(&self, sums: &DensitySums) -> f64 {
        sums.compute_moments(sums.nodes).density / self.density - 1.0
    }

    pub fn compute_delta_interval(&self, sums: &DensitySums, skew: f64) -> [f64; 2] {
        let DensityMoments { count, density, density_variance, .. } =
            sums.compute_moments(sums.nodes);
        let standard_error =
            (density_variance / count * self.compute_unsampled_fraction(sums)).sqrt();
        let mut bounds = compute_skewed_interval(density, standard_error, count, skew);
        bounds[1] += self.compute_unseen_density(sums, sums.nodes);
        if density_variance == 0.0 {
            // The t interval would have width 0, but the sample can have missed this fraction of
            // nodes with other densities.
            let missed_fraction =
                -expm1(log(INTERVAL_TAIL) / count) * self.compute_unsampled_fraction(sums);
            bounds =
                [density * (1.0 - missed_fraction), density + (1.0 - density) * missed_fraction];
        }
        bounds.map(|bound| bound.min(1.0) / self.density - 1.0)
    }

    /// Returns an upper bound on δ that is valid for any skew: a sum of values in [0, 1] is no more
    /// dispersed than a Poisson count with the same mean.
    pub fn compute_conservative_delta_limit(&self, sums: &DensitySums) -> f64 {
        let DensityMoments { count, density, .. } = sums.compute_moments(sums.nodes);
        (compute_gamma_quantile(1.0 - INTERVAL_TAIL, count * density + 1.0) / count).min(1.0)
            / self.density
            - 1.0
    }

    /// Returns mean κ divided by mean e, over the nodes with at least two neighbours.
    pub fn compute_ratio(&self, sums: &DensitySums) -> Option<f64> {
        let DensityMoments { density, expected, .. } = sums.compute_moments(sums.with_pairs);
        (expected > 0.0).then(|| density / expected)
    }

    /// The ratio's interval, by the delta method.
    pub fn compute_ratio_interval(&self, sums: &DensitySums, skew: f64) -> Option<[f64; 2]> {
        let ratio = self.compute_ratio(sums).filter(|_| sums.with_pairs >= 2)?;
        let moments = sums.compute_moments(sums.with_pairs);
        let residual = moments.density_variance - 2.0 * ratio * moments.covariance
            + ratio * ratio * moments.expected_variance;
        let standard_error =
            (residual.max(0.0) / moments.count * self.compute_unsampled_fraction(sums)).sqrt()
                / moments.expected;
        let [low, high] = compute_skewed_interval(ratio, standard_error, moments.count, skew);
        Some([low, high + self.compute_unseen_density(sums, sums.with_pairs) / moments.expected])
    }
}

/// The factor by which a mean's variance grows because sampled nodes share their triangles.
pub(super) fn compute_variance_inflation(sampled_count: f64, node_count: f64) -> f64 {
    1.0 + 2.0 * sampled_count / node_count
}

/// Returns the t interval of a non-negative quantity, widened on the side of its `skew`.
///
/// The correction is twice the Cornish-Fisher term, since the samples that miss the rare large
/// values also underestimate the skew.
fn compute_skewed_interval(estimate: f64, standard_error: f64, count: f64, skew: f64) -> [f64; 2] {
    let t = student::compute_upper_quantile(INTERVAL_TAIL, count - 1.0);
    let skew_correction = skew * (2.0 * t * t + 1.0) / 3.0;
    let low = estimate - (t - skew_correction.min(0.0)) * standard_error;
    [low.max(0.0), estimate + (t + skew_correction.max(0.0)) * standard_error]
}
