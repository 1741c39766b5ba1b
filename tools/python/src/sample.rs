//! Sampling a graph.

use std::path::{Path, PathBuf};

use clusterability::sample;
use pyo3::prelude::*;

use crate::arguments::{LimitKeywords, SampleKeywords};
use crate::graph::{Graph, save_graph};
use crate::results::{RenderedResult, render_result};

#[pyfunction(name = "sample")]
pub fn sample_graph(
    py: Python<'_>,
    graph: &Graph,
    path: Option<PathBuf>,
    sampling: SampleKeywords,
    limits: LimitKeywords,
) -> PyResult<(Graph, Option<RenderedResult>)> {
    limits.run_job(py, |job| {
        let options = sampling.to_options()?;
        let take_sample =
            if sampling.selects_all_methods() { sample::compare_methods } else { sample::sample };
        let mut scores = None;
        let build_graph = |path: Option<&Path>| {
            let (sample, scored) = take_sample(&graph.0, path, &options, job)?;
            scores = Some(render_result(&scored));
            Ok(sample)
        };
        path.iter().try_for_each(|path| graph.0.check_not_replaced_by(path))?;
        Ok((save_graph(path.as_deref(), build_graph, job)?, scores))
    })
}
