//! The fields that a history stores with each result.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Alert, Baseline};
use crate::delta::{Counted, Difference, NodeSketch, TTest};
use crate::message::Note;

/// The fields of a history's line in addition to the run's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Entry {
    /// Which graph it is, in a file that several share.
    pub source: Option<String>,
    /// The absolute path that `source` stood for in this run, if it is a path.
    pub source_path: Option<String>,
    /// The run's deviations from the baseline. A change of size or identity comes first.
    pub alerts: Vec<Alert>,
    /// Whether the run was made the new baseline.
    pub accepted: bool,
    /// The run's [`size_tolerance`](super::History::size_tolerance).
    pub size_tolerance: Option<f64>,
    /// The baseline that the run was compared with; `None` for the first run.
    pub baseline: Option<Baseline>,
    /// How it compares with the run just before it, healthy or not.
    pub comparison: Option<PreviousComparison>,
    pub(super) node_sketch: Option<NodeSketch>,
}

/// A [`Comparison`](crate::delta::Comparison) with the previous run, without the two results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PreviousComparison {
    /// That run's date, if it has one.
    pub previous_date: Option<Date>,
    /// The verdict. It is `Untestable` if either run had an alert of size or identity.
    pub verdict: Difference,
    /// The minimum relative difference between the excess densities.
    pub min_change: f64,
    /// The paper's test.
    pub delta_test: Counted,
    /// The test that gives the verdict.
    pub excess_test: Counted,
    /// The test that gives the verdict instead, if a graph is bipartite.
    pub advantage_test: Option<TTest>,
    /// Warnings and caveats about the verdict.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
}
