//! Building a graph from a program's own data or on another graph's nodes, within the memory cap.

use std::path::Path;

use super::rows::{Blueprint, DerivedBuildOptions, Rows, build_with_options};
use crate::convert::memory_plan::{BYTES_PER_CLASS, compute_min_build_bytes};
use crate::error::Result;
use crate::graph::{ClassNames, ExpectedValue, Graph, MAX_NUMBER, Mapped, Name};
use crate::runtime::{Job, MemoryPlan, Reservation};
use crate::util::text::format_count;

/// The memory per class in a [`Blueprint`], excluding its name.
const BLUEPRINT_BYTES_PER_CLASS: u64 = 56;

/// The estimated size of a graph to be built, so that a memory error can precede any work.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GraphSizeEstimate {
    pub node_count: u64,
    /// The builder's memory for looking up node names; 0 if the nodes are numbered from 0.
    pub name_bytes: u64,
    pub class_count: u64,
    /// The length of all class names together.
    pub class_name_bytes: u64,
}

impl GraphSizeEstimate {
    /// Estimates a subgraph of `original` with `node_count` nodes, including their names and
    /// classes.
    pub fn from_subgraph(original: &Graph, node_count: u64) -> Self {
        let header = &original.header;
        let total_name_bytes =
            2 * original.get_name_bytes() + 32 * (header.node_count - header.numeric_node_count);
        let fraction = node_count as f64 / header.node_count as f64;
        Self {
            node_count,
            // A sample's numeric ids are sparse, so they need a lookup table too.
            name_bytes: (total_name_bytes as f64 * fraction) as u64 + 4 * node_count,
            class_count: header.class_count,
            class_name_bytes: ClassNames::get_total_name_bytes(original),
        }
    }

    fn compute_blueprint_bytes(&self) -> u64 {
        self.class_name_bytes + BLUEPRINT_BYTES_PER_CLASS * self.class_count
    }

    /// Returns the minimum memory to build the graph, including its blueprint.
    pub fn compute_min_bytes(&self, job: &Job) -> u64 {
        let class_table_bytes = match self.class_count {
            0 => 0,
            class_count => {
                self.class_name_bytes + BYTES_PER_CLASS * (class_count + 1) + 4 * self.node_count
            }
        };
        let builder_bytes = compute_min_build_bytes(self.node_count + 1, job);
        builder_bytes + self.name_bytes + class_table_bytes + self.compute_blueprint_bytes()
    }

    /// Returns a memory error unless the graph can be built while `used_bytes` are also in use.
    pub fn check_available_memory(&self, used_bytes: u64, job: &Job) -> Result<()> {
        let operation = format!("a graph of {}", format_count(self.node_count, "node"));
        job.check_available_memory(used_bytes + self.compute_min_bytes(job), &operation)
    }

    /// Reserves memory for the blueprint's class names, before they are allocated.
    pub fn reserve_blueprint(&self, job: &Job) -> Result<Reservation> {
        job.reserve_memory(self.compute_blueprint_bytes(), "the names of the classes")
    }

    /// Returns the memory plan of building the graph from a map of `source`.
    pub fn plan_memory_with_source(&self, source: &Graph, job: &Job) -> MemoryPlan {
        MemoryPlan::from(source.compute_min_mapped_bytes(job))
            .add_stage(self.compute_min_bytes(job))
    }

    /// Maps `source`, leaving the builder its minimum memory plus a quarter of the remainder.
    pub fn map_source<'g>(
        &self,
        source: &'g Graph,
        operation: &str,
        job: &Job,
    ) -> Result<Mapped<'g>> {
        self.plan_memory_with_source(source, job).check_fits(operation, job)?;
        let mut builder_memory = job.reserve_memory(self.compute_min_bytes(job), operation)?;
        let free_bytes = job.get_free_memory().saturating_sub(source.compute_min_mapped_bytes(job));
        builder_memory.grow_by(free_bytes / 4, operation)?;
        source.map_within_cap(0, operation, job)
    }
}

/// Accepts arcs and nodes by their node indices in the original graph.
pub(crate) struct DerivedRowWriter<'a, 'b> {
    original: &'a Mapped<'a>,
    has_classes: bool,
    rows: &'a mut Rows<'b>,
}

impl<'a> DerivedRowWriter<'a, '_> {
    #[inline]
    pub fn add_arc(&mut self, source: u32, target: u32) -> Result<()> {
        self.rows.add_validated_arc([self.get_name(source)?, self.get_name(target)?])
    }

    pub fn add_node(&mut self, node_index: u32) -> Result<()> {
        let class = self.has_classes.then(|| self.original.class(node_index)).transpose()?;
        self.rows.add_validated_node(
            self.get_name(node_index)?,
            self.original.graph().side(node_index),
            class,
        )
    }

    #[inline]
    fn get_name(&self, node: u32) -> Result<Name<'a>> {
        match self.original.name(node)? {
            Name::Number(number) if number > MAX_NUMBER => {
                let expected = ExpectedValue::AtMost(MAX_NUMBER);
                Err(self.original.graph().create_node_error(
                    node,
                    "the numeric name",
                    number,
                    expected,
                ))
            }
            name => Ok(name),
        }
    }
}

/// Fails unless a graph derived from `original` may be saved at `path`.
pub(crate) fn check_derived_path(original: &Graph, path: Option<&Path>, job: &Job) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    original.check_not_replaced_by(path)?;
    crate::convert::check_csr_path(path, job)
}

/// As [`build`](super::rows::build), for a graph called `name` that has the original's directedness, sides, names
/// and classes.
pub(crate) fn derive_graph<I>(
    original: &Mapped<'_>,
    path: Option<&Path>,
    name: String,
    items: impl Iterator<Item = I> + Send,
    emit: impl Fn(I, &mut DerivedRowWriter<'_, '_>) -> Result<()> + Sync,
    job: &Job,
) -> Result<Graph> {
    let graph = original.graph();
    let _class_memory = GraphSizeEstimate::from_subgraph(graph, 0).reserve_blueprint(job)?;
    let blueprint = Blueprint {
        name,
        undirected: !graph.is_directed(),
        classes: graph.class_names()?,
        ..Blueprint::default()
    };
    let has_classes = !blueprint.classes.is_empty();
    let emit = |item, rows: &mut Rows<'_>| {
        emit(item, &mut DerivedRowWriter { original, has_classes, rows })?;
        // Checked after each item, since any item may be the last to finish before the graph is
        // saved.
        graph.check_unchanged()
    };
    let build_options = DerivedBuildOptions {
        max_threads: original.get_max_workers().min(job.threads()),
        is_bipartite: graph.is_two_sided(),
        metadata: graph.read_metadata()?,
    };
    build_with_options(build_options, path, &blueprint, items, emit, job)
}
