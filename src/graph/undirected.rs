//! The undirected view of a mapped graph, in which a node's neighbours are both its lists together.

use rand::RngExt;

use super::adjacency::validation::Validation;
use super::corruption::ExpectedValue;
use super::format::layout::Section;
use super::mmap::mapping::Mapped;
use super::sorted::{append_union, count_common_values};
use crate::error::Result;
use crate::runtime::seeds::Random;

/// Binary search in a list is faster than merging if the list is this many times as long as the
/// other.
const SEARCH_RATIO: usize = 8;

impl Mapped<'_> {
    /// How many nodes `node` has an arc to or from.
    #[inline]
    pub fn neighbor_count(&self, node: u32) -> Result<u32> {
        let degrees = self.get_degrees(self.validate_node_argument(node)?)?;
        if !self.graph().is_directed() {
            return Ok(degrees.out_degree);
        }
        let mutual =
            self.get_items::<u32>(Section::MutualDegrees, node.into()..u64::from(node) + 1)?[0];
        let graph = self.graph();
        let Some(one_way) = degrees.in_degree.checked_sub(mutual) else {
            let expected = ExpectedValue::AtMost(degrees.in_degree.into());
            return Err(graph.create_node_error(
                node,
                "the mutual degree",
                mutual.into(),
                expected,
            ));
        };
        let count = u64::from(one_way) + u64::from(degrees.out_degree);
        if count >= graph.header.node_count {
            let expected = ExpectedValue::Below(graph.header.node_count);
            return Err(graph.create_node_error(node, "the neighbour count", count, expected));
        }
        Ok(count as u32)
    }

    /// The nodes that `node` has an arc to or from, ascending.
    pub fn neighbors(&self, node: u32) -> Result<Vec<u32>> {
        let mut neighbors = Vec::new();
        let [successors, predecessors] = self.read_both_lists(node)?;
        append_union(successors, predecessors, &mut neighbors, &mut Vec::new());
        Ok(neighbors)
    }

    /// Returns the successors and predecessors without validation, which would read a hub's entire
    /// lists. In an undirected graph the second list is empty.
    #[inline]
    fn get_unvalidated_lists(&self, node: u32) -> Result<[&[u32]; 2]> {
        Ok([
            self.read_out_list(node, Validation::ByCaller)?,
            if self.graph().is_directed() {
                self.read_in_list(node, Validation::ByCaller)?
            } else {
                &[]
            },
        ])
    }

    /// Returns a uniformly random neighbour of `node`, if it has one.
    #[inline]
    pub(crate) fn sample_neighbor(&self, node: u32, random: &mut Random) -> Result<Option<u32>> {
        let [successors, predecessors] = self.get_unvalidated_lists(node)?;
        while !(successors.is_empty() && predecessors.is_empty()) {
            let index =
                random.random_range(0..(successors.len() + predecessors.len()) as u64) as usize;
            // A node that is in both lists counts only in the first.
            match successors.get(index) {
                Some(&neighbor) => {
                    return self.graph().validate_list_entry(node, neighbor).map(Some);
                }
                None if successors
                    .binary_search(&predecessors[index - successors.len()])
                    .is_ok() => {}
                None => {
                    return self
                        .graph()
                        .validate_list_entry(node, predecessors[index - successors.len()])
                        .map(Some);
                }
            }
        }
        Ok(None)
    }

    /// How many of the ascending `nodes` are neighbours of `node`.
    pub(crate) fn count_neighbors_among(&self, node: u32, nodes: &[u32]) -> Result<u64> {
        let [successors, predecessors] = self.get_unvalidated_lists(node)?;
        if successors.len() + predecessors.len() > SEARCH_RATIO * nodes.len() {
            let is_neighbor = |candidate: &&u32| {
                successors.binary_search(candidate).is_ok()
                    || predecessors.binary_search(candidate).is_ok()
            };
            return Ok(nodes.iter().filter(is_neighbor).count() as u64);
        }
        let neighbors = self.neighbors(node)?;
        if nodes.len() > SEARCH_RATIO * neighbors.len() {
            return Ok(neighbors
                .iter()
                .filter(|neighbor| nodes.binary_search(neighbor).is_ok())
                .count() as u64);
        }
        Ok(count_common_values(&neighbors, nodes))
    }
}
