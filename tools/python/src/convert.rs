//! Loading and converting files.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::arguments::{LimitKeywords, format_warnings};
use crate::graph::Graph;
use crate::read_keywords::ReadKeywords;
use crate::results::{RenderedResult, render_result};

/// Opens a `.csr` file, or converts an edge list and also returns the notes on it.
#[pyfunction]
pub fn load(
    py: Python<'_>,
    path: PathBuf,
    reading: ReadKeywords,
    limits: LimitKeywords,
) -> PyResult<(Graph, Vec<String>)> {
    let (graph, conversion) =
        limits.run_job(py, |job| clusterability::load(path, &reading.0, job))?;
    Ok((
        Graph(graph),
        format_warnings(conversion.iter().flat_map(|conversion| conversion.all_notes())),
    ))
}

#[pyfunction]
pub fn convert(
    py: Python<'_>,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    reading: ReadKeywords,
    limits: LimitKeywords,
) -> PyResult<(Graph, RenderedResult, Vec<String>)> {
    limits.run_job(py, |job| {
        let conversion = clusterability::convert(&inputs, &output, &reading.0, job)?;
        Ok((
            Graph(clusterability::Graph::open(&output)?),
            render_result(&conversion),
            format_warnings(conversion.all_notes()),
        ))
    })
}
