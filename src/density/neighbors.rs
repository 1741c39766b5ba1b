//! The definition of a node's neighbourhood.

use serde::{Deserialize, Serialize};

use crate::graph::Graph;
use crate::graph::sorted::{INCOMING, OUTGOING};

/// Which nodes make up a node's neighbourhood.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Neighbors {
    /// Successors and predecessors.
    #[default]
    All,
    /// Successors.
    Out,
    /// Predecessors.
    In,
}

impl Neighbors {
    /// The name that the command line and JSON use.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Out => "out",
            Self::In => "in",
        }
    }

    pub(super) fn get_direction_mask(self) -> u8 {
        match self {
            Self::All => OUTGOING | INCOMING,
            Self::Out => OUTGOING,
            Self::In => INCOMING,
        }
    }

    /// Returns `All` for an undirected graph, in which the three neighbourhoods are identical.
    pub(super) fn normalize_for_graph(self, graph: &Graph) -> Self {
        if graph.is_directed() { self } else { Self::All }
    }
}
