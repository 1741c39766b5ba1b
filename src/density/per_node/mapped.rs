//! The path for a graph that fits the memory cap: one pass, with both kernels on the map.

use super::count::{NeighborArcCounter, OutListLookup};
use super::dense_rows::{self, BitmapRowCache};
use super::slots::DensitySlots;
use crate::density::batch::NeighborhoodBatch;
use crate::density::degree_bounds::DegreeBounds;
use crate::density::expected::{DegreeClassModel, DegreeLookup, DensityPredictor};
use crate::density::results::OPERATION_NAME;
use crate::density::task::DensityTask;
use crate::error::Result;
use crate::graph::{
    AdjacencyReader, Mapped, MappingPolicy, NodeDegrees, OutListView, ReadRequest, Residency,
};

/// Returns the memory requirement of this path, excluding the results.
pub(super) fn create_policy(task: DensityTask<'_>, degree_bounds: &DegreeBounds) -> MappingPolicy {
    let DensityTask { graph, job, .. } = task;
    let worker_count = job.threads();
    let per_worker_bytes = NeighborArcCounter::compute_required_bytes(graph.header.node_count)
        + DensityPredictor::compute_required_bytes(graph)
        + NeighborhoodBatch::BYTES;
    let max_list_entries = degree_bounds.get_max_entries(worker_count);
    let scratch_bytes = worker_count as u64 * per_worker_bytes
        + max_list_entries * NeighborhoodBatch::BYTES_PER_NEIGHBOR;
    MappingPolicy {
        residency: Residency::OutLists { max_list_entries },
        keep_free_bytes: DegreeClassModel::compute_required_bytes(graph) + scratch_bytes,
    }
}

pub(super) fn measure_densities(
    task: DensityTask<'_>,
    map: &Mapped<'_>,
    degree_bounds: &DegreeBounds,
    slots: DensitySlots<'_>,
) -> Result<()> {
    let DensityTask { graph, sample, job, .. } = task;
    let MappingPolicy { residency, keep_free_bytes } = create_policy(task, degree_bounds);
    let _memory =
        job.reserve_memory(residency.compute_bytes(graph, job) + keep_free_bytes, OPERATION_NAME)?;
    let row_plan =
        dense_rows::BitmapCachePlan::new(graph, &degree_bounds.classes, job.get_free_memory());
    let _row_memory = job.reserve_memory(row_plan.bytes, OPERATION_NAME)?;
    if graph.should_preload(sample.len().into()) {
        map.preload_in_lists(job)?;
    }
    let mean_neighbors = graph.count_neighbor_pairs() as f64 / graph.header.node_count as f64;
    if graph.should_preload(mean_neighbors * f64::from(sample.len())) {
        map.preload_out_lists(job)?;
    }
    let model = DegreeClassModel::read_model(graph)?;
    let row_cache = BitmapRowCache::new(graph.nodes(), row_plan);
    let rows = map.create_out_list_view();

    job.start_stage("Measuring neighbourhoods", sample.len().into());
    let new_kernels = || {
        let predictor = DensityPredictor::new(&model, task.neighbors, job.get_cpu_features());
        let counter = NeighborArcCounter::new(graph.nodes(), &row_cache, job.get_cpu_features());
        let reader =
            AdjacencyReader::with_map(graph, Some((map, residency)), ReadRequest::BOTH_LISTS);
        (reader, NeighborhoodBatch::new(task.neighbors), predictor, counter)
    };
    let chunks = slots.into_chunks(task.compute_chunk_len(job.threads(), 2048));
    job.for_each_parallel(
        job.threads(),
        chunks,
        new_kernels,
        |(reader, batch, predictor, counter), slots| {
            let nodes = slots.collect_nodes(task);
            let DensitySlots { predictions, mut arcs } = slots;
            let mut batcher = batch.create_batcher(predictions.neighbor_counts, |batch| {
                job.check_cancelled()?;
                if task.should_predict {
                    predictor.predict_densities(
                        batch,
                        |_| true,
                        &rows,
                        predictions.expected_densities,
                    )?;
                }
                let sets = batch.get_neighborhoods();
                arcs.add_counts(batch, &counter.count_arcs(sets, sets, &rows)?);
                Ok(())
            });
            reader.visit_nodes(&nodes, |adjacency| batcher.add_node(adjacency))?;
            batcher.flush_batch()?;
            job.advance_progress(nodes.len() as u64);
            Ok(())
        },
    )
    .map(drop)
}

impl OutListLookup for OutListView<'_> {
    #[inline(always)]
    fn get_out_list(&self, node: u32) -> Result<&[u32]> {
        self.get_out_list(node)
    }

    #[inline(always)]
    fn prefetch_out_list(&self, node: u32) {
        self.prefetch_record(node);
    }
}

impl DegreeLookup for &OutListView<'_> {
    #[inline(always)]
    fn get_degrees(&self, node: u32) -> Result<NodeDegrees> {
        OutListView::get_degrees(self, node)
    }

    #[inline(always)]
    fn prefetch_degrees(&self, node: u32) {
        self.prefetch_record(node);
    }
}
