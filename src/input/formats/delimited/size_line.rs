//! A row of counts above the edges, which can be identified only after the remaining rows are read.

use super::declared_schema::DeclaredMetadata;
use crate::error::Result;
use crate::graph::Name;
use crate::input::text::fields::TextRow;
use crate::input::text::head::{FileHead, HeadRow, HeadRows};

/// Below this row count, an edge matches the count by coincidence too often to identify a size
/// line.
const MIN_CONCLUSIVE_ROWS: u64 = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum SizeLine {
    Absent,
    Matrix(MatrixSize),
    /// Numbers unlike the rows below; a size line if one of them counts those rows.
    Counts {
        line: u64,
        counts: Vec<u64>,
    },
    Ambiguous(AmbiguousFirstRow),
}

/// Matrix Market's size line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct MatrixSize {
    /// The numbers of rows and of columns.
    pub dimensions: [u64; 2],
    pub entry_count: u64,
    pub is_comment: bool,
}

/// Either an edge, or the counts of nodes and rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct AmbiguousFirstRow {
    /// The row, in case it is an edge.
    pub text: Vec<u8>,
    pub line: u64,
    pub endpoints: [u64; 2],
    row_count: u64,
    /// Whether words follow the numbers, as they do in no other row.
    has_words: bool,
}

/// The resolved meaning of an [`AmbiguousFirstRow`].
pub(super) enum FirstRowKind {
    Counts,
    Edge,
    AmbiguousEdge,
}

/// The plain decimals that `row` starts with.
fn parse_leading_counts(row: &TextRow<'_>) -> Vec<u64> {
    let to_number = |name| if let Name::Number(count) = name { Some(count) } else { None };
    row.fields.iter().map_while(|field| to_number(Name::new(field.raw))).collect()
}

impl SizeLine {
    /// The size line of a matrix whose first row that is not a comment is `first`.
    pub fn from_matrix(
        head: &FileHead<'_>,
        first: &HeadRow<'_>,
        declared: &DeclaredMetadata,
    ) -> Result<Self> {
        let counts = parse_leading_counts(first);
        // Some collections comment the size line out. The first row is then an entry within it.
        if let (&[rows, columns, entry_count], &[row, column, ..]) =
            (&declared.counts[..], &counts[..])
            && row <= rows
            && column <= columns
            && [row, column] != [rows, columns]
        {
            return Ok(Self::Matrix(MatrixSize {
                dimensions: [rows, columns],
                entry_count,
                is_comment: true,
            }));
        }
        match counts[..] {
            [rows, columns, entry_count] if first.filled_width == 3 => {
                Ok(Self::Matrix(MatrixSize {
                    dimensions: [rows, columns],
                    entry_count,
                    is_comment: false,
                }))
            }
            _ => Err(head.create_error(
                first.line,
                "expected Matrix Market's size line: rows, columns and entries",
            )),
        }
    }

    /// Classifies the first of `rows`, in a file without a header.
    pub fn from_rows(head: &FileHead<'_>, rows: &HeadRows<'_, '_>) -> Self {
        let [first, second, ..] = rows else { return Self::Absent };
        let below = &rows[1..];
        let counts = parse_leading_counts(first);
        let has_words = counts.len() < first.filled_width;
        let differs_from_body = second.filled_width >= 2
            && below.iter().all(|row| row.filled_width == second.filled_width)
            && first.filled_width != second.filled_width
            && first.width != second.width;
        if differs_from_body && !has_words && counts.len() <= 3 {
            return Self::Counts { line: first.line, counts };
        }
        let matches_body =
            !has_words && below.iter().all(|row| row.filled_width == first.filled_width);
        let may_be_counts = matches_body
            || differs_from_body && has_words && first.filled_width > second.filled_width;
        let (endpoints, row_count) = match counts[..] {
            _ if !may_be_counts || !below.iter().all(|row| row.starts_with_integers(2)) => {
                return Self::Absent;
            }
            [node_count, row_count] => ([node_count, row_count], row_count),
            [node_count, columns, row_count] if node_count == columns => {
                ([node_count, node_count], row_count)
            }
            _ => return Self::Absent,
        };
        let text = head.text[first.offset..first.next_offset].to_vec();
        Self::Ambiguous(AmbiguousFirstRow {
            text,
            line: first.line,
            endpoints,
            row_count,
            has_words,
        })
    }

    /// Whether the size line occupies a row that is not a comment.
    pub fn occupies_row(&self) -> bool {
        !matches!(self, Self::Absent | Self::Matrix(MatrixSize { is_comment: true, .. }))
    }
}

impl AmbiguousFirstRow {
    /// `max_id` is the maximum id in the `row_count` rows below, if all their ids are numeric.
    pub fn resolve_kind(&self, row_count: u64, max_id: Option<u64>) -> FirstRowKind {
        let [node_count, second] = self.endpoints;
        let matches_node_count =
            max_id.is_some_and(|id| (id..=id.saturating_add(1)).contains(&node_count));
        if self.row_count != row_count || !(matches_node_count || self.has_words) {
            FirstRowKind::Edge
        } else if self.has_words
            || row_count >= MIN_CONCLUSIVE_ROWS && (row_count > node_count || node_count == second)
        {
            FirstRowKind::Counts
        } else if row_count > 2 {
            FirstRowKind::AmbiguousEdge
        } else {
            FirstRowKind::Edge
        }
    }
}

/// Whether `counts` matches `row_count`, with each edge listed once or in both directions, or is a
/// node count of at least `max_id`.
pub(super) fn matches_counts(counts: &[u64], row_count: u64, max_id: u64) -> bool {
    let matches_row_count = |&count: &u64| {
        count == row_count || count == 2 * row_count || count.checked_mul(2) == Some(row_count)
    };
    counts.iter().any(matches_row_count) || matches!(counts, &[node_count] if node_count >= max_id)
}
