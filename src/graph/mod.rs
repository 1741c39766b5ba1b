//! The `.csr` file: its layout, its writer, and its readers.
//!
//! Nodes are numbered from 0 in the order of their names. Every list is sorted, and contains
//! neither duplicates nor the node itself. No reader returns bytes whose checksum it has not
//! verified.

mod adjacency;
mod bipartite;
mod class_names;
mod corruption;
mod degree_classes;
mod file;
pub(crate) mod format;
mod info;
mod metadata;
mod mmap;
mod name;
mod name_reader;
mod node_classes;
mod node_set;
mod query;
pub(crate) mod sorted;
mod undirected;

pub(crate) use adjacency::block::AdjacencyBlock;
pub(crate) use adjacency::edges::{ArcBatch, ArcBatchIterator};
pub(crate) use adjacency::list::{Adjacency, ListSelection, NodeDegrees};
pub(crate) use adjacency::policy::{MappingPolicy, Residency, compute_list_bytes};
pub(crate) use adjacency::random_access::OutListView;
pub(crate) use adjacency::reader::{AdjacencyReader, ReadRequest, split_node_range};
pub(crate) use adjacency::validation::Validation;
pub use bipartite::Side;
pub(crate) use class_names::ClassNames;
pub(crate) use corruption::ExpectedValue;
pub use file::Graph;
pub(crate) use format::writer::CsrWriter;
pub use info::{GraphFacts, Info};
pub(crate) use metadata::ConversionMetadata;
pub use mmap::mapping::Mapped;
pub(crate) use name::MAX_NUMBER;
pub use name::Name;
pub(crate) use name_reader::NameReader;
pub(crate) use node_classes::NodeClassReader;
pub(crate) use node_set::NodeSet;
pub(crate) use query::{ArcPosition, PagePool, QueryEngine, QueryHandler, QueryQueue, QueryWorker};
