//! `delta-merge`

use std::path::{Path, PathBuf};

use super::args::CommonArgs;
use super::history_args::HistoryArgs;
use super::run_outputs::RunOutputArgs;
use super::{CliCommand, Console};
use crate::delta::{self, Comparison, Finding, Options, Outcome};
use crate::error::{Error, Result};
use crate::filesystem::overwrite::check_distinct_paths;

/// Join the parts of delta-run --shard into the result that one undivided run gives.
///
/// Parts may come in any order. One that is missing, repeated, corrupt or from another graph,
/// seed or setting is rejected.
#[derive(Debug, clap::Parser)]
#[command(
    name = "delta-merge",
    version,
    after_help = "Example:\n  delta-merge parts/*.part --report wiki.html"
)]
pub(super) struct MergeArgs {
    /// Every part of one run
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// Compare the result with the JSON of an earlier run
    #[arg(long, value_name = "EARLIER.json")]
    against: Option<PathBuf>,
    /// The fraction by which the two must differ
    #[arg(long, value_name = "C", requires = "against", default_value_t = Options::default().min_change)]
    min_change: f64,
    #[command(flatten)]
    views: RunOutputArgs,
    #[command(flatten)]
    watch: HistoryArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl CliCommand for MergeArgs {
    const MAIN_FLAGS: &[&str] = &["against", "history", "report", "json"];

    fn get_common_args(&self) -> &CommonArgs {
        &self.common
    }

    fn run_command(&self, console: &Console<'_>) -> Result<()> {
        let inputs: Vec<&Path> =
            self.parts.iter().chain(&self.against).map(PathBuf::as_path).collect();
        let outputs = self.views.get_paths();
        check_distinct_paths(&outputs, &inputs)?;
        // --against may read the history.
        let outputs_with_history =
            [outputs.clone(), Vec::from_iter(self.watch.get_history_path())].concat();
        check_distinct_paths(&outputs_with_history, &inputs[..self.parts.len()])?;
        let run_outputs = self.views.open_outputs(&self.watch, console)?;
        let merged = delta::merge_parts(&self.parts, run_outputs.plan_memory(), console.job)?;
        let finding = match (merged, &self.against) {
            (finding, None) => finding,
            (Finding::Outcome(outcome), Some(path)) => Finding::Comparison(Comparison::new(
                outcome,
                Outcome::read_json(path)?,
                self.min_change,
            )?),
            (Finding::Comparison(_), Some(_)) => {
                return Err(Error::Usage(
                    "these parts are of a comparison already, so --against does not apply".into(),
                ));
            }
        };
        run_outputs.write_results(finding, None, &outputs, console)
    }
}
