//! The distribution of the sampled densities, in a fixed number of bins that merge exactly.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::density::LocalDensity;
use crate::stats::exact::{ExactSum, compute_mean, to_fixed_point};

/// The upper bounds of the histogram's bins. The first bin counts the zeros.
const BIN_UPPER_BOUNDS: [f64; 6] = [0.0, 0.01, 0.1, 0.25, 0.5, 1.0];

/// The sampled nodes whose density is in `(low, high]`, or exactly 0 if both bounds are 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bin {
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
    /// The number of nodes in the bin.
    pub nodes: u64,
}

/// Fine bins lie on a logarithmic scale of |κ/K − 1| on each side of K, so that they resolve a
/// density 0.1% from the global one as well as one 10⁴ times it. The bin index is the high bits of
/// that distance as an `f64`, with 64 bins per octave.
const STEP_BITS: u32 = 52 - 6;
const MIN_DISTANCE: f64 = 1.0 / 65_536.0;
const LEVEL_COUNT: i32 = 80 * 64;
/// Neighbourhood sizes have two bins per octave.
const SIZE_BIN_COUNT: usize = 64;

/// Sums over the sampled nodes in one bin of neighbourhood sizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct NeighborhoodSizeSums {
    nodes: u64,
    neighbors: u64,
    density: ExactSum,
    expected: ExactSum,
}

/// Means over the sampled nodes in one bin of neighbourhood sizes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NeighborhoodSizeBin {
    pub neighbors: f64,
    pub density: f64,
    pub expected: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct DensityDistribution {
    coarse: [u64; BIN_UPPER_BOUNDS.len()],
    /// The non-zero densities by level: negative below the global density.
    fine: BTreeMap<i32, u64>,
    by_size: BTreeMap<usize, NeighborhoodSizeSums>,
    /// The sum of κ³.
    cubes: ExactSum,
}

/// Accumulates a `DensityDistribution` in dense arrays.
pub(super) struct DensityDistributionBuilder {
    global_density: f64,
    coarse: [u64; BIN_UPPER_BOUNDS.len()],
    fine: Vec<u64>,
    by_size: [NeighborhoodSizeSums; SIZE_BIN_COUNT],
    cubes: ExactSum,
}

impl DensityDistributionBuilder {
    pub const BYTES: u64 = 256 << 10;

    pub fn new(global_density: f64) -> Self {
        Self {
            global_density,
            coarse: Default::default(),
            fine: vec![0; 2 * LEVEL_COUNT as usize],
            by_size: [NeighborhoodSizeSums::default(); SIZE_BIN_COUNT],
            cubes: ExactSum::default(),
        }
    }

    #[inline]
    pub fn add_node(&mut self, node: LocalDensity) {
        let density = node.density().min(1.0);
        self.coarse
            [BIN_UPPER_BOUNDS.iter().filter(|&&upper_bound| density > upper_bound).count()] += 1;
        if node.neighbors < 2 {
            return;
        }
        self.cubes.add_term(to_fixed_point(density * density * density).into());
        let distance = density / self.global_density - 1.0;
        let level =
            (distance.abs().max(MIN_DISTANCE).to_bits() - MIN_DISTANCE.to_bits()) >> STEP_BITS;
        let level = level.min(LEVEL_COUNT as u64 - 1) as i32;
        let signed_level = if distance < 0.0 { -1 - level } else { level };
        self.fine[(LEVEL_COUNT + signed_level) as usize] += u64::from(node.arcs > 0);

        let octave = node.neighbors.ilog2();
        let upper_half = node.neighbors >> (octave - 1) & 1;
        let sums = &mut self.by_size[(2 * octave + upper_half) as usize];
        sums.nodes += 1;
        sums.neighbors += u64::from(node.neighbors);
        sums.density.add_term(to_fixed_point(density).into());
        sums.expected.add_term(to_fixed_point(node.expected_density).into());
    }

    pub fn build_distribution(self) -> DensityDistribution {
        let fine =
            (-LEVEL_COUNT..).zip(self.fine).filter(|&(_, node_count)| node_count > 0).collect();
        let by_size =
            self.by_size.into_iter().enumerate().filter(|(_, sums)| sums.nodes > 0).collect();
        DensityDistribution { coarse: self.coarse, fine, by_size, cubes: self.cubes }
    }
}

impl DensityDistribution {
    /// Returns the mean of κ³ over `node_count` nodes.
    pub fn compute_mean_cube(&self, node_count: u64) -> f64 {
        compute_mean(self.cubes.to_i256(), node_count)
    }

    pub fn build_histogram(&self) -> Vec<Bin> {
        let create_bin = |(index, &nodes): (usize, &u64)| Bin {
            low: BIN_UPPER_BOUNDS[index.saturating_sub(1)],
            high: BIN_UPPER_BOUNDS[index],
            nodes,
        };
        self.coarse.iter().enumerate().map(create_bin).collect()
    }

    /// Returns the non-empty bins of non-zero densities, in ascending order.
    pub fn build_fine_bins(&self, global_density: f64) -> Vec<Bin> {
        let compute_distance = |level: i32| {
            if level == 0 {
                0.0
            } else {
                f64::from_bits(MIN_DISTANCE.to_bits() + ((level as u64) << STEP_BITS))
            }
        };
        let compute_bin_bound = |level: i32| {
            (global_density
                * (1.0 + compute_distance(level.abs().min(LEVEL_COUNT)).copysign(level.into())))
            .clamp(0.0, 1.0)
        };
        self.fine
            .iter()
            .map(|(&level, &nodes)| Bin {
                low: compute_bin_bound(level),
                high: compute_bin_bound(level + 1),
                nodes,
            })
            .collect()
    }

    pub fn compute_means_by_size(&self) -> Vec<NeighborhoodSizeBin> {
        let compute_means = |sums: &NeighborhoodSizeSums| NeighborhoodSizeBin {
            neighbors: sums.neighbors as f64 / sums.nodes as f64,
            density: compute_mean(sums.density.to_i256(), sums.nodes),
            expected: compute_mean(sums.expected.to_i256(), sums.nodes),
        };
        self.by_size.values().map(compute_means).collect()
    }
}

impl AddAssign<&Self> for DensityDistribution {
    fn add_assign(&mut self, other: &Self) {
        self.coarse.iter_mut().zip(other.coarse).for_each(|(count, other)| *count += other);
        other.fine.iter().for_each(|(&level, nodes)| *self.fine.entry(level).or_default() += nodes);
        self.cubes += other.cubes;
        for (&bin, other) in &other.by_size {
            let sums = self.by_size.entry(bin).or_default();
            sums.nodes += other.nodes;
            sums.neighbors += other.neighbors;
            sums.density += other.density;
            sums.expected += other.expected;
        }
    }
}
