//! For each sampled node: the arcs among its neighbours, and the density that their degrees predict.
//!
//! A small sample is measured [`per_node`], a node at a time. For a large one it is cheaper to count
//! every triangle of the graph once, on an [`oriented`] copy. Each strategy reads a map if that fits the
//! memory cap, and streams the file if not. All give bit-identical results.

mod batch;
mod cost;
mod degree_bounds;
mod degree_table;
mod expected;
mod neighbors;
mod oriented;
mod per_node;
mod results;
#[cfg(target_arch = "x86_64")]
mod simd_filter;
mod task;
#[cfg(test)]
mod tests;

use crate::error::Result;
use crate::graph::{Graph, Mapped};
use degree_bounds::DegreeBounds;
pub use neighbors::Neighbors;
pub(crate) use oriented::{compute_min_triangle_bytes, count_triangles};
pub use results::LocalDensity;
pub(crate) use results::SampleDensities;
pub(crate) use task::{DensityMeasurement, DensityTask};

/// Returns the minimum memory for measuring `sample_size` uniform nodes, excluding their node set.
/// Fewer than 1% of samples contain a hub that may need more.
pub(crate) fn compute_min_bytes(
    graph: &Graph,
    sample_size: u64,
    neighbors: Neighbors,
) -> Result<u64> {
    let degree_bounds = DegreeBounds::from_graph(graph)?;
    let lazy_bytes = per_node::compute_min_bytes(
        graph,
        sample_size,
        neighbors.normalize_for_graph(graph),
        &degree_bounds,
    );
    Ok(oriented::compute_min_bytes(graph, sample_size, &degree_bounds)
        .map_or(lazy_bytes, |oriented_bytes| lazy_bytes.min(oriented_bytes)))
}

impl DensityTask<'_> {
    /// Measures every node of the sample once. A `map` whose blocks have been checked saves time.
    pub fn measure_densities(mut self, map: Option<Mapped<'_>>) -> Result<DensityMeasurement> {
        let Self { graph, job, .. } = self;
        self.neighbors = self.neighbors.normalize_for_graph(graph);
        let map = if map.is_some() { map } else { graph.try_map(job)? };
        let degree_bounds = DegreeBounds::from_graph(graph)?;
        let max_partition_bytes = job.get_free_memory();
        if cost::should_count_oriented(self, map.is_some(), &degree_bounds)? {
            oriented::measure_densities(self, map.as_ref(), &degree_bounds, max_partition_bytes)
        } else {
            per_node::measure_densities(self, map.as_ref(), &degree_bounds, max_partition_bytes)
        }
    }
}
