//! Drawing the nodes and arcs of a class model, scaled to a new number of nodes.

use std::ops::Range;

use rand::RngExt;
use rand_distr::{Binomial, Poisson};

use super::model_file::{ClassPairProbability, StoredClassModel};
use super::{ArcCountEstimate, TASK_ARCS};
use crate::convert::Rows;
use crate::error::Result;
use crate::graph::Name;
use crate::message::{Setting, message};
use crate::runtime::Job;
use crate::runtime::seeds::{self, Random};
use crate::stats::random::BernoulliSampler;
use crate::stats::ranges::ConsecutiveRanges;

/// The number of arcs whose endpoints are looked up together, so that their cache misses overlap.
const BATCH_ARCS: usize = 256;

pub(super) struct ScaledClassModel<'m> {
    stored: &'m StoredClassModel,
    original_nodes: u64,
    /// The new nodes, in a range for each class.
    members: ConsecutiveRanges,
    /// `None` if all nodes of a class have the same probabilities.
    weights: Option<NodeWeights>,
    seed: u64,
}

/// A range for each node, as long as its weight.
struct NodeWeights {
    as_source: ConsecutiveRanges,
    as_target: ConsecutiveRanges,
}

/// What one thread does at a time, for some `nodes` of one class.
pub(super) enum GenerationTask {
    ListNodes { nodes: Range<u64>, class: u32 },
    DrawArcs { nodes: Range<u64>, probability: ClassPairProbability },
}

impl<'m> ScaledClassModel<'m> {
    /// Returns the memory that [`Self::draw_weights`] uses.
    pub fn compute_weight_bytes(node_count: u64) -> u64 {
        2 * ConsecutiveRanges::BYTES_PER_RANGE * node_count
    }

    /// Distributes `node_count` nodes over the classes at random, in the original's proportions.
    pub fn new(stored: &'m StoredClassModel, node_count: u64, seed: u64) -> Self {
        let original_nodes = stored.classes.iter().map(|class| u64::from(class.size)).sum();
        let mut random = seeds::create_random_stream(seed, "classes", 0);
        let mut remaining_nodes = node_count;
        let mut remaining_original_nodes = original_nodes;
        let members = ConsecutiveRanges::new(stored.classes.iter().map(|class| {
            let fraction = f64::from(class.size) / remaining_original_nodes as f64;
            let size =
                Binomial::new(remaining_nodes, fraction).map_or_default(|size| random.sample(size));
            remaining_nodes -= size;
            remaining_original_nodes -= u64::from(class.size);
            size
        }));
        Self { stored, original_nodes, members, weights: None, seed }
    }

    /// Gives each node the two degrees of a random seed of its class, as its weights.
    pub fn draw_weights(&mut self, job: &Job) -> Result<()> {
        self.weights = Some(NodeWeights {
            as_source: self.draw_weight_ranges(|[out_degree, _, _]| out_degree, job)?,
            as_target: self.draw_weight_ranges(|[_, in_degree, _]| in_degree, job)?,
        });
        Ok(())
    }

    fn draw_weight_ranges(
        &self,
        degree_of: fn([u32; 3]) -> u32,
        job: &Job,
    ) -> Result<ConsecutiveRanges> {
        let mut weights =
            self.stored.classes.iter().enumerate().flat_map(|(class_index, class)| {
                let seeds = ConsecutiveRanges::new(
                    class.seed_degrees.iter().map(|&[_, _, count]| count.into()),
                );
                // Both calls draw the same seeds, so that a node's two degrees belong together.
                let mut random =
                    seeds::create_random_stream(self.seed, "weights", class_index as u64);
                self.members.get(class_index).map(move |_| match seeds.get_total_size() {
                    0 => 1,
                    total => degree_of(
                        class.seed_degrees[seeds.find_index(random.random_range(0..total))],
                    ),
                })
            });
        ConsecutiveRanges::try_new(self.members.get_total_size() as usize, |_| {
            job.check_cancelled()?;
            Ok(weights.next().unwrap_or(0).into())
        })
    }

    /// Iterates over the probabilities that give the new graph the original's mean degrees.
    fn iter_scaled_probabilities(&self) -> impl Iterator<Item = ClassPairProbability> {
        let node_count = self.members.get_total_size() as f64;
        self.stored.probabilities.iter().map(move |&probability| ClassPairProbability {
            p: (probability.p * self.original_nodes as f64 / node_count).min(1.0),
            ..probability
        })
    }

    fn get_class_size(&self, class: u32) -> f64 {
        self.members.get_size(class as usize) as f64
    }

