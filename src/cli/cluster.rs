//! `delta-cluster`

use std::path::PathBuf;

use serde::Serialize;

use super::args::{CommonArgs, ReadArgs, collect_paths, create_output, create_table};
use super::{CliCommand, Console};
use crate::cluster::{self, Labels, Options};
use crate::error::Result;
use crate::filesystem::output::OutputFile;
use crate::filesystem::overwrite::check_distinct_paths;
use crate::message::Note;
use crate::report::{self, COMMUNITY_TABLE, HTML_REPORT, Report, Summary};
use crate::{DEFAULT_SEED, Graph};

/// Find a graph's communities, and check that they are real.
///
/// Fits communities at their own scale, and groups them into parents by modularity, within the memory
/// cap. A tenth of the links are first hidden, and each level of the rest is scored on them. That
/// score, and whether a second run draws the same borders, give the verdict: real, partly-real,
/// arbitrary, noise, undecided or no-communities.
#[derive(Debug, clap::Parser)]
#[command(
    name = "delta-cluster",
    version,
    after_help = "Examples:\n  delta-cluster wiki.csr communities.csv\n  \
                  delta-cluster wiki.csr --labels topics.csv"
)]
pub(super) struct ClusterArgs {
    /// A .csr file, or an edge list
    graph: PathBuf,
    /// Write node,community,parent to this .csv, .tsv or .parquet file
    #[arg(conflicts_with = "given")]
    out: Option<PathBuf>,
    /// One level of plain modularity; above 1 gives smaller groups
    #[arg(long, value_name = "R")]
    resolution: Option<f64>,
    /// Rounds of Leiden refinement [default: up to 8; fewer on a large graph]
    #[arg(long, value_name = "N", conflicts_with = "given")]
    rounds: Option<u32>,
    /// The seed of the hidden links and of the order of moves
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED, conflicts_with = "given")]
    seed: u64,
    /// Score the labels in this node list instead of clustering
    #[arg(long, value_name = "FILE", groups = ["given", "listed_nodes"])]
    labels: Option<PathBuf>,
    /// Score the classes in the graph instead of clustering
    #[arg(long, group = "given")]
    classes: bool,
    /// Write a page with the verdict, the sizes and the links between the largest
    #[arg(long, value_name = "F.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl CliCommand for ClusterArgs {
    const MAIN_FLAGS: &[&str] = &["resolution", "labels", "report", "memory", "json"];

    fn get_common_args(&self) -> &CommonArgs {
        &self.common
    }

    fn run_command(&self, console: &Console<'_>) -> Result<()> {
        let job = console.job;
        let options = Options::from_arguments(self.resolution, self.rounds, self.seed)?;
        let outputs = collect_paths([&self.out, &self.report]);
        self.reading.validate_paths(&[&self.graph], &outputs)?;
        check_distinct_paths(&outputs, &collect_paths([&self.labels]))?;
        let table = create_table(&self.out, &COMMUNITY_TABLE, job)?;
        let report_output = create_output(&self.report, &HTML_REPORT, job)?;
        let graph = self.reading.load_graph(&self.graph, console)?;

        if self.classes || self.labels.is_some() {
            return self.score_labels(&graph, &options, report_output, console);
        }

        let partition = match table {
            Some(table) => report::cluster_into_table(table, &graph, &options, job)?,
            None => cluster::find(&graph, &options, job)?,
        };
        self.output_result(&partition.summary, &partition.summary.notes, report_output, console)
    }
}

impl ClusterArgs {
    fn score_labels(
        &self,
        graph: &Graph,
        options: &Options,
        report_output: Option<OutputFile>,
        console: &Console<'_>,
    ) -> Result<()> {
        let job = console.job;
        let labels = match &self.labels {
            Some(path) => {
                Labels::read(graph, path, self.reading.options.class_column.as_deref(), job)?
            }
            None => Labels::of_classes(graph, job)?,
        };
        let scores = cluster::score(graph, labels, options, job)?;
        self.output_result(&scores, &scores.notes, report_output, console)
    }

    fn output_result(
        &self,
        result: &(impl Serialize + Summary + Report),
        notes: &[Note],
        report_output: Option<OutputFile>,
        console: &Console<'_>,
    ) -> Result<()> {
        report_output.map_or(Ok(()), |report_output| {
            report_output.write_and_commit(result.html().as_bytes())
        })?;
        console
            .print_result_unless_stdout_used(&collect_paths([&self.out, &self.report]), result)?;
        console.print_notes(notes);
        Ok(())
    }
}
