//! Each table's columns, and how an earlier output of its kind is recognized.

pub(super) mod communities;
pub(super) mod densities;
pub(super) mod edge_list;
pub(super) mod node_list;
mod row_order;
pub(super) mod trials;

use std::path::Path;

use crate::error::Result;
use crate::filesystem::OutputKind;
use crate::filesystem::output::OutputFile;
use crate::graph::Graph;
use crate::runtime::Job;
use crate::table::TableWriter;

/// Creates the writer of a table about `graph`, which must not replace the graph's sources.
fn create_writer(path: &Path, kind: &OutputKind, graph: &Graph, job: &Job) -> Result<TableWriter> {
    graph.check_not_replaced_by(path)?;
    TableWriter::create(path, kind, job.get_output_options())
}

/// Saves a table about `graph`, unless the graph's file changed while it was read.
fn finish_output(output: OutputFile, graph: &Graph) -> Result<()> {
    graph.check_unchanged()?;
    output.commit_file()
}
