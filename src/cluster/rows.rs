//! A few rows of a level, copied side by side together with their neighbours' labels.

use super::volume::Volume;
use crate::error::Result;

/// Rows are copied until they have this many entries, which stay in the fastest cache.
const COPIED_ENTRIES: usize = 1024;

/// A node's links. A neighbour may come more than once, and its weights then add up.
#[derive(Clone, Copy)]
pub(super) struct NodeRow<'a> {
    pub node: u32,
    pub volume: Volume,
    pub neighbors: &'a [u32],
    /// The neighbours' labels.
    pub labels: &'a [u32],
    /// The arcs between the node and each neighbour, both ways.
    pub weights: &'a [u32],
}

impl NodeRow<'_> {
    #[inline(always)]
    pub fn sum_weights(&self) -> u64 {
        self.weights.iter().map(|&weight| u64::from(weight)).sum()
    }

    /// Returns the total weight of the entries that have `label`.
    #[inline(always)]
    pub fn sum_weights_to(&self, label: u32) -> u64 {
        let entries = self.labels.iter().zip(self.weights);
        entries
            .map(|(&entry_label, weight)| u64::from(weight * u32::from(entry_label == label)))
            .sum()
    }
}

/// A few rows side by side, so that one tight loop can fetch all their labels from memory at once.
#[derive(Default)]
pub(super) struct RowBatch {
    ends: Vec<RowEnd>,
    entries: usize,
    /// Only the first `entries` of these and of the weights are in use.
    neighbors: Vec<u32>,
    pub weights: Vec<u32>,
    labels: Vec<u32>,
}

struct RowEnd {
    node: u32,
    volume: Volume,
    end_offset: usize,
}

impl RowBatch {
    pub fn is_full(&self) -> bool {
        self.entries + self.ends.len() >= COPIED_ENTRIES
    }

    pub fn get_neighbors(&self) -> &[u32] {
        &self.neighbors[..self.entries]
    }

    /// Returns a buffer for the next neighbours, of which [`RowBatch::commit_entries`] then says how many to keep.
    #[inline(always)]
    pub fn allocate_entries(&mut self, count: usize) -> &mut [u32] {
        let end = self.entries + count;
        if self.neighbors.len() < end {
            self.neighbors.resize(end, 0);
        }
        &mut self.neighbors[self.entries..end]
    }

    #[inline(always)]
    pub fn commit_entries(&mut self, count: usize) {
        self.entries += count;
    }

    /// Makes a row of the neighbours that were added since the last one.
    #[inline]
    pub fn end_row(&mut self, node: u32, volume: Volume) {
        self.ends.push(RowEnd { node, volume, end_offset: self.entries });
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.entries = 0;
    }

    /// Looks up the neighbours' `labels`, and calls `callback` on the rows.
    #[inline(always)]
    pub fn visit_rows(
        &mut self,
        labels: &[u32],
        mut callback: impl FnMut(NodeRow<'_>) -> Result<()>,
    ) -> Result<()> {
        self.labels.clear();
        let neighbors = &self.neighbors[..self.entries];
        self.labels.extend(neighbors.iter().map(|&neighbor| labels[neighbor as usize]));
        let mut start = 0;
        for end in &self.ends {
            let entries = start..end.end_offset;
            start = end.end_offset;
            callback(NodeRow {
                node: end.node,
                volume: end.volume,
                neighbors: &self.neighbors[entries.clone()],
                labels: &self.labels[entries.clone()],
                weights: &self.weights[entries],
            })?;
        }
        Ok(())
    }
}
