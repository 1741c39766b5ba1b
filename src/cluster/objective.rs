//! What local moving maximises: a sum of one term for each community.

use bytemuck::Zeroable;

use super::rows::NodeRow;
use super::volume::{Volume, to_float};

/// An objective on one level. A `weight` is the arcs between a node and a community, both ways.
pub(super) trait Objective: Sync {
    /// The sums over a community on which its term depends.
    type Sums: Copy + Send + Sync + Zeroable;
    /// A node's sums, with what can be computed once for all of its candidate communities.
    type Node: Copy;

    /// Returns the sums of the node of `row`, whose entries have this total weight.
    fn sum_node(&self, row: &NodeRow<'_>, row_weight: u64) -> Self::Sums;

    fn prepare_node(&self, sums: Self::Sums) -> Self::Node;

    /// Returns an upper bound on [`Objective::compute_gain`] over all communities.
    fn bound_gain(&self, node: Self::Node, weight: u64) -> f64;

    /// Returns the gain if `node`, which is alone, joins `community`. A gain below `min_gain` may be
    /// replaced by any other value below it.
    fn compute_gain(
        &self,
        node: Self::Node,
        community: Self::Sums,
        weight: u64,
        min_gain: f64,
    ) -> f64;

    /// Returns the gain that corresponds to a modularity of 1, for deciding when to stop.
    fn get_gain_scale(&self) -> f64;

    fn add_node(community: Self::Sums, node: Self::Sums, weight: u64) -> Self::Sums;

    fn remove_node(community: Self::Sums, node: Self::Sums, weight: u64) -> Self::Sums;

    /// Whether a node can take the label of `community` to be alone.
    fn is_empty(community: Self::Sums) -> bool;
}

/// Directed modularity, times the total weight.
pub(super) struct ModularityObjective {
    total_weight: f64,
    resolution_per_weight: f64,
}

impl ModularityObjective {
    /// Creates the objective for a level whose communities have these `volumes`.
    pub fn new(resolution: f64, volumes: &[Volume]) -> Self {
        let total_weight = volumes.iter().map(|volume| volume.outgoing).sum::<u64>().max(1) as f64;
        Self { total_weight, resolution_per_weight: resolution / total_weight }
    }
}

impl Objective for ModularityObjective {
    type Sums = Volume;
    type Node = Volume;

    #[inline(always)]
    fn sum_node(&self, row: &NodeRow<'_>, _: u64) -> Volume {
        row.volume
    }

    #[inline(always)]
    fn prepare_node(&self, sums: Volume) -> Volume {
        sums
    }

    #[inline(always)]
    fn bound_gain(&self, _: Volume, weight: u64) -> f64 {
        to_float(weight)
    }

    #[inline(always)]
    fn compute_gain(&self, node: Volume, community: Volume, weight: u64, _: f64) -> f64 {
        to_float(weight) - self.resolution_per_weight * node.compute_expected_arcs(community)
    }

    fn get_gain_scale(&self) -> f64 {
        self.total_weight
    }

    #[inline(always)]
    fn add_node(mut community: Volume, node: Volume, _: u64) -> Volume {
        community += node;
        community
    }

    #[inline(always)]
    fn remove_node(community: Volume, node: Volume, _: u64) -> Volume {
        community.subtract_volume(node)
    }

    #[inline(always)]
    fn is_empty(community: Volume) -> bool {
        community.get_total() == 0
    }
}
