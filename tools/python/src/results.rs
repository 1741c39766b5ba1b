//! Rendering a result for Python.

use clusterability::report::{self, Report, Summary};
use serde::Serialize;

/// A result as JSON, as text and optionally as HTML.
pub type RenderedResult = (String, String, Option<String>);

pub fn render_result(result: &(impl Serialize + Summary)) -> RenderedResult {
    (report::to_json(result), result.summary(), None)
}

pub fn render_result_with_html(result: &(impl Serialize + Summary + Report)) -> RenderedResult {
    (report::to_json(result), result.summary(), Some(result.html()))
}
