//! A parser's state, and its choice of fast path.

use super::stats::ParseStats;
use crate::input::BatchSink;
use crate::input::formats::delimited::shape::EdgeListSchema;
use crate::input::formats::delimited::size_line::SizeLine;
use crate::input::records::edges::EdgeRowProcessor;
use crate::input::text::fields::ColumnStyle;

/// The number of leading fields that the fast paths can pass to conditions.
pub(super) const FAST_FIELDS: usize = 16;

/// A position in a block.
#[derive(Clone, Copy, Default)]
pub(super) struct BlockPosition {
    pub(super) offset: usize,
    /// The number of lines before `offset`.
    pub(super) line_count: u64,
}

/// The loop that parses the most common rows without first splitting them into fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FastPath {
    None,
    Numbers,
    QuotedNumbers,
    Names,
}

/// One thread's parser.
pub(in crate::input::formats::delimited) struct EdgeParser<'a> {
    pub(super) file: &'a str,
    pub(super) schema: &'a EdgeListSchema,
    pub(super) fast_path: FastPath,
    pub(super) endpoint_styles: [ColumnStyle; 2],
    pub(super) has_size_line: bool,
    /// A matrix's numbers of rows and columns, which its indices count from 1 up to.
    pub(super) matrix_dimensions: Option<[u64; 2]>,
    pub rows: EdgeRowProcessor<'a>,
    pub stats: ParseStats,
}

impl<'a> EdgeParser<'a> {
    pub fn new(file: &'a str, schema: &'a EdgeListSchema, sink: &'a dyn BatchSink) -> Self {
        let layout = &schema.layout;
        let styles = schema.get_endpoint_styles();
        let fast_columns = FAST_FIELDS.min(*schema.widths.expected.start());
        let is_plain = layout.endpoints == [0, 1]
            && layout.type_column.is_none()
            && layout.get_used_columns().iter().all(|&column| column < fast_columns)
            && !styles.iter().any(|style| style.has_integral_floats);
        let has_size_line = schema.size_line != SizeLine::Absent;
        // Resolving a size line needs the maximum id, which the path for names does not track.
        let fast_path = if !is_plain {
            FastPath::None
        } else if styles.iter().all(|style| style.is_majority_numeric) || has_size_line {
            if schema.has_quoted_ids { FastPath::QuotedNumbers } else { FastPath::Numbers }
        } else {
            FastPath::Names
        };
        let matrix_dimensions = if let SizeLine::Matrix(size) = schema.size_line {
            Some(size.dimensions)
        } else {
            None
        };
        Self {
            file,
            schema,
            fast_path,
            endpoint_styles: styles,
            has_size_line,
            matrix_dimensions,
            rows: EdgeRowProcessor::new(layout, sink),
            stats: ParseStats::default(),
        }
    }
}
