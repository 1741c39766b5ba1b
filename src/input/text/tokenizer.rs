//! A streaming tokenizer, for formats whose lines may be of any length.

use super::fields::{is_comment, is_line_end};
use crate::error::{Error, Result};
use crate::graph::Name;
use crate::graph::format::layout::MAX_NAME_BYTES;
use crate::input::parse_name;
use crate::input::source::stream::TextSource;
use crate::message::Message;
use crate::runtime::Job;
use crate::util::text::truncate_for_display;

/// The number of bytes buffered ahead, so that the end of the buffer never splits a word.
const LOOKAHEAD_BYTES: usize = MAX_NAME_BYTES + 8;
const BUFFER_BYTES: usize = 4 * LOOKAHEAD_BYTES;

/// The bytes that separate words. A line terminator always does.
pub(in crate::input) struct DelimiterSet([bool; 256]);

impl DelimiterSet {
    pub const WHITESPACE: Self = Self::from_bytes(b" \t");

    pub const fn from_bytes(mut bytes: &[u8]) -> Self {
        let mut table = [false; 256];
        while let [byte, remaining @ ..] = bytes {
            table[*byte as usize] = true;
            bytes = remaining;
        }
        Self(table)
    }

    #[inline(always)]
    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

pub(in crate::input) struct Tokenizer<'j> {
    source: TextSource<'j>,
    job: &'j Job,
    buffer: Vec<u8>,
    /// The unread range of `buffer` is `offset..end`.
    offset: usize,
    end: usize,
    is_exhausted: bool,
    line: u64,
    /// The last quoted word, unescaped.
    unquoted: Vec<u8>,
}

impl<'j> Tokenizer<'j> {
    pub fn new(source: TextSource<'j>, job: &'j Job) -> Self {
        let buffer = vec![0; BUFFER_BYTES];
        let unquoted = Vec::new();
        Self { source, job, buffer, offset: 0, end: 0, is_exhausted: false, line: 1, unquoted }
    }

    /// Creates an input error at the current line.
    pub fn create_error(&self, message: impl Into<Message>) -> Error {
        Error::new_input(&self.source.name, Some(self.line), message)
    }

    /// Creates an input error without a line number.
    pub fn create_file_error(&self, message: impl Into<Message>) -> Error {
        Error::new_input(&self.source.name, None, message)
    }

