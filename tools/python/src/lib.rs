//! `clusterability._native`: passes Python's arguments to the library, and its results back.

mod arguments;
mod arrays;
mod arrow;
mod communities;
mod convert;
mod estimate;
mod fork_safety;
mod generate;
mod graph;
mod job;
mod names;
mod programs;
mod read_keywords;
mod results;
mod run;
mod sample;
mod tables;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::communities::{find_communities, score_labels};
    #[pymodule_export]
    use super::convert::{convert, load};
    #[pymodule_export]
    use super::estimate::estimate_graph;
    #[pymodule_export]
    use super::generate::{from_model, generate_graph, rewire};
    #[pymodule_export]
    use super::graph::{Graph, check_output};
    #[pymodule_export]
    use super::programs::run_program;
    #[pymodule_export]
    use super::run::{Measured, compare, earlier_result, test};
    #[pymodule_export]
    use super::sample::sample_graph;
    #[pymodule_export]
    use super::tables::build;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::fork_safety::initialise_libraries(module)
    }
}
