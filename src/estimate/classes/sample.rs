//! Reads a sample in two waves: the complete lists of uniform seeds, and of one neighbour of each.

use super::cells::ClassCells;
use super::degrees::{DegreePair, SeedDegrees};
use super::footprint::compute_model_bytes;
use super::observation::{
    CellArcCounts, CellObservation, ObservationDraw, ObservationSet, WeightedObservation,
};
use crate::error::Result;
use crate::estimate::{OPERATION_NAME, Options, compute_neighbor_bytes};
use crate::graph::sorted::{INCOMING, OUTGOING, append_union};
use crate::graph::{Graph, Mapped};
use crate::runtime::{Job, Reservation, seeds};

/// The size of an observed node, excluding its list of cells.
const OBSERVATION_BYTES: u64 = 160;

#[derive(Clone, Default)]
struct ObservedNode {
    observation: CellObservation,
    /// How many times likelier the node is to be drawn as a neighbour than as a seed.
    neighbor_bias: f64,
}

/// Draws `seed_count` seeds, and adds their degrees to `degrees`.
pub(super) fn observe_sample(
    graph: &Graph,
    cells: &ClassCells,
    seed_count: u32,
    options: &Options,
    degrees: &mut SeedDegrees,
    job: &Job,
) -> Result<ObservationSet> {
    let worker_bytes = compute_neighbor_bytes(graph);
    let mut memory = reserve_observations(graph, cells, seed_count, job)?;
    let map = graph.map_within_cap(worker_bytes, OPERATION_NAME, job)?;
    let seeds = options.draw_seeds(graph, seed_count);
    let neighbors = draw_second_wave(&map, &seeds, options)?;

    // The second wave draws the same hubs repeatedly, so each node is read only once.
    let mut nodes = Vec::from_iter(seeds.iter().chain(neighbors.iter().flatten()).copied());
    nodes.sort_unstable();
    nodes.dedup();
    let max_cell_count =
        |&node: &u32| Ok(u64::from(map.neighbor_count(node)?).min(cells.len() as u64));
    let entry_count = nodes.iter().map(max_cell_count).sum::<Result<u64>>()?;
    // A map reserves all free memory, so it must be dropped before the reservation grows.
    drop(map);
    let additional_bytes = compute_model_bytes(graph, entry_count);
    job.check_available_memory(
        additional_bytes + worker_bytes + graph.compute_min_mapped_bytes(job),
        OPERATION_NAME,
    )?;
    memory.grow_by(additional_bytes, OPERATION_NAME)?;
    let observed = observe_nodes(
        &graph.map_within_cap(worker_bytes, OPERATION_NAME, job)?,
        cells,
        &nodes,
        job,
    )?;

    let beta = options.beta;
    let weighted = |node: u32, wave_fraction: f64| {
        let index = nodes.partition_point(|&other| other < node);
        let relative_probability = beta + (1.0 - beta) * observed[index].neighbor_bias;
        WeightedObservation {
            observation_index: index,
            weight: wave_fraction / relative_probability,
        }
    };
    let draws =
        Vec::from_iter(seeds.iter().zip(&neighbors).map(|(&seed, neighbor)| ObservationDraw {
            seed: weighted(seed, beta),
            neighbor: neighbor.map(|node| weighted(node, 1.0 - beta)),
        }));
    let observations = Vec::from_iter(observed.into_iter().map(|node| node.observation));
    for draw in &draws {
        let seed = &observations[draw.seed.observation_index];
        let pair = DegreePair {
            out_degree: seed.arcs.iter().map(|arcs| arcs.outgoing).sum::<f64>() as u32,
            in_degree: seed.arcs.iter().map(|arcs| arcs.incoming).sum::<f64>() as u32,
        };
        degrees.add_nodes(cells.class_of[seed.cell], pair, 1);
        degrees.add_arcs(seed, cells);
    }
    Ok(ObservationSet { observations, draws, exact: false, _memory: memory })
}

/// Reserves the observations without their lists of cells, whose lengths are not known yet. A
/// memory error includes the maximum size of those lists.
fn reserve_observations(
    graph: &Graph,
    cells: &ClassCells,
    seed_count: u32,
    job: &Job,
) -> Result<Reservation> {
    let observation_count = 2 * u64::from(seed_count);
    let bytes = observation_count * OBSERVATION_BYTES + graph.header.node_count / 8;
    let worker_bytes = compute_neighbor_bytes(graph);
    graph.reserve_before_mapping(bytes, worker_bytes, OPERATION_NAME, job).map_err(|_| {
        let max_list_len = graph.get_max_total_degree().min(cells.len() as u64);
        let entry_count = (observation_count * max_list_len).min(graph.count_neighbor_pairs());
        let map_bytes = worker_bytes + graph.compute_min_mapped_bytes(job);
        job.create_memory_error(
            bytes + compute_model_bytes(graph, entry_count) + map_bytes,
            OPERATION_NAME,
        )
    })
}

/// A uniform neighbour of each seed that has one, unless the seeds get all the weight.
fn draw_second_wave(
    map: &Mapped<'_>,
    seeds: &[u32],
    options: &Options,
) -> Result<Vec<Option<u32>>> {
    if options.beta == 1.0 {
        return Ok(vec![None; seeds.len()]);
    }
    let mut random = seeds::create_random_stream(options.seed, "second wave", 0);
    seeds.iter().map(|&seed| map.sample_neighbor(seed, &mut random)).collect()
}

fn observe_nodes(
    map: &Mapped<'_>,
    cells: &ClassCells,
    nodes: &[u32],
    job: &Job,
) -> Result<Vec<ObservedNode>> {
    let mut observed = vec![ObservedNode::default(); nodes.len()];
    job.start_stage("Reading the sample", nodes.len() as u64);
    job.for_each_parallel(
        map.get_max_workers(),
        nodes.iter().zip(&mut observed),
        || vec![CellArcCounts::default(); cells.len()],
        |arcs_by_cell, (&node, observed)| {
            job.advance_progress(1);
            *observed = observe_node(map, cells, node, arcs_by_cell)?;
            Ok(())
        },
    )?;
    Ok(observed)
}

/// `arcs_by_cell` is scratch space, which is all zeros before and after.
fn observe_node(
    map: &Mapped<'_>,
    cells: &ClassCells,
    node: u32,
    arcs_by_cell: &mut [CellArcCounts],
) -> Result<ObservedNode> {
    let mut neighbors = Vec::new();
    let mut directions = Vec::new();
    let [successors, predecessors] = map.read_both_lists(node)?;
    append_union(successors, predecessors, &mut neighbors, &mut directions);
    let mut linked_cells = Vec::new();
    let mut neighbor_bias = 0.0;
    for (neighbor, direction) in neighbors.into_iter().zip(directions) {
        let cell = cells.get_node_cell(map, neighbor)?;
        let arcs = &mut arcs_by_cell[usize::from(cell)];
        if arcs.outgoing + arcs.incoming == 0.0 {
            arcs.cell = cell;
            linked_cells.push(usize::from(cell));
        }
        arcs.outgoing += f64::from(direction & OUTGOING != 0);
        arcs.incoming += f64::from(direction & INCOMING != 0);
        neighbor_bias += 1.0 / f64::from(map.neighbor_count(neighbor)?.max(1));
    }
    let arcs = linked_cells.iter().map(|&cell| std::mem::take(&mut arcs_by_cell[cell])).collect();
    let observation =
        CellObservation { cell: cells.get_node_cell(map, node)?.into(), node_count: 1.0, arcs };
    Ok(ObservedNode { observation, neighbor_bias })
}
