//! The query engine's memory plan: mapping or streaming, the partitions and the worker count.

use super::handler::{QueryHandler, QueryWorker};
use super::mapped_lists::MappedLists;
use super::queue::{NodePartitions, PagePool, QUERIES_PER_PAGE, Query, QueryQueue};
use crate::error::Result;
use crate::graph::adjacency::policy::{MappingPolicy, Residency};
use crate::graph::adjacency::reader::{AdjacencyReader, ReadRequest};
use crate::graph::file::Graph;
use crate::graph::mmap::mapping::Mapped;
use crate::runtime::{Job, Reservation, WorkerPool};

/// The number of partitions of an unmapped graph. Each partition's queries are sorted before it is
/// read.
const STREAMED_PARTITIONS: u32 = 4;
const QUERY_BYTES: u64 = size_of::<Query>() as u64;

/// The memory of one thread's partly filled pages. A map has at most `STREAMED_PARTITIONS`
/// partitions too.
const OPEN_PAGE_BYTES: u64 = STREAMED_PARTITIONS as u64
    * (NodePartitions::BINS_PER_PARTITION * QUERIES_PER_PAGE) as u64
    * QUERY_BYTES;

/// Processes queries on a graph within a memory reservation.
pub(crate) struct QueryEngine<'m> {
    graph: &'m Graph,
    /// `None` if the file is streamed.
    pub(super) mapped_lists: Option<MappedLists<'m>>,
    pub(super) partitions: NodePartitions,
    pub(super) worker_count: usize,
    job: &'m Job,
    _memory: Reservation,
}

impl<'m> QueryEngine<'m> {
    /// Returns the minimum memory that an engine requires, excluding its queries.
    pub fn compute_min_bytes(graph: &Graph) -> u64 {
        AdjacencyReader::compute_required_bytes(graph, ReadRequest::BOTH_LISTS) + OPEN_PAGE_BYTES
    }

    /// Creates an engine for about `query_count` queries, leaving `headroom_bytes` of the cap free.
    pub fn new(
        graph: &'m Graph,
        map: Option<&'m Mapped<'m>>,
        query_count: u64,
        headroom_bytes: u64,
        job: &'m Job,
    ) -> Result<Self> {
        const OPERATION: &str = "looking up links";
        let worker_bytes = Self::compute_min_bytes(graph);
        job.check_available_memory(headroom_bytes + worker_bytes, OPERATION)?;
        let residency = Residency::Partition;
        let open_page_bytes = job.threads() as u64 * OPEN_PAGE_BYTES;
        let policy = MappingPolicy { residency, keep_free_bytes: headroom_bytes + open_page_bytes };
        // The mapped path requires preloading.
        if let Some(map) = map
            && graph.should_preload(query_count as f64)
            && policy.should_map(graph, job)
        {
            let resident_bytes = residency.compute_bytes(graph, job);
            let memory = job.reserve_memory(resident_bytes + open_page_bytes, OPERATION)?;
            let mapped_lists = MappedLists::preload_map(map, job)?;
            let partitions = NodePartitions::new(
                mapped_lists.compute_partition_boundaries(resident_bytes),
                graph.nodes(),
            );
            let worker_count = job.threads();
            return Ok(Self {
                graph,
                mapped_lists: Some(mapped_lists),
                partitions,
                worker_count,
                job,
                _memory: memory,
            });
        }
        let available_bytes = job.get_free_memory().saturating_sub(headroom_bytes);
        // At least half of `available_bytes` is left for queries, since longer queues need fewer
        // passes.
        let worker_count = (available_bytes / 2 / worker_bytes).clamp(1, job.threads() as u64);
        let memory = job.reserve_memory(worker_count * worker_bytes, OPERATION)?;
        let partition_len = graph.nodes() / STREAMED_PARTITIONS;
        let boundaries =
            (1..STREAMED_PARTITIONS).map(|partition| partition * partition_len).collect();
        Ok(Self {
            graph,
            mapped_lists: None,
            partitions: NodePartitions::new(boundaries, graph.nodes()),
            worker_count: worker_count as usize,
            job,
            _memory: memory,
        })
    }

    pub fn get_graph(&self) -> &'m Graph {
        self.graph
    }

    pub fn get_job(&self) -> &'m Job {
        self.job
    }

    pub fn is_mapped(&self) -> bool {
        self.mapped_lists.is_some()
    }

    /// Returns the memory per pending query. Streaming doubles it, because a copy is sorted.
    pub fn get_query_bytes(is_mapped: bool) -> u64 {
        if is_mapped { QUERY_BYTES } else { 2 * QUERY_BYTES }
    }

    /// Creates one worker per thread.
    pub fn create_workers<'a, I: QueryHandler>(
        &'a self,
        page_pool: &'a PagePool,
    ) -> WorkerPool<'a, QueryWorker<'a, I>> {
        let create_worker = || QueryWorker {
            queue: QueryQueue::new(&self.partitions, page_pool),
            accumulator: Default::default(),
        };
        WorkerPool::new(self.worker_count, create_worker, self.job)
    }

    /// Releases the map's pages before another partition is read.
    pub(super) fn release_partition(&self) {
        if let Some(mapped_lists) = &self.mapped_lists
            && self.partitions.len() > 1
        {
            mapped_lists.map.release_pages();
        }
    }
}

impl Drop for QueryEngine<'_> {
    /// Releases the map's pages, since the reservation that covers them ends here.
    fn drop(&mut self) {
        self.mapped_lists.iter().for_each(|mapped_lists| mapped_lists.map.release_pages());
    }
}
