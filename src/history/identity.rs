//! Detects changes in a graph's identity: its nodes, and the direction of its arcs.

use super::alert::format_integer_percent;
use super::baseline::compute_median;
use super::{Alert, AlertCode, AlertValue, Baseline, Measure, RunMetrics};
use crate::delta::SketchOverlap;

/// The maximum change in reciprocity from one healthy run to the next.
const MAX_RECIPROCITY_CHANGE: f64 = 0.25;
/// A fraction of fewer sketched nodes than this is too noisy to use.
const MIN_SKETCHED_NODES: u32 = 8;
/// The arcs are reversed if at most this fraction of the compared nodes retain their direction.
const FLIP_THRESHOLD: f64 = 0.2;
/// The nodes count as replaced if the retained fraction falls below this multiple of the typical
/// one.
const REPLACEMENT_THRESHOLD: f64 = 0.5;
/// A graph that typically retains a smaller fraction than this has no identity that a sketch could
/// track.
const MIN_TYPICAL_RETENTION: f64 = 0.3;

/// Turnover is usual once this many nights in a row have shown it, each against the night before.
pub(super) const NIGHTLY_OVERLAP_COUNT: usize = 3;

/// The fractions of names and neighbours that a run has retained from the last healthy run.
#[derive(Clone, Copy, Default)]
pub(super) struct RetentionRatios {
    pub names: Option<f64>,
    pub neighbors: Option<f64>,
}

fn compute_fraction(count: u32, total: u32) -> Option<f64> {
    (total >= MIN_SKETCHED_NODES).then(|| f64::from(count) / f64::from(total))
}

impl RetentionRatios {
    pub fn from_overlap(overlap: SketchOverlap) -> Self {
        Self {
            names: compute_fraction(overlap.matched_count, overlap.compared_count),
            neighbors: compute_fraction(overlap.same_neighbor_count, overlap.linked_count),
        }
    }

    /// Returns the median ratios of `baselines`. An extra ratio of 1 is included, so that a single
    /// accepted change does not become typical.
    ///
    /// A graph whose nodes are new every night would never get a healthy run to learn from. So
    /// until two have been measured, it is the most that any of them or of the `nightly_overlaps`
    /// kept. A lasting fault keeps everything from one night to the next, and does not lower that.
    pub fn compute_typical(baselines: &[Baseline], nightly_overlaps: &[SketchOverlap]) -> Self {
        let compute_median_ratio =
            |get_ratio: fn(&Baseline) -> Option<f64>, nightly_share: fn(Self) -> Option<f64>| {
                let measured = baselines.iter().filter_map(get_ratio);
                if measured.clone().count() < 2 && nightly_overlaps.len() >= NIGHTLY_OVERLAP_COUNT {
                    let nightly = nightly_overlaps
                        .iter()
                        .copied()
                        .map(Self::from_overlap)
                        .filter_map(nightly_share);
                    return measured.chain(nightly).reduce(f64::max).or(Some(1.0));
                }
                compute_median(measured.map(|retained| 1.0 - retained).chain([0.0]))
                    .map(|loss_ratios| 1.0 - loss_ratios)
            };
        Self {
            names: compute_median_ratio(|baseline| baseline.names_kept, |retained| retained.names),
            neighbors: compute_median_ratio(
                |baseline| baseline.neighbors_kept,
                |retained| retained.neighbors,
            ),
        }
    }
}

pub(super) fn detect_direction_change(
    current_run: &RunMetrics,
    last_healthy_run: &RunMetrics,
) -> Option<Alert> {
    if current_run.directed != last_healthy_run.directed {
        let describe_direction =
            |run: &RunMetrics| if run.directed { "directed" } else { "undirected" };
        return Some(Alert {
            code: AlertCode::DirectionChanged,
            measure: Measure::Directed,
            baseline: AlertValue::Flag(last_healthy_run.directed),
            value: AlertValue::Flag(current_run.directed),
            message: format!(
                "The graph was {}, and is now {}.",
                describe_direction(last_healthy_run),
                describe_direction(current_run)
            ),
        });
    }
    let previous = last_healthy_run.reciprocity?;
    let current = current_run.reciprocity?;
    ((current - previous).abs() > MAX_RECIPROCITY_CHANGE).then(|| Alert {
        code: AlertCode::DirectionChanged,
        measure: Measure::Reciprocity,
        baseline: AlertValue::Figure(previous),
        value: AlertValue::Figure(current),
        message: format!(
            "The share of arcs that have a reverse went from {} to {}.",
            format_integer_percent(previous),
            format_integer_percent(current)
        ),
    })
}

pub(super) fn detect_flipped_arcs(overlap: SketchOverlap) -> Option<Alert> {
    let retained = compute_fraction(
        overlap.same_direction_count,
        overlap.same_direction_count + overlap.reversed_count,
    )?;
    (retained <= FLIP_THRESHOLD).then(|| Alert {
        code: AlertCode::DegreesFlipped,
        measure: Measure::DirectionKept,
        baseline: AlertValue::Figure(1.0),
        value: AlertValue::Figure(retained),
        message: format!(
            "In- and out-degrees have changed places: the arcs of about {} of the nodes point the \
             other way. The source and target columns may be swapped.",
            format_integer_percent(1.0 - retained)
        ),
    })
}

pub(super) fn detect_replaced_names(
    retained: RetentionRatios,
    typical: RetentionRatios,
    current_run: &RunMetrics,
    last_healthy_run: &RunMetrics,
) -> Option<Alert> {
    // A larger graph has new names even if it has kept every node.
    let max_share = last_healthy_run.nodes as f64 / current_run.nodes as f64;
    detect_replacement(
        Measure::NamesKept,
        retained.names?,
        typical.names?.min(max_share),
        |retained, typical| {
            format!(
                "The nodes are mostly others: about {retained} of their names are known, where {typical} \
             is usual."
            )
        },
    )
}

pub(super) fn detect_replaced_neighbors(
    retained: RetentionRatios,
    typical: RetentionRatios,
) -> Option<Alert> {
    detect_replacement(
        Measure::NeighborsKept,
        retained.neighbors?,
        typical.neighbors?,
        |retained, typical| {
            format!(
                "The names are known, but the nodes are mostly others: about {retained} have kept their \
             neighbours, where {typical} is usual. The ids may have been renumbered."
            )
        },
    )
}

/// `format_message` receives `retained` and `typical` as percentages.
fn detect_replacement(
    measure: Measure,
    retained: f64,
    typical: f64,
    format_message: fn(String, String) -> String,
) -> Option<Alert> {
    (typical >= MIN_TYPICAL_RETENTION && retained < REPLACEMENT_THRESHOLD * typical).then(|| {
        Alert {
            code: AlertCode::NodesReplaced,
            measure,
            baseline: AlertValue::Figure(typical),
            value: AlertValue::Figure(retained),
            message: format_message(
                format_integer_percent(retained),
                format_integer_percent(typical),
            ),
        }
    })
}
