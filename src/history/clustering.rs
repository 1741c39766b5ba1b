//! Detects changes in clustering that exceed what sampling error and growth explain.
//!
//! A run is compared with the *earliest* healthy runs of similar size. If the size is constant,
//! those never change, so slow drift accumulates. In a growing graph, later runs replace them.

use std::collections::HashSet;

use libm::hypot;

use super::alert::describe_change;
use super::{Alert, AlertCode, AlertValue, Measure, RunMetrics};
use crate::delta::Strength;
use crate::delta::change::{ClusteringEstimate, compute_growth, compute_growth_allowance};

/// A reference is the mean of this many runs. With more, an early drift would become part of it.
const REFERENCE_RUN_COUNT: usize = 5;
/// Runs have a similar size if the logarithms of their arc counts differ by at most this.
const MAX_LOG_SIZE_DIFFERENCE: f64 = 0.1;
/// Noise exceeds this many standard errors about once in 2,000 runs.
const TOLERANCE_STANDARD_ERRORS: f64 = 3.5;
/// The relative change in the excess that is tolerated even if it is measured exactly.
const EXCESS_MARGIN: f64 = 0.1;
/// The same for the advantage, which drift moves about half as fast.
const ADVANTAGE_MARGIN: f64 = 0.05;
/// After an alert the tolerance is multiplied by this factor. The hysteresis prevents flapping.
const TOLERANCE_AFTER_ALERT: f64 = 0.7;

/// The reference values that the excess and the advantage are compared with.
pub(super) struct ClusteringReferences {
    excess: Option<MetricReference>,
    advantage: Option<MetricReference>,
}

struct MetricReference {
    mean: f64,
    /// The standard error of a single run.
    standard_error: f64,
    /// The number of runs that differ in their graph or seed. A duplicate adds no information.
    distinct_run_count: usize,
    is_significant: bool,
    /// The mean logarithm of the current run's arc count divided by a reference run's.
    log_growth: f64,
    /// The strength of the run that is nearest to the mean.
    strength: Strength,
    /// The current run's estimate, capped in the same way as those of the reference runs.
    current_estimate: ClusteringEstimate,
}

impl ClusteringReferences {
    pub fn new(current_run: &RunMetrics, healthy_runs: &[&RunMetrics]) -> Self {
        let excess_runs = select_reference_runs(current_run, healthy_runs, |run| {
            run.excess.is_some() && run.settings.neighbors == current_run.settings.neighbors
        });
        // Hiding more links leaves fewer to predict them from, so `settings.pairs` must be equal.
        let advantage_runs = select_reference_runs(current_run, healthy_runs, |run| {
            run.advantage.is_some() && run.settings.pairs == current_run.settings.pairs
        });
        let passes_differ =
            advantage_runs.iter().any(|run| run.used_second_pass != current_run.used_second_pass);
        let get_capped_advantage = |run: &RunMetrics| {
            let is_capped = passes_differ && run.used_second_pass;
            run.advantage.map(|run_estimate| {
                if is_capped { run_estimate.cap_far_advantage() } else { run_estimate }
            })
        };
        Self {
            excess: MetricReference::new(current_run, &excess_runs, |run| run.excess),
            advantage: MetricReference::new(current_run, &advantage_runs, get_capped_advantage),
        }
    }

    pub fn get_mean_excess(&self) -> Option<f64> {
        self.excess.as_ref().map(|reference| reference.mean)
    }

    pub fn get_mean_advantage(&self) -> Option<f64> {
        self.advantage.as_ref().map(|reference| reference.mean)
    }

    pub fn collect_alerts(&self, current_run: &RunMetrics, was_drifting: bool) -> Vec<Alert> {
        let tolerance_factor = if was_drifting { TOLERANCE_AFTER_ALERT } else { 1.0 };
        let excess = self
            .excess
            .as_ref()
            .filter(|excess| excess.is_outside_tolerance(EXCESS_MARGIN, tolerance_factor));
        let advantage = self
            .advantage
            .as_ref()
            .filter(|advantage| advantage.is_outside_tolerance(ADVANTAGE_MARGIN, tolerance_factor));
        let strength_change =
            advantage.and_then(|advantage| advantage.detect_strength_change(current_run.strength));
        let drift = match (excess, advantage) {
            (Some(excess), _) => Some(excess.create_drift_alert(
                Measure::Excess,
                "the density beyond what the degrees predict",
            )),
            (None, Some(advantage)) if strength_change.is_none() => Some(
                advantage.create_drift_alert(Measure::Advantage, "the advantage of hidden links"),
            ),
            _ => None,
        };
        strength_change.into_iter().chain(drift).collect()
    }
}

