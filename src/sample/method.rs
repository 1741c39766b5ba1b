//! The sampling methods.

use serde::{Deserialize, Serialize};

/// A way to sample. Those that end in `i`, and the first two, keep every arc among their nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Uniform nodes.
    Rns,
    /// Nodes in proportion to their degree.
    Rnd,
    /// Uniform edges.
    Rls,
    /// The endpoints of uniform edges, with every arc among them.
    #[default]
    Rli,
    /// The arcs of a random walk that returns to its start.
    Rws,
    /// That walk's nodes, with every arc among them.
    Rwi,
    /// The arcs of a forest fire.
    Ffs,
    /// That fire's nodes, with every arc among them.
    Ffi,
}

impl Method {
    /// All eight.
    pub const ALL: [Self; 8] =
        [Self::Rns, Self::Rnd, Self::Rls, Self::Rli, Self::Rws, Self::Rwi, Self::Ffs, Self::Ffi];

    /// The name that the command line and JSON use.
    pub fn name(self) -> &'static str {
        ["rns", "rnd", "rls", "rli", "rws", "rwi", "ffs", "ffi"][self as usize]
    }

    /// Whether a sample keeps every arc among its nodes.
    pub(super) fn is_induced(self) -> bool {
        !matches!(self, Self::Rls | Self::Rws | Self::Ffs)
    }

    pub(super) fn can_reach_isolated_nodes(self) -> bool {
        !matches!(self, Self::Rnd | Self::Rls | Self::Rli)
    }
}
