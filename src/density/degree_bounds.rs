//! Bounds on adjacency list lengths, from the degree classes. A thread buffers a node's entire
//! lists.

use crate::error::Result;
use crate::graph::Graph;
use crate::graph::format::layout::DegreeClass;

/// Memory is planned for a node if a sample contains one as large with at least this probability.
const MIN_SAMPLING_PROBABILITY: f64 = 0.01;

pub(super) struct DegreeBounds {
    pub classes: Vec<DegreeClass>,
    /// Descending by length.
    bounds: Vec<ListLengthBound>,
}

/// `node_count` nodes have at most `max_entries` entries in their lists.
struct ListLengthBound {
    max_entries: u64,
    node_count: u64,
}

impl DegreeBounds {
    pub fn from_graph(graph: &Graph) -> Result<Self> {
        let classes = graph.read_degree_classes()?;
        let bound = |class: &DegreeClass| {
            let [out, into, mutual] = class.bit_lengths.map(|bits| 1_u64 << bits.min(32));
            let both_lists = (out + into + 2 * mutual)
                .min(class.out_degree_sum.saturating_add(class.in_degree_sum))
                .min(graph.get_max_total_degree());
            let max_entries = if graph.is_directed() { both_lists } else { both_lists / 2 };
            ListLengthBound {
                max_entries,
                node_count: class.node_count.min(graph.header.node_count),
            }
        };
        let mut bounds = Vec::from_iter(classes.iter().map(bound));
        bounds.sort_unstable_by_key(|bound| std::cmp::Reverse(bound.max_entries));
        // Readers validate lists against the header's maxima, which a corrupt file's classes may
        // understate.
        if let Some(largest) = bounds.first_mut() {
            let header = &graph.header;
            largest.max_entries =
                largest.max_entries.max(header.max_out_degree).max(header.max_in_degree);
            largest.node_count = largest.node_count.max(1);
        }
        Ok(Self { classes, bounds })
    }

    /// Returns the maximum number of entries that `worker_count` threads can buffer at once.
    pub fn get_max_entries(&self, worker_count: usize) -> u64 {
        let repeat_bound = |bound: &ListLengthBound| {
            std::iter::repeat_n(bound.max_entries, bound.node_count as usize)
        };
        self.bounds.iter().flat_map(repeat_bound).take(worker_count).sum()
    }

    /// Returns the likely maximum of a sampled node's entries, given `sample_fraction`.
    pub fn estimate_max_entries(&self, sample_fraction: f64) -> u64 {
        let mut cumulative_node_count = 0;
        let is_likely = |bound: &&ListLengthBound| {
            cumulative_node_count += bound.node_count;
            cumulative_node_count as f64 * sample_fraction >= MIN_SAMPLING_PROBABILITY
        };
        self.bounds.iter().find(is_likely).map_or_default(|bound| bound.max_entries)
    }
}
