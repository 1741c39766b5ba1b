//! Writes named arcs, edges and nodes into batches, with the direction that applies to them.

use std::ops::RangeInclusive;

use crate::error::{Error, Result};
use crate::graph::format::layout::MAX_NODES;
use crate::graph::{Name, Side};
use crate::input::direction::{DeclaredDirection, DirectionPolicy};
use crate::input::{BatchKind, BatchSink, InputBatch, InputSummary, NO_CLASS, ReadContext};
use crate::util::text::{format_count, format_thousands, truncate_for_display};

/// The minimum memory per node that a conversion uses.
const BYTES_PER_NODE: u64 = 14;

/// One thread's batches.
pub(in crate::input) struct EdgeWriter<'a> {
    sink: &'a dyn BatchSink,
    direction_policy: DirectionPolicy,
    default_batch: InputBatch,
    /// Edges that declare the non-default direction.
    override_batch: InputBatch,
    node_writer: NodeWriter<'a>,
    pub edge_count: u64,
    /// The endpoints of the first edge passed to [`Self::add_edge`].
    pub first_edge: Option<[Vec<u8>; 2]>,
}

impl<'a> EdgeWriter<'a> {
    pub fn new(direction_policy: DirectionPolicy, sink: &'a dyn BatchSink) -> Self {
        Self {
            sink,
            direction_policy,
            default_batch: InputBatch::new(direction_policy.default_kind),
            override_batch: InputBatch::new(if direction_policy.is_undirected() {
                BatchKind::Arcs
            } else {
                BatchKind::Edges
            }),
            node_writer: NodeWriter::new(sink),
            edge_count: 0,
            first_edge: None,
        }
    }

    /// Adds an edge. `directed` is its own direction, if it declares one.
    #[inline(always)]
    pub fn add_edge(&mut self, endpoints: [Name<'_>; 2], directed: Option<bool>) -> Result<()> {
        if self.first_edge.is_none() {
            self.first_edge = Some(endpoints.map(Name::to_bytes));
        }
        if directed == Some(self.direction_policy.is_undirected())
            && !self.direction_policy.is_fixed()
        {
            self.edge_count += 1;
            return self.override_batch.push(endpoints, self.sink);
        }
        self.add_default_edge(endpoints)
    }

    /// [`Self::add_edge`] for the fast paths: it does not record `first_edge`.
    #[inline(always)]
    pub fn add_default_edge(&mut self, endpoints: [Name<'_>; 2]) -> Result<()> {
        self.edge_count += 1;
        self.default_batch.push(endpoints, self.sink)
    }

    /// Like [`Self::add_default_edge`], for many edges with numeric endpoints.
    pub fn add_numeric_edges(&mut self, rows: &[[u64; 2]]) -> Result<()> {
        self.edge_count += rows.len() as u64;
        self.default_batch.extend(rows, self.sink)
    }

    /// Adds a node, which may be isolated. `side` is used only in a bipartite graph.
    #[inline]
    pub fn add_node(&mut self, name: Name<'_>, side: Side) -> Result<()> {
        self.node_writer.push(name, self.direction_policy.is_bipartite().then_some(side), NO_CLASS)
    }

    pub fn add_node_range(&mut self, numbers: RangeInclusive<u64>, side: Side) -> Result<()> {
        numbers.into_iter().try_for_each(|number| self.add_node(Name::Number(number), side))
    }

    /// Flushes the remaining rows, and adds the counts to `summary`.
    pub fn finish_input(mut self, summary: &mut InputSummary) -> Result<()> {
        self.sink.add_batch(&mut self.default_batch)?;
        self.sink.add_batch(&mut self.override_batch)?;
        self.node_writer.flush_batches()?;
        summary.rows += self.edge_count;
        summary.validation_hints.is_bipartite = self.direction_policy.is_bipartite();
        if summary.first_edge.is_none() {
            summary.first_edge =
                self.first_edge.map(|endpoints| endpoints.map(|name| truncate_for_display(&name)));
        }
        Ok(())
    }
}

/// Batches of nodes with their classes, one for each side.
pub(crate) struct NodeWriter<'a> {
    sink: &'a dyn BatchSink,
    batches: [InputBatch; 3],
}

impl<'a> NodeWriter<'a> {
    pub fn new(sink: &'a dyn BatchSink) -> Self {
        let sides = [None, Some(Side::First), Some(Side::Second)];
        Self { sink, batches: sides.map(|side| InputBatch::new(BatchKind::Nodes(side))) }
    }

    #[inline]
    pub fn push(&mut self, name: Name<'_>, side: Option<Side>, class: u64) -> Result<()> {
        let batch = &mut self.batches[usize::from(side.map_or_default(Side::number))];
        batch.push([name, Name::Number(class)], self.sink)
    }

    pub fn flush_batches(&mut self) -> Result<()> {
        self.batches.iter_mut().try_for_each(|batch| self.sink.add_batch(batch))
    }
}

/// Returns an error early if the `node_count` that `file` declares exceeds `MAX_NODES` or the
/// available memory.
pub(in crate::input) fn check_declared_nodes(
    node_count: u64,
    file: &str,
    context: &ReadContext<'_>,
) -> Result<()> {
    if node_count > MAX_NODES {
        let message = format!(
            "it declares {} nodes, past the limit of {}",
            format_thousands(node_count),
            format_thousands(MAX_NODES)
        );
        return Err(Error::new_input(file, None, message));
    }
    if BYTES_PER_NODE * node_count > context.sink.get_available_bytes() {
        let operation = format!("the {} that {file} declares", format_count(node_count, "node"));
        drop(context.reserve_memory((BYTES_PER_NODE + 1) * node_count, &operation)?);
    }
    Ok(())
}

/// Creates an edge writer for the file of `summary`, whose own direction is `declared`.
pub(in crate::input) fn create_edge_writer<'a>(
    declared: DeclaredDirection,
    summary: &InputSummary,
    context: &ReadContext<'a>,
) -> Result<EdgeWriter<'a>> {
    Ok(EdgeWriter::new(
        DirectionPolicy::resolve_direction(&summary.name, declared, context.options)?,
        context.sink,
    ))
}
