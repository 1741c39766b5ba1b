//! Saves a new graph as a `.csr` file or as an edge list, as its extension specifies.

use std::path::Path;

use super::tables::edge_list::{EDGE_LIST, write_lists};
use crate::convert::check_csr_path;
use crate::error::Result;
use crate::filesystem::extension::{Extension, FileFormat};
use crate::graph::Graph;
use crate::runtime::Job;
use crate::table::TableWriter;

/// The output of a graph that is still to be built. Its path has passed every check.
pub(crate) enum GraphOutput<'a> {
    Csr(&'a Path),
    EdgeList(TableWriter),
}

impl<'a> GraphOutput<'a> {
    pub fn create(path: &'a Path, job: &Job) -> Result<Self> {
        if is_csr_path(path) {
            check_csr_path(path, job).map(|()| Self::Csr(path))
        } else {
            TableWriter::create(path, &EDGE_LIST, job.get_output_options()).map(Self::EdgeList)
        }
    }

    /// See [`save`].
    pub fn save_graph(
        self,
        build_graph: impl FnOnce(Option<&Path>) -> Result<Graph>,
        job: &Job,
    ) -> Result<Graph> {
        match self {
            Self::Csr(path) => build_graph(Some(path)),
            Self::EdgeList(writer) => {
                let graph = build_graph(None)?;
                write_lists(Some(writer), None, &graph, job).map(|()| graph)
            }
        }
    }
}

pub(super) fn is_csr_path(path: &Path) -> bool {
    Extension::parse(path) == Extension { format: Some(FileFormat::Csr), codec: None }
}

/// Saves the graph that `make` builds: as a `.csr` file if `path` ends so, else as an edge list.
///
/// `make` is given the path to build at, or `None` for a temporary graph.
pub fn save(
    path: impl AsRef<Path>,
    make: impl FnOnce(Option<&Path>) -> Result<Graph>,
    job: &Job,
) -> Result<Graph> {
    GraphOutput::create(path.as_ref(), job)?.save_graph(make, job)
}
