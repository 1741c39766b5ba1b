//! One round of clustering: move nodes, contract their groups, and repeat until nothing merges.
//!
//! If every group that is contracted is connected, so is every community.

use super::coarse::CoarseLevel;
use super::connected::{NodeGroups, find_connected_groups};
use super::contract::contract_level;
use super::group_sums::{NodeSizes, sum_groups, sum_singletons};
use super::level::GraphLevel;
use super::local_moving::{
    LabelAssignment, MAX_PASS_COUNT, MovingLimits, create_singleton_labels, move_nodes,
};
use super::objective::ModularityObjective;
use super::passes::sum_volumes;
use super::planted_partition::{LogPosterior, ModelParameters};
use super::volume::Volume;
use super::workspace::ClusterWorkspace;
use crate::error::Result;
use crate::runtime::seeds::Random;

/// Approximate moving stops at this multiple of the usual gain, which saves about two passes.
const APPROXIMATE_TOLERANCE: f64 = 40.0;

/// What is maximised.
#[derive(Clone, Copy)]
pub(super) enum ClusterCriterion {
    Modularity { resolution: f64 },
    Posterior(ModelParameters),
}

/// What is contracted into a node of the next level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contraction {
    /// Each community, as in the Louvain method. A few may be disconnected.
    Communities,
    /// Each connected component of a community.
    ConnectedComponents,
    /// Small connected groups inside each community, as in the Leiden method. It takes several times as
    /// long, but such a group can then change its community as a unit.
    Subgroups,
}

/// The state from which a level is clustered.
#[derive(Default)]
pub(super) struct InitialState {
    /// Each node's label, below the number of nodes; `None` for singletons.
    pub labels: Option<Vec<u32>>,
    /// If present, only nodes that have the same label among these can share a community.
    pub enclosing_labels: Option<Vec<u32>>,
    /// The number of original nodes in each node, if the level is coarse and the criterion needs it.
    pub sizes: Option<Vec<u32>>,
    /// Whether moving on this level may stop early, since a few misplaced nodes do no harm.
    pub is_approximate: bool,
}

impl InitialState {
    pub fn from_labels(labels: Vec<u32>) -> Self {
        Self { labels: Some(labels), ..Self::default() }
    }
}

/// Communities, and the graph that has a node for each.
pub(super) struct Partition<'w> {
    pub labels: Vec<u32>,
    pub graph: CoarseLevel<'w>,
    /// Each community's enclosing label, if the clustering had those.
    pub enclosing_labels: Option<Vec<u32>>,
}

impl Partition<'_> {
    pub fn count_communities(&self) -> u32 {
        self.graph.get_shape().nodes
    }
}

/// Runs rounds of clustering that draw from one random stream.
pub(super) struct MultilevelOptimizer<'w> {
    pub random: Random,
    pub workspace: &'w ClusterWorkspace<'w>,
}

/// The groups to contract.
struct Grouping {
    groups: NodeGroups,
    /// Their volumes, if those are known already.
    volumes: Option<Vec<Volume>>,
    /// The state of the next level, whose nodes they are.
    next_state: InitialState,
}