    pub fn estimate_arc_count(&self, may_repeat: bool) -> ArcCountEstimate {
        let arcs_of = |ClassPairProbability { from, to, p }| {
            // An undirected pair of two classes is listed once, but has arcs both ways.
            let direction_count = if self.stored.directed || from == to { 1.0 } else { 2.0 };
            direction_count * p * self.get_class_size(from) * self.get_class_size(to)
        };
        let count = self.iter_scaled_probabilities().map(arcs_of).sum();
        ArcCountEstimate { count, may_repeat, hint: message!["fewer ", Setting::NODES] }
    }

    pub fn iter_tasks(&self) -> impl Iterator<Item = GenerationTask> {
        let node_tasks = (0..self.members.len() as u32).flat_map(|class| {
            self.split_class(class, 1.0)
                .map(move |nodes| GenerationTask::ListNodes { nodes, class })
        });
        let arc_tasks = self.iter_scaled_probabilities().flat_map(|probability| {
            let arcs_per_node = probability.p * self.get_class_size(probability.to);
            self.split_class(probability.from, arcs_per_node)
                .map(move |nodes| GenerationTask::DrawArcs { nodes, probability })
        });
        node_tasks.chain(arc_tasks)
    }

    /// Splits `class` into task ranges, given that each node produces `rows_per_node` rows.
    fn split_class(
        &self,
        class: u32,
        rows_per_node: f64,
    ) -> impl Iterator<Item = Range<u64>> + use<> {
        let nodes = self.members.get(class as usize);
        let step = (TASK_ARCS / rows_per_node).clamp(1.0, u32::MAX.into()) as u64;
        nodes.clone().step_by(step as usize).map(move |first| first..nodes.end.min(first + step))
    }

    /// `index` is the task's position in [`Self::iter_tasks`].
    pub fn execute_task(
        &self,
        task: GenerationTask,
        index: u64,
        rows: &mut Rows<'_>,
    ) -> Result<()> {
        match task {
            GenerationTask::ListNodes { mut nodes, class } => {
                nodes.try_for_each(|node| rows.node(Name::Number(node), Some(class)))
            }
            GenerationTask::DrawArcs { nodes, probability } => {
                let random = &mut seeds::create_random_stream(self.seed, "arcs", index);
                match &self.weights {
                    None => self.draw_uniform_arcs(nodes, probability, random, rows),
                    Some(weights) => {
                        self.draw_weighted_arcs(nodes, probability, weights, random, rows)
                    }
                }
            }
        }
    }

    fn draw_uniform_arcs(
        &self,
        sources: Range<u64>,
        probability: ClassPairProbability,
        random: &mut Random,
        rows: &mut Rows<'_>,
    ) -> Result<()> {
        let targets = self.members.get(probability.to as usize);
        let width = targets.end - targets.start;
        BernoulliSampler::new(probability.p).for_each_success(
            0..(sources.end - sources.start) * width,
            random,
            |pair| {
                let source = sources.start + pair / width;
                let target = targets.start + pair % width;
                let is_drawn =
                    if self.stored.directed { source != target } else { source < target };
                if is_drawn { rows.add_numeric_arc(source as u32, target as u32) } else { Ok(()) }
            },
        )
    }

    /// Draws as many arcs as `sources` would have on average, but from their entire class.
    fn draw_weighted_arcs(
        &self,
        sources: Range<u64>,
        probability: ClassPairProbability,
        weights: &NodeWeights,
        random: &mut Random,
        rows: &mut Rows<'_>,
    ) -> Result<()> {
        let pair_count =
            (sources.end - sources.start) * self.members.get_size(probability.to as usize);
        let mut mean = probability.p * pair_count as f64;
        if probability.from == probability.to && !self.stored.directed {
            mean /= 2.0;
        }
        let arcs = Poisson::new(mean).map_or_default(|arcs| random.sample::<f64, _>(arcs) as u64);
        for drawn_count in (0..arcs).step_by(BATCH_ARCS) {
            let count = BATCH_ARCS.min((arcs - drawn_count) as usize);
            let sources = self.draw_nodes(probability.from, &weights.as_source, count, random);
            let targets = self.draw_nodes(probability.to, &weights.as_target, count, random);
            for (source, target) in sources.into_iter().zip(targets) {
                rows.add_numeric_arc(source as u32, target as u32)?;
            }
        }
        Ok(())
    }

    /// `count` nodes of a class, in proportion to their `weights`, or uniform if all those are 0.
    fn draw_nodes(
        &self,
        class: u32,
        weights: &ConsecutiveRanges,
        count: usize,
        random: &mut Random,
    ) -> Vec<u64> {
        let nodes = self.members.get(class as usize);
        let weight_range = weights.get_span(nodes.start as usize..nodes.end as usize);
        let mut draw_from = |range: Range<u64>| {
            Vec::from_iter((0..count).map(|_| random.random_range(range.clone())))
        };
        if weight_range.is_empty() {
            return draw_from(nodes);
        }
        let mut drawn = draw_from(weight_range);
        weights.replace_with_indices(&mut drawn);
        drawn
    }
}
