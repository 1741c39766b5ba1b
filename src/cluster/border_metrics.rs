//! The two figures of the border check: shifted modularity, and agreement between two partitions.

use std::ops::AddAssign;

use bytemuck::Zeroable;
use rand::seq::SliceRandom;

use super::hierarchy::expand_parents;
use super::level::GraphLevel;
use super::local_moving::create_singleton_labels;
use super::passes::{map_rows, sum_rows_by_label};
use super::rows::NodeRow;
use super::volume::{Volume, to_float};
use crate::error::Result;
use crate::runtime::Job;
use crate::runtime::seeds::Random;

/// Labels that are numbered from 0, and their count.
#[derive(Clone, Copy)]
pub(super) struct DenseLabels<'a> {
    pub labels: &'a [u32],
    pub count: u32,
}

/// A group's volume, and the weights of three kinds of its links.
#[derive(Clone, Copy, Default, Zeroable)]
struct BorderSums {
    volume: u64,
    /// The links that leave it.
    cut_weight: u64,
    /// Those among them that the second partition does not cut.
    lost_weight: u64,
    /// All its links that the second partition does not cut.
    uncut_weight: u64,
}

impl AddAssign for BorderSums {
    fn add_assign(&mut self, other: Self) {
        self.volume += other.volume;
        self.cut_weight += other.cut_weight;
        self.lost_weight += other.lost_weight;
        self.uncut_weight += other.uncut_weight;
    }
}

/// Returns the modularity on `scored_links` after each node has taken, among itself and its neighbours
/// in `links`, the group of highest random priority.
pub(super) fn compute_shifted_modularity(
    links: &dyn GraphLevel,
    scored_links: &dyn GraphLevel,
    groups: DenseLabels<'_>,
    random: &mut Random,
    job: &Job,
) -> Result<f64> {
    let mut priorities = create_singleton_labels(groups.count);
    priorities.shuffle(random);
    let labels = expand_parents(groups.labels, &priorities);
    job.start_stage("Shifting borders", 2 * labels.len() as u64);
    let get_max_label =
        |row: NodeRow<'_>| row.labels.iter().copied().fold(labels[row.node as usize], u32::max);
    let shifted = map_rows(links, &labels, get_max_label, job)?;
    drop((labels, priorities));

    let sum_row = |row: NodeRow<'_>| InternalSums {
        volume: row.volume,
        internal_weight: row.sum_weights_to(shifted[row.node as usize]),
    };
    let sums = sum_rows_by_label(scored_links, &shifted, groups.count, sum_row, job)?;
    let total_weight = to_float(sums.iter().map(|sums| sums.volume.outgoing).sum());
    let get_excess_weight = |sums: &InternalSums| {
        to_float(sums.internal_weight)
            - sums.volume.compute_expected_arcs(sums.volume) / total_weight
    };
    Ok(sums.iter().map(get_excess_weight).sum::<f64>() / (2.0 * total_weight))
}

#[derive(Clone, Copy, Zeroable)]
struct InternalSums {
    volume: Volume,
    internal_weight: u64,
}

impl AddAssign for InternalSums {
    fn add_assign(&mut self, other: Self) {
        self.volume += other.volume;
        self.internal_weight += other.internal_weight;
    }
}

/// Returns the fraction of a group's border links that `second_labels` cut too, corrected for chance,
/// as a mean over the `groups` that is weighted by volume. A group without a border counts as 1.
pub(super) fn compute_agreement(
    links: &dyn GraphLevel,
    groups: DenseLabels<'_>,
    second_labels: &[u32],
    job: &Job,
) -> Result<f64> {
    job.start_stage("Comparing borders", second_labels.len() as u64);
    let sum_row = |row: NodeRow<'_>| {
        let label = groups.labels[row.node as usize];
        let second_label = second_labels[row.node as usize];
        let mut sums = BorderSums { volume: row.volume.get_total(), ..BorderSums::default() };
        for ((&neighbor, &neighbor_label), &weight) in
            row.neighbors.iter().zip(row.labels).zip(row.weights)
        {
            let uncut_weight =
                u64::from(weight * u32::from(second_labels[neighbor as usize] == second_label));
            let is_cut = u64::from(neighbor_label != label);
            sums.uncut_weight += uncut_weight;
            sums.cut_weight += is_cut * u64::from(weight);
            sums.lost_weight += is_cut * uncut_weight;
        }
        sums
    };
    let sums = sum_rows_by_label(links, groups.labels, groups.count, sum_row, job)?;
    let uncut_weight = to_float(sums.iter().map(|sums| sums.uncut_weight).sum::<u64>().max(1));
    let get_lost_volume = |sums: &BorderSums| {
        to_float(sums.volume) * to_float(sums.lost_weight) / to_float(sums.cut_weight.max(1))
    };
    Ok(1.0 - sums.iter().map(get_lost_volume).sum::<f64>() / uncut_weight)
}
