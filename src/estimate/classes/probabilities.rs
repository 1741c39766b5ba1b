//! Connection probabilities as ratios of observed arcs (Y) to observed node pairs (X), with Fay and
//! Feuer's gamma intervals.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::cells::{ClassCells, count_possible_targets};
use super::degrees::ModelDegreeMoments;
use super::observation::{ObservationDraw, ObservationSet, WeightedObservation};
use crate::estimate::Estimate;
use crate::runtime::Job;
use crate::stats::{INTERVAL_TAIL, compute_gamma_quantile, student};

/// The probability of an arc from a node of one class to a node of another, or of the same.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Probability {
    /// The source's class.
    pub from: String,
    /// The target's class.
    pub to: String,
    /// The estimate; `None` if no node of either class was sampled, or there is no such pair.
    pub p: Option<f64>,
    /// The interval's lower bound.
    pub low: Option<f64>,
    /// Its upper bound.
    pub high: Option<f64>,
    /// Whether `p` was filled in from the classes' degrees. It then has no interval.
    pub imputed: bool,
}

/// Sums over the draws, for one ordered pair of classes.
#[derive(Clone, Copy, Default)]
struct ClassPairSums {
    y: f64,
    yy: f64,
    xy: f64,
    max_y: f64,
    /// Σ (a draw's weight in one class) × (its weight in the other), from which ΣX² follows.
    weight_products: f64,
}

/// One draw's weighted arcs, by whether both endpoints are in one class.
#[derive(Clone, Copy, Default)]
struct DrawArcCounts {
    within: f64,
    between: f64,
}

/// The class of a draw's seed or neighbour, and the weight of its nodes.
#[derive(Clone, Copy)]
struct ClassWeight {
    class: usize,
    weight: f64,
}

/// In its methods, `a` is the source's class and `b` the target's.
pub(super) struct ProbabilityTable<'a> {
    class_sizes: &'a [f64],
    pub directed: bool,
    pub exact: bool,
    /// The weight of all observed nodes of each class.
    class_weights: Vec<f64>,
    /// Row by row.
    pairs: Vec<ClassPairSums>,
    draws: Vec<DrawArcCounts>,
}

impl<'a> ProbabilityTable<'a> {
    pub fn new(observed: &ObservationSet, cells: &'a ClassCells, directed: bool) -> Self {
        let class_count = cells.class_sizes.len();
        let mut table = Self {
            class_sizes: &cells.class_sizes,
            directed,
            exact: observed.exact,
            class_weights: vec![0.0; class_count],
            pairs: vec![ClassPairSums::default(); class_count * class_count],
            draws: Vec::with_capacity(observed.draws.len()),
        };
        for &draw in &observed.draws {
            table.add_draw(draw, observed, cells);
        }
        table
    }

    fn add_draw(&mut self, draw: ObservationDraw, observed: &ObservationSet, cells: &ClassCells) {
        let sizes = self.class_sizes;
        let class_weight = |member: WeightedObservation| {
            let observation = &observed.observations[member.observation_index];
            let class = cells.class_of[observation.cell];
            ClassWeight { class, weight: member.weight * observation.node_count }
        };
        let members = || draw.iter_members().map(class_weight);
        for first in members() {
            self.class_weights[first.class] += first.weight;
            for second in members() {
                self.get_sums_mut(first.class, second.class).weight_products +=
                    first.weight * second.weight;
            }
        }

        let mut arcs_by_pair = BTreeMap::<_, f64>::new();
        for WeightedObservation { observation_index, weight } in draw.iter_members() {
            let observation = &observed.observations[observation_index];
            let observed_class = cells.class_of[observation.cell];
            for arcs in &observation.arcs {
                let neighbor_class = cells.class_of[usize::from(arcs.cell)];
                *arcs_by_pair.entry((observed_class, neighbor_class)).or_default() +=
                    weight * arcs.outgoing;
                *arcs_by_pair.entry((neighbor_class, observed_class)).or_default() +=
                    weight * arcs.incoming;
            }
        }
        let weight_in = |class: usize| -> f64 {
            members().filter(|member| member.class == class).map(|member| member.weight).sum()
        };
        let mut arcs = DrawArcCounts::default();
        for ((a, b), y) in arcs_by_pair {
            let x = weight_in(a) * count_possible_targets(sizes, a, b)
                + weight_in(b) * count_possible_targets(sizes, b, a);
            let sums = self.get_sums_mut(a, b);
            sums.y += y;
            sums.yy += y * y;
            sums.xy += x * y;
            sums.max_y = sums.max_y.max(y);
            if a == b {
                arcs.within += y;
            } else {
                arcs.between += y;
            }
        }
        self.draws.push(arcs);
    }

