//! Splits one row into fields, handling quotes, padding and inline comments.

use super::lines::{
    BYTE_ORDER_MARK, count_lines, find_next_line, is_line_end, strip_inline_comment,
};
use super::{Field, Separator};
use crate::util::formula::unescape_cell;

/// Fields beyond this count are counted but not stored.
pub(in crate::input) const MAX_COLUMNS: usize = 4096;
const NO_BREAK_SPACE: &[u8] = b"\xc2\xa0";

/// A quoted field that is still open at the end of the text, or is malformed on a later line.
#[derive(Clone, Copy, Debug)]
pub(in crate::input) struct UnclosedQuoteError;

pub(in crate::input) const UNCLOSED_QUOTE_MESSAGE: &str =
    "a quote opens here and is never properly closed";

/// One row's fields. It is reused from row to row.
#[derive(Clone, Debug, Default)]
pub(in crate::input) struct TextRow<'t> {
    pub fields: Vec<Field<'t>>,
    /// The number of fields, including empty ones.
    pub width: usize,
    /// The number of fields up to the last non-empty one; 0 for a blank row.
    pub filled_width: usize,
    /// Where the next row starts.
    pub next_offset: usize,
    /// The number of lines that the row spans.
    pub line_count: u64,
    /// The text ended inside a quoted field, so more input could change the row.
    pub has_open_quote: bool,
}

impl<'t> TextRow<'t> {
    /// The field in `column`, or an empty one.
    #[inline]
    pub fn get_field(&self, column: usize) -> Field<'t> {
        self.fields.get(column).copied().unwrap_or_default()
    }

    /// Whether the row starts with two integers under any common separator, and so is not a title.
    pub fn starts_with_integer_pair(&self) -> bool {
        let words = self.fields.iter().flat_map(|field| field.split_words());
        words.take(2).filter(|word| word.is_integer()).count() == 2
    }

    pub fn is_all_integers(&self) -> bool {
        self.fields.iter().take(self.filled_width).all(|field| field.is_integer())
    }

    /// Its fields as a header's names.
    pub fn to_column_names(&self) -> Vec<Vec<u8>> {
        self.fields.iter().map(|field| field.unescape_text().into_owned()).collect()
    }

    /// Parses the row that starts at `offset`.
    #[inline]
    pub fn split_fields(
        &mut self,
        text: &'t [u8],
        mut offset: usize,
        separator: Separator,
    ) -> Result<(), UnclosedQuoteError> {
        let is_whitespace_separated = separator == Separator::WHITESPACE;
        self.fields.clear();
        self.width = 0;
        self.filled_width = 0;
        self.line_count = 1;
        self.has_open_quote = false;
        loop {
            offset = separator.skip_padding(text, offset);
            let first = text.get(offset).copied().unwrap_or(b'\n');
            if is_whitespace_separated
                && (is_line_end(first) || first == b'#' && self.is_inline_comment(&text[offset..]))
            {
                break;
            }
            let quoted = if first == b'"' {
                self.parse_quoted_field(text, offset, separator)?
            } else {
                None
            };
            let (mut field, end) = quoted.unwrap_or_else(|| {
                let end = separator.find_field_end(text, offset);
                (Field::from_unquoted(&text[offset..end]), end)
            });
            let mut has_inline_comment = false;
            if field.spans_lines {
                self.line_count += count_lines(field.raw);
            } else if !field.quoted {
                field.raw = trim_padding(field.raw);
                if let Some(number) = strip_inline_comment(field.raw) {
                    field.raw = number;
                    has_inline_comment = true;
                }
            }
            self.width += 1;
            if !field.raw.is_empty() {
                self.filled_width = self.width;
            }
            if self.width <= MAX_COLUMNS {
                self.fields.push(field);
            }
            offset = end;
            if has_inline_comment || text.get(offset).is_none_or(|&byte| is_line_end(byte)) {
                break;
            }
            offset += usize::from(!is_whitespace_separated);
        }
        self.next_offset = find_next_line(text, offset);
        Ok(())
    }

    /// Returns the quoted field that opens at `quote_offset` and its end offset, or `None` if that
    /// quote is a literal character of an unquoted name, as in `"Weird Al" Yankovic`.
    #[inline]
    fn parse_quoted_field(
        &mut self,
        text: &'t [u8],
        quote_offset: usize,
        separator: Separator,
    ) -> Result<Option<(Field<'t>, usize)>, UnclosedQuoteError> {
        let mut offset = quote_offset + 1;
        let mut escaped = false;
        let mut spans_lines = false;
        let mut has_tab = false;
        // Tab- and whitespace-separated files are rarely quoted, so there an unmatched quote is a
        // literal.
        let is_lenient = separator == Separator::TAB || separator == Separator::WHITESPACE;
        let handle_unclosed = |spans_lines: bool| {
            if spans_lines && !is_lenient { Err(UnclosedQuoteError) } else { Ok(None) }
        };
        loop {
            let is_special = |&byte: &u8| byte == b'"' || byte <= b'\r';
            let Some(index) = text[offset..].iter().position(is_special) else {
                self.has_open_quote = true;
                return handle_unclosed(true);
            };
            offset += index + 1;
            match text[offset - 1] {
                b'"' if text.get(offset) == Some(&b'"') => {
                    offset += 1;
                    escaped = true;
                }
                b'"' => break,
                byte => {
                    spans_lines |= is_line_end(byte);
                    has_tab |= byte == b'\t';
                }
            }
            // A tab in addition to a line terminator indicates that the quote extends into another
            // row.
            if is_lenient && spans_lines && (has_tab || separator == Separator::WHITESPACE) {
                return Ok(None);
            }
        }
        let end = if separator == Separator::WHITESPACE {
            offset
        } else {
            separator.skip_padding(text, offset)
        };
        if text.get(end).is_some_and(|&byte| !separator.is_field_terminator(byte)) {
            return handle_unclosed(spans_lines);
        }
        // The table writer quotes each name that it escapes. An unquoted `'@a'` is someone's own.
        let field = Field {
            raw: unescape_cell(&text[quote_offset + 1..offset - 1]),
            quoted: true,
            escaped,
            spans_lines,
        };
        Ok(Some((field, end)))
    }

    /// In whitespace-separated text, `#` starts a comment after the two endpoints, or earlier if it
    /// is a separate word.
    fn is_inline_comment(&self, remaining: &[u8]) -> bool {
        self.width >= 2 || remaining.get(1).is_none_or(u8::is_ascii_whitespace)
    }
}

