//! Lets a struct of options gain fields without breaking its callers.

/// The type of a hidden last field. Other crates cannot name it, so they end the struct's literal
/// with `..Default::default()`, which the attribute `#[non_exhaustive]` would forbid.
///
/// ```compile_fail,E0063
/// clusterability::generate::Web { nodes: 1000, links: 10.0 };
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NonExhaustive;
