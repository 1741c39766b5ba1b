//! Errors for a file whose checksums are valid but whose values contradict each other.
//!
//! The constructors are cold and out of line, so a check in a kernel costs only its comparison.

use std::fmt;
use std::ops::Range;

use super::file::Graph;
use super::format::layout::Section;
use crate::error::Error;

/// The constraint that a stored value violates.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ExpectedValue {
    Exactly(u64),
    AtLeast(u64),
    AtMost(u64),
    Below(u64),
    Not(u64),
}

impl fmt::Display for ExpectedValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(value) => write!(formatter, "{value}"),
            Self::AtLeast(value) => write!(formatter, "at least {value}"),
            Self::AtMost(value) => write!(formatter, "at most {value}"),
            Self::Below(value) => write!(formatter, "less than {value}"),
            Self::Not(value) => write!(formatter, "any value except {value}"),
        }
    }
}

impl Graph {
    /// Reports that `quantity`, which belongs to no single node, is `actual`.
    #[cold]
    #[inline(never)]
    pub(crate) fn create_value_error(
        &self,
        quantity: &str,
        actual: u64,
        expected: ExpectedValue,
    ) -> Error {
        self.create_corruption_error(format!("{quantity} is {actual}, expected {expected}"))
    }

    /// Reports that `quantity` of `node` is `actual`.
    #[cold]
    #[inline(never)]
    pub(crate) fn create_node_error(
        &self,
        node: u32,
        quantity: &str,
        actual: u64,
        expected: ExpectedValue,
    ) -> Error {
        self.create_value_error(&format!("at node index {node}, {quantity}"), actual, expected)
    }

    /// Reports that a list refers to `node`, which is out of range.
    #[cold]
    #[inline(never)]
    pub(crate) fn create_node_index_error(&self, node: u32) -> Error {
        let expected = ExpectedValue::Below(self.header.node_count);
        self.create_value_error("a node index in a list", node.into(), expected)
    }

    /// Reports that the out-lists contain `actual` arcs in total.
    #[cold]
    #[inline(never)]
    pub(crate) fn create_arc_count_error(&self, actual: u64, expected: u64) -> Error {
        self.create_value_error(
            "the out-lists' arc count",
            actual,
            ExpectedValue::Exactly(expected),
        )
    }

    /// Reports that `items` is not a range within `section`, whose items have `item_bytes` each.
    #[cold]
    #[inline(never)]
    pub(super) fn create_section_range_error(
        &self,
        section: Section,
        items: Range<u64>,
        item_bytes: usize,
    ) -> Error {
        let item_count = self.header.get_extent(section).bytes / item_bytes as u64;
        self.create_corruption_error(format!(
            "an offset range of section {section:?} is {items:?}, expected a range within \
             0..{item_count}"
        ))
    }
}
