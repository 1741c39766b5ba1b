//! Measuring a large sample by counting each triangle of the graph once.
//!
//! Every link is stored only at its endpoint of lower degree, so no list is long, and a triangle is
//! found only from its lowest corner. This copy is half the size of the out- and in-lists. If it
//! exceeds the cap, it is loaded one slice at a time, and all lists are streamed once per slice.

mod bitmap;
mod cached_lists;
mod copy;
mod core_matrix;
mod counters;
mod kernel;
mod lists;
mod order;
mod predict;
mod reader;
mod spill;
mod triangle_counts;

use super::batch::NeighborhoodBatch;
use super::degree_bounds::DegreeBounds;
use super::neighbors::Neighbors;
use super::results::{
    DensityPredictions, NeighborArcCounts, OPERATION_NAME, PredictionSlots, SampleDensities,
};
use super::task::{DensityMeasurement, DensityTask};
use crate::error::Result;
use crate::graph::{Graph, Mapped, NodeSet};
use crate::runtime::Job;
use crate::runtime::memory::MIB;
use cached_lists::CachedLists;
use copy::OrientedSlice;
use core_matrix::CoreMatrix;
pub(super) use core_matrix::MAX_CORE_NODES as CORE_NODES;
use counters::{AtomicNodeCounts, CounterCache};
use kernel::{CountingPass, TriangleKernel};
use lists::{ListSource, OrientedLists};
use order::{DegreeOrder, MAX_NODES};
use predict::PredictionTables;
use reader::{AdjacencySource, DownstreamMemoryRequirement};
use spill::OrientedSpillFile;
use triangle_counts::{CountingMode, IncrementTable};

/// Each slice needs a pass over all lists, so a cap that would need more slices is rejected.
const MAX_SLICES: u64 = 64;
/// With up to this many slices, making the lists again costs no more than a spill.
const MAX_SLICES_WITHOUT_SPILL: u64 = 2;

/// Returns the minimum memory, including the results; `None` if the graph exceeds `MAX_NODES`.
pub(super) fn compute_min_bytes(
    graph: &Graph,
    sample_size: u64,
    degree_bounds: &DegreeBounds,
) -> Option<u64> {
    let result_bytes = SampleDensities::BYTES_PER_NODE * sample_size;
    let predicting_bytes = DensityPredictions::BYTES_PER_NODE * sample_size
        + predict::compute_min_bytes(graph, degree_bounds);
    let counting_bytes = DensityPredictions::BYTES_PER_NODE * sample_size
        + compute_min_counting_bytes(graph, degree_bounds);
    (graph.header.node_count <= MAX_NODES)
        .then_some(predicting_bytes.max(counting_bytes).max(result_bytes))
}

/// Returns the size of the per-node tables used for counting.
fn compute_table_bytes(graph: &Graph) -> u64 {
    (NeighborArcCounts::BYTES_PER_NODE + DegreeOrder::BYTES_PER_NODE) * graph.header.node_count
}

/// Returns the memory of `worker_count` threads, excluding their readers.
fn compute_worker_bytes(graph: &Graph, degree_bounds: &DegreeBounds, worker_count: usize) -> u64 {
    let per_worker_bytes = TriangleKernel::compute_required_bytes(graph)
        .max(OrientedSlice::compute_scratch_bytes(graph))
        + NeighborhoodBatch::BYTES;
    worker_count as u64 * per_worker_bytes
        + degree_bounds.get_max_entries(worker_count)
            * NeighborhoodBatch::get_bytes_per_entry(Neighbors::All)
}

fn compute_min_slice_bytes(graph: &Graph) -> u64 {
    let full_bytes = OrientedSlice::compute_full_bytes(graph);
    (full_bytes / MAX_SLICES + OrientedSlice::compute_min_bytes(graph)).max(2 * MIB).min(full_bytes)
}

fn compute_min_counting_bytes(graph: &Graph, degree_bounds: &DegreeBounds) -> u64 {
    let single_worker_bytes = compute_worker_bytes(graph, degree_bounds, 1)
        + AdjacencySource::compute_streaming_bytes(1, degree_bounds);
    compute_table_bytes(graph) + single_worker_bytes + compute_min_slice_bytes(graph)
}

/// About how many slices the copy takes in the memory that is free.
pub(super) fn estimate_slice_count(task: DensityTask<'_>, degree_bounds: &DegreeBounds) -> f64 {
    let DensityTask { graph, sample, job, .. } = task;
    let prediction_bytes = match can_count_first(task, degree_bounds) {
        true => 0,
        false => DensityPredictions::BYTES_PER_NODE * u64::from(sample.len()),
    };
    let available_bytes = job
        .get_free_memory()
        .saturating_sub(prediction_bytes + compute_min_counting_bytes(graph, degree_bounds));
    (OrientedSlice::compute_full_bytes(graph) as f64
        / (available_bytes + compute_min_slice_bytes(graph)) as f64)
        .ceil()
}

