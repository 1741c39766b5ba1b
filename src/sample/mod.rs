//! Eight samplers that extract a small subgraph of a huge graph, and scores of each sample's
//! fidelity.

mod distances;
mod method;
mod sampler;

use std::path::Path;

use serde::Serialize;

use crate::NonExhaustive;
use crate::convert::{DerivedRowWriter, GraphSizeEstimate, check_derived_path, derive_graph};
use crate::error::Result;
use crate::graph::Graph;
use crate::message::{Note, NoteCode};
use crate::runtime::{DEFAULT_SEED, Job, MemoryPlan, Resources};
use crate::stats::SampleSize;
use crate::util::text::format_count;
pub use distances::Distances;
use distances::NodeDistributions;
pub use method::Method;

const DEFAULT_FRACTION: f64 = 0.15;
/// The sampled nodes that a thread copies at a time.
const BATCH_NODES: usize = 1024;
const OPERATION_NAME: &str = "sampling this graph";

/// How to sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The sampler.
    pub method: Method,
    /// The nodes to take; by default 15% of them.
    pub size: SampleSize,
    /// The seed.
    pub seed: u64,
    #[doc(hidden)]
    pub non_exhaustive: NonExhaustive,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            method: Method::default(),
            size: SampleSize::Default,
            seed: DEFAULT_SEED,
            non_exhaustive: NonExhaustive,
        }
    }
}

/// A sample's size, and its distance from the entire graph.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The sampler.
    pub method: Method,
    /// The sample's nodes.
    pub nodes: u64,
    /// Its arcs; an undirected edge is two.
    pub arcs: u64,
    /// Kolmogorov–Smirnov distances to the entire graph.
    pub distances: Distances,
}

/// The result of sampling.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scored {
    /// The entire graph's name.
    pub graph: String,
    /// The nodes that were asked for.
    pub requested_nodes: u64,
    /// The seed.
    pub seed: u64,
    /// The sample that was kept: the closest, if several were tried.
    #[serde(flatten)]
    pub kept: Score,
    /// Every sample, if several were tried.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<Score>,
    /// Caveats about the sample.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// Time and memory.
    pub resources: Resources,
}

impl Options {
    fn resolve_node_count(&self, graph: &Graph) -> Result<u32> {
        let size = if self.size == SampleSize::Default {
            SampleSize::Fraction(DEFAULT_FRACTION)
        } else {
            self.size
        };
        Ok(size.resolve_size(graph.nodes(), || 0)?.max(1))
    }
}

/// Draws a sample with the graph's directions, names and classes. It is saved as a `.csr` file at
/// `path`, or with `None` kept in the temporary directory while it is open.
pub fn draw(graph: &Graph, path: Option<&Path>, options: &Options, job: &Job) -> Result<Graph> {
    check_derived_path(graph, path, job)?;
    let size = options.resolve_node_count(graph)?;
    let size_estimate = GraphSizeEstimate::from_subgraph(graph, size.into());
    let drawing_bytes = sampler::compute_required_bytes(graph, options.method, size);
    size_estimate
        .plan_memory_with_source(graph, job)
        .add_resident(drawing_bytes)
        .check_fits(OPERATION_NAME, job)?;
    let _drawing_memory = job.reserve_memory(drawing_bytes, OPERATION_NAME)?;
    let map = size_estimate.map_source(graph, OPERATION_NAME, job)?;
    let selection = sampler::select_sample(&map, options.method, size, options.seed, job)?;
    let emit = |first_rank: u32, rows: &mut DerivedRowWriter<'_, '_>| {
        for node in
            selection.nodes.iter_members(first_rank..selection.nodes.len()).take(BATCH_NODES)
        {
            rows.add_node(node)?;
            for (arc, &target) in (map.get_first_arc_index(node)?..).zip(map.successors(node)?) {
                if graph.is_canonical_arc(node, target) && selection.contains_arc(arc, target) {
                    rows.add_arc(node, target)?;
                }
            }
        }
        Ok(())
    };
    let name = format!("{} sample of {}", options.method.name(), graph.name());
    derive_graph(&map, path, name, (0..selection.nodes.len()).step_by(BATCH_NODES), emit, job)
}

