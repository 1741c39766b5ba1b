//! The matrix B: the in-links that a node of one cell has from each other cell, on average.

use rayon::slice::ParallelSliceMut;

use super::cells::{ClassCells, count_possible_targets};
use super::observation::{CellObservation, ObservationSet};
use crate::runtime::Job;

/// A position in the matrix: the source and target cells of some arcs.
#[derive(Clone, Copy, PartialEq, Eq)]
struct CellPair {
    source: u16,
    target: u16,
}

/// Calls `visit` with every pair of cells that `observation` has arcs between, and their count.
#[inline]
fn for_each_cell_pair(observation: &CellObservation, mut visit: impl FnMut(CellPair, f64)) {
    let observed_cell = observation.cell as u16;
    for arcs in &observation.arcs {
        if arcs.outgoing > 0.0 {
            visit(CellPair { source: observed_cell, target: arcs.cell }, arcs.outgoing);
        }
        if arcs.incoming > 0.0 {
            visit(CellPair { source: arcs.cell, target: observed_cell }, arcs.incoming);
        }
    }
}

/// Where the observed arcs fall in the sparse matrix, so that any resample fills it quickly.
pub(super) struct SparsityPattern<'a> {
    observed: &'a ObservationSet,
    cells: &'a ClassCells,
    /// The matrix's entries that are not zero.
    entries: Vec<CellPair>,
    /// For each observation in order, the entry index of each of its pairs of cells.
    entry_of_pair: Vec<u32>,
    /// Where each observation starts in `entry_of_pair`.
    start_offsets: Vec<usize>,
}

impl<'a> SparsityPattern<'a> {
    pub fn new(observed: &'a ObservationSet, cells: &'a ClassCells, job: &Job) -> Self {
        struct CellPairOccurrence {
            pair: CellPair,
            position: u32,
        }
        let mut occurrences = Vec::new();
        let mut start_offsets = Vec::new();
        for observation in &observed.observations {
            start_offsets.push(occurrences.len());
            for_each_cell_pair(observation, |pair, _| {
                occurrences.push(CellPairOccurrence { pair, position: occurrences.len() as u32 });
            });
        }
        let by_source = |pair: CellPair| u32::from(pair.source) << 16 | u32::from(pair.target);
        job.run_in_pool(|| {
            occurrences.par_sort_unstable_by_key(|occurrence| by_source(occurrence.pair))
        });

        let mut entries = Vec::new();
        let mut entry_of_pair = vec![0; occurrences.len()];
        for same_pair in occurrences.chunk_by(|a, b| a.pair == b.pair) {
            for occurrence in same_pair {
                entry_of_pair[occurrence.position as usize] = entries.len() as u32;
            }
            entries.push(same_pair[0].pair);
        }
        Self { observed, cells, entries, entry_of_pair, start_offsets }
    }

    /// The matrix that these draws give. Its entries are kept in `values`.
    pub fn build_matrix<'m>(
        &'m self,
        draws: impl Iterator<Item = usize>,
        values: &'m mut Vec<f64>,
    ) -> InLinkMatrix<'m> {
        let mut weights = vec![0.0; self.observed.observations.len()];
        for member in draws.flat_map(|draw| self.observed.draws[draw].iter_members()) {
            weights[member.observation_index] += member.weight;
        }

        values.clear();
        values.resize(self.entries.len(), 0.0);
        let mut cell_weights = vec![0.0; self.cells.len()];
        for (index, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            let observation = &self.observed.observations[index];
            cell_weights[observation.cell] += weight * observation.node_count;
            let mut position = self.start_offsets[index];
            for_each_cell_pair(observation, |_, arcs| {
                values[self.entry_of_pair[position] as usize] += weight * arcs;
                position += 1;
            });
        }

        // Converts weighted arc counts to arc probabilities, and those to mean in-link counts.
        let sizes = &self.cells.sizes[..];
        for (value, pair) in values.iter_mut().zip(&self.entries).filter(|(arcs, _)| **arcs > 0.0) {
            let source = usize::from(pair.source);
            let target = usize::from(pair.target);
            let sources_per_node = count_possible_targets(sizes, target, source);
            let observed_pairs = cell_weights[target] * sources_per_node
                + cell_weights[source] * count_possible_targets(sizes, source, target);
            *value = sources_per_node * (*value / observed_pairs).min(1.0);
        }
        InLinkMatrix { entries: &self.entries, values, cells: self.cells }
    }
}

/// When to stop iterating.
#[derive(Clone, Copy)]
pub(super) struct IterationLimits {
    pub max_iterations: u32,
    /// The relative change below which the iteration has converged.
    pub tolerance: f64,
}

/// A value for each cell, from an iteration.
pub(super) struct IterationResult {
    pub values: Vec<f64>,
    pub has_converged: bool,
}

