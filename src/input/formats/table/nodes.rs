//! A typed table's rows as nodes.

use std::ops::ControlFlow;

use super::InputTable;
use crate::error::Result;
use crate::input::schema::NodeLayout;
use crate::input::{NodeListWriter, ReadContext};

/// Adds the rows of a table of nodes to `list`.
pub(crate) fn read_node_table(
    mut table: InputTable,
    class_column: Option<&str>,
    list: &mut NodeListWriter<'_>,
    context: &ReadContext<'_>,
) -> Result<()> {
    let (mut sample, source) = table.take_sample();
    table.mark_row_numbers(&mut sample, &source, context)?;
    let layout =
        NodeLayout::infer_layout(&sample, class_column, list.is_bipartite, &mut list.notes)?;
    let columns = layout.get_used_columns();
    let _memory = context
        .with_single_thread()
        .reserve_parsers(table.estimate_worker_bytes(&columns, &source)?, &source.name)?;
    for chunk in table.into_chunks() {
        let (chunk, first_row) = chunk?;
        source.read_chunk(&*chunk, first_row, &columns, |slice| {
            context.job.check_cancelled()?;
            for row in 0..slice.row_count {
                list.process_row(&layout, |column| slice.get_cell(column, row)).map_err(
                    |error| source.create_row_error(error, slice.first_row + row as u64),
                )?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
    }
    Ok(())
}
