//! Has a graph that changes every night arrived unchanged, as when its export did not run?

use std::collections::HashSet;

use super::baseline::RECENT_RUN_COUNT;
use super::{Alert, AlertCode, AlertValue, Measure, RunMetrics};

/// A graph changes every night if it has done so at least this many times in a row.
const MIN_CHANGE_COUNT: usize = 3;

/// `earlier` is in order of date. Nights with this alert do not count as recent, so the alert
/// lasts until the graph changes or an unchanged run is accepted.
pub(super) fn check_staleness(current_run: &RunMetrics, earlier: &[RunMetrics]) -> Option<Alert> {
    let has_same_date =
        |one: &RunMetrics, other: &RunMetrics| one.date.is_some() && one.date == other.date;
    // The last run of each earlier date, latest first.
    let mut nights = earlier
        .chunk_by(has_same_date)
        .rev()
        .filter_map(<[RunMetrics]>::last)
        .filter(|night| !has_same_date(night, current_run))
        .peekable();
    if nights.peek()?.fingerprint != current_run.fingerprint {
        return None;
    }
    let nights = nights.filter(|night| !night.has_alert(AlertCode::GraphUnchanged));
    let recent = Vec::from_iter(nights.take(RECENT_RUN_COUNT));
    let fingerprints = HashSet::<_>::from_iter(recent.iter().map(|night| &night.fingerprint));
    if recent.len() <= MIN_CHANGE_COUNT || fingerprints.len() < recent.len() {
        return None;
    }
    let since = recent[0].date.map_or("the previous run".into(), |date| date.to_string());
    Some(Alert {
        code: AlertCode::GraphUnchanged,
        measure: Measure::Changed,
        baseline: AlertValue::Flag(true),
        value: AlertValue::Flag(false),
        message: format!(
            "The graph has not changed since {since}, after {} runs that all differed. The export \
             may be stale.",
            recent.len()
        ),
    })
}
