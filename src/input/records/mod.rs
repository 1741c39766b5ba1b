//! From rows of cells to batches of named arcs and nodes. Every format's rows end here.

pub(super) mod condition;
pub(super) mod edge_writer;
pub(super) mod edges;
pub(super) mod nodes;
mod number;
mod row_error;
mod time;

pub(super) use row_error::{ENDPOINT_NAMES, RowError, append_skip_hint};
