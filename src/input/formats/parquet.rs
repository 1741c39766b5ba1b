//! Parquet files as tables: a row group to a thread, and a few pages at a time.

mod column;
mod pages;

use std::fs::File;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::serialized_reader::SerializedPageReader;

use super::table::{InputTable, TableChunk, TableColumn};
use crate::error::{Error, Result};
use crate::input::CellBuffer;
use column::{ColumnCursor, get_column_kind};

const MAX_ROWS_PER_READ: usize = 4096;
/// Fewer rows are read per call if their text would exceed this size.
const TEXT_BYTES_PER_READ: usize = 256 << 10;

thread_local! {
    static CATCHES_PANICS: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Whether a panic on this thread would be caught and reported as a corrupt file.
pub(crate) fn is_reading_parquet() -> bool {
    CATCHES_PANICS.get()
}

struct ParquetFile {
    path: PathBuf,
    metadata: ParquetMetaData,
}

pub(super) fn open_table(path: &Path) -> Result<InputTable> {
    let handle = open_handle(path)?;
    let metadata =
        catch_parquet_errors(path, || ParquetMetaDataReader::new().parse_and_finish(&handle))?;
    let file = Arc::new(ParquetFile { path: path.to_owned(), metadata });
    let file_metadata = file.metadata.file_metadata();
    let columns = file_metadata
        .schema_descr()
        .columns()
        .iter()
        .map(|column| TableColumn { name: column.path().string(), kind: get_column_kind(column) });
    let shared_file = Arc::clone(&file);
    let groups = (0..file.metadata.num_row_groups()).map(move |index| {
        Ok(Box::new(ParquetRowGroup { file: Arc::clone(&shared_file), index })
            as Box<dyn TableChunk>)
    });
    let mut table = InputTable::new(path.display().to_string(), columns.collect(), groups);
    let mut entries = file_metadata.key_value_metadata().into_iter().flatten();
    if let Some(pandas) =
        entries.find(|entry| entry.key == "pandas").and_then(|entry| entry.value.as_ref())
    {
        table = table.with_pandas_index(pandas);
    }
    Ok(table.with_file_memory(Box::new(move |columns| file.estimate_worker_bytes(columns))))
}

/// The column names of a file that the table writer produced. pandas, polars, DuckDB and Spark
/// name another library in the footer, and writers built on Arrow add its schema there.
pub(in crate::input) fn read_table_writer_column_names(path: &Path) -> Option<Vec<String>> {
    let handle = open_handle(path).ok()?;
    let metadata =
        catch_parquet_errors(path, || ParquetMetaDataReader::new().parse_and_finish(&handle))
            .ok()?;
    let metadata = metadata.file_metadata();
    let is_own = metadata.created_by()?.starts_with("parquet-rs ")
        && metadata.schema().name() == "schema"
        && metadata.key_value_metadata().is_none_or(Vec::is_empty);
    let columns = metadata.schema_descr().columns();
    is_own.then(|| columns.iter().map(|column| column.path().string()).collect())
}

impl ParquetFile {
    /// The size of the footer plus the largest pages of `columns` in any row group.
    fn estimate_worker_bytes(&self, columns: &[usize]) -> Result<u64> {
        let handle = Arc::new(open_handle(&self.path)?);
        catch_parquet_errors(&self.path, || {
            let mut max_bytes = 0;
            for group in self.metadata.row_groups() {
                let column_bytes = columns.iter().map(|&column| {
                    pages::estimate_peak_reader_bytes(&handle, group.column(column))
                });
                max_bytes = max_bytes.max(column_bytes.sum::<Result<u64, ParquetError>>()?);
            }
            Ok(max_bytes + self.metadata.memory_size() as u64)
        })
    }
}

struct ParquetRowGroup {
    file: Arc<ParquetFile>,
    index: usize,
}

impl TableChunk for ParquetRowGroup {
    fn count_rows(&self) -> u64 {
        self.file.metadata.row_group(self.index).num_rows().max(0) as u64
    }

    fn get_stored_bytes(&self) -> u64 {
        let columns = self.file.metadata.row_group(self.index).columns().iter();
        columns.map(|column| column.compressed_size().max(0) as u64).fold(0, u64::saturating_add)
    }

    fn read_columns(
        &self,
        columns: &[usize],
        visit: &mut dyn FnMut(&[CellBuffer]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let path = &self.file.path;
        let mut remaining_rows = self.count_rows() as usize;
        // Each thread opens the file anew, since clones of one handle share its position.
        let handle = Arc::new(open_handle(path)?);
        let open_column = |&column: &usize| {
            let chunk = self.file.metadata.row_group(self.index).column(column);
            let pages =
                SerializedPageReader::new(Arc::clone(&handle), chunk, remaining_rows, None)?;
            Ok(ColumnCursor::new(chunk.column_descr_ptr(), Box::new(pages)))
        };
        let mut cursors: Vec<_> =
            catch_parquet_errors(path, || columns.iter().map(open_column).collect())?;
        let mut cells = vec![CellBuffer::default(); columns.len()];
        // The first rows show how long the text is.
        let mut rows_per_read = 1;
        while remaining_rows > 0 {
            let row_count = rows_per_read.min(remaining_rows);
            catch_parquet_errors(path, || {
                cursors
                    .iter_mut()
                    .zip(&mut cells)
                    .try_for_each(|(cursor, cells)| cursor.read_cells(row_count, cells))
            })?;
            if visit(&cells)?.is_break() {
                break;
            }
            remaining_rows -= row_count;
            let row_bytes =
                cells.iter().map(CellBuffer::get_text_bytes).sum::<usize>() / row_count + 1;
            rows_per_read =
                (TEXT_BYTES_PER_READ / row_bytes).min(4 * row_count).clamp(1, MAX_ROWS_PER_READ);
        }
        Ok(())
    }
}

fn open_handle(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| Error::new_io("open", path, error))
}

/// Runs `operation`, and reports the library's errors and panics, which corrupt data can cause, as
/// a corrupt file.
fn catch_parquet_errors<T>(
    path: &Path,
    operation: impl FnOnce() -> Result<T, ParquetError>,
) -> Result<T> {
    CATCHES_PANICS.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(operation));
    CATCHES_PANICS.set(false);
    let cause = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its contents are inconsistent".into(),
    };
    let message = format!("the Parquet file is truncated or corrupt ({cause})");
    Err(Error::new_input(&path.display().to_string(), None, message))
}
