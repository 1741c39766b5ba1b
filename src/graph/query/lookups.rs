//! One-step queries: the adjacency of given nodes, and the position of given arcs.

use super::engine::QueryEngine;
use super::handler::{QueryHandler, QueryWorker};
use super::queue::PagePool;
use crate::error::Result;
use crate::graph::adjacency::list::{Adjacency, ListSelection};
use crate::graph::adjacency::policy::Residency;
use crate::graph::adjacency::reader::{AdjacencyReader, ReadRequest, split_node_range};

impl QueryEngine<'_> {
    /// Calls `callback` with the index and adjacency of each of `nodes`, and returns the results in
    /// order.
    pub fn query_nodes<R: Send>(
        &self,
        nodes: impl Iterator<Item = u32>,
        callback: impl Fn(usize, Adjacency<'_>) -> R + Sync,
    ) -> Result<Vec<R>> {
        struct IndexedQueryHandler<F>(F);
        impl<R: Send, F: Fn(usize, Adjacency<'_>) -> R + Sync> QueryHandler for IndexedQueryHandler<F> {
            type Payload = [u32; 3];
            type Accumulator = Vec<(u32, R)>;
            const LISTS: ListSelection = ListSelection::Both;

            fn handle_query(
                &self,
                [index, ..]: [u32; 3],
                adjacency: Adjacency<'_>,
                _: usize,
                worker: &mut QueryWorker<'_, Self>,
            ) {
                worker.accumulator.push((index, self.0(index as usize, adjacency)));
            }
        }
        let page_pool = PagePool::default();
        let mut workers = self.create_workers(&page_pool);
        nodes.zip(0..).for_each(|(node, index)| {
            workers.get_states_mut()[0].queue.enqueue_query(node, [index, 0, 0_u32])
        });
        self.process_queries(&IndexedQueryHandler(callback), &mut workers)?;
        let mut results =
            Vec::from_iter(workers.into_states().into_iter().flat_map(|worker| worker.accumulator));
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Returns the position of each of `arcs`, which are ascending indices among all arcs.
    pub fn locate_arcs(&self, arcs: &[u64]) -> Result<Vec<ArcPosition>> {
        let graph = self.get_graph();
        let map = self.mapped_lists.as_ref().map(|lists| (lists.map, Residency::Partition));
        let mut reader = AdjacencyReader::with_map(graph, map, ReadRequest::DEGREES);
        let mut positions = Vec::with_capacity(arcs.len());
        let mut arc_count = 0;
        for nodes in split_node_range(0..graph.nodes(), AdjacencyReader::MAX_RECORD_NODES) {
            self.get_job().check_cancelled()?;
            if self.partitions.boundaries.iter().any(|boundary| nodes.contains(boundary)) {
                self.release_partition();
            }
            let block = reader.read_block(nodes)?;
            arc_count = block.get_arc_range().end;
            for &arc in arcs[positions.len()..].iter().take_while(|&&arc| arc < arc_count) {
                let (tail, offset) = block.locate_arc(arc);
                positions.push(ArcPosition { tail, offset });
            }
        }
        self.release_partition();
        if positions.len() == arcs.len() {
            Ok(positions)
        } else {
            Err(graph.create_arc_count_error(arc_count, graph.arcs()))
        }
    }
}

/// An arc, identified by its tail and its offset in the tail's out-list.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ArcPosition {
    pub tail: u32,
    pub offset: usize,
}
