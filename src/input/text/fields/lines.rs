//! Detection of line terminators and comment lines.

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// Spreadsheet error values. A row that starts with one is not a comment.
pub(super) const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];

#[inline(always)]
pub(in crate::input) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Returns the start of the line after the one that contains `offset`.
#[inline]
pub(in crate::input) fn find_next_line(text: &[u8], offset: usize) -> usize {
    let end = match text.get(offset) {
        Some(&byte) if is_line_end(byte) => Some(offset),
        _ => memchr::memchr2(b'\n', b'\r', &text[offset..]).map(|index| offset + index),
    };
    end.map_or(text.len(), |end| end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}

/// Returns the text after the comment prefix of `line`, or `None` if it has no such prefix.
#[inline]
pub(in crate::input) fn strip_comment_prefix(line: &[u8]) -> Option<&[u8]> {
    match trim_line_start(line) {
        line @ [b'#', b'A'..=b'Z', ..]
            if SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error.as_bytes())) =>
        {
            None
        }
        line @ [b'-' | b'+' | b'=' | b'|' | b':' | b'(', ..] if is_table_decoration(line) => {
            Some(&[])
        }
        [b'`', b'`', b'`', ..] => Some(&[]),
        [b'#' | b'%', suffix @ ..] | [b'/', b'/', suffix @ ..] => Some(suffix),
        _ => None,
    }
}

/// Whether `line` is a table's horizontal rule or psql's row count. Both are treated as comments.
fn is_table_decoration(line: &[u8]) -> bool {
    let is_at_line_end = |suffix: &[u8]| suffix.first().is_none_or(|&byte| is_line_end(byte));
    if let [b'(', count @ ..] = line {
        let words = &count[count.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
        return words
            .strip_prefix(b" rows)")
            .or(words.strip_prefix(b" row)"))
            .is_some_and(is_at_line_end);
    }
    let (rule, suffix) =
        line.split_at(line.iter().take_while(|byte| b"-+=|: \t".contains(byte)).count());
    is_at_line_end(suffix) && rule.windows(3).any(|window| window == b"---" || window == b"===")
}

#[inline(always)]
fn trim_line_start(mut line: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', suffix @ ..] | [0xef, 0xbb, 0xbf, suffix @ ..] = line {
        line = suffix;
    }
    line
}

/// Whether `line` is a comment regardless of its fields. With `allows_comment_prefix`, `#rust` may
/// be a name.
#[inline]
pub(in crate::input) fn is_comment(line: &[u8], allows_comment_prefix: bool) -> bool {
    strip_comment_prefix(line).is_some_and(|suffix| {
        !allows_comment_prefix || suffix.first().is_none_or(u8::is_ascii_whitespace)
    })
}

/// Counts the line terminators in `text`.
pub(in crate::input) fn count_lines(text: &[u8]) -> u64 {
    let terminators = memchr::memchr2_iter(b'\n', b'\r', text);
    terminators.filter(|&end| !text[end..].starts_with(b"\r\n")).count() as u64
}

/// Returns the number in a field such as `3 # a comment`. The inline comment terminates the row.
#[inline(always)]
pub(super) fn strip_inline_comment(raw: &[u8]) -> Option<&[u8]> {
    let digit_count = raw.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match &raw[digit_count..] {
        suffix @ [b' ' | b'\t', ..]
            if digit_count > 0 && suffix.trim_ascii_start().starts_with(b"# ") =>
        {
            Some(&raw[..digit_count])
        }
        _ => None,
    }
}