/// Counting first leaves more memory for slices, but predicting must then fit alongside the counts.
fn can_count_first(task: DensityTask<'_>, degree_bounds: &DegreeBounds) -> bool {
    let result_bytes = SampleDensities::BYTES_PER_NODE * u64::from(task.sample.len());
    let thread_bytes = task.job.threads().min(4) as u64 * 4 * MIB;
    result_bytes + predict::compute_min_bytes(task.graph, degree_bounds) + thread_bytes
        <= task.job.get_free_memory()
}

/// A slice uses at most `max_partition_bytes`.
pub(super) fn measure_densities(
    task: DensityTask<'_>,
    map: Option<&Mapped<'_>>,
    degree_bounds: &DegreeBounds,
    max_partition_bytes: u64,
) -> Result<DensityMeasurement> {
    let DensityTask { graph, sample, neighbors, job, .. } = task;
    let predict = || predict::run_prediction_pass(task, map, degree_bounds);
    let early_predictions = (!can_count_first(task, degree_bounds)).then(predict).transpose()?;
    let prediction_task = early_predictions.is_none().then_some(task);
    let result = count_per_node(
        graph,
        CountingMode::Arcs(neighbors),
        prediction_task,
        map,
        degree_bounds,
        max_partition_bytes,
        job,
    )?;
    let arcs = result.totals.retain_sample(sample);
    let pass_count = result.pass_count + u32::from(result.predictions.is_none());
    let fused_predictions = result.predictions.map(|predictions| predictions.retain_sample(sample));
    let predictions = early_predictions.or(fused_predictions).map_or_else(predict, Ok)?;
    Ok(DensityMeasurement {
        densities: SampleDensities { arcs, predictions },
        counting_method: "by-degree",
        is_mapped: result.is_mapped,
        pass_count,
        spilled_bytes: result.spilled_bytes,
    })
}

/// The triangles of a graph's undirected view.
pub(crate) struct TriangleTotals {
    pub total: u64,
    /// Those in the requested components.
    pub in_components: u64,
}

pub(crate) fn compute_min_triangle_bytes(graph: &Graph) -> Result<u64> {
    Ok(compute_min_counting_bytes(graph, &DegreeBounds::from_graph(graph)?))
}

/// Counts all triangles, and those in `components`, which must be entire components of the graph.
pub(crate) fn count_triangles(
    graph: &Graph,
    components: Option<&NodeSet>,
    job: &Job,
) -> Result<TriangleTotals> {
    if graph.header.node_count > MAX_NODES {
        let max_nodes = crate::util::text::format_thousands(MAX_NODES);
        return Err(crate::Error::new_unsupported(format!(
            "triangles are counted for up to {max_nodes} nodes, but the graph has {}",
            graph.header.node_count
        )));
    }
    let totals = count_per_node(
        graph,
        CountingMode::Triangles,
        None,
        None,
        &DegreeBounds::from_graph(graph)?,
        job.get_free_memory(),
        job,
    )?
    .totals;
    let in_components =
        components.map_or_default(|nodes| totals.sum_counts(nodes.iter_members(0..nodes.len())));
    Ok(TriangleTotals { total: totals.sum_counts(0..graph.nodes()), in_components })
}

struct OrientedCountResult {
    totals: NeighborArcCounts,
    /// By node, as the totals are.
    predictions: Option<DensityPredictions>,
    /// Passes over the graph's file.
    pass_count: u32,
    spilled_bytes: u64,
    is_mapped: bool,
}

