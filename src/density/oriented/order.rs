//! The order of the nodes by degree, and the links oriented from lower to higher.

use crate::density::batch::{CenterNode, NeighborhoodBatch};
use crate::density::degree_table::PackedDegreesView;
use crate::density::results::OPERATION_NAME;
use crate::error::Result;
use crate::graph::{AdjacencyReader, ExpectedValue, Graph, NodeSet, ReadRequest};
use crate::runtime::{Job, Reservation};
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

/// An entry of the copy is a node, below two bits for the link's two directions.
pub(super) const NODE_BITS: u32 = 30;
pub(super) const MAX_NODES: u64 = 1 << NODE_BITS;

#[inline(always)]
pub(super) fn unpack_node(entry: u32) -> u32 {
    entry & ((1 << NODE_BITS) - 1)
}

#[inline(always)]
pub(super) fn unpack_link(entry: u32) -> u32 {
    entry >> NODE_BITS
}

/// Nodes are ordered by their level, and then by their number.
pub(super) struct DegreeOrder {
    /// Four levels to each doubling of the degree.
    levels: Vec<u8>,
    nodes_by_level: Vec<u64>,
    _memory: Reservation,
}

/// The nodes from one level up.
#[derive(Clone, Copy)]
pub(super) struct TopLevels {
    pub min_level: u8,
    pub node_count: u64,
    /// About the sum of their in- and out-degrees.
    pub degree_sum: f64,
}

const LEVEL_COUNT: usize = 1 << u8::BITS;
/// A level is a float's exponent and the first two bits of its fraction.
const LEVEL_SHIFT: u32 = 21;

impl DegreeOrder {
    pub const BYTES_PER_NODE: u64 = 1;

    pub fn read_order(graph: &Graph, job: &Job) -> Result<Self> {
        const CHUNK_LEN: usize = 1 << 14;
        let memory =
            job.reserve_memory(Self::BYTES_PER_NODE * graph.header.node_count, OPERATION_NAME)?;
        let workers = job.reserve_workers(AdjacencyReader::DEGREE_BYTES, OPERATION_NAME)?;
        job.start_stage("Ordering nodes by degree", 0);
        let mut levels = alloc_zeroed_huge_pages::<u8>(graph.nodes() as usize);
        let chunks = levels.chunks_mut(CHUNK_LEN).zip((0..).step_by(CHUNK_LEN));
        let new_state =
            || (AdjacencyReader::new(graph, ReadRequest::DEGREES), [0_u64; LEVEL_COUNT]);
        let states = job.for_each_parallel(
            workers.get_worker_count(),
            chunks,
            new_state,
            |(reader, counts), (levels, first_node)| {
                let nodes = first_node..first_node + levels.len() as u32;
                reader.visit_consecutive_degrees(nodes, |node, degrees| {
                    let degree = degrees.out_degree.saturating_add(degrees.in_degree) as f32 + 1.0;
                    levels[(node - first_node) as usize] =
                        ((degree.to_bits() - 1_f32.to_bits()) >> LEVEL_SHIFT) as u8;
                    Ok(())
                })?;
                levels.iter().for_each(|&level| counts[usize::from(level)] += 1);
                Ok(())
            },
        )?;
        let count_level = |level: usize| states.iter().map(|(_, counts)| counts[level]).sum();
        let nodes_by_level = (0..LEVEL_COUNT).map(count_level).collect();
        Ok(Self { levels, nodes_by_level, _memory: memory })
    }

    pub fn as_levels(&self) -> DegreeLevelView<'_> {
        DegreeLevelView(&self.levels)
    }

    /// Selects as many of the highest levels as contain at most `max_node_count` nodes.
    pub fn select_top_levels(&self, max_node_count: u64) -> TopLevels {
        let mut top = TopLevels { min_level: u8::MAX, node_count: 0, degree_sum: 0.0 };
        for level in (0..=u8::MAX).rev() {
            let node_count = self.nodes_by_level[usize::from(level)];
            if top.node_count + node_count > max_node_count {
                break;
            }
            let degree = f32::from_bits(1_f32.to_bits() + (u32::from(level) << LEVEL_SHIFT));
            let degree_sum = top.degree_sum + node_count as f64 * f64::from(degree);
            top =
                TopLevels { min_level: level, node_count: top.node_count + node_count, degree_sum };
        }
        top
    }

    pub fn select_nodes_from_level(&self, min_level: u8) -> NodeSet {
        let word = |levels: &[u8]| {
            levels.iter().rev().fold(0, |bits, &level| 2 * bits + u64::from(level >= min_level))
        };
        NodeSet::from_words(self.levels.chunks(64).map(word).collect())
    }

    /// Returns the maximum length of an oriented list. Each entry is a node of nearly equal or
    /// higher degree.
    pub fn compute_max_list_len(graph: &Graph) -> u64 {
        (3 * graph.arcs()).isqrt().saturating_add(2).min(graph.get_max_total_degree())
    }
}

