//! The summed degrees of a group of nodes.

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};

/// The arcs that leave and enter the nodes of a group, counting those inside it both ways.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub(super) struct Volume {
    pub outgoing: u64,
    pub incoming: u64,
}

impl Volume {
    pub fn get_total(self) -> u64 {
        self.outgoing + self.incoming
    }

    /// It saturates because a file that is overwritten in use must end in an error, not a panic.
    pub fn subtract_volume(self, part: Self) -> Self {
        Self {
            outgoing: self.outgoing.saturating_sub(part.outgoing),
            incoming: self.incoming.saturating_sub(part.incoming),
        }
    }

    /// The arcs that a rewiring would put between two groups, both ways, times the graph's arcs.
    #[inline(always)]
    pub fn compute_expected_arcs(self, other: Self) -> f64 {
        to_float(self.outgoing) * to_float(other.incoming)
            + to_float(self.incoming) * to_float(other.outgoing)
    }
}

impl AddAssign for Volume {
    fn add_assign(&mut self, other: Self) {
        self.outgoing += other.outgoing;
        self.incoming += other.incoming;
    }
}

/// A count of arcs as a float. A signed integer converts in one instruction, and an unsigned one does not.
#[inline(always)]
pub(super) fn to_float(arcs: u64) -> f64 {
    arcs as i64 as f64
}
