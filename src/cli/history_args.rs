//! The flags of a nightly job: its history, and what makes it fail.

use std::path::{Path, PathBuf};

use super::Console;
use crate::delta::{Options, Outcome};
use crate::error::{Result, check_argument};
use crate::history::{self, Alert, Date, History};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Nightly jobs")]
pub(super) struct HistoryArgs {
    /// Append the result to this file, and alert if it departs from the healthy runs there
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The run's date in the history [default: today]
    #[arg(long, value_name = "YYYY-MM-DD", requires = "history", value_parser = history::parse_date)]
    date: Option<Date>,
    /// Which graph this is, in a history that several share
    #[arg(long, value_name = "NAME", requires = "history")]
    source: Option<String>,
    /// Make this run the new baseline, after an intended change
    #[arg(long, requires = "history")]
    accept: bool,
    /// The fraction by which the node and arc counts may lie outside their recent range
    /// [default: learned from the history, at least 0.1]
    #[arg(long, value_name = "T", requires = "history")]
    size_tolerance: Option<f64>,
    /// Exit with 3, after writing everything, in either or both of these cases
    #[arg(long, value_name = "CASE", value_enum, value_delimiter = ',')]
    fail_on: Vec<FailCondition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum FailCondition {
    /// The run has an alert
    Change,
    /// The strength is neither strong nor moderate
    Weak,
}

impl HistoryArgs {
    pub fn has_source(&self) -> bool {
        self.source.is_some()
    }

    pub fn get_history_path(&self) -> Option<&Path> {
        self.history.as_deref()
    }

    /// Returns the history, after validating its file.
    pub fn open_history(&self, console: &Console<'_>) -> Result<Option<History>> {
        let Some(path) = &self.history else {
            check_argument(
                !self.fail_on.contains(&FailCondition::Change),
                "--fail-on change needs --history",
            )?;
            return Ok(None);
        };
        let mut history = History::new(path);
        history.date = self.date.unwrap_or(history.date);
        history.source.clone_from(&self.source);
        history.accept = self.accept;
        history.size_tolerance = self.size_tolerance;
        history.check(console.job)?;
        Ok(Some(history))
    }

    /// Returns an error if `--fail-on weak` would fail for every graph under `options`.
    pub fn validate_options(&self, options: &Options) -> Result<()> {
        check_argument(
            options.pairs > 0 || !self.fail_on.contains(&FailCondition::Weak),
            "--fail-on weak needs the strength, which --pairs 0 leaves out",
        )
    }

    /// Sets the exit code to 3 if a `--fail-on` condition is met.
    pub fn set_exit_status(&self, outcome: &Outcome, alerts: &[Alert], console: &Console<'_>) {
        let name = &outcome.graph.name;
        if self.fail_on.contains(&FailCondition::Change) {
            for alert in alerts {
                console.raise_alert(&format!("{name}: {}", alert.message));
            }
        }
        if self.fail_on.contains(&FailCondition::Weak) && !outcome.strength.is_worth_clustering() {
            let strength = outcome.strength.name();
            console.raise_alert(&format!(
                "{name}: The strength is {strength}, not moderate or strong."
            ));
        }
    }
}
