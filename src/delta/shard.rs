//! Splitting a run by node, so that no density is computed twice.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_argument};
use crate::graph::{AdjacencyReader, Graph, NodeSet, ReadRequest};
use crate::runtime::Job;

const MAX_SHARDS: u32 = 100_000;
/// The fixed cost of a node, in units of one arc's cost.
const NODE_COST: u64 = 8;
/// The approximate number of node ranges per shard, spread over the graph.
const RANGES_PER_SHARD: u64 = 128;

/// One of the parts that a run is split into, written `I/N` with I from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    /// The only shard of an unsharded run.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Shard `index` of `count`, counted from 0.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        check_argument(
            index < count && count <= MAX_SHARDS,
            format!(
                "a shard I/N needs I from 0 to N-1, and N at most {MAX_SHARDS}, but is {index}/{count}"
            ),
        )?;
        Ok(Self { index, count })
    }

    /// Whether item `index` is assigned to this shard in round-robin order.
    pub(super) fn owns_item(self, index: usize) -> bool {
        index % self.count as usize == self.index as usize
    }

    /// Returns this shard's subset of `sample`. Each range of consecutive nodes goes to the shard
    /// with the minimum load so far, so hubs are balanced while reads stay sequential.
    pub(super) fn select_nodes(self, sample: NodeSet, graph: &Graph, job: &Job) -> Result<NodeSet> {
        if self.count == 1 {
            return Ok(sample);
        }
        let mean_cost = NODE_COST + 2 * graph.arcs() / graph.header.node_count;
        let range_cost =
            mean_cost * u64::from(sample.len()) / (RANGES_PER_SHARD * u64::from(self.count));
        let mut loads = BinaryHeap::from_iter((1..self.count).map(|shard| Reverse((0, shard))));
        // The shard that owns the current range, its load so far, and the load at which the range
        // ends.
        let mut owner = 0;
        let mut load = 0;
        let mut load_limit = range_cost;
        let shard_nodes = NodeSet::create_bit_set(graph.header.node_count);
        let mut reader = AdjacencyReader::new(graph, ReadRequest::DEGREES);
        for start_rank in (0..sample.len()).step_by(AdjacencyReader::MAX_BATCH_NODES) {
            job.check_cancelled()?;
            let nodes = Vec::from_iter(
                sample
                    .iter_members(start_rank..sample.len())
                    .take(AdjacencyReader::MAX_BATCH_NODES),
            );
            reader.visit_degrees(&nodes, |node, degrees| {
                if owner == self.index {
                    shard_nodes.insert(node);
                }
                load += NODE_COST + u64::from(degrees.out_degree) + u64::from(degrees.in_degree);
                if load >= load_limit {
                    loads.push(Reverse((load, owner)));
                    (load, owner) = loads.pop().map_or((load, owner), |min_entry| min_entry.0);
                    load_limit = load + range_cost;
                }
                Ok(())
            })?;
        }
        Ok(shard_nodes.into_node_set())
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) =
            numbers.ok_or_else(|| Error::Usage("expected I/N, such as 0/8".into()))?;
        Self::new(index, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
