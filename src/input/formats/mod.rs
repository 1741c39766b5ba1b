//! The input formats. Each text format is one file, with a row in the [`registry`].

mod adjacency;
mod counts;
mod delimited;
mod dimacs;
mod edge_input;
mod gml;
mod graphml;
mod labels;
mod metis;
mod node_input;
mod pajek;
#[cfg(feature = "parquet")]
pub(super) mod parquet;
mod parquet_file;
mod probe;
mod registry;
mod sif;
mod spec;
pub(super) mod table;
mod tgf;
mod unsupported;

pub(crate) use edge_input::EdgeInput;
pub(crate) use node_input::read_node_file;
pub(super) use parquet_file::is_parquet;
pub(crate) use table::read_node_table;
