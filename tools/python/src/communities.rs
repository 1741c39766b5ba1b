//! Clustering, and scoring given labels.

use std::path::PathBuf;
use std::sync::Arc;

use clusterability::cluster::{self, Labels, Options};
use clusterability::{DEFAULT_SEED, Job, report};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::arguments::{ClusterKeywords, LimitKeywords};
use crate::graph::Graph;
use crate::results::{RenderedResult, render_result_with_html};
use crate::tables;

impl ClusterKeywords {
    fn to_options(&self) -> clusterability::Result<Options> {
        Options::from_arguments(self.resolution, self.rounds, self.seed.unwrap_or(DEFAULT_SEED))
    }
}

/// Also returns each node's community and each community's parent, as 32-bit numbers.
#[pyfunction(name = "cluster")]
pub fn find_communities<'py>(
    py: Python<'py>,
    graph: &Graph,
    path: Option<PathBuf>,
    clustering: ClusterKeywords,
    limits: LimitKeywords,
) -> PyResult<(RenderedResult, Bound<'py, PyByteArray>, Option<Bound<'py, PyByteArray>>)> {
    let communities = limits.run_job(py, |job| {
        let options = clustering.to_options()?;
        match path {
            Some(path) => report::cluster_into_file(&path, &graph.0, &options, job),
            None => cluster::find(&graph.0, &options, job),
        }
    })?;
    Ok((
        render_result_with_html(&communities.summary),
        PyByteArray::new(py, bytemuck::cast_slice(communities.labels())),
        communities.parents().map(|parents| PyByteArray::new(py, bytemuck::cast_slice(parents))),
    ))
}

#[derive(FromPyObject)]
pub enum LabelArgument {
    File(PathBuf),
    /// A table of `_tables.py`, and whether it has a `side` column.
    Table(Py<PyAny>, bool),
}

/// Scores the labels in `source`, or with no `source` the graph's classes.
#[pyfunction]
pub fn score_labels(
    py: Python<'_>,
    graph: &Graph,
    source: Option<LabelArgument>,
    column: Option<String>,
    clustering: ClusterKeywords,
    limits: LimitKeywords,
) -> PyResult<RenderedResult> {
    let graph = &graph.0;
    let column = column.as_deref();
    let score_labels = |labels, job: &Job| {
        cluster::score(graph, labels, &clustering.to_options()?, job)
            .map(|scores| render_result_with_html(&scores))
    };
    match source {
        None => limits.run_job(py, |job| score_labels(Labels::of_classes(graph, job)?, job)),
        Some(LabelArgument::File(path)) => {
            limits.run_job(py, |job| score_labels(Labels::read(graph, path, column, job)?, job))
        }
        Some(LabelArgument::Table(object, has_sides)) => {
            // This handle outlives the job, for the reason given in `tables::build`.
            let object = Arc::new(object);
            let table = tables::import_table(&object, py)?;
            limits.run_job(py, |job| {
                score_labels(Labels::read_table(graph, table, has_sides, column, job)?, job)
            })
        }
    }
}
