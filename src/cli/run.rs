//! `delta-run`

use std::path::PathBuf;

use super::args::{
    CommonArgs, ReadArgs, SampleSizeArgs, collect_paths, create_output, create_table,
};
use super::history_args::HistoryArgs;
use super::run_outputs::RunOutputArgs;
use super::{CliCommand, Console};
use crate::delta::{
    self, Against, Measured, Options, Outcome, OutputMemoryPlans, PART_FILE, Shard,
};
use crate::error::{Result, check_argument};
use crate::report::{self, DENSITY_TABLE};
use crate::{DEFAULT_SEED, Neighbors, history};

/// Test whether a graph is worth clustering.
///
/// Hides a few links and sees how well the rest of the graph predicts them, which gives the
/// strength: strong, moderate, weak, none or undecided. It also samples nodes, and compares the
/// density among their neighbours with the entire graph's (the δ test) and with what the degrees
/// alone predict. A sample is 1% of the nodes by default, at least 1,000, and more if sparse.
#[derive(Debug, clap::Parser)]
#[command(
    name = "delta-run",
    version,
    after_help = "Strengths: strong and moderate (cluster it), weak, none, undecided\n\
                  Verdicts:  possibly-clusterable, explained-by-degrees, no-evidence, untestable\n\n\
                  Example:   delta-run wiki.csr --reps 500 --report wiki.html"
)]
pub(super) struct RunArgs {
    /// A .csr file or an edge list; several are ranked
    #[arg(value_name = "GRAPH", required_unless_present = "demo")]
    graphs: Vec<PathBuf>,
    /// Test two generated graphs, one with communities and one without
    #[arg(long, conflicts_with_all = ["graphs", "against", "shard", "densities", "trials", "report", "history", "fail_on"])]
    demo: bool,
    /// Samples of nodes to draw
    /// [default: 1, or 20 with --history]
    #[arg(long, value_name = "N")]
    reps: Option<u32>,
    #[command(flatten)]
    size: SampleSizeArgs,
    /// Which nodes make up a neighbourhood
    #[arg(long, value_enum, default_value_t)]
    neighbors: Neighbors,
    /// Pairs of links to hide, for the strength; 0 leaves that test out
    /// [default: 512, or 4096 with --history]
    #[arg(long, value_name = "N")]
    pairs: Option<u32>,
    /// The level of the tests of densities
    #[arg(long, value_name = "A", default_value_t = Options::default().alpha)]
    alpha: f64,
    /// The seed of the samples
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// Compare with another graph, or with the JSON of an earlier run
    #[arg(long, value_name = "GRAPH")]
    against: Option<PathBuf>,
    /// The fraction by which the two graphs must differ
    #[arg(long, value_name = "C", requires = "against", default_value_t = Options::default().min_change)]
    min_change: f64,
    /// Write a row for each sampled node: .csv, .tsv or .parquet
    #[arg(long, value_name = "F.csv")]
    densities: Option<PathBuf>,
    #[command(flatten)]
    views: RunOutputArgs,
    /// Do only part I of N, counted from 0, for delta-merge to join
    #[arg(long, value_name = "I/N", requires = "out", conflicts_with_all = ["densities", "trials", "report", "history", "fail_on"])]
    shard: Option<Shard>,
    /// The file for that part
    #[arg(long, value_name = "PART", requires = "shard")]
    out: Option<PathBuf>,
    #[command(flatten)]
    watch: HistoryArgs,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl CliCommand for RunArgs {
    const MAIN_FLAGS: &[&str] = &["demo", "reps", "report", "json"];

    fn get_common_args(&self) -> &CommonArgs {
        &self.common
    }

    fn run_command(&self, console: &Console<'_>) -> Result<()> {
        let &Self { neighbors, alpha, seed, min_change, .. } = self;
        let history_path = self.watch.get_history_path();
        let defaults = history_path.map_or_else(Options::default, |_| history::default_options());
        let options = Options {
            reps: self.reps.unwrap_or(defaults.reps),
            sample_size: self.size.to_sample_size()?,
            neighbors,
            alpha,
            seed,
            pairs: self.pairs.unwrap_or(defaults.pairs),
            min_change,
            ..Default::default()
        };
        options.check()?;
        self.watch.validate_options(&options)?;
        let outputs =
            [collect_paths([&self.densities, &self.out]), self.views.get_paths()].concat();
        let path = match &self.graphs[..] {
            [] => return super::demo::run_demo(&options, console),
            [path] => path.as_path(),
            paths => {
                check_argument(
                    outputs.is_empty() && self.against.is_none() && !self.watch.has_source(),
                    "--against, --shard, --densities, --source, --trials and --report accept only one graph",
                )?;
                let graphs = Vec::from_iter(paths.iter().map(PathBuf::as_path));
                self.reading.check_outputs(&graphs, history_path.as_slice())?;
                return super::multi_graph::run_multiple_graphs(
                    paths,
                    &self.reading,
                    &options,
                    &self.watch,
                    console,
                );
            }
        };
        let inputs = [vec![path], collect_paths([&self.against])].concat();
        self.reading.validate_paths(&inputs, &outputs)?;
        if let Some(history_path) = history_path {
            // --against may read the history.
            let against_directory = self.against.as_deref().filter(|path| path.is_dir());
            self.reading.check_outputs(
                &[&[path], against_directory.as_slice()].concat(),
                &[&outputs[..], &[history_path]].concat(),
            )?;
        }
        let densities = create_table(&self.densities, &DENSITY_TABLE, console.job)?;
        let part_file = create_output(&self.out, &PART_FILE, console.job)?;
        let run_outputs = self.views.open_outputs(&self.watch, console)?;
        let against = self.against.as_deref();
        let previous_outcome = against
            .filter(|path| Outcome::is_json_file(path))
            .map(Outcome::read_json)
            .transpose()?;
        let graph = self.reading.load_graph(path, console)?;
        let other_graph = against
            .filter(|_| previous_outcome.is_none())
            .map(|path| self.reading.load_graph(path, console))
            .transpose()?;
        let against = other_graph
            .as_ref()
            .map(Against::Graph)
            .or(previous_outcome.as_ref().map(Against::Earlier));

        let output_plans = OutputMemoryPlans {
            densities: densities
                .as_ref()
                .map_or_default(|writer| report::plan_density_table_memory(writer, &graph)),
            result: run_outputs.plan_memory(),
        };
        let write_densities = |measured: &Measured| {
            densities.map_or(Ok(()), |writer| {
                report::write_density_table(writer, &graph, measured, console.job)
            })
        };
        let part = delta::execute_run(
            &graph,
            against,
            &options,
            self.shard.unwrap_or(Shard::WHOLE),
            output_plans,
            write_densities,
            console.job,
        )?;
        match part_file {
            Some(output) => {
                let part = part.with_node_sketch(&graph, console.job)?;
                part.write_to_output(output)?;
                console.print_result_unless_stdout_used(&outputs, &part.summary())
            }
            None => {
                run_outputs.write_results(part.into_finding()?, Some(&graph), &outputs, console)
            }
        }
    }
}
