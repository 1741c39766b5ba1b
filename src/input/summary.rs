//! The summary of one input.

use serde::Serialize;

use super::DeferredCheck;
use crate::message::Note;

/// What was decided about one input, and what was read from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputSummary {
    /// The file's name, as it was given.
    pub name: String,
    /// `gzip`, `zstd`, `bzip2` or `xz`.
    pub compression: Option<&'static str>,
    /// Its format, or the convention that it declares, such as `Matrix Market`.
    pub format: Option<&'static str>,
    /// The separator between its fields.
    pub separator: Option<String>,
    /// The names of its columns.
    pub header: Option<Vec<String>>,
    /// Title and size lines skipped above the data.
    pub skipped_rows: u64,
    /// The source and target columns, counted from 1; zeros for a format without columns.
    pub columns: [usize; 2],
    /// Whether nothing declared those columns, so that they were chosen by the ids they share.
    pub columns_guessed: bool,
    /// Columns that were not read.
    pub ignored_columns: usize,
    /// The endpoints of the first row.
    pub first_edge: Option<[String; 2]>,
    /// Rows read as edges, repeats and self loops included.
    pub rows: u64,
    /// Rows that failed a condition.
    pub rows_left_out: u64,
    /// Rows that were dropped for a blank or null endpoint.
    pub rows_missing_an_end: u64,
    /// Rows that say there is no edge: a matrix's stored zeros, and edges that were removed again.
    pub rows_without_an_edge: u64,
    /// Warnings about the file, each with a suggested fix.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub(crate) validation_hints: ValidationHints,
}

/// The properties of an input that are validated after all inputs are read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ValidationHints {
    /// The checks that the finished graph must pass if the input was interpreted correctly.
    pub deferred_checks: Vec<DeferredCheck>,
    /// The first row's names, if they could be an unknown header's.
    pub possible_header: Option<[Vec<u8>; 2]>,
    /// Whether some names contain a space, so that a list of them has one column.
    pub has_spaces_in_names: bool,
    /// Whether it is text whose fields are separated by whitespace.
    pub is_whitespace_separated: bool,
    /// Whether the input declares its direction unambiguously.
    pub declares_direction: bool,
    pub is_bipartite: bool,
    /// The number of columns, if it is a table.
    pub width: usize,
    /// Whether a typed column gave ids as strings.
    pub has_text_ids: bool,
}

impl InputSummary {
    /// All rows of data, whether or not they gave an edge.
    pub(crate) fn count_data_rows(&self) -> u64 {
        self.rows + self.rows_left_out + self.rows_missing_an_end + self.rows_without_an_edge
    }
}
