//! The cost model that selects one of the two counting strategies.
//!
//! The work is estimated from the arcs between degree classes. Costs are in nanoseconds of one
//! thread, as measured with AVX2; only their ratios matter, and no result depends on them.

use super::degree_bounds::DegreeBounds;
use super::neighbors::Neighbors;
use super::task::DensityTask;
use super::{oriented, per_node};
use crate::error::Result;
use crate::graph::{AdjacencyReader, ArcBatch, Graph};

/// Below this sample fraction, estimating the costs takes more time than it could save.
const MIN_SAMPLE_FRACTION: f64 = 0.02;

const LAZY_LIST_NS: f64 = 12.0;
const LAZY_ENTRY_NS: f64 = 0.5;
const SEARCH_NS: f64 = 12.0;
const ROW_PROBE_NS: f64 = 1.0;
const ROW_WORD_NS: f64 = 0.4;
/// Per node and link: one pass over the oriented copy for one slice, including counting.
const ORIENTING_NS: f64 = 9.0;
const ORIENTED_LIST_NS: f64 = 14.0;
const ORIENTED_ENTRY_NS: f64 = 0.7;
const CORE_ENTRY_NS: f64 = 0.3;
const TRIANGLE_NS: f64 = 2.0;
const STREAMED_BYTE_NS: f64 = 0.4;

pub(super) fn should_count_oriented(
    task: DensityTask<'_>,
    has_map: bool,
    degree_bounds: &DegreeBounds,
) -> Result<bool> {
    let DensityTask { graph, sample, neighbors, job, .. } = task;
    let sample_size = u64::from(sample.len());
    let fits = |bytes: u64| bytes <= job.get_free_memory();
    if !oriented::compute_min_bytes(graph, sample_size, degree_bounds).is_some_and(fits) {
        return Ok(false);
    }
    if !fits(per_node::compute_min_bytes(graph, sample_size, neighbors, degree_bounds)) {
        return Ok(true);
    }
    let sample_fraction = sample_size as f64 / graph.header.node_count as f64;
    if sample_fraction < MIN_SAMPLE_FRACTION {
        return Ok(false);
    }
    let costs = IntersectionCosts::estimate_costs(graph, degree_bounds)?;
    // One of a node's two lists is about half of its neighbours.
    let list_fraction = if neighbors == Neighbors::All { 1.0 } else { 0.5 };
    let streamed_bytes = per_node::estimate_round_count(task, has_map, degree_bounds)
        * graph.header.get_file_bytes() as f64
        / 2.0;
    let lazy_ns =
        sample_fraction * list_fraction * costs.lazy_ns + STREAMED_BYTE_NS * streamed_bytes;
    let item_count = graph.header.node_count as f64 + graph.count_neighbor_pairs() as f64 / 2.0;
    let oriented_ns = item_count
        * (oriented::estimate_slice_count(task, degree_bounds) * ORIENTING_NS + ORIENTED_LIST_NS)
        + costs.oriented_ns;
    Ok(oriented_ns < lazy_ns)
}

/// The estimated time of the intersections for all nodes, by strategy.
struct IntersectionCosts {
    lazy_ns: f64,
    oriented_ns: f64,
}

/// The node count and mean degrees of a degree class.
#[derive(Clone, Copy, Default)]
struct DegreeClassStats {
    node_count: f64,
    mean_neighbor_count: f64,
    mean_out_degree: f64,
    /// The number of links to classes of higher degree; `links_to_lower` counts those to lower.
    links_to_higher: f64,
    links_to_lower: f64,
}

