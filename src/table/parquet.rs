//! Writes a table as Parquet, a row group at a time.

use std::mem::take;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, Type as PhysicalType};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::{CHUNK_BYTES, CellValue, Column, ColumnType};
use crate::error::{Error, Result};
use crate::filesystem::output::OutputFile;
use crate::graph::Name;
use crate::runtime::memory::MIB;
use crate::util::text::truncate_for_display;

/// A row group, its encoded copy and the readers' buffers.
pub(super) const WRITER_BYTES: u64 = 10 * MIB;
const ROW_GROUP_BYTES: u64 = 2 * CHUNK_BYTES;
/// The memory of a text cell besides its bytes.
const TEXT_CELL_BYTES: u64 = 64;
/// The memory of any other cell, at most.
const FIXED_CELL_BYTES: u64 = 8;

enum ColumnBuffer {
    Integer(Vec<i64>),
    Float(Vec<f64>),
    /// A definition level is 1 for a value, and 0 for a null.
    NullableFloat {
        values: Vec<f64>,
        definition_levels: Vec<i16>,
    },
    Boolean(Vec<bool>),
    /// The cells' bytes, concatenated, and the offset at which each ends.
    Text {
        bytes: Vec<u8>,
        ends: Vec<usize>,
    },
}

impl ColumnBuffer {
    fn new(column_type: ColumnType) -> Self {
        match column_type {
            ColumnType::Integer => Self::Integer(Vec::new()),
            ColumnType::Float => Self::Float(Vec::new()),
            ColumnType::NullableFloat => {
                Self::NullableFloat { values: Vec::new(), definition_levels: Vec::new() }
            }
            ColumnType::Boolean => Self::Boolean(Vec::new()),
            ColumnType::Text => Self::Text { bytes: Vec::new(), ends: Vec::new() },
        }
    }

    /// Moves the cells to `writer`.
    fn flush_to(&mut self, writer: &mut SerializedColumnWriter<'_>) -> Result<usize, ParquetError> {
        match self {
            Self::Integer(values) => {
                writer.typed::<Int64Type>().write_batch(&take(values), None, None)
            }
            Self::Float(values) => {
                writer.typed::<DoubleType>().write_batch(&take(values), None, None)
            }
            Self::NullableFloat { values, definition_levels } => writer
                .typed::<DoubleType>()
                .write_batch(&take(values), Some(&take(definition_levels)), None),
            Self::Boolean(values) => {
                writer.typed::<BoolType>().write_batch(&take(values), None, None)
            }
            Self::Text { bytes, ends } => {
                let bytes = Bytes::from(take(bytes));
                let mut start = 0;
                let values = take(ends).into_iter().map(|end| {
                    ByteArray::from(bytes.slice(std::mem::replace(&mut start, end)..end))
                });
                writer.typed::<ByteArrayType>().write_batch(&Vec::from_iter(values), None, None)
            }
        }
    }
}

pub(super) struct RowGroupBuffer {
    columns: Vec<ColumnBuffer>,
    next_column: usize,
    byte_count: u64,
}

impl RowGroupBuffer {
    pub fn end_row(&mut self) {
        self.next_column = 0;
    }

    pub fn is_full(&self) -> bool {
        self.byte_count >= ROW_GROUP_BYTES
    }

