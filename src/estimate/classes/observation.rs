//! What was read of the graph, in one form for a sample and for a census.

use crate::runtime::Reservation;

/// Some nodes of one cell, with all their arcs: one node in a sample, and the entire cell in a
/// census.
#[derive(Clone, Default)]
pub(super) struct CellObservation {
    pub cell: usize,
    pub node_count: f64,
    /// Only the cells that the nodes have an arc to or from.
    pub arcs: Vec<CellArcCounts>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct CellArcCounts {
    pub cell: u16,
    pub outgoing: f64,
    pub incoming: f64,
}

/// An observation, with the weight that makes every node of the graph count alike on average.
#[derive(Clone, Copy)]
pub(super) struct WeightedObservation {
    /// Its index in [`ObservationSet::observations`].
    pub observation_index: usize,
    pub weight: f64,
}

/// One of the independent draws that intervals are computed over. A census has one for each cell.
#[derive(Clone, Copy)]
pub(super) struct ObservationDraw {
    pub seed: WeightedObservation,
    pub neighbor: Option<WeightedObservation>,
}

impl ObservationDraw {
    pub fn iter_members(self) -> impl Iterator<Item = WeightedObservation> {
        std::iter::once(self.seed).chain(self.neighbor)
    }
}

pub(super) struct ObservationSet {
    pub observations: Vec<CellObservation>,
    pub draws: Vec<ObservationDraw>,
    pub exact: bool,
    /// Covers the rest of the model too.
    pub _memory: Reservation,
}
