//! Checks an output's path before its graph is loaded, for the Python package.

use std::path::Path;

use super::graph_output::is_csr_path;
use super::{COMMUNITY_TABLE, EDGE_LIST};
use crate::convert::check_csr_path;
use crate::error::Result;
use crate::filesystem::overwrite::check_distinct_paths;
use crate::runtime::Job;
use crate::table::TableWriter;

/// Fails as [`write_communities`](super::write_communities) would for a graph read from `source`.
#[doc(hidden)]
pub fn check_communities_path(path: &Path, source: Option<&Path>, job: &Job) -> Result<()> {
    check_distinct_paths(&[path], source.as_slice())?;
    TableWriter::check_path(path, &COMMUNITY_TABLE, job.get_output_options())
}

/// Fails as [`save`](super::save) would for a graph derived from `source`.
#[doc(hidden)]
pub fn check_graph_path(path: &Path, source: Option<&Path>, job: &Job) -> Result<()> {
    check_distinct_paths(&[path], source.as_slice())?;
    if is_csr_path(path) {
        check_csr_path(path, job)
    } else {
        TableWriter::check_path(path, &EDGE_LIST, job.get_output_options())
    }
}
