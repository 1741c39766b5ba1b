//! A frame of pandas, polars, pyarrow or DuckDB, through the Arrow C stream interface.

use std::ops::ControlFlow;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, Field, TimeUnit};
use clusterability::frames::{Cell, CellBuffer, ColumnKind, InputTable, TableChunk, TableColumn};
use clusterability::{Error, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The number of rows that one thread reads from Python at a time.
pub const CHUNK_ROWS: usize = 1 << 14;

const MICROS_PER_DAY: i64 = 86_400_000_000;
const UUID_BYTES: i32 = 16;
/// The number of rows converted to cells at a time, chosen so that they stay in the CPU cache.
const BLOCK_ROWS: usize = 2048;

/// The table in a capsule that `__arrow_c_stream__` returned.
pub fn import_table(name: String, capsule: &Bound<'_, PyCapsule>) -> PyResult<InputTable> {
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by Arrow's PyCapsule interface, a capsule of this name points to a valid stream, and
    // a consumer may move the stream out. That leaves a released one for the capsule's destructor.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    let reader = RecordBatchStreamReader::try_new(stream)
        .map_err(|error| PyValueError::new_err(format!("{name} cannot be read: {error}")))?;
    let schema = reader.schema();
    let column = |field: &Field| TableColumn {
        name: field.name().clone(),
        kind: get_column_kind(field.data_type()),
    };
    let columns = schema.fields().iter().map(|field| column(field)).collect();
    let table_name = name.clone();
    let chunks = reader.flat_map(move |batch| match batch {
        Ok(batch) => split_batch(&batch)
            .map(|slice| Ok(Box::new(ArrowChunk(slice)) as Box<dyn TableChunk>))
            .collect(),
        Err(error) => {
            vec![Err(Error::Refused(format!("{table_name} cannot be read: {error}").into()))]
        }
    });
    let pandas_metadata = schema.metadata().get("pandas").map_or("", String::as_str);
    Ok(InputTable::new(name, columns, chunks).with_pandas_index(pandas_metadata))
}

/// A frame is often a single batch, so it is split for parallel reading.
fn split_batch(batch: &RecordBatch) -> impl Iterator<Item = RecordBatch> {
    let row_count = batch.num_rows();
    (0..row_count)
        .step_by(CHUNK_ROWS)
        .map(move |start| batch.slice(start, CHUNK_ROWS.min(row_count - start)))
}

fn get_column_kind(data_type: &DataType) -> ColumnKind {
    use DataType::*;
    match data_type {
        Dictionary(_, values) => get_column_kind(values),
        Null | Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => ColumnKind::Ids,
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView => ColumnKind::Ids,
        FixedSizeBinary(UUID_BYTES) | Decimal32(_, 0) | Decimal64(_, 0) | Decimal128(_, 0) => {
            ColumnKind::Ids
        }
        Float32 | Float64 | Decimal32(..) | Decimal64(..) | Decimal128(..) => ColumnKind::Floats,
        Boolean | Date32 | Date64 | Timestamp(..) => ColumnKind::Values,
        _ => ColumnKind::Unreadable,
    }
}

struct ArrowChunk(RecordBatch);

impl TableChunk for ArrowChunk {
    fn count_rows(&self) -> u64 {
        self.0.num_rows() as u64
    }

    fn read_columns(
        &self,
        columns: &[usize],
        visit: &mut dyn FnMut(&[CellBuffer]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut cells = vec![CellBuffer::default(); columns.len()];
        for start in (0..self.0.num_rows()).step_by(BLOCK_ROWS) {
            let row_count = BLOCK_ROWS.min(self.0.num_rows() - start);
            for (&column, cells) in columns.iter().zip(&mut cells) {
                cells.clear();
                push_array(&self.0.column(column).slice(start, row_count), cells);
            }
            if visit(&cells)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn push_array(array: &dyn Array, cells: &mut CellBuffer) {
    let Some(dictionary) = array.as_any_dictionary_opt() else {
        return push_rows(array, (0..array.len()).map(Some), cells);
    };
    // The key of a null entry is arbitrary.
    let keys =
        if dictionary.values().is_empty() { Vec::new() } else { dictionary.normalized_keys() };
    let rows = (0..array.len()).map(|row| keys.get(row).copied().filter(|_| array.is_valid(row)));
    push_rows(dictionary.values(), rows, cells);
}

/// Appends the values of `array` at `rows` to `cells`. `None` represents a null.
fn push_rows(array: &dyn Array, rows: impl Iterator<Item = Option<usize>>, cells: &mut CellBuffer) {
    use DataType::*;
    let nulls = array.nulls();
    let rows = rows.map(|row| row.filter(|&row| nulls.is_none_or(|nulls| nulls.is_valid(row))));
    let selected = SelectedRows { array, rows, cells };
    let time = |micros: i64| move |count: i64| Cell::Time(count.saturating_mul(micros));
    match *array.data_type() {
        Int8 => selected.push_integers::<Int8Type>(),
        Int16 => selected.push_integers::<Int16Type>(),
        Int32 => selected.push_integers::<Int32Type>(),
        Int64 => selected.push_integers::<Int64Type>(),
        UInt8 => selected.push_integers::<UInt8Type>(),
        UInt16 => selected.push_integers::<UInt16Type>(),
        UInt32 => selected.push_integers::<UInt32Type>(),
        UInt64 => selected.push_integers::<UInt64Type>(),
        Float32 => selected.push_primitives::<Float32Type>(Cell::Single),
        Float64 => selected.push_primitives::<Float64Type>(Cell::Float),
        Decimal32(_, scale) => selected.push_decimals::<Decimal32Type>(scale),
        Decimal64(_, scale) => selected.push_decimals::<Decimal64Type>(scale),
        Decimal128(_, scale) => selected.push_decimals::<Decimal128Type>(scale),
        Date32 => selected.push_primitives::<Date32Type>(|days| time(MICROS_PER_DAY)(days.into())),
        Date64 => selected.push_primitives::<Date64Type>(time(1000)),
        Timestamp(TimeUnit::Second, _) => {
            selected.push_primitives::<TimestampSecondType>(time(1_000_000))
        }
        Timestamp(TimeUnit::Millisecond, _) => {
            selected.push_primitives::<TimestampMillisecondType>(time(1000))
        }
        Timestamp(TimeUnit::Microsecond, _) => {
            selected.push_primitives::<TimestampMicrosecondType>(Cell::Time)
        }
        Timestamp(TimeUnit::Nanosecond, _) => selected
            .push_primitives::<TimestampNanosecondType>(|nanos| Cell::Time(nanos.div_euclid(1000))),
        Utf8 => {
            selected.push_texts(array.as_string::<i32>(), |array, row| array.value(row).as_bytes())
        }
        LargeUtf8 => {
            selected.push_texts(array.as_string::<i64>(), |array, row| array.value(row).as_bytes())
        }
        Utf8View => {
            selected.push_texts(array.as_string_view(), |array, row| array.value(row).as_bytes())
        }
        Binary => selected.push_texts(array.as_binary::<i32>(), |array, row| array.value(row)),
        LargeBinary => selected.push_texts(array.as_binary::<i64>(), |array, row| array.value(row)),
        BinaryView => selected.push_texts(array.as_binary_view(), |array, row| array.value(row)),
        FixedSizeBinary(_) => selected
            .push_with(|row, cells| cells.push_uuid(array.as_fixed_size_binary().value(row))),
        Boolean => selected
            .push_with(|row, cells| cells.push(Cell::from_bool(array.as_boolean().value(row)))),
        _ => selected.push_with(|_, cells| cells.push(Cell::Null)),
    }
}

/// Selected rows of an array, and the cells to append them to.
struct SelectedRows<'a, R> {
    array: &'a dyn Array,
    rows: R,
    cells: &'a mut CellBuffer,
}

impl<R: Iterator<Item = Option<usize>>> SelectedRows<'_, R> {
    fn push_with(self, push: impl Fn(usize, &mut CellBuffer)) {
        for row in self.rows {
            match row {
                Some(row) => push(row, self.cells),
                None => self.cells.push(Cell::Null),
            }
        }
    }

    fn push_primitives<T: ArrowPrimitiveType>(self, cell: impl Fn(T::Native) -> Cell<'static>) {
        let values = self.array.as_primitive::<T>().values();
        self.push_with(|row, cells| cells.push(cell(values[row])));
    }

    fn push_integers<T: ArrowPrimitiveType<Native: Into<i128>>>(self) {
        self.push_primitives::<T>(|value| Cell::Integer(value.into()));
    }

    fn push_decimals<T: ArrowPrimitiveType<Native: Into<i128>>>(self, scale: i8) {
        let values = self.array.as_primitive::<T>().values();
        self.push_with(|row, cells| cells.push_decimal(values[row].into(), scale.into()));
    }

    fn push_texts<A>(self, array: &A, text: impl Fn(&A, usize) -> &[u8]) {
        self.push_with(|row, cells| cells.push(Cell::Text(text(array, row))));
    }
}
