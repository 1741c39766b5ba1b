//! Tests whether one graph is more clustered than another.

use serde::{Deserialize, Serialize};

use super::two_sample::{SampleStats, compute_gap, get_comparable_advantages, test_advantages};
use super::{Counted, Outcome, PairedTrial, TTest};
use crate::error::{Error, Result};
use crate::message::{Note, NoteCode, Setting, message};
use crate::runtime::Resources;
use crate::util::text::format_thousands;

/// How the first graph compares with the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Difference {
    /// Its excess density is larger by more than the least change and the graphs' sizes explain,
    /// and is more than chance gives. If a graph is bipartite, the advantages are compared instead.
    MoreClustered,
    /// The second graph's excess density is significantly larger, by more than `min_change`.
    LessClustered,
    /// Neither excess density is significantly larger.
    NoClearDifference,
    /// One of the graphs cannot be tested.
    Untestable,
}

impl Difference {
    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::MoreClustered => "more-clustered",
            Self::LessClustered => "less-clustered",
            Self::NoClearDifference => "no-clear-difference",
            Self::Untestable => "untestable",
        }
    }
}

/// The result of comparing two graphs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The verdict of the comparison.
    pub verdict: Difference,
    /// The first graph's result.
    pub first: Outcome,
    /// The second graph's result.
    pub second: Outcome,
    /// The minimum relative difference between the excess densities.
    pub min_change: f64,
    /// The paper's test of whether the first δ is larger. δ grows with a graph's size and its hubs.
    pub delta_test: Counted,
    /// The test of whether the excess densities differ, which determines the verdict.
    pub excess_test: Counted,
    /// The test that gives the verdict instead if a graph is bipartite, and so has no triangles: do
    /// the hidden links' advantages differ?
    pub advantage_test: Option<TTest>,
    /// Warnings and caveats about the verdict.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// Time and memory for both graphs.
    pub resources: Resources,
    /// Each rep's tests; none if the second result came from JSON.
    #[serde(skip)]
    pub trials: Vec<PairedTrial>,
}

impl Comparison {
    /// Compares two results at the significance level of `first`. Reps are paired if both have
    /// them.
    pub fn new(first: Outcome, second: Outcome, min_change: f64) -> Result<Self> {
        super::plan::check_min_change(min_change)?;
        second.check_comparable(first.settings.neighbors)?;
        let run_paired_trial =
            |samples| PairedTrial::new(samples, min_change, first.settings.alpha);
        let pooled = run_paired_trial([&first, &second].map(SampleStats::from_pooled_sample));
        let trials = Vec::from_iter(
            SampleStats::iter_reps(&first)
                .zip(SampleStats::iter_reps(&second))
                .map(|(a, b)| run_paired_trial([a, b])),
        );
        let count_rejections = |select_test: fn(&PairedTrial) -> TTest| Counted {
            pooled: select_test(&pooled),
            rejections: (!trials.is_empty())
                .then(|| trials.iter().filter(|trial| select_test(trial).rejects).count() as u32),
        };
        let uses_advantage = has_two_sided_graph([&first, &second]);
        let evidence = match uses_advantage {
            true => Evidence::from_advantage([&first, &second], min_change),
            false => Evidence::from_excess([&first, &second], &pooled),
        };
        let verdict = evidence.map_or(Difference::Untestable, Evidence::get_verdict);
        let advantage_test = evidence.filter(|_| uses_advantage).map(|evidence| evidence.test);

        let delta_favours_second =
            run_paired_trial([&second, &first].map(SampleStats::from_pooled_sample))
                .delta_test
                .rejects;
        let favoured_outcome = match verdict {
            _ if uses_advantage => None,
            Difference::MoreClustered if delta_favours_second => Some(&second),
            Difference::LessClustered if pooled.delta_test.rejects => Some(&first),
            _ => None,
        };
        let mut notes = Vec::from_iter(favoured_outcome.map(|outcome| {
            let text = format!(
                "The δ test points the other way: it favours {}. But δ also grows with a graph's \
                 size and hubs, so the verdict does not rest on it.",
                outcome.format_dated_name()
            );
            Note::new(NoteCode::PaperTestDisagrees, text)
        }));
        match evidence {
            Some(evidence) if verdict == Difference::NoClearDifference => {
                notes.extend(evidence.get_size_note([&first, &second], min_change));
            }
            None if uses_advantage => notes.extend(get_pairs_note(&first, &second)),
            _ => {}
        }
        if first.graph.directed != second.graph.directed {
            notes.push(Note::new(
                NoteCode::DirectionsDiffer,
                "One graph is directed and the other is not. An edge counts as two arcs, which \
                 doubles the local density of one-way links.",
            ));
        }
        if second.trials.is_empty() {
            notes.push(Note::new(
                NoteCode::EarlierResult,
                "The second result is an earlier one, so only the pooled samples were compared.",
            ));
        }
        for outcome in [&first, &second] {
            notes.extend(
                outcome
                    .notes
                    .iter()
                    .map(|note| note.with_name_prefix(&outcome.format_dated_name())),
            );
        }
        let delta_test = count_rejections(|trial| trial.delta_test);
        let excess_test = count_rejections(|trial| trial.excess_test);
        let resources = first.resources.combine_with(&second.resources);
        Ok(Self {
            verdict,
            first,
            second,
            min_change,
            delta_test,
            excess_test,
            advantage_test,
            notes,
            resources,
            trials,
        })
    }

