//! A source of text as the XML parser reads it.

use std::io::{self, BufReader, Read};

use crate::input::records::RowError;
use crate::input::source::stream::TextSource;
use crate::input::text::fields::count_lines;
use crate::runtime::Job;

/// The maximum length of a tag, comment or text node.
const MAX_EVENT_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 1 << 16;

/// Counts lines, and rejects an event longer than `MAX_EVENT_BYTES`.
pub(super) struct XmlSource<'j> {
    source: TextSource<'j>,
    job: &'j Job,
    /// The number of line terminators read, including those that are still buffered.
    line_count: u64,
    ends_with_carriage_return: bool,
    /// The number of bytes read since the start of the current event.
    event_bytes: usize,
    /// The cause of the last failed read. The parser would wrap it in a shared pointer, from which
    /// it cannot be moved.
    pub failure: Option<RowError>,
}

impl<'j> XmlSource<'j> {
    pub fn create_reader(source: TextSource<'j>, job: &'j Job) -> BufReader<Self> {
        let source = Self {
            source,
            job,
            line_count: 0,
            ends_with_carriage_return: false,
            event_bytes: 0,
            failure: None,
        };
        BufReader::with_capacity(BUFFER_BYTES, source)
    }

    /// Starts to count an event's bytes from the position of `reader`.
    #[inline]
    pub fn start_event(reader: &mut BufReader<Self>) {
        reader.get_mut().event_bytes = reader.buffer().len();
    }

    /// Returns the 1-based line at the position of `reader`.
    pub fn get_line_number(reader: &BufReader<Self>) -> u64 {
        1 + reader.get_ref().line_count - count_lines(reader.buffer())
    }

    fn fill_buffer(&mut self, buffer: &mut [u8]) -> Result<usize, RowError> {
        self.job.check_cancelled()?;
        if self.event_bytes > MAX_EVENT_BYTES {
            return Err(RowError::Invalid(
                "a tag or a text is longer than the limit of 1 MiB".into(),
            ));
        }
        let filled_len = self.source.fill_buffer(buffer)?;
        let text = &buffer[..filled_len];
        // Counting one byte value is vectorised, and most files have no CR.
        self.line_count += match memchr::memchr(b'\r', text) {
            None => memchr::memchr_iter(b'\n', text).count() as u64,
            Some(_) => count_lines(text),
        };
        // A CRLF that spans two reads is one terminator.
        self.line_count -= u64::from(self.ends_with_carriage_return && text.starts_with(b"\n"));
        self.ends_with_carriage_return = text.ends_with(b"\r");
        self.event_bytes += filled_len;
        Ok(filled_len)
    }
}

impl Read for XmlSource<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buffer(buffer).map_err(|error| {
            self.failure = Some(error);
            io::ErrorKind::Other.into()
        })
    }
}
