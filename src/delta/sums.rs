//! A sample's sufficient statistics, as exact sums that merge in any order.

use std::ops::AddAssign;

use ethnum::I256;
use serde::{Deserialize, Serialize};

use crate::density::LocalDensity;
use crate::stats::exact::{self, ExactSum, to_fixed_point};

/// Sums of the density κ and the expected density e. Both are 0 with fewer than two neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct DensitySums {
    pub nodes: u64,
    /// Nodes with at least two neighbours.
    pub with_pairs: u64,
    /// Nodes with an arc among their neighbours.
    pub in_triangles: u64,
    /// The sums of κ, e, κ², e² and κe.
    k: ExactSum,
    e: ExactSum,
    kk: ExactSum,
    ee: ExactSum,
    ke: ExactSum,
}

/// Means and sample (co)variances of κ, e and the excess κ − e.
#[derive(Clone, Copy, Debug)]
pub(super) struct DensityMoments {
    pub count: f64,
    pub density: f64,
    pub expected: f64,
    pub excess: f64,
    pub density_variance: f64,
    pub expected_variance: f64,
    pub excess_variance: f64,
    pub covariance: f64,
}

impl DensitySums {
    /// Adds `nodes` in batches, one sum at a time, since all five sums do not fit in registers.
    #[inline(always)]
    pub fn add_nodes(&mut self, mut nodes: impl ExactSizeIterator<Item = LocalDensity>) {
        const BATCH_LEN: usize = 128;
        let [mut k, mut e] = [[0; BATCH_LEN]; 2];
        let [mut arcs, mut pairs, mut expected] = [[0.0; BATCH_LEN]; 3];
        while let len @ 1.. = nodes.len().min(BATCH_LEN) {
            let k = &mut k[..len];
            let e = &mut e[..len];
            let mut with_pairs = 0;
            let mut in_triangles = 0;
            for (index, node) in (0..len).zip(&mut nodes) {
                [arcs[index], pairs[index]] = node.get_ratio_terms();
                expected[index] = node.expected_density;
                with_pairs += u64::from(node.neighbors >= 2);
                in_triangles += u64::from(node.arcs > 0);
            }
            for index in 0..len {
                k[index] = to_fixed_point(arcs[index] / pairs[index]);
                e[index] = to_fixed_point(expected[index]);
            }
            *self += &Self {
                nodes: len as u64,
                with_pairs,
                in_triangles,
                k: ExactSum::from_values(k),
                e: ExactSum::from_values(e),
                kk: ExactSum::from_products(k, k),
                ee: ExactSum::from_products(e, e),
                ke: ExactSum::from_products(k, e),
            };
        }
    }

    /// The skewness of the mean of κ, given the mean of κ³; 0 for a constant sample.
    pub fn compute_skew_of_mean(&self, mean_cube: f64) -> f64 {
        let DensityMoments { count, density, density_variance, .. } =
            self.compute_moments(self.nodes);
        let population_variance = density_variance * (count - 1.0) / count;
        let third_moment = mean_cube - density * (3.0 * population_variance + density * density);
        let skew = third_moment / (population_variance * population_variance.sqrt() * count.sqrt());
        // The exact skewness is within these bounds. Rounding can exceed them in a near-constant
        // sample.
        if skew.is_finite() { skew.clamp(-1.0, 1.0) } else { 0.0 }
    }

    /// Returns the moments over `count` nodes: `nodes` or `with_pairs`, which have the same sums.
    pub fn compute_moments(&self, count: u64) -> DensityMoments {
        let [k, e, kk, ee, ke] = [self.k, self.e, self.kk, self.ee, self.ke].map(ExactSum::to_i256);
        let covariance = |x: I256, y: I256, xy: I256| exact::compute_covariance(x, y, xy, count);
        DensityMoments {
            count: count as f64,
            density: exact::compute_mean(k, count),
            expected: exact::compute_mean(e, count),
            excess: exact::compute_mean(k - e, count),
            density_variance: covariance(k, k, kk),
            expected_variance: covariance(e, e, ee),
            excess_variance: covariance(k - e, k - e, kk + ee - ke - ke),
            covariance: covariance(k, e, ke),
        }
    }
}

impl AddAssign<&Self> for DensitySums {
    fn add_assign(&mut self, other: &Self) {
        self.nodes += other.nodes;
        self.with_pairs += other.with_pairs;
        self.in_triangles += other.in_triangles;
        self.k += other.k;
        self.e += other.e;
        self.kk += other.kk;
        self.ee += other.ee;
        self.ke += other.ke;
    }
}
