//! The allowed field counts of an edge list's rows, and the error for other counts.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::size_line::SizeLine;
use crate::error::Result;
use crate::input::schema::header::TableHeader;
use crate::input::text::fields::{Separator, TextRow};
use crate::input::text::head::{FileHead, HeadRow, HeadRows, compute_modal_width};
use crate::input::{Format, ReadOptions};
use crate::message::{Message, Setting, message};
use crate::util::text::{format_count, truncate_for_display};

/// How wide a row may be.
#[derive(Debug)]
pub(super) struct RowWidthPolicy {
    /// A row has at least `start` fields, and at most `end` that are not empty.
    pub expected: RangeInclusive<usize>,
    tolerance: WidthTolerance,
    pub separator: Separator,
    /// Whether the first rows contain nothing but integers.
    all_integers: bool,
    /// The format to suggest if the rows have varying widths.
    lists_format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum WidthTolerance {
    None,
    /// Trailing cells may be omitted under a header.
    Shorter,
    /// The user selected the endpoint columns, so the other columns may vary.
    Any,
}

impl RowWidthPolicy {
    pub fn from_rows(
        rows: &HeadRows<'_, '_>,
        header: Option<&TableHeader>,
        min_width: usize,
        separator: Separator,
        size_line: &SizeLine,
        options: &ReadOptions,
    ) -> Self {
        let header_row = header.filter(|header| !header.is_comment());
        let header_width = header_row.map_or_default(|header| header.names.len());
        // Rows may be wider than their header only if all are; else a name contains the separator.
        let width = if rows.iter().any(|row| row.width == header_width) {
            header_width
        } else {
            compute_modal_width(rows)
        }
        .max(min_width);
        let filled_width =
            rows.iter().filter(|row| row.width == width).map(|row| row.filled_width).max();
        Self {
            expected: filled_width.unwrap_or(width).max(min_width)..=width.max(header_width),
            tolerance: match (&options.columns, header_row) {
                (Some(_), _) => WidthTolerance::Any,
                (None, Some(_)) => WidthTolerance::Shorter,
                (None, None) => WidthTolerance::None,
            },
            separator,
            all_integers: rows.iter().all(|row| row.is_all_integers()),
            lists_format: match size_line {
                SizeLine::Counts { .. } => Format::Metis,
                _ if has_relations(rows) => Format::Sif,
                _ => Format::Adjlist,
            },
        }
    }

    /// Whether `row` is as wide as the data.
    #[inline]
    pub fn matches_width(&self, row: &TextRow<'_>) -> bool {
        row.width >= *self.expected.start() && row.filled_width <= *self.expected.end()
    }

    /// Whether `endpoints` are unambiguous in `row`, although its width differs from the others'.
    pub fn allows_irregular_row(&self, row: &TextRow<'_>, endpoints: [usize; 2]) -> bool {
        let could_be_neighbours = row.is_all_integers() && self.all_integers;
        match self.tolerance {
            WidthTolerance::Any => true,
            WidthTolerance::Shorter if row.filled_width <= *self.expected.end() => true,
            _ if endpoints != [0, 1] => false,
            _ => {
                endpoints.iter().all(|&endpoint| row.get_field(endpoint).is_integer())
                    && !could_be_neighbours
                    || row.get_field(2).raw.starts_with(b"{")
            }
        }
    }

    /// Rejects `rows` of varying widths, for which no inferred endpoint columns would be correct.
    pub fn reject_adjacency_lists(
        &self,
        head: &FileHead<'_>,
        rows: &HeadRows<'_, '_>,
    ) -> Result<()> {
        let is_irregular = |row: &&&HeadRow<'_>| {
            let is_isolated_node = row.filled_width == 1 && self.lists_format == Format::Sif;
            is_isolated_node
                || row.filled_width >= 2
                    && !self.matches_width(row)
                    && !self.allows_irregular_row(row, [0, 1])
        };
        match rows.iter().find(is_irregular).filter(|_| *self.expected.end() > 2) {
            Some(row) => Err(head.create_error(
                row.line,
                self.format_width_error(row, &head.text[row.offset..row.next_offset]),
            )),
            None => Ok(()),
        }
    }

    /// The error message for a `row` of the wrong width, whose text is `line`.
    #[cold]
    pub fn format_width_error(&self, row: &TextRow<'_>, line: &[u8]) -> Message {
        let cause = format!(
            "\"{}\" has {}, but other rows have {} (separator: {}). ",
            truncate_for_display(line.trim_ascii()),
            format_count(row.filled_width as u64, "field"),
            self.expected.end(),
            self.separator.to_display_name(),
        );
        let format_setting = self.lists_format.to_setting();
        match self.lists_format {
            Format::Sif => message![
                cause,
                "If a row is a source, a relation and any number of targets, give ",
                format_setting
            ],
            _ if row.is_all_integers() => message![
                cause,
                "If the rows are adjacency lists, give ",
                format_setting,
                "; if they are edges with further values, ",
                Setting::COLUMNS.with_value("1,2")
            ],
            _ => message![
                cause,
                "A name that contains the separator needs quotes, or another ",
                Setting::DELIMITER,
                ". If the rows are adjacency lists, give ",
                format_setting
            ],
        }
    }
}

/// Whether the second column contains no node of the first, while the third does, as in
/// `a knows b`.
fn has_relations(rows: &HeadRows<'_, '_>) -> bool {
    let collect_column =
        |index: usize| HashSet::<_>::from_iter(rows.iter().map(|row| row.get_field(index).raw));
    let sources = collect_column(0);
    collect_column(1).is_disjoint(&sources) && !collect_column(2).is_disjoint(&sources)
}
