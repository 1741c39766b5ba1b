//! The checks of stored offsets, degrees and lists against the format's invariants.

use std::ops::Range;

use super::list::{ListDirection, NodeDegrees};
use crate::error::{Error, Result};
use crate::graph::corruption::ExpectedValue;
use crate::graph::file::Graph;
use crate::graph::format::layout::NodeRecord;

/// Specifies who validates the entries of a list. Checksums and offsets are always verified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Validation {
    /// The reader checks that each list is strictly ascending, in range, and excludes its node.
    Full,
    /// The reader returns the entries as stored. The caller must be safe on any list, and must
    /// validate the entries that a result depends on.
    ByCaller,
}

impl Graph {
    /// Returns `list`, the list of `node`, after checking it as `validation` specifies.
    #[inline]
    pub(super) fn validate_list<'a>(
        &self,
        node: u32,
        list: &'a [u32],
        validation: Validation,
    ) -> Result<&'a [u32]> {
        let (Validation::Full, Some((&last, leading))) = (validation, list.split_last()) else {
            return Ok(list);
        };
        // No early exit, so that the loop is vectorised.
        let is_invalid =
            leading.iter().zip(&list[1..]).fold(false, |is_invalid, (&member, &next)| {
                is_invalid | (member >= next) | (member == node)
            });
        if is_invalid || last == node || last >= self.nodes() {
            Err(self.create_list_error(node, list))
        } else {
            Ok(list)
        }
    }

    /// Returns `entry`, from an unvalidated list of `node`, if it is in range.
    #[inline]
    pub(crate) fn validate_list_entry(&self, node: u32, entry: u32) -> Result<u32> {
        if entry < self.nodes() {
            Ok(entry)
        } else {
            let expected = ExpectedValue::Below(self.header.node_count);
            Err(self.create_node_error(node, "a list entry", entry.into(), expected))
        }
    }

    /// Reports the first entry of `list`, a list of `node`, that [`Validation::Full`] rejects.
    #[cold]
    #[inline(never)]
    pub(crate) fn create_list_error(&self, node: u32, list: &[u32]) -> Error {
        let mut min_entry = 0;
        for (index, entry) in list.iter().copied().map(u64::from).enumerate() {
            let expected = if entry >= self.header.node_count {
                ExpectedValue::Below(self.header.node_count)
            } else if entry == u64::from(node) {
                ExpectedValue::Not(entry)
            } else if entry < min_entry {
                ExpectedValue::AtLeast(min_entry)
            } else {
                min_entry = entry + 1;
                continue;
            };
            return self.create_node_error(node, &format!("list entry {index}"), entry, expected);
        }
        self.create_corruption_error(format!("a list of node index {node} changed while in use"))
    }

    /// Returns `offsets` if they delimit a list that is within its section, and no longer than the
    /// header's maximum, from which buffers are sized.
    #[inline(always)]
    pub(super) fn validate_list_offsets(
        &self,
        node: u32,
        direction: ListDirection,
        offsets: Range<u64>,
    ) -> Result<Range<u64>> {
        let len = offsets.end.wrapping_sub(offsets.start);
        if (len > self.get_max_degree(direction)) | (offsets.end > self.arcs()) {
            return Err(self.create_offset_error(node, direction, offsets, 0..self.arcs()));
        }
        Ok(offsets)
    }

    /// Reports that `offsets` is not within `bounds`, or else that the list is too long.
    #[cold]
    #[inline(never)]
    pub(super) fn create_offset_error(
        &self,
        node: u32,
        direction: ListDirection,
        offsets: Range<u64>,
        bounds: Range<u64>,
    ) -> Error {
        let (quantity, actual, expected) = if offsets.start < bounds.start {
            ("start offset", offsets.start, ExpectedValue::AtLeast(bounds.start))
        } else if offsets.end > bounds.end {
            ("end offset", offsets.end, ExpectedValue::AtMost(bounds.end))
        } else if offsets.end < offsets.start {
            ("end offset", offsets.end, ExpectedValue::AtLeast(offsets.start))
        } else {
            let max_len = self.get_max_degree(direction);
            ("length", offsets.end - offsets.start, ExpectedValue::AtMost(max_len))
        };
        let quantity = format!("the {}-list's {quantity}", direction.get_name());
        self.create_node_error(node, &quantity, actual, expected)
    }

    /// Returns the degrees of `node` from its `record` and the `next`, if neither exceeds the
    /// header's maximum.
    #[inline(always)]
    pub(super) fn validate_degrees(
        &self,
        node: u32,
        record: &NodeRecord,
        next: &NodeRecord,
    ) -> Result<NodeDegrees> {
        self.validate_list_offsets(node, ListDirection::Out, record.out_start..next.out_start)?;
        if u64::from(record.in_degree) > self.header.max_in_degree {
            let expected = ExpectedValue::AtMost(self.header.max_in_degree);
            let in_degree = record.in_degree.into();
            return Err(self.create_node_error(node, "the in-degree", in_degree, expected));
        }
        Ok(NodeDegrees::from_records(record, next))
    }

    #[inline(always)]
    fn get_max_degree(&self, direction: ListDirection) -> u64 {
        match direction {
            ListDirection::Out => self.header.max_out_degree,
            ListDirection::In => self.header.max_in_degree,
        }
    }
}
