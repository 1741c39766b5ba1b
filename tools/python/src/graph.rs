//! An open graph, and saving a new one.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clusterability::{Error, Job, report};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};

use crate::arguments::LimitKeywords;
use crate::results::{RenderedResult, render_result};
use crate::{arrays, names};

#[pyclass(frozen, module = "clusterability._native")]
pub struct Graph(pub clusterability::Graph);

#[pymethods]
impl Graph {
    fn info(&self) -> RenderedResult {
        render_result(&self.0.info())
    }

    fn node_count(&self) -> u32 {
        self.0.nodes()
    }

    fn path(&self) -> Option<&OsStr> {
        self.0.path().map(Path::as_os_str)
    }

    fn verify(&self, py: Python<'_>, limits: LimitKeywords) -> PyResult<()> {
        limits.run_job(py, |job| self.0.verify(job))
    }

    fn write_edges(&self, py: Python<'_>, path: PathBuf, limits: LimitKeywords) -> PyResult<()> {
        limits.run_job(py, |job| report::write_edges(path, &self.0, job))
    }

    fn write_nodes(&self, py: Python<'_>, path: PathBuf, limits: LimitKeywords) -> PyResult<()> {
        limits.run_job(py, |job| report::write_nodes(path, &self.0, job))
    }

    fn out_lists<'py>(
        &self,
        py: Python<'py>,
        limits: LimitKeywords,
    ) -> PyResult<Bound<'py, PyDict>> {
        arrays::export_out_lists(py, &self.0, limits)
    }

    fn classes<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        arrays::export_classes(py, &self.0)
    }

    /// Returns the names of `nodes`, an array of `u32`. They are 64-bit integers if all are
    /// numeric.
    fn names<'py>(&self, py: Python<'py>, nodes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        names::export_names(py, &self.0, &bytemuck::pod_collect_to_vec(nodes))
    }

    /// Returns the side of each of `nodes` as one byte; `None` unless the graph is bipartite.
    fn sides<'py>(&self, py: Python<'py>, nodes: &[u8]) -> Option<Bound<'py, PyByteArray>> {
        let nodes: Vec<u32> = bytemuck::pod_collect_to_vec(nodes);
        let sides = nodes.into_iter().filter_map(|node| Some(self.0.side(node)?.number()));
        self.0.is_two_sided().then(|| PyByteArray::new(py, &Vec::from_iter(sides)))
    }
}

/// Saves a new graph to `path` as the programs do. If `path` is `None`, the graph stays in the
/// temporary directory.
pub fn save_graph(
    path: Option<&Path>,
    build_graph: impl FnOnce(Option<&Path>) -> clusterability::Result<clusterability::Graph>,
    job: &Job,
) -> clusterability::Result<Graph> {
    match path {
        Some(path) => report::save(path, build_graph, job).map(Graph),
        None => build_graph(None).map(Graph),
    }
}

/// Refuses the `path` of an output of this `kind` before the graph at `source` is loaded.
#[pyfunction]
pub fn check_output(
    py: Python<'_>,
    kind: &str,
    path: PathBuf,
    source: Option<PathBuf>,
    limits: LimitKeywords,
) -> PyResult<()> {
    limits.run_job(py, |job| match kind {
        "communities" => report::check_communities_path(&path, source.as_deref(), job),
        "graph" => report::check_graph_path(&path, source.as_deref(), job),
        _ => Err(Error::new_usage(format!("there is no kind of output called {kind}"))),
    })
}
