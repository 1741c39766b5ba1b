//! The 2-core: what is left of the undirected view when leaves are removed until there are none.

use crate::error::Result;
use crate::graph::{Graph, Mapped, NodeSet};
use crate::runtime::Job;
use crate::util::bit_set::BitSet;

/// A node of higher degree is a hub, and stores its remaining degree. Any other node recounts its
/// neighbours whenever one is removed, and so uses only one bit of memory.
const MAX_RECOUNTED_DEGREE: u32 = 64;

pub(super) struct TwoCore {
    pub nodes: NodeSet,
    pub edge_count: u64,
}

struct HubDegree {
    node: u32,
    remaining_degree: u32,
}

struct LeafPeeler<'m> {
    map: &'m Mapped<'m>,
    /// A bit for each node that has not been removed.
    retained: BitSet,
    /// Ascending.
    hubs: Vec<HubDegree>,
    edge_count: u64,
}

impl TwoCore {
    /// Returns the required memory, excluding one node's neighbours.
    pub fn compute_required_bytes(graph: &Graph) -> u64 {
        let max_hub_count = graph.count_neighbor_pairs() / u64::from(MAX_RECOUNTED_DEGREE);
        NodeSet::compute_required_bytes(graph.header.node_count)
            + size_of::<HubDegree>() as u64 * max_hub_count
    }

    pub fn from_map(map: &Mapped<'_>, job: &Job) -> Result<Self> {
        let graph = map.graph();
        let mut peeler = LeafPeeler {
            map,
            retained: BitSet::new(graph.header.node_count),
            hubs: Vec::new(),
            edge_count: graph.count_neighbor_pairs() / 2,
        };
        job.start_stage("Removing leaves", 0);
        for node in 0..graph.nodes() {
            job.check_cancelled()?;
            let remaining_degree = map.neighbor_count(node)?;
            peeler.retained.insert_if(node, remaining_degree > 0);
            if remaining_degree > MAX_RECOUNTED_DEGREE {
                peeler.hubs.push(HubDegree { node, remaining_degree });
            }
        }
        for node in 0..graph.nodes() {
            job.check_cancelled()?;
            let is_leaf = peeler.retained.contains(node) && map.neighbor_count(node)? == 1;
            let mut next = is_leaf.then_some(node);
            while let Some(leaf) = next {
                job.check_cancelled()?;
                next = peeler.remove_leaf(leaf)?;
            }
        }
        Ok(Self {
            nodes: NodeSet::from_words(peeler.retained.into_words()),
            edge_count: peeler.edge_count,
        })
    }
}

impl LeafPeeler<'_> {
    fn iter_retained_neighbors(&self, node: u32) -> Result<impl Iterator<Item = u32>> {
        Ok(self
            .map
            .neighbors(node)?
            .into_iter()
            .filter(|&neighbor| self.retained.contains(neighbor)))
    }

    /// Removes a node with at most one neighbour, and returns the neighbour if that is now a leaf.
    fn remove_leaf(&mut self, leaf: u32) -> Result<Option<u32>> {
        self.retained.remove(leaf);
        let Some(parent) = self.iter_retained_neighbors(leaf)?.next() else { return Ok(None) };
        self.edge_count = self.edge_count.saturating_sub(1);
        let remaining_degree = match self.hubs.binary_search_by_key(&parent, |hub| hub.node) {
            Ok(index) => {
                let hub = &mut self.hubs[index];
                hub.remaining_degree = hub.remaining_degree.saturating_sub(1);
                hub.remaining_degree as usize
            }
            Err(_) => self.iter_retained_neighbors(parent)?.count(),
        };
        Ok((remaining_degree <= 1).then_some(parent))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::create_proptest_config(40))]

        #[test]
        fn matches_naive_leaf_removal(
            mut arcs in prop::collection::vec((0..150_u32, 0..150_u32), 0..120),
            spokes in 0..149_u32,
            directed: bool,
        ) {
            arcs.extend((0..spokes).map(|spoke| (149, spoke)));
            let job = testing::create_job(1);
            let graph = testing::build_graph(150, &arcs, directed, &job);
            let map = graph.map().unwrap();
            let mut retained = Vec::from_iter(0..150);
            let degree = |node, retained: &[u32]| {
                map.neighbors(node).unwrap().iter().filter(|neighbor| retained.contains(neighbor)).count()
            };
            while let Some(index) = retained.iter().position(|&node| degree(node, &retained) < 2) {
                retained.remove(index);
            }
            let endpoint_count: usize = retained.iter().map(|&node| degree(node, &retained)).sum();
            let core = TwoCore::from_map(&map, &job).unwrap();
            prop_assert_eq!(core.edge_count, endpoint_count as u64 / 2);
            prop_assert_eq!(Vec::from_iter(core.nodes.iter_members(0..core.nodes.len())), retained);
        }
    }
}
