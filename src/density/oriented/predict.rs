//! Predicting the densities of a large sample, from a table of all nodes' degrees.
//!
//! Where memory allows, that is done in the pass that makes the copy, so that each node's lists are
//! read and merged once. Otherwise it takes a pass of its own.

use super::reader::{AdjacencySource, DownstreamMemoryRequirement};
use crate::density::batch::{CenterNode, NeighborhoodBatch};
use crate::density::degree_bounds::DegreeBounds;
use crate::density::degree_table::DegreeTable;
use crate::density::expected::{DegreeClassModel, DensityPredictor};
use crate::density::results::{DensityPredictions, OPERATION_NAME};
use crate::density::task::DensityTask;
use crate::error::Result;
use crate::graph::{Graph, Mapped};

fn compute_table_bytes(graph: &Graph) -> u64 {
    DegreeTable::BYTES_PER_NODE * graph.header.node_count
        + DegreeClassModel::compute_required_bytes(graph)
}

fn compute_scratch_bytes(graph: &Graph, degree_bounds: &DegreeBounds, worker_count: usize) -> u64 {
    worker_count as u64
        * (NeighborhoodBatch::BYTES + DensityPredictor::compute_required_bytes(graph))
        + degree_bounds.get_max_entries(worker_count) * NeighborhoodBatch::BYTES_PER_NEIGHBOR
}

/// Returns the memory of `worker_count` threads, excluding the results and their readers.
pub(super) fn compute_required_bytes(
    graph: &Graph,
    degree_bounds: &DegreeBounds,
    worker_count: usize,
) -> u64 {
    compute_table_bytes(graph) + compute_scratch_bytes(graph, degree_bounds, worker_count)
}

/// Returns the minimum memory of a separate prediction pass, excluding the results.
pub(super) fn compute_min_bytes(graph: &Graph, degree_bounds: &DegreeBounds) -> u64 {
    compute_required_bytes(graph, degree_bounds, 1)
        + AdjacencySource::compute_streaming_bytes(1, degree_bounds)
}

/// The inputs to prediction, shared by all threads.
pub(super) struct PredictionTables<'a> {
    pub task: DensityTask<'a>,
    pub degree_table: DegreeTable<'a>,
    model: DegreeClassModel<'a>,
}

impl<'a> PredictionTables<'a> {
    pub fn read_tables(task: DensityTask<'a>, source: &AdjacencySource<'_>) -> Result<Self> {
        let degree_table =
            DegreeTable::read_degrees(task.graph, None, source.get_worker_count(), task.job)?;
        Ok(Self { task, degree_table, model: DegreeClassModel::read_model(task.graph)? })
    }

    pub fn create_predictor(&self) -> DensityPredictor<'_> {
        DensityPredictor::new(&self.model, self.task.neighbors, self.task.job.get_cpu_features())
    }

    /// Puts the expected density of each sampled centre in its slot.
    pub fn predict_densities(
        &self,
        predictor: &mut DensityPredictor<'_>,
        batch: &NeighborhoodBatch,
        expected: &mut [f64],
    ) -> Result<()> {
        let should_predict = |center: &CenterNode| {
            self.task.should_predict && self.task.sample.contains(center.node)
        };
        predictor.predict_densities(
            batch,
            should_predict,
            self.degree_table.as_node_indexed(),
            expected,
        )
    }
}

pub(super) fn run_prediction_pass(
    task: DensityTask<'_>,
    map: Option<&Mapped<'_>>,
    degree_bounds: &DegreeBounds,
) -> Result<DensityPredictions> {
    let DensityTask { graph, sample, job, .. } = task;
    let mut predictions = DensityPredictions::new(sample.len(), job)?;
    let _memory = job.reserve_memory(compute_table_bytes(graph), OPERATION_NAME)?;
    let source = AdjacencySource::new(
        graph,
        map,
        degree_bounds,
        |worker_count| compute_scratch_bytes(graph, degree_bounds, worker_count),
        DownstreamMemoryRequirement::default(),
        job,
    )?;
    job.start_stage("Predicting densities", sample.len().into());
    let tables = PredictionTables::read_tables(task, &source)?;

    let len = source.compute_chunk_len(sample.len() as usize);
    let mut remaining_slots = predictions.as_slots();
    let chunks = (0..sample.len() as usize)
        .step_by(len)
        .map(|first_rank| (first_rank, remaining_slots.split_off(len)));
    let new_state = || {
        (source.create_reader(), NeighborhoodBatch::new(task.neighbors), tables.create_predictor())
    };
    job.for_each_parallel(
        source.get_worker_count(),
        chunks,
        new_state,
        |state, (first_rank, slots)| {
            let (reader, batch, predictor) = state;
            let nodes = task.collect_nodes(first_rank, slots.len());
            job.advance_progress(nodes.len() as u64);
            let mut batcher = batch.create_batcher(slots.neighbor_counts, |batch| {
                tables.predict_densities(predictor, batch, slots.expected_densities)
            });
            reader.visit_nodes(&nodes, |adjacency| batcher.add_node(adjacency))?;
            batcher.flush_batch()
        },
    )?;
    Ok(predictions)
}