#[derive(Clone, Copy)]
enum TraversalDirection {
    Forward,
    Backward,
}

pub(super) struct InLinkMatrix<'a> {
    entries: &'a [CellPair],
    values: &'a [f64],
    cells: &'a ClassCells,
}

impl InLinkMatrix<'_> {
    pub fn multiply_vector(&self, x: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; x.len()];
        for (pair, value) in self.entries.iter().zip(self.values) {
            product[usize::from(pair.target)] += value * x[usize::from(pair.source)];
        }
        product
    }

    /// The mean over all nodes of a value for each cell.
    pub fn compute_node_mean(&self, x: &[f64]) -> f64 {
        let sizes = &self.cells.sizes;
        x.iter().zip(sizes).map(|(x, size)| x * size).sum::<f64>() / sizes.iter().sum::<f64>()
    }

    fn iterate_to_convergence(
        &self,
        start: &[f64],
        limits: IterationLimits,
        step: impl Fn(&[f64]) -> Vec<f64>,
    ) -> IterationResult {
        let mut values = start.to_vec();
        for _ in 0..limits.max_iterations {
            let next = step(&values);
            let changes = next.iter().zip(&values).map(|(next, last)| (next - last).abs());
            let change = self.compute_node_mean(&Vec::from_iter(changes));
            values = next;
            let mean = self.compute_node_mean(&values);
            if !mean.is_finite() {
                break;
            }
            if change <= limits.tolerance * mean {
                return IterationResult { values, has_converged: true };
            }
        }
        IterationResult { values, has_converged: false }
    }

    /// The power method, on B + I: it has B's eigenvectors, but cannot oscillate.
    pub fn compute_eigenvector(&self, start: &[f64], limits: IterationLimits) -> IterationResult {
        self.iterate_to_convergence(start, limits, |x| {
            let shifted =
                Vec::from_iter(self.multiply_vector(x).iter().zip(x).map(|(bx, x)| bx + x));
            let mean = self.compute_node_mean(&shifted);
            shifted.into_iter().map(|value| value / mean).collect()
        })
    }

    /// The solution of x = αB(x + 1), if the iteration converges.
    pub fn compute_katz_centrality(
        &self,
        alpha: f64,
        start: &[f64],
        limits: IterationLimits,
    ) -> Option<Vec<f64>> {
        let step =
            |x: &[f64]| self.multiply_vector(&Vec::from_iter(x.iter().map(|x| alpha * (x + 1.0))));
        let IterationResult { values, has_converged } =
            self.iterate_to_convergence(start, limits, step);
        has_converged.then_some(values)
    }

    /// Which cells are one step from those in `set`.
    fn find_adjacent_cells(&self, set: &[bool], direction: TraversalDirection) -> Vec<bool> {
        let mut reached = vec![false; set.len()];
        for pair in self.entries {
            let source = usize::from(pair.source);
            let target = usize::from(pair.target);
            match direction {
                TraversalDirection::Forward => reached[target] |= set[source],
                TraversalDirection::Backward => reached[source] |= set[target],
            }
        }
        reached
    }

    /// Removes cells without a link from the remaining ones. Only a cycle leaves any behind.
    pub fn has_cycle(&self) -> bool {
        let mut remaining = vec![true; self.cells.len()];
        loop {
            let next = self.find_adjacent_cells(&remaining, TraversalDirection::Forward);
            if next == remaining {
                return remaining.contains(&true);
            }
            remaining = next;
        }
    }

    fn find_reachable_cells(&self, start: usize, direction: TraversalDirection) -> Vec<bool> {
        let mut reached = vec![false; self.cells.len()];
        reached[start] = true;
        loop {
            let mut next = self.find_adjacent_cells(&reached, direction);
            next[start] = true;
            if next == reached {
                return reached;
            }
            reached = next;
        }
    }

    /// Whether the cells with in-links are strongly connected, except for ones too small to be
    /// sampled.
    pub fn is_irreducible(&self) -> bool {
        const NEGLIGIBLE_FRACTION: f64 = 0.01;
        let sizes = &self.cells.sizes;
        let linked_cells = || (0..sizes.len()).filter(|&cell| self.cells.has_in_links[cell]);
        let Some(largest) = linked_cells().max_by(|&a, &b| sizes[a].total_cmp(&sizes[b])) else {
            return true;
        };
        let downstream = self.find_reachable_cells(largest, TraversalDirection::Forward);
        let upstream = self.find_reachable_cells(largest, TraversalDirection::Backward);
        let disconnected_cells =
            linked_cells().filter(|&cell| !(downstream[cell] && upstream[cell]));
        disconnected_cells.map(|cell| sizes[cell]).sum::<f64>()
            <= NEGLIGIBLE_FRACTION * sizes.iter().sum::<f64>()
    }
}
