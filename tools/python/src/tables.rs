//! Passes in-memory tables to the library.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use clusterability::frames::{
    Cell, CellBuffer, ColumnKind, InputTable, NodeTable, TableChunk, TableColumn, convert_table,
};
use clusterability::{Error, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBool, PyBytes, PyCapsule, PyFloat, PyInt, PyList, PyString};

use crate::arguments::{LimitKeywords, format_warnings};
use crate::arrow::{self, CHUNK_ROWS};
use crate::graph::Graph;
use crate::read_keywords::ReadKeywords;

/// Returns the table that a `Stream` or `Columns` of `_tables.py` represents.
pub fn import_table(handle: &Arc<Py<PyAny>>, py: Python<'_>) -> PyResult<InputTable> {
    let object = handle.bind(py);
    let name: String = object.getattr("name")?.extract()?;
    if let Some(stream) = object.getattr_opt("stream")? {
        return arrow::import_table(name, stream.cast::<PyCapsule>()?);
    }
    let labels: Vec<String> = object.getattr("labels")?.extract()?;
    let kinds: Vec<String> = object.getattr("kinds")?.extract()?;
    let row_count: usize = object.getattr("rows")?.extract()?;
    let pandas_metadata: String = object.getattr("pandas_metadata")?.extract()?;
    let column = |(name, kind): (String, &String)| {
        let kind = match kind.as_str() {
            "ids" => ColumnKind::Ids,
            "floats" => ColumnKind::Floats,
            "values" => ColumnKind::Values,
            _ => ColumnKind::Unreadable,
        };
        TableColumn { name, kind }
    };
    let columns = labels.into_iter().zip(&kinds).map(column).collect();
    let source = Arc::clone(handle);
    let chunks = (0..row_count).step_by(CHUNK_ROWS).map(move |start| {
        let end = row_count.min(start + CHUNK_ROWS);
        Ok(Box::new(PythonChunk { source: Arc::clone(&source), start, end }) as Box<dyn TableChunk>)
    });
    Ok(InputTable::new(name, columns, chunks).with_pandas_index(&pandas_metadata))
}

/// A slice of a column: Python objects, or an array's numpy type code and bytes.
#[derive(FromPyObject)]
enum ColumnValues<'py> {
    Objects(Bound<'py, PyList>),
    Array(String, PyBackedBytes),
}

/// A range of rows of a `Columns`.
struct PythonChunk {
    source: Arc<Py<PyAny>>,
    start: usize,
    end: usize,
}

impl TableChunk for PythonChunk {
    fn count_rows(&self) -> u64 {
        (self.end - self.start) as u64
    }

    fn read_columns(
        &self,
        columns: &[usize],
        visit: &mut dyn FnMut(&[CellBuffer]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let cells: PyResult<Vec<CellBuffer>> =
            columns.iter().map(|&column| self.read_cells(column)).collect();
        // The error wraps the exception, and `to_py_err` unwraps it.
        let cells = cells.map_err(|exception| Error::Io {
            action: "read a column".into(),
            source: std::io::Error::other(exception),
        })?;
        visit(&cells).map(drop)
    }
}

impl PythonChunk {
    fn read_cells(&self, column: usize) -> PyResult<CellBuffer> {
        let mut cells = CellBuffer::default();
        Python::attach(|py| {
            let values =
                self.source.bind(py).call_method1("values", (column, self.start, self.end));
            match values?.extract()? {
                ColumnValues::Objects(list) => {
                    list.iter().try_for_each(|value| push_object(&value, &mut cells))
                }
                ColumnValues::Array(dtype, bytes) => {
                    // An array's bytes need no GIL, so threads convert them in parallel.
                    py.detach(|| push_array(&dtype, &bytes, &mut cells));
                    Ok(())
                }
            }
        })?;
        Ok(cells)
    }
}

fn push_array(dtype: &str, bytes: &[u8], cells: &mut CellBuffer) {
    let words = bytes.as_chunks::<8>().0.iter().copied();
    match dtype {
        "i8" => words.for_each(|word| cells.push(Cell::Integer(i64::from_ne_bytes(word).into()))),
        "u8" => words.for_each(|word| cells.push(Cell::Integer(u64::from_ne_bytes(word).into()))),
        "f8" => words.for_each(|word| cells.push(Cell::Float(f64::from_ne_bytes(word)))),
        "f4" => bytes
            .as_chunks::<4>()
            .0
            .iter()
            .for_each(|&word| cells.push(Cell::Single(f32::from_ne_bytes(word)))),
        // Microseconds. `i64::MIN` is numpy's NaT.
        _ => words.map(i64::from_ne_bytes).for_each(|micros| {
            cells.push(if micros == i64::MIN { Cell::Null } else { Cell::Time(micros) })
        }),
    }
}

fn push_object(value: &Bound<'_, PyAny>, cells: &mut CellBuffer) -> PyResult<()> {
    if let Ok(text) = value.cast::<PyString>() {
        match text.to_str() {
            Ok(text) => cells.push(Cell::Text(text.as_bytes())),
            Err(_) => {
                push_object(&text.call_method1("encode", ("utf-8", "surrogateescape"))?, cells)?
            }
        }
    } else if value.is_none() {
        cells.push(Cell::Null);
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        cells.push(Cell::Text(bytes.as_bytes()));
    } else if let Ok(float) = value.cast::<PyFloat>() {
        cells.push(Cell::Float(float.value()));
    } else if value.is_instance_of::<PyInt>()
        && !value.is_instance_of::<PyBool>()
        && let Ok(integer) = value.extract::<i64>()
    {
        cells.push(Cell::Integer(integer.into()));
    } else {
        push_object(value.str()?.as_any(), cells)?;
    }
    Ok(())
}

/// Converts a table of edges, with tables of nodes and their class columns.
#[pyfunction]
pub fn build(
    py: Python<'_>,
    edges: Py<PyAny>,
    nodes: Vec<(Py<PyAny>, Option<String>)>,
    reading: ReadKeywords,
    path: Option<PathBuf>,
    limits: LimitKeywords,
) -> PyResult<(Graph, Vec<String>)> {
    let options = reading.0.read;
    // These handles outlive the job, so that no worker drops a Python object. pyo3 would queue
    // such an object under a process-wide lock, which a fork could copy.
    let edges = Arc::new(edges);
    let nodes = Vec::from_iter(nodes.into_iter().map(|(nodes, column)| (Arc::new(nodes), column)));

    let edge_table = import_table(&edges, py)?;
    let mut node_tables = Vec::new();
    for (nodes, class_column) in &nodes {
        node_tables.push(NodeTable {
            table: import_table(nodes, py)?,
            class_column: class_column.clone(),
        });
    }
    let (graph, conversion) = limits.run_job(py, |job| {
        convert_table(edge_table, node_tables, path.as_deref(), &options, job)
    })?;
    Ok((Graph(graph), format_warnings(conversion.all_notes())))
}
