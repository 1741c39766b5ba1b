//! Testing a graph, and comparing two.

use std::path::PathBuf;

use clusterability::delta::{self, Against, Finding, Outcome};
use clusterability::{history, report};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use serde::Serialize;

use crate::arguments::{self, HistoryKeywords, LimitKeywords, TestKeywords};
use crate::graph::Graph;
use crate::job::to_py_err;
use crate::results::{RenderedResult, render_result_with_html};

/// A finished run, whose densities are copied out only on request.
#[pyclass(frozen, module = "clusterability._native")]
pub struct Measured(delta::Measured);

#[pymethods]
impl Measured {
    /// The sampled nodes (u32), their neighbours (u32), arcs (u64), densities and expected ones.
    fn columns<'py>(&self, py: Python<'py>) -> [Bound<'py, PyByteArray>; 5] {
        fn collect_column<'py, T: bytemuck::Pod + Send>(
            py: Python<'py>,
            values: impl Iterator<Item = T> + Send,
        ) -> Bound<'py, PyByteArray> {
            PyByteArray::new(py, bytemuck::cast_slice(&py.detach(|| Vec::from_iter(values))))
        }
        let locals = || self.0.densities().map(|(_, local)| local);
        [
            collect_column(py, self.0.densities().map(|(node, _)| node)),
            collect_column(py, locals().map(|local| local.neighbors)),
            collect_column(py, locals().map(|local| local.arcs)),
            collect_column(py, locals().map(|local| local.density())),
            collect_column(py, locals().map(|local| local.expected_density)),
        ]
    }
}

/// Also returns each rep's tests, as a JSON list.
#[pyfunction]
pub fn test(
    py: Python<'_>,
    graph: &Graph,
    testing: TestKeywords,
    watching: HistoryKeywords,
    limits: LimitKeywords,
) -> PyResult<(RenderedResult, String, Measured)> {
    // Today's date is read under a process-wide lock, and the GIL keeps a fork from copying it.
    let history = watching.into_history().map_err(to_py_err)?;
    limits.run_job(py, |job| {
        let defaults = match &history {
            Some(history) => history.check(job).map(|()| history::default_options())?,
            None => delta::Options::default(),
        };
        let measured = delta::measure(&graph.0, &testing.to_options(&defaults)?, job)?;
        let outcome = measured.outcome();
        let trials = serialize_trials(&outcome.trials);
        let rendered = match history {
            Some(history) => render_result_with_html(&history.record(
                Finding::Outcome(outcome),
                Some(&graph.0),
                job,
            )?),
            None => render_result_with_html(&outcome),
        };
        Ok((rendered, trials, Measured(measured)))
    })
}

fn serialize_trials(trials: &[impl Serialize]) -> String {
    serde_json::to_string(trials).expect("trials are structs with text keys")
}

#[derive(FromPyObject)]
pub enum ComparisonTarget<'py> {
    Graph(PyRef<'py, Graph>),
    Json(String),
}

#[pyfunction]
pub fn compare(
    py: Python<'_>,
    graph: &Graph,
    other: ComparisonTarget<'_>,
    testing: TestKeywords,
    limits: LimitKeywords,
) -> PyResult<(RenderedResult, String)> {
    let previous_outcome;
    let against = match &other {
        ComparisonTarget::Graph(other) => Against::Graph(&other.0),
        ComparisonTarget::Json(json) => {
            previous_outcome = arguments::parse_json(json)
                .and_then(|json| Outcome::from_json("the earlier result", json))
                .map_err(to_py_err)?;
            Against::Earlier(&previous_outcome)
        }
    };
    let options = testing.to_options(&delta::Options::default()).map_err(to_py_err)?;
    let comparison = limits.run_job(py, |job| delta::compare(&graph.0, against, &options, job))?;
    Ok((render_result_with_html(&comparison), serialize_trials(&comparison.trials)))
}

/// Returns the JSON of the saved result at `path`, or `None` if the file is not a result.
#[pyfunction]
pub fn earlier_result(path: PathBuf) -> PyResult<Option<String>> {
    Outcome::is_json_file(&path)
        .then(|| Outcome::read_json(&path).map(|outcome| report::to_json(&outcome)))
        .transpose()
        .map_err(to_py_err)
}
