//! `delta-gen`

use std::path::{Path, PathBuf};

use super::args::{CommonArgs, ReadArgs};
use super::{CliCommand, Console};
use crate::error::Result;
use crate::filesystem::overwrite::check_distinct_paths;
use crate::generate::{
    self, BlockModel, Caveman, Configuration, DEFAULT_SWAPS, ErdosRenyi, FromModel, Model, Web,
};
use crate::message::{Note, NoteCode};
use crate::report::GraphOutput;
use crate::{DEFAULT_SEED, Graph};

/// Generate a seeded random graph.
///
/// The defaults of er, cm, caveman and sbm are the four graphs of the δ test's paper.
#[derive(Debug, clap::Parser)]
#[command(
    name = "delta-gen",
    version,
    subcommand_value_name = "MODEL",
    subcommand_help_heading = "Models"
)]
#[command(after_help = "Examples:\n  delta-gen sbm sbm.csr\n  delta-gen rewire wiki.csr null.csr")]
pub(super) struct GenerateArgs {
    #[command(subcommand)]
    model: ModelCommand,
    /// The seed of the graph
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED, global = true)]
    seed: u64,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Debug, clap::Subcommand)]
enum ModelCommand {
    /// Erdős–Rényi: every arc has the same probability
    Er(ModelArgs<ErdosRenyi>),
    /// Configuration model: power-law degrees, matched at random
    Cm(ModelArgs<Configuration>),
    /// A ring of cliques, which become the nodes' classes
    Caveman(ModelArgs<Caveman>),
    /// Stochastic block model, whose blocks become the nodes' classes
    Sbm(ModelArgs<BlockModel>),
    /// Shaped like Wikipedia's links, with hubs and communities
    Web(ModelArgs<Web>),
    /// Draw from the class model that `delta-estimate classes --json` wrote
    FromModel {
        /// That JSON
        #[arg(value_name = "MODEL.json")]
        model: PathBuf,
        #[command(flatten)]
        out: GraphOutputArgs,
        /// The number of nodes [default: the original's]
        #[arg(long, value_name = "N")]
        nodes: Option<u64>,
        /// Give all nodes of a class the same probabilities, not its seeds' degrees
        #[arg(long)]
        plain: bool,
    },
    /// Shuffle a graph's arcs, keeping every node's in- and out-degree
    Rewire {
        /// A .csr file, or an edge list
        graph: PathBuf,
        #[command(flatten)]
        out: GraphOutputArgs,
        /// Swaps to try for each arc
        #[arg(long, value_name = "N", default_value_t = DEFAULT_SWAPS)]
        swaps: u32,
        #[command(flatten)]
        reading: ReadArgs,
    },
}

#[derive(Debug, clap::Args)]
struct ModelArgs<M: clap::Args> {
    #[command(flatten)]
    out: GraphOutputArgs,
    #[command(flatten)]
    model: M,
}

/// The output path of a new graph.
#[derive(Debug, clap::Args)]
struct GraphOutputArgs {
    /// A .csr file if so named, else an edge list; - is stdout
    #[arg(value_name = "OUT")]
    path: PathBuf,
}

/// Saves the graph that `build_graph` builds, and notes what an edge list cannot hold.
pub(super) fn save_graph(
    output: GraphOutput<'_>,
    build_graph: impl FnOnce(Option<&Path>) -> Result<Graph>,
    console: &Console<'_>,
) -> Result<Graph> {
    let is_edge_list = matches!(output, GraphOutput::EdgeList(_));
    let graph = output.save_graph(build_graph, console.job)?;
    let info = graph.info();
    let isolated = (info.isolated_nodes > 0)
        .then(|| crate::util::text::format_count(info.isolated_nodes, "isolated node"));
    let omitted =
        Vec::from_iter(isolated.into_iter().chain((info.classes > 0).then(|| "classes".into())));
    if is_edge_list && !omitted.is_empty() {
        console.print_notes(&[Note::new(
            NoteCode::LeftOutOfEdgeList,
            format!(
                "An edge list leaves out the {}; a .csr file does not.",
                omitted.join(" and the ")
            ),
        )]);
    }
    Ok(graph)
}

impl CliCommand for GenerateArgs {
    fn get_common_args(&self) -> &CommonArgs {
        &self.common
    }

    fn run_command(&self, console: &Console<'_>) -> Result<()> {
        let seed = self.seed;
        let job = console.job;
        let save_and_print =
            |out: &GraphOutputArgs,
             output: GraphOutput<'_>,
             build_graph: &dyn Fn(Option<&Path>) -> Result<Graph>| {
                let name = out.path.display().to_string();
                console.print_result_unless_stdout_used(
                    &[&out.path],
                    &crate::Info { name, ..save_graph(output, build_graph, console)?.info() },
                )
            };
        let generate_model = |out: &GraphOutputArgs, model: &dyn Model| {
            save_and_print(out, GraphOutput::create(&out.path, job)?, &|path| {
                model.generate(path, seed, job)
            })
        };
        match &self.model {
            ModelCommand::Er(ModelArgs { out, model }) => generate_model(out, model),
            ModelCommand::Cm(ModelArgs { out, model }) => generate_model(out, model),
            ModelCommand::Caveman(ModelArgs { out, model }) => generate_model(out, model),
            ModelCommand::Sbm(ModelArgs { out, model }) => generate_model(out, model),
            ModelCommand::Web(ModelArgs { out, model }) => generate_model(out, model),
            ModelCommand::FromModel { model: path, out, nodes, plain } => {
                check_distinct_paths(&[&out.path], &[path])?;
                let mut model = FromModel::read(path)?;
                model.nodes = *nodes;
                model.plain = *plain;
                generate_model(out, &model)
            }
            ModelCommand::Rewire { graph, out, swaps, reading } => {
                reading.validate_paths(&[graph], &[&out.path])?;
                let output = GraphOutput::create(&out.path, job)?;
                let graph = reading.load_graph(graph, console)?;
                save_and_print(out, output, &|path| {
                    generate::rewire(&graph, path, *swaps, seed, job)
                })
            }
        }
    }
}
