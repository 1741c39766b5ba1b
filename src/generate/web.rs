//! A graph shaped like Wikipedia's links, for benchmarks that need no outside file.

use std::f64::consts::GOLDEN_RATIO;
use std::ops::Range;
use std::path::Path;

use rand::RngExt;
use rand_distr::StandardNormal;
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
use crate::stats::ranges::ConsecutiveRanges;

/// A web-like graph: skewed degrees, communities of skewed sizes, and hubs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    /// The number of nodes
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().nodes))]
    pub nodes: u64,
    /// The mean number of links drawn for a page. Some repeat, and some are returned
    #[cfg_attr(feature = "cli", arg(long, value_name = "D", default_value_t = Self::default().links))]
    pub links: f64,
    #[doc(hidden)]
    #[serde(skip)]
    #[cfg_attr(feature = "cli", arg(skip))]
    pub non_exhaustive: NonExhaustive,
}

impl Default for Web {
    fn default() -> Self {
        Self { nodes: 1_791_489, links: 19.0, non_exhaustive: NonExhaustive }
    }
}

/// The fractions of a page's links that stay in its community and that go to its topics' hubs. The
/// remainder go to any page, weighted by popularity.
const LOCAL_LINK_FRACTION: f64 = 0.55;
const TOPIC_LINK_FRACTION: f64 = 0.27;
/// The fraction of local links that are reciprocated.
const RECIPROCAL_FRACTION: f64 = 0.25;
/// The hubs that each community has as its topics.
const TOPIC_COUNT: usize = 8;
/// The sizes of communities follow a power law between these bounds.
const MIN_COMMUNITY_SIZE: u64 = 20;
const MAX_COMMUNITY_SIZE: u64 = 20_000;
const COMMUNITY_TAIL_INDEX: f64 = 1.6;
/// How much [`draw_skewed_rank`] favours low ranks in each kind of choice.
const HUB_POPULARITY_SKEW: i32 = 5;
const GLOBAL_LINK_SKEW: i32 = 3;
const LOCAL_LINK_SKEW: i32 = 3;
const TOPIC_SKEW: i32 = 2;
/// The standard deviation of the logarithm of a page's length.
const LOG_LENGTH_STD_DEV: f64 = 0.9;
/// As in a crawl, only this many pages in a row keep consecutive ids.
const RUN_PAGES: u64 = 8;

impl Model for Web {
    fn generate(&self, path: Option<&Path>, seed: u64, job: &Job) -> Result<Graph> {
        check_node_count(self.nodes)?;
        check_argument(
            self.links >= 1.0 && self.links <= 1e6,
            message![Setting::LINKS, format!(" must be from 1 to 1,000,000, not {:?}", self.links)],
        )?;
        let community_bytes = ConsecutiveRanges::BYTES_PER_RANGE * self.nodes / MIN_COMMUNITY_SIZE;
        estimate_graph_size(self.nodes, 0).check_available_memory(community_bytes, job)?;
        let _community_memory = job.reserve_memory(community_bytes, "the communities")?;
        // Evenly spread quantiles of a power law: drawn sizes would make two seeds' graphs unlike.
        let mut quantile = 0.0;
        let communities = ConsecutiveRanges::from_total(self.nodes, |_| {
            quantile = (quantile + GOLDEN_RATIO).fract();
            let size = MIN_COMMUNITY_SIZE as f64 * libm::pow(quantile, -1.0 / COMMUNITY_TAIL_INDEX);
            (size as u64).min(MAX_COMMUNITY_SIZE)
        });
        let mut random = seeds::create_random_stream(seed, "pages", 0);
        let by_popularity = FeistelPermutation::new(self.nodes, &mut random);
        let runs = FeistelPermutation::new(self.nodes / RUN_PAGES, &mut random);
        WebGraphGenerator { mean_link_count: self.links, seed, communities, by_popularity, runs }
            .write_graph(path, seed, job)
    }
}

struct WebGraphGenerator {
    mean_link_count: f64,
    seed: u64,
    communities: ConsecutiveRanges,
    /// The page of each rank, in descending order of popularity.
    by_popularity: FeistelPermutation,
    /// Where each run of pages lies among the ids.
    runs: FeistelPermutation,
}

/// A rank below `len`, the low ones far likelier.
#[inline]
fn draw_skewed_rank(len: u64, skew: i32, random: &mut Random) -> u64 {
    (len as f64 * random.random::<f64>().powi(skew)) as u64
}

impl WebGraphGenerator {
    #[inline]
    fn get_node_id(&self, page: u64) -> u32 {
        let is_in_full_run = page / RUN_PAGES < self.communities.get_total_size() / RUN_PAGES;
        (if is_in_full_run {
            self.runs.permute_index(page / RUN_PAGES) * RUN_PAGES + page % RUN_PAGES
        } else {
            page
        }) as u32
    }

    #[inline]
    fn draw_popular_page(&self, skew: i32, random: &mut Random) -> u32 {
        self.get_node_id(self.by_popularity.permute_index(draw_skewed_rank(
            self.communities.get_total_size(),
            skew,
            random,
        )))
    }
}

impl ArcGenerator for WebGraphGenerator {
    fn get_node_count(&self) -> u32 {
        self.communities.get_total_size() as u32
    }

    fn estimate_mean_degree(&self) -> f64 {
        self.mean_link_count
    }

    fn get_name(&self) -> &'static str {
        "web"
    }

    fn is_undirected(&self) -> bool {
        false
    }

    fn estimate_arc_count(&self) -> ArcCountEstimate {
        let nodes = f64::from(self.get_node_count());
        let hint = message!["fewer ", Setting::NODES, " or ", Setting::LINKS];
        ArcCountEstimate { count: nodes * self.mean_link_count.min(nodes), may_repeat: true, hint }
    }

    fn generate_arcs(
        &self,
        pages: Range<u32>,
        random: &mut Random,
        rows: &mut Rows<'_>,
    ) -> Result<()> {
        let mut members = 0..0;
        let mut topics = [0; TOPIC_COUNT];
        for page in pages.map(u64::from) {
            if !members.contains(&page) {
                let community = self.communities.find_index(page);
                let mut community_random =
                    seeds::create_random_stream(self.seed, "topics", community as u64);
                members = self.communities.get(community);
                topics = std::array::from_fn(|_| {
                    self.draw_popular_page(HUB_POPULARITY_SKEW, &mut community_random)
                });
            }
            let deviation: f64 = random.sample(StandardNormal);
            let length = libm::exp(LOG_LENGTH_STD_DEV * (deviation - LOG_LENGTH_STD_DEV / 2.0));
            let source = self.get_node_id(page);
            for _ in 0..((self.mean_link_count * length).round() as u64)
                .clamp(1, self.communities.get_total_size())
            {
                let kind: f64 = random.random();
                let target = if kind < LOCAL_LINK_FRACTION {
                    self.get_node_id(
                        members.start
                            + draw_skewed_rank(
                                members.end - members.start,
                                LOCAL_LINK_SKEW,
                                random,
                            ),
                    )
                } else if kind < LOCAL_LINK_FRACTION + TOPIC_LINK_FRACTION {
                    topics[draw_skewed_rank(TOPIC_COUNT as u64, TOPIC_SKEW, random) as usize]
                } else {
                    self.draw_popular_page(GLOBAL_LINK_SKEW, random)
                };
                rows.add_numeric_arc(source, target)?;
                if kind < LOCAL_LINK_FRACTION * RECIPROCAL_FRACTION {
                    rows.add_numeric_arc(target, source)?;
                }
            }
        }
        Ok(())
    }
}
