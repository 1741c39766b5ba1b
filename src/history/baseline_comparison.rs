//! Selects the previous runs that form a run's baseline, and compares the run with them.

use super::baseline::{Baseline, RECENT_RUN_COUNT};
use super::{Alert, RunMetrics, clustering, identity, size, staleness};
use crate::delta::SketchOverlap;

pub(super) struct BaselineComparison {
    pub baseline: Baseline,
    pub alerts: Vec<Alert>,
}

impl BaselineComparison {
    /// Compares `current_run` with `previous_runs`, which are in order of date. Returns `None` if
    /// none is healthy. `overlap` is that of its nodes with those of the last healthy run, and
    /// `nightly_overlaps` are those of the latest runs, each with its predecessor.
    pub fn compare_run(
        current_run: &RunMetrics,
        overlap: Option<SketchOverlap>,
        nightly_overlaps: &[SketchOverlap],
        previous_runs: &[RunMetrics],
    ) -> Option<Self> {
        let start_index =
            previous_runs.iter().rposition(RunMetrics::is_baseline_start).unwrap_or(0);
        let healthy_runs =
            Vec::from_iter(previous_runs[start_index..].iter().filter(|run| run.is_healthy()));
        let last_healthy_run = *healthy_runs.last()?;
        let recent_runs = &healthy_runs[healthy_runs.len().saturating_sub(RECENT_RUN_COUNT)..];
        // The turnover rate includes runs before an accepted run. Otherwise a graph whose nodes are
        // all new in every run would raise an alert again after each acceptance.
        let turnover_runs =
            previous_runs.iter().rev().filter(|run| run.is_healthy()).take(RECENT_RUN_COUNT);
        let typical_retention = identity::RetentionRatios::compute_typical(
            &Vec::from_iter(turnover_runs.filter_map(|run| run.baseline)),
            nightly_overlaps,
        );
        let retention = overlap.map_or_default(identity::RetentionRatios::from_overlap);

        let mut alerts = Vec::from_iter(size::detect_size_change(
            current_run,
            previous_runs,
            &healthy_runs,
            recent_runs,
        ));
        alerts.extend(identity::detect_direction_change(current_run, last_healthy_run));
        alerts.extend(overlap.and_then(identity::detect_flipped_arcs));
        alerts.extend(identity::detect_replaced_names(
            retention,
            typical_retention,
            current_run,
            last_healthy_run,
        ));
        if alerts.is_empty() {
            // A truncated file also loses neighbours, so this alert is raised only if there is no
            // other.
            alerts.extend(identity::detect_replaced_neighbors(retention, typical_retention));
        }
        let was_drifting = previous_runs.last().is_some_and(|previous| {
            previous.alerts.iter().any(|alert| alert.code.is_of_clustering())
        });
        let references = clustering::ClusteringReferences::new(current_run, &healthy_runs);
        if alerts.is_empty() {
            alerts = references.collect_alerts(current_run, was_drifting);
        }
        alerts.extend(staleness::check_staleness(current_run, previous_runs));

        let baseline = Baseline {
            runs: healthy_runs.len() as u32,
            first_date: healthy_runs[0].date,
            last_date: last_healthy_run.date,
            nodes: last_healthy_run.nodes,
            arcs: last_healthy_run.arcs,
            excess: references.get_mean_excess(),
            advantage: references.get_mean_advantage(),
            names_kept: retention.names,
            neighbors_kept: retention.neighbors,
        };
        Some(Self { baseline, alerts })
    }
}
