//! Encodes cells as CSV or TSV that reads back to the same names, and compresses it.

use std::io::Read;

use super::CellValue;
use crate::error::{Error, Result};
use crate::filesystem::extension::Codec;
use crate::graph::Name;
use crate::util::formula::{ESCAPE_PREFIX, is_escaped, needs_escape};

#[derive(Clone, Copy)]
pub(super) struct TextFormat {
    pub separator: u8,
    pub codec: Option<Codec>,
    /// Whether names that a spreadsheet would evaluate get an apostrophe.
    pub escapes_formulas: bool,
}

impl TextFormat {
    /// Appends `value` and a separator.
    #[inline(always)]
    pub fn append_cell(self, value: CellValue<'_>, text: &mut Vec<u8>) -> Result<()> {
        match value {
            CellValue::Name(Name::Text(name)) => self.append_name(name, text)?,
            CellValue::Name(Name::Number(number)) | CellValue::Integer(number) => {
                Name::Number(number).append_to(text)
            }
            CellValue::Keyword(keyword) => text.extend_from_slice(keyword.as_bytes()),
            CellValue::Float(value) => {
                // The digits are those of the JSON result. Writing to a vector cannot fail.
                if let Some(value) = value.filter(|value| value.is_finite()) {
                    let _ = serde_json::to_writer(&mut *text, &value);
                }
            }
            CellValue::Boolean(value) => {
                text.extend_from_slice(if value { b"true" } else { b"false" })
            }
        }
        text.push(self.separator);
        Ok(())
    }

    fn append_name(self, name: &[u8], text: &mut Vec<u8>) -> Result<()> {
        // Every formula needs quotes, so most names are not tested for one.
        if !needs_quotes(name) {
            text.extend_from_slice(name);
            return Ok(());
        }
        if self.separator == b'\t' && name.contains(&b'\t') {
            return Err(Error::new_unsupported("a name holds a tab, so write this graph as .csv"));
        }
        // The readers unescape only quoted fields, so without quotes this name reads back exactly.
        if !self.escapes_formulas && is_escaped(name) && self.can_omit_quotes(name) {
            text.extend_from_slice(name);
            return Ok(());
        }
        text.push(b'"');
        text.extend((self.escapes_formulas && needs_escape(name)).then_some(ESCAPE_PREFIX));
        for part in name.split_inclusive(|&byte| byte == b'"') {
            text.extend_from_slice(part);
            text.extend(part.last().filter(|&&byte| byte == b'"'));
        }
        text.push(b'"');
        Ok(())
    }

    fn can_omit_quotes(self, name: &[u8]) -> bool {
        name.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'"' && byte != self.separator)
    }

    /// Compresses `text` as a member of its own, so that several threads can compress at once.
    pub fn compress_chunk(self, text: &mut Vec<u8>) -> Result<()> {
        let mut member = Vec::new();
        let result = match self.codec {
            None => return Ok(()),
            Some(Codec::Gzip) => {
                flate2::bufread::GzEncoder::new(&text[..], flate2::Compression::new(3))
                    .read_to_end(&mut member)
                    .map(drop)
            }
            Some(Codec::Zstd) => zstd::bulk::compress(text, 1).map(|bytes| member = bytes),
        };
        *text = member;
        result.map_err(|source| Error::Io { action: "compress".into(), source })
    }
}

/// Whether some reader could take the unquoted `name` for anything but that name.
#[inline]
pub(crate) fn needs_quotes(name: &[u8]) -> bool {
    // A0 and BB are bytes of the no-break space and the byte-order mark, which readers may trim.
    let is_plain = |byte: &u8| {
        byte.is_ascii_alphanumeric()
            || b"_-.%/".contains(byte)
            || !byte.is_ascii() && !b"\xa0\xbb".contains(byte)
    };
    let is_word = |word: &str| name.eq_ignore_ascii_case(word.as_bytes());
    let is_special = match name {
        // It could start a comment.
        [b'%' | b'/', ..] => true,
        [b'-', ..] if needs_escape(name) => true,
        // It could be read as a fraction, or as a rule such as `---`.
        [b'0'..=b'9' | b'.' | b'-', ..] => {
            name.contains(&b'.') || !name.iter().any(u8::is_ascii_alphanumeric)
        }
        // It could be read as a header, or as a missing value.
        _ => ["source", "id", "na", "n/a", "nan", "null", "none", "inf", "infinity"]
            .into_iter()
            .any(is_word),
    };
    is_special || !name.iter().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_quoted_and_escaped_as_needed() {
        let cases = [
            ("=1+1", "\"'=1+1\"", "\"=1+1\""),
            ("-a-b", "\"'-a-b\"", "\"-a-b\""),
            ("'=1", "\"''=1\"", "'=1"),
            ("'tis", "\"'tis\"", "\"'tis\""),
            ("-12", "-12", "-12"),
            ("a,\"b", "\"a,\"\"b\"", "\"a,\"\"b\""),
            ("a;=b", "\"a;=b\"", "\"a;=b\""),
        ];
        for (name, escaped, exact) in cases {
            for (escapes_formulas, expected) in [(true, escaped), (false, exact)] {
                let format = TextFormat { separator: b',', codec: None, escapes_formulas };
                let mut text = Vec::new();
                format.append_cell(CellValue::Name(Name::new(name.as_bytes())), &mut text).unwrap();
                assert_eq!(String::from_utf8(text).unwrap(), format!("{expected},"));
            }
        }
    }
}