impl<'w> MultilevelOptimizer<'w> {
    /// Clusters `links` once, through all levels.
    pub fn cluster_level(
        &mut self,
        links: &dyn GraphLevel,
        state: InitialState,
        criterion: ClusterCriterion,
        contraction: Contraction,
    ) -> Result<Partition<'w>> {
        let grouping = self.find_groups(links, state, criterion, contraction)?;
        let mut graph = contract_level(links, &grouping.groups, grouping.volumes, self.workspace)?;
        let mut labels = grouping.groups.labels_by_node;
        let mut state = grouping.next_state;
        loop {
            let Grouping { groups, volumes, next_state } =
                self.find_groups(&graph, state, criterion, contraction)?;
            if groups.count == graph.get_shape().nodes {
                let to_community_order = |by_group: Vec<u32>| {
                    Vec::from_iter(
                        groups.labels_by_node.iter().map(|&group| by_group[group as usize]),
                    )
                };
                let enclosing_labels = next_state.enclosing_labels.map(to_community_order);
                return Ok(Partition { labels, graph, enclosing_labels });
            }
            graph = contract_level(&graph, &groups, volumes, self.workspace)?;
            labels.iter_mut().for_each(|label| *label = groups.labels_by_node[*label as usize]);
            state = next_state;
        }
    }

    /// Continues from `partition` with `round_count` rounds of Leiden refinement.
    pub fn refine_partition(
        &mut self,
        links: &dyn GraphLevel,
        mut partition: Partition<'w>,
        criterion: ClusterCriterion,
        round_count: u32,
    ) -> Result<Partition<'w>> {
        for _ in 0..round_count {
            drop(partition.graph);
            let state = InitialState::from_labels(partition.labels);
            partition = self.cluster_level(links, state, criterion, Contraction::Subgroups)?;
        }
        Ok(partition)
    }

    fn find_groups(
        &mut self,
        level: &dyn GraphLevel,
        state: InitialState,
        criterion: ClusterCriterion,
        contraction: Contraction,
    ) -> Result<Grouping> {
        let InitialState { labels, enclosing_labels, sizes, is_approximate } = state;
        let sizes = sizes.as_deref();
        let limits = MovingLimits {
            enclosing_labels: enclosing_labels.as_deref(),
            max_pass_count: MAX_PASS_COUNT,
            tolerance: if is_approximate { APPROXIMATE_TOLERANCE } else { 1.0 },
            starts_from_singletons: labels.is_none(),
        };
        let (communities, volumes) = self.move_level(level, labels, sizes, criterion, limits)?;
        let mut grouping = if contraction == Contraction::Communities {
            compact_labels(communities, volumes)
        } else {
            drop(volumes);
            self.split_communities(level, &communities, sizes, criterion, contraction)?
        };

        let groups = &grouping.groups;
        grouping.next_state.enclosing_labels = enclosing_labels.map(|enclosing| {
            let mut by_group = vec![0; groups.count as usize];
            groups
                .labels_by_node
                .iter()
                .zip(enclosing)
                .for_each(|(&group, label)| by_group[group as usize] = label);
            by_group
        });
        if let ClusterCriterion::Posterior(_) = criterion {
            grouping.next_state.sizes =
                Some(count_nodes(&groups.labels_by_node, groups.count, sizes));
        }
        Ok(grouping)
    }

    /// Runs local moving on one level. Returns the labels and, if `criterion` has them, their volumes.
    fn move_level(
        &mut self,
        level: &dyn GraphLevel,
        labels: Option<Vec<u32>>,
        sizes: NodeSizes<'_>,
        criterion: ClusterCriterion,
        limits: MovingLimits<'_>,
    ) -> Result<(Vec<u32>, Option<Vec<Volume>>)> {
        let Self { random, workspace } = self;
        let node_count = level.get_shape().nodes;
        let labels = labels.unwrap_or_else(|| create_singleton_labels(node_count));
        workspace.start_moving_stage(node_count);
        match criterion {
            ClusterCriterion::Modularity { resolution } => {
                let sums = sum_volumes(level, &labels, node_count, workspace.job)?;
                let objective = ModularityObjective::new(resolution, &sums);
                let start = LabelAssignment { labels, sums };
                let result = move_nodes(level, objective, start, limits, random, workspace)?;
                Ok((result.labels, Some(result.sums)))
            }
            ClusterCriterion::Posterior(parameters) => {
                let sums = match sizes {
                    None if limits.starts_from_singletons => {
                        sum_singletons(level, &labels, workspace.job)?
                    }
                    _ => sum_groups(level, &labels, node_count, sizes, workspace.job)?,
                };
                let objective = LogPosterior::new(parameters, &sums, sizes);
                let start = LabelAssignment { labels, sums };
                Ok((move_nodes(level, objective, start, limits, random, workspace)?.labels, None))
            }
        }
    }

    /// Splits `communities` into connected subgroups or, failing that, into connected components.
    fn split_communities(
        &mut self,
        level: &dyn GraphLevel,
        communities: &[u32],
        sizes: NodeSizes<'_>,
        criterion: ClusterCriterion,
        contraction: Contraction,
    ) -> Result<Grouping> {
        let workspace = self.workspace;
        let node_count = level.get_shape().nodes;
        if contraction == Contraction::Subgroups {
            let limits = MovingLimits {
                enclosing_labels: Some(communities),
                max_pass_count: 1,
                tolerance: 1.0,
                starts_from_singletons: true,
            };
            let subgroups = self.move_level(level, None, sizes, criterion, limits)?.0;
            workspace.start_merging_stage(node_count.into());
            let groups = find_connected_groups(level, &subgroups, workspace.job)?;
            if groups.count < node_count {
                let next_state = InitialState::from_labels(label_groups(&groups, communities));
                return Ok(Grouping { groups, volumes: None, next_state });
            }
        }
        workspace.start_merging_stage(node_count.into());
        let groups = find_connected_groups(level, communities, workspace.job)?;
        Ok(Grouping { groups, volumes: None, next_state: InitialState::default() })
    }
}

/// Returns the number of original nodes that have each of `label_count` labels.
pub(super) fn count_nodes(labels: &[u32], label_count: u32, sizes: NodeSizes<'_>) -> Vec<u32> {
    let mut counts = vec![0; label_count as usize];
    for (node, &label) in labels.iter().enumerate() {
        counts[label as usize] += sizes.map_or(1, |sizes| sizes[node]);
    }
    counts
}

/// Numbers the labels that are in use from 0, and keeps only their `volumes`.
fn compact_labels(mut labels: Vec<u32>, mut volumes: Option<Vec<Volume>>) -> Grouping {
    const IN_USE: u32 = 1;
    let mut numbers = vec![0; labels.len()];
    labels.iter().for_each(|&label| numbers[label as usize] = IN_USE);
    let mut count = 0;
    for (label, number) in numbers.iter_mut().enumerate().filter(|(_, flag)| **flag == IN_USE) {
        if let Some(volumes) = &mut volumes {
            volumes[count as usize] = volumes[label];
        }
        *number = count;
        count += 1;
    }
    if let Some(volumes) = &mut volumes {
        volumes.truncate(count as usize);
        volumes.shrink_to_fit();
    }
    labels.iter_mut().for_each(|label| *label = numbers[*label as usize]);
    Grouping {
        groups: NodeGroups { labels_by_node: labels, count },
        volumes,
        next_state: InitialState::default(),
    }
}

/// Labels each group with the first group of its community.
fn label_groups(groups: &NodeGroups, communities: &[u32]) -> Vec<u32> {
    let mut community_of_group = vec![0; groups.count as usize];
    for (&group, &community) in groups.labels_by_node.iter().zip(communities) {
        community_of_group[group as usize] = community;
    }
    relabel_by_first_index(community_of_group)
}

/// Replaces each label by the first index that has it.
pub(super) fn relabel_by_first_index(mut labels: Vec<u32>) -> Vec<u32> {
    let label_count = labels.iter().max().map_or_default(|&label| label as usize + 1);
    let mut first_indices = vec![u32::MAX; label_count];
    for (label, index) in labels.iter_mut().zip(0..) {
        let first_index = &mut first_indices[*label as usize];
        *first_index = index.min(*first_index);
        *label = *first_index;
    }
    labels
}
