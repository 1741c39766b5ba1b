//! An in-memory table of the node degrees that predictions look up.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::expected::DegreeLookup;
use crate::error::Result;
use crate::graph::{AdjacencyReader, ExpectedValue, Graph, NodeDegrees, NodeSet, ReadRequest};
use crate::runtime::Job;
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

/// Each node's degrees packed into a word: 24 bits for each degree and 16 for the class.
pub(super) struct DegreeTable<'a> {
    /// The nodes in the table, indexed by rank; `None` if it contains all nodes.
    included_nodes: Option<&'a NodeSet>,
    packed: Vec<u64>,
    /// The entries that do not fit in a word, by rank.
    overflow_entries: BTreeMap<usize, NodeDegrees>,
}

const OVERFLOW_SENTINEL: u64 = u64::MAX;

impl<'a> DegreeTable<'a> {
    pub const BYTES_PER_NODE: u64 = 8;

    /// Each of the `worker_count` threads uses the memory of one [`AdjacencyReader`].
    pub fn read_degrees(
        graph: &Graph,
        included_nodes: Option<&'a NodeSet>,
        worker_count: usize,
        job: &Job,
    ) -> Result<Self> {
        let mut packed =
            alloc_zeroed_huge_pages(included_nodes.map_or(graph.nodes(), NodeSet::len) as usize);
        let overflow_entries = Mutex::new(BTreeMap::new());
        // An overflow entry has at least 2²⁴ arc endpoints. More entries imply corruption, and
        // would exceed the cap.
        let max_overflow_entries = (2 * graph.arcs()) >> 24;
        let chunks = packed
            .chunks_mut(AdjacencyReader::MAX_BATCH_NODES)
            .zip((0..).step_by(AdjacencyReader::MAX_BATCH_NODES));
        let read_chunk = |reader: &mut AdjacencyReader<'_>,
                          (packed, first_rank): (&mut [u64], usize)| {
            let ranks = first_rank as u32..(first_rank + packed.len()) as u32;
            let mut slot = 0;
            let store_degrees = |node: u32, degrees: NodeDegrees| {
                packed[slot] = pack_degrees(degrees).unwrap_or(OVERFLOW_SENTINEL);
                if packed[slot] == OVERFLOW_SENTINEL {
                    let mut overflow_entries = overflow_entries.lock().unwrap();
                    overflow_entries.insert(first_rank + slot, degrees);
                    let count = overflow_entries.len() as u64;
                    if count > max_overflow_entries {
                        let quantity = "the number of records with a degree or class out of range";
                        let expected = ExpectedValue::AtMost(max_overflow_entries);
                        return Err(graph.create_node_error(node, quantity, count, expected));
                    }
                }
                slot += 1;
                Ok(())
            };
            match included_nodes {
                Some(nodes) => {
                    reader.visit_degrees(&Vec::from_iter(nodes.iter_members(ranks)), store_degrees)
                }
                None => reader.visit_consecutive_degrees(ranks, store_degrees),
            }
        };
        job.for_each_parallel(
            worker_count,
            chunks,
            || AdjacencyReader::new(graph, ReadRequest::DEGREES),
            read_chunk,
        )?;
        Ok(Self {
            included_nodes,
            packed,
            overflow_entries: overflow_entries.into_inner().unwrap(),
        })
    }

    /// Returns a view indexed by node. The table must contain all nodes.
    #[inline(always)]
    pub fn as_node_indexed(&self) -> PackedDegreesView<'_> {
        assert!(self.included_nodes.is_none());
        self.as_view()
    }

    #[inline(always)]
    fn as_view(&self) -> PackedDegreesView<'_> {
        PackedDegreesView { packed: &self.packed, overflow_entries: &self.overflow_entries }
    }

    /// Iterates over the degrees in node order.
    pub fn iter(&self) -> impl Iterator<Item = NodeDegrees> {
        (0..self.packed.len() as u32).map(|rank| self.as_view().get(rank))
    }

    #[inline(always)]
    fn get_rank(&self, node: u32) -> u32 {
        self.included_nodes.map_or(node, |included_nodes| included_nodes.get_rank(node))
    }
}

/// A view of a table, indexed by rank (the node ID if it contains all nodes), that fits in
/// registers.
#[derive(Clone, Copy)]
pub(super) struct PackedDegreesView<'t> {
    packed: &'t [u64],
    overflow_entries: &'t BTreeMap<usize, NodeDegrees>,
}

impl PackedDegreesView<'_> {
    /// Zeros for a rank that the table does not have.
    #[inline(always)]
    pub fn get(self, rank: u32) -> NodeDegrees {
        match self.packed.get(rank as usize) {
            Some(&word) if word != OVERFLOW_SENTINEL => unpack_degrees(word),
            _ => get_overflow_entry(self.overflow_entries, rank),
        }
    }
}

#[cold]
fn get_overflow_entry(overflow_entries: &BTreeMap<usize, NodeDegrees>, rank: u32) -> NodeDegrees {
    overflow_entries.get(&(rank as usize)).copied().unwrap_or_default()
}

fn pack_degrees(degrees: NodeDegrees) -> Option<u64> {
    let word = u64::from(degrees.out_degree) << 40
        | u64::from(degrees.in_degree) << 16
        | u64::from(degrees.degree_class);
    (word != OVERFLOW_SENTINEL && unpack_degrees(word) == degrees).then_some(word)
}

#[inline(always)]
fn unpack_degrees(word: u64) -> NodeDegrees {
    NodeDegrees {
        out_degree: (word >> 40) as u32,
        in_degree: (word >> 16) as u32 & 0xff_ffff,
        degree_class: word as u32 & 0xffff,
    }
}

impl DegreeLookup for PackedDegreesView<'_> {
    #[inline(always)]
    fn get_degrees(&self, node: u32) -> Result<NodeDegrees> {
        Ok(self.get(node))
    }

    #[inline(always)]
    fn prefetch_degrees(&self, node: u32) {
        prefetch_line(self.packed.as_ptr().wrapping_add(node as usize));
    }
}

impl DegreeLookup for &DegreeTable<'_> {
    #[inline(always)]
    fn get_degrees(&self, node: u32) -> Result<NodeDegrees> {
        self.as_view().get_degrees(self.get_rank(node))
    }

    #[inline(always)]
    fn prefetch_degrees(&self, node: u32) {
        self.as_view().prefetch_degrees(self.get_rank(node));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packs_only_degrees_within_24_bits() {
        let make_degrees =
            |out_degree, in_degree| NodeDegrees { out_degree, in_degree, degree_class: 35_936 };
        assert_eq!(
            pack_degrees(make_degrees(0xff_ffff, 7)).map(unpack_degrees),
            Some(make_degrees(0xff_ffff, 7))
        );
        assert_eq!(
            [pack_degrees(make_degrees(1 << 24, 0)), pack_degrees(make_degrees(0, 1 << 24))],
            [None, None]
        );
    }
}
