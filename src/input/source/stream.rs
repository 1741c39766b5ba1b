//! A file or stdin as a stream of text: decompressed, and without a byte-order mark.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use super::compression::{
    ByteStream, Compression, MAX_WINDOW_BYTES, SIGNATURE_BYTES, needs_larger_window,
};
use crate::error::{Error, Result};
use crate::input::{ReadContext, WORKER_BYTES};
use crate::runtime::memory::MIB;
use crate::runtime::{Job, Reservation};

/// The maximum row length, including the line terminator. Two names of maximum length fit, even if
/// every byte is a quote.
pub(in crate::input) const MAX_ROW_BYTES: usize = (1 << 20) + 64;
/// The maximum number of leading bytes from which a file's format and layout are detected.
pub(in crate::input) const HEAD_BYTES: usize = 2 * MAX_ROW_BYTES;
/// The memory needed to read text, excluding the decoder.
const READER_BYTES: u64 = HEAD_BYTES as u64 + WORKER_BYTES;
/// The largest window of zstd's and xz's presets, with xz's tables.
const MAX_PRESET_WINDOW_BYTES: u64 = 129 * MIB;
/// Later members of a file may need a larger window than the first, so a window may use the
/// available memory divided by this. Few files need that much.
const WINDOW_MEMORY_DIVISOR: u64 = 8;

/// A stream of text whose first bytes have been read ahead.
pub(in crate::input) struct TextSource<'j> {
    pub name: String,
    pub compression: Option<Compression>,
    head: Vec<u8>,
    /// The number of bytes of `head` that have been read or skipped.
    head_offset: usize,
    is_head_complete: bool,
    text: ByteStream<'j>,
    decoder_bytes: u64,
    job: &'j Job,
    _memory: Reservation,
}

/// Reports the stored bytes that have been read as the job's progress.
struct ProgressReader<'j, R>(R, &'j Job);

impl<R: Read> Read for ProgressReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| self.1.advance_progress(bytes as u64))
    }
}

/// Transcodes UTF-16 to UTF-8 and strips the byte-order mark. Other bytes pass through unchanged:
/// replacing them could merge two names.
pub(crate) fn decode_text(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl<'j> TextSource<'j> {
    /// Opens `path`, or stdin for `-`.
    pub fn open_path(path: &Path, context: &ReadContext<'j>) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new("stdin".into(), io::stdin(), context);
        }
        let file = File::open(path).map_err(|error| Error::new_io("open", path, error))?;
        Self::new(path.display().to_string(), file, context)
    }

    pub fn new(
        name: String,
        raw_reader: impl Read + Send + 'j,
        context: &ReadContext<'j>,
    ) -> Result<Self> {
        let to_read_error = |error| Error::new_io("read", Path::new(&name), error);
        let mut raw_reader = ProgressReader(raw_reader, context.job);
        let mut signature = Vec::new();
        raw_reader
            .by_ref()
            .take(SIGNATURE_BYTES)
            .read_to_end(&mut signature)
            .map_err(to_read_error)?;
        let compression = Compression::detect_from_signature(&signature);

        let mut decoder_bytes =
            compression.map_or_default(|kind| kind.estimate_decoder_bytes(&signature));
        let mut operation = format!("reading {name}");
        if let Some(kind) = compression.filter(|kind| kind.has_window()) {
            let available_bytes = context.sink.get_available_bytes().saturating_sub(READER_BYTES);
            operation = format!("the {} window of {name}", kind.get_name());
            if decoder_bytes > available_bytes {
                // The cap that the error suggests includes memory for some names.
                drop(context.reserve_memory(decoder_bytes / 4 * 5 + READER_BYTES, &operation)?);
            }
            decoder_bytes =
                decoder_bytes.max((available_bytes / WINDOW_MEMORY_DIVISOR).min(MAX_WINDOW_BYTES));
        }
        let memory = context.reserve_memory(HEAD_BYTES as u64 + decoder_bytes, &operation)?;

        let raw_reader = Cursor::new(signature).chain(raw_reader);
        let text: ByteStream<'j> = match compression {
            Some(kind) => kind
                .create_decoder(BufReader::with_capacity(1 << 16, raw_reader), decoder_bytes)
                .map_err(to_read_error)?,
            None => Box::new(raw_reader),
        };
        let mut source = Self {
            name,
            compression,
            head: Vec::new(),
            head_offset: 0,
            is_head_complete: false,
            text: Box::new(decode_text(text)),
            decoder_bytes,
            job: context.job,
            _memory: memory,
        };
        let mut head = vec![0; HEAD_BYTES];
        let filled_len = source.fill_buffer(&mut head)?;
        head.truncate(filled_len);
        source.head = head;
        source.is_head_complete = filled_len < HEAD_BYTES;
        Ok(source)
    }

    /// The first bytes of the text.
    pub fn get_head(&self) -> &[u8] {
        &self.head
    }

    /// Whether the head contains the entire text.
    pub fn is_head_complete(&self) -> bool {
        self.is_head_complete
    }

    /// Makes reading start at `offset` in the head.
    pub fn seek_in_head(&mut self, offset: usize) {
        self.head_offset = offset;
    }

    /// Reads until `buffer` is full or the input ends, and returns the number of bytes read.
    pub fn fill_buffer(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let unread_head = &self.head[self.head_offset..];
        let mut filled_len = unread_head.len().min(buffer.len());
        buffer[..filled_len].copy_from_slice(&unread_head[..filled_len]);
        self.head_offset += filled_len;
        // A terminal would wait for a second end of input.
        while filled_len < buffer.len() && !self.is_head_complete {
            match self.text.read(&mut buffer[filled_len..]) {
                Ok(0) => break,
                Ok(bytes) => filled_len += bytes,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                    self.job.check_cancelled()?
                }
                Err(error) => return Err(self.map_io_error(error)),
            }
        }
        Ok(filled_len)
    }

    fn map_io_error(&self, error: io::Error) -> Error {
        let compression = self.compression.filter(|_| error.raw_os_error().is_none());
        let Some(compression) = compression.map(Compression::get_name) else {
            return Error::new_io("read", Path::new(&self.name), error);
        };
        if needs_larger_window(&error) && self.decoder_bytes < MAX_WINDOW_BYTES {
            // A later member needs a larger window than the first, and the decoder does not report
            // its size.
            let window = if self.decoder_bytes < MAX_PRESET_WINDOW_BYTES {
                MAX_PRESET_WINDOW_BYTES
            } else {
                MAX_WINDOW_BYTES
            };
            let operation = format!("the {compression} window of {}", self.name);
            return self
                .job
                .create_memory_error(WINDOW_MEMORY_DIVISOR * window + READER_BYTES, &operation);
        }
        let description = match error.kind() {
            io::ErrorKind::UnexpectedEof => "is truncated, as by an incomplete download",
            _ => "is corrupt",
        };
        Error::new_input(
            &self.name,
            None,
            format!("the {compression} data {description} ({error}). Fetch or copy the file again"),
        )
    }
}
