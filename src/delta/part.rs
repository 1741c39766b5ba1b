//! The accumulated sums of one shard. An unsharded run is a single shard.

use serde::{Deserialize, Serialize};

use super::evaluate::compute_outcome;
use super::sums::DensitySums;
use super::totals::GraphRunResult;
use super::{Comparison, NodeSketch, Outcome, PairedTrial, Settings, Shard, Trial};
use crate::error::Result;
use crate::graph::{Graph, GraphFacts};
use crate::message::Note;
use crate::runtime::Resources;

/// Returns the memory that `rep_count` reps of `graph_count` graphs (1 or 2) use: their sums, those
/// of a part that is being merged, and their tests.
pub(super) fn estimate_rep_bytes(rep_count: u32, graph_count: u64) -> u64 {
    let bytes_per_graph = 2 * size_of::<DensitySums>() + size_of::<Trial>();
    u64::from(rep_count)
        * (graph_count * bytes_per_graph as u64
            + (graph_count - 1) * size_of::<PairedTrial>() as u64)
}

/// The result of a run on one graph, or of a comparison of two.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "there is one for each run")]
pub enum Finding {
    /// Whether one graph is worth clustering.
    Outcome(Outcome),
    /// How two compare.
    Comparison(Comparison),
}

impl Finding {
    /// The result of the one graph, or of the first.
    pub fn first(&self) -> &Outcome {
        match self {
            Self::Outcome(outcome) => outcome,
            Self::Comparison(comparison) => &comparison.first,
        }
    }

    pub(crate) fn get_first_mut(&mut self) -> &mut Outcome {
        match self {
            Self::Outcome(outcome) => outcome,
            Self::Comparison(comparison) => &mut comparison.first,
        }
    }

    /// Warnings and caveats about the verdict.
    pub fn notes(&self) -> &[Note] {
        match self {
            Self::Outcome(outcome) => &outcome.notes,
            Self::Comparison(comparison) => &comparison.notes,
        }
    }
}

/// What the first graph is compared with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ShardComparison {
    pub graph: SecondGraphResult,
    /// The minimum relative difference between the excess densities.
    pub min_change: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "there is one for each run")]
pub(super) enum SecondGraphResult {
    Measured(GraphRunResult),
    Earlier(Outcome),
}

/// The accumulated sums of one shard. Its size does not grow with the graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub(super) shard: Shard,
    pub(super) first: GraphRunResult,
    pub(super) second: Option<ShardComparison>,
    /// The sketch of this shard's subset of the first graph's nodes, in case the merge has a
    /// history.
    pub(super) node_sketch: Option<NodeSketch>,
}

/// A summary of a part.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PartSummary {
    /// Which part it is.
    pub shard: Shard,
    /// The graph that was tested.
    pub graph: GraphFacts,
    /// How it was tested.
    pub settings: Settings,
    /// The number of that graph's nodes that this shard measured.
    pub sampled_nodes: u64,
    /// Time and memory.
    pub resources: Resources,
}

impl Part {
    /// Returns a summary of the part.
    pub fn summary(&self) -> PartSummary {
        let GraphRunResult { graph, settings, totals, resources, .. } = &self.first;
        let resources = match self.get_second_graph_sums() {
            Some(second) => resources.combine_with(&second.resources),
            None => resources.clone(),
        };
        PartSummary {
            shard: self.shard,
            graph: graph.clone(),
            settings: *settings,
            sampled_nodes: totals.pooled.nodes,
            resources,
        }
    }

    /// Adds the sketch that a history needs, since the merge will not have the graph.
    pub(crate) fn with_node_sketch(self, graph: &Graph, job: &crate::Job) -> Result<Self> {
        let sketch =
            NodeSketch::from_graph(graph, |range_index| self.shard.owns_item(range_index), job)?;
        Ok(Self { node_sketch: Some(sketch), ..self })
    }

    pub(super) fn get_second_graph_sums(&self) -> Option<&GraphRunResult> {
        match &self.second.as_ref()?.graph {
            SecondGraphResult::Measured(sums) => Some(sums),
            SecondGraphResult::Earlier(_) => None,
        }
    }

    /// Returns 2 if the second graph was measured too, and otherwise 1.
    pub(super) fn count_measured_graphs(&self) -> u64 {
        1 + u64::from(self.get_second_graph_sums().is_some())
    }

    /// Whether the shard index and vote counts of a deserialised part are in range.
    pub(super) fn is_valid(&self) -> bool {
        Shard::new(self.shard.index, self.shard.count).is_ok()
            && self.first.totals.votes.is_none_or(|votes| votes.is_valid())
    }

    pub(crate) fn into_finding(self) -> Result<Finding> {
        let first = Outcome { node_sketch: self.node_sketch, ..compute_outcome(&self.first) };
        let Some(ShardComparison { graph, min_change }) = self.second else {
            return Ok(Finding::Outcome(first));
        };
        let second = match graph {
            SecondGraphResult::Measured(sums) => compute_outcome(&sums),
            SecondGraphResult::Earlier(outcome) => outcome,
        };
        Ok(Finding::Comparison(Comparison::new(first, second, min_change)?))
    }
}
