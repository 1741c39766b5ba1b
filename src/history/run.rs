//! The metrics of a run that later runs are compared with.

use super::{Alert, AlertCode, Baseline, Date, Entry};
use crate::delta::change::ClusteringEstimate;
use crate::delta::{Outcome, Settings, Strength};

/// The metrics of one line of a history.
#[derive(Clone, Debug)]
pub(crate) struct RunMetrics {
    /// `None` in lines that the first release's cron recipe wrote.
    pub date: Option<Date>,
    pub fingerprint: String,
    pub settings: Settings,
    pub nodes: u64,
    pub arcs: u64,
    pub directed: bool,
    pub reciprocity: Option<f64>,
    pub excess: Option<ClusteringEstimate>,
    pub advantage: Option<ClusteringEstimate>,
    /// Whether the hidden-link test ran its second pass, with the larger budget.
    pub used_second_pass: bool,
    pub strength: Strength,
    pub alerts: Vec<Alert>,
    pub accepted: bool,
    pub size_tolerance: Option<f64>,
    pub baseline: Option<Baseline>,
}

impl RunMetrics {
    pub fn new(outcome: &Outcome, entry: &Entry) -> Self {
        // Even a census gets a standard error: it represents the noise from link turnover.
        let excess = outcome.excess_density.map(|excess| ClusteringEstimate {
            value: excess.mean,
            standard_error: excess.sd / (outcome.sampled_nodes as f64).sqrt(),
            is_significant: outcome.has_excess_triangles(),
        });
        Self {
            date: outcome.date,
            fingerprint: outcome.graph.fingerprint.clone(),
            settings: outcome.settings,
            nodes: outcome.graph.nodes,
            arcs: outcome.graph.arcs,
            directed: outcome.graph.directed,
            reciprocity: outcome.graph.reciprocity,
            excess,
            advantage: outcome.get_advantage(),
            used_second_pass: outcome.hidden_links.is_some_and(|test| test.has_second_pass()),
            strength: outcome.strength,
            alerts: entry.alerts.clone(),
            accepted: entry.accepted,
            size_tolerance: entry.size_tolerance,
            baseline: entry.baseline,
        }
    }

    pub fn is_healthy(&self) -> bool {
        self.alerts.is_empty()
    }

    pub fn has_alert(&self, code: AlertCode) -> bool {
        self.alerts.iter().any(|alert| alert.code == code)
    }

    /// Whether later runs ignore all runs before this one. That includes a run that had no
    /// baseline, so backfilling earlier dates cannot change what later runs are compared with.
    pub fn is_baseline_start(&self) -> bool {
        self.accepted || self.baseline.is_none()
    }

    /// Returns the number of days from `previous_run` to this run, if both have a date.
    pub fn count_days_since(&self, previous_run: &Self) -> Option<f64> {
        const HOURS_PER_DAY: f64 = 24.0;
        Some(self.date?.duration_since(previous_run.date?).as_hours() as f64 / HOURS_PER_DAY)
    }
}
