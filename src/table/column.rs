//! A table's columns and the values of its cells.

use crate::error::Result;
use crate::graph::{Graph, Name, NameReader};

#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    pub name: &'a str,
    pub column_type: ColumnType,
}

impl<'a> Column<'a> {
    pub const fn new(name: &'a str, column_type: ColumnType) -> Self {
        Self { name, column_type }
    }
}

/// A column's type in Parquet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnType {
    Integer,
    Float,
    NullableFloat,
    Boolean,
    Text,
}

impl ColumnType {
    /// `Integer` if all node names fit a signed 64-bit integer, and none was given as a string.
    pub fn infer_from_names(graph: &Graph) -> Result<Self> {
        if graph.has_text_ids()? {
            return Ok(Self::Text);
        }
        // Names are sorted on each side, with text after numbers, so each side's last name decides.
        let first_side_end = graph.side_sizes().map_or_default(|[first, _]| first as u32);
        let mut names = NameReader::new(graph);
        for end in [first_side_end, graph.nodes()].into_iter().filter(|&end| end > 0) {
            if names.read_name(end - 1)? > Name::Number(i64::MAX as u64) {
                return Ok(Self::Text);
            }
        }
        Ok(Self::Integer)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum CellValue<'a> {
    /// The user's text, which CSV and TSV quote and escape as needed.
    Name(Name<'a>),
    /// A constant that needs neither quotes nor an escape.
    Keyword(&'static str),
    Integer(u64),
    /// `None` and non-finite values are empty or null, as they are null in JSON.
    Float(Option<f64>),
    Boolean(bool),
}
