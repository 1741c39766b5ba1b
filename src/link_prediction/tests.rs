//! Tests the symmetry that makes the level exact, and the fast paths against a naive
//! implementation.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use rand::RngExt;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::votes::compute_vote;
use super::*;
use crate::runtime::seeds::create_random_stream;
use crate::testing::{build_graph, create_job, create_proptest_config};

type TestArcSet = BTreeSet<(u32, u32)>;

const NODE_COUNT: u32 = 300;
const VISIT_BUDGET: u32 = 200;

/// Groups of 30 nodes, with uneven degrees and some mutual links. Undirected edges are both arcs.
fn generate_random_arcs(seed: u64, directed: bool) -> TestArcSet {
    let mut rng = create_random_stream(seed, "test", 0);
    let mut arcs = TestArcSet::new();
    for _ in 0..1200 {
        let tail = rng.random_range(0..NODE_COUNT).min(rng.random_range(0..NODE_COUNT));
        let group = if rng.random_bool(0.6) { tail / 30 } else { rng.random_range(0..10) };
        let head = 30 * group + rng.random_range(0..30);
        arcs.insert((tail, head));
        if !directed || rng.random_bool(0.3) {
            arcs.insert((head, tail));
        }
    }
    arcs.retain(|(tail, head)| tail != head);
    arcs
}

