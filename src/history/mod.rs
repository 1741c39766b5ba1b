//! A graph's runs over time: a file of dated results, and alerts when one deviates from the healthy
//! runs before it. `docs/nightly.md` has the rules.

mod alert;
mod baseline;
mod baseline_comparison;
mod clustering;
mod entry;
mod file;
mod identity;
mod options;
mod record;
mod run;
mod series;
mod size;
mod size_tolerance;
mod staleness;
#[cfg(test)]
mod tests;

pub use jiff::civil::Date;

use crate::delta;
use crate::error::{Error, Result};
pub use alert::{Alert, AlertCode, AlertValue, Measure};
pub use baseline::Baseline;
pub use entry::{Entry, PreviousComparison};
pub use options::History;
pub use record::Recorded;
pub(crate) use run::RunMetrics;

/// The default options for a history. Detecting a change requires larger samples than a verdict
/// does.
pub fn default_options() -> delta::Options {
    delta::Options { reps: 20, pairs: 4096, ..delta::Options::default() }
}

/// Parses a date such as `2030-01-31`.
#[doc(hidden)]
pub fn parse_date(text: &str) -> Result<Date> {
    Date::strptime("%Y-%m-%d", text)
        .ok()
        .filter(|date| date.to_string() == text)
        .ok_or_else(|| Error::new_usage("expected a date such as 2030-01-31"))
}
