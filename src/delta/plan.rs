//! The nodes that each rep samples. Reps are never stored: they are regenerated from the seed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Settings;
use crate::NonExhaustive;
use crate::density::Neighbors;
use crate::error::{Result, check_argument};
use crate::graph::{Graph, NodeSet};
use crate::link_prediction::{DEFAULT_PAIRS, MAX_PAIRS};
use crate::message::{Setting, message};
use crate::runtime::{DEFAULT_SEED, Job, WorkerPool, seeds};
use crate::stats::SampleSize;
use crate::stats::subsets::SubsetSampler;
use crate::util::bit_set::BitSet;
use crate::util::text::format_thousands;

pub(super) const MAX_REPS: u32 = 1_000_000;

/// How to test a graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Independent samples to draw and test. The verdict comes from all their nodes together.
    pub reps: u32,
    /// The nodes in each sample. By default 1% of them, at least 1,000, and more in a sparse graph.
    pub sample_size: SampleSize,
    /// Which nodes make up a neighbourhood.
    pub neighbors: Neighbors,
    /// The significance level of the two density tests.
    pub alpha: f64,
    /// The random seed. Results do not depend on the thread count or the memory cap.
    pub seed: u64,
    /// The number of link pairs that the hidden-link test hides. 0 skips that test.
    pub pairs: u32,
    /// In a comparison, the minimum relative difference between the excess densities.
    pub min_change: f64,
    #[doc(hidden)]
    pub non_exhaustive: NonExhaustive,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            reps: 1,
            sample_size: SampleSize::Default,
            neighbors: Neighbors::All,
            alpha: 0.05,
            seed: DEFAULT_SEED,
            pairs: DEFAULT_PAIRS,
            min_change: 0.05,
            non_exhaustive: NonExhaustive,
        }
    }
}

impl Options {
    /// Returns an error if an option is out of range for every graph.
    pub fn check(&self) -> Result<()> {
        check_argument(
            (1..=MAX_REPS).contains(&self.reps),
            message![
                Setting::REPS,
                " must be from 1 to ",
                format_thousands(MAX_REPS.into()),
                format!(", but is {}", self.reps)
            ],
        )?;
        check_argument(
            self.alpha > 0.0 && self.alpha < 1.0,
            message![
                Setting::ALPHA,
                format!(" must be above 0 and below 1, but is {}", self.alpha)
            ],
        )?;
        check_argument(
            self.pairs <= MAX_PAIRS,
            message![
                Setting::PAIRS,
                " must be at most ",
                format_thousands(MAX_PAIRS.into()),
                format!(", but is {}", self.pairs)
            ],
        )?;
        check_min_change(self.min_change)?;
        self.sample_size.resolve_size(1, || 1).map(drop)
    }

    pub(super) fn resolve_settings(
        &self,
        graph: &Graph,
        default_sample_size: u64,
    ) -> Result<Settings> {
        self.check()?;
        let sample_size = self.sample_size.resolve_size(graph.nodes(), || default_sample_size)?;
        let fraction = if let SampleSize::Fraction(fraction) = self.sample_size {
            Some(fraction)
        } else {
            None
        };
        Ok(Settings {
            neighbors: self.neighbors,
            sample_size,
            fraction,
            reps: self.reps,
            alpha: self.alpha,
            seed: self.seed,
            pairs: self.pairs,
        })
    }
}

pub(super) fn check_min_change(min_change: f64) -> Result<()> {
    check_argument(
        (0.0..1.0).contains(&min_change),
        message![
            Setting::MIN_CHANGE,
            format!(" must be at least 0 and below 1, but is {}", min_change)
        ],
    )
}

/// Returns the paper's 1% of the nodes, but at least enough to find a rare clique, and to contain
/// `MIN_EXPECTED_TRIANGLES` triangles in a random graph.
pub(super) fn compute_default_sample_size(graph: &Graph) -> u64 {
    const MIN_SAMPLE_SIZE: u64 = 1000;
    const MIN_EXPECTED_TRIANGLES: f64 = 20.0;
    let node_count = graph.header.node_count;
    let mean_neighbors = graph.count_neighbor_pairs() as f64 / node_count as f64;
    // In a random graph, a node with d neighbours is in about d³ / 2n triangles.
    let size_for_triangles = 2.0 * MIN_EXPECTED_TRIANGLES * node_count as f64
        / (mean_neighbors * mean_neighbors * mean_neighbors);
    (node_count / 100).max(MIN_SAMPLE_SIZE).max(size_for_triangles as u64)
}

/// The reps of one run on one graph.
#[derive(Clone, Copy)]
pub(super) struct SamplingPlan {
    pub node_count: u32,
    pub sample_size: u32,
    pub rep_count: u32,
    pub seed: u64,
    /// The label of the random stream, so that two compared graphs are sampled independently.
    pub stream_label: &'static str,
}

impl SamplingPlan {
    pub fn new(graph: &Graph, settings: &Settings, stream_label: &'static str) -> Self {
        Self {
            node_count: graph.nodes(),
            sample_size: settings.sample_size,
            rep_count: settings.reps,
            seed: settings.seed,
            stream_label,
        }
    }

