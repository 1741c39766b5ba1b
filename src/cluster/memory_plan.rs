//! How a clustering divides the memory cap.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use super::coarse::CoarseLevel;
use super::contract::BinLimits;
use super::level::LevelShape;
use super::links::FileLinks;
use super::local_moving;
use super::workspace::{ClusterWorkspace, ClusteringPhase, OPERATION_NAME};
use crate::error::Result;
use crate::graph::Graph;
use crate::link_prediction;
use crate::runtime::{Job, MemoryPlan};

/// Returns the peak size of the arrays over the nodes.
fn get_node_array_bytes(graph: &Graph, has_two_levels: bool) -> u64 {
    /// Four labels, a volume and two flags.
    const MODULARITY_BYTES_PER_NODE: u64 = 33;
    /// Six labels or sizes, and a group's sums.
    const FIT_BYTES_PER_NODE: u64 = 48;
    graph.header.node_count
        * if has_two_levels { FIT_BYTES_PER_NODE } else { MODULARITY_BYTES_PER_NODE }
}

/// Reserves the arrays over the nodes, and fails immediately if the cap is too small for the steps.
pub(super) fn create_workspace<'j>(
    graph: &Graph,
    has_two_levels: bool,
    job: &'j Job,
) -> Result<ClusterWorkspace<'j>> {
    plan_memory(graph, has_two_levels).check_fits(OPERATION_NAME, job)?;
    let max_step_bytes =
        estimate_step_bytes(graph, create_shape_with_row(graph, graph.header.node_count));
    let other_threads =
        (job.threads() as u64 - 1) * estimate_worker_bytes(graph, estimate_likely_shape(graph));
    Ok(ClusterWorkspace {
        job,
        arcs_per_link: (2.0 * graph.arcs() as f64 / graph.count_neighbor_pairs().max(1) as f64)
            .clamp(1.0, 2.0),
        graph_shape: FileLinks::get_shape(graph),
        headroom_bytes: max_step_bytes + other_threads,
        spilled_bytes: AtomicU64::new(0),
        phase: Mutex::new(ClusteringPhase::Trial),
        _node_arrays: job
            .reserve_memory(get_node_array_bytes(graph, has_two_levels), OPERATION_NAME)?,
    })
}

/// Returns the memory that clustering `graph` needs.
pub(crate) fn plan_memory(graph: &Graph, has_two_levels: bool) -> MemoryPlan {
    let optimization = MemoryPlan::from(get_node_array_bytes(graph, has_two_levels))
        .add_stage(estimate_step_bytes(graph, estimate_likely_shape(graph)));
    let link_test = link_prediction::HiddenLinkPlan::new(graph, link_prediction::DEFAULT_PAIRS);
    let confirmation =
        MemoryPlan::from(estimate_result_bytes(graph)).add_stage(link_test.estimate_min_bytes());
    MemoryPlan::default().add_stage(optimization).add_stage(confirmation)
}

/// Returns the maximum size of a result: a label for each node, and a parent for each community.
pub(crate) fn estimate_result_bytes(graph: &Graph) -> u64 {
    2 * size_of::<u32>() as u64 * graph.header.node_count
}

/// A group can have more neighbours than any node has, but hardly ever an eighth of all nodes.
fn estimate_likely_shape(graph: &Graph) -> LevelShape {
    create_shape_with_row(graph, graph.header.node_count / 8)
}

/// The graph's own shape, with a row of at least `entries` entries.
fn create_shape_with_row(graph: &Graph, entries: u64) -> LevelShape {
    let shape = FileLinks::get_shape(graph);
    LevelShape { max_row_len: shape.max_row_len.max(entries), ..shape }
}

/// Returns the maximum memory of a thread in any step on a level of this shape.
fn estimate_worker_bytes(graph: &Graph, level: LevelShape) -> u64 {
    let bin_size = BinLimits::new(FileLinks::get_shape(graph));
    local_moving::get_worker_bytes(level)
        .max(bin_size.estimate_scatter_bytes(level))
        .max(bin_size.estimate_summing_bytes(level))
}

/// Returns the maximum memory of any step on such a level with one thread.
fn estimate_step_bytes(graph: &Graph, level: LevelShape) -> u64 {
    let block = FileLinks::get_buffer_bytes(graph).max(CoarseLevel::estimate_block_bytes(level));
    block + local_moving::MOVES_BYTES + estimate_worker_bytes(graph, level)
}
