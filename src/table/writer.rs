//! Opens a table's file in the format that its extension specifies, and writes rows to it.

use std::ops::Range;
use std::path::Path;

use super::chunks::{self, BatchStatus, CHUNK_BYTES, write_chunks};
#[cfg(feature = "parquet")]
use super::parquet;
use super::text::TextFormat;
use super::{CellValue, Column};
use crate::error::{Error, Result};
use crate::filesystem::extension::{Extension, FileFormat};
use crate::filesystem::output::OutputFile;
use crate::filesystem::{OutputKind, OutputOptions, disk};
use crate::runtime::{Job, MemoryPlan};

/// A table's file. It is created before the work starts, so that a bad path costs no time.
pub(crate) struct TableWriter {
    output: OutputFile,
    format: TableFormat,
}

#[derive(Clone, Copy)]
enum TableFormat {
    Text(TextFormat),
    #[cfg(feature = "parquet")]
    Parquet,
}

impl TableFormat {
    fn from_path(path: &Path, options: OutputOptions) -> Result<Self> {
        let Extension { format, codec } = Extension::parse(path);
        let escapes_formulas = !options.exact_csv;
        let create_text = |separator| Self::Text(TextFormat { separator, codec, escapes_formulas });
        match (format, codec) {
            (None | Some(FileFormat::Csv), _) => Ok(create_text(b',')),
            (Some(FileFormat::Tsv), _) => Ok(create_text(b'\t')),
            #[cfg(feature = "parquet")]
            (Some(FileFormat::Parquet), None) => Ok(Self::Parquet),
            #[cfg(not(feature = "parquet"))]
            (Some(FileFormat::Parquet), None) => Err(Error::new_parquet_disabled("write", path)),
            _ => Err(Error::new_usage(format!(
                "cannot write a table in the format that the extension of {} names; use .parquet, \
                 or .csv or .tsv with an optional .gz or .zst",
                path.display()
            ))),
        }
    }
}

impl TableWriter {
    pub fn create(path: &Path, kind: &OutputKind, options: OutputOptions) -> Result<Self> {
        let format = TableFormat::from_path(path, options)?;
        Ok(Self { output: OutputFile::create_file(path, kind, options)?, format })
    }

    /// Fails as [`TableWriter::create`] would, but opens nothing, so a pipe's reader sees no end.
    pub fn check_path(path: &Path, kind: &OutputKind, options: OutputOptions) -> Result<()> {
        TableFormat::from_path(path, options)?;
        kind.check_path(path, options)
    }

    /// The memory plan of a table whose rows need no memory of their own.
    pub fn plan_memory(&self) -> MemoryPlan {
        MemoryPlan::default().add_stage(self.get_min_bytes())
    }

    /// The minimum memory that writing takes.
    pub fn get_min_bytes(&self) -> u64 {
        match self.format {
            TableFormat::Text(_) => chunks::WORKER_BYTES,
            #[cfg(feature = "parquet")]
            TableFormat::Parquet => parquet::WRITER_BYTES,
        }
    }

    /// Fails if the table is uncompressed text and its disk has less than `min_text_bytes` free.
    pub fn check_disk_space(&self, min_text_bytes: u64, contents: &str) -> Result<()> {
        match (self.format, self.output.get_destination()) {
            (TableFormat::Text(TextFormat { codec: None, .. }), Some(path)) => {
                disk::check_output_fits(path, min_text_bytes, contents)
            }
            _ => Ok(()),
        }
    }