/// Each node's degree, or a monotonic function of it. Ties are broken by node ID.
pub(super) trait DegreeKeyLookup: Copy {
    /// Any number for a node that the graph does not have.
    fn get_degree_key(self, node: u32) -> u32;
    /// Prefetches the data for a later call of [`Self::get_degree_key`].
    fn prefetch_degree_key(self, node: u32);
}

/// Each node's level.
#[derive(Clone, Copy)]
pub(super) struct DegreeLevelView<'a>(&'a [u8]);

impl DegreeKeyLookup for DegreeLevelView<'_> {
    #[inline(always)]
    fn get_degree_key(self, node: u32) -> u32 {
        self.0.get(node as usize).map_or_default(|&level| level.into())
    }

    #[inline(always)]
    fn prefetch_degree_key(self, node: u32) {
        prefetch_line(self.0.as_ptr().wrapping_add(node as usize));
    }
}

/// Exact degrees refine the levels, and cost no fetch where predictions have just read them.
impl DegreeKeyLookup for PackedDegreesView<'_> {
    #[inline(always)]
    fn get_degree_key(self, node: u32) -> u32 {
        let degrees = self.get(node);
        degrees.out_degree.wrapping_add(degrees.in_degree)
    }

    #[inline(always)]
    fn prefetch_degree_key(self, _: u32) {}
}

/// Calls `visit` with the oriented list of every centre of `batch`: an entry for each neighbour
/// that comes later in the order, ascending.
///
/// Returns an error if a list violates the format's invariants. If the merged list ascends, both
/// inputs do.
#[inline(never)]
pub(super) fn for_each_oriented_list(
    graph: &Graph,
    batch: &NeighborhoodBatch,
    degrees: impl DegreeKeyLookup,
    mut visit: impl FnMut(&CenterNode, &[u32]) -> Result<()>,
) -> Result<()> {
    const PREFETCH_DISTANCE: usize = 48;
    let max_list_len = DegreeOrder::compute_max_list_len(graph) as usize;
    // One slot more than any list may fill, and a power of two, so that masking bounds an index.
    let mask = (max_list_len.min(batch.links.len()) + 1).next_power_of_two() - 1;
    let list = &mut vec![0; mask + 1][..=mask];
    let sort_key = |node: u32| u64::from(degrees.get_degree_key(node)) << 32 | u64::from(node);
    batch
        .adjacent
        .members
        .iter()
        .take(PREFETCH_DISTANCE)
        .for_each(|&node| degrees.prefetch_degree_key(node));
    for (index, center) in batch.centers.iter().enumerate() {
        let members = batch.adjacent.get(index);
        let links = &batch.links[batch.adjacent.get_range(index)];
        let lookahead = batch.adjacent.get_lookahead(index, PREFETCH_DISTANCE);
        let center_key = sort_key(center.node);
        let mut min_next_node = 0;
        let mut len = 0;
        for ((&member, &link), &lookahead_node) in members.iter().zip(links).zip(lookahead) {
            degrees.prefetch_degree_key(lookahead_node);
            if u64::from(member) < min_next_node || member == center.node {
                return Err(graph.create_list_error(center.node, members));
            }
            min_next_node = u64::from(member) + 1;
            list[len & mask] = u32::from(link) << NODE_BITS | member;
            len += usize::from(sort_key(member) > center_key);
        }
        if min_next_node > graph.header.node_count {
            return Err(graph.create_list_error(center.node, members));
        }
        if len > max_list_len {
            let quantity = "the number of neighbours of higher degree";
            let expected = ExpectedValue::AtMost(max_list_len as u64);
            return Err(graph.create_node_error(center.node, quantity, len as u64, expected));
        }
        visit(center, &list[..len])?;
    }
    Ok(())
}
