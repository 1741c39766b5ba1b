//! Modularity on links that the clustering never saw, with an interval over those links.

use super::holdout_split::{HoldoutSplit, LinkSelection};
use super::level::GraphLevel;
use super::links::FileLinks;
use super::passes::{for_each_row, sum_volumes};
use super::rows::NodeRow;
use super::volume::{Volume, to_float};
use super::workspace::OPERATION_NAME;
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;
use crate::stats::{INTERVAL_TAIL, compute_normal_quantile};

/// Influences are summed as integers in this unit, so that any order gives the same digits.
const UNIT: f64 = (1_u64 << 40) as f64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct HeldOut {
    pub links: u64,
    pub modularity: f64,
    pub interval: [f64; 2],
    /// The modularity on the links that the trial was fitted to.
    pub visible_modularity: f64,
    /// The modularity if every hidden link were inside a community.
    pub max_modularity: f64,
    /// The fraction of the hidden links that have an endpoint without a visible link.
    pub pendant_fraction: f64,
}

#[derive(Default)]
struct InfluenceSums {
    links: u64,
    arcs_inside: u64,
    squared_influence: u128,
    arcs_times_influence: i128,
    squared_arcs: u64,
    pendant_links: u64,
}

/// Scores communities of the visible links on the hidden links; `None` if there are none.
///
/// The interval is the delta method's. To first order, the score is the mean over the hidden arcs
/// of an influence: 1 if the arc is inside a community, less the fractions of the arcs that enter its
/// source's community and that leave its target's. The two arcs of a mutual pair are one draw.
pub(super) fn score_hidden_links(
    links: &FileLinks<'_>,
    split: HoldoutSplit,
    labels: &[u32],
    visible_graph: &dyn GraphLevel,
    visible_modularity: f64,
    job: &Job,
) -> Result<Option<HeldOut>> {
    job.start_stage("Scoring the hidden links", 2 * labels.len() as u64);
    let level = links.select_links(LinkSelection::Hidden(split));
    let (volumes, is_unlinked) = sum_hidden_volumes(links, labels, visible_graph, job)?;
    let arcs = volumes.iter().map(|volume| volume.outgoing).sum::<u64>() as f64;
    if arcs == 0.0 {
        return Ok(None);
    }
    let directed = links.graph.is_directed();
    let visible_density = (links.graph.arcs() as f64 - arcs) / count_possible_arcs(links.graph);
    let add_row = |sums: &mut InfluenceSums, row: NodeRow<'_>| {
        sums.add_row(row, labels[row.node as usize], directed, &volumes, &is_unlinked, arcs);
        Ok(())
    };
    let parts = for_each_row(&level, labels, 0, InfluenceSums::default, add_row, job)?;
    let total = |of: fn(&InfluenceSums) -> i128| parts.iter().map(of).sum::<i128>() as f64;

    let inside = total(|sums| sums.arcs_inside.into()) / arcs;
    let expected_fraction =
        volumes.iter().map(|&volume| volume.compute_expected_arcs(volume)).sum::<f64>()
            / (2.0 * arcs * arcs);
    let mean_influence = inside - 2.0 * expected_fraction;
    let squared_deviations = total(|sums| sums.squared_influence as i128) / UNIT
        - 2.0 * mean_influence * total(|sums| sums.arcs_times_influence) / UNIT
        + mean_influence * mean_influence * total(|sums| sums.squared_arcs.into());
    let links = total(|sums| sums.links.into());
    // As if one more link had gone the other way, so that a few links that agree are not certain.
    let continuity_variance = (arcs / links) * (arcs / links);
    let standard_error = (squared_deviations.max(0.0) + continuity_variance).sqrt() / arcs;

    // A hidden link can lie only where no visible link does. So noise that was fitted to the visible
    // links counts against the hidden ones, in proportion to the density, and this mean cancels it.
    let modularity = (1.0 - visible_density) * (inside - expected_fraction)
        + visible_density * visible_modularity;
    let margin = compute_normal_quantile(1.0 - INTERVAL_TAIL) * standard_error;
    let interval = [(modularity - margin).max(-1.0), (modularity + margin).min(1.0)];
    Ok(Some(HeldOut {
        links: links as u64,
        modularity,
        interval,
        visible_modularity,
        max_modularity: 1.0 - expected_fraction,
        pendant_fraction: total(|sums| sums.pendant_links.into()) / links,
    }))
}

/// Returns the number of arcs if all nodes that have links were linked, as far as sides allow.
fn count_possible_arcs(graph: &Graph) -> f64 {
    match graph.side_sizes() {
        Some([first, second]) => {
            (2 - u64::from(graph.is_directed())) as f64 * (first * second) as f64
        }
        None => {
            let node_count =
                graph.header.node_count.saturating_sub(graph.header.isolated_node_count) as f64;
            node_count * (node_count - 1.0)
        }
    }
    .max(graph.arcs() as f64)
}

/// Returns each community's total volume less its visible one, which saves a pass over the lists,
/// and whether the visible one is 0.
fn sum_hidden_volumes(
    links: &FileLinks<'_>,
    labels: &[u32],
    visible_graph: &dyn GraphLevel,
    job: &Job,
) -> Result<(Vec<Volume>, Vec<bool>)> {
    let count = visible_graph.get_shape().nodes;
    let mut volumes = sum_volumes(&links.select_links(LinkSelection::All), labels, count, job)?;
    let _buffer = job.reserve_memory(visible_graph.get_buffer_bytes(), OPERATION_NAME)?;
    let mut is_unlinked = Vec::with_capacity(volumes.len());
    visible_graph.for_each_block(&mut |block| {
        for community in block.get_nodes() {
            let volume = &mut volumes[community as usize];
            let visible = block.get_volume(community)?;
            *volume = volume.subtract_volume(visible);
            is_unlinked.push(visible.get_total() == 0);
        }
        Ok(())
    })?;
    Ok((volumes, is_unlinked))
}

impl InfluenceSums {
    #[inline]
    fn add_row(
        &mut self,
        row: NodeRow<'_>,
        row_label: u32,
        directed: bool,
        volumes: &[Volume],
        is_unlinked: &[bool],
        arcs: f64,
    ) {
        let influence = |source: u32, target: u32| {
            let expected_fraction =
                volumes[source as usize].incoming + volumes[target as usize].outgoing;
            f64::from(u8::from(source == target)) - to_float(expected_fraction) / arcs
        };
        let (successors, predecessors) = row.neighbors.split_at(row.volume.outgoing as usize);
        for (&neighbor, &label) in successors.iter().zip(row.labels) {
            let is_mutual = !directed || predecessors.binary_search(&neighbor).is_ok();
            if is_mutual && neighbor < row.node {
                continue;
            }
            let link_arcs = 1 + u64::from(is_mutual);
            let reverse = if is_mutual { influence(label, row_label) } else { 0.0 };
            let link_influence = influence(row_label, label) + reverse;
            self.links += 1;
            self.pendant_links +=
                u64::from(is_unlinked[row_label as usize] | is_unlinked[label as usize]);
            self.arcs_inside += link_arcs * u64::from(label == row_label);
            self.squared_influence += (link_influence * link_influence * UNIT) as i64 as u128;
            self.arcs_times_influence += (link_arcs as f64 * link_influence * UNIT) as i64 as i128;
            self.squared_arcs += link_arcs * link_arcs;
        }
    }
}
