//! The parts of the results that one thread writes.

use crate::density::batch::NeighborhoodBatch;
use crate::density::results::{OverflowCounts, PredictionSlots};
use crate::density::task::DensityTask;

/// Mutable output slots for a range of the sample.
pub(super) struct DensitySlots<'a> {
    pub predictions: PredictionSlots<'a>,
    pub arcs: ArcCountSlots<'a>,
}

pub(super) struct ArcCountSlots<'a> {
    pub first_rank: usize,
    pub low_halves: &'a mut [u32],
    pub overflow_counts: &'a OverflowCounts,
}

impl<'a> DensitySlots<'a> {
    pub fn len(&self) -> usize {
        self.predictions.len()
    }

    pub fn collect_nodes(&self, task: DensityTask<'_>) -> Vec<u32> {
        task.collect_nodes(self.arcs.first_rank, self.len())
    }

    /// Removes the first `len` slots, or all if there are fewer.
    pub fn split_off(&mut self, len: usize) -> Self {
        let predictions = self.predictions.split_off(len);
        let low_halves =
            self.arcs.low_halves.split_off_mut(..predictions.len()).unwrap_or_default();
        let arcs = ArcCountSlots { low_halves, ..self.arcs };
        self.arcs.first_rank += predictions.len();
        Self { predictions, arcs }
    }

    pub fn into_chunks(mut self, len: usize) -> impl Iterator<Item = Self> + Send + use<'a> {
        (0..self.len().div_ceil(len)).map(move |_| self.split_off(len))
    }
}

impl ArcCountSlots<'_> {
    /// Adds `arc_counts`, which has one entry for each centre of `batch`.
    pub fn add_counts(&mut self, batch: &NeighborhoodBatch, arc_counts: &[u64]) {
        for (center, arcs) in batch.centers.iter().zip(arc_counts) {
            let low = &mut self.low_halves[center.slot];
            *low = self
                .overflow_counts
                .store_high_half(self.first_rank + center.slot, u64::from(*low) + arcs);
        }
    }
}
