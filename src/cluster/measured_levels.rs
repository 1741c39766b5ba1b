//! The figures of the final levels, from which their summaries are made.

use super::border_metrics::DenseLabels;
use super::borders::{BorderCheck, Borders};
use super::hierarchy::{Hierarchy, expand_parents};
use super::level::GraphLevel;
use super::links::FileLinks;
use super::overview::{Overview, renumber_by_size};
use super::quality::{self, ModularityTerms};
use super::results::LevelSummary;
use super::verdict::{HeldOutEvidence, MIN_MODULARITY, Verdict};
use super::workspace::{ClusterWorkspace, ClusteringPhase};
use crate::error::Result;
use crate::message::Note;
use crate::runtime::Job;

/// The final labels, numbered by size, with the figures of each level.
pub(super) struct MeasuredLevels {
    pub labels: Vec<u32>,
    /// By community.
    pub parents: Option<Vec<u32>>,
    pub community: MeasuredLevel,
    pub parent: Option<MeasuredLevel>,
}

pub(super) struct MeasuredLevel {
    count: u32,
    modularity: ModularityTerms,
    overview: Overview,
    evidence: HeldOutEvidence,
}

impl MeasuredLevels {
    pub fn new(
        hierarchy: Hierarchy<'_>,
        [community_evidence, parent_evidence]: [HeldOutEvidence; 2],
        links: &FileLinks<'_>,
        job: &Job,
    ) -> Result<Self> {
        let mut labels = hierarchy.communities.labels;
        let mut parent_labels = Vec::new();
        let mut parent = None;
        if let Some(parents) = hierarchy.parents {
            parent_labels = expand_parents(&labels, &parents.labels);
            parent = Some(MeasuredLevel::new(
                &mut parent_labels,
                &parents.graph,
                parent_evidence,
                links,
                job,
            )?);
        }
        let graph = &hierarchy.communities.graph;
        let community = MeasuredLevel::new(&mut labels, graph, community_evidence, links, job)?;
        let parents = parent.is_some().then(|| {
            let mut parents = vec![0; community.count as usize];
            labels
                .iter()
                .zip(parent_labels)
                .for_each(|(&label, parent)| parents[label as usize] = parent);
            parents
        });
        Ok(Self { labels, parents, community, parent })
    }

    /// Checks the borders if there are two levels, and one of them holds on the hidden links.
    pub fn check_borders(
        &self,
        links: &FileLinks<'_>,
        fit_gain: Option<f64>,
        refinement_count: u32,
        seed: u64,
        workspace: &ClusterWorkspace<'_>,
    ) -> Result<Option<Borders>> {
        let Some((parent, parents)) = self.parent.as_ref().zip(self.parents.as_ref()) else {
            return Ok(None);
        };
        let parent_modularity = parent.modularity.evaluate_at(1.0);
        let holds = |level: &MeasuredLevel| level.evidence.supports_modularity(level.modularity);
        if parent_modularity < MIN_MODULARITY || !(holds(parent) || holds(&self.community)) {
            return Ok(None);
        }
        workspace.set_phase(ClusteringPhase::BorderCheck);
        let check = BorderCheck {
            communities: DenseLabels { labels: &self.labels, count: self.community.count },
            parents: DenseLabels { labels: parents, count: parent.count },
            parent_modularity,
            fit_gain,
            refinement_count,
        };
        check.run_check(links, seed, workspace).map(Some)
    }
}

impl MeasuredLevel {
    /// Renumbers `labels` by size, and measures them on the `graph` that has a node for each old label.
    fn new(
        labels: &mut [u32],
        graph: &dyn GraphLevel,
        evidence: HeldOutEvidence,
        links: &FileLinks<'_>,
        job: &Job,
    ) -> Result<Self> {
        let count = graph.get_shape().nodes;
        let ranking = renumber_by_size(labels, count);
        let mut overview = Overview::new(&ranking, labels, links, job)?;
        let modularity = quality::measure_modularity(graph, &ranking.ranks, job, |row| {
            overview.add_links(row, &ranking, links.graph.get_total_weight());
        })?;
        Ok(Self { count, modularity, overview, evidence })
    }

    pub fn needs_link_test(&self) -> bool {
        self.evidence.needs_link_test(self.modularity)
    }

    /// Returns the summary, and a note if its figures alone do not explain the verdict.
    pub fn create_summary(
        self,
        resolution: f64,
        link_test_rejects: bool,
        is_arbitrary: bool,
    ) -> (LevelSummary, Option<Note>) {
        let (verdict, note) = self.evidence.decide_verdict(self.modularity, link_test_rejects);
        let held_out = self.evidence.held_out;
        let summary = LevelSummary {
            verdict: if is_arbitrary && verdict.holds_on_hidden_links() {
                Verdict::Arbitrary
            } else {
                verdict
            },
            held_out_modularity: held_out.map(|held_out| held_out.modularity),
            held_out_interval: held_out.map(|held_out| held_out.interval),
            hidden_links: held_out.map_or_default(|held_out| held_out.links),
            modularity: self.modularity.evaluate_at(1.0),
            modularity_at_resolution: self.modularity.evaluate_at(resolution),
            communities: self.count,
            overview: self.overview,
        };
        (summary, note)
    }
}
