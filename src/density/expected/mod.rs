//! The density that a neighbourhood's degrees alone predict, as `docs/statistics.md` defines it.
//!
//! The cost is a term for every pair of degree classes among the neighbours. Call the fraction of a
//! pair's possible arcs that are present its *fill*, ρ. For a class with n of the neighbours, let X
//! be their out-degrees together over the class's mean out-degree, and Y the same for in-degrees, all
//! with the centre deleted. The term from class a to class b is then
//! ρ·(Xa·Yb + ρ²·max(0, na·nb − Xa·Yb)), which needs no division.
//!
//! Sums use a fixed order and no fused operations, so results are bit-identical on every processor.

mod lanes;
mod model;
mod pairs;
mod sums;
mod terms;

use super::batch::{CenterNode, NeighborhoodBatch};
use super::neighbors::Neighbors;
use super::results::count_ordered_pairs;
use crate::error::{Error, Result};
use crate::graph::{ExpectedValue, Graph, NodeDegrees};
use crate::util::simd::CpuFeatures;
pub(super) use model::DegreeClassModel;
use model::DegreeClassTotals;
use pairs::{ClassTermFactors, PADDING_LEN};
use sums::{ClassSumTable, NeighborClassSums};
use terms::{clamp_denominator, compute_pair_term};

/// The prefetch distance for degree lookups, in neighbours.
const PREFETCH_DISTANCE: usize = 96;

/// Where the neighbours' degrees come from: the map, or a table in memory.
pub(super) trait DegreeLookup: Copy {
    fn get_degrees(&self, node: u32) -> Result<NodeDegrees>;
    /// Prefetches the data for a later call of [`Self::get_degrees`].
    fn prefetch_degrees(&self, node: u32);
}

/// One thread's kernel.
pub(super) struct DensityPredictor<'m> {
    model: &'m DegreeClassModel<'m>,
    cpu_features: CpuFeatures,
    sums: ClassSumTable,
    /// The first `factor_count` entries are zero padding, followed by the neighbourhood's classes
    /// in ascending order, excluding the centre's class.
    factors: Vec<ClassTermFactors>,
    factor_count: usize,
    /// Scratch buffer for the classes with at least two neighbours.
    multi_node_classes: Vec<usize>,
}

impl<'m> DensityPredictor<'m> {
    pub fn compute_required_bytes(graph: &Graph) -> u64 {
        256 * graph.header.degree_class_count
    }

    pub fn new(
        model: &'m DegreeClassModel<'m>,
        neighbors: Neighbors,
        cpu_features: CpuFeatures,
    ) -> Self {
        let class_count = model.classes.len();
        Self {
            model,
            cpu_features,
            sums: ClassSumTable::new(class_count, neighbors),
            factors: vec![ClassTermFactors::default(); PADDING_LEN + class_count],
            factor_count: 0,
            multi_node_classes: vec![0; class_count],
        }
    }

    /// Writes the expected density of each centre that passes `should_predict` to its slot of
    /// `expected`.
    pub fn predict_densities(
        &mut self,
        batch: &NeighborhoodBatch,
        should_predict: impl Fn(&CenterNode) -> bool,
        degree_lookup: impl DegreeLookup,
        expected: &mut [f64],
    ) -> Result<()> {
        let members = &batch.adjacent.members[..];
        members
            .iter()
            .take(PREFETCH_DISTANCE)
            .for_each(|&node| degree_lookup.prefetch_degrees(node));
        // Each step is compiled on its own, so that its loop has all the registers.
        let cpu_features = self.cpu_features;
        let centers = batch.centers.iter().enumerate();
        for (index, center) in
            centers.filter(|(_, center)| center.neighbor_count >= 2 && should_predict(center))
        {
            cpu_features.run_vectorized(
                #[inline(always)]
                || self.add_neighbors(batch, index, degree_lookup),
            )?;
            let within_and_center_terms = cpu_features.run_vectorized(
                #[inline(always)]
                || self.compute_factors(center),
            );
            let between_class_terms = cpu_features.run_vectorized(
                #[inline(always)]
                || pairs::sum_terms(self.model, &self.factors[..self.factor_count], cpu_features),
            );
            let density = (within_and_center_terms + between_class_terms)
                / count_ordered_pairs(center.neighbor_count);
            expected[center.slot] = if density > 0.0 { density.min(1.0) } else { 0.0 };
        }
        Ok(())
    }

