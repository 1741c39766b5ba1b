//! Parses a block of an edge list, validating each row against the file's schema.

mod block;
mod fast_paths;
mod general_path;
mod id_checks;
mod state;
mod stats;

pub(super) use state::EdgeParser;
pub(super) use stats::ParseStats;
