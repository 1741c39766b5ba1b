//! Measuring each sampled node from its own lists and its neighbours' out-lists.
//!
//! Time and memory scale with the sample, not the graph.

mod count;
mod dense_rows;
#[cfg(target_arch = "x86_64")]
mod lines;
mod mapped;
mod scan;
mod slice;
mod slots;
mod streaming;
#[cfg(test)]
mod tests;

use super::degree_bounds::DegreeBounds;
use super::neighbors::Neighbors;
use super::results::{
    DensityPredictions, NeighborArcCounts, OPERATION_NAME, OverflowCounts, SampleDensities,
};
use super::task::{DensityMeasurement, DensityTask};
use crate::error::Result;
use crate::graph::{Graph, Mapped};
use crate::util::allocation::alloc_zeroed_huge_pages;
pub(super) use dense_rows::{MIN_DENSE_LEN, compute_min_hub_len};
use slots::{ArcCountSlots, DensitySlots};

pub(super) fn compute_min_bytes(
    graph: &Graph,
    sample_size: u64,
    neighbors: Neighbors,
    degree_bounds: &DegreeBounds,
) -> u64 {
    SampleDensities::BYTES_PER_NODE * sample_size
        + streaming::compute_min_bytes(graph, sample_size, neighbors, degree_bounds)
}

/// Returns how many times the out-lists would be streamed; 0 if the mapped path fits in memory.
pub(super) fn estimate_round_count(
    task: DensityTask<'_>,
    has_map: bool,
    degree_bounds: &DegreeBounds,
) -> f64 {
    let result_bytes = SampleDensities::BYTES_PER_NODE * u64::from(task.sample.len());
    let available_bytes = task.job.get_free_memory().saturating_sub(result_bytes);
    let mut policy = mapped::create_policy(task, degree_bounds);
    policy.keep_free_bytes += result_bytes;
    if has_map && policy.should_map(task.graph, task.job) {
        0.0
    } else {
        streaming::estimate_round_count(task, available_bytes)
    }
}

/// When streaming, a round or slice uses at most `max_partition_bytes`.
pub(super) fn measure_densities(
    task: DensityTask<'_>,
    map: Option<&Mapped<'_>>,
    degree_bounds: &DegreeBounds,
    max_partition_bytes: u64,
) -> Result<DensityMeasurement> {
    let DensityTask { sample, job, .. } = task;
    let mut predictions = DensityPredictions::new(sample.len(), job)?;
    let memory = job.reserve_memory(
        NeighborArcCounts::BYTES_PER_NODE * u64::from(sample.len()),
        OPERATION_NAME,
    )?;
    let mut low_arcs = alloc_zeroed_huge_pages(sample.len() as usize);
    let overflow_counts = OverflowCounts::default();
    let arcs = ArcCountSlots {
        first_rank: 0,
        low_halves: &mut low_arcs,
        overflow_counts: &overflow_counts,
    };
    let slots = DensitySlots { predictions: predictions.as_slots(), arcs };
    let map =
        map.filter(|_| mapped::create_policy(task, degree_bounds).should_map(task.graph, job));
    let pass_count = match map {
        Some(map) => mapped::measure_densities(task, map, degree_bounds, slots).map(|()| 1)?,
        None => streaming::measure_densities(task, degree_bounds, max_partition_bytes, slots)?,
    };
    let arcs = NeighborArcCounts {
        low_halves: low_arcs,
        overflow_counts: overflow_counts.into_map(),
        memory,
    };
    let densities = SampleDensities { arcs, predictions };
    Ok(DensityMeasurement {
        densities,
        counting_method: "lazy",
        is_mapped: map.is_some(),
        pass_count,
        spilled_bytes: 0,
    })
}