    fn get_class_count(&self) -> usize {
        self.class_sizes.len()
    }

    fn get_sums(&self, a: usize, b: usize) -> &ClassPairSums {
        &self.pairs[a * self.get_class_count() + b]
    }

    fn get_sums_mut(&mut self, a: usize, b: usize) -> &mut ClassPairSums {
        &mut self.pairs[a * self.class_sizes.len() + b]
    }

    fn count_targets(&self, a: usize, b: usize) -> f64 {
        count_possible_targets(self.class_sizes, a, b)
    }

    /// ΣX: the weighted node pairs that were observed, from either endpoint.
    fn count_observed_pairs(&self, a: usize, b: usize) -> f64 {
        self.class_weights[a] * self.count_targets(a, b)
            + self.class_weights[b] * self.count_targets(b, a)
    }

    fn estimate_probability(&self, a: usize, b: usize) -> Option<f64> {
        let x = self.count_observed_pairs(a, b);
        (x > 0.0).then(|| (self.get_sums(a, b).y / x).min(1.0))
    }

    /// Whether such node pairs exist, but none was observed.
    fn is_unestimated(&self, a: usize, b: usize) -> bool {
        self.estimate_probability(a, b).is_none() && self.count_targets(a, b) > 0.0
    }

    /// The interval that leaves `tail` on each side.
    pub fn compute_interval(&self, a: usize, b: usize, tail: f64) -> Option<[f64; 2]> {
        let p = self.estimate_probability(a, b)?;
        if self.exact {
            return Some([p; 2]);
        }
        let x = self.count_observed_pairs(a, b);
        let sums = self.get_sums(a, b);
        let to_b = self.count_targets(a, b);
        let to_a = self.count_targets(b, a);
        let xx = to_b * to_b * self.get_sums(a, a).weight_products
            + to_a * to_a * self.get_sums(b, b).weight_products
            + 2.0 * to_a * to_b * sums.weight_products;
        let squared_residuals = (sums.yy - 2.0 * p * sums.xy + p * p * xx).max(0.0);
        let draw_count = self.draws.len() as f64;
        let variance = draw_count / (draw_count - 1.0) * squared_residuals / (x * x);

        // The upper bound allows for one more draw as large as any. An edge in a class is two arcs.
        let min_y = if a == b && !self.directed { 2.0 } else { 1.0 };
        let step = sums.max_y.max(min_y) / x;
        let low = compute_gamma_quantile_from_moments(p, variance, tail);
        let high =
            compute_gamma_quantile_from_moments(p + step, variance + step * step, 1.0 - tail);
        Some([low, high.min(1.0)])
    }