    pub fn push_cell(&mut self, value: CellValue<'_>) -> Result<()> {
        let mut cell_bytes = FIXED_CELL_BYTES;
        match (&mut self.columns[self.next_column], value) {
            (
                ColumnBuffer::Integer(values),
                CellValue::Integer(number) | CellValue::Name(Name::Number(number)),
            ) => values.push(number as i64),
            (ColumnBuffer::Float(values), CellValue::Float(Some(value))) => values.push(value),
            (
                ColumnBuffer::NullableFloat { values, definition_levels },
                CellValue::Float(value),
            ) => {
                let value = value.filter(|value| value.is_finite());
                values.extend(value);
                definition_levels.push(value.is_some().into());
            }
            (ColumnBuffer::Boolean(values), CellValue::Boolean(value)) => values.push(value),
            (ColumnBuffer::Text { bytes, ends }, CellValue::Name(name)) => {
                cell_bytes = append_text(name, bytes, ends)?;
            }
            (ColumnBuffer::Text { bytes, ends }, CellValue::Keyword(keyword)) => {
                cell_bytes = append_text(Name::Text(keyword.as_bytes()), bytes, ends)?;
            }
            // A forged graph's names may be out of order, so that its last name misleads.
            _ => {
                let value = truncate_for_display(format!("{value:?}").as_bytes());
                return Err(Error::new_unsupported(format!("{value} is not of its column's type")));
            }
        }
        self.byte_count += cell_bytes;
        self.next_column += 1;
        Ok(())
    }
}

/// Returns the memory that the cell takes.
fn append_text(name: Name<'_>, bytes: &mut Vec<u8>, ends: &mut Vec<usize>) -> Result<u64> {
    let start = bytes.len();
    name.append_to(bytes);
    ends.push(bytes.len());
    let text = &bytes[start..];
    if str::from_utf8(text).is_err() {
        return Err(Error::new_unsupported(format!(
            "Parquet's text must be UTF-8, which the name \"{}\" is not. Write .csv",
            truncate_for_display(text)
        )));
    }
    Ok(text.len() as u64 + TEXT_CELL_BYTES)
}

/// Encodes into memory, and passes each row group to the output.
pub(super) struct ParquetWriter<'a> {
    pub row_group: RowGroupBuffer,
    encoder: SerializedFileWriter<Vec<u8>>,
    output: &'a OutputFile,
}

impl<'a> ParquetWriter<'a> {
    pub fn new(columns: &[Column<'_>], output: &'a OutputFile) -> Result<Self> {
        let row_group = RowGroupBuffer {
            columns: columns.iter().map(|column| ColumnBuffer::new(column.column_type)).collect(),
            next_column: 0,
            byte_count: 0,
        };
        Ok(Self { row_group, encoder: create_encoder(columns).map_err(convert_error)?, output })
    }

    pub fn write_row_group(&mut self) -> Result<()> {
        self.encode_row_group().map_err(convert_error)?;
        self.row_group.byte_count = 0;
        // The encoder counts its own bytes, so those that it has produced can be removed.
        self.output.write_bytes(&take(self.encoder.inner_mut()))
    }

    fn encode_row_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.encoder.next_row_group()?;
        for buffer in &mut self.row_group.columns {
            let mut column = group.next_column()?.expect("the schema has a field for each column");
            buffer.flush_to(&mut column)?;
            column.close()?;
        }
        group.close().map(drop)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.row_group.byte_count > 0 {
            self.write_row_group()?;
        }
        self.output.write_bytes(&self.encoder.into_inner().map_err(convert_error)?)
    }
}

fn create_encoder(columns: &[Column<'_>]) -> Result<SerializedFileWriter<Vec<u8>>, ParquetError> {
    let create_field = |column: &Column<'_>| {
        let (physical_type, logical_type) = match column.column_type {
            ColumnType::Integer => (PhysicalType::INT64, None),
            ColumnType::Float | ColumnType::NullableFloat => (PhysicalType::DOUBLE, None),
            ColumnType::Boolean => (PhysicalType::BOOLEAN, None),
            ColumnType::Text => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let is_nullable = column.column_type == ColumnType::NullableFloat;
        Type::primitive_type_builder(column.name, physical_type)
            .with_logical_type(logical_type)
            .with_repetition(if is_nullable { Repetition::OPTIONAL } else { Repetition::REQUIRED })
            .build()
            .map(Arc::new)
    };
    let fields = columns.iter().map(create_field).collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    // Names rarely repeat, so a dictionary would only cost time and memory.
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false);
    SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))
}

fn convert_error(error: ParquetError) -> Error {
    Error::Io { action: "encode Parquet".into(), source: std::io::Error::other(error) }
}
