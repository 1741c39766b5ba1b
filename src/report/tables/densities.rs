//! The table of a run's sampled nodes and their densities.

use std::path::Path;

use super::{create_writer, finish_output};
use crate::delta::Measured;
use crate::density::LocalDensity;
use crate::error::Result;
use crate::filesystem::OutputKind;
use crate::graph::{ClassNames, Graph};
use crate::input::TablePreview;
use crate::runtime::{Job, MemoryPlan};
use crate::table::{CellValue, Column, ColumnType, NodeColumn, TableWriter, write_node_table};

const BATCH_ROWS: usize = 4096;

pub(crate) const DENSITY_TABLE: OutputKind = OutputKind {
    description: "a table of densities",
    format: None,
    matches_file: is_density_table,
};

fn is_density_table(path: &Path) -> bool {
    TablePreview::read(path).is_some_and(|preview| {
        matches!(
            preview.get_column_names()[..],
            ["node", "neighbors", "arcs", "density", "expected_density", ref optional @ ..]
                if matches!(optional, [] | ["side" | "class"] | ["side", "class"])
        )
    })
}

/// Writes a row for each sampled node of `graph`: `node,neighbors,arcs,density,expected_density`,
/// then `side` if it is bipartite, and `class` if it has classes.
///
/// The format is as for [`write_edges`](crate::report::write_edges).
pub fn write_densities(
    path: impl AsRef<Path>,
    graph: &Graph,
    measured: &Measured,
    job: &Job,
) -> Result<()> {
    let writer = create_writer(path.as_ref(), &DENSITY_TABLE, graph, job)?;
    write_density_table(writer, graph, measured, job)
}

pub(crate) fn plan_density_table_memory(writer: &TableWriter, graph: &Graph) -> MemoryPlan {
    writer.plan_memory().add_resident(ClassNames::compute_required_bytes(graph))
}

pub(crate) fn write_density_table(
    writer: TableWriter,
    graph: &Graph,
    measured: &Measured,
    job: &Job,
) -> Result<()> {
    let columns: [NodeColumn<'_, LocalDensity>; _] = [
        NodeColumn::Name("node"),
        NodeColumn::Value(Column::new("neighbors", ColumnType::Integer), &|_, local| {
            CellValue::Integer(local.neighbors.into())
        }),
        NodeColumn::Value(Column::new("arcs", ColumnType::Integer), &|_, local| {
            CellValue::Integer(local.arcs)
        }),
        NodeColumn::Value(Column::new("density", ColumnType::Float), &|_, local| {
            CellValue::Float(Some(local.density()))
        }),
        NodeColumn::Value(Column::new("expected_density", ColumnType::Float), &|_, local| {
            CellValue::Float(Some(local.expected_density))
        }),
        NodeColumn::Side,
        NodeColumn::Class,
    ];
    job.start_stage("Writing densities", measured.densities().count() as u64);
    let mut densities = measured.densities();
    let batches = std::iter::from_fn(|| {
        let batch = Vec::from_iter(densities.by_ref().take(BATCH_ROWS));
        (!batch.is_empty()).then(|| batch.into_iter())
    });
    finish_output(write_node_table(writer, graph, &columns, batches, job)?, graph)
}
