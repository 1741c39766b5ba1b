//! Estimates from samples.

use clusterability::{Error, estimate};
use pyo3::prelude::*;

use crate::arguments::{EstimateKeywords, LimitKeywords};
use crate::graph::Graph;
use crate::results::{RenderedResult, render_result, render_result_with_html};

#[pyfunction(name = "estimate")]
pub fn estimate_graph(
    py: Python<'_>,
    what: &str,
    graph: &Graph,
    estimating: EstimateKeywords,
    limits: LimitKeywords,
) -> PyResult<RenderedResult> {
    limits.run_job(py, |job| {
        let graph = &graph.0;
        let options = &estimating.to_options()?;
        match what {
            "classes" => {
                estimate::classes(graph, options, job).map(|model| render_result_with_html(&model))
            }
            "size" => estimate::size(graph, options, job).map(|size| render_result(&size)),
            "returns" => {
                estimate::returns(graph, options, job).map(|returns| render_result(&returns))
            }
            "planarity" => {
                estimate::planarity(graph, options, job).map(|planarity| render_result(&planarity))
            }
            _ => Err(Error::new_usage(format!("there is no estimate called {what}"))),
        }
    })
}