fn with_lookup<T>(
    arcs: &TestArcSet,
    directed: bool,
    mapped: bool,
    callback: impl Fn(&QueryEngine<'_>) -> T,
) -> T {
    let job = create_job(3);
    let graph = build_graph(NODE_COUNT, &Vec::from_iter(arcs.iter().copied()), directed, &job);
    let map = graph.map().unwrap();
    let lookup = QueryEngine::new(&graph, mapped.then_some(&map), u64::MAX, 0, &job).unwrap();
    assert_eq!(lookup.is_mapped(), mapped);
    callback(&lookup)
}

fn select_pairs(lookup: &QueryEngine<'_>, seed: u64) -> Vec<LinkPair> {
    ArcSample::draw(lookup, 60, seed).unwrap().select_pairs(lookup).unwrap().pairs
}

fn compute_pair_closeness(
    lookup: &QueryEngine<'_>,
    pairs: &[LinkPair],
    seed: u64,
) -> Vec<ClosenessMatrix> {
    let hidden = &pairs::find_hidden_entries(lookup, pairs).unwrap();
    HiddenLinkExplorer { lookup, pairs, hidden_entries: hidden, seed }
        .run_exploration_pass(&Vec::from_iter(0..pairs.len()), VISIT_BUDGET)
        .unwrap()
}

/// Explores a real copy of the remaining graph by recursion, as the definition does.
struct NaiveExplorer {
    degrees: Vec<usize>,
    remaining: Vec<Vec<u32>>,
}

impl NaiveExplorer {
    fn new(arcs: &TestArcSet, directed: bool, pairs: &[LinkPair]) -> Self {
        let list = |node: u32| {
            let successors = arcs.iter().filter(move |arc| arc.0 == node).map(|arc| arc.1);
            let predecessors = arcs.iter().filter(move |arc| directed && arc.1 == node);
            successors.chain(predecessors.map(|arc| arc.0))
        };
        let links = pairs.iter().flat_map(|pair| pair.tails.into_iter().zip(pair.heads));
        let hidden = TestArcSet::from_iter(links.flat_map(|(a, b)| [(a, b), (b, a)]));
        let collect_remaining =
            |node| list(node).filter(|&other| !hidden.contains(&(node, other))).collect();
        let degrees = (0..NODE_COUNT).map(|node| list(node).count()).collect();
        Self { degrees, remaining: (0..NODE_COUNT).map(collect_remaining).collect() }
    }

    /// Returns the nodes visited from the last node of `path`, which has `slot` and `budget`.
    fn explore_path(&self, key: u64, path: &[u32], slot: u32, budget: u32) -> Vec<u32> {
        let node = path[path.len() - 1];
        let parent = path.len().checked_sub(2).map(|before| path[before]);
        let list = &self.remaining[node as usize];
        let candidate_count = list.len().saturating_sub(usize::from(parent.is_some())) as u32;
        let child_count = if path.len() > 24 { 0 } else { candidate_count.min(budget.div_ceil(2)) };
        let start = explore::sample_index(key, slot, list.len());
        let rotated = list[start..].iter().chain(&list[..start]);
        let mut visits = vec![node];
        let mut slot = slot + 1;
        for (child, index) in rotated.filter(|&&other| Some(other) != parent).zip(0..child_count) {
            let child_budget = (budget - child_count) / child_count
                + u32::from(index < (budget - child_count) % child_count);
            visits.extend(self.explore_path(key, &[path, &[*child]].concat(), slot, child_budget));
            slot += 1 + child_budget;
        }
        visits
    }

    fn compute_closeness(&self, pair: LinkPair, index: usize, seed: u64) -> ClosenessMatrix {
        let compute_visit_fractions = |node: u32| {
            let identity = [node, index as u32, VISIT_BUDGET];
            let key = xxh3_64_with_seed(bytemuck::cast_slice(&identity), seed);
            let visits = self.explore_path(key, &[node], 0, VISIT_BUDGET);
            let mut fractions = BTreeMap::<u32, f64>::new();
            visits
                .iter()
                .for_each(|&node| *fractions.entry(node).or_default() += 1.0 / visits.len() as f64);
            fractions
        };
        pair.tails.map(compute_visit_fractions).map(|tail| {
            pair.heads.map(compute_visit_fractions).map(|head| {
                let term = |(node, fraction): (&u32, &f64)| {
                    fraction * head.get(node).unwrap_or(&0.0) / self.degrees[*node as usize] as f64
                };
                tail.iter().map(term).sum()
            })
        })
    }
}

proptest! {
    #![proptest_config(create_proptest_config(16))]

    #[test]
    fn negates_votes_of_pairs_with_swapped_heads(
        seed: u64,
        directed: bool,
        swaps: u64,
    ) {
        let arcs = generate_random_arcs(seed, directed);
        let (pairs, before) = with_lookup(&arcs, directed, true, |lookup| {
            let pairs = select_pairs(lookup, seed);
            (pairs.clone(), compute_pair_closeness(lookup, &pairs, seed))
        });
        let is_swapped = |index: usize| swaps >> index & 1 == 1;
        let mut swapped_arcs = arcs.clone();
        let mut swapped_pairs = pairs.clone();
        for (_, pair) in swapped_pairs.iter_mut().enumerate().filter(|(index, _)| is_swapped(*index)) {
            let old = pair.heads;
            pair.heads.reverse();
            for ((tail, old), new) in pair.tails.into_iter().zip(old).zip(pair.heads) {
                prop_assert!(swapped_arcs.remove(&(tail, old)));
                prop_assert!(swapped_arcs.insert((tail, new)));
                if swapped_arcs.remove(&(old, tail)) {
                    prop_assert!(swapped_arcs.insert((new, tail)));
                }
            }
        }
        let degrees = |arcs: &TestArcSet| NaiveExplorer::new(arcs, directed, &[]).degrees;
        prop_assert_eq!(degrees(&arcs), degrees(&swapped_arcs));

        let after = with_lookup(&swapped_arcs, directed, true, |lookup| {
            compute_pair_closeness(lookup, &swapped_pairs, seed)
        });
        prop_assert!(before.iter().filter(|&&pair| compute_vote(pair) != 0).count() >= 10);
        for (index, (&before, after)) in before.iter().zip(after).enumerate() {
            prop_assert_eq!(compute_vote(after), if is_swapped(index) { -compute_vote(before) } else { compute_vote(before) });
        }
    }

    #[test]
    fn matches_naive_closeness_when_mapped_and_streamed(seed: u64, directed: bool) {
        let arcs = generate_random_arcs(seed, directed);
        let [mapped, streamed] = [true, false].map(|mapped| {
            with_lookup(&arcs, directed, mapped, |lookup| {
                let pairs = select_pairs(lookup, seed);
                (pairs.clone(), compute_pair_closeness(lookup, &pairs, seed))
            })
        });
        prop_assert_eq!(&mapped, &streamed);
        let (pairs, actual) = mapped;
        prop_assert!(pairs.len() >= 10);
        let naive = NaiveExplorer::new(&arcs, directed, &pairs);
        for (index, (&pair, actual)) in pairs.iter().zip(actual).enumerate() {
            let expected = naive.compute_closeness(pair, index, seed);
            for (actual, expected) in actual.as_flattened().iter().zip(expected.as_flattened()) {
                prop_assert!((actual / 2_f64.powi(62) - expected).abs() <= 1e-12 * expected);
            }
        }
    }
}
