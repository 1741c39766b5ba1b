//! Estimates from the returns of random walks: the graph's size, and whether it has short cycles.

use serde::Serialize;

use super::classes::check_class_count;
use super::exact_counts::plan_exact_count_memory;
use super::return_test::{ReturnTest, test_returns};
use super::tours::TourEstimates;
use super::{Counts, OPERATION_NAME, Options, compute_neighbor_bytes};
use crate::error::{Result, check_argument};
use crate::graph::Graph;
use crate::message::{Note, NoteCode, Setting, message};
use crate::runtime::{Job, MemoryPlan, Resources};

const DEFAULT_STARTS: u64 = 1000;
/// A start's node ID, its degree and its offset among the tours' first edges.
const BYTES_PER_START: u64 = 18;
const MAX_STEPS: u64 = 1 << 40;

/// The result of the tours and of the return test.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Returns {
    /// The graph's name.
    pub graph: String,
    /// The uniform nodes that tours start and end in.
    pub sample_size: u32,
    /// The seed of the draws.
    pub seed: u64,
    /// The tours, a number that was fixed beforehand.
    pub tours: u64,
    /// The steps that they took.
    pub steps: u64,
    /// Whether the step limit truncated a tour, which makes the estimates lower bounds.
    pub capped: bool,
    /// The estimates, which are of the components that the starts touch, and the true values.
    #[serde(flatten)]
    pub counts: Counts,
    /// Whether short walks return more often than in a random graph.
    pub return_test: ReturnTest,
    /// Caveats about the estimates.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// Time and memory.
    pub resources: Resources,
}

/// Estimates the nodes, edges and triangles of the undirected view from tours, and tests returns.
pub fn returns(graph: &Graph, options: &Options, job: &Job) -> Result<Returns> {
    check_argument(
        (1..=MAX_STEPS).contains(&options.steps),
        message![Setting::STEPS, format!(" must be from 1 to 2^40, not {}", options.steps)],
    )?;
    let started = Resources::start_stopwatch();
    let start_count = options.resolve_seed_count(graph, DEFAULT_STARTS)?;
    let mixing_bytes = (size_of::<u64>() * check_class_count(graph)?.pow(2)) as u64;
    let bytes =
        BYTES_PER_START * u64::from(start_count) + graph.header.node_count / 8 + mixing_bytes;
    let worker_bytes = compute_neighbor_bytes(graph) + mixing_bytes;
    MemoryPlan::default()
        .add_stage(bytes + worker_bytes + graph.compute_min_mapped_bytes(job))
        .add_stage(plan_exact_count_memory(graph, Some(start_count), options.exact, job)?)
        .check_fits(OPERATION_NAME, job)?;
    let mut memory = job.reserve_memory(bytes, OPERATION_NAME)?;
    let map = graph.map_within_cap(worker_bytes, OPERATION_NAME, job)?;
    let starts = options.draw_seeds(graph, start_count);
    let tours = TourEstimates::run_tours(&map, &starts, options, job)?;
    let return_test = test_returns(&map, &starts, options.seed, job)?;
    drop(map);
    memory.shrink_to(size_of_val(&starts[..]) as u64);

    let mut counts = Counts::new(graph, tours.estimates);
    counts.add_true_values(graph, Some(&starts), options.exact, job)?;
    graph.check_unchanged()?;
    Ok(Returns {
        graph: graph.name().into(),
        sample_size: start_count,
        seed: options.seed,
        tours: tours.tour_count,
        steps: tours.step_count,
        capped: tours.is_truncated,
        counts,
        return_test,
        notes: collect_notes(&tours, &counts),
        resources: started.measure_resources(job),
    })
}

fn collect_notes(tours: &TourEstimates, counts: &Counts) -> Vec<Note> {
    let mut notes = Vec::new();
    if tours.is_truncated {
        notes.push(Note::new(
            NoteCode::LowerBounds,
            "A tour was cut short, so the estimates are lower bounds.",
        ));
    }
    if counts.nodes.reached_value != counts.nodes.true_value {
        notes.push(Note::new(
            NoteCode::ComponentsNotReached,
            "Tours measure only the components that their starts touch, and no isolated node.",
        ));
    }
    if counts.nodes.reached_value.is_none() {
        notes.push(Note::new(
            NoteCode::TruthNotCounted,
            message![
                Setting::EXACT,
                " counts the true triangles and those components, in a pass over the graph."
            ],
        ));
    }
    notes
}
