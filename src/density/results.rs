//! The measurements of all sampled nodes, in 16 bytes each.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::error::Result;
use crate::graph::NodeSet;
use crate::runtime::{Job, Reservation};
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

/// The name of the measurement in memory errors.
pub(super) const OPERATION_NAME: &str = "measuring neighbourhoods";

/// One node's neighbourhood.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalDensity {
    /// The size of the neighbourhood, k.
    pub neighbors: u32,
    /// Arcs with both endpoints in it.
    pub arcs: u64,
    /// The density that the neighbours' degrees alone predict; 0 if k < 2.
    pub expected_density: f64,
}

impl LocalDensity {
    /// κ: the arcs over k(k − 1), or 0 if k < 2.
    #[inline]
    pub fn density(&self) -> f64 {
        let [arcs, pairs] = self.get_ratio_terms();
        arcs / pairs
    }

    /// Returns the numerator and denominator of κ, so that the divisions can be vectorised.
    #[inline]
    pub(crate) fn get_ratio_terms(&self) -> [f64; 2] {
        [self.arcs as i64 as f64, count_ordered_pairs(self.neighbors.max(2))]
    }
}

/// k(k − 1), which would overflow an integer of k's own width.
#[inline]
pub(super) fn count_ordered_pairs(k: u32) -> f64 {
    f64::from(k) * (f64::from(k) - 1.0)
}

/// The high halves of arc counts of 2³² or more, by index. Only very large hubs have one.
#[derive(Debug, Default)]
pub(super) struct OverflowCounts(Mutex<BTreeMap<usize, u64>>);

impl OverflowCounts {
    /// Adds the high half of `total` at `index`, and returns the low half.
    #[inline(always)]
    pub fn store_high_half(&self, index: usize, total: u64) -> u32 {
        if total >> 32 != 0 {
            self.add_overflow(index, total >> 32 << 32);
        }
        total as u32
    }

    #[cold]
    fn add_overflow(&self, index: usize, arcs: u64) {
        *self.0.lock().unwrap().entry(index).or_default() += arcs;
    }

    pub fn into_map(self) -> BTreeMap<usize, u64> {
        self.0.into_inner().unwrap()
    }
}

/// The arcs among each node's neighbours.
#[derive(Debug)]
pub(super) struct NeighborArcCounts {
    pub low_halves: Vec<u32>,
    pub overflow_counts: BTreeMap<usize, u64>,
    pub memory: Reservation,
}

impl NeighborArcCounts {
    pub const BYTES_PER_NODE: u64 = 4;

    /// From counts by node to counts by rank in `sample`.
    pub fn retain_sample(mut self, sample: &NodeSet) -> Self {
        retain_sampled_values(&mut self.low_halves, sample);
        self.memory.shrink_to(Self::BYTES_PER_NODE * u64::from(sample.len()));
        let sampled =
            self.overflow_counts.into_iter().filter(|&(node, _)| sample.contains(node as u32));
        self.overflow_counts =
            sampled.map(|(node, high)| (sample.get_rank(node as u32) as usize, high)).collect();
        self
    }

    pub fn sum_counts(&self, nodes: impl Iterator<Item = u32>) -> u64 {
        let high = |node| self.overflow_counts.get(&node).copied().unwrap_or(0);
        nodes.map(|node| u64::from(self.low_halves[node as usize]) + high(node as usize)).sum()
    }
}

/// Drops the values of the nodes that are not in `sample`.
fn retain_sampled_values<T: Copy>(by_node: &mut Vec<T>, sample: &NodeSet) {
    let mut retained_len = 0;
    for node in 0..by_node.len() {
        by_node[retained_len] = by_node[node];
        retained_len += usize::from(sample.contains(node as u32));
    }
    by_node.truncate(retained_len);
    by_node.shrink_to_fit();
}

/// The size of each node's neighbourhood, and the density that its degrees predict.
#[derive(Debug)]
pub(super) struct DensityPredictions {
    pub neighbor_counts: Vec<u32>,
    pub expected_densities: Vec<f64>,
    memory: Reservation,
}

