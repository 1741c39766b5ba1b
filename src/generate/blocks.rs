//! Models in which an arc's probability depends only on the blocks of its endpoints.

use std::ops::Range;
use std::path::Path;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{
    ArcCountEstimate, ArcGenerator, Model, check_node_count, compute_class_count,
    estimate_graph_size,
};
use crate::NonExhaustive;
use crate::convert::Rows;
use crate::error::{Result, check_argument};
use crate::graph::Graph;
use crate::message::{Message, Setting, message};
use crate::runtime::Job;
use crate::runtime::seeds::{self, Random};
use crate::stats::random::BernoulliSampler;
use crate::stats::ranges::ConsecutiveRanges;

/// Erdős–Rényi: every arc has the same probability.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct ErdosRenyi {
    /// The number of nodes
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().nodes))]
    pub nodes: u64,
    /// The probability of each arc
    #[cfg_attr(feature = "cli", arg(long, default_value_t = Self::default().p))]
    pub p: f64,
    /// The mean out-degree, instead of the probability
    #[cfg_attr(feature = "cli", arg(long, value_name = "D", conflicts_with = "p"))]
    pub mean_degree: Option<f64>,
    /// Draw undirected edges
    #[cfg_attr(feature = "cli", arg(long))]
    pub undirected: bool,
    #[doc(hidden)]
    #[serde(skip)]
    #[cfg_attr(feature = "cli", arg(skip))]
    pub non_exhaustive: NonExhaustive,
}

impl Default for ErdosRenyi {
    fn default() -> Self {
        Self {
            nodes: 7000,
            p: 0.333,
            mean_degree: None,
            undirected: false,
            non_exhaustive: NonExhaustive,
        }
    }
}

/// A stochastic block model: arcs are likelier within blocks, which become the nodes' classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct BlockModel {
    /// The number of nodes
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().nodes))]
    pub nodes: u64,
    /// The minimum nodes in a block
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().min_block))]
    pub min_block: u64,
    /// The maximum nodes in a block
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().max_block))]
    pub max_block: u64,
    /// The arc probability within a block
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", default_value_t = Self::default().p_in))]
    pub p_in: f64,
    /// The arc probability between blocks
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", default_value_t = Self::default().p_out))]
    pub p_out: f64,
    /// Draw undirected edges
    #[cfg_attr(feature = "cli", arg(long))]
    pub undirected: bool,
    #[doc(hidden)]
    #[serde(skip)]
    #[cfg_attr(feature = "cli", arg(skip))]
    pub non_exhaustive: NonExhaustive,
}

impl Default for BlockModel {
    fn default() -> Self {
        Self {
            nodes: 6910,
            min_block: 80,
            max_block: 120,
            p_in: 0.75,
            p_out: 0.3,
            undirected: false,
            non_exhaustive: NonExhaustive,
        }
    }
}

fn check_probability(p: f64, parameter_name: impl Into<Message>) -> Result<f64> {
    check_argument(
        (0.0..=1.0).contains(&p),
        message![parameter_name, format!(" must lie from 0 to 1, not {p:?}")],
    )
    .map(|()| p)
}

impl Model for ErdosRenyi {
    fn generate(&self, path: Option<&Path>, seed: u64, job: &Job) -> Result<Graph> {
        let other_node_count = f64::from(check_node_count(self.nodes)? - 1).max(1.0);
        let p = match self.mean_degree {
            Some(degree) => check_probability(
                degree / other_node_count,
                message![Setting::MEAN_DEGREE, " over the other nodes"],
            )?,
            None => check_probability(self.p, Setting::P)?,
        };
        let blocks = ConsecutiveRanges::new([self.nodes].into_iter());
        PlantedPartition {
            name: "er",
            blocks,
            p_in: p,
            p_out: 0.0,
            undirected: self.undirected,
            class_count: 0,
            hint: message!["a smaller ", Setting::P, " or ", Setting::MEAN_DEGREE],
        }
        .write_graph(path, seed, job)
    }
}

