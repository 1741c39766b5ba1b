//! The readers of a pass over all nodes' lists, and how many of them fit in memory.

use std::ops::Range;

use crate::density::degree_bounds::DegreeBounds;
use crate::density::results::OPERATION_NAME;
use crate::error::Result;
use crate::graph::{
    AdjacencyReader, Graph, Mapped, MappingPolicy, ReadRequest, Residency, Validation,
    split_node_range,
};
use crate::runtime::{Job, Reservation};

/// A graph, and the threads that have the memory to read it.
pub(super) struct AdjacencySource<'a> {
    pub graph: &'a Graph,
    pub job: &'a Job,
    map: Option<(&'a Mapped<'a>, Residency)>,
    worker_count: usize,
    _memory: Reservation,
}

/// The memory that must stay free in addition to the readers, and the maximum that could be used.
#[derive(Clone, Copy, Default)]
pub(super) struct DownstreamMemoryRequirement {
    pub min_bytes: u64,
    pub max_bytes: u64,
}

impl<'a> AdjacencySource<'a> {
    /// Returns the memory that `worker_count` streaming readers use.
    pub fn compute_streaming_bytes(worker_count: usize, degree_bounds: &DegreeBounds) -> u64 {
        AdjacencyReader::compute_total_bytes(
            worker_count,
            degree_bounds.get_max_entries(worker_count),
        )
    }

    /// Reserves memory for threads that also need `worker_bytes` in total. It uses `map` only if
    /// that leaves `downstream.max_bytes` free.
    pub fn new(
        graph: &'a Graph,
        map: Option<&'a Mapped<'a>>,
        degree_bounds: &DegreeBounds,
        worker_bytes: impl Fn(usize) -> u64,
        downstream: DownstreamMemoryRequirement,
        job: &'a Job,
    ) -> Result<Self> {
        let residency = Residency::CurrentLists {
            max_list_entries: degree_bounds.get_max_entries(job.threads()),
        };
        let keep_free_bytes = worker_bytes(job.threads()) + downstream.max_bytes;
        let policy = MappingPolicy { residency, keep_free_bytes };
        if let Some(map) = map.filter(|_| policy.should_map(graph, job)) {
            let worker_count = job.threads();
            let bytes = residency.compute_bytes(graph, job) + worker_bytes(worker_count);
            let memory = job.reserve_memory(bytes, OPERATION_NAME)?;
            map.preload_all_lists(residency, job)?;
            return Ok(Self {
                graph,
                job,
                map: Some((map, residency)),
                worker_count,
                _memory: memory,
            });
        }
        let compute_bytes = |worker_count| {
            Self::compute_streaming_bytes(worker_count, degree_bounds) + worker_bytes(worker_count)
        };
        // Under memory pressure, additional threads use at most half of the surplus.
        let surplus_bytes =
            job.get_free_memory().saturating_sub(compute_bytes(1) + downstream.min_bytes);
        let thread_budget = (surplus_bytes / 2)
            .max(surplus_bytes.saturating_sub(downstream.max_bytes - downstream.min_bytes));
        let fits =
            |&worker_count: &usize| compute_bytes(worker_count) - compute_bytes(1) <= thread_budget;
        let worker_count = (1..=job.threads()).rev().find(fits).unwrap_or(1);
        let memory = job.reserve_memory(compute_bytes(worker_count), OPERATION_NAME)?;
        Ok(Self { graph, job, map: None, worker_count, _memory: memory })
    }

    pub fn get_worker_count(&self) -> usize {
        self.worker_count
    }

    pub fn is_mapped(&self) -> bool {
        self.map.is_some()
    }

    /// The reader does not validate lists:
    /// [`for_each_oriented_list`](super::order::for_each_oriented_list) validates all of them.
    /// Other callers must be safe with any list.
    pub fn create_reader(&self) -> AdjacencyReader<'a> {
        let request = ReadRequest { validation: Validation::ByCaller, ..ReadRequest::BOTH_LISTS };
        AdjacencyReader::with_map(self.graph, self.map, request)
    }

    /// Returns the number of nodes per work chunk, for `node_count` nodes in total.
    pub fn compute_chunk_len(&self, node_count: usize) -> usize {
        (node_count / (64 * self.worker_count)).clamp(1, AdjacencyReader::MAX_BATCH_NODES)
    }

    pub fn split_into_chunks(
        &self,
        nodes: Range<u32>,
    ) -> impl Iterator<Item = Range<u32>> + Send + use<> {
        split_node_range(nodes.clone(), self.compute_chunk_len(nodes.len()))
    }
}
