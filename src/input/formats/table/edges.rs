//! A typed table's rows as edges.

use std::ops::ControlFlow;

use super::InputTable;
use super::source::{RowSlice, RowSource};
use crate::error::Result;
use crate::graph::{MAX_NUMBER, Name};
use crate::input::records::edges::EdgeRowProcessor;
use crate::input::schema::{DeclaredSchema, EdgeLayout, SampleLimit};
use crate::input::{InputSummary, ReadContext};

/// A table of edges whose layout is decided.
pub(in crate::input) struct EdgeTable {
    table: InputTable,
    source: RowSource,
    pub layout: EdgeLayout,
    /// The memory that each thread needs for the table.
    pub worker_bytes: u64,
}

/// One thread's rows.
struct EdgeTableWorker<'a> {
    rows: EdgeRowProcessor<'a>,
    /// The row number of the worker's first edge.
    first_edge_row: u64,
    has_text_ids: bool,
}

impl EdgeTable {
    pub fn open_table(
        mut table: InputTable,
        summary: &mut InputSummary,
        context: &ReadContext<'_>,
    ) -> Result<Self> {
        let (mut sample, source) = table.take_sample();
        if sample.get_column_names() == [&b"file_path"[..], b"pos"] {
            return Err(
                sample.create_error("it is an Iceberg table's list of deleted rows, not of edges")
            );
        }
        table.mark_row_numbers(&mut sample, &source, context)?;
        let candidates =
            EdgeLayout::select_candidate_columns(&sample, &DeclaredSchema::default(), context)?;
        let _memory = context.reserve_memory(
            if candidates.is_empty() { 0 } else { SampleLimit::INFERENCE_BYTES },
            "choosing the endpoints",
        )?;
        for &column in &candidates {
            table.sample_column(
                &mut sample,
                column,
                SampleLimit::from_column_count(candidates.len()),
                &source,
                context,
            )?;
        }
        for column in EdgeLayout::select_sample_columns(&sample, context.options)? {
            table.sample_column(&mut sample, column, SampleLimit::PREVIEW, &source, context)?;
        }
        let layout = EdgeLayout::infer_layout(&sample, DeclaredSchema::default(), context)?;
        layout.update_summary(&sample, summary);
        let worker_bytes = table.estimate_worker_bytes(&layout.get_used_columns(), &source)?;
        Ok(Self { table, source, layout, worker_bytes })
    }

    pub fn read_edges(self, summary: &mut InputSummary, context: &ReadContext<'_>) -> Result<()> {
        let Self { table, source, layout, worker_bytes } = self;
        let parsers = context.reserve_parsers(worker_bytes, &source.name)?;
        let columns = layout.get_used_columns();
        let new_worker = || EdgeTableWorker {
            rows: EdgeRowProcessor::new(&layout, context.sink),
            first_edge_row: u64::MAX,
            has_text_ids: false,
        };
        let mut workers = context.job.for_each_parallel(
            parsers.count,
            table.into_chunks(),
            new_worker,
            |worker, chunk| {
                let (chunk, first_row) = chunk?;
                source.read_chunk(&*chunk, first_row, &columns, |slice| {
                    context.job.check_cancelled()?;
                    worker.process_slice(slice, &layout, &source).map(ControlFlow::Continue)
                })?;
                context.job.advance_progress(chunk.get_stored_bytes());
                Ok(())
            },
        )?;
        workers.sort_by_key(|worker| worker.first_edge_row);
        workers.into_iter().try_for_each(|worker| {
            summary.validation_hints.has_text_ids |= worker.has_text_ids;
            worker.rows.finish_input(summary)
        })
    }
}

impl EdgeTableWorker<'_> {
    fn process_slice(
        &mut self,
        slice: &RowSlice<'_>,
        layout: &EdgeLayout,
        source: &RowSource,
    ) -> Result<()> {
        let endpoint_cells =
            layout.endpoints.map(|endpoint| slice.stored.get(endpoint).copied().flatten());
        self.has_text_ids |= endpoint_cells.iter().flatten().any(|cells| cells.has_strings());
        let is_plain = !layout.has_row_filters() && layout.type_column.is_none();
        let mut row = 0;
        while row < slice.row_count {
            if let [Some(sources), Some(targets)] = endpoint_cells
                && is_plain
                && self.rows.edge_writer.first_edge.is_some()
            {
                // The fast path, for as long as both endpoints are plain numbers.
                while let (Some(source @ ..=MAX_NUMBER), Some(target @ ..=MAX_NUMBER)) =
                    (sources.get_unsigned(row), targets.get_unsigned(row))
                {
                    self.rows.edge_writer.add_default_edge([source, target].map(Name::Number))?;
                    row += 1;
                }
                if row == slice.row_count {
                    break;
                }
            }
            let row_number = slice.first_row + row as u64;
            let is_edge = self.rows.process_row(|column| slice.get_cell(column, row));
            if is_edge.map_err(|error| source.create_row_error(error, row_number))? {
                self.first_edge_row = self.first_edge_row.min(row_number);
            }
            row += 1;
        }
        Ok(())
    }
}
