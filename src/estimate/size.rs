//! A graph's size from uniform seeds and the edges that happen to join them.

use serde::Serialize;

use super::counts::PerQuantity;
use super::exact_counts::plan_exact_count_memory;
use super::{Counts, Estimate, OPERATION_NAME, Options, compute_neighbor_bytes};
use crate::error::Result;
use crate::graph::{Graph, Mapped};
use crate::message::{Note, NoteCode, Setting, message};
use crate::runtime::{Job, MemoryPlan, Resources};
use crate::stats::{INTERVAL_TAIL, compute_gamma_quantile, student};

/// By default, enough seeds that about this many edges join two of them.
const TARGET_EDGE_COUNT: f64 = 100.0;
const MIN_SEEDS: u64 = 1000;

/// A graph's size, as estimated from a small sample.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Size {
    /// The graph's name.
    pub graph: String,
    /// The seeds that were drawn.
    pub sample_size: u32,
    /// The seed of the draw.
    pub seed: u64,
    /// The edges with both endpoints among them. With none, there are only lower bounds.
    pub edges_among_seeds: u64,
    /// The estimates and the true values.
    #[serde(flatten)]
    pub counts: Counts,
    /// Caveats about the estimates.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// Time and memory.
    pub resources: Resources,
}

/// What is counted around one seed, or summed over several.
#[derive(Clone, Copy, Default)]
struct SeedCounts {
    neighbors: f64,
    neighbors_among_seeds: f64,
    triangles: f64,
}

/// Estimates the nodes, edges and triangles of the undirected view from uniform seeds.
pub fn size(graph: &Graph, options: &Options, job: &Job) -> Result<Size> {
    let started = Resources::start_stopwatch();
    let seed_count = options.resolve_seed_count(graph, compute_default_seed_count(graph))?;
    let bytes_per_seed = (size_of::<u32>() + size_of::<SeedCounts>()) as u64;
    let seed_bytes = bytes_per_seed * u64::from(seed_count) + graph.header.node_count / 8;
    let worker_bytes = compute_neighbor_bytes(graph);
    MemoryPlan::default()
        .add_stage(seed_bytes + worker_bytes + graph.compute_min_mapped_bytes(job))
        .add_stage(plan_exact_count_memory(graph, None, options.exact, job)?)
        .check_fits(OPERATION_NAME, job)?;
    let seed_memory = job.reserve_memory(seed_bytes, OPERATION_NAME)?;
    let map = graph.map_within_cap(worker_bytes, OPERATION_NAME, job)?;
    let by_seed = measure_seeds(&map, &options.draw_seeds(graph, seed_count), job)?;
    drop(map);

    let sample = SeedSampleTotals::from_seed_counts(&by_seed);
    let mut notes = Vec::new();
    let estimates = if seed_count == graph.nodes() {
        sample.scale_to_nodes(sample.seed_count).map_values(Estimate::from_exact)
    } else if sample.edges == 0.0 {
        let cause = "No edge joins two seeds, so there are only lower bounds. Raise ";
        notes.push(Note::new(NoteCode::LowerBounds, message![cause, Setting::SAMPLE_SIZE, "."]));
        sample.compute_lower_bounds()
    } else {
        sample.compute_jackknife_estimates(&by_seed)
    };
    drop((by_seed, seed_memory));

    let mut counts = Counts::new(graph, estimates);
    counts.add_true_values(graph, None, options.exact, job)?;
    if counts.triangles.true_value.is_none() {
        notes.push(Note::new(
            NoteCode::TruthNotCounted,
            message![Setting::EXACT, " counts the true triangles, in a pass over the graph."],
        ));
    }
    graph.check_unchanged()?;
    Ok(Size {
        graph: graph.name().into(),
        sample_size: seed_count,
        seed: options.seed,
        edges_among_seeds: sample.edges as u64,
        counts,
        notes,
        resources: started.measure_resources(job),
    })
}

fn compute_default_seed_count(graph: &Graph) -> u64 {
    let node_count = graph.header.node_count as f64;
    let seeds = (2.0 * TARGET_EDGE_COUNT * node_count * node_count
        / graph.count_neighbor_pairs() as f64)
        .sqrt();
    MIN_SEEDS.max(seeds as u64)
}

