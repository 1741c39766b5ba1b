//! A table with typed columns, and the sampling of its first rows.

use std::ops::ControlFlow;

use serde::Deserialize;

use super::chunk::TableChunk;
use super::source::{RowSource, VirtualColumn};
use crate::error::Result;
use crate::input::schema::{ColumnRole, SampleLimit, SampledColumn, TableSample};
use crate::input::source::partition::HivePartition;
use crate::input::{ColumnKind, ReadContext};

/// The maximum number of chunks that are buffered to fill a sample.
const MAX_SAMPLED_CHUNKS: usize = 1000;

/// A column of an [`InputTable`].
#[derive(Clone, Debug)]
pub struct TableColumn {
    /// Its label.
    pub name: String,
    /// The category of its data type.
    pub kind: ColumnKind,
}

/// Estimates the memory that one thread needs to read the given columns of any chunk.
pub(in crate::input) type MemoryEstimator = Box<dyn Fn(&[usize]) -> Result<u64> + Send>;
type ChunkIterator = Box<dyn Iterator<Item = Result<Box<dyn TableChunk>>> + Send>;

/// Named columns of cells, whose rows come a chunk at a time.
pub struct InputTable {
    pub(in crate::input) name: String,
    /// The stored columns, and then the virtual ones.
    columns: Vec<SampledColumn>,
    virtual_columns: Vec<VirtualColumn>,
    chunks: ChunkIterator,
    /// Chunks that were taken from `chunks` for a sample.
    sampled_chunks: Vec<Box<dyn TableChunk>>,
    /// Present for a table in a file.
    file_memory: Option<MemoryEstimator>,
}

/// The part of pandas's metadata that says where a frame's index went.
#[derive(Deserialize)]
struct PandasMetadata {
    index_columns: Vec<PandasIndex>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PandasIndex {
    Stored(String),
    Range { name: Option<String>, start: i64, step: i64 },
}

impl InputTable {
    /// A table that messages call `name`, and whose rows they count from 0.
    pub fn new(
        name: impl Into<String>,
        columns: Vec<TableColumn>,
        chunks: impl Iterator<Item = Result<Box<dyn TableChunk>>> + Send + 'static,
    ) -> Self {
        let to_sampled_column =
            |column: TableColumn| SampledColumn::new(column.name.into(), column.kind);
        Self {
            name: name.into(),
            columns: columns.into_iter().map(to_sampled_column).collect(),
            virtual_columns: Vec::new(),
            chunks: Box::new(chunks),
            sampled_chunks: Vec::new(),
            file_memory: None,
        }
    }

    /// The table's name in messages.
    pub fn get_name(&self) -> &str {
        &self.name
    }

    /// Restores the index of a pandas frame, from the `metadata` that pandas gives an Arrow schema
    /// or a Parquet file.
    pub fn with_pandas_index(mut self, metadata: &str) -> Self {
        let levels = serde_json::from_str(metadata)
            .map_or(Vec::new(), |parsed: PandasMetadata| parsed.index_columns);
        let is_single = levels.len() == 1;
        for level in levels {
            match level {
                PandasIndex::Stored(name) => {
                    let stored =
                        self.columns.iter_mut().find(|column| column.name == name.as_bytes());
                    let Some(column) = stored else { continue };
                    column.role = ColumnRole::Index;
                    if is_single && name.starts_with("__index_level_") {
                        column.name.clear();
                    }
                }
                PandasIndex::Range { name: Some(name), start, step } => {
                    let column = SampledColumn::new(name.into(), ColumnKind::Ids);
                    self.columns.push(SampledColumn { role: ColumnRole::Index, ..column });
                    self.virtual_columns.push(VirtualColumn::RangeIndex { start, step });
                }
                PandasIndex::Range { name: None, .. } => {}
            }
        }
        self
    }

    /// Marks the table as file-backed, so that its rows are numbered from 1.
    pub(in crate::input) fn with_file_memory(self, memory: MemoryEstimator) -> Self {
        Self { file_memory: Some(memory), ..self }
    }

