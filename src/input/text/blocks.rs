//! Splits a text stream into blocks of complete rows, and parses them in parallel.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::fields::{
    Separator, TextRow, UnclosedQuoteError, find_next_line, is_comment, is_line_end,
};
use crate::error::{Error, Result};
use crate::input::source::stream::{MAX_ROW_BYTES, TextSource};
use crate::runtime::Job;

pub(in crate::input) const BLOCK_BYTES: usize = 1 << 18;

pub(in crate::input) const ROW_TOO_LONG_MESSAGE: &str =
    "the row is longer than the limit of 1 MiB: it is not an edge list, or a quote is never closed";

/// Reads a delimited text table in blocks of complete rows.
pub(in crate::input) struct BlockReader<'j> {
    source: TextSource<'j>,
    body: TableBody,
    /// The approximate length of a block.
    block_bytes: usize,
    /// The incomplete row at the end of the previous block.
    partial_row: Vec<u8>,
}

/// The start position of a table's data rows, and the syntax that delimits them.
#[derive(Clone, Copy, Debug)]
pub(in crate::input) struct TableBody {
    pub offset: usize,
    pub line: u64,
    pub separator: Separator,
    /// Whether a line that starts with a comment prefix can be data.
    pub allows_comment_prefix: bool,
}

impl<'j> BlockReader<'j> {
    pub fn new(mut source: TextSource<'j>, body: TableBody, block_bytes: usize) -> Self {
        source.seek_in_head(body.offset);
        Self { source, body, block_bytes, partial_row: Vec::new() }
    }

    /// Parses the body's blocks on `thread_count` threads, and returns each thread's state.
    ///
    /// `parse` returns the line count of its block. Line numbers in its errors are 0-based within
    /// the block.
    pub fn parse_blocks<S: Send>(
        mut self,
        job: &Job,
        thread_count: usize,
        new_state: impl Fn() -> S + Sync,
        parse: impl Fn(&mut S, &[u8]) -> Result<u64> + Sync,
    ) -> Result<Vec<S>> {
        let buffer_pool = Mutex::new(Vec::<Vec<u8>>::new());
        let lines = Mutex::new(LineCounter {
            block_count: 0,
            line_count: self.body.line,
            out_of_order: BTreeMap::new(),
        });
        let mut has_failed = false;
        let blocks = std::iter::from_fn(|| {
            let mut buffer = buffer_pool.lock().unwrap().pop().unwrap_or_default();
            let len = if has_failed { Ok(0) } else { self.read_block(&mut buffer) };
            has_failed = len.is_err();
            (!matches!(len, Ok(0))).then_some((buffer, len))
        });
        let outcome = job.for_each_parallel(
            thread_count,
            blocks.enumerate(),
            new_state,
            |state, (index, (buffer, len))| {
                let line_count = parse(state, &buffer[..len?])?;
                lines.lock().unwrap().add_block(index, line_count);
                buffer_pool.lock().unwrap().push(buffer);
                Ok(())
            },
        );
        // Every block before the earliest failure has been counted, and none after it.
        outcome.map_err(|mut error| {
            if let Error::Input { line: Some(line), .. } = &mut error {
                *line += lines.into_inner().unwrap().line_count;
            }
            error
        })
    }

    /// Reads complete rows into the start of `buffer`, and returns their length: 0 at the end of
    /// input.
    fn read_block(&mut self, buffer: &mut Vec<u8>) -> Result<usize> {
        let mut filled_len = self.partial_row.len();
        let mut requested_len = (filled_len + self.block_bytes).min(MAX_ROW_BYTES + 1);
        buffer.resize(buffer.len().max(requested_len), 0);
        buffer[..filled_len].copy_from_slice(&self.partial_row);
        self.partial_row.clear();
        loop {
            filled_len += self.source.fill_buffer(&mut buffer[filled_len..requested_len])?;
            if filled_len < requested_len {
                return Ok(filled_len);
            }
            match find_last_row_end(&buffer[..filled_len], self.body) {
                0 if requested_len > MAX_ROW_BYTES => {
                    return Err(Error::new_input(&self.source.name, Some(0), ROW_TOO_LONG_MESSAGE));
                }
                0 => requested_len = (2 * requested_len).min(MAX_ROW_BYTES + 1),
                end => {
                    self.partial_row.extend_from_slice(&buffer[end..filled_len]);
                    return Ok(end);
                }
            }
            buffer.resize(buffer.len().max(requested_len), 0);
        }
    }
}

/// Sums the line counts of the contiguous prefix of finished blocks.
struct LineCounter {
    block_count: usize,
    line_count: u64,
    out_of_order: BTreeMap<usize, u64>,
}

impl LineCounter {
    fn add_block(&mut self, block: usize, lines: u64) {
        self.out_of_order.insert(block, lines);
        while let Some(lines) = self.out_of_order.remove(&self.block_count) {
            self.block_count += 1;
            self.line_count += lines;
        }
    }
}

/// Returns the end offset of the last row in `text` that is certainly complete, or 0. `text` must
/// start at a row boundary.
fn find_last_row_end(text: &[u8], body: TableBody) -> usize {
    // A final CR may be half of a CRLF.
    let text = text.trim_suffix(b"\r");
    let end = memchr::memrchr2(b'\n', b'\r', text).map_or_default(|index| index + 1);
    if !may_be_inside_quotes(&text[..end], body.separator) {
        return end;
    }
    let (text, mut row, mut offset) = (&text[..end], TextRow::default(), 0);
    while offset < end {
        if is_comment(&text[offset..], body.allows_comment_prefix) {
            offset = find_next_line(text, offset);
            continue;
        }
        match row.split_fields(text, offset, body.separator) {
            _ if row.has_open_quote => break,
            Ok(()) => offset = row.next_offset,
            // More text cannot close the quote; the parser reports the error.
            Err(UnclosedQuoteError) => return end,
        }
    }
    offset
}

/// Inside a quoted field all quotes are doubled, so the last odd-length run of quotes is the
/// opening one, which is at the start of a field.
fn may_be_inside_quotes(mut text: &[u8], separator: Separator) -> bool {
    while let Some(last) =
        memchr::memrchr(b'"', text).filter(|_| separator != Separator::WHITESPACE)
    {
        let quote_count = text[..=last].iter().rev().take_while(|&&byte| byte == b'"').count();
        text = &text[..last + 1 - quote_count];
        if quote_count % 2 == 1 {
            let begins_field =
                |&byte: &u8| byte == separator.0 || is_line_end(byte) || b" \t".contains(&byte);
            return text.last().is_none_or(begins_field);
        }
    }
    false
}
