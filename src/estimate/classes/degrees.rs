//! The seeds' out-degrees: their distribution, their range in each class, and the model's fit.

use std::collections::BTreeMap;

use serde::Serialize;

use super::cells::{ClassCells, count_possible_targets};
use super::observation::CellObservation;
use crate::stats::{
    INTERVAL_TAIL, PValue, SIGNIFICANCE_LEVEL, compute_dkw_bound, compute_ln_chi_square_upper_tail,
    compute_ln_poisson_upper_tail, compute_normal_quantile,
};

/// A class with fewer arcs among its seeds is excluded from the fit test.
const MIN_ARCS: f64 = 5.0;

/// The seeds' distribution function.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DegreeDistribution {
    /// Each out-degree that was seen, ascending.
    pub degrees: Vec<u32>,
    /// The fraction of nodes with at most that degree.
    pub cumulative_shares: Vec<f64>,
    /// A 95% bound on the error of all those fractions.
    pub band: f64,
}

/// A χ² test of the spread of degrees within classes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FitTest {
    /// The statistic.
    pub chi_square: f64,
    /// Its degrees of freedom.
    pub df: u64,
    /// The statistic over those: 1 if the model holds.
    pub dispersion: f64,
    /// The upper tail.
    #[serde(flatten)]
    pub p_value: PValue,
    /// Whether the model is rejected at 0.05.
    pub rejects: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct DegreePair {
    pub out_degree: u32,
    pub in_degree: u32,
}

pub(super) struct SeedDegrees {
    /// For each class, how many of its seeds have each pair of degrees.
    node_counts: Vec<BTreeMap<DegreePair, u64>>,
    /// For each class, its seeds' arcs to each class.
    arcs: Vec<Vec<f64>>,
    /// Whether the seeds are all nodes.
    exact: bool,
}

impl SeedDegrees {
    pub fn new(cells: &ClassCells, exact: bool) -> Self {
        let class_count = cells.class_sizes.len();
        // The rows of arcs are made on first use, when their memory has been reserved.
        Self {
            node_counts: vec![BTreeMap::new(); class_count],
            arcs: vec![Vec::new(); class_count],
            exact,
        }
    }

    pub fn add_nodes(&mut self, class: usize, degrees: DegreePair, count: u64) {
        *self.node_counts[class].entry(degrees).or_default() += count;
    }

    pub fn add_arcs(&mut self, seeds: &CellObservation, cells: &ClassCells) {
        let by_class = &mut self.arcs[cells.class_of[seeds.cell]];
        by_class.resize(cells.class_sizes.len(), 0.0);
        for arcs in &seeds.arcs {
            by_class[cells.class_of[usize::from(arcs.cell)]] += arcs.outgoing;
        }
    }

    pub fn count_seeds(&self, class: usize) -> u64 {
        self.node_counts[class].values().sum()
    }

    /// As the JSON has them: an out-degree, an in-degree, and how many seeds have both.
    pub fn list_degree_counts(&self, class: usize) -> Vec<[u64; 3]> {
        let counts = self.node_counts[class].iter();
        counts
            .map(|(pair, &count)| [pair.out_degree.into(), pair.in_degree.into(), count])
            .collect()
    }

    /// Returns the two order statistics between which a node's out-degree falls with probability
    /// 95%.
    pub fn compute_central_range(&self, class: usize) -> Option<[u32; 2]> {
        const ROUNDING_SLACK: f64 = 1e-9;
        let seed_count = self.count_seeds(class);
        let rank = match (INTERVAL_TAIL * (seed_count + 1) as f64 + ROUNDING_SLACK) as u64 {
            // No node of a small class lies outside its own extremes, but an unseen node may.
            0 if self.exact => 1,
            0 => return None,
            rank => rank,
        };
        Some([
            self.get_out_degree_at_rank(class, rank)?,
            self.get_out_degree_at_rank(class, seed_count + 1 - rank)?,
        ])
    }

