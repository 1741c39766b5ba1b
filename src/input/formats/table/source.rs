//! A table's chunks as rows of cells, with the columns that are not stored in them.

use std::ops::ControlFlow;

use super::TableChunk;
use crate::error::{Error, Result};
use crate::input::records::RowError;
use crate::input::{Cell, CellBuffer};
use crate::message::message;
use crate::util::text::format_thousands;

/// A column that the chunks do not contain.
#[derive(Clone, Debug)]
pub(super) enum VirtualColumn {
    Constant(Vec<u8>),
    /// A range that pandas keeps as an index.
    RangeIndex {
        start: i64,
        step: i64,
    },
}

/// Reads chunks, adding the columns that they do not contain.
pub(super) struct RowSource {
    pub name: String,
    pub first_row_number: u64,
    pub stored_column_count: usize,
    pub virtual_columns: Vec<VirtualColumn>,
}

/// Some consecutive rows.
pub(super) struct RowSlice<'a> {
    /// The number of rows before it.
    pub first_row: u64,
    pub row_count: usize,
    /// Indexed by table column; `None` for a column that was not read.
    pub stored: Vec<Option<&'a CellBuffer>>,
    virtual_columns: &'a [VirtualColumn],
}

impl<'a> RowSlice<'a> {
    #[inline(always)]
    pub fn get_cell(&self, column: usize, row: usize) -> Cell<'a> {
        match self.stored.get(column) {
            Some(cells) => cells.map_or(Cell::Null, |cells| cells.get(row)),
            None => match &self.virtual_columns[column - self.stored.len()] {
                VirtualColumn::Constant(value) => Cell::Text(value),
                &VirtualColumn::RangeIndex { start, step } => {
                    let row = i128::from(self.first_row) + row as i128;
                    Cell::Integer(i128::from(start) + i128::from(step) * row)
                }
            },
        }
    }
}

impl RowSource {
    pub fn filter_stored_columns(&self, columns: &[usize]) -> Vec<usize> {
        columns.iter().copied().filter(|&column| column < self.stored_column_count).collect()
    }

    pub fn read_chunk(
        &self,
        chunk: &dyn TableChunk,
        mut first_row: u64,
        columns: &[usize],
        mut callback: impl FnMut(&RowSlice<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let requested_columns = self.filter_stored_columns(columns);
        let mut visit = |buffers: &[CellBuffer]| {
            let mut stored = vec![None; self.stored_column_count];
            requested_columns
                .iter()
                .zip(buffers)
                .for_each(|(&column, cells)| stored[column] = Some(cells));
            let row_count = buffers.first().map_or(chunk.count_rows() as usize, CellBuffer::len);
            let slice =
                RowSlice { first_row, row_count, stored, virtual_columns: &self.virtual_columns };
            first_row += row_count as u64;
            callback(&slice)
        };
        if requested_columns.is_empty() {
            visit(&[]).map(drop)
        } else {
            chunk.read_columns(&requested_columns, &mut visit)
        }
    }

    #[cold]
    pub fn create_row_error(&self, error: RowError, row: u64) -> Error {
        let location = format!("row {}: ", format_thousands(row + self.first_row_number));
        error.into_error(|message| Error::new_input(&self.name, None, message![location, message]))
    }
}
