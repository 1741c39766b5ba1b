//! A table's first rows, and separator detection from them.

use super::blocks::ROW_TOO_LONG_MESSAGE;
use super::fields::{
    Field, Separator, TextRow, UNCLOSED_QUOTE_MESSAGE, find_next_line, is_comment, is_line_end,
    strip_comment_prefix,
};
use crate::error::{Error, Result};
use crate::input::source::stream::TextSource;
use crate::message::Message;

const MAX_ROWS: usize = 1000;
const MAX_FIELDS: usize = 1 << 16;
/// Titles and the header lie within this many rows of the top.
pub(in crate::input) const PREAMBLE_ROWS: usize = 20;

/// The start of a file's text.
#[derive(Clone, Copy)]
pub(in crate::input) struct FileHead<'t> {
    pub file: &'t str,
    /// Complete lines only.
    pub text: &'t [u8],
    pub is_entire_file: bool,
}

/// A row that is neither blank nor a comment.
#[derive(Clone, Debug)]
pub(in crate::input) struct HeadRow<'t> {
    pub row: TextRow<'t>,
    pub offset: usize,
    pub line: u64,
    /// The row starts with a comment prefix, so it is data only if it has the width of the data
    /// rows.
    pub has_comment_prefix: bool,
}

pub(in crate::input) type HeadRows<'a, 't> = [&'a HeadRow<'t>];

impl<'t> std::ops::Deref for HeadRow<'t> {
    type Target = TextRow<'t>;

    fn deref(&self) -> &TextRow<'t> {
        &self.row
    }
}

impl HeadRow<'_> {
    /// Whether its first `count` fields are integers.
    pub fn starts_with_integers(&self, count: usize) -> bool {
        (0..count).all(|column| self.get_field(column).is_integer())
    }
}

/// The first rows, split with one separator.
struct SplitRows<'t> {
    rows: Vec<HeadRow<'t>>,
    /// The line of a quote that is never closed, if the rows end there.
    unclosed_quote_line: Option<u64>,
}

impl<'t> FileHead<'t> {
    pub fn from_source(source: &'t TextSource<'_>) -> Result<Self> {
        let file = &source.name;
        let text = source.get_head();
        let is_entire_file = source.is_head_complete();
        let end = if is_entire_file {
            Some(text.len())
        } else {
            text.iter().rposition(|&byte| is_line_end(byte))
        };
        let end = end.ok_or_else(|| Error::new_input(file, Some(1), ROW_TOO_LONG_MESSAGE))?;
        Ok(Self { file, text: &text[..end], is_entire_file })
    }

    pub fn create_error(&self, line: impl Into<Option<u64>>, message: impl Into<Message>) -> Error {
        Error::new_input(self.file, line.into(), message)
    }

    fn split_rows(&self, separator: Separator) -> SplitRows<'t> {
        let mut rows = Vec::new();
        let mut row = TextRow::default();
        let mut offset = 0;
        let mut line = 1;
        let mut field_count = 0;
        let mut prefixed_row_count = 0;
        while offset < self.text.len()
            && rows.len() - prefixed_row_count < MAX_ROWS
            && field_count < MAX_FIELDS
        {
            let has_comment_prefix = strip_comment_prefix(&self.text[offset..]).is_some();
            let split = (!is_comment(&self.text[offset..], true))
                .then(|| row.split_fields(self.text, offset, separator));
            if split.is_some() && row.has_open_quote && !self.is_entire_file {
                break;
            }
            match split {
                Some(Ok(())) => {
                    if row.filled_width > 0
                        && !(has_comment_prefix && prefixed_row_count >= MAX_ROWS)
                    {
                        rows.push(HeadRow { row: row.clone(), offset, line, has_comment_prefix });
                        field_count += row.fields.len();
                        prefixed_row_count += usize::from(has_comment_prefix);
                    }
                    offset = row.next_offset;
                    line += row.line_count;
                }
                Some(Err(_)) if !has_comment_prefix => {
                    return SplitRows { rows, unclosed_quote_line: Some(line) };
                }
                _ => {
                    offset = find_next_line(self.text, offset);
                    line += 1;
                }
            }
        }
        SplitRows { rows, unclosed_quote_line: None }
    }

    /// Parses the first rows, including those with a comment prefix.
    pub fn parse_rows(&self, separator: Separator) -> Result<Vec<HeadRow<'t>>> {
        let split = self.split_rows(separator);
        split
            .unclosed_quote_line
            .map_or(Ok(split.rows), |line| Err(self.create_error(line, UNCLOSED_QUOTE_MESSAGE)))
    }

    /// Returns the first of tab, `;`, `|` and `,` that splits every data row, else whitespace. A
    /// separator has priority if it yields numeric endpoints or a row that `is_header` accepts.
    pub fn detect_separator(&self, is_header: fn(&TextRow<'_>) -> bool) -> Separator {
        let candidates = b"\t;|, ".map(Separator);
        let best = candidates.into_iter().rev().max_by_key(|&separator| {
            let split = self.split_rows(separator);
            let score = score_separator(&select_data_rows(&split.rows), separator, is_header);
            if split.unclosed_quote_line.is_some() {
                score.min(SeparatorScore::Majority)
            } else {
                score
            }
        });
        best.unwrap_or(Separator::WHITESPACE)
    }
}

