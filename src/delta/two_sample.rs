//! The tests that compare one graph's sample with another's.

use std::f64::consts::LN_2;

use serde::Serialize;

use super::change::{ClusteringEstimate, compute_growth, compute_growth_allowance};
use super::hypothesis::{ROUNDING_TOLERANCE, TTest, compute_variance_inflation};
use super::{Outcome, Spread, Trial};
use crate::stats::student;

/// An excess is a difference of densities, so even one near 0 has their rounding error.
const MIN_EXCESS_SCALE: f64 = 1e-3;

/// Both two-sample tests on one rep of each graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PairedTrial {
    /// The first graph's δ and the second's.
    pub deltas: [Option<f64>; 2],
    /// The paper's test of whether the first δ is larger.
    pub delta_test: TTest,
    /// Do the excess densities differ by more than the least change and the graphs' sizes explain?
    pub excess_test: TTest,
}

/// The statistics of one graph's sample that the two-sample tests use.
#[derive(Clone, Copy)]
pub(super) struct SampleStats {
    sampled_nodes: f64,
    graph_nodes: f64,
    graph_arcs: u64,
    /// The mean and standard deviation of κ/K, which is δ + 1.
    relative_density: Spread,
    excess: Spread,
}

impl SampleStats {
    /// `None` if the graph could not be tested.
    fn new(outcome: &Outcome, sampled_nodes: u64, trial: &Trial) -> Option<Self> {
        let global_density = outcome.graph.density.filter(|_| outcome.delta.is_some())?;
        Some(Self {
            sampled_nodes: sampled_nodes as f64,
            graph_nodes: outcome.graph.nodes as f64,
            graph_arcs: outcome.graph.arcs,
            relative_density: Spread {
                mean: trial.mean_local_density? / global_density,
                sd: trial.sd_local_density? / global_density,
            },
            excess: trial.excess_density?,
        })
    }

    /// Returns the statistics of the distinct nodes of all reps.
    pub fn from_pooled_sample(outcome: &Outcome) -> Option<Self> {
        let pooled = Trial {
            mean_local_density: outcome.mean_local_density,
            sd_local_density: outcome.sd_local_density,
            excess_density: outcome.excess_density,
            ..Trial::default()
        };
        Self::new(outcome, outcome.sampled_nodes, &pooled)
    }

    pub fn iter_reps(outcome: &Outcome) -> impl Iterator<Item = Option<Self>> {
        let sample_size = outcome.settings.sample_size.into();
        outcome.trials.iter().map(move |trial| Self::new(outcome, sample_size, trial))
    }
}

/// Welch's test that `difference` is positive.
struct WelchTest {
    difference: f64,
    /// The magnitude of the two means, which scales the rounding tolerance.
    scale: f64,
    /// The variance of each mean.
    variances: [f64; 2],
    sample_sizes: [f64; 2],
    is_two_tailed: bool,
}

impl WelchTest {
    /// Two constant samples have no t and no p: the test then rejects if `difference` exceeds the
    /// rounding error.
    fn run_test(&self, alpha: f64) -> TTest {
        let variance = self.variances[0] + self.variances[1];
        let rounding_error = ROUNDING_TOLERANCE * self.scale;
        if variance.sqrt() <= rounding_error {
            return TTest { rejects: self.difference > rounding_error, ..TTest::default() };
        }
        let compute_df_term = |sample: usize| {
            (self.variances[sample] / variance).powi(2) / (self.sample_sizes[sample] - 1.0)
        };
        let df = 1.0 / (compute_df_term(0) + compute_df_term(1));
        let t = self.difference / variance.sqrt();
        let ln_tails = if self.is_two_tailed { LN_2 } else { 0.0 };
        TTest::new(Some(t), df, student::compute_ln_upper_tail(t, df) + ln_tails, alpha)
    }
}

impl PairedTrial {
    pub(super) fn new(samples: [Option<SampleStats>; 2], min_change: f64, alpha: f64) -> Self {
        let deltas = samples.map(|sample| Some(sample?.relative_density.mean - 1.0));
        let [Some(first), Some(second)] = samples else {
            return Self { deltas, ..Self::default() };
        };
        Self {
            deltas,
            delta_test: create_delta_test([first, second]).run_test(alpha),
            excess_test: create_excess_test([first, second], min_change).run_test(alpha),
        }
    }
}

