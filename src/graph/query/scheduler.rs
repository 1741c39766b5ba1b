//! Distributing pending queries among threads, one partition at a time.

use rayon::prelude::*;

use super::engine::QueryEngine;
use super::handler::{QueryHandler, QueryWorker};
use super::mapped_lists::MappedLists;
use super::queue::{NodePartitions, QueryPage};
use crate::error::Result;
use crate::graph::adjacency::reader::{AdjacencyReader, ReadRequest};
use crate::graph::adjacency::validation::Validation;
use crate::runtime::WorkerPool;

/// A streamed partition's queries are split into this many chunks per thread, for load balancing.
const CHUNKS_PER_WORKER: usize = 4;
const MIN_CHUNK_QUERIES: usize = 64;

impl QueryEngine<'_> {
    /// Handles the queries of `workers`, and all that `handler` enqueues, in unspecified order.
    pub fn process_queries<I: QueryHandler>(
        &self,
        handler: &I,
        workers: &mut WorkerPool<'_, QueryWorker<'_, I>>,
    ) -> Result<()> {
        // From inside the pool, the many short parallel steps need not wake its threads.
        self.get_job().run_in_pool(|| {
            while workers.get_states_mut().iter().any(|worker| !worker.queue.is_empty()) {
                for partition in 0..self.partitions.len() {
                    match &self.mapped_lists {
                        Some(mapped_lists) => self.process_mapped_partition(
                            mapped_lists,
                            partition,
                            handler,
                            workers,
                        )?,
                        None => self.process_streamed_partition(partition, handler, workers)?,
                    }
                }
            }
            Ok(())
        })
    }

    fn process_mapped_partition<I: QueryHandler>(
        &self,
        mapped_lists: &MappedLists<'_>,
        partition: usize,
        handler: &I,
        workers: &mut WorkerPool<'_, QueryWorker<'_, I>>,
    ) -> Result<()> {
        loop {
            let pages = take_pages(workers.get_states_mut(), partition);
            if pages.is_empty() {
                break;
            }
            workers.for_each_item(pages.into_iter(), |worker, page| {
                self.get_job().get_cpu_features().run_vectorized(
                    #[inline(always)]
                    || mapped_lists.process_page(&page, handler, worker),
                )?;
                worker.queue.page_pool.release_page(page);
                Ok(())
            })?;
        }
        self.release_partition();
        Ok(())
    }

    fn process_streamed_partition<I: QueryHandler>(
        &self,
        partition: usize,
        handler: &I,
        workers: &mut WorkerPool<'_, QueryWorker<'_, I>>,
    ) -> Result<()> {
        let pages = take_pages(workers.get_states_mut(), partition);
        let mut queries = pages.concat();
        pages
            .into_iter()
            .for_each(|page| workers.get_states_mut()[0].queue.page_pool.release_page(page));
        queries.par_sort_unstable_by_key(|query| query.node);
        let chunk_count = CHUNKS_PER_WORKER * self.worker_count;
        let chunk_len = queries
            .len()
            .div_ceil(chunk_count)
            .clamp(MIN_CHUNK_QUERIES, AdjacencyReader::MAX_BATCH_NODES);
        let request = ReadRequest { lists: I::LISTS, validation: Validation::Full };
        workers.for_each_item_with_scratch(
            queries.chunks(chunk_len),
            || AdjacencyReader::new(self.get_graph(), request),
            |worker, reader, chunk| {
                let mut by_node = chunk.chunk_by(|a, b| a.node == b.node);
                let nodes = Vec::from_iter(by_node.clone().map(|group| group[0].node));
                reader.visit_nodes(&nodes, |adjacency| {
                    for query in by_node.next().unwrap_or_default() {
                        let prepared = handler.prepare_query(query.get_payload(), adjacency);
                        handler.handle_query(query.get_payload(), adjacency, prepared, worker);
                    }
                    Ok(())
                })
            },
        )
    }
}

fn take_pages<I: QueryHandler>(
    workers: &mut [QueryWorker<'_, I>],
    partition: usize,
) -> Vec<QueryPage> {
    let mut pages = Vec::new();
    for bin in NodePartitions::get_bin_range(partition) {
        workers.iter_mut().for_each(|worker| pages.extend(worker.queue.drain_bin(bin)));
    }
    pages
}
