//! A clustering from start to end: the trial, the clustering of all links that continues from it, the
//! check on its borders, and the verdict.

use super::fit::{fit_partition, move_single_nodes};
use super::hierarchy::{Hierarchy, find_parents};
use super::holdout_split::LinkSelection;
use super::links::FileLinks;
use super::measured_levels::{MeasuredLevel, MeasuredLevels};
use super::memory_plan;
use super::multilevel::{ClusterCriterion, Contraction, InitialState, MultilevelOptimizer};
use super::options::Options;
use super::results::{Clustering, Communities};
use super::trial::{TrialFit, TrialResult, run_trial};
use super::verdict::HeldOutEvidence;
use super::workspace::{ClusterWorkspace, ClusteringPhase, OPERATION_NAME};
use crate::error::Result;
use crate::graph::Graph;
use crate::graph::GraphFacts;
use crate::link_prediction;
use crate::message::{Note, NoteCode};
use crate::runtime::{Job, Resources, seeds};
use crate::util::text::format_count;

/// A fit that had no gain in the trial needs this many nats a link to replace modularity's communities.
const MIN_UNTESTED_GAIN: f64 = 0.05;

/// Finds connected communities, and checks them on hidden links.
///
/// By default each community has its own scale, and parents group the communities by modularity.
pub fn find(graph: &Graph, options: &Options, job: &Job) -> Result<Communities> {
    options.check()?;
    // The parallel steps are short. Started from inside the pool, they need not wake its threads.
    job.run_in_pool(|| find_communities_in_pool(graph, options, job))
}

fn find_communities_in_pool(graph: &Graph, options: &Options, job: &Job) -> Result<Communities> {
    let started = Resources::start_stopwatch();
    let workspace = memory_plan::create_workspace(graph, options.has_two_levels(), job)?;
    let links = FileLinks::open(graph, workspace.headroom_bytes, job)?;
    let trial = run_trial(&links, options, &workspace)?;
    let TrialResult { refinement_count, community_evidence, parent_evidence, .. } = trial;
    let was_inconclusive = matches!(trial.fit, TrialFit::Inconclusive);
    let hierarchy = cluster_all_links(&links, trial, options, &workspace)?;
    let fit_gain = hierarchy.fit_gain;
    let is_of_other_partition = was_inconclusive && fit_gain.is_some();
    let evidence = [community_evidence, parent_evidence]
        .map(|evidence| HeldOutEvidence { is_of_other_partition, ..evidence });
    let levels = MeasuredLevels::new(hierarchy, evidence, &links, job)?;
    let borders =
        levels.check_borders(&links, fit_gain, refinement_count, options.seed, &workspace)?;
    let access = workspace.describe_resources(links.is_mapped(), Resources::default());
    drop((links, workspace));

    let MeasuredLevels { labels, parents, community, parent } = levels;
    let label_count = labels.len() + parents.as_ref().map_or_default(Vec::len);
    let memory = job.reserve_memory((size_of::<u32>() * label_count) as u64, OPERATION_NAME)?;
    let needs_link_test = parent.iter().chain([&community]).any(MeasuredLevel::needs_link_test);
    let link_test_rejects = needs_link_test && predicts_hidden_links(graph, options.seed, job)?;
    graph.check_unchanged()?;

    let summarize = |level: MeasuredLevel, is_arbitrary| {
        level.create_summary(options.get_resolution(), link_test_rejects, is_arbitrary)
    };
    let (community, verdict_note) =
        summarize(community, borders.is_some_and(|borders| borders.has_arbitrary_communities));
    let parent = parent.map(|parent| {
        summarize(parent, borders.is_some_and(|borders| borders.has_arbitrary_parents)).0
    });
    let has_structure =
        parent.iter().chain([&community]).any(|level| level.verdict.holds_on_hidden_links());
    let summary = Clustering {
        verdict: community.verdict,
        held_out_modularity: community.held_out_modularity,
        held_out_interval: community.held_out_interval,
        hidden_links: community.hidden_links,
        modularity: community.modularity,
        modularity_at_resolution: community.modularity_at_resolution,
        communities: community.communities,
        overview: community.overview,
        parent,
        borders: borders.filter(|_| has_structure),
        fit_gain,
        graph: GraphFacts::from_graph(graph),
        resolution: options.get_resolution(),
        rounds: refinement_count,
        seed: options.seed,
        notes: collect_notes(graph)?.into_iter().chain(verdict_note).collect(),
        resources: Resources {
            path: access.path,
            spilled_bytes: access.spilled_bytes,
            ..started.measure_resources(job)
        },
    };
    Ok(Communities { summary, labels, parents, _memory: memory })
}

