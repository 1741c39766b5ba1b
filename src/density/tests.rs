//! Compares every optimised path with a naive implementation of the definitions.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::*;
use crate::graph::NodeSet;
use crate::testing::{build_graph, create_job, create_proptest_config};
use crate::util::simd::CpuFeatures;

type NaiveArcSet = BTreeSet<(u32, u32)>;

fn collect_neighborhood(arcs: &NaiveArcSet, node: u32, neighbors: Neighbors) -> BTreeSet<u32> {
    let successors =
        arcs.iter().filter(|arc| arc.0 == node && neighbors != Neighbors::In).map(|arc| arc.1);
    let predecessors =
        arcs.iter().filter(|arc| arc.1 == node && neighbors != Neighbors::Out).map(|arc| arc.0);
    successors.chain(predecessors).collect()
}

/// Deletes `node` explicitly, and sums over ordered pairs of distinct nodes.
fn compute_naive_density(
    node_count: u32,
    arcs: &NaiveArcSet,
    node: u32,
    neighbors: Neighbors,
) -> LocalDensity {
    let set = collect_neighborhood(arcs, node, neighbors);
    let inner_arc_count =
        arcs.iter().filter(|(a, b)| set.contains(a) && set.contains(b)).count() as u64;
    let class_of = Vec::from_iter((0..node_count).map(|node| {
        let [out, into] = [Neighbors::Out, Neighbors::In]
            .map(|direction| collect_neighborhood(arcs, node, direction));
        [
            out.difference(&into).count(),
            into.difference(&out).count(),
            out.intersection(&into).count(),
        ]
        .map(|degree| degree.bit_width())
    }));
    let mut out = vec![0.0; node_count as usize];
    let mut into = vec![0.0; node_count as usize];
    // For each pair of classes: arcs; then pairs and their degree weights, overall and in the set.
    let mut cells = BTreeMap::<_, [f64; 5]>::new();
    for &(a, b) in arcs.iter().filter(|arc| arc.0 != node && arc.1 != node) {
        out[a as usize] += 1.0;
        into[b as usize] += 1.0;
        cells.entry((class_of[a as usize], class_of[b as usize])).or_default()[0] += 1.0;
    }
    for (a, b) in (0..node_count)
        .flat_map(|a| (0..node_count).map(move |b| (a, b)))
        .filter(|&(a, b)| a != b && a != node && b != node)
    {
        let cell = cells.entry((class_of[a as usize], class_of[b as usize])).or_default();
        let weight = out[a as usize] * into[b as usize];
        let within = f64::from(set.contains(&a) && set.contains(&b));
        (1..)
            .zip([1.0, weight, within, within * weight])
            .for_each(|(field, value)| cell[field] += value);
    }
    let term = |&[arcs, pairs, weight, pairs_within, weight_within]: &[f64; 5]| {
        let w = arcs * weight_within / weight;
        let rho = arcs / pairs;
        w + rho * rho * (rho * pairs_within - w).max(0.0)
    };
    let (expected, k): (f64, f64) =
        (cells.values().filter(|cell| cell[0] > 0.0).map(term).sum(), set.len() as f64);
    LocalDensity {
        neighbors: set.len() as u32,
        arcs: inner_arc_count,
        expected_density: if k < 2.0 { 0.0 } else { (expected / (k * (k - 1.0))).min(1.0) },
    }
}

/// Asserts that all strategies give bit-identical results. When streaming, slices and rounds are
/// limited to `partition_bytes`.
fn measure_with_all_strategies(
    graph: &Graph,
    sample: &NodeSet,
    neighbors: Neighbors,
    partition_bytes: u64,
) -> Vec<LocalDensity> {
    let degree_bounds = DegreeBounds::from_graph(graph).unwrap();
    let mut results = Vec::new();
    for cpu_features in CpuFeatures::list_supported_levels() {
        let job = &crate::Job::with_cpu_features(&crate::testing::create_limits(3), cpu_features)
            .unwrap();
        let task = DensityTask {
            graph,
            sample,
            neighbors: neighbors.normalize_for_graph(graph),
            should_predict: true,
            job,
        };
        for measure in [per_node::measure_densities, oriented::measure_densities] {
            for is_mapped in [true, false] {
                let max_bytes = if is_mapped { u64::MAX } else { partition_bytes };
                let map = graph.map().unwrap();
                let measurement =
                    measure(task, is_mapped.then_some(&map), &degree_bounds, max_bytes).unwrap();
                assert_eq!(measurement.is_mapped, is_mapped);
                let ranks = 0..sample.len() as usize;
                results.push(Vec::from_iter(ranks.map(|rank| measurement.densities.get(rank))));
            }
        }
    }
    assert!(results.iter().all(|densities| *densities == results[0]));
    results.swap_remove(0)
}