    /// Writes `batches` in order, and returns the output to finish. `fill_rows` moves rows from a
    /// batch to the buffer until that [is full](RowBuffer::is_full). `create_state` makes each
    /// thread's readers.
    pub fn write_rows<S: Send, B: Send>(
        self,
        columns: &[Column<'_>],
        batches: impl Iterator<Item = Result<B>> + Send,
        create_state: impl Fn() -> S + Sync,
        fill_rows: impl Fn(&mut S, &mut B, &mut RowBuffer<'_>) -> Result<BatchStatus> + Sync,
        job: &Job,
    ) -> Result<OutputFile> {
        match self.format {
            TableFormat::Text(format) => {
                let names = Vec::from_iter(columns.iter().map(|column| column.name.as_bytes()));
                let mut header = names.join(&format.separator);
                header.push(b'\n');
                format.compress_chunk(&mut header)?;
                self.output.write_bytes(&header)?;
                let fill_chunk = |state: &mut S, batch: &mut B, text: &mut Vec<u8>| {
                    let mut rows = RowBuffer(Storage::Text { format, text });
                    let status = fill_rows(state, batch, &mut rows)?;
                    format.compress_chunk(text).map(|()| status)
                };
                write_chunks(&self.output, batches, create_state, fill_chunk, job)?;
            }
            #[cfg(feature = "parquet")]
            TableFormat::Parquet => {
                let _memory = job.reserve_memory(parquet::WRITER_BYTES, "writing a table")?;
                let mut writer = parquet::ParquetWriter::new(columns, &self.output)?;
                let mut state = create_state();
                for batch in batches.take_while(|_| !self.output.is_pipe_closed()) {
                    let mut batch = batch?;
                    job.check_cancelled()?;
                    while fill_rows(
                        &mut state,
                        &mut batch,
                        &mut RowBuffer(Storage::Parquet(&mut writer.row_group)),
                    )? == BatchStatus::HasMoreRows
                    {
                        writer.write_row_group()?;
                    }
                }
                writer.finish()?;
            }
        }
        Ok(self.output)
    }
}

/// Rows that wait to be written. They are given a cell at a time, in the order of the columns.
pub(crate) struct RowBuffer<'a>(Storage<'a>);

enum Storage<'a> {
    Text {
        format: TextFormat,
        text: &'a mut Vec<u8>,
    },
    #[cfg(feature = "parquet")]
    Parquet(&'a mut parquet::RowGroupBuffer),
}

/// The bytes that a cell was encoded to in one [`RowBuffer`] of text.
pub(crate) struct EncodedCell(Range<usize>);

impl RowBuffer<'_> {
    #[inline(always)]
    pub fn push_cell(&mut self, value: CellValue<'_>) -> Result<()> {
        match &mut self.0 {
            Storage::Text { format, text } => format.append_cell(value, text),
            #[cfg(feature = "parquet")]
            Storage::Parquet(row_group) => row_group.push_cell(value),
        }
    }

    /// Pushes a value that several rows share, and encodes it as text only once. `cache` starts as
    /// `None`, and serves one `value` in this buffer.
    #[inline(always)]
    pub fn push_repeated_cell(
        &mut self,
        value: CellValue<'_>,
        cache: &mut Option<EncodedCell>,
    ) -> Result<()> {
        match (&mut self.0, &cache) {
            (Storage::Text { text, .. }, Some(cell)) => text.extend_from_within(cell.0.clone()),
            (Storage::Text { format, text }, None) => {
                let start = text.len();
                format.append_cell(value, text)?;
                *cache = Some(EncodedCell(start..text.len()));
            }
            #[cfg(feature = "parquet")]
            (Storage::Parquet(row_group), _) => row_group.push_cell(value)?,
        }
        Ok(())
    }

    #[inline(always)]
    pub fn end_row(&mut self) {
        match &mut self.0 {
            Storage::Text { text, .. } => {
                if let Some(last_separator) = text.last_mut() {
                    *last_separator = b'\n';
                }
            }
            #[cfg(feature = "parquet")]
            Storage::Parquet(row_group) => row_group.end_row(),
        }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        match &self.0 {
            Storage::Text { text, .. } => text.len() as u64 >= CHUNK_BYTES,
            #[cfg(feature = "parquet")]
            Storage::Parquet(row_group) => row_group.is_full(),
        }
    }
}
