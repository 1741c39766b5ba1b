//! `delta-estimate`

use std::path::{Path, PathBuf};

use super::args::{CommonArgs, ReadArgs, SampleSizeArgs, collect_paths, create_output};
use super::{CliCommand, Console};
use crate::error::Result;
use crate::estimate::{self, CentralityIntervals, Options};
use crate::report::{ClassSummary, HTML_REPORT, Report};
use crate::{DEFAULT_SEED, Graph};

/// Estimate a graph's class model, size or planarity from a small sample.
#[derive(Debug, clap::Parser)]
#[command(
    name = "delta-estimate",
    version,
    subcommand_value_name = "WHAT",
    subcommand_help_heading = "Estimates"
)]
#[command(after_help = "Example:\n  delta-estimate classes edges.csv --nodes departments.csv \
                        --report classes.html")]
pub(super) struct EstimateArgs {
    #[command(subcommand)]
    what: EstimateCommand,
    /// The seed of the sample
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED, global = true)]
    seed: u64,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Debug, clap::Subcommand)]
enum EstimateCommand {
    /// The probability of an arc within and between classes of nodes
    Classes(ClassModelArgs),
    /// Nodes, edges and triangles from uniform seeds
    Size(CountEstimateArgs),
    /// Nodes, edges and triangles from random walks, and a test for short cycles
    ///
    /// The sample's nodes are where tours start and end, and each starts one walk of the test.
    Returns {
        /// About how many steps all tours take together
        #[arg(long, value_name = "N", default_value_t = Options::default().steps)]
        steps: u64,
        #[command(flatten)]
        counting: CountEstimateArgs,
    },
    /// Whether the graph can be drawn without crossings
    #[cfg(feature = "planarity")]
    Planarity(GraphInputArgs),
}

#[derive(Debug, clap::Args)]
struct ClassModelArgs {
    #[command(flatten)]
    size: SampleSizeArgs,
    /// Count every arc instead of sampling
    #[arg(long, conflicts_with_all = ["sample_size", "fraction"])]
    exact: bool,
    /// Write a page with a heat map and the degree plot
    #[arg(long, value_name = "F.html")]
    report: Option<PathBuf>,
    /// Also print the ranges of degrees, the centralities and the planarity bound
    #[arg(long)]
    details: bool,
    /// The Katz centrality's α; implies --details [default: 0.5 over the largest eigenvalue]
    #[arg(long, value_name = "A")]
    katz_alpha: Option<f64>,
    /// The weight of the seeds against their neighbours; 1 is the seeds alone
    #[arg(long, value_name = "B", default_value_t = Options::default().beta)]
    beta: f64,
    /// Fill in the pairs of classes that the sample says nothing about
    #[arg(long)]
    impute: bool,
    #[command(flatten)]
    input: GraphInputArgs,
}

#[derive(Debug, clap::Args)]
struct CountEstimateArgs {
    #[command(flatten)]
    size: SampleSizeArgs,
    /// Find every true value too, however large the graph
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    input: GraphInputArgs,
}

#[derive(Debug, clap::Args)]
struct GraphInputArgs {
    /// A .csr file, or an edge list
    graph: PathBuf,
    #[command(flatten)]
    reading: ReadArgs,
}

impl CliCommand for EstimateArgs {
    fn get_common_args(&self) -> &CommonArgs {
        &self.common
    }

    fn run_command(&self, console: &Console<'_>) -> Result<()> {
        let job = console.job;
        match &self.what {
            EstimateCommand::Classes(classes) => self.run_classes(classes, console)?,
            EstimateCommand::Size(CountEstimateArgs { size, exact, input }) => {
                let options = self.build_options(size, *exact)?;
                let size = estimate::size(&input.load_graph(console)?, &options, job)?;
                console.print_result(&size)?;
                console.print_notes(&size.notes);
            }
            EstimateCommand::Returns {
                steps,
                counting: CountEstimateArgs { size, exact, input },
            } => {
                let options = Options { steps: *steps, ..self.build_options(size, *exact)? };
                let returns = estimate::returns(&input.load_graph(console)?, &options, job)?;
                console.print_result(&returns)?;
                console.print_notes(&returns.notes);
            }
            #[cfg(feature = "planarity")]
            EstimateCommand::Planarity(input) => {
                let options = Options { seed: self.seed, ..Options::default() };
                console.print_result(&estimate::planarity(
                    &input.load_graph(console)?,
                    &options,
                    job,
                )?)?;
            }
        }
        Ok(())
    }
}

impl EstimateArgs {
    fn build_options(&self, size: &SampleSizeArgs, exact: bool) -> Result<Options> {
        Ok(Options {
            sample_size: size.to_sample_size()?,
            exact,
            seed: self.seed,
            ..Options::default()
        })
    }

    fn run_classes(&self, args: &ClassModelArgs, console: &Console<'_>) -> Result<()> {
        let options = Options {
            beta: args.beta,
            impute: args.impute,
            katz_alpha: args.katz_alpha,
            ..self.build_options(&args.size, args.exact)?
        };
        let outputs = collect_paths([&args.report]);
        args.input.validate_outputs(&outputs)?;
        let report_output = create_output(&args.report, &HTML_REPORT, console.job)?;
        let intervals = match console.json || report_output.is_some() {
            true => CentralityIntervals::Resampled,
            false => CentralityIntervals::Skipped,
        };
        let graph = args.input.load_graph(console)?;
        let model = estimate::estimate_class_model(&graph, &options, intervals, console.job)?;
        if let Some(report_output) = report_output {
            report_output.write_and_commit(model.html().as_bytes())?;
        }
        let details = args.details || args.katz_alpha.is_some();
        let summary = ClassSummary { model: &model, details };
        console.print_result_unless_stdout_used(&outputs, &summary)?;
        console.print_notes(&summary.collect_notes());
        Ok(())
    }
}

impl GraphInputArgs {
    fn validate_outputs(&self, outputs: &[&Path]) -> Result<()> {
        self.reading.validate_paths(&[&self.graph], outputs)
    }

    fn load_graph(&self, console: &Console<'_>) -> Result<Graph> {
        self.validate_outputs(&[])?;
        self.reading.load_graph(&self.graph, console)
    }
}
