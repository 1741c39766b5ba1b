//! The coarser level: parents, which group the communities by modularity.

use super::multilevel::{
    ClusterCriterion, Contraction, InitialState, MultilevelOptimizer, Partition,
    relabel_by_first_index,
};
use crate::error::Result;

/// The result of the final clustering.
pub(super) struct Hierarchy<'w> {
    pub communities: Partition<'w>,
    /// A partition of the communities' graph, unless the clustering has one level.
    pub parents: Option<Partition<'w>>,
    /// The planted partition's gain, if the communities are those.
    pub fit_gain: Option<f64>,
}

/// Groups `communities` by modularity, and returns a partition that has a label for each of them. Each
/// starts in the group that most of its nodes have among the `initial_labels`.
pub(super) fn find_parents<'w>(
    optimizer: &mut MultilevelOptimizer<'w>,
    communities: &Partition<'_>,
    initial_labels: &[u32],
    refinement_count: u32,
) -> Result<Partition<'w>> {
    let majority_labels = find_majority_labels(communities, initial_labels);
    let state = InitialState::from_labels(relabel_by_first_index(majority_labels));
    let criterion = ClusterCriterion::Modularity { resolution: 1.0 };
    let graph = &communities.graph;
    let parents =
        optimizer.cluster_level(graph, state, criterion, Contraction::ConnectedComponents)?;
    optimizer.refine_partition(graph, parents, criterion, refinement_count)
}

/// Returns the parent of each node, from the community of each node and the parent of each community.
pub(super) fn expand_parents(communities: &[u32], parents: &[u32]) -> Vec<u32> {
    communities.iter().map(|&community| parents[community as usize]).collect()
}

/// Returns, for each community, the label that most of its nodes have, or any of theirs if none has
/// a majority. This is Boyer and Moore's vote.
fn find_majority_labels(communities: &Partition<'_>, labels: &[u32]) -> Vec<u32> {
    let mut leaders = vec![0; communities.count_communities() as usize];
    let mut margins = vec![0_u32; leaders.len()];
    for (&community, &label) in communities.labels.iter().zip(labels) {
        let (leader, margin) = (&mut leaders[community as usize], &mut margins[community as usize]);
        if *margin == 0 {
            *leader = label;
        }
        *margin = if *leader == label { *margin + 1 } else { *margin - 1 };
    }
    leaders
}
