//! What was inferred about a table's endpoints, for later part files and for validation.

use crate::message::Message;

/// Endpoint columns that were not declared. They apply to every part file of a directory that has
/// the same columns.
#[derive(Clone, Debug)]
pub(crate) struct InferredEndpoints {
    pub(super) names: Vec<Vec<u8>>,
    pub(super) endpoints: [usize; 2],
    /// Whether no other two columns could contain nodes.
    pub(super) is_only_choice: bool,
    pub(super) error_if_disjoint: Option<Message>,
}

/// A condition that the finished graph must satisfy, with the error message for a violation.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum DeferredCheck {
    /// The endpoint columns were inferred, and are wrong if almost no node is both a source and a
    /// target.
    EndpointsOverlap(Message),
    /// The endpoint columns are named after two entity types, which is ambiguous if any id is in
    /// both.
    EndpointsDisjoint(Message),
}
