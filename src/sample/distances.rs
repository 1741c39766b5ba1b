//! How far a sample's degrees and local densities are from the entire graph's.

use serde::Serialize;

use crate::density::{self, DensityTask, Neighbors};
use crate::error::Result;
use crate::graph::{AdjacencyReader, Graph, NodeSet, ReadRequest};
use crate::runtime::{Job, seeds};
use crate::stats::compute_dkw_bound;
use crate::stats::subsets::SubsetSampler;

/// A larger graph is described by this many uniform nodes.
const REFERENCE_NODES: u32 = 100_000;

/// Kolmogorov–Smirnov distances: 0 for equal distributions, and at most 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Distances {
    /// Of the in-degrees.
    pub in_degree: f64,
    /// Of the out-degrees.
    pub out_degree: f64,
    /// Of the local densities of nodes with at least two neighbours, if both graphs have such.
    pub local_density: Option<f64>,
    /// The mean of the three. A density that only one graph has counts as 1.
    pub mean: f64,
    /// A 95% bound on each distance's error from subsampling a large graph.
    pub error_bound: f64,
}

/// A graph's values, each list sorted: those of all its nodes, or of [`REFERENCE_NODES`] uniform ones.
pub(super) struct NodeDistributions {
    in_degrees: Vec<f64>,
    out_degrees: Vec<f64>,
    /// Only of nodes with at least two neighbours.
    local_densities: Vec<f64>,
    has_all_nodes: bool,
}

impl NodeDistributions {
    /// The combined memory of the entire graph's and one sample's distributions.
    pub const PAIR_BYTES: u64 = 2 * 3 * size_of::<f64>() as u64 * REFERENCE_NODES as u64;

    /// Returns the minimum memory for measuring the densities.
    pub fn compute_measuring_bytes(graph: &Graph) -> Result<u64> {
        let sample_size = graph.nodes().min(REFERENCE_NODES).into();
        Ok(Self::compute_sample_bytes(graph)
            + density::compute_min_bytes(graph, sample_size, Neighbors::All)?)
    }

    fn compute_sample_bytes(graph: &Graph) -> u64 {
        4 * u64::from(REFERENCE_NODES) + NodeSet::compute_required_bytes(graph.header.node_count)
    }

    pub fn from_graph(graph: &Graph, seed: u64, job: &Job) -> Result<Self> {
        let nodes = SubsetSampler::sample_sorted(
            graph.nodes(),
            graph.nodes().min(REFERENCE_NODES),
            &mut seeds::create_random_stream(seed, "reference", 0),
        );
        let _memory = job.reserve_memory(Self::compute_sample_bytes(graph), "scoring a sample")?;
        let sample = &NodeSet::from_members(graph.nodes(), &nodes);
        let task =
            DensityTask { graph, sample, neighbors: Neighbors::All, should_predict: false, job };
        let densities = task.measure_densities(None)?.densities;
        let mut local_densities = Vec::with_capacity(nodes.len());
        let measured = (0..nodes.len()).map(|rank| densities.get(rank));
        local_densities
            .extend(measured.filter(|local| local.neighbors >= 2).map(|local| local.density()));

        let mut in_degrees = Vec::with_capacity(nodes.len());
        let mut out_degrees = Vec::with_capacity(nodes.len());
        let mut reader = AdjacencyReader::new(graph, ReadRequest::DEGREES);
        reader.visit_degrees(&nodes, |_, degrees| {
            in_degrees.push(degrees.in_degree.into());
            out_degrees.push(degrees.out_degree.into());
            Ok(())
        })?;
        graph.check_unchanged()?;
        for values in [&mut in_degrees, &mut out_degrees, &mut local_densities] {
            values.sort_unstable_by(f64::total_cmp);
        }
        let has_all_nodes = graph.nodes() <= REFERENCE_NODES;
        Ok(Self { in_degrees, out_degrees, local_densities, has_all_nodes })
    }

    pub fn compute_distances(&self, other: &Self) -> Distances {
        let in_degree = compute_ks_distance(&self.in_degrees, &other.in_degrees).unwrap_or(0.0);
        let out_degree = compute_ks_distance(&self.out_degrees, &other.out_degrees).unwrap_or(0.0);
        let local_density = compute_ks_distance(&self.local_densities, &other.local_densities);
        let only_one_has_densities =
            self.local_densities.is_empty() != other.local_densities.is_empty();
        let density_term = local_density.unwrap_or(only_one_has_densities.into());
        Distances {
            in_degree,
            out_degree,
            local_density,
            mean: (in_degree + out_degree + density_term) / 3.0,
            error_bound: self.compute_error_bound() + other.compute_error_bound(),
        }
    }

    /// Returns the maximum sampling error of the three distribution functions.
    fn compute_error_bound(&self) -> f64 {
        match self.local_densities.len() {
            _ if self.has_all_nodes => 0.0,
            0 => compute_dkw_bound(self.in_degrees.len() as u64),
            count => compute_dkw_bound(count as u64),
        }
    }
}

/// The largest gap between the distribution functions of two sorted lists; `None` if one is empty.
fn compute_ks_distance(a: &[f64], b: &[f64]) -> Option<f64> {
    let mut index_a = 0;
    let mut index_b = 0;
    let mut max_gap = None::<f64>;
    while let (Some(next_a), Some(next_b)) = (a.get(index_a), b.get(index_b)) {
        // Both indices advance past all copies of `value` before the gap is measured.
        let value = next_a.min(*next_b);
        index_a += a[index_a..].iter().take_while(|&&x| x <= value).count();
        index_b += b[index_b..].iter().take_while(|&&x| x <= value).count();
        let gap = index_a as f64 / a.len() as f64 - index_b as f64 / b.len() as f64;
        max_gap = Some(max_gap.unwrap_or(0.0).max(gap.abs()));
    }
    max_gap
}

#[cfg(test)]
mod tests {
    use super::compute_ks_distance;

    #[test]
    fn handles_ties_in_ks_distance() {
        assert_eq!(compute_ks_distance(&[1.0; 3], &[1.0; 7]), Some(0.0));
        assert_eq!(compute_ks_distance(&[1.0, 1.0, 2.0, 5.0], &[1.0, 3.0]), Some(0.25));
        assert_eq!(
            [compute_ks_distance(&[1.0], &[2.0]), compute_ks_distance(&[], &[2.0])],
            [Some(1.0), None]
        );
    }
}