impl DensityPredictions {
    pub const BYTES_PER_NODE: u64 = 12;

    pub fn new(sample_size: u32, job: &Job) -> Result<Self> {
        let memory =
            job.reserve_memory(Self::BYTES_PER_NODE * u64::from(sample_size), OPERATION_NAME)?;
        let len = sample_size as usize;
        Ok(Self {
            neighbor_counts: alloc_zeroed_huge_pages(len),
            expected_densities: alloc_zeroed_huge_pages(len),
            memory,
        })
    }

    /// From predictions by node to predictions by rank in `sample`.
    pub fn retain_sample(mut self, sample: &NodeSet) -> Self {
        retain_sampled_values(&mut self.neighbor_counts, sample);
        retain_sampled_values(&mut self.expected_densities, sample);
        self.memory.shrink_to(Self::BYTES_PER_NODE * u64::from(sample.len()));
        self
    }

    pub fn as_slots(&mut self) -> PredictionSlots<'_> {
        PredictionSlots {
            neighbor_counts: &mut self.neighbor_counts,
            expected_densities: &mut self.expected_densities,
        }
    }
}

/// Mutable output slots for the predictions of a range of the sample.
#[derive(Default)]
pub(super) struct PredictionSlots<'a> {
    pub neighbor_counts: &'a mut [u32],
    pub expected_densities: &'a mut [f64],
}

impl PredictionSlots<'_> {
    pub fn len(&self) -> usize {
        self.neighbor_counts.len()
    }

    /// Removes the first `len` slots, or all if there are fewer.
    pub fn split_off(&mut self, len: usize) -> Self {
        let len = len.min(self.len());
        Self {
            neighbor_counts: self.neighbor_counts.split_off_mut(..len).unwrap_or_default(),
            expected_densities: self.expected_densities.split_off_mut(..len).unwrap_or_default(),
        }
    }
}

/// Indexed by a node's rank in the sample.
#[derive(Debug)]
pub(crate) struct SampleDensities {
    pub(super) arcs: NeighborArcCounts,
    pub(super) predictions: DensityPredictions,
}

impl SampleDensities {
    pub const BYTES_PER_NODE: u64 =
        NeighborArcCounts::BYTES_PER_NODE + DensityPredictions::BYTES_PER_NODE;

    #[inline(always)]
    pub fn get(&self, rank: usize) -> LocalDensity {
        let neighbors = self.predictions.neighbor_counts[rank];
        let may_exceed_32_bits = neighbors > 1 << 16;
        let carry =
            if may_exceed_32_bits { self.arcs.overflow_counts.get(&rank).copied() } else { None };
        LocalDensity {
            neighbors,
            arcs: u64::from(self.arcs.low_halves[rank]) + carry.unwrap_or(0),
            expected_density: self.predictions.expected_densities[rank],
        }
    }

    #[inline]
    pub fn prefetch_entry(&self, rank: usize) {
        prefetch_line(self.arcs.low_halves.as_ptr().wrapping_add(rank));
        prefetch_line(self.predictions.neighbor_counts.as_ptr().wrapping_add(rank));
        prefetch_line(self.predictions.expected_densities.as_ptr().wrapping_add(rank));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn preserves_arc_counts_above_32_bits() {
        let job = crate::testing::create_job(1);
        let neighbors = 3_000_000_u32;
        let half = u64::from(neighbors) * u64::from(neighbors - 1) / 2;
        let overflow_counts = OverflowCounts::default();
        let low = [half - 7, 7]
            .iter()
            .fold(0, |low, arcs| overflow_counts.store_high_half(0, u64::from(low) + arcs));
        let mut predictions = DensityPredictions::new(1, &job).unwrap();
        predictions.neighbor_counts[0] = neighbors;
        let memory = job.reserve_memory(4, "a test").unwrap();
        let arcs = NeighborArcCounts {
            low_halves: vec![low],
            overflow_counts: overflow_counts.into_map(),
            memory,
        };
        let hub = SampleDensities { arcs, predictions }.get(0);
        assert_eq!((hub.arcs, hub.density()), (half, 0.5));
    }
}