impl Model for BlockModel {
    fn generate(&self, path: Option<&Path>, seed: u64, job: &Job) -> Result<Graph> {
        let &Self { nodes, min_block, max_block, undirected, .. } = self;
        let p_in = check_probability(self.p_in, Setting::P_IN)?;
        let p_out = check_probability(self.p_out, Setting::P_OUT)?;
        check_node_count(nodes)?;
        check_argument(
            (1..=max_block).contains(&min_block),
            message![Setting::MIN_BLOCK, " must be from 1 to ", Setting::MAX_BLOCK],
        )?;
        let block_bytes = ConsecutiveRanges::BYTES_PER_RANGE * (nodes / min_block);
        // A memory error must include the classes, whose number is not drawn yet. A 1% margin
        // covers the variance.
        let expected_block_count = nodes / min_block.midpoint(max_block) * 101 / 100;
        let adjust_error = |error| {
            let full_check = estimate_graph_size(nodes, compute_class_count(expected_block_count))
                .check_available_memory(block_bytes, job);
            full_check.err().unwrap_or(error)
        };
        let _block_memory = job.reserve_memory(block_bytes, "the blocks").map_err(adjust_error)?;
        let mut random = seeds::create_random_stream(seed, "blocks", 0);
        let blocks = ConsecutiveRanges::from_total(nodes, |remaining_nodes| {
            const MAX_ATTEMPTS: usize = 200;
            // A size is taken only if the nodes after it can be split into blocks of allowed sizes.
            let can_split =
                |node_count: u64| node_count.div_ceil(max_block) <= node_count / min_block;
            let sizes = std::iter::repeat_with(|| {
                random.random_range(min_block..=max_block.min(remaining_nodes.max(min_block)))
            });
            let valid_size = sizes
                .take(MAX_ATTEMPTS)
                .find(|&size| size <= remaining_nodes && can_split(remaining_nodes - size));
            valid_size.unwrap_or(max_block)
        });
        let class_count = compute_class_count(blocks.len() as u64);
        let hint = message!["a smaller ", Setting::P_OUT, " or ", Setting::P_IN];
        PlantedPartition { name: "sbm", blocks, p_in, p_out, undirected, class_count, hint }
            .write_graph(path, seed, job)
    }
}

struct PlantedPartition {
    name: &'static str,
    blocks: ConsecutiveRanges,
    p_in: f64,
    p_out: f64,
    undirected: bool,
    class_count: u64,
    hint: Message,
}

impl ArcGenerator for PlantedPartition {
    fn get_node_count(&self) -> u32 {
        self.blocks.get_total_size() as u32
    }

    fn estimate_mean_degree(&self) -> f64 {
        f64::from(self.get_node_count()) * (self.p_out + self.p_in / self.blocks.len() as f64)
    }

    fn get_name(&self) -> &'static str {
        self.name
    }

    fn is_undirected(&self) -> bool {
        self.undirected
    }

    fn estimate_arc_count(&self) -> ArcCountEstimate {
        let pairs_among = |nodes: u64| (nodes * (nodes - 1)) as f64;
        let blocks = (0..self.blocks.len()).map(|block| self.blocks.get(block));
        let within: f64 = blocks.map(|block| pairs_among(block.end - block.start)).sum();
        let between = pairs_among(self.blocks.get_total_size()) - within;
        let arcs = within * self.p_in + between * self.p_out;
        ArcCountEstimate { count: arcs, may_repeat: false, hint: self.hint.clone() }
    }

    fn get_class_count(&self) -> u64 {
        self.class_count
    }

    fn get_class(&self, node: u32) -> Option<u32> {
        (self.class_count > 0).then(|| self.blocks.find_index(node.into()) as u32)
    }

    fn generate_arcs(
        &self,
        nodes: Range<u32>,
        random: &mut Random,
        rows: &mut Rows<'_>,
    ) -> Result<()> {
        let inside = BernoulliSampler::new(self.p_in);
        let outside = BernoulliSampler::new(self.p_out);
        for source in nodes {
            let source_id = u64::from(source);
            let block = self.blocks.get(self.blocks.find_index(source_id));
            let lower_targets = [(outside, 0..block.start), (inside, block.start..source_id)];
            let higher_targets = [
                (inside, source_id + 1..block.end),
                (outside, block.end..self.blocks.get_total_size()),
            ];
            // An undirected edge is drawn only from its lower endpoint.
            for (coin, targets) in
                lower_targets.into_iter().filter(|_| !self.undirected).chain(higher_targets)
            {
                coin.for_each_success(targets, random, |target| {
                    rows.add_numeric_arc(source, target as u32)
                })?;
            }
        }
        Ok(())
    }
}