/// Counts for each node, according to `mode`, over all triangles that contain it. If memory allows,
/// it also computes the predictions of `prediction_task`.
fn count_per_node(
    graph: &Graph,
    mode: CountingMode,
    prediction_task: Option<DensityTask<'_>>,
    map: Option<&Mapped<'_>>,
    degree_bounds: &DegreeBounds,
    max_partition_bytes: u64,
    job: &Job,
) -> Result<OrientedCountResult> {
    job.check_available_memory(compute_min_counting_bytes(graph, degree_bounds), OPERATION_NAME)?;
    let totals = AtomicNodeCounts::new(graph.nodes(), job)?;
    let order = DegreeOrder::read_order(graph, job)?;
    let worker_bytes =
        |worker_count: usize| compute_worker_bytes(graph, degree_bounds, worker_count);
    let full_bytes = OrientedSlice::compute_full_bytes(graph);
    let slice_memory = DownstreamMemoryRequirement {
        min_bytes: compute_min_slice_bytes(graph),
        max_bytes: full_bytes,
    };
    let source = &AdjacencySource::new(graph, map, degree_bounds, worker_bytes, slice_memory, job)?;
    // A larger slice saves entire passes, so under a cap other structures get only a small
    // fraction.
    let auxiliary_budget = || (job.get_free_memory() - compute_min_slice_bytes(graph)) / 8;
    let surplus_bytes = job.get_free_memory().saturating_sub(full_bytes);
    let core = CoreMatrix::read_matrix(source, &order, auxiliary_budget().max(surplus_bytes))?;

    let oriented = OrientedLists { source, list_source: ListSource::Orient(&order) };
    let should_spill = full_bytes
        > MAX_SLICES_WITHOUT_SPILL * max_partition_bytes.min(job.get_free_memory()).min(full_bytes);
    let spill = if should_spill {
        OrientedSpillFile::write_lists(oriented, auxiliary_budget())?
    } else {
        None
    };
    let lists = CachedLists { oriented, spill: spill.as_ref() };
    let memory = job.reserve_memory(full_bytes.min(job.get_free_memory()), OPERATION_NAME)?;
    let slice_bytes = max_partition_bytes
        .min(memory.get_reserved_bytes())
        .max(OrientedSlice::compute_min_bytes(graph));
    let mut buffer = OrientedSlice::allocate_buffer(slice_bytes);
    let table = IncrementTable::new(mode);
    let count_slice = |slice: &OrientedSlice<'_>| {
        let pass = CountingPass {
            slice,
            core: core.as_ref(),
            table: &table,
            cpu_features: job.get_cpu_features(),
        };
        run_counting_pass(lists, pass, &totals).map(|()| slice.nodes.end)
    };

    let predicting_bytes =
        predict::compute_required_bytes(graph, degree_bounds, source.get_worker_count());
    let can_fuse_predictions = slice_bytes >= full_bytes
        && DensityPredictions::BYTES_PER_NODE * graph.header.node_count + predicting_bytes
            <= job.get_free_memory();
    let mut predictions = None;
    let mut slice_count = 0;
    if let Some(task) = prediction_task.filter(|_| can_fuse_predictions) {
        let slots = predictions.insert(DensityPredictions::new(graph.nodes(), job)?).as_slots();
        let slice = {
            let _memory = job.reserve_memory(predicting_bytes, OPERATION_NAME)?;
            let list_source =
                ListSource::OrientAndPredict(&PredictionTables::read_tables(task, source)?);
            OrientedSlice::build_slice(
                CachedLists { oriented: OrientedLists { source, list_source }, spill: None },
                0,
                &mut buffer,
                slots,
            )?
        };
        count_slice(&slice)?;
        slice_count = 1;
    } else {
        let mut first_node = 0;
        while first_node < graph.nodes() {
            first_node = count_slice(&OrientedSlice::build_slice(
                lists,
                first_node,
                &mut buffer,
                PredictionSlots::default(),
            )?)?;
            slice_count += 1;
        }
    }
    Ok(OrientedCountResult {
        totals: totals.into_arc_counts(),
        predictions,
        pass_count: if spill.is_some() { 1 } else { slice_count },
        spilled_bytes: spill.as_ref().map_or_default(|spill| spill.bytes),
        is_mapped: source.is_mapped(),
    })
}

/// Processes every node as a lowest corner. `lists` provides the lists outside the slice.
fn run_counting_pass(
    lists: CachedLists<'_>,
    pass: CountingPass<'_>,
    totals: &AtomicNodeCounts,
) -> Result<()> {
    let source = lists.oriented.source;
    let AdjacencySource { graph, job, .. } = source;
    let slice = pass.slice;
    job.start_stage("Counting triangles", graph.header.node_count);
    let new_state = || {
        (lists.create_reader(), TriangleKernel::new(graph.nodes(), pass, CounterCache::new(totals)))
    };
    let chunks = source.split_into_chunks(0..graph.nodes());
    job.for_each_parallel(
        source.get_worker_count(),
        chunks,
        new_state,
        |(reader, kernel), mut nodes| {
            job.advance_progress(nodes.len() as u64);
            let mut enqueue = |node: u32, list: &[u32]| {
                kernel.push(node, list);
                job.check_cancelled()
            };
            if slice.nodes.start <= nodes.start && nodes.end <= slice.nodes.end {
                nodes.try_for_each(|node| enqueue(node, slice.get_list(node)))?;
            } else {
                reader.for_each_list(nodes, PredictionSlots::default(), enqueue)?;
            }
            kernel.count_queued_triangles();
            Ok(())
        },
    )
    .map(drop)
}
