//! Deciding what a table's columns are, from their names and their first rows.
//!
//! The endpoint columns are declared by an option, a header or a format; or only two columns could
//! contain nodes; or they are [inferred](infer_endpoints), and validated against the finished graph.

mod edges;
pub(super) mod header;
mod infer_endpoints;
mod inference;
mod matrix;
pub(super) mod names;
mod nodes;
mod overlap;
mod sample;

pub(super) use edges::{DeclaredSchema, EdgeLayout, parse_edge_type};
pub(crate) use inference::{DeferredCheck, InferredEndpoints};
pub(super) use nodes::NodeLayout;
pub(super) use sample::{ColumnRole, SampleLimit, SampledColumn, TableSample};
