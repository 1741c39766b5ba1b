//! Splits text into lines, rows and fields. A row ends at LF, CRLF or CR.

mod field;
mod lines;
mod row;
mod separator;

pub(in crate::input) use field::{ColumnStyle, Field};
pub(in crate::input) use lines::{
    count_lines, find_next_line, is_comment, is_line_end, strip_comment_prefix,
};
pub(in crate::input) use row::{MAX_COLUMNS, TextRow, UNCLOSED_QUOTE_MESSAGE, UnclosedQuoteError};
pub(in crate::input) use separator::Separator;
