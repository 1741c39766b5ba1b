//! The links among the nodes of largest degree, as a matrix.
//!
//! If hubs link to each other, their lists are long and nearly every node scans them. Looking up
//! each pair of a node's hubs is then much cheaper than filtering each hub's list.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::order::{DegreeOrder, unpack_link, unpack_node};
use super::reader::AdjacencySource;
use super::triangle_counts::{IncrementTable, ListMember};
use crate::density::results::OPERATION_NAME;
use crate::error::Result;
use crate::graph::NodeSet;
use crate::graph::sorted::{INCOMING, OUTGOING};
use crate::runtime::Reservation;
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

/// The matrix of this many nodes takes 16 MiB.
pub(in crate::density) const MAX_CORE_NODES: u64 = 8192;
/// With fewer links per core node, filtering their lists is as fast.
const MIN_LINKS_PER_NODE: u64 = 48;
/// Filtering one list entry costs about as much as this many pair lookups.
const PAIRS_PER_ENTRY: u64 = 4;
const LINKS_PER_BYTE: usize = 4;
/// Rows are padded to words of this many links.
const LINKS_PER_WORD: usize = 8 * LINKS_PER_BYTE;

pub(super) struct CoreMatrix {
    /// They are the last in the order, so a link up from one of them is to another.
    nodes: NodeSet,
    /// Row-major, two bits per pair: the link's directions relative to the row's node.
    links: Vec<u8>,
    row_bytes: usize,
    /// The maximum number of core nodes in a list for which pair lookups are faster than filtering.
    max_member_count: usize,
    _memory: Reservation,
}

/// A member of a list that is in the core.
#[derive(Clone, Copy, Default)]
pub(super) struct CoreMember {
    index: u32,
    rank: u32,
    link: u32,
    increment: u32,
}

impl CoreMatrix {
    /// Returns the matrix if it is beneficial and fits in `max_bytes`.
    pub fn read_matrix(
        source: &AdjacencySource<'_>,
        order: &DegreeOrder,
        max_bytes: u64,
    ) -> Result<Option<Self>> {
        let graph = source.graph;
        let set_bytes = NodeSet::compute_required_bytes(graph.header.node_count);
        let link_capacity = LINKS_PER_BYTE as u64 * max_bytes.saturating_sub(set_bytes);
        let max_fitting_nodes =
            link_capacity.isqrt() / LINKS_PER_WORD as u64 * LINKS_PER_WORD as u64;
        let top = order.select_top_levels(MAX_CORE_NODES.min(max_fitting_nodes));
        // The expected number of links among them in a random graph with the same degrees.
        let expected_links = top.degree_sum * top.degree_sum / (4.0 * graph.arcs() as f64);
        if top.node_count == 0 || expected_links < (MIN_LINKS_PER_NODE * top.node_count) as f64 {
            return Ok(None);
        }
        let row_bytes = 8 * (top.node_count as usize).div_ceil(LINKS_PER_WORD);
        let bytes = top.node_count * row_bytes as u64;
        let memory = source.job.reserve_memory(set_bytes + bytes, OPERATION_NAME)?;
        let nodes = order.select_nodes_from_level(top.min_level);
        let mut links = alloc_zeroed_huge_pages::<u8>(bytes as usize);
        let total_endpoint_count = AtomicU64::new(0);
        let chunk_rows = source.compute_chunk_len(top.node_count as usize);
        let chunks = links.chunks_mut(chunk_rows * row_bytes).zip((0..).step_by(chunk_rows));
        source.job.for_each_parallel(
            source.get_worker_count(),
            chunks,
            || source.create_reader(),
            |reader, (rows, first_rank)| {
                let members = Vec::from_iter(
                    nodes.iter_members(first_rank..first_rank + (rows.len() / row_bytes) as u32),
                );
                let mut rows = rows.chunks_mut(row_bytes);
                reader.visit_nodes(&members, |adjacency| {
                    let row = rows.next().unwrap_or_default();
                    let mut endpoint_count = 0;
                    for (list, link) in
                        [(adjacency.successors, OUTGOING), (adjacency.predecessors, INCOMING)]
                    {
                        for &neighbor in list.iter().filter(|&&neighbor| nodes.contains(neighbor)) {
                            let rank = nodes.get_rank(neighbor) as usize;
                            endpoint_count += u64::from(get_link(row, rank) == 0);
                            row[rank / LINKS_PER_BYTE] |= link << (2 * (rank % LINKS_PER_BYTE));
                        }
                    }
                    total_endpoint_count.fetch_add(endpoint_count, Relaxed);
                    Ok(())
                })
            },
        )?;
        let links_per_node = total_endpoint_count.into_inner() / 2 / top.node_count;
        let max_member_count = (2 * PAIRS_PER_ENTRY * links_per_node) as usize;
        let core = Self { nodes, links, row_bytes, max_member_count, _memory: memory };
        Ok((links_per_node >= MIN_LINKS_PER_NODE / 2).then_some(core))
    }

