//! A bottom-k sketch of a graph's nodes, for estimating whether another graph has the same nodes.
//!
//! It contains the nodes whose names have the smallest hashes, so two versions of a graph select
//! the same nodes. Each has a hash of the names of its first successor and first predecessor, which
//! reveals renumbered ids or reversed arcs. No name is stored.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::error::Result;
use crate::graph::{AdjacencyReader, Graph, Name, NameReader, ReadRequest};
use crate::runtime::Job;

/// With this many nodes, an estimated fraction has a standard error of at most 0.044.
const SKETCHED_NODES: usize = 128;
/// A node in JSON: 16 hexadecimal digits for its name, and 4 for each neighbour.
const DIGITS_PER_NODE: usize = 24;
const OPERATION: &str = "a sketch of the nodes";

/// The sketched nodes, by the hashes of their names. Histories store it, so the hashes are fixed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct NodeSketch(BTreeMap<u64, FirstNeighborHashes>);

/// Short hashes of two names, or 0 where there is no such neighbour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct FirstNeighborHashes {
    successor: u16,
    predecessor: u16,
}

/// The overlap of a sketch with a previous one, as counts of sketched nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SketchOverlap {
    /// The nodes that the previous sketch would contain if its graph had them.
    pub compared_count: u32,
    /// The compared nodes that the previous sketch contains.
    pub matched_count: u32,
    /// The matched nodes with a neighbour in both graphs.
    pub linked_count: u32,
    /// The linked nodes with an unchanged first neighbour, in either direction.
    pub same_neighbor_count: u32,
    /// The linked nodes whose first neighbours match only without reversal.
    pub same_direction_count: u32,
    /// The linked nodes whose first neighbours match only if the arcs are reversed.
    pub reversed_count: u32,
}

impl FirstNeighborHashes {
    fn has_common_neighbor(self, other: Self) -> bool {
        let is_match = |left: u16, right: u16| left != 0 && left == right;
        is_match(self.successor, other.successor) || is_match(self.predecessor, other.predecessor)
    }

    fn to_reversed(self) -> Self {
        Self { successor: self.predecessor, predecessor: self.successor }
    }
}

fn hash_name(name: Name<'_>) -> u64 {
    match name {
        Name::Number(number) => xxh3_64_with_seed(&number.to_le_bytes(), 1),
        Name::Text(text) => xxh3_64(text),
    }
}

impl NodeSketch {
    /// Returns the memory that [`NodeSketch::from_graph`] requires.
    pub fn compute_min_bytes(graph: &Graph) -> u64 {
        NameReader::BYTES + AdjacencyReader::compute_required_bytes(graph, ReadRequest::BOTH_LISTS)
    }

    /// Sketches the node ranges whose index satisfies `is_selected`. It reads their names, and the
    /// lists of only the sketched nodes.
    pub fn from_graph(
        graph: &Graph,
        is_selected: impl Fn(usize) -> bool + Sync,
        job: &Job,
    ) -> Result<Self> {
        let chosen = choose_nodes(graph, is_selected, job)?;
        let _memory = job.reserve_memory(Self::compute_min_bytes(graph), OPERATION)?;
        let mut reader = AdjacencyReader::new(graph, ReadRequest::BOTH_LISTS);
        let mut names = NameReader::new(graph);
        let mut sketch = Self::default();
        for HashedNode { name_hash, node } in chosen {
            let mut short_hash = |list: &[u32]| match list.first() {
                Some(&neighbor) => {
                    names.read_name(neighbor).map(|name| (hash_name(name) as u16).max(1))
                }
                None => Ok(0),
            };
            reader.visit_nodes(&[node], |adjacency| {
                let successor = short_hash(adjacency.successors)?;
                let predecessor = short_hash(adjacency.predecessors)?;
                sketch.insert(name_hash, FirstNeighborHashes { successor, predecessor });
                Ok(())
            })?;
        }
        graph.check_unchanged()?;
        Ok(sketch)
    }

    /// Adds the sketch of other nodes of the same graph.
    pub fn merge_sketch(&mut self, other: &Self) {
        other.0.iter().for_each(|(&name_hash, &neighbors)| self.insert(name_hash, neighbors));
    }

    fn insert(&mut self, name_hash: u64, neighbors: FirstNeighborHashes) {
        // A name on both sides of a bipartite graph has its successors on one side, and its
        // predecessors on the other.
        let entry = self.0.entry(name_hash).or_default();
        entry.successor = entry.successor.max(neighbors.successor);
        entry.predecessor = entry.predecessor.max(neighbors.predecessor);
        if self.0.len() > SKETCHED_NODES {
            self.0.pop_last();
        }
    }