/// Continues from the `trial` with all links.
fn cluster_all_links<'w>(
    links: &FileLinks<'_>,
    trial: TrialResult,
    options: &Options,
    workspace: &'w ClusterWorkspace<'w>,
) -> Result<Hierarchy<'w>> {
    workspace.set_phase(ClusteringPhase::Final);
    let links = &links.select_links(LinkSelection::All);
    let optimizer = &mut MultilevelOptimizer {
        random: seeds::create_random_stream(options.seed, "clustering", 1),
        workspace,
    };
    let TrialResult { modularity_labels, fit, refinement_count, .. } = trial;
    let min_gain = match fit {
        TrialFit::Continued(labels, parameters) => {
            let fitted = move_single_nodes(optimizer, links, labels, parameters)?;
            let parents = Some(find_parents(optimizer, &fitted.partition, &modularity_labels, 0)?);
            return Ok(Hierarchy {
                communities: fitted.partition,
                parents,
                fit_gain: Some(fitted.gain),
            });
        }
        TrialFit::Accepted => Some(0.0),
        TrialFit::Inconclusive => Some(MIN_UNTESTED_GAIN),
        TrialFit::Rejected => None,
    };

    let criterion = ClusterCriterion::Modularity { resolution: options.get_resolution() };
    let state = InitialState::from_labels(modularity_labels);
    let partition =
        optimizer.cluster_level(links, state, criterion, Contraction::ConnectedComponents)?;
    let partition = optimizer.refine_partition(links, partition, criterion, refinement_count)?;
    let mut fitted = None;
    if let Some(min_gain) = min_gain {
        // With a refinement the fit moves single nodes, which also makes its communities connected.
        let result =
            fit_partition(optimizer, links, partition.labels.clone(), refinement_count.max(1))?;
        fitted = (result.gain > min_gain).then_some(result);
    }
    let communities = fitted.as_ref().map_or(&partition, |fitted| &fitted.partition);
    let group_communities =
        || find_parents(optimizer, communities, &partition.labels, refinement_count);
    Ok(Hierarchy {
        parents: options.has_two_levels().then(group_communities).transpose()?,
        fit_gain: fitted.as_ref().map(|fitted| fitted.gain),
        communities: fitted.map_or(partition, |fitted| fitted.partition),
    })
}

/// Whether the hidden-link test of a default `delta-run` rejects.
fn predicts_hidden_links(graph: &Graph, seed: u64, job: &Job) -> Result<bool> {
    let map = graph.try_map(job)?;
    let plan = link_prediction::HiddenLinkPlan::new(graph, link_prediction::DEFAULT_PAIRS);
    Ok(plan.run_test(map.as_ref(), seed, |_| true, job)?.get_reported().run_test().rejects)
}

fn collect_notes(graph: &Graph) -> Result<Vec<Note>> {
    let mut notes = graph.notes()?;
    let isolated = graph.header.isolated_node_count;
    if isolated > 0 {
        let text = format!(
            "The graph has {}. Each is a community of its own.",
            format_count(isolated, "isolated node")
        );
        notes.push(Note::new(NoteCode::IsolatedNodes, text));
    }
    Ok(notes)
}
