//! The log posterior of a degree-corrected planted partition, which has no resolution parameter.
//!
//! A link stays in its community with odds `odds`, and otherwise goes to any node, in proportion to
//! degree. The partition has Ewens's prior with parameter α. Of m links, let a community have m_c
//! inside, the summed degree vol_c and n_c nodes. Its term is then
//! m_c · ln(1 + odds · 2m / vol_c) + lnΓ(n_c) + ln α. Directions are ignored.

use super::group_sums::{GroupSums, NodeSizes, get_size};
use super::objective::Objective;
use super::rows::NodeRow;
use super::volume::to_float;

/// The fitted fraction of links that stay inside is kept within this range.
const INTERNAL_FRACTION_RANGE: [f64; 2] = [0.01, 0.99];
const EM_ITERATION_COUNT: usize = 30;
/// For deciding when moving stops, this many nats a link correspond to a modularity of 1.
const NATS_PER_MODULARITY: f64 = 5.0;

/// The model's parameters.
#[derive(Clone, Copy, Debug)]
pub(super) struct ModelParameters {
    odds: f64,
    alpha: f64,
    /// The mean arcs of a link: 2 if all are mutual. A mutual pair is one observation, not two.
    arcs_per_link: f64,
}

impl ModelParameters {
    /// Returns the parameters for starting from singletons, to which none can be fitted.
    pub fn create_initial(node_count: u64, arcs_per_link: f64) -> Self {
        Self { odds: 1.0, alpha: (node_count.max(1) as f64).sqrt(), arcs_per_link }
    }

    /// Returns the parameters that are most likely for these `communities`, by expectation maximisation.
    pub fn refit_to(self, communities: &[GroupSums]) -> Self {
        let total = sum_all(communities);
        let total_volume = to_float(total.volume.max(1));
        let node_count = f64::from(total.size.max(1));
        let community_count =
            communities.iter().filter(|sums| sums.volume > 0).count().max(1) as f64;
        let mut fitted = Self { odds: 1.0, alpha: 1.0, ..self };
        for _ in 0..EM_ITERATION_COUNT {
            let scale = fitted.odds * total_volume;
            let get_planted_volume = |sums: &GroupSums| {
                to_float(sums.internal_volume) * scale / (scale + to_float(sums.volume))
            };
            let planted_volume: f64 = communities.iter().map(get_planted_volume).sum();
            let [min_fraction, max_fraction] = INTERNAL_FRACTION_RANGE;
            let fraction = (planted_volume / total_volume).clamp(min_fraction, max_fraction);
            fitted.odds = fraction / (1.0 - fraction);
            fitted.alpha = node_count.min(community_count / libm::log1p(node_count / fitted.alpha));
        }
        fitted
    }

    /// Returns the nats a link that `communities` save over the configuration model.
    pub fn compute_gain_per_link(self, communities: &[GroupSums]) -> f64 {
        let posterior = LogPosterior::new(self, communities, None);
        let term_sum: f64 = communities.iter().map(|&sums| posterior.compute_term(sums)).sum();
        let node_count = f64::from(sum_all(communities).size);
        let prior_normalizer = libm::lgamma(node_count + self.alpha) - libm::lgamma(self.alpha);
        (term_sum - prior_normalizer) / posterior.link_count - libm::log1p(self.odds)
    }
}

/// Isolated nodes are left out, so that they change no parameter.
fn sum_all(communities: &[GroupSums]) -> GroupSums {
    let mut total = GroupSums::default();
    communities.iter().filter(|sums| sums.volume > 0).for_each(|&sums| total += sums);
    total
}

/// The log posterior on one level, with fixed parameters.
pub(super) struct LogPosterior<'a> {
    /// The odds times the total volume.
    scale: f64,
    ln_alpha: f64,
    ln_node_count: f64,
    /// The links that one unit of volume stands for.
    links_per_volume: f64,
    link_count: f64,
    sizes: NodeSizes<'a>,
}

/// A node that may join a community.
#[derive(Clone, Copy)]
pub(super) struct PreparedNode {
    sums: GroupSums,
    /// Its term as a community of its own.
    term: f64,
    /// The gain is at most `max_gain_per_weight` × weight + `max_unlinked_gain`.
    max_gain_per_weight: f64,
    max_unlinked_gain: f64,
}