    /// Parses `word`, from the current line, as a node name.
    #[inline]
    pub fn parse_name<'w>(&self, word: &'w [u8]) -> Result<Name<'w>> {
        parse_name(word).map_err(|message| self.create_error(message))
    }

    /// Returns the unread text: at least `LOOKAHEAD_BYTES`, unless the input ends first.
    #[inline(always)]
    pub fn peek_bytes(&mut self) -> Result<&[u8]> {
        if self.end - self.offset < LOOKAHEAD_BYTES && !self.is_exhausted {
            self.refill_buffer()?;
        }
        Ok(&self.buffer[self.offset..self.end])
    }

    #[cold]
    fn refill_buffer(&mut self) -> Result<()> {
        self.job.check_cancelled()?;
        self.buffer.copy_within(self.offset..self.end, 0);
        let unread_len = self.end - self.offset;
        self.offset = 0;
        self.end = unread_len + self.source.fill_buffer(&mut self.buffer[unread_len..])?;
        self.is_exhausted = self.end < BUFFER_BYTES;
        Ok(())
    }

    #[inline(always)]
    pub fn peek_byte(&mut self) -> Result<Option<u8>> {
        Ok(self.peek_bytes()?.first().copied())
    }

    /// Skips the byte that [`Self::peek_byte`] returned, which must not be a line terminator.
    #[inline(always)]
    pub fn skip_byte(&mut self) {
        self.offset += 1;
    }

    /// Skips bytes of the current line that satisfy `predicate`, and returns the next byte.
    #[inline(always)]
    pub fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        loop {
            let lookahead = self.peek_bytes()?;
            match lookahead.iter().position(|&byte| !predicate(byte) || is_line_end(byte)) {
                Some(index) => {
                    self.offset += index;
                    return self.peek_byte();
                }
                None if lookahead.is_empty() => return Ok(None),
                None => self.offset = self.end,
            }
        }
    }

    /// Skips the remainder of the line and its terminator.
    #[inline]
    pub fn skip_line(&mut self) -> Result<()> {
        if self.skip_while(|_| true)?.is_some() {
            self.offset += if self.peek_bytes()?.starts_with(b"\r\n") { 2 } else { 1 };
            self.line += 1;
        }
        Ok(())
    }

    /// Skips blank lines and comments, and returns whether another line follows. With
    /// `allows_comment_prefix`, a comment needs whitespace after its prefix.
    #[inline]
    pub fn skip_to_content(&mut self, allows_comment_prefix: bool) -> Result<bool> {
        loop {
            match self.skip_while(|byte| byte == b' ')? {
                None => return Ok(false),
                Some(byte)
                    if is_line_end(byte)
                        || is_comment(self.peek_bytes()?, allows_comment_prefix) =>
                {
                    self.skip_line()?
                }
                Some(_) => return Ok(true),
            }
        }
    }

    /// Consumes bytes of the current line that satisfy `predicate`.
    #[inline(always)]
    pub fn take_while(&mut self, predicate: impl Fn(u8) -> bool) -> Result<&[u8]> {
        let lookahead = self.peek_bytes()?;
        let len = lookahead.iter().position(|&byte| !predicate(byte) || is_line_end(byte));
        let len = len.unwrap_or(lookahead.len());
        if len > MAX_NAME_BYTES {
            return Err(self.create_error("a word is longer than the limit of 256 KiB"));
        }
        self.offset += len;
        Ok(&self.buffer[self.offset - len..self.offset])
    }

    /// Reads the line's next word into `output`, without surrounding quotes or whitespace. Returns
    /// false at the end of the line.
    #[inline]
    pub fn read_word(&mut self, delimiters: &DelimiterSet, output: &mut Vec<u8>) -> Result<bool> {
        output.clear();
        match self.skip_while(|byte| delimiters.contains(byte) || byte == b' ')? {
            None | Some(b'\n' | b'\r') => return Ok(false),
            Some(b'"') if self.read_quoted_word(delimiters)? => {
                output.extend_from_slice(&self.unquoted)
            }
            Some(_) => {
                output.extend(self.take_while(|byte| !delimiters.contains(byte))?.trim_ascii_end())
            }
        }
        Ok(true)
    }

    /// Reads a quoted word. Returns false if the first quote is a literal character of the word.
    fn read_quoted_word(&mut self, delimiters: &DelimiterSet) -> Result<bool> {
        self.peek_bytes()?;
        let lookahead = &self.buffer[self.offset..self.end.min(self.offset + LOOKAHEAD_BYTES)];
        self.unquoted.clear();
        let mut len = 1;
        loop {
            match lookahead[len..] {
                [] | [b'\n' | b'\r', ..] => return Ok(false),
                [b'"', b'"', ..] => {
                    self.unquoted.push(b'"');
                    len += 2;
                }
                [b'"', next, ..] if !delimiters.contains(next) && !is_line_end(next) => {
                    return Ok(false);
                }
                [b'"', ..] => break,
                [byte, ..] => {
                    self.unquoted.push(byte);
                    len += 1;
                }
            }
        }
        self.offset += len + 1;
        Ok(true)
    }

    /// Skips the line's next whitespace-separated word. Returns false at the end of the line.
    #[inline]
    pub fn skip_word(&mut self) -> Result<bool> {
        self.skip_while(|byte| DelimiterSet::WHITESPACE.contains(byte))?;
        Ok(!self.take_while(|byte| !DelimiterSet::WHITESPACE.contains(byte))?.is_empty())
    }

    /// Reads the line's next whitespace-separated word as an unsigned integer. Returns `None` at
    /// the end of the line.
    #[inline(always)]
    pub fn read_integer(&mut self) -> Result<Option<u64>> {
        const MAX_DIGITS: usize = 19;
        self.skip_while(|byte| DelimiterSet::WHITESPACE.contains(byte))?;
        let lookahead = &self.buffer[self.offset..self.end];
        let mut value = 0;
        let mut len = 0;
        while let Some(digit @ b'0'..=b'9') = lookahead.get(len).filter(|_| len < MAX_DIGITS) {
            value = 10 * value + u64::from(digit - b'0');
            len += 1;
        }
        if lookahead.get(len).is_some_and(|byte| !matches!(byte, b' ' | b'\t' | b'\n' | b'\r')) {
            return Err(self.create_integer_error());
        }
        self.offset += len;
        Ok((len > 0).then_some(value))
    }

    #[cold]
    fn create_integer_error(&mut self) -> Error {
        match self
            .take_while(|byte| !DelimiterSet::WHITESPACE.contains(byte))
            .map(truncate_for_display)
        {
            Ok(word) => {
                self.create_error(format!("expected a non-negative integer, but found \"{word}\""))
            }
            Err(error) => error,
        }
    }

    /// Reads the line's next word as a node number in `1..=node_count`.
    #[inline(always)]
    pub fn read_node_number(&mut self, node_count: u64) -> Result<Option<u64>> {
        match self.read_integer()? {
            Some(node) if node == 0 || node > node_count => {
                Err(self
                    .create_error(format!("{node} is not a node's number from 1 to {node_count}")))
            }
            result => Ok(result),
        }
    }

    /// Returns `value`, or an error that names `expected` if it is `None`.
    #[inline(always)]
    pub fn require_value<T>(&self, value: Option<T>, expected: &str) -> Result<T> {
        value.ok_or_else(|| self.create_error(format!("expected {expected}")))
    }
}
