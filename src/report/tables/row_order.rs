//! Distinguishes an earlier output from a user's table with the same header.
//!
//! Users' data often has the header `source,target`, `id,class` or `node,community`. An output
//! also has its rows in the graph's order, with no duplicates, and quotes wherever they are needed.

use crate::graph::Name;
use crate::input::{PreviewField, TablePreview};
use crate::table::needs_quotes;
use crate::util::formula::needs_escape;

/// Whether the rows are strictly ascending in `key_columns`, are quoted there as the table writer
/// does, and meet `is_valid_row`.
pub(super) fn has_canonical_rows(
    preview: &TablePreview,
    key_columns: &[usize],
    is_valid_row: impl Fn(&[PreviewField]) -> bool,
) -> bool {
    let mut previous_row: Option<Vec<PreviewField>> = None;
    preview.all_rows(|row| {
        // In a table that was written without escapes, that apostrophe counted for the order.
        if key_columns.iter().any(|&column| row[column].was_escaped) {
            return true;
        }
        let has_required_quotes = |&column: &usize| {
            let PreviewField { text, is_quoted, .. } = &row[column];
            // Without escapes, a formula may be written bare.
            *is_quoted || !needs_quotes(text) || needs_escape(text)
        };
        let is_canonical = key_columns.iter().all(has_required_quotes)
            && is_valid_row(&row)
            && previous_row.as_ref().is_none_or(|previous| {
                get_key(previous, key_columns).lt(get_key(&row, key_columns))
            });
        previous_row = Some(row);
        is_canonical
    })
}

fn get_key<'a>(row: &'a [PreviewField], columns: &[usize]) -> impl Iterator<Item = Name<'a>> {
    columns.iter().map(|&column| Name::new(&row[column].text))
}
