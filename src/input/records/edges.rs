//! A table's rows as edges: conditions, missing endpoints, names, and Gephi's `Type`.

use super::RowError;
use super::edge_writer::EdgeWriter;
use crate::error::Result;
use crate::input::schema::{EdgeLayout, parse_edge_type};
use crate::input::{BatchSink, Cell, InputSummary};
use crate::message::{Message, Setting, message};
use core::fmt::NumBuffer;

/// One thread's state for converting rows to edges.
pub(in crate::input) struct EdgeRowProcessor<'a> {
    layout: &'a EdgeLayout,
    pub edge_writer: EdgeWriter<'a>,
    filtered_count: u64,
    missing_endpoint_count: u64,
    stored_zero_count: u64,
}

impl<'a> EdgeRowProcessor<'a> {
    pub fn new(layout: &'a EdgeLayout, sink: &'a dyn BatchSink) -> Self {
        let edge_writer = EdgeWriter::new(layout.direction_policy, sink);
        Self {
            layout,
            edge_writer,
            filtered_count: 0,
            missing_endpoint_count: 0,
            stored_zero_count: 0,
        }
    }

    /// Processes one row, and returns whether it produced an edge. `get_cell` maps a column index
    /// to its cell.
    #[inline(always)]
    pub fn process_row<'c>(
        &mut self,
        get_cell: impl Fn(usize) -> Cell<'c>,
    ) -> Result<bool, RowError> {
        if self.layout.has_row_filters()
            && !self.apply_filters(&get_cell).map_err(RowError::Invalid)?
        {
            return Ok(false);
        }
        let [source, target] = self.layout.endpoints.map(&get_cell);
        if source.is_missing() || target.is_missing() {
            if !self.layout.skips_missing {
                return Err(RowError::MissingEndpoint(usize::from(!source.is_missing())));
            }
            self.missing_endpoint_count += 1;
            return Ok(false);
        }
        let directed =
            self.layout.type_column.map(|column| parse_direction(get_cell(column))).transpose()?;
        let [mut source_digits, mut target_digits] = [NumBuffer::new(), NumBuffer::new()];
        let endpoints = [source.to_name(&mut source_digits)?, target.to_name(&mut target_digits)?];
        self.edge_writer.add_edge(endpoints, directed.flatten())?;
        Ok(true)
    }

    /// Returns whether a row satisfies the conditions and is not a stored zero. Excluded rows are
    /// counted.
    ///
    /// A row that fails any condition is left out, even if another cannot be decided for it.
    #[inline(always)]
    pub fn apply_filters<'c>(
        &mut self,
        get_cell: impl Fn(usize) -> Cell<'c>,
    ) -> Result<bool, Message> {
        let mut undecided = None;
        for filter in &self.layout.filters {
            match filter.condition.evaluate_cell(get_cell(filter.column)) {
                Some(true) => {}
                Some(false) => {
                    self.filtered_count += 1;
                    return Ok(false);
                }
                None => undecided = undecided.or(Some(filter)),
            }
        }
        if let Some(filter) = undecided {
            return Err(filter.condition.format_comparison_error(get_cell(filter.column)));
        }
        let values = self.layout.value_columns.clone();
        let is_stored_zero =
            !values.is_empty() && values.into_iter().all(|column| is_zero(get_cell(column)));
        self.stored_zero_count += u64::from(is_stored_zero);
        Ok(!is_stored_zero)
    }

    /// Flushes the remaining rows, and adds the counts to `summary`.
    pub fn finish_input(self, summary: &mut InputSummary) -> Result<()> {
        summary.rows_left_out += self.filtered_count;
        summary.rows_missing_an_end += self.missing_endpoint_count;
        summary.rows_without_an_edge += self.stored_zero_count;
        self.edge_writer.finish_input(summary)
    }
}

/// Parses a cell of Gephi's `Type` column; `None` if it is blank.
fn parse_direction(cell: Cell<'_>) -> Result<Option<bool>, RowError> {
    match parse_edge_type(cell) {
        None if !cell.is_missing() => Err(RowError::Invalid(message![
            format!(
                "its Type is \"{}\", not Directed or Undirected. Give ",
                cell.to_display_string()
            ),
            Setting::DIRECTED,
            " or ",
            Setting::UNDIRECTED
        ])),
        directed => Ok(directed),
    }
}

/// Whether a matrix's value is zero, however it is written: `0`, `-0.0`, `0.000e+00`.
#[inline(always)]
fn is_zero(cell: Cell<'_>) -> bool {
    let Cell::Text(text) = cell else { return cell == Cell::Integer(0) };
    let mut mantissa = text.iter().take_while(|byte| !b"eEdD".contains(byte));
    mantissa.clone().all(|byte| b"0.+-".contains(byte)) && mantissa.any(|&byte| byte == b'0')
}
