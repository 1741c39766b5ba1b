//! Computes the advantage, its p-value and the strength from the pairs' votes.

use std::cmp::Ordering;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::closeness::ClosenessMatrix;
use super::limits::{FIRST_PASS_VISITS, MAX_PAIRS};
use crate::stats::{INTERVAL_TAIL, PValue, signs, student};

/// With fewer pairs there is no test.
pub(crate) const MIN_PAIRS: u32 = 10;
/// The significance level of each pass, independent of that of the triangle tests.
const SIGNIFICANCE_LEVEL: f64 = 0.001;

/// How strongly clustered a graph is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    /// The hidden-link test rejects, with an advantage of at least 0.5.
    Strong,
    /// It rejects, with an advantage of at least 0.25.
    Moderate,
    /// It rejects, with an advantage of at least 0.1.
    Weak,
    /// It does not reject, and rules out a moderate advantage.
    None,
    /// It is inconclusive, had too few pairs, or was not run.
    #[default]
    Undecided,
}

impl Strength {
    pub(crate) const STRONG_ADVANTAGE: f64 = 0.5;
    pub(crate) const MODERATE_ADVANTAGE: f64 = 0.25;
    /// Time order alone gives a citation graph about 0.03, which must not count.
    pub(crate) const WEAK_ADVANTAGE: f64 = 0.1;

    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Strong => "strong",
            Self::Moderate => "moderate",
            Self::Weak => "weak",
            Self::None => "none",
            Self::Undecided => "undecided",
        }
    }

    /// Whether it is strong or moderate.
    pub fn is_worth_clustering(self) -> bool {
        matches!(self, Self::Strong | Self::Moderate)
    }
}

/// The result of the hidden-link test. With fewer than ten pairs, its statistics are `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HiddenLinks {
    /// How often a hidden link's endpoints are closer than swapped endpoints, minus how often they
    /// are farther. It is 0 if links follow degrees alone, and at most 1.
    pub advantage: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<[f64; 2]>,
    /// The probability of such an advantage without any structure, clamped to the minimum positive
    /// normal `f64`.
    pub p: Option<f64>,
    /// Its logarithm, which does not underflow.
    pub log10_p: Option<f64>,
    /// Whether the advantage is at least 0.1, and p at most 0.001.
    pub rejects: bool,
    /// The number of link pairs that were hidden.
    pub pairs: u32,
    /// The budget of each exploration.
    pub visits: u32,
}

impl HiddenLinks {
    /// Whether the statistics are from the second pass, which has a larger visit budget than the
    /// first.
    pub(crate) fn has_second_pass(&self) -> bool {
        self.visits > FIRST_PASS_VISITS
    }
}

/// Returns a pair's wins minus its losses, from −4 to 4, comparing each true link with each swapped
/// one.
pub(super) fn compute_vote(closeness: ClosenessMatrix) -> i32 {
    let true_links = [closeness[0][0], closeness[1][1]];
    let swapped = [closeness[0][1], closeness[1][0]];
    let compare_with_swapped = |true_closeness: &f64| {
        swapped.map(|swapped_closeness| true_closeness.total_cmp(&swapped_closeness))
    };
    true_links.iter().flat_map(compare_with_swapped).map(|order: Ordering| order as i32).sum()
}

/// A histogram of pairs' votes, which can be summed across shards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct VoteCounts {
    /// The number of pairs that voted −4, −3 and so on up to 4.
    counts: [u32; 9],
    /// The number of swapped links whose endpoints' explorations intersected.
    swapped_meetings: u32,
    visits: u32,
    /// Pairs that could not be swapped, and count as votes of 0.
    #[serde(default)]
    tie_count: u32,
}

impl VoteCounts {
    pub(super) fn from_closeness(
        pairs: impl IntoIterator<Item = ClosenessMatrix>,
        tie_count: usize,
        visits: u32,
    ) -> Self {
        let mut votes = Self { visits, tie_count: tie_count as u32, ..Self::default() };
        for pair in pairs {
            votes.counts[(compute_vote(pair) + 4) as usize] += 1;
            votes.swapped_meetings += u32::from(pair[0][1] > 0.0) + u32::from(pair[1][0] > 0.0);
        }
        votes
    }

    fn count_pairs(&self) -> u32 {
        self.counts.iter().sum()
    }

    fn count_votes(&self) -> f64 {
        f64::from(self.count_pairs() + self.tie_count)
    }

