//! The outputs of a finished run, whether unsharded or merged.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Console;
use super::args::{collect_paths, create_output, create_table};
use super::history_args::HistoryArgs;
use crate::Graph;
use crate::delta::Finding;
use crate::error::Result;
use crate::filesystem::output::OutputFile;
use crate::history::History;
use crate::report::{self, HTML_REPORT, Report, Summary, TRIAL_TABLE};
use crate::runtime::MemoryPlan;
use crate::table::TableWriter;

/// The output files of a run.
#[derive(Debug, clap::Args)]
pub(super) struct RunOutputArgs {
    /// Write a row for each rep: .csv, .tsv or .parquet
    #[arg(long, value_name = "F.csv")]
    trials: Option<PathBuf>,
    /// Write a page with the verdict and its figures, and with a history the trend
    #[arg(long, value_name = "F.html")]
    report: Option<PathBuf>,
}

/// The output files and the history, opened before the computation so that an invalid path fails
/// early.
pub(super) struct RunOutputs<'a> {
    trials: Option<TableWriter>,
    report_output: Option<OutputFile>,
    history: Option<History>,
    history_args: &'a HistoryArgs,
}

impl RunOutputArgs {
    pub fn get_paths(&self) -> Vec<&Path> {
        collect_paths([&self.trials, &self.report])
    }

    pub fn open_outputs<'a>(
        &self,
        history_args: &'a HistoryArgs,
        console: &Console<'_>,
    ) -> Result<RunOutputs<'a>> {
        Ok(RunOutputs {
            history: history_args.open_history(console)?,
            trials: create_table(&self.trials, &TRIAL_TABLE, console.job)?,
            report_output: create_output(&self.report, &HTML_REPORT, console.job)?,
            history_args,
        })
    }
}

impl RunOutputs<'_> {
    pub fn plan_memory(&self) -> MemoryPlan {
        self.trials.as_ref().map_or_default(TableWriter::plan_memory)
    }

    /// Writes the files and prints the result. `graph` is `None` after a merge, and `outputs`
    /// contains all output paths of the program.
    pub fn write_results(
        self,
        finding: Finding,
        graph: Option<&Graph>,
        outputs: &[&Path],
        console: &Console<'_>,
    ) -> Result<()> {
        self.trials
            .map_or(Ok(()), |writer| report::write_trial_table(writer, &finding, console.job))?;
        match self.history {
            Some(history) => {
                let recorded = history.record(finding, graph, console.job)?;
                output_result(&recorded, self.report_output, outputs, console)?;
                console.print_notes(recorded.finding.notes());
                self.history_args.set_exit_status(
                    recorded.outcome(),
                    &recorded.entry.alerts,
                    console,
                );
            }
            None => {
                output_result(&finding, self.report_output, outputs, console)?;
                console.print_notes(finding.notes());
                self.history_args.set_exit_status(finding.first(), &[], console);
            }
        }
        Ok(())
    }
}

fn output_result(
    result: &(impl Serialize + Summary + Report),
    report_output: Option<OutputFile>,
    outputs: &[&Path],
    console: &Console<'_>,
) -> Result<()> {
    report_output.map_or(Ok(()), |output| output.write_and_commit(result.html().as_bytes()))?;
    console.print_result_unless_stdout_used(outputs, result)
}