    /// Whether the pairs of core nodes in `list` are looked up in the matrix instead of by
    /// filtering.
    #[inline(always)]
    pub fn should_handle_list(&self, list: &[u32]) -> bool {
        list.len() <= self.max_member_count
    }

    #[inline(always)]
    pub fn contains(&self, entry: u32) -> bool {
        self.nodes.contains(unpack_node(entry))
    }

    /// Counts the triangles of a node with two core nodes of its `list`, adding to the increments
    /// of `members`. Returns the increment of the node itself.
    #[inline(always)]
    pub fn count_core_pairs(
        &self,
        list: &[u32],
        members: &mut [ListMember],
        table: &IncrementTable,
        core_members: &mut Vec<CoreMember>,
    ) -> u64 {
        core_members.clear();
        for (index, &entry) in (0..).zip(list) {
            if self.contains(entry) {
                let rank = self.nodes.get_rank(unpack_node(entry));
                core_members.push(CoreMember {
                    index,
                    rank,
                    link: unpack_link(entry),
                    increment: 0,
                });
            }
        }
        if table.is_triangle_mode() && core_members.len() > self.row_bytes / 8 {
            return self.count_links_among(core_members);
        }
        let mut low_increment = 0;
        let mut remaining = &mut core_members[..];
        while let Some((first, following)) = remaining.split_first_mut() {
            let row = self.get_row(first.rank);
            let next_row = self.get_row(following.first().map_or_default(|next| next.rank));
            let increment_row = table.get_row(first.link);
            let mut row_low_increment = 0;
            let mut first_increment = first.increment;
            for other in &mut *following {
                prefetch_line(next_row.as_ptr().wrapping_add(other.rank as usize / LINKS_PER_BYTE));
                let increments =
                    increment_row.get_increments(other.link, get_link(row, other.rank as usize));
                row_low_increment += increments.low;
                first_increment += increments.middle;
                other.increment += increments.high;
            }
            low_increment += u64::from(row_low_increment);
            members[first.index as usize].increment += first_increment;
            remaining = following;
        }
        low_increment
    }

    /// Counts one word of pairs at a time, which is faster if `members` outnumber a row's words.
    #[inline(always)]
    fn count_links_among(&self, members: &[CoreMember]) -> u64 {
        let word_of = |member: &CoreMember| member.rank as usize / LINKS_PER_WORD;
        let bit_of = |member: &CoreMember| 1 << (2 * (member.rank as usize % LINKS_PER_WORD));
        let mut remaining_mask = [0_u64; MAX_CORE_NODES as usize / LINKS_PER_WORD];
        members.iter().for_each(|member| remaining_mask[word_of(member)] |= bit_of(member));
        let mut link_count = 0;
        for member in members {
            let first_word = word_of(member);
            remaining_mask[first_word] &= !bit_of(member);
            let row = self.get_row(member.rank).as_chunks::<8>().0;
            for (&bytes, mask) in row[first_word..].iter().zip(&remaining_mask[first_word..]) {
                let word = u64::from_le_bytes(bytes);
                link_count += u64::from(((word | word >> 1) & mask).count_ones());
            }
        }
        link_count
    }

    #[inline(always)]
    fn get_row(&self, rank: u32) -> &[u8] {
        &self.links[rank as usize * self.row_bytes..][..self.row_bytes]
    }
}

#[inline(always)]
fn get_link(row: &[u8], rank: usize) -> u32 {
    u32::from(row[rank / LINKS_PER_BYTE]) >> (2 * (rank % LINKS_PER_BYTE)) & 3
}
