//! Counts every arc of the graph by the cells of its endpoints.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::cells::ClassCells;
use super::degrees::{DegreePair, SeedDegrees};
use super::footprint::compute_model_bytes;
use super::observation::{
    CellArcCounts, CellObservation, ObservationDraw, ObservationSet, WeightedObservation,
};
use crate::error::Result;
use crate::estimate::OPERATION_NAME;
use crate::graph::{AdjacencyReader, Graph, Mapped};
use crate::runtime::Job;
use crate::util::allocation::alloc_zeroed_huge_pages;

/// Makes one observation per cell, and adds all nodes to `degrees`.
pub(super) fn observe_all_cells(
    graph: &Graph,
    cells: &ClassCells,
    degrees: &mut SeedDegrees,
    job: &Job,
) -> Result<ObservationSet> {
    let cell_pairs = (cells.len() as u64).pow(2);
    let bytes = size_of::<u16>() as u64 * graph.header.node_count
        + compute_model_bytes(graph, cell_pairs.min(graph.count_neighbor_pairs()))
        + estimate_degree_count_bytes(graph, cells);
    let table_bytes = size_of::<u64>() as u64 * cell_pairs;
    let memory = graph.reserve_before_mapping(bytes, table_bytes, OPERATION_NAME, job)?;
    let map = graph.map_within_cap(table_bytes, OPERATION_NAME, job)?;

    let cell_of_node = read_nodes(&map, cells, degrees, job)?;
    let observations =
        build_observations(&count_arcs(&map, &cell_of_node, cells.len(), job)?, cells);
    for observation in &observations {
        degrees.add_arcs(observation, cells);
    }
    let cell_draw = |cell| ObservationDraw {
        seed: WeightedObservation { observation_index: cell, weight: 1.0 },
        neighbor: None,
    };
    let draws = (0..cells.len()).map(cell_draw).collect();
    Ok(ObservationSet { observations, draws, exact: true, _memory: memory })
}

/// The memory for counting each class's nodes by their out- and in-degree.
fn estimate_degree_count_bytes(graph: &Graph, cells: &ClassCells) -> u64 {
    const BYTES_PER_PAIR: u64 = 32;
    const MAX_EXPECTED_PAIRS: u64 = 1 << 18;
    // k distinct pairs of degrees add up to about k^(3/2) arcs at least.
    let pairs_per_class = 4 * libm::pow(graph.arcs() as f64, 2.0 / 3.0) as u64;
    let pairs = cells.class_sizes.len() as u64 * pairs_per_class + 1;
    BYTES_PER_PAIR * pairs.min(graph.header.node_count).min(MAX_EXPECTED_PAIRS)
}

/// Adds every node to `degrees`, and returns each one's cell.
fn read_nodes(
    map: &Mapped<'_>,
    cells: &ClassCells,
    degrees: &mut SeedDegrees,
    job: &Job,
) -> Result<Vec<u16>> {
    let graph = map.graph();
    let mut cell_of_node = alloc_zeroed_huge_pages::<u16>(graph.nodes() as usize);
    let degrees = Mutex::new(degrees);
    job.start_stage("Reading degrees", graph.header.node_count);
    job.for_each_parallel(
        map.get_max_workers(),
        graph.iter_node_ranges().zip(cell_of_node.chunks_mut(AdjacencyReader::MAX_BATCH_NODES)),
        || (),
        |(), (nodes, cell_of_node)| {
            job.advance_progress(nodes.len() as u64);
            let mut counts = BTreeMap::<_, u64>::new();
            for (node, cell) in nodes.zip(cell_of_node) {
                *cell = cells.get_node_cell(map, node)?;
                let profile = map.get_degrees(node)?;
                let pair =
                    DegreePair { out_degree: profile.out_degree, in_degree: profile.in_degree };
                *counts.entry((cells.class_of[usize::from(*cell)], pair)).or_default() += 1;
            }
            let mut degrees = degrees.lock().unwrap();
            for ((class, pair), count) in counts {
                degrees.add_nodes(class, pair, count);
            }
            Ok(())
        },
    )?;
    Ok(cell_of_node)
}

/// The arcs from each cell to each, row by row.
fn count_arcs(
    map: &Mapped<'_>,
    cell_of_node: &[u16],
    cell_count: usize,
    job: &Job,
) -> Result<Vec<u64>> {
    let graph = map.graph();
    job.start_stage("Counting arcs by class", graph.header.node_count);
    // A per-thread table is beneficial only while it has fewer entries than the arcs that fill it.
    let useful_workers = (graph.arcs() / (cell_count * cell_count) as u64).max(1) as usize;
    let worker_count = map.get_max_workers().min(useful_workers);
    job.count_into_table(
        worker_count,
        graph.iter_node_ranges(),
        cell_count * cell_count,
        |table, nodes| {
            job.advance_progress(nodes.len() as u64);
            for node in nodes {
                let row = &mut table[usize::from(cell_of_node[node as usize]) * cell_count..];
                for &target in map.successors(node)? {
                    row[usize::from(cell_of_node[target as usize])] += 1;
                }
            }
            Ok(())
        },
    )
}

/// Each cell's observation, from its row and its column of the table of arcs.
fn build_observations(table: &[u64], cells: &ClassCells) -> Vec<CellObservation> {
    /// Cells that are done together, so that reading down their columns uses whole cache lines.
    const BLOCK_LEN: usize = 32;
    let cell_count = cells.len();
    let without_arcs =
        |cell| CellObservation { cell, node_count: cells.sizes[cell], arcs: Vec::new() };
    let mut observations = Vec::from_iter((0..cell_count).map(without_arcs));
    for block in observations.chunks_mut(BLOCK_LEN) {
        for other_cell in 0..cell_count {
            for observation in &mut *block {
                let outgoing = table[observation.cell * cell_count + other_cell];
                let incoming = table[other_cell * cell_count + observation.cell];
                if outgoing + incoming > 0 {
                    observation.arcs.push(CellArcCounts {
                        cell: other_cell as u16,
                        outgoing: outgoing as f64,
                        incoming: incoming as f64,
                    });
                }
            }
        }
        block.iter_mut().for_each(|observation| observation.arcs.shrink_to_fit());
    }
    observations
}
