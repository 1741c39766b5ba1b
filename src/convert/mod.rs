//! Arcs in any order to a `.csr` file, in bounded memory.
//!
//! Rows arrive through [`sources`] and are buffered in the [`store`]. The [`CsrBuilder`] then
//! [numbers](id_map) the nodes, [`sort`]s the arcs by source and by target, and [writes](mod@write)
//! each section of the file. The [`memory_plan`] divides the memory among those stages. The file's
//! bytes depend only on the graph.

mod builder;
mod id_map;
mod limits;
mod memory_plan;
mod sort;
mod sources;
mod store;
mod validation;
mod write;

use builder::CsrBuilder;
pub(crate) use sources::derived::{
    DerivedRowWriter, GraphSizeEstimate, check_derived_path, derive_graph,
};
pub use sources::files::{Conversion, NodeTable, convert, convert_table, load};
pub use sources::options::ConvertOptions;
pub(crate) use sources::options::is_csr_file;
pub use sources::rows::{Blueprint, Rows, build};
use write::CsrDestination;
pub(crate) use write::check_csr_path;
