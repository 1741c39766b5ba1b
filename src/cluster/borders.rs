//! Telling communities from geometry: whether another clustering draws the same borders.
//!
//! A lattice or a road network keeps its modularity on hidden links, but any other cut of it is as good.

use serde::Serialize;

use super::border_metrics::{DenseLabels, compute_agreement, compute_shifted_modularity};
use super::fit::{fit_partition, move_single_nodes};
use super::hierarchy::{expand_parents, find_parents};
use super::holdout_split::{HoldoutSplit, LinkSelection};
use super::level::GraphLevel;
use super::links::FileLinks;
use super::multilevel::{
    ClusterCriterion, Contraction, InitialState, MultilevelOptimizer, Partition,
};
use super::workspace::ClusterWorkspace;
use crate::error::Result;
use crate::runtime::seeds;

/// The second clustering is finer, so that it need not reproduce merges that modularity barely favours.
const SECOND_RESOLUTION: f64 = 2.0;
/// Borders are spatial if the shift retention is at least this, and exceeds the agreement by the margin.
const MIN_SPATIAL_RETENTION: f64 = 0.6;
const MIN_SPATIAL_MARGIN: f64 = 0.2;
const MIN_STABLE_AGREEMENT: f64 = 0.6;
/// A level is still real if a second fit agrees this well. Fits of a spatial graph agree more by
/// themselves, since both follow its sparse regions.
const MIN_SPATIAL_FIT_AGREEMENT: f64 = 0.95;
const MIN_UNSTABLE_FIT_AGREEMENT: f64 = 0.7;
/// A second fit is no alternative if its gain is below this fraction of the first's, by this many nats a link.
const MIN_ALTERNATIVE_GAIN_FRACTION: f64 = 0.75;
const MAX_ALTERNATIVE_GAIN_DEFICIT: f64 = 0.05;
/// With more entries than this, the parents' figures are measured on a tenth of the links.
const MAX_UNSAMPLED_ENTRIES: u64 = 1 << 24;

/// How reproducible the borders between parents are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BorderKind {
    /// Another clustering cuts the same links.
    Stable,
    /// They can be shifted at little cost, as in a lattice or a road network.
    Spatial,
    /// Another clustering cuts other links.
    Unstable,
}

/// The check on the borders. `docs/statistics.md` defines the figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Borders {
    /// What the two figures say of the borders between parents.
    pub kind: BorderKind,
    /// The fraction of the parents' modularity that remains when every border moves by one link.
    pub shift_retention: f64,
    /// How many of their border links another clustering cuts too: 0 by chance, and 1 if all.
    pub agreement: f64,
    /// A second fit of both levels, which decides the verdicts. It is run only if `kind` is not stable.
    pub second_fit: Option<SecondFit>,
    #[serde(skip)]
    pub(super) has_arbitrary_communities: bool,
    #[serde(skip)]
    pub(super) has_arbitrary_parents: bool,
}

/// How a second, independent fit compares with the reported one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SecondFit {
    /// The agreement between the borders of their communities.
    pub community_agreement: f64,
    /// The same for their parents.
    pub parent_agreement: f64,
    /// Its gain in nats a link, if the reported communities have one.
    pub fit_gain: Option<f64>,
}

/// The clustering whose borders are checked.
pub(super) struct BorderCheck<'a> {
    pub communities: DenseLabels<'a>,
    /// By community.
    pub parents: DenseLabels<'a>,
    pub parent_modularity: f64,
    pub fit_gain: Option<f64>,
    pub refinement_count: u32,
}