    pub(in crate::input) fn with_partitions(mut self, partitions: &[HivePartition]) -> Self {
        for partition in partitions {
            if self.columns.iter().all(|column| column.name != partition.name) {
                self.columns.push(SampledColumn::from_partition(partition));
                self.virtual_columns.push(VirtualColumn::Constant(partition.value.clone()));
            }
        }
        self
    }

    /// Splits off the columns' names, as a sample that has no cells yet.
    pub(super) fn take_sample(&mut self) -> (TableSample, RowSource) {
        let source = RowSource {
            name: self.name.clone(),
            first_row_number: self.file_memory.is_some().into(),
            stored_column_count: self.columns.len() - self.virtual_columns.len(),
            virtual_columns: std::mem::take(&mut self.virtual_columns),
        };
        let sample = TableSample {
            file: self.name.clone(),
            has_header: true,
            is_frame: self.file_memory.is_none(),
            columns: std::mem::take(&mut self.columns),
        };
        (sample, source)
    }

    pub(super) fn estimate_worker_bytes(
        &self,
        columns: &[usize],
        source: &RowSource,
    ) -> Result<u64> {
        self.file_memory
            .as_ref()
            .map_or(Ok(0), |memory| memory(&source.filter_stored_columns(columns)))
    }

    /// Reads the first cells of `column` into `sample`. Columns are read one at a time, to save
    /// memory.
    pub(super) fn sample_column(
        &mut self,
        sample: &mut TableSample,
        column: usize,
        limit: SampleLimit,
        source: &RowSource,
        context: &ReadContext<'_>,
    ) -> Result<()> {
        let sampled = &mut sample.columns[column];
        if sampled.cells.len() > 0 {
            return Ok(());
        }
        let bytes = self.estimate_worker_bytes(&[column], source)?;
        let _memory = context.with_single_thread().reserve_parsers(bytes, &self.name)?;
        let mut first_row = 0;
        for index in 0..MAX_SAMPLED_CHUNKS {
            if index == self.sampled_chunks.len() {
                self.sampled_chunks.extend(self.chunks.next().transpose()?);
            }
            let Some(chunk) = self.sampled_chunks.get(index) else { break };
            source.read_chunk(&**chunk, first_row, &[column], |slice| {
                (0..slice.row_count)
                    .for_each(|row| sampled.push(slice.get_cell(column, row), limit));
                Ok(if sampled.is_full(limit) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                })
            })?;
            first_row += chunk.count_rows();
            if sampled.is_full(limit) {
                break;
            }
        }
        Ok(())
    }

    /// Marks an unnamed index as row numbers, if it contains integers and two other columns remain.
    pub(super) fn mark_row_numbers(
        &mut self,
        sample: &mut TableSample,
        source: &RowSource,
        context: &ReadContext<'_>,
    ) -> Result<()> {
        let is_unnamed_index =
            |column: &SampledColumn| column.role == ColumnRole::Index && column.name.is_empty();
        let Some(index) = sample.columns.iter().position(is_unnamed_index) else { return Ok(()) };
        if sample.columns[index].kind.can_name_nodes() {
            self.sample_column(sample, index, SampleLimit::PREVIEW, source, context)?;
        }
        if sample.columns[index].contains_only_integers() && sample.columns.len() > 2 {
            sample.columns[index].role = ColumnRole::RowNumbers;
        }
        Ok(())
    }

    /// Every chunk, with the number of rows before it.
    pub(super) fn into_chunks(
        self,
    ) -> impl Iterator<Item = Result<(Box<dyn TableChunk>, u64)>> + Send {
        let mut row_count = 0_u64;
        self.sampled_chunks.into_iter().map(Ok).chain(self.chunks).map(move |chunk| {
            let chunk = chunk?;
            let first_row = row_count;
            row_count = row_count.saturating_add(chunk.count_rows());
            Ok((chunk, first_row))
        })
    }
}
