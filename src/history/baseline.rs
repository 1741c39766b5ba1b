//! The summary of the healthy runs that a run is compared with.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// A graph's typical size and turnover are computed from this many healthy runs: one week of
/// nightly runs.
pub(super) const RECENT_RUN_COUNT: usize = 7;

/// What a run was compared with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Baseline {
    /// The number of healthy runs since the history began or a run was accepted.
    pub runs: u32,
    /// The date of the first of them.
    pub first_date: Option<Date>,
    /// The date of the last.
    pub last_date: Option<Date>,
    /// The node count of the last.
    pub nodes: u64,
    /// The arc count of the last.
    pub arcs: u64,
    /// The mean excess density of the earliest of them that have about this run's size.
    pub excess: Option<f64>,
    /// The mean advantage of the hidden links, likewise.
    pub advantage: Option<f64>,
    /// The fraction of this run's nodes whose names the last had, estimated from their sketches.
    pub names_kept: Option<f64>,
    /// The fraction of those nodes that have retained a first neighbour.
    pub neighbors_kept: Option<f64>,
}

/// Returns the median: for an even count, the lower of the two middle values.
pub(super) fn compute_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}
