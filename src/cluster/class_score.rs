//! The score of one class of a given partition, and the memory that scoring requires.

use serde::Serialize;

use super::memory_plan::plan_memory;
use crate::density::{self, Neighbors};
use crate::error::Result;
use crate::graph::{Graph, NodeSet};
use crate::runtime::MemoryPlan;

pub(super) const OPERATION_NAME: &str = "scoring these classes";
/// A score, a sum of densities, a rank and a size.
pub(super) const BYTES_PER_CLASS: u64 = size_of::<ClassScore>() as u64 + 16;

/// One class of a given partition.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ClassScore {
    /// Its name, which is empty for the nodes that were given no class.
    pub name: String,
    /// Its nodes.
    pub size: u32,
    /// The fraction of its nodes' arcs that cross its boundary, or of the other nodes' arcs if
    /// those are fewer. `None` if either has none.
    pub conductance: Option<f64>,
    /// The mean over its nodes of the density among a node's neighbours, whatever their class.
    pub mean_local_density: f64,
}

/// Returns the memory plan of scoring `class_count` classes, excluding their labels.
pub(super) fn plan_scoring_memory(graph: &Graph, class_count: u64) -> Result<MemoryPlan> {
    let node_count = graph.header.node_count;
    let census_bytes = NodeSet::compute_required_bytes(node_count)
        + density::compute_min_bytes(graph, node_count, Neighbors::All)?;
    Ok(MemoryPlan::from(BYTES_PER_CLASS * class_count)
        .add_stage(census_bytes)
        .add_stage(plan_memory(graph, false)))
}
