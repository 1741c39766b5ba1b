//! Building a graph from in-process data, as generators, samplers and arrays do.

use core::fmt::NumBuffer;
use std::path::Path;

use crate::NonExhaustive;
use crate::convert::memory_plan::BYTES_PER_CLASS;
use crate::convert::{CsrBuilder, CsrDestination};
use crate::error::{Error, Result};
use crate::graph::format::layout::MAX_CLASSES;
use crate::graph::{ConversionMetadata, Graph, Name, Side};
use crate::input::{
    BatchKind, BatchSink, InputBatch, NO_CLASS, NodeWriter, WORKER_BYTES, parse_name,
};
use crate::runtime::Job;
use crate::util::text::format_thousands;

/// What is known of a graph before its rows.
#[derive(Clone, Debug, Default)]
pub struct Blueprint {
    /// What to call it if it is given no path.
    pub name: String,
    /// Whether each arc represents an undirected edge.
    pub undirected: bool,
    /// The distinct names of the classes that [`Rows::node`] gives by index.
    pub classes: Vec<Vec<u8>>,
    /// Memory that the source of the rows uses during the build, which counts against the cap.
    pub held_bytes: u64,
    #[doc(hidden)]
    pub non_exhaustive: NonExhaustive,
}

/// Accepts arcs and nodes in any order. Self loops and duplicates are dropped and counted.
pub struct Rows<'b> {
    builder: &'b CsrBuilder<'b>,
    classes: &'b [Vec<u8>],
    arcs: InputBatch,
    node_writer: NodeWriter<'b>,
}

impl Rows<'_> {
    /// Adds an arc or, to an undirected graph, an edge.
    #[inline(always)]
    pub fn arc(&mut self, source: Name<'_>, target: Name<'_>) -> Result<()> {
        let [mut first, mut second] = [NumBuffer::new(), NumBuffer::new()];
        self.add_validated_arc([
            normalize_name(source, &mut first)?,
            normalize_name(target, &mut second)?,
        ])
    }

    /// Adds a node, which need have no arc, perhaps with the index of its class.
    #[inline]
    pub fn node(&mut self, name: Name<'_>, class: Option<u32>) -> Result<()> {
        self.add_validated_node(normalize_name(name, &mut NumBuffer::new())?, None, class)
    }

    /// As [`arc`](Self::arc), for names from a graph's file, which need no check.
    #[inline(always)]
    pub(super) fn add_validated_arc(&mut self, endpoints: [Name<'_>; 2]) -> Result<()> {
        self.arcs.push(endpoints, self.builder)
    }

    #[inline]
    pub(super) fn add_validated_node(
        &mut self,
        name: Name<'_>,
        side: Option<Side>,
        class: Option<u32>,
    ) -> Result<()> {
        if let Some(class) = class.filter(|&class| class as usize >= self.classes.len()) {
            return Err(Error::new_usage(format!(
                "a node's class is not among the blueprint's: index {class}, class count {}",
                self.classes.len()
            )));
        }
        let named_class = class.filter(|&class| !self.classes[class as usize].is_empty());
        self.node_writer.push(
            name,
            side,
            named_class.map_or(NO_CLASS, |class| u64::from(class) + 1),
        )
    }

    #[inline(always)]
    pub(crate) fn add_numeric_arc(&mut self, source: u32, target: u32) -> Result<()> {
        self.add_validated_arc([source, target].map(|endpoint| Name::Number(endpoint.into())))
    }
}

/// Normalizes `name` as a text reader would, so that a graph does not depend on its source format.
#[inline(always)]
fn normalize_name<'a>(name: Name<'a>, digits: &'a mut NumBuffer<i128>) -> Result<Name<'a>> {
    match name {
        Name::Number(number) => Ok(Name::from_integer(number.into(), digits)),
        Name::Text(text) => parse_name(text).map_err(Error::new_unsupported),
    }
}

/// Options that apply only to a graph derived from another.
pub(super) struct DerivedBuildOptions {
    /// The maximum number of threads that may emit rows.
    pub max_threads: usize,
    pub is_bipartite: bool,
    /// The metadata of the original graph.
    pub metadata: ConversionMetadata,
}

/// Builds a graph from the rows that `emit` gives for each of `items`, on many threads at once.
///
/// It is saved as a `.csr` file at `path`. With `None`, it is stored in the temporary directory
/// while open.
pub fn build<I>(
    path: Option<&Path>,
    blueprint: &Blueprint,
    items: impl Iterator<Item = I> + Send,
    emit: impl Fn(I, &mut Rows<'_>) -> Result<()> + Sync,
    job: &Job,
) -> Result<Graph> {
    let options = DerivedBuildOptions {
        max_threads: job.threads(),
        is_bipartite: false,
        metadata: ConversionMetadata::default(),
    };
    build_with_options(options, path, blueprint, items, emit, job)
}

pub(super) fn build_with_options<I>(
    options: DerivedBuildOptions,
    path: Option<&Path>,
    blueprint: &Blueprint,
    items: impl Iterator<Item = I> + Send,
    emit: impl Fn(I, &mut Rows<'_>) -> Result<()> + Sync,
    job: &Job,
) -> Result<Graph> {
    let classes = &blueprint.classes[..];
    if classes.len() as u64 >= MAX_CLASSES {
        return Err(Error::new_unsupported(format!(
            "there are more classes than the limit of {}",
            format_thousands(MAX_CLASSES - 1)
        )));
    }
    let _source_memory = job.reserve_memory(blueprint.held_bytes, "the source of the arcs")?;
    let destination = match path {
        Some(path) => CsrDestination::from_path(path, job)?,
        None => CsrDestination::create_temporary(&blueprint.name, job)?,
    };
    let mut builder = CsrBuilder::new(job, !blueprint.undirected)?;
    builder.set_class_names(
        std::iter::once(Vec::new()).chain(blueprint.classes.iter().cloned()).collect(),
    );
    let worker_count = builder.get_parser_thread_count(WORKER_BYTES).min(options.max_threads);
    let class_bytes = classes.iter().map(|name| name.len() as u64 + BYTES_PER_CLASS).sum::<u64>();
    let mut memory = job.reserve_memory(0, "making arcs")?;
    builder.grow_reservation(
        &mut memory,
        class_bytes + WORKER_BYTES * worker_count as u64,
        "making arcs",
    )?;
    let kind = match blueprint.undirected {
        _ if options.is_bipartite => BatchKind::BipartiteArcs,
        true => BatchKind::Edges,
        false => BatchKind::Arcs,
    };
    let new_rows = || Rows {
        builder: &builder,
        classes,
        arcs: InputBatch::new(kind),
        node_writer: NodeWriter::new(&builder),
    };
    job.start_stage("Making arcs", items.size_hint().0 as u64);
    for mut rows in job.for_each_parallel(worker_count, items, new_rows, |rows, item| {
        emit(item, rows).map(|()| job.advance_progress(1))
    })? {
        builder.add_batch(&mut rows.arcs)?;
        rows.node_writer.flush_batches()?;
    }
    drop(memory);

    let graph = builder
        .write_graph(&destination, |result| {
            options.metadata.filter_for_derived_graph(&result.graph)
        })?
        .graph;
    destination.commit_file()?;
    Ok(graph)
}
