//! What a comparison of two graphs shares with a history: the measures of clustering with their
//! errors, and how far a change of size alone can move them.

use libm::log;

use super::{Outcome, Strength};

/// A 95% interval reaches this many standard errors to each side.
const INTERVAL_REACH: f64 = 1.96;
/// New links among old nodes close triangles, so 1% more arcs may raise a figure by this many %.
const RISE_PER_GROWTH: f64 = 2.0;
/// New nodes without triangles dilute a figure, so 1% more arcs may lower it by this many %.
const FALL_PER_GROWTH: f64 = 1.0;

/// A measure of clustering from a sample.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClusteringEstimate {
    pub value: f64,
    pub standard_error: f64,
    /// Whether its test found more than chance gives.
    pub is_significant: bool,
}

impl ClusteringEstimate {
    /// The wider look finds a larger advantage, and is taken only if the first look was not strong.
    /// Against an advantage from the first look, it therefore counts as at most a strong one.
    pub fn cap_far_advantage(self) -> Self {
        Self { value: self.value.min(Strength::STRONG_ADVANTAGE), ..self }
    }
}

impl Outcome {
    pub(crate) fn get_advantage(&self) -> Option<ClusteringEstimate> {
        let test = self.hidden_links?;
        let [low, high] = test.interval?;
        Some(ClusteringEstimate {
            value: test.advantage?,
            standard_error: (high - low) / (2.0 * INTERVAL_REACH),
            is_significant: test.rejects,
        })
    }
}

/// The logarithm of `arcs` over `reference_arcs`.
pub(crate) fn compute_growth(reference_arcs: u64, arcs: u64) -> f64 {
    log(arcs.max(1) as f64 / reference_arcs.max(1) as f64)
}

/// How far `growth` alone can move a measure from `reference` in the direction of `value`.
pub(crate) fn compute_growth_allowance(reference: f64, value: f64, growth: f64) -> f64 {
    let follows_size = (value > reference) == (growth > 0.0);
    let per_growth = if follows_size { RISE_PER_GROWTH } else { FALL_PER_GROWTH };
    per_growth * growth.abs() * reference.abs()
}
