//! The three counts that `size` and `returns` estimate.

use serde::Serialize;

use super::Estimate;
use crate::graph::Graph;

/// An estimated count and the true one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// What the sample gives.
    #[serde(flatten)]
    pub estimated: Estimate,
    /// The entire graph's count, if it is known.
    pub true_value: Option<u64>,
    /// For tours: the count in the components that they can reach, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reached_value: Option<u64>,
}

/// The size of the graph's undirected view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Its nodes.
    pub nodes: Count,
    /// Its edges.
    pub edges: Count,
    /// Its triangles.
    pub triangles: Count,
}

impl Counts {
    /// Combines `estimates` with the true values that the graph's header has.
    pub(super) fn new(graph: &Graph, estimates: PerQuantity<Estimate>) -> Self {
        let count = |estimated, true_value| Count { estimated, true_value, reached_value: None };
        Self {
            nodes: count(estimates.nodes, Some(graph.header.node_count)),
            edges: count(estimates.edges, Some(graph.count_neighbor_pairs() / 2)),
            triangles: count(estimates.triangles, None),
        }
    }
}

/// One value each for nodes, edges and triangles.
#[derive(Clone, Copy, Default)]
pub(super) struct PerQuantity<T> {
    pub nodes: T,
    pub edges: T,
    pub triangles: T,
}

impl<T> PerQuantity<T> {
    pub fn map_values<U>(self, transform: impl Fn(T) -> U) -> PerQuantity<U> {
        PerQuantity {
            nodes: transform(self.nodes),
            edges: transform(self.edges),
            triangles: transform(self.triangles),
        }
    }

    pub fn combine_values<U, V>(
        self,
        other: PerQuantity<U>,
        combine_values: impl Fn(T, U) -> V,
    ) -> PerQuantity<V> {
        PerQuantity {
            nodes: combine_values(self.nodes, other.nodes),
            edges: combine_values(self.edges, other.edges),
            triangles: combine_values(self.triangles, other.triangles),
        }
    }
}
