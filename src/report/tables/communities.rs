//! The table of each node's community.

use std::path::Path;

use super::row_order::has_canonical_rows;
use super::{create_writer, finish_output};
use crate::cluster::{self, Communities};
use crate::error::{Result, check_argument};
use crate::filesystem::OutputKind;
use crate::graph::{Graph, Name};
use crate::input::TablePreview;
use crate::runtime::Job;
use crate::table::{
    CellValue, Column, ColumnType, NodeColumn, TableWriter, batch_all_nodes, write_node_table,
};

pub(crate) const COMMUNITY_TABLE: OutputKind = OutputKind {
    description: "a community table that clusterability wrote",
    format: None,
    matches_file: is_community_table,
};

/// Any columns may follow `community`.
fn is_community_table(path: &Path) -> bool {
    let Some(preview) = TablePreview::read(path) else { return false };
    let key_columns: &[usize] = match preview.get_column_names()[..] {
        ["node", "community", ..] => &[0],
        ["node", "side", "community", ..] => &[1, 0],
        _ => return false,
    };
    has_canonical_rows(&preview, key_columns, |row| {
        matches!(Name::new(&row[key_columns.len()].text), Name::Number(_))
    })
}

/// Writes `node,community` for every node, with its `side` between them in a bipartite graph.
///
/// The format is as for [`write_edges`](crate::report::write_edges). The table can be given to a
/// conversion as its node list.
pub fn write_communities(
    path: impl AsRef<Path>,
    graph: &Graph,
    labels: &[u32],
    job: &Job,
) -> Result<()> {
    let writer = create_writer(path.as_ref(), &COMMUNITY_TABLE, graph, job)?;
    write_community_table(writer, graph, labels, None, job)
}

/// Writes the table of `delta-cluster`: that of [`write_communities`], with a last column `parent` if
/// the `communities` have parents.
pub fn write_clustering(
    path: impl AsRef<Path>,
    graph: &Graph,
    communities: &Communities,
    job: &Job,
) -> Result<()> {
    let writer = create_writer(path.as_ref(), &COMMUNITY_TABLE, graph, job)?;
    write_community_table(writer, graph, communities.labels(), communities.parents(), job)
}

/// Clusters `graph` and writes the table of [`write_clustering`], for the Python package.
#[doc(hidden)]
pub fn cluster_into_file(
    path: &Path,
    graph: &Graph,
    options: &cluster::Options,
    job: &Job,
) -> Result<Communities> {
    cluster_into_table(create_writer(path, &COMMUNITY_TABLE, graph, job)?, graph, options, job)
}

/// Clusters `graph` and writes its table. Fails before any work if either exceeds the memory cap.
pub(crate) fn cluster_into_table(
    writer: TableWriter,
    graph: &Graph,
    options: &cluster::Options,
    job: &Job,
) -> Result<Communities> {
    options.check()?;
    cluster::plan_memory(graph, options.has_two_levels())
        .add_stage(writer.plan_memory().add_resident(cluster::estimate_result_bytes(graph)))
        .check_fits("clustering this graph", job)?;
    let communities = cluster::find(graph, options, job)?;
    write_community_table(writer, graph, communities.labels(), communities.parents(), job)?;
    Ok(communities)
}

fn write_community_table(
    writer: TableWriter,
    graph: &Graph,
    labels: &[u32],
    parents: Option<&[u32]>,
    job: &Job,
) -> Result<()> {
    check_argument(
        labels.len() == graph.nodes() as usize,
        "the labels are those of another graph",
    )?;
    let get_parent = parents.map(|parents| {
        |node: u32, _: &()| CellValue::Integer(parents[labels[node as usize] as usize].into())
    });
    let get_community = |node: u32, _: &()| CellValue::Integer(labels[node as usize].into());
    let mut columns = vec![
        NodeColumn::Name("node"),
        NodeColumn::Side,
        NodeColumn::Value(Column::new("community", ColumnType::Integer), &get_community),
    ];
    if let Some(get_parent) = &get_parent {
        columns.push(NodeColumn::Value(Column::new("parent", ColumnType::Integer), get_parent));
    }
    job.start_stage("Writing communities", graph.header.node_count);
    finish_output(write_node_table(writer, graph, &columns, batch_all_nodes(graph), job)?, graph)
}
