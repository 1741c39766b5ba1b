//! The configuration model, with stubs matched by a computed permutation so that none is stored.

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ArcCountEstimate, ArcGenerator, Model, check_node_count, estimate_graph_size};
use crate::NonExhaustive;
use crate::convert::Rows;
use crate::error::{Result, check_argument};
use crate::graph::Graph;
use crate::message::{Setting, message};
use crate::runtime::Job;
use crate::runtime::seeds::{self, Random};
use crate::stats::permutation::FeistelPermutation;
use crate::stats::random::sample_positive_unit;
use crate::stats::ranges::ConsecutiveRanges;

/// A configuration model: power-law degrees, matched at random. Loops and repeats are dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Configuration {
    /// The number of nodes
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().nodes))]
    pub nodes: u64,
    /// The power law's exponent, above 1: P(degree ≥ d) is (d / min degree)^(1 − exponent)
    #[cfg_attr(feature = "cli", arg(long, value_name = "G", default_value_t = Self::default().exponent))]
    pub exponent: f64,
    /// The minimum in- and out-degree
    #[cfg_attr(feature = "cli", arg(long, value_name = "D", default_value_t = Self::default().min_degree))]
    pub min_degree: u64,
    /// Give each node equal in- and out-degrees instead of independent ones
    #[cfg_attr(feature = "cli", arg(long))]
    pub correlated: bool,
    /// Draw undirected edges
    #[cfg_attr(feature = "cli", arg(long))]
    pub undirected: bool,
    #[doc(hidden)]
    #[serde(skip)]
    #[cfg_attr(feature = "cli", arg(skip))]
    pub non_exhaustive: NonExhaustive,
}

impl Default for Configuration {
    fn default() -> Self {
        Self {
            nodes: 7000,
            exponent: 3.5,
            min_degree: 1,
            correlated: false,
            undirected: false,
            non_exhaustive: NonExhaustive,
        }
    }
}

impl Model for Configuration {
    fn generate(&self, path: Option<&Path>, seed: u64, job: &Job) -> Result<Graph> {
        check_node_count(self.nodes)?;
        check_argument(
            self.exponent > 1.0,
            message![Setting::EXPONENT, format!(" must be above 1, not {:?}", self.exponent)],
        )?;
        check_argument(
            (1..self.nodes).contains(&self.min_degree),
            message![
                Setting::MIN_DEGREE,
                " must be at least 1 and below ",
                Setting::NODES,
                format!(" ({}), not {}", self.nodes, self.min_degree)
            ],
        )?;
        let stub_bytes = ConsecutiveRanges::BYTES_PER_RANGE * self.nodes;
        estimate_graph_size(self.nodes, 0).check_available_memory(stub_bytes, job)?;
        let _stub_memory = job.reserve_memory(stub_bytes, "the degrees")?;
        let mut random = seeds::create_random_stream(seed, "degrees", 0);
        let min_degree = self.min_degree as f64;
        let power = -1.0 / (self.exponent - 1.0);
        let degrees = (0..self.nodes).map(|_| {
            ((min_degree * libm::pow(sample_positive_unit(&mut random), power)) as u64)
                .min(self.nodes - 1)
        });
        let stubs = ConsecutiveRanges::new(degrees);
        let matching = FeistelPermutation::new(stubs.get_total_size(), &mut random);
        // In-degrees are the same degrees in another order, so that the two totals agree.
        let in_degree_permutation =
            (!self.correlated).then(|| FeistelPermutation::new(self.nodes, &mut random));
        StubMatching { undirected: self.undirected, stubs, matching, in_degree_permutation }
            .write_graph(path, seed, job)
    }
}

struct StubMatching {
    undirected: bool,
    /// A range for each node, as long as its degree.
    stubs: ConsecutiveRanges,
    matching: FeistelPermutation,
    /// Which node has each node's out-degree as its in-degree; `None` if it is the node itself.
    in_degree_permutation: Option<FeistelPermutation>,
}

impl ArcGenerator for StubMatching {
    fn get_node_count(&self) -> u32 {
        self.stubs.len() as u32
    }

    fn estimate_mean_degree(&self) -> f64 {
        self.stubs.get_total_size() as f64 / self.stubs.len() as f64
    }

    fn get_name(&self) -> &'static str {
        "cm"
    }

    fn is_undirected(&self) -> bool {
        self.undirected
    }

    fn estimate_arc_count(&self) -> ArcCountEstimate {
        let hint = message!["a larger ", Setting::EXPONENT, " or fewer ", Setting::NODES];
        ArcCountEstimate { count: self.stubs.get_total_size() as f64, may_repeat: true, hint }
    }

    fn generate_arcs(&self, nodes: Range<u32>, _: &mut Random, rows: &mut Rows<'_>) -> Result<()> {
        const BATCH_LEN: usize = 256;
        let Range { start: mut first, mut end } =
            self.stubs.get_span(nodes.start as usize..nodes.end as usize);
        if self.undirected {
            // Stubs pair up in the permuted order. If their total is odd, one is left over.
            first -= first % 2;
            end -= end % 2;
        }
        let mut partners = Vec::with_capacity(BATCH_LEN);
        for start in (first..end).step_by(BATCH_LEN) {
            partners.clear();
            partners
                .extend((start..end).take(BATCH_LEN).map(|stub| self.matching.permute_index(stub)));
            self.stubs.replace_with_indices(&mut partners);
            if self.undirected {
                partners
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .try_for_each(|pair| rows.add_numeric_arc(pair[0] as u32, pair[1] as u32))?;
                continue;
            }
            for (stub, &partner) in (start..).zip(&partners) {
                let target = self
                    .in_degree_permutation
                    .map_or(partner, |order| order.permute_index(partner));
                rows.add_numeric_arc(self.stubs.find_index(stub) as u32, target as u32)?;
            }
        }
        Ok(())
    }
}
