//! How far a node or arc count may move without an alert: as given, or learned from the series.

use libm::{exp, log};

use super::baseline::compute_median;
use super::{AlertCode, RunMetrics};

/// A learned tolerance is at least this fraction.
const MIN_TOLERANCE: f64 = 0.1;
/// A count may always fall to this multiple of its peak in small steps.
const PEAK_RATIO: f64 = 0.75;
/// The learned tolerance, in standard deviations of the count's logarithm.
const STANDARD_DEVIATIONS: f64 = 3.0;
/// A baseline's first runs enter the spread even with a size alert, or a series that varies would
/// never get a sample.
const WARM_UP_RUN_COUNT: usize = 7;
/// Later, only this many consecutive size alerts enter it. They correct a spread that started too
/// low, but are too few for a lasting fault to move the medians.
const MAX_ALERT_STREAK: usize = 3;
/// The spread of n runs is uncertain, so it is raised by this many n-ths.
const SMALL_SAMPLE_CORRECTION: f64 = 3.0;
/// The spread needs at least this many runs.
const MIN_RUN_COUNT: usize = 4;
/// It uses at most this many of the latest runs.
const MAX_RUN_COUNT: usize = 28;
/// The median of |x| for a standard normal x.
const NORMAL_MEDIAN_DEVIATION: f64 = 0.6745;

#[derive(Clone, Copy, Debug)]
pub(super) struct SizeTolerance {
    /// The lowest count without an alert, as a multiple of the recent minimum.
    pub min_ratio: f64,
    /// The highest, as a multiple of the recent maximum.
    pub max_ratio: f64,
}

impl SizeTolerance {
    pub fn from_fraction(fraction: f64) -> Self {
        Self { min_ratio: (1.0 - fraction).max(0.0), max_ratio: 1.0 + fraction }
    }

    /// Learns the tolerance of `get_count` from the `earlier` runs, which are in order of date.
    pub fn from_earlier_runs(earlier: &[RunMetrics], get_count: fn(&RunMetrics) -> u64) -> Self {
        let log_counts =
            select_runs(earlier).into_iter().map(|run| log(get_count(run).max(1) as f64));
        let spread = estimate_spread(&Vec::from_iter(log_counts)).unwrap_or(0.0);
        let ratio = exp(STANDARD_DEVIATIONS * spread);
        let narrowest = Self::from_fraction(MIN_TOLERANCE);
        Self {
            min_ratio: narrowest.min_ratio.min(1.0 / ratio),
            max_ratio: narrowest.max_ratio.max(ratio),
        }
    }

    /// The lowest count without an alert, as a multiple of the baseline's peak. The peak is itself
    /// an extreme of the series' noise, so the tolerance applies twice.
    pub fn get_min_peak_ratio(self) -> f64 {
        PEAK_RATIO.min(self.min_ratio * self.min_ratio)
    }
}

/// The runs whose counts show the series' spread: those of the current baseline, and while they
/// are too few also those before it.
fn select_runs(earlier: &[RunMetrics]) -> Vec<&RunMetrics> {
    let mut selected: Vec<&RunMetrics> = Vec::new();
    let mut baseline_index = 0;
    let mut alert_streak = 0;
    for run in earlier {
        // A rerun of the same graph on the same date replaces its first run.
        selected.pop_if(|last_healthy_run| {
            last_healthy_run.date == run.date && last_healthy_run.fingerprint == run.fingerprint
        });
        if run.is_baseline_start() {
            baseline_index = selected.len();
        }
        let is_warming_up = selected.len().saturating_sub(baseline_index) < WARM_UP_RUN_COUNT;
        alert_streak = if run.has_alert(AlertCode::SizeJumped) { alert_streak + 1 } else { 0 };
        if is_warming_up || alert_streak <= MAX_ALERT_STREAK {
            selected.push(run);
        }
    }
    let has_enough_runs = selected.len() >= baseline_index + MIN_RUN_COUNT;
    let start = if has_enough_runs { baseline_index } else { 0 };
    selected.split_off(start.max(selected.len().saturating_sub(MAX_RUN_COUNT)))
}

/// A robust standard deviation of the noise in `values`, or `None` if they are too few.
///
/// It is the smaller of two estimates. A trend inflates only the deviations from the median, and
/// an outlier on every other run only the steps between consecutive values.
fn estimate_spread(values: &[f64]) -> Option<f64> {
    if values.len() < MIN_RUN_COUNT {
        return None;
    }
    let center = compute_median(values.iter().copied())?;
    let deviation = compute_median(values.iter().map(|value| (value - center).abs()))?;
    let step = compute_median(
        values.array_windows().map(|[baseline_count, after]| (after - baseline_count).abs()),
    )?;
    let correction = 1.0 + SMALL_SAMPLE_CORRECTION / values.len() as f64;
    Some(correction * deviation.min(step / std::f64::consts::SQRT_2) / NORMAL_MEDIAN_DEVIATION)
}