impl IntersectionCosts {
    fn estimate_costs(graph: &Graph, degree_bounds: &DegreeBounds) -> Result<Self> {
        // A mutual link is two arcs.
        let links_per_arc = graph.count_neighbor_pairs() as f64 / (2 * graph.arcs()).max(1) as f64;
        let mut classes = Vec::from_iter(degree_bounds.classes.iter().map(|class| {
            let node_count = class.node_count.max(1) as f64;
            let arcs = class.out_degree_sum as f64 + class.in_degree_sum as f64;
            let mean_out_degree = class.out_degree_sum as f64 / node_count;
            DegreeClassStats {
                node_count,
                mean_neighbor_count: links_per_arc * arcs / node_count,
                mean_out_degree,
                ..DegreeClassStats::default()
            }
        }));
        let list_costs = ListCosts::new(graph, &classes)?;
        let mut lazy_ns = 0.0;
        graph.visit_degree_class_arcs(|from, row| {
            for (to, &arcs) in row.iter().enumerate().filter(|(_, arcs)| **arcs > 0) {
                let links = links_per_arc * arcs as f64;
                let a = &classes[from];
                let b = &classes[to];
                lazy_ns += links * (list_costs.compute_cost(a, b) + list_costs.compute_cost(b, a));
                let (low, high) = if a.mean_neighbor_count < b.mean_neighbor_count {
                    (from, to)
                } else {
                    (to, from)
                };
                classes[low].links_to_higher += links;
                classes[high].links_to_lower += links;
            }
        })?;
        classes.sort_unstable_by(|a, b| b.mean_neighbor_count.total_cmp(&a.mean_neighbor_count));
        let mut cumulative_node_count = 0.0;
        let class_cost = |class: &DegreeClassStats| {
            cumulative_node_count += class.node_count;
            let is_in_core = cumulative_node_count <= oriented::CORE_NODES as f64;
            let entry_ns = if is_in_core { CORE_ENTRY_NS } else { ORIENTED_ENTRY_NS };
            let entries = class.links_to_lower * class.links_to_higher / class.node_count;
            entries * (entry_ns + TRIANGLE_NS * list_costs.get_dense_fraction(class))
        };
        Ok(Self { lazy_ns, oriented_ns: classes.iter().map(class_cost).sum() })
    }
}

/// The cost of intersecting one neighbourhood with one out-list.
struct ListCosts {
    min_hub_len: f64,
    row_words: f64,
    /// The fraction of long out-lists whose node IDs are dense within their range, as in a clique.
    dense_fraction: f64,
}

impl ListCosts {
    fn new(graph: &Graph, classes: &[DegreeClassStats]) -> Result<Self> {
        const PROBE_COUNT: u64 = 64;
        let len = per_node::MIN_DENSE_LEN as u64 / 2;
        let long_list_classes = classes.iter().filter(|class| has_long_lists(class));
        let long_arcs: f64 =
            long_list_classes.map(|class| class.node_count * class.mean_out_degree).sum();
        let mut dense_probe_count = 0;
        if long_arcs > 0.0 && graph.arcs() > len {
            let mut reader = AdjacencyReader::new(graph, ArcBatch::REQUEST);
            for start in (0..PROBE_COUNT).map(|probe| (graph.arcs() - len) / PROBE_COUNT * probe) {
                let entries = reader.read_arc_targets(start..start + len, 0)?;
                let span = entries[entries.len() - 1].wrapping_sub(entries[0]);
                dense_probe_count += u32::from(entries.is_sorted() && u64::from(span) <= 16 * len);
            }
        }
        let dense_arc_count =
            f64::from(dense_probe_count) / PROBE_COUNT as f64 * graph.arcs() as f64;
        Ok(Self {
            min_hub_len: per_node::compute_min_hub_len(graph) as f64,
            row_words: graph.header.node_count as f64 / 64.0,
            dense_fraction: (dense_arc_count / long_arcs.max(1.0)).min(1.0),
        })
    }

    fn get_dense_fraction(&self, class: &DegreeClassStats) -> f64 {
        if has_long_lists(class) { self.dense_fraction } else { 0.0 }
    }

    fn compute_cost(&self, center: &DegreeClassStats, member: &DegreeClassStats) -> f64 {
        let mut sparse_ns =
            (LAZY_ENTRY_NS * member.mean_out_degree).min(SEARCH_NS * center.mean_neighbor_count);
        if member.mean_out_degree >= self.min_hub_len {
            sparse_ns = sparse_ns
                .min(ROW_PROBE_NS * center.mean_neighbor_count)
                .min(ROW_WORD_NS * self.row_words);
        }
        let dense_ns = sparse_ns.min(ROW_WORD_NS * member.mean_out_degree / 8.0);
        let dense_fraction = self.get_dense_fraction(member);
        LAZY_LIST_NS + dense_fraction * dense_ns + (1.0 - dense_fraction) * sparse_ns
    }
}

fn has_long_lists(class: &DegreeClassStats) -> bool {
    class.mean_out_degree >= per_node::MIN_DENSE_LEN as f64
}