    /// Returns the out-degree of a class's seed by its `rank`, where the minimum has rank 1.
    fn get_out_degree_at_rank(&self, class: usize, rank: u64) -> Option<u32> {
        let mut cumulative_count = 0;
        self.node_counts[class].iter().find_map(|(pair, count)| {
            cumulative_count += count;
            (cumulative_count >= rank).then_some(pair.out_degree)
        })
    }

    pub fn compute_distribution(&self) -> DegreeDistribution {
        let mut counts = BTreeMap::<u32, u64>::new();
        for (pair, count) in self.node_counts.iter().flatten() {
            *counts.entry(pair.out_degree).or_default() += count;
        }
        let total: u64 = counts.values().sum();
        let mut cumulative_count = 0;
        let cumulative_fraction = |count: &u64| {
            cumulative_count += count;
            cumulative_count as f64 / total as f64
        };
        DegreeDistribution {
            cumulative_shares: counts.values().map(cumulative_fraction).collect(),
            degrees: counts.into_keys().collect(),
            band: if self.exact { 0.0 } else { compute_dkw_bound(total) },
        }
    }

    /// `None` if no class has two seeds, some arcs, and degrees that the model lets vary.
    pub fn run_fit_test(&self, class_sizes: &[f64]) -> Option<FitTest> {
        let mut chi_square = 0.0;
        let mut df = 0;
        for (class, arcs_by_class) in self.arcs.iter().enumerate() {
            let seed_count = self.count_seeds(class) as f64;
            let arcs: f64 = arcs_by_class.iter().sum();
            let binomial_variance = |(target_class, arcs): (usize, &f64)| {
                let mean = arcs / seed_count;
                mean * (1.0
                    - mean / count_possible_targets(class_sizes, class, target_class).max(1.0))
            };
            let variance: f64 = arcs_by_class.iter().enumerate().map(binomial_variance).sum();
            if seed_count >= 2.0 && arcs >= MIN_ARCS && variance > 0.0 {
                let squared_deviations = self.node_counts[class].iter().map(|(pair, &count)| {
                    count as f64 * (f64::from(pair.out_degree) - arcs / seed_count).powi(2)
                });
                chi_square += squared_deviations.sum::<f64>() / variance;
                df += seed_count as u64 - 1;
            }
        }
        let ln_p = (df > 0).then(|| compute_ln_chi_square_upper_tail(chi_square, df as f64))?;
        Some(FitTest {
            chi_square,
            df,
            dispersion: chi_square / df as f64,
            p_value: PValue::from_ln(ln_p),
            rejects: ln_p < libm::log(SIGNIFICANCE_LEVEL),
        })
    }
}

/// A node's degree if the model holds: a sum of binomials.
#[derive(Default)]
pub(super) struct ModelDegreeMoments {
    mean: f64,
    variance: f64,
}

impl ModelDegreeMoments {
    /// Adds `target_count` possible targets, each with probability `p`.
    pub fn add_binomial(&mut self, target_count: f64, p: f64) {
        self.mean += target_count * p;
        self.variance += target_count * p * (1.0 - p);
    }

    /// Large counts are nearly normal. For probabilities near 1, the Poisson variance is far too
    /// large.
    fn is_nearly_poisson(&self) -> bool {
        self.variance < 100.0 && self.variance >= 0.9 * self.mean
    }

    /// Returns the range that contains 95% of the degrees.
    pub fn compute_central_range(&self) -> [f64; 2] {
        /// Far above any quantile of a degree that is nearly Poisson.
        const DEGREE_LIMIT: u64 = 1000;
        if !self.is_nearly_poisson() {
            let margin = compute_normal_quantile(1.0 - INTERVAL_TAIL) * self.variance.sqrt();
            return [(self.mean - margin).floor().max(0.0), (self.mean + margin).ceil()];
        }
        let cdf = |degree| 1.0 - libm::exp(compute_ln_poisson_upper_tail(degree + 1, self.mean));
        let quantile =
            |q: f64| (0..DEGREE_LIMIT).find(|&degree| cdf(degree) >= q).unwrap_or(0) as f64;
        [quantile(INTERVAL_TAIL), quantile(1.0 - INTERVAL_TAIL)]
    }
}
