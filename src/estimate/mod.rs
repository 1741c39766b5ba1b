//! Estimates from small samples of a graph whose nodes may have classes.
//!
//! Intervals are 95%. On a directed graph, a node's neighbours are both its lists together.

mod classes;
mod counts;
mod exact_counts;
#[cfg(feature = "planarity")]
pub(crate) mod planarity;
mod return_test;
pub(crate) mod returns;
pub(crate) mod size;
mod tours;
#[cfg(feature = "planarity")]
mod two_core;

use serde::Serialize;

#[cfg(feature = "cli")]
pub(crate) use classes::{CentralityIntervals, estimate_class_model};
pub use classes::{
    Class, ClassModel, DegreeDistribution, FitTest, ModelPlanarity, Probability, classes,
};
pub use counts::{Count, Counts};
#[cfg(feature = "planarity")]
pub use planarity::{Ball, Planarity, PlanarityVerdict, planarity};
pub use return_test::ReturnTest;
pub use returns::{Returns, returns};
pub use size::{Size, size};

use crate::NonExhaustive;
use crate::error::{Result, check_argument};
use crate::graph::Graph;
use crate::runtime::{DEFAULT_SEED, seeds};
use crate::stats::SampleSize;
use crate::stats::subsets::SubsetSampler;

/// The operation's name in memory errors.
const OPERATION_NAME: &str = "this estimate";

/// How to estimate. Each estimate ignores the options that are not its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The uniform seeds to draw.
    pub sample_size: SampleSize,
    /// Pass over the entire graph: for [`classes()`] instead of sampling, and for [`size()`] and
    /// [`returns()`] to find every true value, however large the graph.
    pub exact: bool,
    /// For [`classes()`]: the weight of the seeds against their neighbours; 1 is the seeds alone.
    pub beta: f64,
    /// For [`classes()`]: impute the pairs of classes for which the sample has no data.
    pub impute: bool,
    /// For [`classes()`]: the Katz centrality's α; by default 0.5 over the model's largest eigenvalue.
    pub katz_alpha: Option<f64>,
    /// For [`returns()`]: about how many steps all tours take together.
    pub steps: u64,
    /// The seed of the random draws.
    pub seed: u64,
    #[doc(hidden)]
    pub non_exhaustive: NonExhaustive,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            sample_size: SampleSize::Default,
            exact: false,
            beta: 0.5,
            impute: false,
            katz_alpha: None,
            steps: 200_000,
            seed: DEFAULT_SEED,
            non_exhaustive: NonExhaustive,
        }
    }
}

/// An estimate with its interval. What the sample cannot give is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimate.
    pub estimate: Option<f64>,
    /// The interval's lower bound.
    pub low: Option<f64>,
    /// Its upper bound.
    pub high: Option<f64>,
}

impl Estimate {
    fn new(estimate: f64, [low, high]: [f64; 2]) -> Self {
        let [estimate, low, high] =
            [estimate, low, high].map(|value| value.is_finite().then_some(value));
        Self { estimate, low, high }
    }

    fn from_exact(value: f64) -> Self {
        Self::new(value, [value; 2])
    }

    /// With an interval of ± `margin` around the logarithm.
    fn with_log_margin(estimate: f64, margin: f64) -> Self {
        Self::new(estimate, [estimate * libm::exp(-margin), estimate * libm::exp(margin)])
    }
}

impl Options {
    /// How many seeds to draw, given how many are drawn by default.
    fn resolve_seed_count(&self, graph: &Graph, default: u64) -> Result<u32> {
        let count = self.sample_size.resolve_size(graph.nodes(), || default)?;
        check_argument(
            count >= 2.min(graph.nodes()),
            format!("an estimate needs a sample of at least 2 nodes, not {}", count),
        )?;
        Ok(count)
    }

    /// Draws `count` uniform nodes, in ascending order.
    fn draw_seeds(&self, graph: &Graph, count: u32) -> Vec<u32> {
        SubsetSampler::sample_sorted(
            graph.nodes(),
            count,
            &mut seeds::create_random_stream(self.seed, "seeds", 0),
        )
    }
}

/// Returns a thread's memory for two nodes' neighbours, at five bytes each.
fn compute_neighbor_bytes(graph: &Graph) -> u64 {
    10 * graph.get_max_total_degree()
}
