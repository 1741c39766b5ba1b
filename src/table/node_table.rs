//! Tables with a row for each node: node lists, communities and densities.

use super::{BatchStatus, CellValue, Column, ColumnType, RowBuffer, TableWriter};
use crate::error::Result;
use crate::filesystem::output::OutputFile;
use crate::graph::{ClassNames, Graph, Name, NameReader, NodeClassReader};
use crate::runtime::Job;

/// A column of a table whose rows are each a node and a record `R`.
pub(crate) enum NodeColumn<'a, R> {
    /// The node's name, under this header.
    Name(&'static str),
    /// Omitted unless the graph is bipartite.
    Side,
    /// Omitted unless the graph has classes.
    Class,
    /// A value computed from the node and its record.
    Value(Column<'static>, &'a (dyn Fn(u32, &R) -> CellValue<'static> + Sync)),
}

impl<R> NodeColumn<'_, R> {
    fn is_present(&self, graph: &Graph) -> bool {
        match self {
            Self::Side => graph.is_two_sided(),
            Self::Class => graph.header.class_count > 0,
            Self::Name(_) | Self::Value(..) => true,
        }
    }

    fn get_column(&self, graph: &Graph) -> Result<Column<'static>> {
        Ok(match self {
            Self::Name(header) => Column::new(header, ColumnType::infer_from_names(graph)?),
            Self::Side => Column::new("side", ColumnType::Integer),
            Self::Class => Column::new("class", ColumnType::Text),
            Self::Value(column, _) => *column,
        })
    }
}

/// Batches of every node, with no record.
pub(crate) fn batch_all_nodes(
    graph: &Graph,
) -> impl Iterator<Item = impl Iterator<Item = (u32, ())> + Send + use<>> + Send + use<> {
    graph.iter_node_ranges().map(|nodes| nodes.map(|node| (node, ())))
}

/// Writes a row for each node of `batches`, which ascend, and returns the output to finish. The
/// job advances by one for each row.
pub(crate) fn write_node_table<R, B: Iterator<Item = (u32, R)> + Send>(
    writer: TableWriter,
    graph: &Graph,
    columns: &[NodeColumn<'_, R>],
    batches: impl Iterator<Item = B> + Send,
    job: &Job,
) -> Result<OutputFile> {
    let columns = Vec::from_iter(columns.iter().filter(|column| column.is_present(graph)));
    let schema: Vec<_> =
        columns.iter().map(|column| column.get_column(graph)).collect::<Result<_>>()?;
    let has_class = columns.iter().any(|column| matches!(column, NodeColumn::Class));
    let class_names = has_class.then(|| ClassNames::from_graph(graph, job)).transpose()?;

    let create_readers = || (NameReader::new(graph), NodeClassReader::new(graph));
    let fill_rows = |(names, classes): &mut (NameReader<'_>, NodeClassReader<'_>),
                     batch: &mut B,
                     rows: &mut RowBuffer<'_>| {
        let mut row_count = 0;
        while !rows.is_full()
            && let Some((node, record)) = batch.next()
        {
            for column in &columns {
                rows.push_cell(match column {
                    NodeColumn::Name(_) => CellValue::Name(names.read_name(node)?),
                    NodeColumn::Side => CellValue::Integer(
                        graph.side(node).map_or_default(|side| side.number().into()),
                    ),
                    NodeColumn::Class => {
                        let class_names = class_names.as_ref().expect("read for this column");
                        let class = classes.read_class(node)?;
                        CellValue::Name(Name::new(class_names.get(class)?))
                    }
                    NodeColumn::Value(_, get_value) => get_value(node, &record),
                })?;
            }
            rows.end_row();
            row_count += 1;
        }
        job.advance_progress(row_count);
        Ok(if rows.is_full() { BatchStatus::HasMoreRows } else { BatchStatus::Exhausted })
    };
    writer.write_rows(&schema, batches.map(Ok), create_readers, fill_rows, job)
}