    /// Returns the mean of `term` over the pairs, with each vote scaled to [−1, 1].
    fn compute_mean(&self, term: impl Fn(f64) -> f64) -> f64 {
        let terms = (-4..).zip(self.counts);
        let sum: f64 =
            terms.map(|(vote, count)| f64::from(count) * term(f64::from(vote) / 4.0)).sum();
        (sum + f64::from(self.tie_count) * term(0.0)) / self.count_votes()
    }

    pub(super) fn compute_advantage(&self) -> f64 {
        self.compute_mean(|vote| vote)
    }

    fn compute_standard_error(&self) -> f64 {
        let advantage = self.compute_advantage();
        (self.compute_mean(|vote| (vote - advantage).powi(2)) / (self.count_votes() - 1.0)).sqrt()
    }

    fn compute_interval(&self) -> [f64; 2] {
        let advantage = self.compute_advantage();
        let pair_count = self.count_votes();
        let half_width = student::compute_upper_quantile(INTERVAL_TAIL, pair_count - 1.0)
            * self.compute_standard_error();
        // Even if all votes agree, the sample can have missed this fraction of pairs that vote
        // otherwise.
        let missed_fraction = -libm::expm1(libm::log(INTERVAL_TAIL) / pair_count);
        let low = advantage - half_width.max(missed_fraction * (advantage + 1.0));
        let high = advantage + half_width.max(missed_fraction * (1.0 - advantage));
        [low.max(-1.0), high.min(1.0)]
    }

    fn compute_ln_p(&self) -> f64 {
        let count_losses = |magnitude: usize| u64::from(self.counts[4 - magnitude]);
        let counts_by_magnitude = [1, 2, 3, 4]
            .map(|magnitude| count_losses(magnitude) + u64::from(self.counts[4 + magnitude]));
        let total_loss = (1..=4).map(|magnitude| magnitude as u64 * count_losses(magnitude)).sum();
        signs::compute_ln_sign_flip_tail(total_loss, &counts_by_magnitude)
    }

    pub fn run_test(&self) -> HiddenLinks {
        let base_result =
            HiddenLinks { pairs: self.count_pairs(), visits: self.visits, ..Default::default() };
        if base_result.pairs < MIN_PAIRS {
            return base_result;
        }
        let PValue { p, log10_p } = PValue::from_ln(self.compute_ln_p());
        HiddenLinks {
            advantage: Some(self.compute_advantage()),
            interval: Some(self.compute_interval()),
            p: Some(p),
            log10_p: Some(log10_p),
            rejects: self.compute_advantage() >= Strength::WEAK_ADVANTAGE
                && p <= SIGNIFICANCE_LEVEL,
            ..base_result
        }
    }

    pub fn classify_strength(&self) -> Strength {
        let HiddenLinks { advantage: Some(advantage), rejects, .. } = self.run_test() else {
            return Strength::Undecided;
        };
        // Ties that stand for dropped pairs lower a grade, but are no evidence of absence.
        let observed = Self { tie_count: 0, ..*self };
        let rules_out_moderate = observed.compute_advantage()
            + 2.0 * observed.compute_standard_error()
            < Strength::MODERATE_ADVANTAGE;
        match rejects {
            true if advantage >= Strength::STRONG_ADVANTAGE => Strength::Strong,
            true if advantage >= Strength::MODERATE_ADVANTAGE => Strength::Moderate,
            true => Strength::Weak,
            false if rules_out_moderate => Strength::None,
            false => Strength::Undecided,
        }
    }

    /// Whether explorations from unrelated nodes intersect far less often than in a small-world
    /// graph of `node_count` nodes, as in lattices, road networks and graphs with many components.
    pub fn is_localized(&self, node_count: u64) -> bool {
        const MIN_EXPECTED_INTERSECTIONS: f64 = 20.0;
        const MAX_INTERSECTION_RATIO: f64 = 0.25;
        let probability = (f64::from(self.visits).powi(2) / node_count as f64).min(1.0);
        let expected = 2.0 * f64::from(self.count_pairs()) * probability;
        expected >= MIN_EXPECTED_INTERSECTIONS
            && f64::from(self.swapped_meetings) < MAX_INTERSECTION_RATIO * expected
    }

    /// Whether deserialised counts are within the range that a run can produce.
    pub fn is_valid(&self) -> bool {
        let counts = self.counts.iter().chain([&self.swapped_meetings, &self.tie_count]);
        counts.into_iter().all(|&count| count <= 2 * MAX_PAIRS)
    }
}

impl AddAssign<&Self> for VoteCounts {
    fn add_assign(&mut self, other: &Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, other)| *count += other);
        self.swapped_meetings += other.swapped_meetings;
        self.tie_count += other.tie_count;
    }
}
