//! The table of every node, which a conversion reads back as its node list.

use std::path::Path;

use super::row_order::has_canonical_rows;
use super::{create_writer, finish_output};
use crate::error::Result;
use crate::filesystem::OutputKind;
use crate::filesystem::output::OutputFile;
use crate::graph::{ClassNames, Graph};
use crate::input::TablePreview;
use crate::runtime::{Job, MemoryPlan};
use crate::table::{NodeColumn, TableWriter, batch_all_nodes, write_node_table};

pub(crate) const NODE_LIST: OutputKind = OutputKind {
    description: "a node list that clusterability wrote",
    format: None,
    matches_file: is_node_list,
};

fn is_node_list(path: &Path) -> bool {
    let Some(preview) = TablePreview::read(path) else { return false };
    let key_columns: &[usize] = match preview.get_column_names()[..] {
        ["id"] | ["id", "class"] => &[0],
        ["id", "side"] | ["id", "side", "class"] => &[1, 0],
        _ => return false,
    };
    has_canonical_rows(&preview, key_columns, |_| true)
}

/// Writes a row for every node, isolated ones included, with its side and class if it has them.
///
/// The format is as for [`write_edges`](crate::report::write_edges).
pub fn write_nodes(path: impl AsRef<Path>, graph: &Graph, job: &Job) -> Result<()> {
    let writer = create_writer(path.as_ref(), &NODE_LIST, graph, job)?;
    plan_memory(&writer, graph).check_fits("the list of nodes", job)?;
    finish_output(write_node_list(writer, graph, job)?, graph)
}

pub(super) fn plan_memory(writer: &TableWriter, graph: &Graph) -> MemoryPlan {
    writer.plan_memory().add_resident(ClassNames::compute_required_bytes(graph))
}

/// Returns the output to finish.
pub(super) fn write_node_list(writer: TableWriter, graph: &Graph, job: &Job) -> Result<OutputFile> {
    let columns = [NodeColumn::Name("id"), NodeColumn::Side, NodeColumn::Class];
    job.start_stage("Writing nodes", graph.header.node_count);
    write_node_table(writer, graph, &columns, batch_all_nodes(graph), job)
}
