//! Delimited text tables: edge lists and node lists.
//!
//! A file's schema is inferred once, from its first rows ([`shape`]). Its blocks are then parsed in
//! parallel, and every row is validated against that schema ([`parser`]).

mod decimal;
mod declared_schema;
mod edges;
mod events;
mod nodes;
mod pairs;
mod parser;
mod shape;
mod size_line;
#[cfg(test)]
mod tests;
mod unsupported;
mod widths;

pub(super) use edges::TextEdgeReader;
pub(super) use nodes::read_nodes;
