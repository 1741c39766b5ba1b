//! A chart's axis: its range, its scale and its ticks.

use libm::{exp10, log, log10};

use crate::report::numbers::format_tick;

/// Values that differ by more than this factor get a logarithmic axis.
const MAX_LINEAR_RATIO: f64 = 30.0;
/// The padding at each end, as a fraction of the values' range.
const LINEAR_PADDING: f64 = 0.05;
const LOG_PADDING: f64 = 0.03;
/// An axis spans at most this many steps between ticks, and so has at most five ticks.
const MAX_STEPS: f64 = 4.5;

#[derive(Clone, Copy)]
pub(super) struct ChartAxis {
    low: f64,
    high: f64,
    is_log: bool,
    /// The left margin, as a fraction of the width.
    pub gutter: f64,
}

/// A labelled value on an axis.
pub(super) struct AxisTick {
    pub value: f64,
    pub label: String,
}

impl ChartAxis {
    /// Returns an axis that covers `values` with padding; logarithmic if they span orders of
    /// magnitude.
    pub fn from_values(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = Vec::from_iter(values.into_iter().filter(|value| value.is_finite()));
        let low = finite.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = finite.iter().copied().reduce(f64::max).unwrap_or(1.0);
        if low > 0.0 && high > MAX_LINEAR_RATIO * low {
            let padding = libm::pow(high / low, LOG_PADDING);
            return Self::from_log_range(low / padding, high * padding);
        }
        let range = if high > low { high - low } else { high.abs().max(1e-9) };
        let padding = LINEAR_PADDING * range;
        let start = if low >= 0.0 { (low - padding).max(0.0) } else { low - padding };
        Self::from_linear_range(start, high + padding)
    }

    pub fn from_linear_range(low: f64, high: f64) -> Self {
        Self { low, high, is_log: false, gutter: 0.0 }
    }

    pub fn from_log_range(low: f64, high: f64) -> Self {
        Self { low, high, is_log: true, gutter: 0.0 }
    }

    /// An axis for the heights of bars.
    pub fn from_max_value(high: f64) -> Self {
        Self::from_linear_range(0.0, if high > 0.0 { (1.0 + LINEAR_PADDING) * high } else { 1.0 })
    }

    pub fn is_log(&self) -> bool {
        self.is_log
    }

    /// Returns the position of `value`, which is in [0, 1] if it is on the axis.
    pub fn normalize_value(&self, value: f64) -> f64 {
        if self.is_log {
            log(value.max(1e-300) / self.low) / log(self.high / self.low)
        } else {
            (value - self.low) / (self.high - self.low)
        }
    }

    /// Converts `position` on the axis to a fraction of the chart's width, which includes the
    /// gutter.
    pub fn compute_width_fraction(&self, position: f64) -> f64 {
        self.gutter + (1.0 - self.gutter) * position.clamp(0.0, 1.0)
    }

    pub fn contains(&self, value: f64) -> bool {
        (0.0..=1.0).contains(&self.normalize_value(value))
    }

    /// At most five round values, with their labels.
    pub fn compute_ticks(&self) -> Vec<AxisTick> {
        if self.is_log {
            let [low, high] = [self.low, self.high].map(log10);
            let step = round_step(((high - low) / MAX_STEPS).max(1.0));
            let powers = iter_multiples(step, low, high).map(exp10);
            powers.map(|value| AxisTick { value, label: format_tick(value, value) }).collect()
        } else {
            let step = round_step(((self.high - self.low) / MAX_STEPS).max(f64::MIN_POSITIVE));
            let values = iter_multiples(step, self.low, self.high);
            values.map(|value| AxisTick { value, label: format_tick(value, step) }).collect()
        }
    }
}

/// Returns the smallest number of at least `min_step` that is 1, 2 or 5 times a power of ten.
fn round_step(min_step: f64) -> f64 {
    let unit = exp10(log10(min_step).floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * unit);
    steps.find(|&step| step >= min_step).unwrap_or(10.0 * unit)
}

/// The multiples of `step` from `low` to `high`.
fn iter_multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    let first = (low / step).ceil();
    let candidates = 0..=MAX_STEPS.ceil() as u32;
    candidates
        .map(move |index| (first + f64::from(index)) * step)
        .filter(move |&value| value <= high)
}
