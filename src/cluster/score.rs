//! Scores an externally provided partition.

use serde::Serialize;

use super::class_score::{self, ClassScore, plan_scoring_memory};
use super::connected::NodeGroups;
use super::contract::contract_level;
use super::holdout_split::LinkSelection;
use super::labels::Labels;
use super::links::FileLinks;
use super::memory_plan;
use super::options::Options;
use super::overview::{Overview, renumber_by_size};
use super::quality;
use super::workspace::ClusteringPhase;
use crate::density::{self, Neighbors};
use crate::error::{Result, check_argument};
use crate::graph::{Graph, GraphFacts, NodeSet};
use crate::message::Note;
use crate::runtime::{Job, Reservation, Resources};

/// How well a given partition fits a graph.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// Its modularity at resolution 1. It is too high if the partition was fitted to this graph.
    pub modularity: f64,
    /// The same at the resolution that was asked for.
    pub modularity_at_resolution: f64,
    /// The fraction of the arcs that lie inside a class.
    pub share_inside: f64,
    /// The number of classes.
    pub communities: u32,
    /// Their sizes, and the largest of them, which are numbered by their indices in `classes`.
    #[serde(flatten)]
    pub overview: Overview,
    /// Every class, largest first.
    pub classes: Vec<ClassScore>,
    /// The graph.
    pub graph: GraphFacts,
    /// The file of labels; `None` if the graph's own classes were scored.
    pub labels_file: Option<String>,
    /// The resolution.
    pub resolution: f64,
    /// Notes about this result.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// The resources used.
    pub resources: Resources,
    #[serde(skip)]
    _memory: [Reservation; 2],
}

/// Scores the `labels` of `graph`'s nodes. Of the options, only the resolution matters.
pub fn score(graph: &Graph, labels: Labels, options: &Options, job: &Job) -> Result<Scores> {
    options.check()?;
    let started = Resources::start_stopwatch();
    let class_count = labels.count();
    let Labels { file, mut node_classes, names, notes, memory: label_memory } = labels;
    check_argument(
        node_classes.len() == graph.nodes() as usize,
        "the labels are those of another graph",
    )?;
    plan_scoring_memory(graph, class_count.into())?.check_fits(class_score::OPERATION_NAME, job)?;
    let memory = job.reserve_memory(
        class_score::BYTES_PER_CLASS * u64::from(class_count),
        class_score::OPERATION_NAME,
    )?;

    let mut ranking = renumber_by_size(&mut node_classes, class_count);
    let mut classes = vec![ClassScore::default(); class_count as usize];
    for (name, &rank) in names.into_iter().zip(&ranking.ranks) {
        classes[rank as usize].name = name;
        classes[rank as usize].size = ranking.sizes[rank as usize];
    }
    // `node_classes` now contains ranks, so each label is its own rank.
    ranking.ranks.sort_unstable();
    let densities = sum_local_densities(graph, &node_classes, class_count, job)?;
    for (class, sum) in classes.iter_mut().zip(densities) {
        class.mean_local_density = sum / f64::from(class.size.max(1));
    }

    let workspace = memory_plan::create_workspace(graph, false, job)?;
    workspace.set_phase(ClusteringPhase::Final);
    let links = FileLinks::open(graph, workspace.headroom_bytes, job)?;
    let groups = NodeGroups { labels_by_node: node_classes, count: class_count };
    let between_classes = job.run_in_pool(|| {
        contract_level(&links.select_links(LinkSelection::All), &groups, None, &workspace)
    })?;
    let mut overview = Overview::new(&ranking, &groups.labels_by_node, &links, job)?;
    let modularity = quality::measure_modularity(&between_classes, &ranking.ranks, job, |row| {
        classes[row.node as usize].conductance =
            quality::compute_conductance(row, graph.get_total_weight());
        overview.add_links(row, &ranking, graph.get_total_weight());
    })?;
    graph.check_unchanged()?;
    Ok(Scores {
        modularity: modularity.evaluate_at(1.0),
        modularity_at_resolution: modularity.evaluate_at(options.get_resolution()),
        share_inside: modularity.inside,
        communities: class_count,
        overview,
        classes,
        graph: GraphFacts::from_graph(graph),
        labels_file: file,
        resolution: options.get_resolution(),
        notes: [graph.notes()?, notes].concat(),
        resources: workspace.describe_resources(links.is_mapped(), started.measure_resources(job)),
        _memory: [memory, label_memory],
    })
}

/// The sum of the local densities of each class's nodes.
fn sum_local_densities(
    graph: &Graph,
    labels: &[u32],
    class_count: u32,
    job: &Job,
) -> Result<Vec<f64>> {
    let _set = job.reserve_memory(
        NodeSet::compute_required_bytes(graph.header.node_count),
        class_score::OPERATION_NAME,
    )?;
    let sample = &NodeSet::with_all_nodes(graph.nodes());
    let census = density::DensityTask {
        graph,
        sample,
        neighbors: Neighbors::All,
        should_predict: false,
        job,
    };
    let densities = census.measure_densities(None)?.densities;
    let mut sums = vec![0.0; class_count as usize];
    for (node, &class) in labels.iter().enumerate() {
        sums[class as usize] += densities.get(node).density();
    }
    Ok(sums)
}