    #[inline(always)]
    fn add_neighbors(
        &mut self,
        batch: &NeighborhoodBatch,
        index: usize,
        degree_lookup: impl DegreeLookup,
    ) -> Result<()> {
        let range = batch.adjacent.get_range(index);
        let members = &batch.adjacent.members[..];
        let lookahead = batch.adjacent.get_lookahead(index, PREFETCH_DISTANCE);
        let links = &batch.links[range.clone()];
        let mut add_node = self.sums.create_accumulator();
        for ((&node, &link), &lookahead_node) in members[range].iter().zip(links).zip(lookahead) {
            degree_lookup.prefetch_degrees(lookahead_node);
            if !add_node(degree_lookup.get_degrees(node)?, link) {
                return Err(Self::create_class_error(self.model, node, degree_lookup));
            }
        }
        Ok(())
    }

    /// Looks the class up again, so that the loop over the neighbours need not keep it in a register.
    #[cold]
    #[inline(never)]
    fn create_class_error(
        model: &DegreeClassModel<'_>,
        node: u32,
        degree_lookup: impl DegreeLookup,
    ) -> Error {
        let expected = ExpectedValue::Below(model.classes.len() as u64);
        degree_lookup.get_degrees(node).map_or_else(
            |error| error,
            |degrees| {
                model.graph.create_node_error(
                    node,
                    "the degree class",
                    degrees.degree_class.into(),
                    expected,
                )
            },
        )
    }

    /// Converts the sums to factors and clears them. Returns the arcs expected within each class,
    /// and between the centre's class and the others.
    #[inline(always)]
    fn compute_factors(&mut self, center: &CenterNode) -> f64 {
        let center_class = center.degrees.degree_class as usize;
        let center_sums = self.sums.take_sums(center_class).filter(|sums| sums.node_count > 0.0);
        let classes = &self.model.classes[..];
        let factors = &mut self.factors[..];
        let multi_node_classes = &mut self.multi_node_classes[..];
        let mut factor_count = PADDING_LEN;
        let mut multi_node_class_count = 0;
        self.sums.for_each_class(
            #[inline(always)]
            |class, sums| {
                let model = &classes[class];
                let [x, y] = model.compute_weights(sums);
                factors[factor_count] = ClassTermFactors {
                    y_x: [y, x],
                    node_count: sums.node_count,
                    class,
                    row_start: model.row_start,
                };
                factor_count += usize::from(sums.node_count > 0.0);
                multi_node_classes[multi_node_class_count] = class;
                multi_node_class_count += usize::from(sums.node_count > 1.0);
            },
        );
        self.factor_count = factor_count;
        let mut total = 0.0;
        for &class in &multi_node_classes[..multi_node_class_count] {
            total += classes[class].compute_expected_inner_arcs(self.sums.get_sums(class));
        }
        if let Some(sums) = center_sums {
            let reduced_class = classes[center_class].exclude_center(center.degrees, &sums);
            total += reduced_class.compute_expected_inner_arcs(&sums)
                + self.sum_center_class_terms(center_class, &reduced_class, &sums);
        }
        self.sums.clear();
        total
    }

    /// Sums the terms between the centre's class and the others. `reduced_class` excludes the
    /// centre, so the model's precomputed fills do not apply.
    #[inline(always)]
    fn sum_center_class_terms(
        &self,
        class: usize,
        reduced_class: &DegreeClassTotals,
        sums: &NeighborClassSums,
    ) -> f64 {
        let x_y = reduced_class.compute_weights(sums);
        let mut totals = [0.0; 2];
        for other in &self.factors[PADDING_LEN..self.factor_count] {
            let arcs = self.model.count_arcs_between(class, other.class);
            let pairs = clamp_denominator(
                reduced_class.node_count * self.model.classes[other.class].node_count,
            );
            let NeighborClassSums { to, from, .. } = *self.sums.get_sums(other.class);
            for direction in 0..2 {
                let fill = (arcs[direction] - [to, from][direction]) / pairs;
                totals[direction] += compute_pair_term(
                    fill,
                    x_y[direction] * other.y_x[direction],
                    sums.node_count * other.node_count,
                );
            }
        }
        totals[0] + totals[1]
    }
}
