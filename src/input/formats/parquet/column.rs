//! Parquet's types as cells.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use crate::input::{Cell, CellBuffer, ColumnKind};

const MICROS_PER_DAY: i64 = 86_400_000_000;

/// The logical type of a column's stored values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ParquetValueType {
    /// Signed integers, floats, booleans or text, as they are stored.
    Plain,
    Unsigned,
    Decimal {
        scale: i32,
    },
    /// A count of `micros` microseconds each.
    Time {
        micros: i64,
    },
    Nanoseconds,
    Uuid,
    Unknown,
}

impl ParquetValueType {
    fn from_column(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            _ if column.max_rep_level() > 0 => Self::Unknown,
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (Some(LogicalType::Timestamp(time)), ..) if time.unit == TimeUnit::NANOS => {
                Self::Nanoseconds
            }
            (Some(LogicalType::Timestamp(time)), ..) if time.unit == TimeUnit::MILLIS => {
                Self::Time { micros: 1000 }
            }
            (Some(LogicalType::Timestamp(_)), ..)
            | (_, TIMESTAMP_MICROS, _)
            | (.., Type::INT96) => Self::Time { micros: 1 },
            (_, TIMESTAMP_MILLIS, _) => Self::Time { micros: 1000 },
            (_, DATE, _) => Self::Time { micros: MICROS_PER_DAY },
            (_, DECIMAL, _) => Self::Decimal { scale: column.type_scale() },
            (_, UINT_32 | UINT_64, _) => Self::Unsigned,
            (Some(LogicalType::Time(_)), ..)
            | (_, TIME_MILLIS | TIME_MICROS, _)
            | (.., Type::FIXED_LEN_BYTE_ARRAY) => Self::Unknown,
            _ => Self::Plain,
        }
    }

    /// Adds an integer. `signed` and `unsigned` are the two interpretations of its bits.
    #[inline(always)]
    fn push_integer(self, signed: i64, unsigned: u64, cells: &mut CellBuffer) {
        match self {
            Self::Unsigned => cells.push(Cell::Integer(unsigned.into())),
            Self::Decimal { scale } => cells.push_decimal(signed.into(), scale),
            Self::Time { micros } => cells.push(Cell::Time(signed.saturating_mul(micros))),
            Self::Nanoseconds => cells.push(Cell::Time(signed.div_euclid(1000))),
            _ => cells.push(Cell::Integer(signed.into())),
        }
    }

    #[inline(always)]
    fn push_bytes(self, bytes: &[u8], cells: &mut CellBuffer) {
        match self {
            Self::Uuid => cells.push_uuid(bytes),
            Self::Decimal { scale } => {
                let sign = bytes.first().map_or_default(|&first| -i128::from(first >> 7));
                cells.push_decimal(
                    bytes.iter().fold(sign, |high, &byte| high << 8 | i128::from(byte)),
                    scale,
                );
            }
            _ => cells.push(Cell::Text(bytes)),
        }
    }
}

pub(super) fn get_column_kind(column: &ColumnDescriptor) -> ColumnKind {
    /// The maximum precision of a decimal that fits in 128 bits.
    const MAX_PRECISION: i32 = 38;
    match (ParquetValueType::from_column(column), column.physical_type()) {
        (ParquetValueType::Unknown, _) => ColumnKind::Unreadable,
        (ParquetValueType::Decimal { .. }, _) if column.type_precision() > MAX_PRECISION => {
            ColumnKind::Unreadable
        }
        (ParquetValueType::Time { .. } | ParquetValueType::Nanoseconds, _) | (_, Type::BOOLEAN) => {
            ColumnKind::Values
        }
        (ParquetValueType::Decimal { scale: 1.. }, _) | (_, Type::FLOAT | Type::DOUBLE) => {
            ColumnKind::Floats
        }
        _ => ColumnKind::Ids,
    }
}

/// A column of one row group, read from its start.
pub(super) struct ColumnCursor {
    reader: ColumnReader,
    value_type: ParquetValueType,
    /// The definition level of a cell that is not null.
    present_level: i16,
}

impl ColumnCursor {
    pub fn new(column: ColumnDescPtr, pages: Box<dyn PageReader>) -> Self {
        let value_type = ParquetValueType::from_column(&column);
        let present_level = column.max_def_level();
        Self { reader: get_column_reader(column, pages), value_type, present_level }
    }

    /// Replaces `cells` with the next `row_count` rows.
    pub fn read_cells(&mut self, row_count: usize, cells: &mut CellBuffer) -> Result<()> {
        use ColumnReader::*;
        let value_type = self.value_type;
        let request = CellReadRequest { row_count, present_level: self.present_level, cells };
        match &mut self.reader {
            BoolColumnReader(reader) => {
                request.read_values(reader, |&value, cells| cells.push(Cell::from_bool(value)))
            }
            Int32ColumnReader(reader) => request.read_values(reader, |&value, cells| {
                value_type.push_integer(value.into(), (value as u32).into(), cells)
            }),
            Int64ColumnReader(reader) => request.read_values(reader, |&value, cells| {
                value_type.push_integer(value, value as u64, cells)
            }),
            Int96ColumnReader(reader) => {
                request.read_values(reader, |time, cells| cells.push(Cell::Time(time.to_micros())))
            }
            FloatColumnReader(reader) => {
                request.read_values(reader, |&value, cells| cells.push(Cell::Single(value)))
            }
            DoubleColumnReader(reader) => {
                request.read_values(reader, |&value, cells| cells.push(Cell::Float(value)))
            }
            ByteArrayColumnReader(reader) => request
                .read_values(reader, |value, cells| value_type.push_bytes(value.data(), cells)),
            FixedLenByteArrayColumnReader(reader) => request
                .read_values(reader, |value, cells| value_type.push_bytes(value.data(), cells)),
        }
    }
}

struct CellReadRequest<'c> {
    row_count: usize,
    present_level: i16,
    cells: &'c mut CellBuffer,
}

impl CellReadRequest<'_> {
    fn read_values<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        push: impl Fn(&T::T, &mut CellBuffer),
    ) -> Result<()> {
        let mut levels = Vec::new();
        let mut values = Vec::new();
        reader.read_records(self.row_count, Some(&mut levels), None, &mut values)?;
        self.cells.clear();
        let mut values = values.iter();
        for row in 0..self.row_count {
            if levels.get(row).is_some_and(|&level| level != self.present_level) {
                self.cells.push(Cell::Null);
            } else {
                let create_eof_error = || ParquetError::EOF("a column has too few rows".into());
                push(values.next().ok_or_else(create_eof_error)?, self.cells);
            }
        }
        Ok(())
    }
}
