//! The interface that a user of the query engine implements.

use bytemuck::Pod;

use super::queue::QueryQueue;
use crate::graph::adjacency::list::{Adjacency, ListSelection};

/// Defines a type of query and how to handle it.
pub(crate) trait QueryHandler: Sync {
    /// The 12 bytes of data that a query contains in addition to its node.
    type Payload: Pod;
    /// The per-thread state that collects the results.
    type Accumulator: Default + Send;
    /// The lists that the handler reads. In a malformed file they may be unsorted or out of range.
    const LISTS: ListSelection;

    /// Runs shortly before [`Self::handle_query`], to compute an index into the lists and prefetch
    /// it.
    #[inline(always)]
    fn prepare_query(&self, _payload: Self::Payload, _adjacency: Adjacency<'_>) -> usize {
        0
    }

    /// `prepared` is the result of [`Self::prepare_query`]. The handler may enqueue further
    /// queries.
    fn handle_query(
        &self,
        payload: Self::Payload,
        adjacency: Adjacency<'_>,
        prepared: usize,
        worker: &mut QueryWorker<'_, Self>,
    );
}

/// One thread's pending queries and accumulated results.
pub(crate) struct QueryWorker<'a, I: QueryHandler + ?Sized> {
    pub queue: QueryQueue<'a>,
    pub accumulator: I::Accumulator,
}
