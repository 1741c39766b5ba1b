//! Partitioning a preloaded map, and processing queries on it with prefetching.

use super::handler::{QueryHandler, QueryWorker};
use super::queue::Query;
use crate::error::Result;
use crate::graph::adjacency::block::AdjacencyBlock;
use crate::graph::adjacency::policy::{BOUNDARY_BYTES, Residency, compute_list_bytes};
use crate::graph::mmap::mapping::Mapped;
use crate::runtime::Job;

/// The number of queries ahead at which a list entry is prefetched. Its node record is prefetched
/// at twice this distance.
const PREFETCH_DISTANCE: usize = 32;

pub(super) struct MappedLists<'m> {
    pub map: &'m Mapped<'m>,
    lists: AdjacencyBlock<'m, true>,
}

impl<'m> MappedLists<'m> {
    pub fn preload_map(map: &'m Mapped<'m>, job: &Job) -> Result<Self> {
        map.preload_all_lists(Residency::Partition, job)?;
        Ok(Self { map, lists: AdjacencyBlock::from_preloaded_map(map) })
    }

    /// Splits the nodes into partitions that each fit in `resident_bytes`, and returns the first
    /// node of every partition except the first.
    pub fn compute_partition_boundaries(&self, resident_bytes: u64) -> Vec<u32> {
        let graph = self.map.graph();
        if resident_bytes >= graph.header.get_file_bytes() {
            return Vec::new();
        }
        let partition_bytes =
            resident_bytes - BOUNDARY_BYTES - compute_list_bytes(graph.get_max_total_degree());
        let node_count = graph.nodes() as usize;
        let total = self.lists.count_bytes_before(node_count).min(graph.header.get_file_bytes());
        let partition_count = total.div_ceil(partition_bytes);
        let find_boundary = |partition: u64| {
            let mut candidates = 0..node_count;
            while !candidates.is_empty() {
                let middle = candidates.start.midpoint(candidates.end);
                if self.lists.count_bytes_before(middle) < total / partition_count * partition {
                    candidates.start = middle + 1;
                } else {
                    candidates.end = middle;
                }
            }
            // The search has made pages resident all over the file.
            self.map.release_pages();
            candidates.start as u32
        };
        (1..partition_count).map(find_boundary).collect()
    }

    /// Processes a `page` of queries in a three-stage pipeline, [`PREFETCH_DISTANCE`] queries
    /// apart: prefetch the node's record, prepare the query, and handle it.
    #[inline(always)]
    pub fn process_page<I: QueryHandler>(
        &self,
        page: &[Query],
        handler: &I,
        worker: &mut QueryWorker<'_, I>,
    ) -> Result<()> {
        let mut prepared = [0; PREFETCH_DISTANCE];
        page.iter()
            .take(PREFETCH_DISTANCE)
            .for_each(|query| self.lists.prefetch_record(query.node, I::LISTS));
        for step in 0..page.len() + PREFETCH_DISTANCE {
            if let Some(pending) = step.checked_sub(PREFETCH_DISTANCE).map(|index| page[index]) {
                let Some(adjacency) = self.lists.find_adjacency(pending.node, I::LISTS) else {
                    return Err(self.lists.create_lookup_error(pending.node));
                };
                handler.handle_query(
                    pending.get_payload(),
                    adjacency,
                    prepared[step % PREFETCH_DISTANCE],
                    worker,
                );
            }
            if let Some(upcoming) = page.get(step + PREFETCH_DISTANCE) {
                self.lists.prefetch_record(upcoming.node, I::LISTS);
            }
            if let Some(next) = page.get(step)
                && let Some(adjacency) = self.lists.find_adjacency(next.node, I::LISTS)
            {
                prepared[step % PREFETCH_DISTANCE] =
                    handler.prepare_query(next.get_payload(), adjacency);
            }
        }
        Ok(())
    }
}
