//! A degree-preserving shuffle, by swapping the endpoints of pairs of arcs.

use std::path::Path;

use super::swaps::{ArcShuffler, OPERATION_NAME};
use crate::convert::{DerivedRowWriter, GraphSizeEstimate, check_derived_path, derive_graph};
use crate::error::Result;
use crate::filesystem::disk;
use crate::graph::{AdjacencyReader, Graph, ReadRequest};
use crate::runtime::{Job, MemoryPlan};
use crate::util::allocation::alloc_empty_huge_pages;

/// The default number of swap attempts per arc.
pub const DEFAULT_SWAPS: u32 = 10;

/// Shuffles the arcs, keeping every node's name, class, in-degree and out-degree.
///
/// It tries `swaps` swaps for each arc or edge, and needs about 16 bytes for each in memory.
pub fn rewire(
    graph: &Graph,
    path: Option<&Path>,
    swaps: u32,
    seed: u64,
    job: &Job,
) -> Result<Graph> {
    check_derived_path(graph, path, job)?;
    let arc_count = graph.count_edges();
    let size_estimate = GraphSizeEstimate::from_subgraph(graph, graph.header.node_count);
    let arc_bytes = size_of::<[u32; 2]>() as u64 * arc_count;
    let shuffler = ArcShuffler::new(graph, arc_count as usize);
    let reader_bytes = AdjacencyReader::compute_required_bytes(graph, ReadRequest::OUT_LISTS);
    MemoryPlan::from(arc_bytes)
        .add_stage(reader_bytes)
        .add_stage(shuffler.compute_min_bytes())
        .add_stage(size_estimate.plan_memory_with_source(graph, job))
        .check_fits(OPERATION_NAME, job)?;
    if let Some(path) = path {
        disk::check_output_fits(path, graph.header.get_file_bytes(), "the rewired graph")?;
    }

    let _arc_memory = job.reserve_memory(arc_bytes, OPERATION_NAME)?;
    let mut arcs = alloc_empty_huge_pages(arc_count as usize);
    graph.visit_edges(job, |source, targets| {
        arcs.extend(targets.iter().map(|&target| [source, target]));
    })?;
    shuffler.shuffle_arcs(&mut arcs, swaps, seed, job)?;

    let map = size_estimate.map_source(graph, OPERATION_NAME, job)?;
    let parts = graph
        .iter_node_ranges()
        .map(|nodes| (nodes, &[][..]))
        .chain(arcs.chunks(1 << 16).map(|arcs| (0..0, arcs)));
    let emit = |(mut nodes, arcs): (std::ops::Range<u32>, &[[u32; 2]]),
                rows: &mut DerivedRowWriter<'_, '_>| {
        nodes.try_for_each(|node| rows.add_node(node))?;
        arcs.iter().try_for_each(|&[source, target]| rows.add_arc(source, target))
    };
    derive_graph(&map, path, format!("{} rewired", graph.name()), parts, emit, job)
}
