//! Detects whether a graph is bipartite, and so has no triangles.

use std::collections::HashMap;

use crate::error::Result;
use crate::graph::{AdjacencyReader, Graph, ReadRequest};
use crate::runtime::Job;

/// The number of breadth-first searches, whose start nodes are evenly spaced.
const SEARCH_COUNT: u32 = 8;
/// In a non-bipartite graph, each cycle has an odd length with a probability of about 1/2.
const MIN_EVEN_CYCLES: u32 = 32;
/// A search follows at most this many links of each node, so that one hub cannot exhaust its
/// budget.
const MAX_LINKS_PER_NODE: usize = 64;
/// A search stops when it has visited this many nodes.
const MAX_VISITED_NODES: usize = 50_000;
/// The peak memory of one search, while its hash table is resized.
const SEARCH_BYTES: u64 = 48 * MAX_VISITED_NODES as u64;

pub(super) fn estimate_search_bytes(graph: &Graph) -> u64 {
    SEARCH_BYTES + AdjacencyReader::compute_required_bytes(graph, ReadRequest::BOTH_LISTS)
}

/// Whether no node has both in- and out-arcs, or the searches find at least `MIN_EVEN_CYCLES`
/// cycles and none of odd length. A tree has no cycles, so the searches do not classify it as
/// bipartite.
pub(super) fn is_bipartite(graph: &Graph, job: &Job) -> Result<bool> {
    if graph.arcs() == 0 {
        return Ok(false);
    }
    let _reservation =
        job.reserve_memory(estimate_search_bytes(graph), "the bipartiteness test")?;
    if graph.arcs_join_two_sides()? {
        return Ok(true);
    }
    let mut reader = AdjacencyReader::new(graph, ReadRequest::BOTH_LISTS);
    let mut even_cycles = 0;
    for search in 0..SEARCH_COUNT.min(graph.nodes()) {
        let start = search * (graph.nodes() / SEARCH_COUNT).max(1);
        match count_even_cycles(&mut reader, start, job)? {
            Some(cycle_count) => even_cycles += cycle_count,
            None => return Ok(false),
        }
    }
    Ok(even_cycles >= MIN_EVEN_CYCLES)
}

/// The cycles that a breadth-first search closes, or `None` if one of them is odd.
fn count_even_cycles(
    reader: &mut AdjacencyReader<'_>,
    start: u32,
    job: &Job,
) -> Result<Option<u32>> {
    struct BfsVisit {
        depth: u32,
        parent: u32,
    }
    let mut visited = HashMap::from([(start, BfsVisit { depth: 0, parent: start })]);
    let mut level = vec![start];
    let mut even_cycles = 0;
    let mut has_odd_cycle = false;
    let mut depth = 0;
    while !level.is_empty() {
        let mut next_level = Vec::new();
        for nodes in level.chunks(MAX_LINKS_PER_NODE) {
            job.check_cancelled()?;
            reader.visit_nodes(nodes, |adjacency| {
                let mut neighbors = Vec::new();
                for list in [adjacency.successors, adjacency.predecessors] {
                    neighbors.extend(list.iter().take(MAX_LINKS_PER_NODE / 2));
                }
                neighbors.sort_unstable();
                neighbors.dedup();
                for neighbor in neighbors {
                    let entry = visited.entry(neighbor).or_insert_with(|| {
                        next_level.push(neighbor);
                        BfsVisit { depth: depth + 1, parent: adjacency.node }
                    });
                    has_odd_cycle |= entry.depth % 2 == depth % 2;
                    even_cycles += u32::from(entry.depth > depth && entry.parent != adjacency.node);
                }
                Ok(())
            })?;
            if has_odd_cycle {
                return Ok(None);
            }
            if even_cycles >= MIN_EVEN_CYCLES || visited.len() >= MAX_VISITED_NODES {
                return Ok(Some(even_cycles));
            }
        }
        next_level.sort_unstable();
        level = next_level;
        depth += 1;
    }
    Ok(Some(even_cycles))
}
