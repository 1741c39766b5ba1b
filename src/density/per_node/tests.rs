//! Compares every intersection method with `BTreeSet`.

use std::collections::BTreeSet;

use rand::RngExt;

use super::count::{NeighborArcCounter, OutListLookup};
use super::dense_rows::BitmapRowCache;
use super::*;
use crate::density::batch::NeighborhoodBatch;
use crate::graph::{Adjacency, NodeDegrees};
use crate::runtime::seeds::create_random_stream;
use crate::util::simd::CpuFeatures;

struct InMemoryOutLists(Vec<Vec<u32>>);

impl OutListLookup for InMemoryOutLists {
    fn get_out_list(&self, node: u32) -> Result<&[u32]> {
        Ok(&self.0[node as usize % self.0.len()])
    }

    fn prefetch_out_list(&self, _: u32) {}
}

/// Sets and lists from empty to the whole graph reach every strategy, and overflow the queue.
#[test]
fn matches_btree_set_for_all_intersection_methods() {
    const NODE_COUNT: u32 = 20_000;
    let mut random = create_random_stream(1, "test", 0);
    let mut draw_set = || {
        let len = libm::pow(NODE_COUNT.into(), random.random::<f64>().powi(2)) as usize - 1;
        // Half of the sets are dense, except for a few outliers.
        let width = if random.random() { NODE_COUNT } else { NODE_COUNT.min(2 * len as u32 + 1) };
        let first = random.random_range(0..=NODE_COUNT - width);
        let member = |index| {
            random.random_range(if index % 50 == 49 { 0..NODE_COUNT } else { first..first + width })
        };
        Vec::from_iter(BTreeSet::from_iter((0..len).map(member)))
    };
    let lists = InMemoryOutLists((0..97).map(|_| draw_set()).collect());
    let mut batch = NeighborhoodBatch::new(Neighbors::All);
    for slot in 0..300 {
        batch.push(
            slot,
            Adjacency {
                node: 0,
                degrees: NodeDegrees::default(),
                successors: &draw_set(),
                predecessors: &[],
            },
        );
    }
    let sets = batch.get_neighborhoods();
    let expected = Vec::from_iter((0..sets.len()).map(|index| {
        let set = BTreeSet::from_iter(sets.get(index));
        let common = Vec::from_iter(
            lists.0.iter().map(|list| list.iter().filter(|node| set.contains(node)).count() as u64),
        );
        set.iter().map(|&&member| common[member as usize % common.len()]).sum::<u64>()
    }));
    let plans = [(0, 0, 64), (1 << 16, 7, 64), (1 << 24, 50_000, 64), (1 << 24, 50_000, 5000)];
    for (cpu_features, (bytes, slot_count, min_hub_len)) in CpuFeatures::list_supported_levels()
        .into_iter()
        .flat_map(|cpu_features| plans.map(|plan| (cpu_features, plan)))
    {
        let row_cache = BitmapRowCache::new(
            NODE_COUNT,
            dense_rows::BitmapCachePlan { bytes, slot_count, min_hub_len },
        );
        assert_eq!(
            NeighborArcCounter::new(NODE_COUNT, &row_cache, cpu_features)
                .count_arcs(sets, sets, &lists)
                .unwrap(),
            expected
        );
    }
}
