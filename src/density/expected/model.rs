//! A graph's degree classes, and the arc density (fill) between each pair of them.

use super::sums::NeighborClassSums;
use super::terms::{clamp_denominator, compute_pair_term};
use crate::error::Result;
use crate::graph::{Graph, NodeDegrees};

pub(in crate::density) struct DegreeClassModel<'g> {
    pub(super) graph: &'g Graph,
    pub(super) classes: Vec<DegreeClassTotals>,
    /// Row a contains the fills from a to b and from b to a for each b < a. Each row has one extra
    /// entry, so that lookups for padding are in bounds even in class 0.
    pub(super) fills: Vec<[f64; 2]>,
}

impl<'g> DegreeClassModel<'g> {
    pub fn compute_required_bytes(graph: &Graph) -> u64 {
        8 * (graph.header.degree_class_count + 4).pow(2)
    }

    pub fn read_model(graph: &'g Graph) -> Result<Self> {
        let stored = graph.read_degree_classes()?;
        let class_count = stored.len();
        let mut classes = Vec::new();
        let mut fills = vec![[0.0; 2]; compute_row_start(class_count)];
        graph.visit_degree_class_arcs(|a, row| {
            let class = &stored[a];
            let node_count = class.node_count as f64;
            let fill = |b: usize| {
                row[b] as f64 / clamp_denominator(node_count * stored[b].node_count as f64)
            };
            (0..a).for_each(|b| fills[compute_row_start(a) + b][0] = fill(b));
            (a + 1..class_count).for_each(|b| fills[compute_row_start(b) + a][1] = fill(b));
            classes.push(DegreeClassTotals {
                row_start: compute_row_start(a),
                node_count,
                out_degrees: class.out_degree_sum as f64,
                in_degrees: class.in_degree_sum as f64,
                degree_products: class.degree_product_sum,
                inner_arcs: row[a] as f64,
            });
        })?;
        Ok(Self { graph, classes, fills })
    }

    /// The arcs from `a` to `b` and from `b` to `a`, which are different classes.
    #[inline(always)]
    pub(super) fn count_arcs_between(&self, a: usize, b: usize) -> [f64; 2] {
        // A double of this magnitude has no fractional bits, so adding it rounds to an integer.
        const ROUNDING: f64 = (1_u64 << 52) as f64;
        let fills = &self.fills[self.classes[a.max(b)].row_start + a.min(b)];
        let pairs = self.classes[a].node_count * self.classes[b].node_count;
        let forward = usize::from(a < b);
        [fills[forward], fills[1 - forward]].map(|fill| (fill * pairs + ROUNDING) - ROUNDING)
    }
}

#[inline(always)]
fn compute_row_start(class: usize) -> usize {
    class * (class + 1) / 2
}

/// Sums over all nodes of a degree class.
#[derive(Clone, Copy)]
pub(super) struct DegreeClassTotals {
    /// The offset of its row in [`DegreeClassModel::fills`].
    pub row_start: usize,
    pub node_count: f64,
    out_degrees: f64,
    in_degrees: f64,
    degree_products: f64,
    inner_arcs: f64,
}

impl DegreeClassTotals {
    /// The class without the centre, which is one of its nodes.
    #[inline(always)]
    pub fn exclude_center(&self, center: NodeDegrees, sums: &NeighborClassSums) -> Self {
        let [out, into] = [center.out_degree, center.in_degree].map(f64::from);
        Self {
            node_count: self.node_count - 1.0,
            out_degrees: self.out_degrees - out,
            in_degrees: self.in_degrees - into,
            degree_products: self.degree_products - out * into,
            inner_arcs: self.inner_arcs - sums.to - sums.from,
            ..*self
        }
    }

    /// The out- and in-degrees of all its nodes, without their arcs to and from the centre.
    #[inline(always)]
    fn compute_remaining_degrees(&self, sums: &NeighborClassSums) -> [f64; 2] {
        [self.out_degrees - sums.from, self.in_degrees - sums.to]
    }

    /// X and Y of the neighbours in this class, which must not contain the centre.
    #[inline(always)]
    pub fn compute_weights(&self, sums: &NeighborClassSums) -> [f64; 2] {
        let [out, into] = self.compute_remaining_degrees(sums);
        [
            sums.out_degrees * self.node_count / clamp_denominator(out),
            sums.in_degrees * self.node_count / clamp_denominator(into),
        ]
    }

    /// The arcs expected among the neighbours in this class, which must not contain the centre.
    #[inline(always)]
    pub fn compute_expected_inner_arcs(&self, sums: &NeighborClassSums) -> f64 {
        let [out, into] = self.compute_remaining_degrees(sums);
        let products = self.degree_products - sums.lost_products[0] - sums.lost_products[1];
        let pairs = clamp_denominator(self.node_count * (self.node_count - 1.0));
        let weight = sums.out_degrees * sums.in_degrees - sums.degree_products;
        let by_degree = weight * pairs / clamp_denominator(out * into - products);
        compute_pair_term(
            self.inner_arcs / pairs,
            by_degree,
            sums.node_count * (sums.node_count - 1.0),
        )
    }
}
