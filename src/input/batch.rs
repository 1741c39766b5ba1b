//! Batches of rows that a reader or a generator passes to the graph builder.

use std::ops::Range;

use crate::error::Result;
use crate::graph::{Name, Side};
use crate::runtime::Reservation;

/// The class number of a node without a class.
pub(crate) const NO_CLASS: u64 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BatchKind {
    Arcs,
    /// Undirected: each row is two arcs.
    Edges,
    /// Each row is an arc from a node of the first side to one of the second.
    BipartiteArcs,
    /// Each row is a node and its class number. The nodes of a bipartite graph have a side.
    Nodes(Option<Side>),
}

impl BatchKind {
    pub fn is_nodes(self) -> bool {
        matches!(self, Self::Nodes(_))
    }

    /// The indices of a row's columns that contain nodes.
    pub fn get_node_columns(self) -> Range<usize> {
        if self.is_nodes() { 0..1 } else { 0..2 }
    }

    /// The side of the nodes in column `endpoint` (0 or 1).
    #[inline(always)]
    pub fn get_side(self, endpoint: usize) -> Option<Side> {
        match self {
            Self::Arcs | Self::Edges => None,
            Self::BipartiteArcs => Some([Side::First, Side::Second][endpoint]),
            Self::Nodes(side) => side,
        }
    }
}

/// Removes the tag byte that [`InputBatch`] prepends to each name of a bipartite graph. The tag is
/// the side's number, so the sides' names are distinct and those of the first side sort first.
pub(crate) fn strip_side_tag(name: &[u8]) -> &[u8] {
    &name[1..]
}

/// A name whose id the builder has not assigned yet.
#[derive(Clone, Debug)]
pub(crate) struct PendingName {
    /// The index in the flattened [`InputBatch::endpoints`].
    pub slot: u32,
    /// The byte range in [`InputBatch::text`].
    pub text: Range<u32>,
}

#[derive(Debug)]
pub(crate) struct InputBatch {
    pub kind: BatchKind,
    pub endpoints: Vec<[u64; 2]>,
    pub names: Vec<PendingName>,
    pub text: Vec<u8>,
}

impl InputBatch {
    pub const MAX_ROWS: usize = 1 << 14;
    const MAX_TEXT_BYTES: usize = 1 << 19;

    pub fn new(kind: BatchKind) -> Self {
        Self { kind, endpoints: Vec::new(), names: Vec::new(), text: Vec::new() }
    }

    /// Appends `row`, and flushes the batch to `sink` if it is then full.
    #[inline(always)]
    pub fn push(&mut self, row: [Name<'_>; 2], sink: &dyn BatchSink) -> Result<()> {
        let endpoints = [self.encode_name(row[0], 0), self.encode_name(row[1], 1)];
        self.endpoints.push(endpoints);
        if self.endpoints.len() >= Self::MAX_ROWS || self.text.len() >= Self::MAX_TEXT_BYTES {
            sink.add_batch(self)?;
        }
        Ok(())
    }

    /// Appends `rows` of numeric ids, and flushes the batch to `sink` whenever it is full.
    pub fn extend(&mut self, mut rows: &[[u64; 2]], sink: &dyn BatchSink) -> Result<()> {
        while let Some(batch_rows) = rows.split_off(..Self::MAX_ROWS - self.endpoints.len()) {
            self.endpoints.extend_from_slice(batch_rows);
            sink.add_batch(self)?;
        }
        self.endpoints.extend_from_slice(rows);
        Ok(())
    }

    #[inline(always)]
    fn encode_name(&mut self, name: Name<'_>, endpoint: usize) -> u64 {
        match name {
            Name::Number(number) => number,
            Name::Text(text) => {
                let start = self.text.len() as u32;
                if let Some(side) = self.kind.get_side(endpoint) {
                    self.text.push(side.number());
                }
                self.text.extend_from_slice(text);
                let slot = (2 * self.endpoints.len() + endpoint) as u32;
                self.names.push(PendingName { slot, text: start..self.text.len() as u32 });
                0
            }
        }
    }

    pub fn get_name(&self, pending: &PendingName) -> &[u8] {
        &self.text[pending.text.start as usize..pending.text.end as usize]
    }

    pub fn clear(&mut self) {
        self.endpoints.clear();
        self.names.clear();
        self.text.clear();
    }
}

/// The consumer of rows. It reserves all free memory, so readers must request theirs from it.
pub(crate) trait BatchSink: Sync {
    /// Consumes the rows of `batch`, leaving it empty.
    fn add_batch(&self, batch: &mut InputBatch) -> Result<()>;

    /// Adds `bytes` to a reader's `reservation`, or returns a memory error that names `operation`.
    fn grow_reservation(
        &self,
        reservation: &mut Reservation,
        bytes: u64,
        operation: &str,
    ) -> Result<()>;

    /// The maximum number of bytes that readers could still reserve.
    fn get_available_bytes(&self) -> u64;

    /// The number of parsing threads if each uses `bytes`; at least 1.
    fn get_parser_thread_count(&self, bytes: u64) -> usize;
}