/// Returns the rows without a comment prefix or, if there are none, those with one.
pub(in crate::input) fn select_data_rows<'a, 't>(rows: &'a [HeadRow<'t>]) -> Vec<&'a HeadRow<'t>> {
    let has_unprefixed_row = rows.iter().any(|row| !row.has_comment_prefix);
    rows.iter().filter(|row| row.has_comment_prefix != has_unprefixed_row).collect()
}

/// Returns the most frequent width, preferring widths of at least 2. Ties go to the last row.
pub(in crate::input) fn compute_modal_width(rows: &HeadRows<'_, '_>) -> usize {
    let mut counts = std::collections::HashMap::<usize, usize>::new();
    rows.iter().for_each(|row| *counts.entry(row.width).or_default() += 1);
    rows.iter().map(|row| row.width).max_by_key(|width| (*width >= 2, counts[width])).unwrap_or(0)
}

/// How well a separator explains the first rows, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum SeparatorScore {
    None,
    /// Whitespace is the fallback.
    Fallback,
    /// It splits the majority of rows; the others will be errors.
    Majority,
    /// It splits every row below some titles.
    BelowTitles,
    /// It splits every row.
    AllRows,
    /// The endpoints are numeric, are followed by NetworkX attributes or a decimal comma, or are
    /// named by a header.
    Confirmed,
}

fn score_separator(
    rows: &[&HeadRow<'_>],
    separator: Separator,
    is_header: fn(&TextRow<'_>) -> bool,
) -> SeparatorScore {
    // A split inside another dialect's quotes leaves two fields, each with an odd number of quotes.
    let has_odd_quote = |field: &&Field<'_>| {
        !field.quoted && field.raw.iter().filter(|&&byte| byte == b'"').count() % 2 == 1
    };
    let is_split =
        |row: &&HeadRow<'_>| row.width >= 2 && row.fields.iter().filter(has_odd_quote).count() < 2;
    let is_whitespace = separator == Separator::WHITESPACE;
    let Some(first) = rows.iter().position(is_split) else {
        return if is_whitespace { SeparatorScore::Fallback } else { SeparatorScore::None };
    };
    let (titles, table) = rows.split_at(first);
    let are_titles =
        first < PREAMBLE_ROWS && !titles.iter().any(|row| row.starts_with_integer_pair());
    let split_row_count = table.iter().filter(|row| is_split(row)).count();
    let below_preamble = &table[(table.len() / 2).min(PREAMBLE_ROWS)..];
    // An empty cell must not favour whitespace, which would shift the next cell into its column.
    let is_numbered = |row: &&HeadRow<'_>| {
        is_split(row)
            && [0, 1]
                .map(|column| row.get_field(column))
                .iter()
                .all(|endpoint| endpoint.is_integer() || endpoint.raw.is_empty())
    };
    let has_attributes = |row: &&HeadRow<'_>| {
        let third = row.get_field(2);
        is_whitespace
            && (third.raw.starts_with(b"{") || third.is_number() && third.raw.contains(&b','))
    };
    let starts_with_header = |pair: &[&HeadRow<'_>]| {
        let has_matching_width = if is_whitespace {
            pair[0].width.abs_diff(pair[1].width) <= 1
        } else {
            is_split(&pair[1])
        };
        has_matching_width && is_header(pair[0])
    };
    let is_confirmed = below_preamble.iter().all(is_numbered)
        || below_preamble.iter().all(has_attributes)
        || table.windows(2).take(PREAMBLE_ROWS).any(starts_with_header);
    let splits_two_thirds = 3 * split_row_count >= 2 * rows.len();
    let splits_half = 2 * split_row_count == rows.len();
    if is_confirmed && are_titles {
        SeparatorScore::Confirmed
    } else if is_whitespace {
        SeparatorScore::Fallback
    } else if split_row_count == rows.len() {
        SeparatorScore::AllRows
    } else if split_row_count == table.len() && first < split_row_count && are_titles {
        SeparatorScore::BelowTitles
    } else if splits_two_thirds || splits_half && is_numbered(&rows[0]) {
        SeparatorScore::Majority
    } else {
        SeparatorScore::None
    }
}
