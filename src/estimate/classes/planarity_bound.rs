//! A bound on the probability that a graph from the class model contains a subdivided K5 or K3,3.

use serde::Serialize;

use super::cells::count_possible_targets;
use super::probabilities::ProbabilityTable;
use crate::stats::SIGNIFICANCE_LEVEL;

/// Whether graphs drawn from the model are planar. It says nothing of the graph itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelPlanarity {
    /// An upper bound on the probability of a non-planar graph, including the estimates' error
    /// probability. `None` if the model is too dense for the bound to apply.
    pub non_planar_chance_bound: Option<f64>,
    /// Whether that is at most 0.05.
    pub planar_with_confidence: bool,
}

impl ModelPlanarity {
    pub(super) fn new(table: &ProbabilityTable<'_>, sizes: &[f64]) -> Self {
        let class_count = sizes.len();
        // Half the level is spent on upper limits that hold for all pairs at once.
        let risk = if table.exact { 0.0 } else { SIGNIFICANCE_LEVEL / 2.0 };
        let risk_per_pair = risk / (class_count * class_count) as f64;
        let arc_limit = |a: usize, b: usize| match table.compute_interval(a, b, risk_per_pair) {
            Some([_, high]) => high,
            None => count_possible_targets(sizes, a, b).min(1.0),
        };
        let edge_limit = |a: usize, b: usize| match table.directed {
            true => (arc_limit(a, b) + arc_limit(b, a)).min(1.0),
            false => arc_limit(a, b),
        };
        // The spectral radius is at least any diagonal entry, which decides most graphs
        // immediately.
        if (0..class_count).any(|class| edge_limit(class, class) * sizes[class] >= 1.0) {
            return Self { non_planar_chance_bound: None, planar_with_confidence: false };
        }
        let limits = (0..class_count).map(|a| (0..class_count).map(|b| edge_limit(a, b)).collect());
        let bound =
            compute_subdivision_bound(limits.collect(), sizes).map(|bound| (bound + risk).min(1.0));
        Self {
            non_planar_chance_bound: bound,
            planar_with_confidence: bound.is_some_and(|bound| bound <= SIGNIFICANCE_LEVEL),
        }
    }
}

/// The bound for the edge probabilities P, with the class sizes on the diagonal of D. It comes from
/// W = (I − PD)⁻¹P, the expected paths between two nodes, and is `None` if that does not converge.
fn compute_subdivision_bound(edge_probabilities: Vec<Vec<f64>>, sizes: &[f64]) -> Option<f64> {
    // As in Floyd and Warshall's algorithm, paths may pass through one more class in each round.
    let mut paths = edge_probabilities;
    for (intermediate, size) in sizes.iter().enumerate() {
        let returns_to_class = size * paths[intermediate][intermediate];
        if returns_to_class >= 1.0 {
            return None;
        }
        let path_multiplier = size / (1.0 - returns_to_class);
        let outgoing = paths[intermediate].clone();
        for row in &mut paths {
            let incoming = row[intermediate] * path_multiplier;
            row.iter_mut()
                .zip(&outgoing)
                .for_each(|(paths, outgoing)| *paths += incoming * outgoing);
        }
    }
    // The paths between two nodes are at most the product of their classes' factors.
    let factor = |row: &Vec<f64>| row.iter().copied().fold(0.0, f64::max).sqrt();
    let branch_points = |degree: i32| {
        paths.iter().zip(sizes).map(|(row, size)| size * factor(row).powi(degree)).sum::<f64>()
    };
    let k5 = branch_points(4).powi(5) / 120.0;
    let k33 = branch_points(3).powi(6) / 72.0;
    Some(k5 + k33)
}

#[cfg(test)]
mod tests {
    use super::compute_subdivision_bound;

    #[test]
    fn preserves_bound_when_class_is_split() {
        let node_count = 1000.0_f64;
        let p = 0.0009_f64;
        let paths = p / (1.0 - node_count * p);
        let expected = (node_count * paths.powi(2)).powi(5) / 120.0
            + (node_count * paths * paths.sqrt()).powi(6) / 72.0;
        for sizes in [&[1000.0][..], &[300.0, 700.0]] {
            let bound =
                |p| compute_subdivision_bound(vec![vec![p; sizes.len()]; sizes.len()], sizes);
            assert!((bound(p).unwrap() / expected - 1.0).abs() < 1e-10);
            assert_eq!(bound(0.0011), None);
        }
    }
}