proptest! {
    #![proptest_config(create_proptest_config(48))]
    #[test]
    fn matches_naive_implementation_on_random_graphs(
        node_count in 2..90_u32,
        endpoints in prop::collection::vec((0.0..1.0_f64, 0.0..1.0_f64), 0..1500),
        skew in 1..5_i32,
        directed: bool,
        neighbors in prop::sample::select(&[Neighbors::All, Neighbors::Out, Neighbors::In]),
        step in prop::sample::select(&[3_usize, 17]),
        slice_bytes in 100..3000_u64,
    ) {
        let node = |x: f64| (x.powi(skew) * f64::from(node_count)) as u32;
        let rows = Vec::from_iter(endpoints.iter().map(|&(a, b)| (node(a), node(b))));
        let mirrored = rows.iter().filter(|_| !directed).map(|&(a, b)| (b, a));
        let arcs: NaiveArcSet = rows.iter().copied().chain(mirrored).filter(|(a, b)| a != b).collect();
        let sample = NodeSet::create_bit_set(node_count.into());
        sample.insert_all((0..node_count).step_by(step));
        let measured = measure_with_all_strategies(&build_graph(node_count, &rows, directed, &create_job(2)), &sample.into_node_set(), neighbors, slice_bytes);
        let is_link = |a, b| arcs.contains(&(a, b)) || arcs.contains(&(b, a));
        let triples = (0..node_count).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
        let triangles = triples.filter(|&[a, b, c]| is_link(a, b) && is_link(b, c) && is_link(a, c));
        let triangle_counts = count_triangles(&build_graph(node_count, &rows, directed, &create_job(2)), None, &create_job(2)).unwrap();
        prop_assert_eq!(triangle_counts.total, triangles.count() as u64);
        for (node, actual) in (0..node_count).step_by(step).zip(measured) {
            let expected = compute_naive_density(node_count, &arcs, node, neighbors);
            prop_assert_eq!((actual.neighbors, actual.arcs), (expected.neighbors, expected.arcs));
            prop_assert!((actual.expected_density - expected.expected_density).abs() <= 1e-12 * expected.expected_density, "{actual:?} {expected:?}");
        }
    }
}

/// Long lists bypass the SIMD filter, fill the kernel's buffers, and consist mostly of core nodes.
#[test]
fn yields_identical_counts_on_dense_graph() {
    let is_arc = |&(a, b): &(u32, u32)| (a * 7919 + b * 104_729 + a * b) % 5 < 2;
    let arcs = Vec::from_iter((0..400).flat_map(|a| (0..400).map(move |b| (a, b))).filter(is_arc));
    let leaves =
        (400..9000).flat_map(|leaf| [(leaf, leaf % 400), (leaf / 30, leaf), (leaf, leaf - 1)]);
    let dense =
        build_graph(9000, &Vec::from_iter(arcs.into_iter().chain(leaves)), true, &create_job(2));
    for neighbors in [Neighbors::All, Neighbors::In] {
        let measured =
            measure_with_all_strategies(&dense, &NodeSet::with_all_nodes(9000), neighbors, 100_000);
        assert!(measured.iter().any(|local| local.arcs > 1000));
    }
}

/// Node IDs that differ by 2¹⁸ share a word of the folded bitmap, which causes collisions within a
/// list and false positives between lists.
#[test]
fn counts_arcs_of_nodes_that_collide_in_folded_bitmap() {
    const NODE_COUNT: u32 = 60;
    let spread_node = |node: u32| ((node % 3) << 18) + 29 * (node / 3);
    let pairs = (0..NODE_COUNT).flat_map(|a| (0..NODE_COUNT).map(move |b| (a, b)));
    let arcs: NaiveArcSet =
        pairs.filter(|&(a, b)| a != b && (a * 7919 + b * b * 31 + a * b) % 11 == 0).collect();
    let spread_arcs = Vec::from_iter(arcs.iter().map(|&(a, b)| (spread_node(a), spread_node(b))));
    let graph = build_graph(spread_node(NODE_COUNT - 1) + 1, &spread_arcs, true, &create_job(2));
    let mut nodes = Vec::from_iter(0..NODE_COUNT);
    nodes.sort_unstable_by_key(|&node| spread_node(node));
    let sample = NodeSet::from_members(
        graph.nodes(),
        &Vec::from_iter(nodes.iter().copied().map(spread_node)),
    );
    let measured = measure_with_all_strategies(&graph, &sample, Neighbors::All, 2 << 20);
    let count_arcs =
        |&node: &u32| compute_naive_density(NODE_COUNT, &arcs, node, Neighbors::All).arcs;
    let expected = Vec::from_iter(nodes.iter().map(count_arcs));
    assert!(expected.iter().sum::<u64>() > 100);
    assert_eq!(Vec::from_iter(measured.iter().map(|local| local.arcs)), expected);
}

