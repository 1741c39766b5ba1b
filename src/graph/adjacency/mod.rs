//! Reading adjacency lists and degrees, from a map or by streaming the file.

pub(super) mod block;
pub(super) mod edges;
pub(super) mod list;
pub(super) mod policy;
pub(super) mod random_access;
pub(super) mod reader;
mod source;
#[cfg(test)]
mod tests;
pub(super) mod validation;
