//! Adjacency matrices, whose first two columns would read as edges of the wrong graph.

use super::infer_endpoints::contains_fractions;
use super::{SampledColumn, TableSample};
use crate::error::Result;
use crate::input::Cell;

/// A sample of this many rows may be the start of a matrix that is too wide to be sampled entirely.
const MIN_TRUNCATED_SAMPLE_ROWS: usize = 16;
/// A shorter diagonal may be zero by coincidence.
const MIN_DIAGONAL_LEN: usize = 4;

pub(super) fn reject_adjacency_matrix(sample: &TableSample) -> Result<()> {
    let columns = Vec::from_iter(sample.iter_display_order().map(|column| &sample.columns[column]));
    if columns.len() < 3
        || !(is_labelled(&columns) || contains_matrix_entries(sample, columns.len()))
    {
        return Ok(());
    }
    Err(sample.create_error(
        "it looks like an adjacency matrix, not an edge list. Write its entries as rows with two \
         columns, a source and a target, or save it as a sparse matrix",
    ))
}

fn is_square(column_count: usize, row_count: usize) -> bool {
    column_count == row_count || column_count > row_count && row_count >= MIN_TRUNCATED_SAMPLE_ROWS
}

/// Whether the first column repeats the names of the others.
fn is_labelled(columns: &[&SampledColumn]) -> bool {
    let labels = &columns[0].cells;
    is_square(columns.len() - 1, labels.len())
        && labels
            .iter()
            .zip(&columns[1..])
            .all(|(label, column)| !label.is_missing() && label.to_text() == column.name)
}

/// Whether the table of `width` columns is square, and all bits, all fractions or zero on its diagonal.
fn contains_matrix_entries(sample: &TableSample, width: usize) -> bool {
    let leading = sample.get_leading_columns();
    let has_index = sample.iter_display_order().next() != leading.first().copied();
    let columns = Vec::from_iter(leading.iter().map(|&column| &sample.columns[column]));
    let row_count = columns.iter().map(|column| column.cells.len()).min().unwrap_or(0);
    let is_zero = |cell| matches!(cell, Cell::Integer(0) | Cell::Text(b"0.0"));
    let is_bit = |cell| is_zero(cell) || cell == Cell::Integer(1);
    let mut diagonal = columns.iter().zip(0..row_count).map(|(column, row)| column.cells.get(row));
    let column_count = width - usize::from(has_index);
    column_count >= 3
        && is_square(column_count, row_count)
        && (columns.iter().all(|column| column.cells.iter().all(is_bit))
            || columns.iter().all(|column| contains_fractions(column))
            || row_count >= MIN_DIAGONAL_LEN && diagonal.all(is_zero))
}
