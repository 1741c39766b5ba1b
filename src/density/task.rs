//! The input and output that both counting strategies share.

use super::neighbors::Neighbors;
use super::results::SampleDensities;
use crate::graph::{Graph, NodeSet};
use crate::runtime::Job;

/// What to measure.
#[derive(Clone, Copy)]
pub(crate) struct DensityTask<'a> {
    pub graph: &'a Graph,
    pub sample: &'a NodeSet,
    pub neighbors: Neighbors,
    /// Whether to compute expected densities. If false, they are 0.
    pub should_predict: bool,
    pub job: &'a Job,
}

/// The densities, and how they were computed.
pub(crate) struct DensityMeasurement {
    pub densities: SampleDensities,
    /// `lazy` or `by-degree`.
    pub counting_method: &'static str,
    pub is_mapped: bool,
    /// Passes over the file.
    pub pass_count: u32,
    /// Bytes written to the temporary directory.
    pub spilled_bytes: u64,
}

impl DensityTask<'_> {
    /// Returns the sampled nodes per work chunk: small enough to balance load, and at most
    /// `max_len`.
    pub(super) fn compute_chunk_len(&self, worker_count: usize, max_len: usize) -> usize {
        (self.sample.len() as usize / (32 * worker_count)).clamp(1, max_len)
    }

    /// Returns `len` sampled nodes, starting at `first_rank`.
    pub(super) fn collect_nodes(&self, first_rank: usize, len: usize) -> Vec<u32> {
        self.sample.iter_members(first_rank as u32..(first_rank + len) as u32).collect()
    }
}