#[inline(always)]
fn trim_padding(mut raw: &[u8]) -> &[u8] {
    loop {
        raw = match raw {
            [b' ' | b'\t', remaining @ ..] | [remaining @ .., b' ' | b'\t'] => remaining,
            [0xef, ..] if raw.starts_with(BYTE_ORDER_MARK) => &raw[BYTE_ORDER_MARK.len()..],
            [0xc2, ..] if raw.starts_with(NO_BREAK_SPACE) => &raw[NO_BREAK_SPACE.len()..],
            [remaining @ .., 0xc2, 0xa0] => remaining,
            _ => return raw,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_row(text: &str, separator: char) -> Result<Vec<String>, UnclosedQuoteError> {
        let mut row = TextRow::default();
        row.split_fields(text.as_bytes(), 0, Separator(separator as u8))?;
        Ok(row
            .fields
            .iter()
            .map(|field| String::from_utf8_lossy(&field.unescape_text()).into())
            .collect())
    }

    #[test]
    fn splits_rows_with_quotes_padding_and_comments() {
        let cases: [(&str, char, &[&str]); 11] = [
            ("  a \t b  \r\nc", ' ', &["a", "b"]),
            ("a b # c", ' ', &["a", "b"]),
            ("#a C# #c", ' ', &["#a", "C#"]),
            ("\"New York\" \"a\"\"b\"", ' ', &["New York", "a\"b"]),
            ("1, 2 ,", ',', &["1", "2", ""]),
            ("1,2 # a, b", ',', &["1", "2"]),
            ("\"a,\nb\" , \" c\"\nd", ',', &["a,\nb", " c"]),
            ("5\" disk,\"Weird Al\" Y", ',', &["5\" disk", "\"Weird Al\" Y"]),
            ("a\t\"two\nlines\"\tc", '\t', &["a", "two\nlines", "c"]),
            ("\"lone\tb\nc\"\td", '\t', &["\"lone", "b"]),
            ("\u{feff}a\u{a0};b", ';', &["a", "b"]),
        ];
        for (text, separator, fields) in cases {
            assert_eq!(split_row(text, separator).unwrap(), fields, "{text:?}");
        }
        assert!(split_row("a,\"b\nc,d\n", ',').is_err());
    }
}
