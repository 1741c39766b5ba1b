//! Selects a sample's nodes and arcs. Every sampler terminates on any graph.

use std::collections::VecDeque;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::Method;
use crate::error::{Error, Result};
use crate::graph::{ExpectedValue, Graph, Mapped, NodeSet, Validation, compute_list_bytes};
use crate::runtime::Job;
use crate::runtime::seeds::{self, Random};
use crate::stats::permutation::FeistelPermutation;
use crate::stats::random::sample_positive_unit;
use crate::stats::ranges::ConsecutiveRanges;
use crate::stats::subsets::SubsetSampler;
use crate::util::bit_set::BitSet;

/// The probability that a step of a walk returns to its start.
const RESTART_PROBABILITY: f64 = 0.15;
/// A walk starts anew after this many steps without a new node.
const MAX_IDLE_STEPS: u32 = 100;
/// The probability that a forest fire spreads to one more neighbour, drawn before each neighbour.
const SPREAD_PROBABILITY: f64 = 0.7;

pub(super) struct SampleSelection {
    pub nodes: NodeSet,
    /// A bit for each arc, by its offset in the out-lists; `None` selects all arcs among the nodes.
    arcs: Option<BitSet>,
}

impl SampleSelection {
    #[inline]
    pub fn contains_arc(&self, arc: u64, target: u32) -> bool {
        self.arcs.as_ref().map_or_else(|| self.nodes.contains(target), |arcs| arcs.contains(arc))
    }
}

/// Returns the memory that selecting a sample uses.
pub(super) fn compute_required_bytes(graph: &Graph, method: Method, size: u32) -> u64 {
    let working_bytes = match method {
        Method::Rnd => 2 * size_of::<WeightedSamplingKey>() as u64 * u64::from(size),
        Method::Rls | Method::Rli => ConsecutiveRanges::BYTES_PER_RANGE * graph.header.node_count,
        // A list or a queue of nodes, and one node's successors.
        _ => 8 * u64::from(size) + compute_list_bytes(graph.header.max_out_degree),
    };
    let arc_bytes = if method.is_induced() { 0 } else { graph.arcs() / 8 };
    working_bytes + 2 * NodeSet::compute_required_bytes(graph.header.node_count) + arc_bytes
}

pub(super) fn select_sample(
    map: &Mapped<'_>,
    method: Method,
    size: u32,
    seed: u64,
    job: &Job,
) -> Result<SampleSelection> {
    let graph = map.graph();
    let unreachable_count =
        if method.can_reach_isolated_nodes() { 0 } else { graph.header.isolated_node_count };
    let reachable_count = graph.nodes() - unreachable_count as u32;
    if reachable_count == 0 {
        return Err(Error::new_unsupported(format!(
            "{} has no arcs, so {} can reach no node",
            graph.name(),
            method.name()
        )));
    }

    let mut sampler = GraphSampler {
        map,
        job,
        // All methods share one stream, so a sampler and its induced form take the same nodes.
        random: seeds::create_random_stream(seed, "sample", 0),
        selected: BitSet::new(graph.header.node_count),
        remaining_count: size.min(reachable_count),
        arcs: (!method.is_induced()).then(|| BitSet::new(graph.arcs())),
    };
    job.start_stage("Sampling", sampler.remaining_count.into());
    match method {
        // Two shortcuts: if all nodes that a method can reach are requested, the result is exactly
        // those.
        _ if method.is_induced() && sampler.remaining_count == graph.nodes() => {
            sampler.select_nodes(0..graph.nodes())
        }
        Method::Rli if sampler.remaining_count == reachable_count => {
            sampler.select_nodes_by_degree()?
        }
        Method::Rns => {
            let nodes = SubsetSampler::sample_sorted(graph.nodes(), size, &mut sampler.random);
            sampler.select_nodes(nodes);
        }
        Method::Rnd => sampler.select_nodes_by_degree()?,
        Method::Rls | Method::Rli => sampler.select_edges()?,
        Method::Rws | Method::Rwi => {
            sampler.explore_from_random_starts(GraphSampler::run_random_walk)?
        }
        Method::Ffs | Method::Ffi => {
            sampler.explore_from_random_starts(GraphSampler::run_forest_fire)?
        }
    }
    Ok(SampleSelection {
        nodes: NodeSet::from_words(sampler.selected.into_words()),
        arcs: sampler.arcs,
    })
}

/// An exponential variate whose rate is the node's degree.
struct WeightedSamplingKey {
    key: f64,
    node: u32,
}

/// Retains the `count` smallest keys, and returns the largest of them.
fn retain_smallest_keys(keys: &mut Vec<WeightedSamplingKey>, count: usize) -> f64 {
    let by_key = |a: &WeightedSamplingKey, b: &WeightedSamplingKey| {
        a.key.total_cmp(&b.key).then(a.node.cmp(&b.node))
    };
    keys.select_nth_unstable_by(count - 1, by_key);
    keys.truncate(count);
    keys[count - 1].key
}

struct GraphSampler<'a> {
    map: &'a Mapped<'a>,
    job: &'a Job,
    random: Random,
    /// A bit for each node.
    selected: BitSet,
    /// The number of nodes still to select.
    remaining_count: u32,
    /// As in [`SampleSelection`].
    arcs: Option<BitSet>,
}

