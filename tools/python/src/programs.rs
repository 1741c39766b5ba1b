//! Running the `delta-*` programs.

use std::ffi::OsString;

use clusterability::cli;
use pyo3::prelude::*;

/// Runs the program called `name`, and returns its exit code; `None` if there is no such program.
#[pyfunction(name = "cli")]
pub fn run_program(py: Python<'_>, name: &str, arguments: Vec<OsString>) -> Option<u8> {
    let program = cli::PROGRAMS.iter().find(|program| program.name == name)?;
    Some(py.detach(|| (program.main)(arguments)))
}
