//! The sums over each group of nodes on which the planted partition's posterior depends.

use std::ops::AddAssign;

use bytemuck::Zeroable;

use super::level::GraphLevel;
use super::passes::{sum_rows_by_label, sum_volumes_by_label};
use super::rows::NodeRow;
use super::volume::Volume;
use crate::error::Result;
use crate::runtime::Job;

/// The sums over a group of nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Zeroable)]
pub(super) struct GroupSums {
    /// The arcs that leave and enter its nodes.
    pub volume: u64,
    /// The part of `volume` from arcs inside the group. During local moving it is approximate,
    /// since two linked nodes can move in one batch.
    pub internal_volume: u64,
    /// Its nodes in the original graph.
    pub size: u32,
}

impl GroupSums {
    #[inline(always)]
    pub fn new(volume: u64, external_weight: u64, size: u32) -> Self {
        let internal_volume = volume.saturating_sub(external_weight);
        Self { volume, internal_volume, size }
    }
}

impl AddAssign for GroupSums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.volume += other.volume;
        self.internal_volume += other.internal_volume;
        self.size += other.size;
    }
}

/// The number of original nodes in each node of a level; `None` on the first level.
pub(super) type NodeSizes<'a> = Option<&'a [u32]>;

#[inline(always)]
pub(super) fn get_size(sizes: NodeSizes<'_>, node: u32) -> u32 {
    sizes.map_or(1, |sizes| sizes[node as usize])
}

/// Returns the sums of each of `label_count` labels.
pub(super) fn sum_groups(
    level: &dyn GraphLevel,
    labels: &[u32],
    label_count: u32,
    sizes: NodeSizes<'_>,
    job: &Job,
) -> Result<Vec<GroupSums>> {
    let sum_row = |row: NodeRow<'_>| {
        let external_weight = row.sum_weights() - row.sum_weights_to(labels[row.node as usize]);
        GroupSums::new(row.volume.get_total(), external_weight, get_size(sizes, row.node))
    };
    sum_rows_by_label(level, labels, label_count, sum_row, job)
}

/// As [`sum_groups`] on the first level with one node for each label, which needs no label lookups.
pub(super) fn sum_singletons(
    level: &dyn GraphLevel,
    labels: &[u32],
    job: &Job,
) -> Result<Vec<GroupSums>> {
    let to_sums = |volume: Volume| GroupSums::new(volume.get_total(), volume.get_total(), 1);
    sum_volumes_by_label(level, labels, labels.len() as u32, to_sums, job)
}
