//! Estimates the memory needed to read a Parquet column, from its page headers.

use std::fs::File;
use std::io::BufReader;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::column::page::PageReader;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

/// The overhead of a decoded dictionary per string, in addition to its page.
const BYTES_PER_STRING: u64 = 32;
/// A corrupt file may declare any size, and sums of sizes must not overflow.
const MAX_BYTES: u64 = 1 << 50;

/// The peak memory of a reader of `chunk`.
pub(super) fn estimate_peak_reader_bytes(
    file: &Arc<File>,
    chunk: &ColumnChunkMetaData,
) -> Result<u64> {
    let tracker = Arc::new(HeaderOffsetTracker {
        file: Arc::clone(file),
        last_header_offset: Mutex::default(),
    });
    let mut pages = SerializedPageReader::new(Arc::clone(&tracker), chunk, 0, None)?;
    let chunk_sizes = PageSizes {
        uncompressed: chunk.uncompressed_size().max(0) as u64,
        compressed: chunk.compressed_size().max(0) as u64,
        entry_count: chunk.num_values().max(0) as u64,
    };
    let mut dictionary_bytes = 0;
    let mut peak_page_bytes = 0;
    let mut previous_page_bytes = 0;
    while let Some(page) = pages.peek_next_page()? {
        let sizes = PageSizes::read_header(file, *tracker.last_header_offset.lock().unwrap())
            .unwrap_or(chunk_sizes);
        if page.is_dict {
            let is_of_strings = chunk.column_type() == parquet::basic::Type::BYTE_ARRAY;
            let decoded = if is_of_strings {
                BYTES_PER_STRING * sizes.entry_count
            } else {
                sizes.uncompressed
            };
            dictionary_bytes = sizes.uncompressed + decoded;
            peak_page_bytes = peak_page_bytes.max(sizes.compressed);
        } else {
            // The previous page stays allocated while the next is read and decompressed.
            peak_page_bytes =
                peak_page_bytes.max(previous_page_bytes + sizes.compressed + sizes.uncompressed);
            previous_page_bytes = sizes.uncompressed;
        }
        pages.skip_next_page()?;
    }
    Ok((dictionary_bytes + peak_page_bytes).min(MAX_BYTES))
}

/// The library does not expose the sizes in a page header, so this records the header's offset.
struct HeaderOffsetTracker {
    file: Arc<File>,
    last_header_offset: Mutex<u64>,
}

impl Length for HeaderOffsetTracker {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for HeaderOffsetTracker {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        *self.last_header_offset.lock().unwrap() = start;
        self.file.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.file.get_bytes(start, length)
    }
}

#[derive(Clone, Copy)]
struct PageSizes {
    uncompressed: u64,
    compressed: u64,
    /// The values in a dictionary's page.
    entry_count: u64,
}

impl PageSizes {
    /// Reads the start of a page header, in Thrift's compact form: its type, its two sizes, perhaps
    /// a checksum, and then a struct that starts with the number of values.
    fn read_header(file: &File, offset: u64) -> Option<Self> {
        const NEXT_FIELD_IS_I32: u8 = 0x15;
        let mut header = [0; 32];
        file.read_exact_at(&mut header, offset).ok()?;
        let mut remaining = &header[..];
        let read_integer = |remaining: &mut &[u8]| {
            let varint = remaining.strip_prefix(&[NEXT_FIELD_IS_I32])?;
            let len = 1 + varint.iter().take(5).position(|&byte| byte < 0x80)?;
            *remaining = &varint[len..];
            let zigzag =
                varint[..len].iter().rfold(0, |high, &byte| high << 7 | u64::from(byte & 0x7f));
            Some(zigzag >> 1)
        };
        let _page_type = read_integer(&mut remaining)?;
        let uncompressed = read_integer(&mut remaining)?;
        let compressed = read_integer(&mut remaining)?;
        let _checksum = read_integer(&mut remaining);
        let entry_count = read_integer(&mut remaining.get(1..)?)?;
        Some(Self { uncompressed, compressed, entry_count })
    }
}
