//! `delta-info`

use std::path::PathBuf;

use serde::Serialize;

use super::args::{CommonArgs, ReadArgs, collect_paths, create_table};
use super::{CliCommand, Console};
use crate::Info;
use crate::error::Result;
use crate::message::{Note, NoteCode};
use crate::report::{self, EDGE_LIST, NODE_LIST, Summary};
use crate::util::text::format_count;

/// Describe a graph, check it, or write it back as text.
#[derive(Debug, clap::Parser)]
#[command(name = "delta-info", version, after_help = "Example:\n  delta-info wiki.csr --verify")]
pub(super) struct InfoArgs {
    /// A .csr file, or an edge list
    graph: PathBuf,
    /// Read the entire file, and fail if any bit of it is wrong
    #[arg(long)]
    verify: bool,
    /// Write the arcs with their original names: CSV, .tsv or .parquet; .gz and .zst compress text;
    /// - is stdout
    #[arg(long, value_name = "FILE")]
    edges: Option<PathBuf>,
    /// Write every node with its class, as --nodes reads them
    #[arg(long, value_name = "FILE")]
    node_list: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Serialize)]
struct InfoReport {
    #[serde(flatten)]
    info: Info,
    verified: bool,
}

impl Summary for InfoReport {
    fn summary(&self) -> String {
        let mut text = self.info.summary();
        if self.verified {
            text += "Verified    every checksum and every list is valid\n";
        }
        text
    }
}

impl CliCommand for InfoArgs {
    const MAIN_FLAGS: &[&str] = &["verify", "edges", "node-list", "json"];

    fn get_common_args(&self) -> &CommonArgs {
        &self.common
    }

    fn run_command(&self, console: &Console<'_>) -> Result<()> {
        let outputs = collect_paths([&self.edges, &self.node_list]);
        self.reading.validate_paths(&[&self.graph], &outputs)?;
        let edge_writer = create_table(&self.edges, &EDGE_LIST, console.job)?;
        let node_writer = create_table(&self.node_list, &NODE_LIST, console.job)?;
        let graph = self.reading.load_graph(&self.graph, console)?;
        let info = graph.info();
        if self.verify {
            graph.verify(console.job)?;
        }
        report::write_lists(edge_writer, node_writer, &graph, console.job)?;
        if info.isolated_nodes > 0 && self.edges.is_some() && self.node_list.is_none() {
            let isolated = format_count(info.isolated_nodes, "isolated node");
            console.print_notes(&[Note::new(
                NoteCode::LeftOutOfEdgeList,
                format!("An edge list leaves out the {isolated}. --node-list writes every node."),
            )]);
        }
        console
            .print_result_unless_stdout_used(&outputs, &InfoReport { info, verified: self.verify })
    }
}
