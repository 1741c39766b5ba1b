//! Parsing any one row, and describing what is wrong with it.

use std::borrow::Cow;

use super::state::EdgeParser;
use crate::input::Cell;
use crate::input::records::{ENDPOINT_NAMES, RowError, append_skip_hint};
use crate::input::text::fields::{
    Separator, TextRow, UNCLOSED_QUOTE_MESSAGE, find_next_line, is_comment, strip_comment_prefix,
};
use crate::util::text::truncate_for_display;

impl EdgeParser<'_> {
    /// The general path: splits the row at `offset` into `row`, and processes it unless it is
    /// blank, a comment or a repeated header.
    #[inline(always)]
    pub(super) fn parse_general_row<'t>(
        &mut self,
        text: &'t [u8],
        offset: usize,
        row: &mut TextRow<'t>,
    ) -> Result<(), RowError> {
        let schema = self.schema;
        let separator = schema.body.separator;
        let has_comment_prefix = strip_comment_prefix(&text[offset..]).is_some();
        let is_comment =
            has_comment_prefix && is_comment(&text[offset..], schema.body.allows_comment_prefix);
        let is_split = !is_comment && row.split_fields(text, offset, separator).is_ok();
        if has_comment_prefix
            && !(is_split && row.filled_width >= 2 && schema.widths.matches_width(row))
        {
            row.next_offset = find_next_line(text, offset);
            row.line_count = 1;
            return Ok(());
        }
        // In a numeric file, a row may have spaces where the others have a tab.
        let has_spaces_for_tab =
            row.width == 1 && separator == Separator::TAB && !schema.body.allows_comment_prefix;
        if !is_split
            || has_spaces_for_tab && row.split_fields(text, offset, Separator::WHITESPACE).is_err()
        {
            return Err(RowError::Invalid(UNCLOSED_QUOTE_MESSAGE.into()));
        }
        if row.filled_width == 0 {
            return Ok(());
        }
        if schema.header.as_ref().is_some_and(|header| header.is_repeated_by(row)) {
            self.stats.repeated_header_count += 1;
            return Ok(());
        }
        let line = &text[offset..row.next_offset];
        if !schema.widths.matches_width(row) {
            self.check_irregular_row(row, line)?;
        }
        let is_edge =
            self.process_row(row).map_err(|error| self.add_line_context(error, row, line))?;
        self.stats.prefixed_row_count += u64::from(has_comment_prefix && is_edge);
        self.check_ids(row, is_edge).map_err(RowError::from)
    }

    #[inline(always)]
    fn process_row(&mut self, row: &TextRow<'_>) -> Result<bool, RowError> {
        let schema = self.schema;
        let mut unescaped = Vec::new();
        if row.fields.iter().any(|field| field.escaped) {
            unescaped = row
                .fields
                .iter()
                .map(|field| field.unescape_text())
                .collect::<Vec<Cow<'_, [u8]>>>();
        }
        self.rows.process_row(
            #[inline(always)]
            |column| match schema.styles.get(column) {
                Some(&style) => {
                    let field = row.get_field(column);
                    field.to_cell(unescaped.get(column).map_or(field.raw, |text| text), style)
                }
                None => Cell::Text(&schema.partition_values[column - schema.styles.len()]),
            },
        )
    }

    /// Rejects a `row` whose width differs from the others', unless its endpoints are unambiguous.
    #[cold]
    fn check_irregular_row(&self, row: &TextRow<'_>, line: &[u8]) -> Result<(), RowError> {
        let schema = self.schema;
        // In whitespace-separated text, an empty endpoint produces no field.
        let may_omit_endpoint =
            schema.layout.skips_missing && schema.body.separator == Separator::WHITESPACE;
        if row.width == 1 && !may_omit_endpoint {
            return Err(format!(
                "\"{}\" has one field, but an edge needs a source and a target (separator: {})",
                truncate_for_display(line.trim_ascii()),
                schema.body.separator.to_display_name()
            )
            .into());
        }
        let is_missing_endpoint = row.filled_width <= *schema.widths.expected.end()
            && schema
                .layout
                .endpoints
                .iter()
                .any(|&endpoint| row.get_field(endpoint).raw.is_empty());
        if is_missing_endpoint || schema.widths.allows_irregular_row(row, schema.layout.endpoints) {
            return Ok(());
        }
        Err(RowError::Invalid(schema.widths.format_width_error(row, line)))
    }

    /// Adds the row's text to a missing-endpoint `error`.
    #[cold]
    fn add_line_context(&self, error: RowError, row: &TextRow<'_>, line: &[u8]) -> RowError {
        let RowError::MissingEndpoint(endpoint) = error else { return error };
        let column = self.schema.layout.endpoints[endpoint];
        let cause = match row.get_field(column).raw {
            [] => format!(
                "\"{}\" has no {} in column {} (separator: {})",
                truncate_for_display(line.trim_ascii()),
                ENDPOINT_NAMES[endpoint],
                column + 1,
                self.schema.body.separator.to_display_name()
            ),
            literal @ [b'\\', ..] => {
                format!(
                    "\"{}\" is a database's literal for a missing value",
                    truncate_for_display(literal)
                )
            }
            literal => format!(
                "\"{}\" among numbered nodes is a missing value",
                truncate_for_display(literal)
            ),
        };
        RowError::Invalid(append_skip_hint(cause))
    }
}