impl BorderCheck<'_> {
    pub fn run_check(
        &self,
        links: &FileLinks<'_>,
        seed: u64,
        workspace: &ClusterWorkspace<'_>,
    ) -> Result<Borders> {
        let job = workspace.job;
        let optimizer = &mut MultilevelOptimizer {
            random: seeds::create_random_stream(seed, "clustering", 2),
            workspace,
        };
        let all_links = &links.select_links(LinkSelection::All);
        // The sample has a seed of its own, so that it is independent of the trial.
        let sampled_links = &links.select_links(match all_links.get_shape().entries {
            ..=MAX_UNSAMPLED_ENTRIES => LinkSelection::All,
            _ => LinkSelection::Hidden(HoldoutSplit::new(!seed)),
        });

        let parent_labels = expand_parents(self.communities.labels, self.parents.labels);
        let parents = DenseLabels { labels: &parent_labels, ..self.parents };
        let shifted_modularity = compute_shifted_modularity(
            all_links,
            sampled_links,
            parents,
            &mut optimizer.random,
            job,
        )?;
        let shift_retention = shifted_modularity / self.parent_modularity;
        let criterion = ClusterCriterion::Modularity { resolution: SECOND_RESOLUTION };
        let state =
            InitialState { is_approximate: self.refinement_count == 0, ..InitialState::default() };
        let second =
            optimizer.cluster_level(all_links, state, criterion, Contraction::Communities)?;
        let agreement = compute_agreement(sampled_links, parents, &second.labels, job)?;
        drop(parent_labels);

        let mut borders = Borders {
            kind: BorderKind::Stable,
            shift_retention,
            agreement,
            second_fit: None,
            has_arbitrary_communities: false,
            has_arbitrary_parents: false,
        };
        let min_agreement;
        (borders.kind, min_agreement) =
            if shift_retention >= MIN_SPATIAL_RETENTION.max(agreement + MIN_SPATIAL_MARGIN) {
                (BorderKind::Spatial, MIN_SPATIAL_FIT_AGREEMENT)
            } else if agreement < MIN_STABLE_AGREEMENT {
                (BorderKind::Unstable, MIN_UNSTABLE_FIT_AGREEMENT)
            } else {
                return Ok(borders);
            };
        let second_fit = self.fit_again(optimizer, all_links, second)?;
        // Borders are arbitrary only if other ones fit about as well. A worse fit has merely failed.
        let has_failed = self.fit_gain.zip(second_fit.fit_gain).is_some_and(|(first, second)| {
            second
                < (MIN_ALTERNATIVE_GAIN_FRACTION * first).min(first - MAX_ALTERNATIVE_GAIN_DEFICIT)
        });
        Ok(Borders {
            second_fit: Some(second_fit),
            has_arbitrary_communities: !has_failed
                && second_fit.community_agreement < min_agreement,
            has_arbitrary_parents: !has_failed && second_fit.parent_agreement < min_agreement,
            ..borders
        })
    }

    /// Continues from the `second` clustering as the reported one was continued, and compares the two.
    fn fit_again<'w>(
        &self,
        optimizer: &mut MultilevelOptimizer<'w>,
        links: &dyn GraphLevel,
        second: Partition<'w>,
    ) -> Result<SecondFit> {
        let job = optimizer.workspace.job;
        let criterion = ClusterCriterion::Modularity { resolution: 1.0 };
        let mut communities =
            optimizer.refine_partition(links, second, criterion, self.refinement_count)?;
        let mut fit_gain = None;
        if self.fit_gain.is_some() {
            let mut fitted =
                fit_partition(optimizer, links, { communities }.labels, self.refinement_count)?;
            if self.refinement_count == 0 {
                let labels = { fitted.partition }.labels;
                fitted = move_single_nodes(optimizer, links, labels, fitted.parameters)?;
            }
            communities = fitted.partition;
            fit_gain = Some(fitted.gain);
        }
        let community_agreement =
            compute_agreement(links, self.communities, &communities.labels, job)?;
        let second_parents =
            find_parents(optimizer, &communities, &communities.labels, self.refinement_count)?;
        let second_labels = expand_parents(&{ communities }.labels, &{ second_parents }.labels);
        let parent_labels = expand_parents(self.communities.labels, self.parents.labels);
        let parents = DenseLabels { labels: &parent_labels, ..self.parents };
        let parent_agreement = compute_agreement(links, parents, &second_labels, job)?;
        Ok(SecondFit { community_agreement, parent_agreement, fit_gain })
    }
}
