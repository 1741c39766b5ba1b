//! A node's combined neighbour list, with and without the hidden links.

use crate::graph::{Adjacency, Graph};

/// The out-list and then the in-list, so that a mutual neighbour appears twice. In an undirected
/// graph it is the one list.
#[derive(Clone, Copy)]
pub(super) struct CombinedNeighborList<'a> {
    successors: &'a [u32],
    predecessors: &'a [u32],
}

impl<'a> CombinedNeighborList<'a> {
    #[inline(always)]
    pub fn from_adjacency(graph: &Graph, adjacency: Adjacency<'a>) -> Self {
        let predecessors = if graph.is_directed() { adjacency.predecessors } else { &[] };
        Self { successors: adjacency.successors, predecessors }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.successors.len() + self.predecessors.len()
    }

    #[inline(always)]
    pub fn get_entry(self, index: usize) -> &'a u32 {
        // Both sublists are equally likely, so a branch would be mispredicted.
        let (sublist, index) = std::hint::select_unpredictable(
            index < self.successors.len(),
            (self.successors, index),
            (self.predecessors, index.wrapping_sub(self.successors.len())),
        );
        &sublist[index]
    }

    /// Returns the indices of `neighbor`: none, one, or two if the link is mutual.
    pub fn find_indices(self, neighbor: u32) -> impl Iterator<Item = usize> {
        let predecessor_index =
            self.predecessors.binary_search(&neighbor).map(|index| self.successors.len() + index);
        self.successors.binary_search(&neighbor).into_iter().chain(predecessor_index)
    }
}

/// The entries of the hidden links, which lie in the lists of a few nodes.
pub(super) struct HiddenEntries {
    /// A bitmap indexed by node modulo its length. A bit is set if such a node has a hidden entry.
    filter: Vec<u64>,
    /// The node of each entry, ascending.
    nodes: Vec<u32>,
    /// For each entry, the number of non-hidden entries before it in its list.
    remaining_before: Vec<usize>,
}

impl HiddenEntries {
    /// Each of `entries` is a node and an index in its list.
    pub fn new(mut entries: Vec<(u32, usize)>) -> Self {
        entries.sort_unstable();
        entries.dedup();
        let mut filter = vec![0; entries.len().next_power_of_two()];
        for &(node, _) in &entries {
            let word = node as usize / 64 % filter.len();
            filter[word] |= 1 << (node % 64);
        }
        let remaining_before = entries
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|node_entries| node_entries.iter().enumerate())
            .map(|(hidden_before, &(_, index))| index - hidden_before);
        Self {
            filter,
            remaining_before: remaining_before.collect(),
            nodes: entries.iter().map(|&(node, _)| node).collect(),
        }
    }

    /// Returns the `list` of `node` without its hidden entries.
    #[inline(always)]
    pub fn get_remaining_list<'a>(
        &'a self,
        node: u32,
        list: CombinedNeighborList<'a>,
    ) -> RemainingNeighborList<'a> {
        let word = self.filter[(node as usize / 64) & (self.filter.len() - 1)];
        let may_have_hidden = word >> (node % 64) & 1 == 1;
        RemainingNeighborList {
            list,
            hidden: if may_have_hidden { self.get_node_entries(node) } else { &[] },
        }
    }

    #[cold]
    fn get_node_entries(&self, node: u32) -> &[usize] {
        let start = self.nodes.partition_point(|&other| other < node);
        let end = self.nodes.partition_point(|&other| other <= node);
        &self.remaining_before[start..end]
    }
}

/// A list without its hidden entries. Indices count only the remaining entries: skipping hidden
/// entries of the full list instead would leak their indices, and so the hidden neighbour.
#[derive(Clone, Copy)]
pub(super) struct RemainingNeighborList<'a> {
    list: CombinedNeighborList<'a>,
    /// For each hidden entry, the number of non-hidden entries before it.
    hidden: &'a [usize],
}

impl<'a> RemainingNeighborList<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.list.len().saturating_sub(self.hidden.len())
    }

    #[inline(always)]
    pub fn get_entry(self, index: usize) -> &'a u32 {
        self.list.get_entry(
            index + self.hidden.partition_point(|&remaining_before| remaining_before <= index),
        )
    }
}
