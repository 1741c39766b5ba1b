//! Detects abrupt changes in a graph's size. Steady growth is tolerated, but a slow loss
//! accumulates.

use libm::{exp, log};

use super::alert::describe_change;
use super::baseline::compute_median;
use super::size_tolerance::SizeTolerance;
use super::{Alert, AlertCode, AlertValue, Measure, RunMetrics};
use crate::util::text::format_thousands;

/// The daily growth rate that is assumed until two dated runs give an estimate.
const ASSUMED_DAILY_GROWTH: f64 = 0.01;

/// One alert at most: for the arcs, or else for the nodes. `healthy_runs` is the baseline among
/// the `earlier` runs, and `recent_runs` is its end.
pub(super) fn detect_size_change(
    current_run: &RunMetrics,
    earlier: &[RunMetrics],
    healthy_runs: &[&RunMetrics],
    recent_runs: &[&RunMetrics],
) -> Option<Alert> {
    let check_count = |measure: Measure, noun: &str, get_count: fn(&RunMetrics) -> u64| {
        let tolerance = match current_run.size_tolerance {
            Some(fraction) => SizeTolerance::from_fraction(fraction),
            None => SizeTolerance::from_earlier_runs(earlier, get_count),
        };
        let baseline_count =
            find_violated_baseline(current_run, healthy_runs, recent_runs, get_count, tolerance)?;
        let current_count = get_count(current_run);
        Some(Alert {
            code: AlertCode::SizeJumped,
            measure,
            baseline: AlertValue::Count(baseline_count),
            value: AlertValue::Count(current_count),
            message: format!(
                "The number of {noun} {}, from {} to {}.",
                describe_change(baseline_count as f64, current_count as f64),
                format_thousands(baseline_count),
                format_thousands(current_count)
            ),
        })
    };
    check_count(Measure::Arcs, "arcs", |run| run.arcs)
        .or_else(|| check_count(Measure::Nodes, "nodes", |run| run.nodes))
}

/// Returns the healthy count from which that of `current_run` deviates beyond the tolerance, if
/// there is one.
fn find_violated_baseline(
    current_run: &RunMetrics,
    healthy_runs: &[&RunMetrics],
    recent_runs: &[&RunMetrics],
    get_count: fn(&RunMetrics) -> u64,
    tolerance: SizeTolerance,
) -> Option<u64> {
    let last_healthy_run = *recent_runs.last()?;
    let min_recent_count = recent_runs.iter().copied().map(get_count).min()? as f64;
    let max_recent_count = recent_runs.iter().copied().map(get_count).max()? as f64;
    // Growth is extrapolated over days with missing or unhealthy runs.
    let days = current_run.count_days_since(last_healthy_run).unwrap_or(1.0);
    let projected_count = get_count(last_healthy_run) as f64
        * exp(estimate_daily_growth(recent_runs, get_count) * days);

    let current_count = get_count(current_run) as f64;
    if current_count < tolerance.min_ratio * min_recent_count
        || current_count > tolerance.max_ratio * max_recent_count.max(projected_count)
    {
        return Some(get_count(last_healthy_run));
    }
    let max_healthy_count = healthy_runs.iter().copied().map(get_count).max()?;
    (current_count < tolerance.get_min_peak_ratio() * max_healthy_count as f64)
        .then_some(max_healthy_count)
}

/// Returns the median daily change in the logarithm of the count.
fn estimate_daily_growth(recent_runs: &[&RunMetrics], get_count: fn(&RunMetrics) -> u64) -> f64 {
    let rates = recent_runs.windows(2).filter_map(|pair| {
        let days = pair[1].count_days_since(pair[0]).filter(|&days| days > 0.0)?;
        Some(log(get_count(pair[1]).max(1) as f64 / get_count(pair[0]).max(1) as f64) / days)
    });
    compute_median(rates).unwrap_or(ASSUMED_DAILY_GROWTH)
}
