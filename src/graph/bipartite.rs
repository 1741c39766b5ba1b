//! Bipartite graphs, whose arcs all run from one node set to another.

use super::file::Graph;
use super::format::layout::DegreeClass;
use crate::error::Result;

/// One of the two node sets of a bipartite graph. Each has its own id namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// The side that arcs start from.
    First,
    /// The side that arcs point to.
    Second,
}

impl Side {
    /// 1 or 2, as tables show it.
    pub fn number(self) -> u8 {
        match self {
            Self::First => 1,
            Self::Second => 2,
        }
    }
}

impl Graph {
    /// Whether it was declared bipartite, so that a name may identify a node on each side.
    pub fn is_two_sided(&self) -> bool {
        self.header.get_features().is_bipartite
    }

    /// The number of nodes on each side, if it was declared bipartite. The first side's nodes are
    /// numbered before the second's.
    pub fn side_sizes(&self) -> Option<[u64; 2]> {
        let first = self.header.first_side_node_count;
        self.is_two_sided().then_some([first, self.header.node_count - first])
    }

    /// The side of `node`, if the graph was declared bipartite.
    #[inline]
    pub fn side(&self, node: u32) -> Option<Side> {
        let is_first = u64::from(node) < self.header.first_side_node_count;
        self.is_two_sided().then_some(if is_first { Side::First } else { Side::Second })
    }

    /// Whether it has arcs and no node is both a source and a target, whether or not it was
    /// declared bipartite.
    pub fn arcs_join_two_sides(&self) -> Result<bool> {
        let classes = self.read_degree_classes()?;
        // The nodes of a degree class agree in which of their degrees are zero.
        let is_source_or_target_only =
            |class: &DegreeClass| class.out_degree_sum == 0 || class.in_degree_sum == 0;
        Ok(self.arcs() > 0 && classes.iter().all(is_source_or_target_only))
    }
}