/// Draws a sample as [`draw()`] does, and scores it against the entire graph.
pub fn sample(
    graph: &Graph,
    path: Option<&Path>,
    options: &Options,
    job: &Job,
) -> Result<(Graph, Scored)> {
    draw_closest_sample(graph, path, &[options.method], options, job)
}

/// Tries all eight samplers, whatever method `options` has, and keeps the closest sample.
pub fn compare_methods(
    graph: &Graph,
    path: Option<&Path>,
    options: &Options,
    job: &Job,
) -> Result<(Graph, Scored)> {
    draw_closest_sample(graph, path, &Method::ALL, options, job)
}

fn draw_closest_sample(
    graph: &Graph,
    path: Option<&Path>,
    methods: &[Method],
    options: &Options,
    job: &Job,
) -> Result<(Graph, Scored)> {
    check_derived_path(graph, path, job)?;
    let started = Resources::start_stopwatch();
    let size = options.resolve_node_count(graph)?;
    check_sampling_memory(graph, methods, size, job)?;
    let _distribution_memory = job.reserve_memory(NodeDistributions::PAIR_BYTES, OPERATION_NAME)?;

    let reference = NodeDistributions::from_graph(graph, options.seed, job)?;
    let draw_by = |method, path| draw(graph, path, &Options { method, ..options.clone() }, job);
    let score = |method, sample: &Graph| -> Result<Score> {
        let distances =
            NodeDistributions::from_graph(sample, options.seed, job)?.compute_distances(&reference);
        Ok(Score { method, nodes: sample.nodes().into(), arcs: sample.arcs(), distances })
    };
    let mut scores = Vec::new();
    if methods.len() > 1 {
        for &method in methods {
            scores.push(score(method, &draw_by(method, None)?)?);
        }
    }
    let closest = scores.iter().min_by(|a, b| a.distances.mean.total_cmp(&b.distances.mean));
    let method = closest.map_or(methods[0], |closest| closest.method);
    let sample = draw_by(method, path)?;
    let best_score = score(method, &sample)?;

    let min_node_count = scores.iter().map(|score| score.nodes).fold(best_score.nodes, u64::min);
    let scored = Scored {
        graph: graph.name().into(),
        requested_nodes: size.into(),
        seed: options.seed,
        kept: best_score,
        methods: scores,
        notes: Vec::from_iter(create_shortfall_note(
            u64::from(size).saturating_sub(min_node_count),
        )),
        resources: started.measure_resources(job),
    };
    Ok((sample, scored))
}

/// Returns an error, before any work, if the cap is too small for drawing or for measuring.
fn check_sampling_memory(graph: &Graph, methods: &[Method], size: u32, job: &Job) -> Result<()> {
    let sampler_bytes =
        methods.iter().map(|&method| sampler::compute_required_bytes(graph, method, size)).max();
    let drawing = GraphSizeEstimate::from_subgraph(graph, size.into())
        .plan_memory_with_source(graph, job)
        .add_resident(sampler_bytes.unwrap_or(0));
    MemoryPlan::from(NodeDistributions::PAIR_BYTES)
        .add_stage(drawing)
        .add_stage(NodeDistributions::compute_measuring_bytes(graph)?)
        .check_fits(OPERATION_NAME, job)
}

fn create_shortfall_note(missing_nodes: u64) -> Option<Note> {
    let text = format!(
        "rnd, rls and rli cannot reach isolated nodes, so they fall {} short.",
        format_count(missing_nodes, "node")
    );
    (missing_nodes > 0).then(|| Note::new(NoteCode::SampleFallsShort, text))
}
