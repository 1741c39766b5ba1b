//! Seeded random graphs, made in time linear in their size and within the memory cap.
//!
//! The defaults of [`ErdosRenyi`], [`Configuration`], [`Caveman`] and [`BlockModel`] are the four
//! graphs of the δ test's paper. Nodes are named from 0. A seed gives the same file on any threads.

mod arc_set;
mod blocks;
mod caveman;
mod configuration;
mod expected_arcs;
mod from_model;
mod model_file;
pub(crate) mod rewire;
mod scaled_model;
mod swaps;
mod web;

use std::ops::Range;
use std::path::Path;

use crate::convert::{Blueprint, GraphSizeEstimate, Rows, build};
use crate::error::{Result, check_argument};
use crate::graph::format::layout::{MAX_CLASSES, MAX_NODES};
use crate::graph::{Graph, Name};
use crate::runtime::Job;
use crate::runtime::seeds::{self, Random};
pub use blocks::{BlockModel, ErdosRenyi};
pub use caveman::Caveman;
pub use configuration::Configuration;
use expected_arcs::ArcCountEstimate;
pub use from_model::FromModel;
pub use rewire::{DEFAULT_SWAPS, rewire};
pub use web::Web;

/// About the arcs that a thread draws at a time. Each such task has its own random stream.
const TASK_ARCS: f64 = 65_536.0;

/// A random graph model.
pub trait Model {
    /// Draws a graph. It is saved as a `.csr` file at `path`, or with `None` kept in the
    /// temporary directory while it is open.
    fn generate(&self, path: Option<&Path>, seed: u64, job: &Job) -> Result<Graph>;
}

/// A model whose global random state is already drawn, so that each node's arcs are independent.
trait ArcGenerator: Sync {
    fn get_node_count(&self) -> u32;
    /// About how many arcs a node has.
    fn estimate_mean_degree(&self) -> f64;
    fn get_name(&self) -> &'static str;
    fn is_undirected(&self) -> bool;
    fn estimate_arc_count(&self) -> ArcCountEstimate;
    /// The number of blocks that are its classes, each named by its number.
    fn get_class_count(&self) -> u64 {
        0
    }
    fn get_class(&self, _node: u32) -> Option<u32> {
        None
    }
    fn generate_arcs(
        &self,
        nodes: Range<u32>,
        random: &mut Random,
        rows: &mut Rows<'_>,
    ) -> Result<()>;

    fn write_graph(&self, path: Option<&Path>, seed: u64, job: &Job) -> Result<Graph> {
        let node_count = self.get_node_count();
        // Memory and disk are checked first, so that hours of generation do not end in an error.
        let size_estimate = estimate_graph_size(node_count.into(), self.get_class_count());
        size_estimate.check_available_memory(0, job)?;
        self.estimate_arc_count().check_disk_space(path, self.is_undirected(), job)?;
        let _class_memory = size_estimate.reserve_blueprint(job)?;
        let blueprint = Blueprint {
            name: self.get_name().into(),
            undirected: self.is_undirected(),
            classes: (0..self.get_class_count())
                .map(|class| class.to_string().into_bytes())
                .collect(),
            ..Blueprint::default()
        };
        /// Nodes with fewer arcs than this still take about as long to write.
        const MIN_COST_IN_ARCS: f64 = 4.0;
        let task_nodes =
            (TASK_ARCS / self.estimate_mean_degree().max(MIN_COST_IN_ARCS)).ceil() as u32;
        let emit = |first_node: u32, rows: &mut Rows<'_>| {
            let task = first_node..node_count.min(first_node.saturating_add(task_nodes));
            for node in task.clone() {
                rows.node(Name::Number(node.into()), self.get_class(node))?;
            }
            self.generate_arcs(
                task,
                &mut seeds::create_random_stream(seed, "arcs", first_node.into()),
                rows,
            )
        };
        build(path, &blueprint, (0..node_count).step_by(task_nodes as usize), emit, job)
    }
}

/// Returns the class count for `block_count` blocks: 0 if that exceeds the file format's limit.
fn compute_class_count(block_count: u64) -> u64 {
    if block_count < MAX_CLASSES { block_count } else { 0 }
}

/// For a graph whose nodes and classes are named by their numbers.
fn estimate_graph_size(node_count: u64, class_count: u64) -> GraphSizeEstimate {
    let max_name_len = u64::from(MAX_CLASSES.ilog10());
    GraphSizeEstimate {
        node_count,
        class_count,
        class_name_bytes: max_name_len * class_count,
        ..GraphSizeEstimate::default()
    }
}

fn check_node_count(nodes: u64) -> Result<u32> {
    check_argument(
        (1..=MAX_NODES).contains(&nodes),
        format!("a graph must have from 1 to {MAX_NODES} nodes, not {}", nodes),
    )?;
    Ok(nodes as u32)
}
