//! The table of a graph's edges, which converts back to the same arcs and names.

use std::path::Path;

use super::row_order::has_canonical_rows;
use super::{create_writer, finish_output, node_list};
use crate::error::Result;
use crate::filesystem::OutputKind;
use crate::filesystem::output::OutputFile;
use crate::graph::{AdjacencyReader, ArcBatch, ArcBatchIterator, Graph, Name};
use crate::input::TablePreview;
use crate::runtime::{Job, MemoryPlan};
use crate::table::{
    BatchStatus, CHUNK_BYTES, CellValue, Column, ColumnType, RowBuffer, TableWriter,
};
use crate::util::text::format_count;

/// Two names of one character, a separator and the end of the line.
const MIN_ROW_BYTES: u64 = 4;
const MAX_NUMBERED_ROW_BYTES: u64 = 48;
const UNDIRECTED: &str = "undirected";

pub(crate) const EDGE_LIST: OutputKind = OutputKind {
    description: "an edge list that clusterability wrote",
    format: None,
    matches_file: is_edge_list,
};

fn is_edge_list(path: &Path) -> bool {
    let Some(preview) = TablePreview::read(path) else { return false };
    match preview.get_column_names()[..] {
        [":START_ID(first)", ":END_ID(second)"] => has_canonical_rows(&preview, &[0, 1], |_| true),
        ["source", "target"] => {
            has_canonical_rows(&preview, &[0, 1], |row| row[0].text != row[1].text)
        }
        ["source", "target", "type"] => has_canonical_rows(&preview, &[0, 1], |row| {
            Name::new(&row[0].text) < Name::new(&row[1].text)
                && row[2].text == UNDIRECTED.as_bytes()
        }),
        _ => false,
    }
}

/// Writes `source,target` rows under a header. `-` is stdout.
///
/// The table is Parquet if `path` ends in `.parquet`, has tabs if it ends in `.tsv`, and is
/// otherwise CSV. Text is compressed if `path` then ends in `.gz` or `.zst`. Another format's
/// extension is an error. The job's [`OutputOptions`](crate::OutputOptions) say which files are
/// replaced, and whether names that a spreadsheet would evaluate are escaped.
///
/// An undirected graph has each edge once, and Gephi's `type` column to say so. A bipartite graph
/// has Neo4j's header for two id spaces.
pub fn write_edges(path: impl AsRef<Path>, graph: &Graph, job: &Job) -> Result<()> {
    let writer = create_writer(path.as_ref(), &EDGE_LIST, graph, job)?;
    finish_output(write_edge_list(writer, graph, job)?, graph)
}

/// Writes the lists that have a writer. Neither is saved unless both could be written.
pub(crate) fn write_lists(
    edge_writer: Option<TableWriter>,
    node_writer: Option<TableWriter>,
    graph: &Graph,
    job: &Job,
) -> Result<()> {
    let edge_plan = edge_writer.as_ref().map_or_default(|writer| {
        writer.plan_memory().add_resident(graph.compute_name_map_bytes(job))
    });
    let node_plan =
        node_writer.as_ref().map_or_default(|writer| node_list::plan_memory(writer, graph));
    let plan = MemoryPlan::default().add_stage(edge_plan).add_stage(node_plan);
    plan.check_fits("writing this graph's lists", job)?;
    let edges = edge_writer.map(|writer| write_edge_list(writer, graph, job)).transpose()?;
    let nodes =
        node_writer.map(|writer| node_list::write_node_list(writer, graph, job)).transpose()?;
    graph.check_unchanged()?;
    edges.into_iter().chain(nodes).try_for_each(OutputFile::commit_file)
}

/// A new column also needs its header in [`is_edge_list`].
fn get_columns(graph: &Graph) -> Result<Vec<Column<'static>>> {
    let name_type = ColumnType::infer_from_names(graph)?;
    let endpoints = match graph.is_two_sided() {
        true => [":START_ID(first)", ":END_ID(second)"],
        false => ["source", "target"],
    };
    let mut columns = Vec::from(endpoints.map(|name| Column::new(name, name_type)));
    columns.extend((!graph.is_directed()).then_some(Column::new("type", ColumnType::Text)));
    Ok(columns)
}

/// Returns the output to finish.
fn write_edge_list(writer: TableWriter, graph: &Graph, job: &Job) -> Result<OutputFile> {
    let is_directed = graph.is_directed();
    let row_count = graph.count_edges();
    let contents = format!("a list of {}", format_count(row_count, "edge"));
    writer.check_disk_space(row_count.saturating_mul(MIN_ROW_BYTES), &contents)?;
    // The targets come in no order, so their names are read through a map.
    let (map, _names_memory) = graph.map_names(writer.get_min_bytes(), job)?;

    job.start_stage("Writing edges", graph.arcs());
    let fill_rows = |reader: &mut AdjacencyReader<'_>,
                     batch: &mut ArcBatch<'_>,
                     rows: &mut RowBuffer<'_>| {
        let arc_count = batch.count_arcs();
        while !rows.is_full()
            && let Some((source, targets)) = batch.peek_edges(reader)?
        {
            let source_name = CellValue::Name(map.name(source)?);
            let mut source_cache = None;
            let mut targets = targets.iter();
            while !rows.is_full()
                && let Some(&target) = targets.next()
            {
                let target = graph.validate_list_entry(source, target)?;
                rows.push_repeated_cell(source_name, &mut source_cache)?;
                rows.push_cell(CellValue::Name(map.name(target)?))?;
                if !is_directed {
                    rows.push_cell(CellValue::Keyword(UNDIRECTED))?;
                }
                rows.end_row();
            }
            batch.consume_edges(targets.len());
        }
        job.advance_progress(arc_count - batch.count_arcs());
        Ok(if batch.count_arcs() == 0 { BatchStatus::Exhausted } else { BatchStatus::HasMoreRows })
    };
    let row_bytes = MAX_NUMBERED_ROW_BYTES + 2 * graph.get_name_bytes() / graph.header.node_count;
    let batches = ArcBatchIterator::new(graph, (CHUNK_BYTES / row_bytes).max(1));
    let create_reader = || AdjacencyReader::new(graph, ArcBatch::REQUEST);
    writer.write_rows(&get_columns(graph)?, batches, create_reader, fill_rows, job)
}