    /// Returns the expected number of distinct nodes in all reps.
    pub fn estimate_distinct_nodes(&self) -> u64 {
        let miss_probability = libm::pow(
            1.0 - f64::from(self.sample_size) / f64::from(self.node_count),
            self.rep_count.into(),
        );
        (f64::from(self.node_count) * (1.0 - miss_probability)).round() as u64
    }

    pub fn is_census(&self) -> bool {
        self.sample_size == self.node_count
    }

    /// Returns the number of distinct nodes to plan memory for in each of `shard_count` shards:
    /// slightly above the mean.
    pub fn estimate_max_shard_nodes(&self, shard_count: u32) -> u64 {
        const STANDARD_DEVIATIONS: u64 = 6;
        let expected_count = self.estimate_distinct_nodes();
        let max_count =
            (u64::from(self.sample_size) * u64::from(self.rep_count)).min(self.node_count.into());
        // A shard with few hubs may get a quarter more nodes than the mean.
        let imbalance_margin =
            if shard_count > 1 { expected_count / u64::from(shard_count) / 4 } else { 0 };
        ((expected_count + STANDARD_DEVIATIONS * expected_count.isqrt()) / u64::from(shard_count)
            + imbalance_margin)
            .min(max_count)
    }

    /// Returns the memory that one sampling thread uses.
    pub fn estimate_sampler_bytes(&self) -> u64 {
        u64::from(self.node_count) / 3 + 32_768
    }

    /// Returns the distinct nodes of all reps.
    pub fn sample_union(&self, job: &Job) -> Result<NodeSet> {
        if self.is_census() {
            return Ok(NodeSet::with_all_nodes(self.node_count));
        }
        let mut workers = WorkerPool::reserve_workers(
            self.estimate_sampler_bytes(),
            "drawing samples",
            || (SubsetSampler::default(), BitSet::new(self.node_count.into())),
            job,
        )?;
        job.start_stage("Drawing samples", self.rep_count.into());
        // Large reps soon cover every node, after which the remaining reps are skipped.
        const REPS_PER_CHECK: u32 = 8;
        let may_cover_graph = self.estimate_distinct_nodes() == u64::from(self.node_count);
        let is_full = AtomicBool::new(false);
        let reps = (0..self.rep_count).take_while(|_| !is_full.load(Relaxed));
        workers.for_each_item(reps, |(sampler, union), rep| {
            self.sample_rep(rep, sampler, |nodes| {
                nodes.iter().for_each(|&node| union.insert(node))
            });
            if may_cover_graph
                && rep % REPS_PER_CHECK == 0
                && union.count_members() == u64::from(self.node_count)
            {
                is_full.store(true, Relaxed);
            }
            job.advance_progress(1);
            Ok(())
        })?;
        Ok(NodeSet::from_union(
            workers.into_states().into_iter().map(|(_, union)| union.into_words()),
        ))
    }

    /// Calls `visit` with each batch of the nodes of `rep`.
    #[inline]
    pub fn sample_rep(&self, rep: u32, sampler: &mut SubsetSampler, visit: impl FnMut(&[u32])) {
        sampler.sample_subset(
            self.node_count,
            self.sample_size,
            &mut seeds::create_random_stream(self.seed, self.stream_label, rep.into()),
            visit,
        );
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashMap};

    use super::*;

    fn collect_rep_nodes(
        plan: &SamplingPlan,
        rep: u32,
        sampler: &mut SubsetSampler,
    ) -> BTreeSet<u32> {
        let mut nodes = BTreeSet::new();
        plan.sample_rep(rep, sampler, |batch| nodes.extend(batch));
        assert_eq!(nodes.len(), plan.sample_size as usize);
        nodes
    }

    #[test]
    fn samples_subsets_uniformly() {
        let plan = SamplingPlan {
            node_count: 6,
            sample_size: 3,
            rep_count: 20_000,
            seed: 1,
            stream_label: "test",
        };
        let mut sampler = SubsetSampler::default();
        let mut counts = HashMap::<_, f64>::new();
        (0..plan.rep_count).for_each(|rep| {
            *counts.entry(collect_rep_nodes(&plan, rep, &mut sampler)).or_default() += 1.0
        });
        let chi_square: f64 = counts.values().map(|count| (count - 1000.0).powi(2) / 1000.0).sum();
        // 43.8 is the 99.9% point with 19 degrees of freedom.
        assert!(counts.len() == 20 && chi_square < 43.8, "{chi_square}");
    }

    #[test]
    fn samples_rep_independently_of_sampler_state() {
        for sample_size in [1500, 40_000] {
            let plan = SamplingPlan {
                node_count: 1_000_000,
                sample_size,
                rep_count: 9,
                seed: 1,
                stream_label: "test",
            };
            let mut reused_sampler = SubsetSampler::default();
            for rep in 0..plan.rep_count {
                assert_eq!(
                    collect_rep_nodes(&plan, rep, &mut reused_sampler),
                    collect_rep_nodes(&plan, rep, &mut SubsetSampler::default())
                );
            }
        }
    }
}