    pub fn compute_overlap(&self, previous: &Self) -> SketchOverlap {
        // A full sketch has no information about hashes above its maximum.
        let is_full = previous.0.len() == SKETCHED_NODES;
        let last_hash = previous.0.keys().next_back().filter(|_| is_full).copied();
        let mut overlap = SketchOverlap::default();
        for (name_hash, &current_neighbors) in self.0.range(..=last_hash.unwrap_or(u64::MAX)) {
            overlap.compared_count += 1;
            let Some(&previous_neighbors) = previous.0.get(name_hash) else { continue };
            overlap.matched_count += 1;
            if [current_neighbors, previous_neighbors].contains(&FirstNeighborHashes::default()) {
                continue;
            }
            let matches_as_is = current_neighbors.has_common_neighbor(previous_neighbors);
            let matches_reversed =
                current_neighbors.has_common_neighbor(previous_neighbors.to_reversed());
            overlap.linked_count += 1;
            overlap.same_neighbor_count += u32::from(matches_as_is || matches_reversed);
            overlap.same_direction_count += u32::from(matches_as_is && !matches_reversed);
            overlap.reversed_count += u32::from(matches_reversed && !matches_as_is);
        }
        overlap
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HashedNode {
    name_hash: u64,
    node: u32,
}

/// The nodes with the smallest hashes so far.
#[derive(Default)]
struct MinHashCandidates {
    nodes: Vec<HashedNode>,
    /// No larger hash can be among the smallest.
    bound: Option<u64>,
}

impl MinHashCandidates {
    /// Each sketched name may belong to a node on both sides.
    const MAX_CANDIDATES: usize = 2 * SKETCHED_NODES;

    fn add_candidate(&mut self, node: HashedNode) {
        if self.bound.is_none_or(|bound| node.name_hash <= bound) {
            self.nodes.push(node);
            if self.nodes.len() == 2 * Self::MAX_CANDIDATES {
                self.nodes.sort_unstable();
                self.nodes.truncate(Self::MAX_CANDIDATES);
                self.bound = self.nodes.last().map(|last| last.name_hash);
            }
        }
    }
}

/// The nodes to sketch, in the order of the file.
fn choose_nodes(
    graph: &Graph,
    is_selected: impl Fn(usize) -> bool + Sync,
    job: &Job,
) -> Result<Vec<HashedNode>> {
    let workers = job.reserve_workers(NameReader::BYTES, OPERATION)?;
    job.start_stage("Sketching the nodes", 0);
    let states = job.for_each_parallel(
        workers.get_worker_count(),
        graph.iter_node_ranges().enumerate().filter(|&(index, _)| is_selected(index)),
        || (NameReader::new(graph), MinHashCandidates::default()),
        |(names, candidates), (_, nodes)| {
            for node in nodes {
                candidates.add_candidate(HashedNode {
                    name_hash: hash_name(names.read_name(node)?),
                    node,
                });
            }
            Ok(())
        },
    )?;
    let mut nodes = Vec::from_iter(states.into_iter().flat_map(|(_, candidates)| candidates.nodes));
    nodes.sort_unstable();
    let by_name = nodes.chunk_by(|a, b| a.name_hash == b.name_hash);
    let mut chosen = Vec::from_iter(by_name.take(SKETCHED_NODES).flatten().copied());
    chosen.sort_unstable_by_key(|hashed| hashed.node);
    Ok(chosen)
}

impl From<NodeSketch> for String {
    fn from(sketch: NodeSketch) -> Self {
        let mut digits = Self::new();
        for (name_hash, FirstNeighborHashes { successor, predecessor }) in sketch.0 {
            let _ = write!(digits, "{name_hash:016x}{successor:04x}{predecessor:04x}");
        }
        digits
    }
}

impl TryFrom<String> for NodeSketch {
    type Error = &'static str;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        let mut sketch = Self::default();
        for start in (0..digits.len()).step_by(DIGITS_PER_NODE) {
            let bits = digits
                .get(start..start + DIGITS_PER_NODE)
                .and_then(|node| u128::from_str_radix(node, 16).ok())
                .ok_or("the node sketch is corrupt")?;
            let neighbors =
                FirstNeighborHashes { successor: (bits >> 16) as u16, predecessor: bits as u16 };
            sketch.insert((bits >> 32) as u64, neighbors);
        }
        Ok(sketch)
    }
}