impl GraphSampler<'_> {
    /// Returns whether the node is new.
    #[inline]
    fn select_node(&mut self, node: u32) -> bool {
        let is_new = !self.selected.contains(node);
        if is_new {
            self.selected.insert(node);
            self.remaining_count = self.remaining_count.saturating_sub(1);
            self.job.advance_progress(1);
        }
        is_new
    }

    fn select_nodes(&mut self, nodes: impl IntoIterator<Item = u32>) {
        for node in nodes {
            self.select_node(node);
        }
    }

    /// Selects an arc. An undirected edge is stored as its arc from the lower node ID.
    #[inline]
    fn select_arc(&mut self, source: u32, target: u32) -> Result<()> {
        let Some(arcs) = &mut self.arcs else { return Ok(()) };
        let graph = self.map.graph();
        let is_canonical = graph.is_canonical_arc(source, target);
        let (source, target) = if is_canonical { (source, target) } else { (target, source) };
        let index = self.map.read_out_list(source, Validation::ByCaller)?.binary_search(&target);
        let index = index.map_err(|_| {
            let quantity = format!("the number of out-list entries equal to {target}");
            graph.create_node_error(source, &quantity, 0, ExpectedValue::Exactly(1))
        })?;
        arcs.insert(self.map.get_first_arc_index(source)? + index as u64);
        Ok(())
    }

    /// Selects the nodes with the smallest keys, which samples by degree without replacement.
    fn select_nodes_by_degree(&mut self) -> Result<()> {
        let remaining_count = self.remaining_count as usize;
        let mut keys = Vec::with_capacity(2 * remaining_count);
        let mut threshold = f64::INFINITY;
        for nodes in self.map.graph().iter_node_ranges() {
            self.job.check_cancelled()?;
            for node in nodes {
                let degrees = self.map.get_degrees(node)?;
                let degree = f64::from(degrees.out_degree) + f64::from(degrees.in_degree);
                let key = -libm::log(sample_positive_unit(&mut self.random)) / degree;
                if key < threshold {
                    keys.push(WeightedSamplingKey { key, node });
                }
                if keys.len() == 2 * remaining_count {
                    threshold = retain_smallest_keys(&mut keys, remaining_count);
                }
            }
        }
        if keys.len() > remaining_count {
            retain_smallest_keys(&mut keys, remaining_count);
        }
        self.select_nodes(keys.into_iter().map(|entry| entry.node));
        Ok(())
    }

    /// Selects both endpoints of successive uniform edges.
    fn select_edges(&mut self) -> Result<()> {
        let map = self.map;
        let graph = map.graph();
        let out_lists = compute_out_list_ranges(map)?;
        let order = FeistelPermutation::new(graph.arcs(), &mut self.random);
        for step in 0..graph.arcs() {
            if self.remaining_count == 0 {
                break;
            }
            let arc = order.permute_index(step);
            let source = out_lists.find_index(arc) as u32;
            let index = arc - out_lists.get(source as usize).start;
            let target = map.read_out_list(source, Validation::ByCaller)?[index as usize];
            let target = graph.validate_list_entry(source, target)?;
            if graph.is_canonical_arc(source, target) {
                self.job.check_cancelled()?;
                self.select_nodes([source, target]);
                self.select_arc(source, target)?;
            }
        }
        Ok(())
    }

    /// Explores from one uniform unsampled node after another.
    fn explore_from_random_starts(
        &mut self,
        explore: impl Fn(&mut Self, u32) -> Result<()>,
    ) -> Result<()> {
        while self.remaining_count > 0 {
            let start = self.random.random_range(0..self.map.graph().nodes());
            if self.select_node(start) {
                self.job.check_cancelled()?;
                explore(self, start)?;
            }
        }
        Ok(())
    }

    /// A random walk along out-arcs, which often goes back to its `start`.
    fn run_random_walk(&mut self, start: u32) -> Result<()> {
        let mut node = start;
        let mut idle_steps = 0;
        while self.remaining_count > 0 && idle_steps < MAX_IDLE_STEPS {
            let successors = self.map.read_out_list(node, Validation::ByCaller)?;
            idle_steps += 1;
            if successors.is_empty() && node == start {
                break;
            }
            if successors.is_empty() || self.random.random_bool(RESTART_PROBABILITY) {
                node = start;
                continue;
            }
            let index = self.random.random_range(0..successors.len() as u64);
            let next = self.map.graph().validate_list_entry(node, successors[index as usize])?;
            self.select_arc(node, next)?;
            if self.select_node(next) {
                idle_steps = 0;
            }
            node = next;
        }
        Ok(())
    }

    /// A forest fire, which spreads breadth first along out-arcs until it dies.
    fn run_forest_fire(&mut self, start: u32) -> Result<()> {
        let mut frontier = VecDeque::from([start]);
        let mut unvisited = Vec::new();
        while self.remaining_count > 0
            && let Some(node) = frontier.pop_front()
        {
            let mut count = 0;
            while self.random.random_bool(SPREAD_PROBABILITY) {
                count += 1;
            }
            let successors = self.map.successors(node)?.iter();
            unvisited.clear();
            unvisited.extend(successors.filter(|&&next| !self.selected.contains(next)));
            let count = count.min(self.remaining_count as usize);
            let (selected_targets, _) = unvisited.partial_shuffle(&mut self.random, count);
            for &mut next in selected_targets {
                self.select_node(next);
                self.select_arc(node, next)?;
                frontier.push_back(next);
            }
        }
        Ok(())
    }
}

/// Where each node's out-list lies among all arcs.
fn compute_out_list_ranges(map: &Mapped<'_>) -> Result<ConsecutiveRanges> {
    let graph = map.graph();
    let ranges = ConsecutiveRanges::try_new(graph.nodes() as usize, |node| {
        Ok(map.read_out_list(node as u32, Validation::ByCaller)?.len() as u64)
    })?;
    if ranges.get_total_size() == graph.arcs() {
        Ok(ranges)
    } else {
        Err(graph.create_arc_count_error(ranges.get_total_size(), graph.arcs()))
    }
}