/// The clique is the core, whose triangles are counted a word of pairs at a time.
#[test]
fn counts_triangles_of_lollipop_graph() {
    const SIZE: u32 = 333;
    // Forward, backward or mutual.
    let is_arc = |&(a, b): &(u32, u32)| a != b && (a + b) % 3 != u32::from(a < b);
    let clique = (0..SIZE).flat_map(|a| (0..SIZE).map(move |b| (a, b))).filter(is_arc);
    let path = (SIZE..20_000).map(|node| (node - 1, node));
    let lollipop = build_graph(20_000, &Vec::from_iter(clique.chain(path)), true, &create_job(2));
    let triples = u64::from(SIZE * (SIZE - 1) * (SIZE - 2) / 6);
    assert_eq!(count_triangles(&lollipop, None, &create_job(2)).unwrap().total, triples);
}

/// A quadratic kernel would take hours here.
#[test]
fn measures_wheel_graph_with_million_leaves() {
    const LEAVES: u32 = 1_000_000;
    let spokes = (1..=LEAVES).flat_map(|leaf| [(0, leaf), (leaf, 0), (leaf, leaf % LEAVES + 1)]);
    let wheel = build_graph(LEAVES + 1, &Vec::from_iter(spokes), true, &create_job(2));
    let measured = measure_with_all_strategies(
        &wheel,
        &NodeSet::with_all_nodes(LEAVES + 1),
        Neighbors::All,
        9 << 20,
    );
    assert_eq!((measured[0].neighbors, measured[0].arcs), (LEAVES, LEAVES.into()));
    assert_eq!(measured[0].density(), 1.0 / f64::from(LEAVES - 1));
    assert!(measured[1..].iter().all(|leaf| (leaf.neighbors, leaf.arcs) == (3, 4)));
}

/// Zachary's karate club (1977), as each node's higher-numbered neighbours.
#[test]
fn matches_reference_densities_on_karate_club() {
    let adjacency_lists: [(u32, &[u32]); 26] = [
        (0, &[1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 17, 19, 21, 31]),
        (1, &[2, 3, 7, 13, 17, 19, 21, 30]),
        (2, &[3, 7, 8, 9, 13, 27, 28, 32]),
        (3, &[7, 12, 13]),
        (4, &[6, 10]),
        (5, &[6, 10, 16]),
        (6, &[16]),
        (8, &[30, 32, 33]),
        (9, &[33]),
        (13, &[33]),
        (14, &[32, 33]),
        (15, &[32, 33]),
        (18, &[32, 33]),
        (19, &[33]),
        (20, &[32, 33]),
        (22, &[32, 33]),
        (23, &[25, 27, 29, 32, 33]),
        (24, &[25, 27, 31]),
        (25, &[31]),
        (26, &[29, 33]),
        (27, &[33]),
        (28, &[31, 33]),
        (29, &[32, 33]),
        (30, &[32, 33]),
        (31, &[32, 33]),
        (32, &[33]),
    ];
    let edges = Vec::from_iter(
        adjacency_lists
            .iter()
            .flat_map(|&(source, targets)| targets.iter().map(move |&target| (source, target))),
    );
    let measured = measure_with_all_strategies(
        &build_graph(34, &edges, false, &create_job(1)),
        &NodeSet::with_all_nodes(34),
        Neighbors::All,
        200,
    );
    for (node, expected) in
        [(0, 0.09501128237729896), (1, 0.1740811986667179), (33, 0.06527292756501765)]
    {
        assert!(
            (measured[node].expected_density / expected - 1.0).abs() < 1e-13,
            "{node}: {:?}",
            measured[node]
        );
    }
}