impl<'a> LogPosterior<'a> {
    /// Creates the objective for a level that is partitioned into `communities`.
    pub fn new(
        parameters: ModelParameters,
        communities: &[GroupSums],
        sizes: NodeSizes<'a>,
    ) -> Self {
        let total = sum_all(communities);
        let total_volume = to_float(total.volume.max(1));
        let links_per_volume = 0.5 / parameters.arcs_per_link;
        Self {
            scale: parameters.odds * total_volume,
            ln_alpha: libm::log(parameters.alpha),
            ln_node_count: libm::log(total.size.max(1).into()),
            links_per_volume,
            link_count: links_per_volume * total_volume,
            sizes,
        }
    }

    /// Returns a community's term; 0 if it has no links.
    pub fn compute_term(&self, sums: GroupSums) -> f64 {
        if sums.volume == 0 {
            return 0.0;
        }
        self.compute_link_term(sums) + compute_ln_gamma(sums.size) + self.ln_alpha
    }

    #[inline(always)]
    fn compute_link_term(&self, sums: GroupSums) -> f64 {
        if sums.internal_volume == 0 {
            return 0.0;
        }
        let link_count = self.links_per_volume * to_float(sums.internal_volume);
        link_count * libm::log(1.0 + self.scale / to_float(sums.volume))
    }
}

impl Objective for LogPosterior<'_> {
    type Sums = GroupSums;
    type Node = PreparedNode;

    #[inline(always)]
    fn sum_node(&self, row: &NodeRow<'_>, row_weight: u64) -> GroupSums {
        GroupSums::new(row.volume.get_total(), row_weight, get_size(self.sizes, row.node))
    }

    #[inline(always)]
    fn prepare_node(&self, sums: GroupSums) -> PreparedNode {
        let prior_term = compute_ln_gamma(sums.size.max(1)) + self.ln_alpha;
        let max_link_value = bound_ln(1.0 + self.scale / to_float(sums.volume.max(1)));
        PreparedNode {
            sums,
            term: self.compute_link_term(sums) + prior_term,
            max_gain_per_weight: 2.0 * self.links_per_volume * max_link_value,
            max_unlinked_gain: f64::from(sums.size) * self.ln_node_count - prior_term,
        }
    }

    #[inline(always)]
    fn bound_gain(&self, node: PreparedNode, weight: u64) -> f64 {
        node.max_gain_per_weight * to_float(weight) + node.max_unlinked_gain
    }

    #[inline(always)]
    fn compute_gain(
        &self,
        node: PreparedNode,
        community: GroupSums,
        weight: u64,
        min_gain: f64,
    ) -> f64 {
        if community.volume == 0 || community.size == 0 {
            return 0.0;
        }
        let volume = to_float(community.volume);
        let scale_per_volume = self.scale / (volume + to_float(node.sums.volume));
        // Every link that is inside already loses this fraction of its likelihood ratio.
        let dilution = scale_per_volume * to_float(node.sums.volume) / (volume + self.scale);
        let new_links = self.links_per_volume * to_float(node.sums.internal_volume + 2 * weight);
        let old_links = self.links_per_volume * to_float(community.internal_volume);
        let size = community.size + node.sums.size;

        // Most candidates fail this bound, which needs no logarithm.
        let link_gain =
            2.0 * self.links_per_volume * to_float(weight) * bound_ln(1.0 + scale_per_volume);
        let merge_gain = if node.sums.size == 1 && node.sums.internal_volume == 0 {
            bound_ln(community.size.into())
        } else {
            let node_dilution =
                scale_per_volume * volume / (to_float(node.sums.volume) + self.scale);
            let node_links = self.links_per_volume * to_float(node.sums.internal_volume);
            let min_size = f64::from(community.size.min(node.sums.size));
            // By Stirling's formula, this exceeds lnΓ of the sum less lnΓ of each size.
            min_size * (bound_ln(f64::from(size) / min_size) + 1.0) + 0.5 * bound_ln(min_size)
                - node_links * node_dilution
        };
        let max_gain = link_gain + merge_gain - old_links * dilution - self.ln_alpha;
        if max_gain < min_gain {
            return max_gain;
        }
        let prior_gain = match node.sums.size {
            1 => libm::log(community.size.into()),
            _ => compute_ln_gamma(size) - compute_ln_gamma(community.size),
        };
        let dilution_loss =
            if old_links > 0.0 { old_links * libm::log(1.0 - dilution) } else { 0.0 };
        new_links * libm::log(1.0 + scale_per_volume) + dilution_loss + prior_gain - node.term
    }

    fn get_gain_scale(&self) -> f64 {
        NATS_PER_MODULARITY * self.link_count
    }

    #[inline(always)]
    fn add_node(mut community: GroupSums, node: GroupSums, weight: u64) -> GroupSums {
        community += node;
        community.internal_volume = community.volume.min(community.internal_volume + 2 * weight);
        community
    }

    #[inline(always)]
    fn remove_node(community: GroupSums, node: GroupSums, weight: u64) -> GroupSums {
        let volume = community.volume.saturating_sub(node.volume);
        let removed_volume = node.internal_volume + 2 * weight;
        GroupSums {
            volume,
            internal_volume: volume.min(community.internal_volume.saturating_sub(removed_volume)),
            size: community.size.saturating_sub(node.size),
        }
    }

    #[inline(always)]
    fn is_empty(community: GroupSums) -> bool {
        community.size == 0
    }
}