    /// Whether the verdict rests on the advantages, and not on the excess densities.
    pub(crate) fn uses_advantage(&self) -> bool {
        has_two_sided_graph([&self.first, &self.second])
    }
}

fn has_two_sided_graph(outcomes: [&Outcome; 2]) -> bool {
    outcomes.iter().any(|outcome| outcome.two_sided)
}

/// The measure of clustering that the verdict rests on.
#[derive(Clone, Copy)]
struct Evidence {
    values: [f64; 2],
    /// Whether each graph's value is more than chance gives.
    is_significant: [bool; 2],
    test: TTest,
}

impl Evidence {
    fn from_excess(outcomes: [&Outcome; 2], pooled: &PairedTrial) -> Option<Self> {
        (!pooled.deltas.contains(&None)).then_some(Self {
            values: [outcomes[0].excess_density?.mean, outcomes[1].excess_density?.mean],
            is_significant: outcomes.map(Outcome::has_excess_triangles),
            test: pooled.excess_test,
        })
    }

    fn from_advantage(outcomes: [&Outcome; 2], min_change: f64) -> Option<Self> {
        let advantages = get_comparable_advantages(outcomes)?;
        Some(Self {
            values: advantages.map(|advantage| advantage.value),
            is_significant: advantages.map(|advantage| advantage.is_significant),
            test: test_advantages(outcomes, advantages, min_change),
        })
    }

    fn get_verdict(self) -> Difference {
        let is_first_larger = self.values[0] > self.values[1];
        let is_significant =
            self.test.rejects && self.is_significant[usize::from(!is_first_larger)];
        match (is_significant, is_first_larger) {
            (true, true) => Difference::MoreClustered,
            (true, false) => Difference::LessClustered,
            (false, _) => Difference::NoClearDifference,
        }
    }

    /// A note if the values differ by more than `min_change`, but not by more than size explains.
    fn get_size_note(self, outcomes: [&Outcome; 2], min_change: f64) -> Option<Note> {
        let arc_counts = outcomes.map(|outcome| outcome.graph.arcs);
        let has_gap = |arc_counts| compute_gap(self.values, arc_counts, min_change) > 0.0;
        (has_gap([1, 1]) && !has_gap(arc_counts)).then(|| {
            let [first_arcs, second_arcs] = arc_counts.map(format_thousands);
            let text = format!(
                "The graphs have {first_arcs} and {second_arcs} arcs. A change of size alone, as \
                 when a file is truncated, can move the clustering as far as they differ."
            );
            Note::new(NoteCode::GraphChanged, text)
        })
    }
}

/// Says which setting kept two advantages from being compared, if one did.
fn get_pairs_note(first: &Outcome, second: &Outcome) -> Option<Note> {
    let [first_pairs, second_pairs] = [first, second].map(|outcome| outcome.settings.pairs);
    let text = message![
        "A bipartite graph is compared by its hidden links, so both results need the same ",
        Setting::PAIRS,
        format!(", above 0. They have {first_pairs} and {second_pairs}.")
    ];
    (first_pairs != second_pairs || first_pairs == 0)
        .then(|| Note::new(NoteCode::SettingsChanged, text))
}

impl Outcome {
    pub(super) fn check_comparable(&self, neighbors: crate::Neighbors) -> Result<()> {
        if self.settings.neighbors == neighbors {
            return Ok(());
        }
        Err(Error::new_unsupported(message![
            format!("the earlier result for {} used ", self.graph.name),
            Setting::NEIGHBORS.with_value(self.settings.neighbors.name()),
            "; pass the same value to compare with it"
        ]))
    }
}
