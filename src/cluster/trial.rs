//! The trial: a clustering without the hidden links, with each level's score on them.

use super::fit::{find_parts, fit_partition, regroup_parts};
use super::held_out::{self, HeldOut};
use super::hierarchy::{expand_parents, find_parents};
use super::holdout_split::{HoldoutSplit, LinkSelection};
use super::level::GraphLevel;
use super::links::FileLinks;
use super::multilevel::{
    ClusterCriterion, Contraction, InitialState, MultilevelOptimizer, Partition,
};
use super::options::Options;
use super::planted_partition::ModelParameters;
use super::quality;
use super::swap_test::persists_within_strata;
use super::verdict::{HeldOutEvidence, MIN_MODULARITY, needs_confirmation};
use super::workspace::ClusterWorkspace;
use crate::error::Result;
use crate::runtime::{Job, seeds};

/// Even a large graph gets this many rounds of refinement, unless its communities are clear.
const AMBIGUOUS_REFINEMENT_COUNT: u32 = 2;
/// Communities are clear if this fraction of their modularity remains on the hidden links.
const MIN_CLEAR_FRACTION: f64 = 0.8;

/// Parts are fine if a random link's part has at most this fraction of the volume, on average.
const MAX_FINE_PART_FRACTION: f64 = 0.01;

/// A fit whose parents have less than this fraction of the modularity partition's modularity has merged
/// its communities. It is kept only if the hidden links favour that.
const MIN_UNMERGED_FRACTION: f64 = 0.9;

/// The trial's conclusion about the planted partition.
pub(super) enum TrialFit {
    /// It has a gain, and the final clustering only has to continue from these labels.
    Continued(Vec<u32>, ModelParameters),
    /// It has a gain, and the final clustering fits it again.
    Accepted,
    /// It has no gain on the visible links.
    Inconclusive,
    /// It was not requested, or it merges communities that hold on the hidden links.
    Rejected,
}

/// What the final clustering takes from the trial.
pub(super) struct TrialResult {
    pub modularity_labels: Vec<u32>,
    pub fit: TrialFit,
    pub refinement_count: u32,
    pub community_evidence: HeldOutEvidence,
    pub parent_evidence: HeldOutEvidence,
}

/// Clusters the visible links, and scores each level on the hidden ones. It refines as often as the
/// final clustering will, or it could miss communities that the latter finds.
pub(super) fn run_trial(
    links: &FileLinks<'_>,
    options: &Options,
    workspace: &ClusterWorkspace<'_>,
) -> Result<TrialResult> {
    let scorer = TrialScorer { links, split: HoldoutSplit::new(options.seed), job: workspace.job };
    let visible = &links.select_links(LinkSelection::Visible(scorer.split));
    let create_optimizer = || MultilevelOptimizer {
        random: seeds::create_random_stream(options.seed, "clustering", 0),
        workspace,
    };
    let mut optimizer = create_optimizer();
    let mut refinement_count = options.count_refinements(links.graph);
    let mut shortcut = None;
    if options.has_two_levels() && refinement_count == 0 {
        shortcut = group_fine_parts(&mut optimizer, visible, &scorer)?;
    }
    let ModularityTrial { labels: modularity_labels, held_out, parts } = match shortcut {
        Some(trial) => trial,
        None => {
            optimizer = create_optimizer();
            maximize_modularity(&mut optimizer, visible, options, &mut refinement_count, &scorer)?
        }
    };

    let optimizer = &mut optimizer;
    let mut fit = TrialFit::Rejected;
    let mut evidence = None;
    if options.has_two_levels() {
        let fitted = match parts {
            Some(parts) => regroup_parts(optimizer, parts)?,
            None => fit_partition(optimizer, visible, modularity_labels.clone(), refinement_count)?,
        };
        let communities = fitted.partition;
        if fitted.gain > 0.0 {
            let parents =
                find_parents(optimizer, &communities, &modularity_labels, refinement_count)?;
            let parent_labels = expand_parents(&communities.labels, &parents.labels);
            let parent_evidence = scorer.test_level(&parent_labels, &parents.graph)?;
            if !parent_evidence.held_out.zip(held_out).is_some_and(has_unsupported_merges) {
                evidence = Some([
                    scorer.test_level(&communities.labels, &communities.graph)?,
                    parent_evidence,
                ]);
                fit = match refinement_count {
                    0 => TrialFit::Continued(communities.labels, fitted.parameters),
                    _ => TrialFit::Accepted,
                };
            }
        } else {
            fit = TrialFit::Inconclusive;
        }
    }
    let [community_evidence, parent_evidence] = match evidence {
        Some(evidence) => evidence,
        None => [scorer.collect_evidence(&modularity_labels, held_out)?; 2],
    };
    Ok(TrialResult {
        modularity_labels,
        fit,
        refinement_count,
        community_evidence,
        parent_evidence,
    })
}