/// Returns lnΓ(`count`), for `count` ≥ 1. Stirling's series is exact to 1e-5 from 3 on.
#[inline(always)]
fn compute_ln_gamma(count: u32) -> f64 {
    const HALF_LN_TAU: f64 = 0.918_938_533_204_672_7;
    if count <= 2 {
        return 0.0;
    }
    let x = f64::from(count);
    (x - 0.5) * libm::log(x) - x + HALF_LN_TAU + (1.0 / 12.0 - 1.0 / (360.0 * x * x)) / x
}

/// Returns an upper bound on ln(`x`) that is at most 0.06 too high. The bits of a float are a
/// piecewise linear approximation of its binary logarithm.
#[inline(always)]
fn bound_ln(x: f64) -> f64 {
    const MAX_ERROR: f64 = 0.0861;
    const MANTISSA_UNIT: f64 = f64::EPSILON;
    const EXPONENT_BIAS: f64 = 1023.0;
    (to_float(x.to_bits()) * MANTISSA_UNIT - EXPONENT_BIAS + MAX_ERROR) * std::f64::consts::LN_2
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn generate_sums() -> impl Strategy<Value = GroupSums> {
        (1_u32..5000, 1_u64..200, 0.0..0.5).prop_map(|(size, mean_volume, internal_fraction)| {
            let volume = u64::from(size) * mean_volume;
            GroupSums { volume, internal_volume: (volume as f64 * internal_fraction) as u64, size }
        })
    }

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(512))]

        #[test]
        fn computes_gain_as_difference_of_terms_within_both_bounds(
            node in prop_oneof![generate_sums(), (1_u64..900).prop_map(|volume| GroupSums::new(volume, volume, 1))],
            community in generate_sums(),
            linked_fraction in 0.0..0.5,
            odds in 0.01..99.0,
        ) {
            let weight = (node.volume.min(community.volume) as f64 * linked_fraction) as u64;
            let parameters = ModelParameters { odds, alpha: 30.0, arcs_per_link: 1.3 };
            let others = GroupSums::new(1 << 20, 1 << 19, 20_000);
            let posterior = LogPosterior::new(parameters, &[node, community, others], None);
            let compute_term = |sums: GroupSums| {
                let link_value = libm::log1p(posterior.scale / sums.volume as f64);
                sums.internal_volume as f64 / 2.6 * link_value + libm::lgamma(sums.size.into()) + libm::log(30.0)
            };
            let expected = compute_term(LogPosterior::add_node(community, node, weight))
                - compute_term(community)
                - compute_term(node);

            let node = posterior.prepare_node(node);
            let actual = posterior.compute_gain(node, community, weight, expected - 0.001);
            prop_assert!((actual - expected).abs() < 1e-4, "{actual} is not {expected}");
            prop_assert!(posterior.bound_gain(node, weight) >= expected - 1e-4);
        }
    }
}
