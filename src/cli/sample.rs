//! `delta-sample`

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::args::{CommonArgs, ReadArgs, SampleSizeArgs, collect_paths};
use super::generate::save_graph;
use super::{CliCommand, Console};
use crate::DEFAULT_SEED;
use crate::error::{Result, check_argument};
use crate::report::GraphOutput;
use crate::sample::{self, Method, Options};

/// Take a small copy of a graph, and score how faithful it is.
///
/// The copy has 15% of the nodes by default, with their names, classes and directions.
#[derive(Debug, clap::Parser)]
#[command(name = "delta-sample", version)]
#[command(after_help = "Examples:\n  delta-sample wiki.csr small.csr --fraction 0.05\n  \
                        delta-sample wiki.csr --method all")]
pub(super) struct SampleArgs {
    /// A .csr file, or an edge list
    graph: PathBuf,
    /// A .csr file if so named, else an edge list; - is stdout
    #[arg(value_name = "OUT")]
    out: Option<PathBuf>,
    /// The sampler
    #[arg(long, value_name = "M", default_value = Method::default().name(), value_parser = create_method_parser())]
    method: MethodSelection,
    #[command(flatten)]
    size: SampleSizeArgs,
    /// The seed of the sample
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    common: CommonArgs,
}

/// The value of `--method`.
#[derive(Clone, Copy, Debug)]
enum MethodSelection {
    Single(Method),
    All,
}

fn create_method_parser() -> impl TypedValueParser<Value = MethodSelection> {
    let all = PossibleValue::new("all").help("Compare the eight; OUT, if given, gets the closest");
    let names = Method::ALL.iter().filter_map(Method::to_possible_value).chain([all]);
    PossibleValuesParser::new(names).try_map(|name| match name.as_str() {
        "all" => Ok(MethodSelection::All),
        name => Method::from_str(name, false).map(MethodSelection::Single),
    })
}

impl CliCommand for SampleArgs {
    const MAIN_FLAGS: &[&str] = &["fraction", "seed", "json", "method"];

    fn get_common_args(&self) -> &CommonArgs {
        &self.common
    }

    fn run_command(&self, console: &Console<'_>) -> Result<()> {
        let method = match self.method {
            MethodSelection::Single(method) => Some(method),
            MethodSelection::All => None,
        };
        let take_sample = if method.is_some() { sample::sample } else { sample::compare_methods };
        let outputs = collect_paths([&self.out]);
        check_argument(
            method.is_none() || self.out.is_some(),
            "name the file to write, as in: delta-sample graph.csr small.csr",
        )?;
        self.reading.validate_paths(&[&self.graph], &outputs)?;
        let options = Options {
            method: method.unwrap_or_default(),
            size: self.size.to_sample_size()?,
            seed: self.seed,
            ..Default::default()
        };
        let output =
            self.out.as_deref().map(|path| GraphOutput::create(path, console.job)).transpose()?;
        let graph = self.reading.load_graph(&self.graph, console)?;
        let mut scored = None;
        let mut build_sample = |path: Option<&Path>| {
            let (sample, scores) = take_sample(&graph, path, &options, console.job)?;
            scored = Some(scores);
            Ok(sample)
        };
        match output {
            Some(output) => save_graph(output, build_sample, console)?,
            None => build_sample(None)?,
        };
        if let Some(scored) = scored {
            console.print_result_unless_stdout_used(&outputs, &scored)?;
            console.print_notes(&scored.notes);
        }
        Ok(())
    }
}
