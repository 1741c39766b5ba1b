//! The exact counts of the undirected view, for comparison with their estimates.

use super::{Counts, compute_neighbor_bytes};
use crate::density;
use crate::error::Result;
use crate::graph::{Graph, NodeSet};
use crate::runtime::{Job, MemoryPlan};

/// Up to this many arcs, true values that need a pass over the graph are computed by default.
const MAX_ARCS_FOR_DEFAULT_COUNT: u64 = 2_000_000;

const OPERATION_NAME: &str = "the true counts";

impl Counts {
    /// Adds the true values that need a pass over the graph. Unless `is_requested`, they are
    /// omitted if the graph is large or the cap is too small. With `starts`, it also adds those of
    /// the components that contain these nodes' edges.
    pub(super) fn add_true_values(
        &mut self,
        graph: &Graph,
        starts: Option<&[u32]>,
        is_requested: bool,
        job: &Job,
    ) -> Result<()> {
        if !is_requested && graph.arcs() > MAX_ARCS_FOR_DEFAULT_COUNT {
            return Ok(());
        }
        match self.count_true_values(graph, starts, job) {
            Err(error) if !is_requested && error.is_lack_of_memory() => Ok(()),
            result => result,
        }
    }

    fn count_true_values(
        &mut self,
        graph: &Graph,
        starts: Option<&[u32]>,
        job: &Job,
    ) -> Result<()> {
        let reached = starts.map(|starts| find_components(graph, starts, job)).transpose()?;
        let _reached_memory = job.reserve_memory(
            NodeSet::compute_required_bytes(graph.header.node_count),
            OPERATION_NAME,
        )?;
        let triangles =
            density::count_triangles(graph, reached.as_ref().map(|reached| &reached.nodes), job)?;
        self.triangles.true_value = Some(triangles.total);
        if let Some(reached) = reached {
            self.nodes.reached_value = Some(reached.nodes.len().into());
            self.edges.reached_value = Some(reached.edge_count);
            self.triangles.reached_value = Some(triangles.in_components);
        }
        Ok(())
    }
}

/// Returns the memory plan of [`Counts::add_true_values`] for `start_count` starts. It is empty
/// unless `is_requested`, since the values are otherwise omitted if they do not fit.
pub(super) fn plan_exact_count_memory(
    graph: &Graph,
    start_count: Option<u32>,
    is_requested: bool,
    job: &Job,
) -> Result<MemoryPlan> {
    if !is_requested {
        return Ok(MemoryPlan::default());
    }
    let set_bytes = NodeSet::compute_required_bytes(graph.header.node_count);
    let plan =
        MemoryPlan::default().add_stage(set_bytes + density::compute_min_triangle_bytes(graph)?);
    Ok(start_count.map_or(plan, |start_count| {
        plan.add_stage(compute_search_bytes(graph) + graph.compute_min_mapped_bytes(job))
            .add_resident(size_of::<u32>() as u64 * u64::from(start_count))
    }))
}

/// The memory of a search's stack, and of one node's neighbours.
fn compute_search_bytes(graph: &Graph) -> u64 {
    4 * graph.header.node_count + compute_neighbor_bytes(graph)
}

struct ReachedComponents {
    nodes: NodeSet,
    edge_count: u64,
}

/// The nodes that an edge or a path joins to one of `starts`.
fn find_components(graph: &Graph, starts: &[u32], job: &Job) -> Result<ReachedComponents> {
    let _search_memory =
        graph.reserve_before_mapping(compute_search_bytes(graph), 0, OPERATION_NAME, job)?;
    let map = graph.map_within_cap(0, OPERATION_NAME, job)?;
    job.start_stage("Finding components", 0);
    let visited = NodeSet::create_bit_set(graph.header.node_count);
    let mut stack = starts.to_vec();
    while let Some(node) = stack.pop() {
        job.check_cancelled()?;
        for list in map.read_both_lists(node)? {
            stack.extend(list.iter().filter(|&&neighbor| visited.insert(neighbor)));
        }
    }
    let nodes = visited.into_node_set();
    let degrees =
        nodes.iter_members(0..nodes.len()).map(|node| map.neighbor_count(node).map(u64::from));
    let edge_count = degrees.sum::<Result<u64>>()? / 2;
    Ok(ReachedComponents { nodes, edge_count })
}
