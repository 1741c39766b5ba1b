//! Fitting the planted partition: from modularity's communities to ones at their own scale.

use super::group_sums::{GroupSums, sum_groups};
use super::level::GraphLevel;
use super::local_moving::create_singleton_labels;
use super::multilevel::{
    ClusterCriterion, Contraction, InitialState, MultilevelOptimizer, Partition, count_nodes,
    relabel_by_first_index,
};
use super::planted_partition::{LogPosterior, ModelParameters};
use super::workspace::ClusterWorkspace;
use crate::error::Result;
use crate::runtime::Job;

const MAX_ROUND_COUNT: u32 = 4;
/// Rounds end when one gains fewer nats a link than this.
const MIN_ROUND_GAIN: f64 = 0.002;

/// A partition, with the parameters that fit it best.
pub(super) struct FittedPartition<'w> {
    pub partition: Partition<'w>,
    pub parameters: ModelParameters,
    /// The nats a link that it saves over the configuration model.
    pub gain: f64,
}

impl<'w> FittedPartition<'w> {
    fn new(partition: Partition<'w>, parameters: ModelParameters, job: &Job) -> Result<Self> {
        let sizes = count_nodes(&partition.labels, partition.count_communities(), None);
        let sums = sum_each_node(&partition.graph, &sizes, job)?;
        let parameters = parameters.refit_to(&sums);
        Ok(Self { partition, parameters, gain: parameters.compute_gain_per_link(&sums) })
    }
}

/// Fits communities to `links`, starting from `labels`.
///
/// Each round splits every community, and then moves groups and single nodes. A `refinement_count` of
/// 0 gives one round that moves only groups; [`move_single_nodes`] can complete it.
pub(super) fn fit_partition<'w>(
    optimizer: &mut MultilevelOptimizer<'w>,
    links: &dyn GraphLevel,
    mut labels: Vec<u32>,
    refinement_count: u32,
) -> Result<FittedPartition<'w>> {
    let mut remaining_rounds = MAX_ROUND_COUNT.min(1 + refinement_count.div_ceil(2));
    let mut previous_gain = f64::NEG_INFINITY;
    loop {
        let parts = find_parts(optimizer, links, Some(labels), refinement_count == 0)?;
        let mut fitted = regroup_parts(optimizer, parts)?;
        if refinement_count > 0 {
            let FittedPartition { partition: Partition { labels, .. }, parameters, .. } =
                { fitted };
            fitted = move_single_nodes(optimizer, links, labels, parameters)?;
        }
        remaining_rounds -= 1;
        if remaining_rounds == 0 || fitted.gain - previous_gain < MIN_ROUND_GAIN {
            return Ok(fitted);
        }
        previous_gain = fitted.gain;
        labels = fitted.partition.labels;
    }
}

/// Moves nodes and merges communities over all of `links`. The result's communities are connected.
pub(super) fn move_single_nodes<'w>(
    optimizer: &mut MultilevelOptimizer<'w>,
    links: &dyn GraphLevel,
    labels: Vec<u32>,
    parameters: ModelParameters,
) -> Result<FittedPartition<'w>> {
    let state = InitialState::from_labels(labels);
    let criterion = ClusterCriterion::Posterior(parameters);
    let partition =
        optimizer.cluster_level(links, state, criterion, Contraction::ConnectedComponents)?;
    FittedPartition::new(partition, parameters, optimizer.workspace.job)
}

/// Clusters from singletons with the initial parameters, inside each of the `enclosing_labels` if given.
pub(super) fn find_parts<'w>(
    optimizer: &mut MultilevelOptimizer<'w>,
    links: &dyn GraphLevel,
    enclosing_labels: Option<Vec<u32>>,
    is_approximate: bool,
) -> Result<Partition<'w>> {
    let state = InitialState { enclosing_labels, is_approximate, ..InitialState::default() };
    let criterion = ClusterCriterion::Posterior(create_initial_parameters(optimizer.workspace));
    optimizer.cluster_level(links, state, criterion, Contraction::Communities)
}

fn create_initial_parameters(workspace: &ClusterWorkspace<'_>) -> ModelParameters {
    ModelParameters::create_initial(workspace.graph_shape.nodes.into(), workspace.arcs_per_link)
}

/// Keeps the `parts` of those enclosing communities that they outscore, and then moves and merges the
/// parts across communities.
pub(super) fn regroup_parts<'w>(
    optimizer: &mut MultilevelOptimizer<'w>,
    parts: Partition<'w>,
) -> Result<FittedPartition<'w>> {
    let workspace = optimizer.workspace;
    let initial = create_initial_parameters(workspace);
    let Partition { mut labels, graph: parts, enclosing_labels } = parts;
    let enclosing_labels = enclosing_labels.expect("every part has an enclosing community");
    let part_count = parts.get_shape().nodes;
    let sizes = count_nodes(&labels, part_count, None);
    let part_labels = select_splits(&parts, enclosing_labels, &sizes, initial, workspace.job)?;

    let parameters = initial.refit_to(&sum_groups(
        &parts,
        &part_labels,
        part_count,
        Some(&sizes),
        workspace.job,
    )?);
    let state = InitialState { sizes: Some(sizes), ..InitialState::from_labels(part_labels) };
    let criterion = ClusterCriterion::Posterior(parameters);
    let regrouped = optimizer.cluster_level(&parts, state, criterion, Contraction::Communities)?;
    labels.iter_mut().for_each(|label| *label = regrouped.labels[*label as usize]);
    FittedPartition::new(Partition { labels, ..regrouped }, parameters, workspace.job)
}

/// Returns a label for each of `parts`: its own if its community scores less than that community's
/// parts together, and otherwise one that they share.
fn select_splits(
    parts: &dyn GraphLevel,
    enclosing_labels: Vec<u32>,
    sizes: &[u32],
    parameters: ModelParameters,
    job: &Job,
) -> Result<Vec<u32>> {
    let mut labels = relabel_by_first_index(enclosing_labels);
    let part_sums = sum_each_node(parts, sizes, job)?;
    let posterior = LogPosterior::new(parameters.refit_to(&part_sums), &part_sums, None);
    let mut split_scores = vec![0.0; labels.len()];
    for (&label, sums) in labels.iter().zip(part_sums) {
        split_scores[label as usize] += posterior.compute_term(sums);
    }
    let community_sums = sum_groups(parts, &labels, labels.len() as u32, Some(sizes), job)?;
    for (label, part) in labels.iter_mut().zip(0..) {
        let community = *label as usize;
        if split_scores[community] > posterior.compute_term(community_sums[community]) {
            *label = part;
        }
    }
    Ok(labels)
}

/// Returns the sums of each node of a coarse `level`.
fn sum_each_node(level: &dyn GraphLevel, sizes: &[u32], job: &Job) -> Result<Vec<GroupSums>> {
    let node_count = level.get_shape().nodes;
    sum_groups(level, &create_singleton_labels(node_count), node_count, Some(sizes), job)
}
