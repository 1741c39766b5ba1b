//! Generating and rewiring graphs.

use std::path::PathBuf;

use clusterability::DEFAULT_SEED;
use clusterability::generate::{self, Model};
use pyo3::prelude::*;

use crate::arguments::{self, LimitKeywords};
use crate::graph::{Graph, save_graph};

#[pyfunction(name = "generate")]
pub fn generate_graph(
    py: Python<'_>,
    model: &str,
    parameters: &str,
    path: Option<PathBuf>,
    seed: Option<u64>,
    limits: LimitKeywords,
) -> PyResult<Graph> {
    limits.run_job(py, |job| {
        let model = arguments::parse_model(model, parameters)?;
        save_graph(
            path.as_deref(),
            |path| model.generate(path, seed.unwrap_or(DEFAULT_SEED), job),
            job,
        )
    })
}

#[derive(FromPyObject)]
pub enum ModelSource {
    Json((String,)),
    File(PathBuf),
}

#[pyfunction]
pub fn from_model(
    py: Python<'_>,
    source: ModelSource,
    nodes: Option<u64>,
    plain: bool,
    path: Option<PathBuf>,
    seed: Option<u64>,
    limits: LimitKeywords,
) -> PyResult<Graph> {
    limits.run_job(py, |job| {
        let mut model = match source {
            ModelSource::Json((json,)) => generate::FromModel::from_text("the model", json),
            ModelSource::File(file) => generate::FromModel::read(file)?,
        };
        model.nodes = nodes;
        model.plain = plain;
        save_graph(
            path.as_deref(),
            |path| model.generate(path, seed.unwrap_or(DEFAULT_SEED), job),
            job,
        )
    })
}

#[pyfunction]
pub fn rewire(
    py: Python<'_>,
    graph: &Graph,
    path: Option<PathBuf>,
    swaps: Option<u32>,
    seed: Option<u64>,
    limits: LimitKeywords,
) -> PyResult<Graph> {
    let swaps = swaps.unwrap_or(generate::DEFAULT_SWAPS);
    let seed = seed.unwrap_or(DEFAULT_SEED);
    limits.run_job(py, |job| {
        path.iter().try_for_each(|path| graph.0.check_not_replaced_by(path))?;
        save_graph(path.as_deref(), |path| generate::rewire(&graph.0, path, swaps, seed, job), job)
    })
}