fn measure_seeds(map: &Mapped<'_>, seeds: &[u32], job: &Job) -> Result<Vec<SeedCounts>> {
    let mut by_seed = vec![SeedCounts::default(); seeds.len()];
    job.start_stage("Measuring seeds", seeds.len() as u64);
    job.for_each_parallel(
        map.get_max_workers(),
        seeds.iter().zip(&mut by_seed),
        || (),
        |(), (&seed, counts)| {
            let neighbors = map.neighbors(seed)?;
            // A triangle is counted from both of its other corners.
            let mut triangles_twice = 0;
            for &neighbor in &neighbors {
                triangles_twice += map.count_neighbors_among(neighbor, &neighbors)?;
            }
            *counts = SeedCounts {
                neighbors: neighbors.len() as f64,
                neighbors_among_seeds: map.count_neighbors_among(seed, seeds)? as f64,
                triangles: (triangles_twice / 2) as f64,
            };
            job.advance_progress(1);
            Ok(())
        },
    )?;
    Ok(by_seed)
}

#[derive(Clone, Copy)]
struct SeedSampleTotals {
    seed_count: f64,
    degree_sum: f64,
    /// The edges that join two seeds.
    edges: f64,
    /// Summed over the seeds, so a triangle counts once for each corner that is a seed.
    triangles: f64,
}

impl SeedSampleTotals {
    fn from_seed_counts(by_seed: &[SeedCounts]) -> Self {
        let total = |count: fn(&SeedCounts) -> f64| by_seed.iter().map(count).sum::<f64>();
        Self {
            seed_count: by_seed.len() as f64,
            degree_sum: total(|seed| seed.neighbors),
            edges: total(|seed| seed.neighbors_among_seeds) / 2.0,
            triangles: total(|seed| seed.triangles),
        }
    }

    fn exclude_seed(self, seed: &SeedCounts) -> Self {
        Self {
            seed_count: self.seed_count - 1.0,
            degree_sum: self.degree_sum - seed.neighbors,
            edges: self.edges - seed.neighbors_among_seeds,
            triangles: self.triangles - seed.triangles,
        }
    }

    /// The counts of a graph of `nodes` nodes that are like the seeds.
    fn scale_to_nodes(self, nodes: f64) -> PerQuantity<f64> {
        PerQuantity {
            nodes,
            edges: nodes * self.degree_sum / self.seed_count / 2.0,
            triangles: nodes * self.triangles / self.seed_count / 3.0,
        }
    }

    /// The counts of the graph in which these seeds would have `expected_edges` among them.
    fn infer_counts(self, expected_edges: f64) -> PerQuantity<f64> {
        self.scale_to_nodes(
            1.0 + (self.seed_count - 1.0) * self.degree_sum / (2.0 * expected_edges),
        )
    }

    /// One more edge than was seen removes the bias of dividing by a Poisson count.
    fn compute_estimates(self) -> PerQuantity<f64> {
        self.infer_counts(self.edges + 1.0)
    }

    /// For a sample in which no edge joins two seeds.
    fn compute_lower_bounds(self) -> PerQuantity<Estimate> {
        let max_expected_edges = compute_gamma_quantile(1.0 - INTERVAL_TAIL, 1.0);
        self.infer_counts(max_expected_edges)
            .map_values(|low| Estimate { low: Some(low), ..Estimate::default() })
    }

    /// The estimates, with intervals from leaving out one seed at a time, on logarithms.
    fn compute_jackknife_estimates(self, by_seed: &[SeedCounts]) -> PerQuantity<Estimate> {
        let n = self.seed_count;
        let logs = || {
            by_seed
                .iter()
                .map(|seed| self.exclude_seed(seed).compute_estimates().map_values(libm::log))
        };
        let add =
            |sums: PerQuantity<f64>, terms| sums.combine_values(terms, |sum, term: f64| sum + term);
        let means = logs().fold(PerQuantity::default(), add).map_values(|sum| sum / n);
        let deviations =
            logs().map(|logs| logs.combine_values(means, |log, mean| (log - mean).powi(2)));
        let squares = deviations.fold(PerQuantity::default(), add);
        let t = student::compute_upper_quantile(INTERVAL_TAIL, n - 1.0);
        self.compute_estimates().combine_values(squares, |estimate, squares| {
            Estimate::with_log_margin(estimate, t * ((n - 1.0) / n * squares).sqrt())
        })
    }
}