/// The modularity partition of the visible links.
struct ModularityTrial<'w> {
    labels: Vec<u32>,
    held_out: Option<HeldOut>,
    /// The fit's parts inside its communities, if they are known already.
    parts: Option<Partition<'w>>,
}

/// Maximises modularity, and raises a default `refinement_count` if the communities are not clear.
fn maximize_modularity<'w>(
    optimizer: &mut MultilevelOptimizer<'w>,
    visible: &dyn GraphLevel,
    options: &Options,
    refinement_count: &mut u32,
    scorer: &TrialScorer<'_>,
) -> Result<ModularityTrial<'w>> {
    let criterion = ClusterCriterion::Modularity { resolution: options.get_resolution() };
    let state = InitialState::default();
    let mut partition =
        optimizer.cluster_level(visible, state, criterion, Contraction::Communities)?;
    partition = optimizer.refine_partition(visible, partition, criterion, *refinement_count)?;
    let mut held_out = scorer.score_level(&partition.labels, &partition.graph)?;
    let may_refine = options.rounds.is_none() && *refinement_count < AMBIGUOUS_REFINEMENT_COUNT;
    if may_refine && held_out.is_some_and(is_ambiguous) {
        let missing_count = AMBIGUOUS_REFINEMENT_COUNT - *refinement_count;
        partition = optimizer.refine_partition(visible, partition, criterion, missing_count)?;
        *refinement_count = AMBIGUOUS_REFINEMENT_COUNT;
        held_out = scorer.score_level(&partition.labels, &partition.graph)?;
    }
    Ok(ModularityTrial { labels: partition.labels, held_out, parts: None })
}

/// Finds the fit's parts first, and groups them by modularity, which saves a clustering from singletons.
/// Returns `None` unless the parts are too small for modularity to divide, and their groups are clear.
fn group_fine_parts<'w>(
    optimizer: &mut MultilevelOptimizer<'w>,
    visible: &dyn GraphLevel,
    scorer: &TrialScorer<'_>,
) -> Result<Option<ModularityTrial<'w>>> {
    let mut parts = find_parts(optimizer, visible, None, true)?;
    let terms = quality::measure_modularity(&parts.graph, &parts.labels, scorer.job, |_| ())?;
    if terms.expected_fraction > MAX_FINE_PART_FRACTION {
        return Ok(None);
    }
    let criterion = ClusterCriterion::Modularity { resolution: 1.0 };
    let state = InitialState::default();
    let groups =
        optimizer.cluster_level(&parts.graph, state, criterion, Contraction::Communities)?;
    let labels = expand_parents(&parts.labels, &groups.labels);
    let held_out = scorer.score_level(&labels, &groups.graph)?;
    parts.enclosing_labels = Some(groups.labels);
    let is_clear = held_out.is_some_and(|held_out| !is_ambiguous(held_out));
    Ok(is_clear.then_some(ModularityTrial { labels, held_out, parts: Some(parts) }))
}

/// Whether so much of the modularity is fitted noise that the trial may have missed communities.
fn is_ambiguous(held_out: HeldOut) -> bool {
    held_out.visible_modularity >= MIN_MODULARITY
        && held_out.modularity < MIN_CLEAR_FRACTION * held_out.visible_modularity
}

/// Whether the fit's `parents` lose much of the `modularity` partition's score on the visible links,
/// without being clearly better on the hidden ones.
fn has_unsupported_merges((parents, modularity): (HeldOut, HeldOut)) -> bool {
    parents.visible_modularity < MIN_UNMERGED_FRACTION * modularity.visible_modularity
        && parents.interval[0] <= modularity.modularity
}

struct TrialScorer<'a> {
    links: &'a FileLinks<'a>,
    split: HoldoutSplit,
    job: &'a Job,
}

impl TrialScorer<'_> {
    /// Scores the nodes' `labels`, given the visible `graph` that has a node for each label.
    fn score_level(&self, labels: &[u32], graph: &dyn GraphLevel) -> Result<Option<HeldOut>> {
        let visible_modularity =
            quality::measure_modularity(graph, labels, self.job, |_| ())?.evaluate_at(1.0);
        held_out::score_hidden_links(
            self.links,
            self.split,
            labels,
            graph,
            visible_modularity,
            self.job,
        )
    }

    fn test_level(&self, labels: &[u32], graph: &dyn GraphLevel) -> Result<HeldOutEvidence> {
        self.collect_evidence(labels, self.score_level(labels, graph)?)
    }

    fn collect_evidence(
        &self,
        labels: &[u32],
        held_out: Option<HeldOut>,
    ) -> Result<HeldOutEvidence> {
        let test_swaps =
            |held_out| persists_within_strata(self.links, self.split, labels, held_out, self.job);
        let persists = held_out.filter(|&held_out| needs_confirmation(held_out)).map(test_swaps);
        Ok(HeldOutEvidence {
            held_out,
            persists_within_strata: persists.transpose()? == Some(true),
            is_of_other_partition: false,
        })
    }
}
