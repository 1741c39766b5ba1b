//! The votes of the test with degree strata and of the one without, and which of them is reported.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::votes::VoteCounts;

/// Without strata, time order alone gives a citation graph an advantage of about 0.1.
const MIN_UNSTRATIFIED_ADVANTAGE: f64 = 0.2;
/// Degree mixing changes only the advice, so its level is that of an ordinary test.
const MAX_MIXING_P_VALUE: f64 = 0.05;

/// The votes of one graph, as counts that shards add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LinkPredictionVotes {
    #[serde(flatten)]
    pub(super) stratified: VoteCounts,
    /// Present only if the graph has a substantial split by degree.
    #[serde(default)]
    pub(super) unstratified: Option<VoteCounts>,
    /// Whether few arcs cross that split.
    #[serde(default)]
    pub(super) has_separated_degrees: bool,
}

impl LinkPredictionVotes {
    /// Returns the votes from which the strength follows.
    pub fn get_reported(&self) -> VoteCounts {
        self.get_decisive_unstratified().unwrap_or(self.stratified)
    }

    /// Whether the reported votes are those without strata.
    pub fn has_degree_groups(&self) -> bool {
        self.get_decisive_unstratified().is_some()
    }

    /// Whether the test without strata is significant, but with no more advantage than time order
    /// can give.
    pub fn has_degree_mixing(&self) -> bool {
        let p_value = self.unstratified.and_then(|votes| votes.run_test().p);
        !self.has_degree_groups() && p_value.is_some_and(|p_value| p_value <= MAX_MIXING_P_VALUE)
    }

    fn get_decisive_unstratified(&self) -> Option<VoteCounts> {
        self.unstratified.filter(|votes| {
            let test = votes.run_test();
            test.rejects
                && test.advantage > self.stratified.run_test().advantage
                && (self.has_separated_degrees
                    || votes.compute_advantage() >= MIN_UNSTRATIFIED_ADVANTAGE)
        })
    }

    /// Whether counts that were read from a file are within a run's limits.
    pub fn is_valid(&self) -> bool {
        self.unstratified.iter().chain([&self.stratified]).all(VoteCounts::is_valid)
    }
}

impl AddAssign<&Self> for LinkPredictionVotes {
    fn add_assign(&mut self, other: &Self) {
        self.stratified += &other.stratified;
        self.unstratified.iter_mut().zip(&other.unstratified).for_each(|(sum, part)| *sum += part);
    }
}