/// Returns the test that the first δ is larger than the second.
fn create_delta_test(samples: [SampleStats; 2]) -> WelchTest {
    let [first, second] = samples.map(|sample| sample.relative_density.mean);
    WelchTest {
        difference: first - second,
        scale: first.max(second),
        variances: samples.map(|sample| sample.relative_density.sd.powi(2) / sample.sampled_nodes),
        sample_sizes: samples.map(|sample| sample.sampled_nodes),
        is_two_tailed: false,
    }
}

/// By how much two `values` differ in either direction, beyond the share `min_change` of the larger
/// and beyond what the graphs' `arc_counts` explain. The smaller value is the reference, so the
/// order of the graphs does not matter.
pub(super) fn compute_gap(values: [f64; 2], arc_counts: [u64; 2], min_change: f64) -> f64 {
    let [low, high] = if values[0] < values[1] { [0, 1] } else { [1, 0] };
    // Unrelated graphs can differ in size by any factor, which must not hide a large difference.
    const MAX_GROWTH: f64 = std::f64::consts::LN_2;
    let growth = compute_growth(arc_counts[low], arc_counts[high]).clamp(-MAX_GROWTH, MAX_GROWTH);
    let allowance = compute_growth_allowance(values[low].max(0.0), values[high], growth);
    values[high] - values[low] - min_change * values[high].max(0.0) - allowance
}

/// Both graphs' advantages, if they were measured with the same number of pairs.
pub(super) fn get_comparable_advantages(
    outcomes: [&Outcome; 2],
) -> Option<[ClusteringEstimate; 2]> {
    // Hiding more links leaves less to predict them from.
    if outcomes[0].settings.pairs != outcomes[1].settings.pairs {
        return None;
    }
    let used_second_pass =
        |outcome: &Outcome| outcome.hidden_links.is_some_and(|test| test.has_second_pass());
    let passes_differ = used_second_pass(outcomes[0]) != used_second_pass(outcomes[1]);
    let [first, second] = outcomes.map(|outcome| {
        let advantage = outcome.get_advantage()?;
        let is_capped = passes_differ && used_second_pass(outcome);
        Some(if is_capped { advantage.cap_far_advantage() } else { advantage })
    });
    Some([first?, second?])
}

/// Do the `advantages` of the two `outcomes` differ by more than [`compute_gap`] allows?
pub(super) fn test_advantages(
    outcomes: [&Outcome; 2],
    advantages: [ClusteringEstimate; 2],
    min_change: f64,
) -> TTest {
    let values = advantages.map(|advantage| advantage.value);
    let welch = WelchTest {
        difference: compute_gap(values, outcomes.map(|outcome| outcome.graph.arcs), min_change),
        scale: 1.0,
        variances: advantages.map(|advantage| advantage.standard_error.powi(2)),
        sample_sizes: outcomes
            .map(|outcome| outcome.hidden_links.map_or_default(|test| test.pairs.into())),
        is_two_tailed: true,
    };
    welch.run_test(outcomes[0].settings.alpha)
}

/// By how much more than [`compute_gap`] allows the excess densities differ.
fn create_excess_test(samples: [SampleStats; 2], min_change: f64) -> WelchTest {
    let [first, second] = samples.map(|sample| sample.excess.mean);
    let variance_of_mean = |sample: SampleStats| {
        sample.excess.sd.powi(2)
            * compute_variance_inflation(sample.sampled_nodes, sample.graph_nodes)
            / sample.sampled_nodes
    };
    WelchTest {
        difference: compute_gap(
            [first, second],
            samples.map(|sample| sample.graph_arcs),
            min_change,
        ),
        scale: first.abs().max(second.abs()).max(MIN_EXCESS_SCALE),
        variances: samples.map(variance_of_mean),
        sample_sizes: samples.map(|sample| sample.sampled_nodes),
        is_two_tailed: true,
    }
}
