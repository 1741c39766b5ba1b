//! The sums that a run accumulates, from which its result is computed.

use serde::{Deserialize, Serialize};

use super::distribution::DensityDistribution;
use super::outcome::Settings;
use super::sums::DensitySums;
use crate::graph::GraphFacts;
use crate::link_prediction::LinkPredictionVotes;
use crate::message::Note;
use crate::runtime::Resources;

/// With fewer non-zero densities than this, their mean is too skewed for an interval.
pub(super) const MIN_RELIABLE_NON_ZERO_COUNT: u64 = 50;

/// One graph's sums.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct GraphRunResult {
    pub graph: GraphFacts,
    /// The warnings of the graph's conversion.
    pub doubts: Vec<Note>,
    pub settings: Settings,
    pub totals: RunTotals,
    #[serde(skip)]
    pub resources: Resources,
}

/// The accumulated sums of a run or of one shard.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RunTotals {
    pub pooled: DensitySums,
    pub distribution: DensityDistribution,
    /// Empty if every rep is the pooled sample: there is only one, or each is a census.
    pub reps: Vec<DensitySums>,
    /// `None` if the hidden-link test was skipped.
    pub votes: Option<LinkPredictionVotes>,
    /// Whether the graph is bipartite. Tested only if no triangle was found, and otherwise false.
    pub two_sided: bool,
}

impl std::ops::AddAssign<&Self> for RunTotals {
    fn add_assign(&mut self, other: &Self) {
        self.pooled += &other.pooled;
        self.distribution += &other.distribution;
        self.reps.iter_mut().zip(&other.reps).for_each(|(sums, other)| *sums += other);
        self.votes.iter_mut().zip(&other.votes).for_each(|(votes, other)| *votes += other);
        self.two_sided &= other.two_sided;
    }
}
