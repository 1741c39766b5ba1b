//! Detecting the partial last line that an interrupted append leaves in a file of results.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use memchr::memmem;
use serde::de::IgnoredAny;

/// How much of the file's end is examined. A history's line takes under 10 KiB.
const MAX_TAIL_BYTES: u64 = 256 << 10;
const RESULT_PREFIX: &[u8] = b"{\"schema\":";
const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();

/// The bytes from the start of a torn last line to the end of `file`, if it has such a line.
///
/// A torn line is truncated, or has NUL bytes where the file system extended the file but lost the
/// data. Any other invalid line is not torn, and is left for the reader to reject.
pub(crate) fn find_torn_line(file: &File) -> io::Result<Option<Range<u64>>> {
    let length = file.metadata()?.len();
    if length == 0 || is_utf16(file)? {
        return Ok(None);
    }
    let tail_offset = length.saturating_sub(MAX_TAIL_BYTES);
    let mut tail = vec![0; (length - tail_offset) as usize];
    file.read_exact_at(&mut tail, tail_offset)?;
    // At 0 in a partial tail, the line may have started earlier.
    let start = find_torn_start(&tail).filter(|&start| start > 0 || tail_offset == 0);
    Ok(start.map(|start| tail_offset + start as u64..length))
}

/// Whether `file` starts with a UTF-16 byte order mark.
pub(crate) fn is_utf16(file: &File) -> io::Result<bool> {
    let mut start = [0; 2];
    file.read_at(&mut start, 0)?;
    Ok(matches!(start, [0xff, 0xfe] | [0xfe, 0xff]))
}

fn find_torn_start(text: &[u8]) -> Option<usize> {
    let is_content = |byte: &u8| *byte != 0 && !byte.is_ascii_whitespace();
    let line_end = text.iter().rposition(is_content).map_or(0, |index| index + 1);
    let text_start = if text.starts_with(UTF8_BOM) { UTF8_BOM.len() } else { 0 };
    let line_start = memchr::memrchr(b'\n', &text[..line_end]).map_or(text_start, |end| end + 1);
    let is_first_line = text[text_start..line_start].trim_ascii().is_empty();
    if is_torn(&text[line_start..line_end], is_first_line) {
        return Some(line_start);
    }
    memchr::memchr(0, &text[line_end..]).map(|index| line_end + index)
}

fn is_torn(line: &[u8], is_first_line: bool) -> bool {
    // With no earlier line, only the prefix shows that the file holds results at all.
    let starts_as_result = match line {
        [] => false,
        _ if is_first_line => line.starts_with(RESULT_PREFIX) || RESULT_PREFIX.starts_with(line),
        [first, ..] => matches!(first, b'{' | 0),
    };
    // A shell's `>>` may have appended a whole result to a torn one.
    if !starts_as_result || memmem::find(&line[1..], RESULT_PREFIX).is_some() {
        return false;
    }
    // A truncated number is reported as invalid, at the line's last byte.
    let is_truncated = |error: serde_json::Error| error.is_eof() || error.column() >= line.len();
    let mut values = serde_json::Deserializer::from_slice(line).into_iter::<IgnoredAny>();
    line.contains(&0) || values.next().is_some_and(|value| value.is_err_and(is_truncated))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &[u8] =
        "{\"schema\":1,\"a\":[-1.5e-7,true,null],\"é\":{\"b\":\"\\u007f} \"}}\n".as_bytes();

    #[test]
    fn detects_every_truncation_with_any_padding() {
        for earlier in [&b""[..], UTF8_BOM, LINE] {
            for length in 1..LINE.len() - 1 {
                for padding in [&b""[..], b"\n", b"\r\n\n", b"\0\0\0", b"\0\n"] {
                    let text = [earlier, &LINE[..length], padding].concat();
                    assert_eq!(
                        find_torn_start(&text),
                        Some(earlier.len()),
                        "{}",
                        text.escape_ascii()
                    );
                }
            }
        }
    }

    #[test]
    fn lost_blocks_are_torn_and_a_complete_line_is_kept() {
        let unterminated = LINE.trim_ascii_end();
        assert_eq!(find_torn_start(&[LINE, b"\0\0"].concat()), Some(LINE.len()));
        assert_eq!(find_torn_start(&[LINE, b"\0\0", &LINE[20..]].concat()), Some(LINE.len()));
        assert_eq!(find_torn_start(&[unterminated, b"\0"].concat()), Some(unterminated.len()));
        assert_eq!(find_torn_start(b"\0\0"), Some(0));
    }

    #[test]
    fn other_content_is_not_torn() {
        let unterminated = LINE.trim_ascii_end();
        let texts: [&[&[u8]]; 8] = [
            &[LINE],
            &[unterminated],
            &[unterminated, b"x"],
            &[LINE, b"# a comment"],
            &[LINE, b"{\"schema\":1,,\"a\":2}\n"],
            &[LINE, &LINE[..17], b"\0", LINE],
            &[b"{\"nodes\":[1,"],
            &[b"\0binary"],
        ];
        for text in texts.map(<[_]>::concat) {
            assert_eq!(find_torn_start(&text), None, "{}", text.escape_ascii());
        }
    }
}