    fn iter_pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let class_count = self.get_class_count();
        (0..class_count * class_count).map(move |index| (index / class_count, index % class_count))
    }

    /// The out-degree that the model gives a node of class `a`.
    pub fn compute_out_degree_moments(&self, a: usize) -> ModelDegreeMoments {
        let mut degree = ModelDegreeMoments::default();
        for b in 0..self.get_class_count() {
            degree.add_binomial(
                self.count_targets(a, b),
                self.estimate_probability(a, b).unwrap_or(0.0),
            );
        }
        degree
    }

    pub fn count_unestimated_pairs(&self) -> usize {
        self.iter_pairs().filter(|&(a, b)| self.is_unestimated(a, b)).count()
    }

    /// Every ordered pair, row by row.
    pub fn build_entries(&self, names: &[String], impute: bool, job: &Job) -> Vec<Probability> {
        const PAIRS_PER_TASK: usize = 1024;
        let factors = impute.then(|| self.fit_factors());
        let entry = |a: usize, b: usize| {
            let factors = factors.as_ref().filter(|_| self.is_unestimated(a, b));
            let imputed = factors.map(|fit| (fit.as_source[a] * fit.as_target[b]).min(1.0));
            let interval = self.compute_interval(a, b, INTERVAL_TAIL);
            Probability {
                from: names[a].clone(),
                to: names[b].clone(),
                p: self.estimate_probability(a, b).or(imputed),
                low: interval.map(|[low, _]| low),
                high: interval.map(|[_, high]| high),
                imputed: imputed.is_some(),
            }
        };
        let class_count = self.get_class_count();
        let pairs = (0..class_count * class_count).into_par_iter().with_min_len(PAIRS_PER_TASK);
        job.run_in_pool(|| {
            pairs.map(|index| entry(index / class_count, index % class_count)).collect()
        })
    }

    /// Iterative proportional fitting, to the observed pairs of different classes. Plain sums over
    /// those pairs would fall short of the degrees of a class that was not sampled.
    fn fit_factors(&self) -> ImputationFactors {
        const ROUNDS: usize = 10;
        let ones = vec![1.0; self.get_class_count()];
        let mut factors = ImputationFactors { as_source: ones.clone(), as_target: ones };
        for _ in 0..ROUNDS {
            factors.as_source =
                self.refit_factors(&factors.as_target, |class, other| (class, other));
            factors.as_target =
                self.refit_factors(&factors.as_source, |class, other| (other, class));
        }
        factors
    }

    /// Returns each class's factor at one endpoint of an arc, given `other_factors` at the other
    /// endpoint. `source_and_target` orders the two classes as (source, target).
    fn refit_factors(
        &self,
        other_factors: &[f64],
        source_and_target: impl Fn(usize, usize) -> (usize, usize),
    ) -> Vec<f64> {
        let factor_of = |class: usize| {
            let mut observed = 0.0;
            let mut fitted = 0.0;
            for other in (0..self.get_class_count()).filter(|&other| other != class) {
                let (a, b) = source_and_target(class, other);
                observed += self.get_sums(a, b).y;
                fitted += self.count_observed_pairs(a, b) * other_factors[other];
            }
            if fitted > 0.0 { observed / fitted } else { 0.0 }
        };
        (0..self.get_class_count()).map(factor_of).collect()
    }

    /// With the delta method's interval for its logarithm.
    pub fn estimate_within_between_ratio(&self) -> Estimate {
        let node_count: f64 = self.class_sizes.iter().sum();
        let pairs_within: f64 = self.class_sizes.iter().map(|size| size * (size - 1.0)).sum();
        let pairs_between = node_count * (node_count - 1.0) - pairs_within;
        let within: f64 = self.draws.iter().map(|draw| draw.within).sum();
        let between: f64 = self.draws.iter().map(|draw| draw.between).sum();
        let ratio = within / pairs_within / (between / pairs_between);
        if self.exact || !ratio.is_finite() {
            return Estimate::from_exact(ratio);
        }
        let influence = |draw: &DrawArcCounts| draw.within / within - draw.between / between;
        let squares: f64 = self.draws.iter().map(|draw| influence(draw).powi(2)).sum();
        let draw_count = self.draws.len() as f64;
        let standard_error = (squares * draw_count / (draw_count - 1.0)).sqrt();
        let t = student::compute_upper_quantile(INTERVAL_TAIL, draw_count - 1.0);
        Estimate::with_log_margin(ratio, t * standard_error)
    }
}

/// An imputed probability is the product of its source's and its target's factor.
struct ImputationFactors {
    as_source: Vec<f64>,
    as_target: Vec<f64>,
}

/// The `q`-quantile of the gamma distribution with this mean and variance.
fn compute_gamma_quantile_from_moments(mean: f64, variance: f64, q: f64) -> f64 {
    if mean > 0.0 && variance > 0.0 {
        variance / mean * compute_gamma_quantile(q, mean * mean / variance)
    } else {
        mean
    }
}
