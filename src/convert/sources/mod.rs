//! Where a graph's rows come from: users' files, a program's own data, or another graph.

pub(super) mod derived;
pub(super) mod files;
mod inputs;
pub(super) mod options;
pub(super) mod rows;
