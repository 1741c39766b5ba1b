//! The header and first rows of an existing table, read to decide whether an output may replace it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::formats::is_parquet;
use super::source::compression::Compression;
use super::text::fields::{Separator, TextRow};
use crate::util::formula::ESCAPE_PREFIX;

const PREVIEW_BYTES: u64 = 256 << 10;
/// Enough for the window of any file that the table writer compresses.
const DECODER_BYTES: u64 = 4 << 20;

/// The start of a file in a format that the table writer produces.
pub(crate) struct TablePreview {
    column_names: Vec<String>,
    /// The text below the header. It is empty for Parquet, whose footer names its writer.
    body: Vec<u8>,
    separator: Separator,
    is_truncated: bool,
}

/// A field with its quotes and its escape removed.
pub(crate) struct PreviewField {
    pub text: Vec<u8>,
    pub is_quoted: bool,
    /// Whether an apostrophe was removed from its start.
    pub was_escaped: bool,
}

impl TablePreview {
    /// `None` if the file is unreadable, or encoded as the table writer never does. Its contents
    /// decide, since 0.2.0 wrote plain CSV under some other extensions.
    pub fn read(path: &Path) -> Option<Self> {
        if is_parquet(path) {
            #[cfg(feature = "parquet")]
            return Some(Self {
                column_names: super::formats::parquet::read_table_writer_column_names(path)?,
                body: Vec::new(),
                separator: Separator::NONE,
                is_truncated: false,
            });
        }
        let mut file = BufReader::new(File::open(path).ok()?);
        let stream: Box<dyn Read> = match Compression::detect_from_signature(file.fill_buf().ok()?)
        {
            None => Box::new(file),
            Some(codec @ (Compression::Gzip | Compression::Zstd)) => {
                codec.create_decoder(file, DECODER_BYTES).ok()?
            }
            Some(_) => return None,
        };
        let mut text = Vec::new();
        stream.take(PREVIEW_BYTES).read_to_end(&mut text).ok()?;
        let is_truncated = text.len() as u64 == PREVIEW_BYTES;
        let body = text.split_off(memchr::memchr(b'\n', &text)? + 1);
        let header = str::from_utf8(&text).ok()?.trim_suffix('\n');
        let separator = if header.contains('\t') { b'\t' } else { b',' };
        let column_names = header.split(char::from(separator)).map(String::from).collect();
        Some(Self { column_names, body, separator: Separator(separator), is_truncated })
    }

    pub fn get_column_names(&self) -> Vec<&str> {
        self.column_names.iter().map(String::as_str).collect()
    }

    /// Whether each complete row has a field for each column, ends in LF, and meets `predicate`.
    pub fn all_rows(&self, mut predicate: impl FnMut(Vec<PreviewField>) -> bool) -> bool {
        let mut row = TextRow::default();
        while row.next_offset < self.body.len() {
            let is_split = row.split_fields(&self.body, row.next_offset, self.separator).is_ok();
            if self.is_truncated && (row.has_open_quote || row.next_offset >= self.body.len()) {
                break;
            }
            let fields = row.fields.iter().map(|field| PreviewField {
                text: field.unescape_text().into_owned(),
                is_quoted: field.quoted,
                was_escaped: field.quoted
                    && self
                        .body
                        .subslice_range(field.raw)
                        .is_some_and(|range| self.body[range.start - 1] == ESCAPE_PREFIX),
            });
            let is_valid = is_split
                && row.width == self.column_names.len()
                && self.body[..row.next_offset].ends_with(b"\n")
                && predicate(fields.collect());
            if !is_valid {
                return false;
            }
        }
        true
    }
}