fn compute_log_growth(previous_run: &RunMetrics, current_run: &RunMetrics) -> f64 {
    compute_growth(previous_run.arcs, current_run.arcs)
}

/// Returns the earliest comparable runs of a size similar to that of `current_run`, or the latest
/// comparable runs if none is of that size.
fn select_reference_runs<'r>(
    current_run: &RunMetrics,
    healthy_runs: &[&'r RunMetrics],
    is_comparable: impl Fn(&RunMetrics) -> bool,
) -> Vec<&'r RunMetrics> {
    let comparable = || healthy_runs.iter().copied().filter(|run| is_comparable(run));
    let similar_runs = comparable()
        .filter(|run| compute_log_growth(run, current_run).abs() <= MAX_LOG_SIZE_DIFFERENCE);
    let earliest = Vec::from_iter(similar_runs.take(REFERENCE_RUN_COUNT));
    if earliest.is_empty() {
        comparable().rev().take(REFERENCE_RUN_COUNT).collect()
    } else {
        earliest
    }
}

impl MetricReference {
    fn new(
        current_run: &RunMetrics,
        runs: &[&RunMetrics],
        get_estimate: impl Fn(&RunMetrics) -> Option<ClusteringEstimate>,
    ) -> Option<Self> {
        let estimates = runs.iter().map(|run| get_estimate(run)).collect::<Option<Vec<_>>>()?;
        let count = runs.len() as f64;
        let mean = estimates.iter().map(|run_estimate| run_estimate.value).sum::<f64>() / count;
        let distance = |index: usize| (estimates[index].value - mean).abs();
        let nearest_index = (0..runs.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b)))?;
        let samples = runs.iter().map(|run| (&run.fingerprint, run.settings.seed));
        Some(Self {
            mean,
            standard_error: estimates
                .iter()
                .map(|run_estimate| run_estimate.standard_error)
                .sum::<f64>()
                / count,
            distinct_run_count: samples.collect::<HashSet<_>>().len(),
            is_significant: estimates[nearest_index].is_significant,
            log_growth: runs.iter().map(|run| compute_log_growth(run, current_run)).sum::<f64>()
                / count,
            strength: runs[nearest_index].strength,
            current_estimate: get_estimate(current_run)?,
        })
    }

    /// Whether `current_estimate` is outside the tolerance, scaled by `tolerance_factor`.
    fn is_outside_tolerance(&self, margin: f64, tolerance_factor: f64) -> bool {
        let change = self.current_estimate.value - self.mean;
        let error_of_mean = self.standard_error / (self.distinct_run_count as f64).sqrt();
        // A sample that misses the rare dense nodes also underestimates its standard error.
        let current_error = self.current_estimate.standard_error.max(self.standard_error);
        let noise = TOLERANCE_STANDARD_ERRORS * hypot(current_error, error_of_mean);
        let growth_tolerance =
            compute_growth_allowance(self.mean, self.current_estimate.value, self.log_growth);
        let tolerance = tolerance_factor * hypot(margin * self.mean, noise) + growth_tolerance;
        (self.is_significant || self.current_estimate.is_significant) && change.abs() > tolerance
    }

    fn detect_strength_change(&self, current_strength: Strength) -> Option<Alert> {
        (current_strength != self.strength).then(|| Alert {
            code: AlertCode::StrengthChanged,
            measure: Measure::Strength,
            baseline: AlertValue::Strength(self.strength),
            value: AlertValue::Strength(current_strength),
            message: format!(
                "The strength went from {} to {}.",
                self.strength.name(),
                current_strength.name()
            ),
        })
    }

    fn create_drift_alert(&self, measure: Measure, description: &str) -> Alert {
        let current_value = self.current_estimate.value;
        // Enough decimals for three digits of the larger value.
        let decimals =
            (2.0 - libm::log10(current_value.abs().max(self.mean.abs())).floor()) as usize;
        Alert {
            code: AlertCode::ClusteringDrifted,
            measure,
            baseline: AlertValue::Figure(self.mean),
            value: AlertValue::Figure(current_value),
            message: format!(
                "Clustering has drifted: {description} {}, from {:.decimals$} to {current_value:.decimals$}.",
                describe_change(self.mean, current_value),
                self.mean
            ),
        }
    }
}
