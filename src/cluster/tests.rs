//! The clustering's steps against naive reference implementations, on random graphs.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::border_metrics::{DenseLabels, compute_agreement};
use super::coarse::{CoarseRows, CoarseWriter};
use super::connected::{NodeGroups, find_connected_groups};
use super::contract::contract_level;
use super::find::find;
use super::held_out;
use super::hierarchy::expand_parents;
use super::holdout_split::{HoldoutSplit, LinkSelection};
use super::level::GraphLevel;
use super::links::FileLinks;
use super::memory_plan;
use super::multilevel::count_nodes;
use super::options::Options;
use super::quality;
use super::volume::Volume;
use super::weight_sums::LabelSums;
use crate::graph::Graph;
use crate::runtime::Job;
use crate::testing::{build_graph, create_job, create_proptest_config};

type TestArc = (u32, u32);

#[derive(Clone, Debug)]
struct TestGraph {
    nodes: u32,
    directed: bool,
    /// Distinct, without loops, and both ways if the graph is undirected.
    arcs: Vec<TestArc>,
    /// Below the number of nodes.
    labels: Vec<u32>,
}

impl TestGraph {
    fn create_graph(&self, job: &Job) -> Graph {
        build_graph(self.nodes, &self.arcs, self.directed, job)
    }
}

fn generate_cases() -> impl Strategy<Value = TestGraph> {
    (1_u32..80, any::<bool>(), 1_u32..12).prop_flat_map(|(nodes, directed, classes)| {
        let pairs = prop::collection::vec((0..nodes, 0..nodes), 0..6 * nodes as usize);
        let labels = prop::collection::vec(0..classes.min(nodes), nodes as usize);
        (pairs, labels).prop_map(move |(pairs, labels)| {
            let reverses = pairs.iter().filter(|_| !directed).map(|&(from, to)| (to, from));
            let arcs = pairs.iter().copied().chain(reverses).filter(|(from, to)| from != to);
            TestGraph {
                nodes,
                directed,
                arcs: BTreeSet::from_iter(arcs).into_iter().collect(),
                labels,
            }
        })
    })
}

fn count_fraction(arcs: &[TestArc], counts: impl Fn(&TestArc) -> bool) -> f64 {
    arcs.iter().filter(|arc| counts(arc)).count() as f64 / arcs.len().max(1) as f64
}

fn compute_naive_modularity(arcs: &[TestArc], labels: &[u32], resolution: f64) -> f64 {
    let label = |node: u32| labels[node as usize];
    let expected_fraction = BTreeSet::from_iter(labels).into_iter().map(|&community| {
        count_fraction(arcs, |arc| label(arc.0) == community)
            * count_fraction(arcs, |arc| label(arc.1) == community)
    });
    count_fraction(arcs, |arc| label(arc.0) == label(arc.1))
        - resolution * expected_fraction.sum::<f64>()
}

/// The first node that each node can reach without leaving its label.
fn find_naive_components(arcs: &[TestArc], labels: &[u32]) -> Vec<u32> {
    let mut first = Vec::from_iter(0..labels.len() as u32);
    for _ in labels {
        for endpoints in arcs.iter().map(|&(from, to)| [from as usize, to as usize]) {
            if labels[endpoints[0]] == labels[endpoints[1]] {
                let min_node = first[endpoints[0]].min(first[endpoints[1]]);
                endpoints.into_iter().for_each(|end| first[end] = min_node);
            }
        }
    }
    first
}

/// Each pair of a level's nodes with its summed weight.
fn collect_weights(level: &dyn GraphLevel, job: &Job) -> BTreeMap<TestArc, u64> {
    let mut actual = BTreeMap::new();
    let labels = vec![0; level.get_shape().nodes as usize];
    quality::measure_modularity(level, &labels, job, |row| {
        for (&neighbor, &weight) in row.neighbors.iter().zip(row.weights) {
            *actual.entry((row.node, neighbor)).or_default() += u64::from(weight);
        }
    })
    .unwrap();
    actual
}

proptest! {
    #![proptest_config(create_proptest_config(64))]

    #[test]
    fn sums_weights_by_label_as_a_map_does(
        entries in prop::collection::vec((0_u32..3000, 1_u32..), 0..4000),
        spread in prop::sample::select(vec![1, 1 << 10, 1_000_003]),
    ) {
        let mut sums = LabelSums::default();
        for row in [&entries[..], &entries[..entries.len() / 50]] {
            let row = row.iter().map(|&(label, weight)| (label * spread, weight));
            let mut expected = BTreeMap::<u32, u64>::new();
            row.clone().for_each(|(label, weight)| *expected.entry(label).or_default() += u64::from(weight));
            sums.start_row(row.len() as u64, 3000 * spread);
            sums.add_entries(row);
            let mut actual = Vec::new();
            sums.drain_sums(|label, weight| actual.push((label, weight)));
            actual.sort_unstable();
            prop_assert_eq!(actual, Vec::from_iter(expected));
        }
    }

    #[test]
    fn finds_same_components_as_naive_search(case in generate_cases()) {
        let job = &create_job(3);
        let graph = case.create_graph(job);
        let links = FileLinks::open(&graph, 0, job).unwrap();
        let groups = find_connected_groups(&links.select_links(LinkSelection::All), &case.labels, job).unwrap();
        let firsts = find_naive_components(&case.arcs, &case.labels);
        let distinct = Vec::from_iter(BTreeSet::from_iter(firsts.clone()));
        let expected = firsts.iter().map(|first| distinct.binary_search(first).unwrap() as u32);
        prop_assert_eq!(groups.labels_by_node, Vec::from_iter(expected));
        prop_assert_eq!(groups.count as usize, distinct.len());
    }

    #[test]
    fn preserves_weights_and_modularity_when_contracting(case in generate_cases(), spills in any::<bool>()) {
        let job = &create_job(3);
        let graph = case.create_graph(job);
        let mut workspace = memory_plan::create_workspace(&graph, false, job).unwrap();
        workspace.headroom_bytes = if spills { 1 << 40 } else { 0 };
        let links = FileLinks::open(&graph, workspace.headroom_bytes, job).unwrap();
        let groups = NodeGroups { labels_by_node: case.labels.clone(), count: case.nodes };
        let coarse = contract_level(&links.select_links(LinkSelection::All), &groups, None, &workspace).unwrap();
        let halves = NodeGroups { labels_by_node: (0..case.nodes).map(|group| group / 2).collect(), count: case.nodes };
        let coarser = contract_level(&coarse, &halves, None, &workspace).unwrap();

        for (level, divisor) in [(&coarse, 1), (&coarser, 2)] {
            let labels = Vec::from_iter(case.labels.iter().map(|label| label / divisor));
            let mut expected = BTreeMap::<TestArc, u64>::new();
            for &(from, to) in &case.arcs {
                let [from, to] = [from, to].map(|node| labels[node as usize]);
                for pair in [(from, to), (to, from)].into_iter().filter(|_| from != to) {
                    *expected.entry(pair).or_default() += 1;
                }
            }
            prop_assert_eq!(collect_weights(level, job), expected);
            let modularity = quality::measure_modularity(level, &labels, job, |_| ()).unwrap();
            prop_assert!((modularity.evaluate_at(0.7) - compute_naive_modularity(&case.arcs, &labels, 0.7)).abs() < 1e-12);
            prop_assert_eq!(level.get_buffer_bytes() > 0, spills);
        }
    }

    #[test]
    fn scores_hidden_arcs_by_their_modularity(case in generate_cases(), seed in 0_u64..99) {
        let job = &create_job(3);
        let graph = case.create_graph(job);
        let links = FileLinks::open(&graph, 0, job).unwrap();
        let split = HoldoutSplit::new(seed);
        let hidden = Vec::from_iter(case.arcs.iter().copied().filter(|arc| split.is_hidden(arc.0, arc.1)));
        let seen = collect_weights(&links.select_links(LinkSelection::Visible(split)), job);
        for arc in &case.arcs {
            prop_assert_ne!(seen.contains_key(arc), hidden.contains(arc));
        }
        let workspace = memory_plan::create_workspace(&graph, false, job).unwrap();
        let groups = NodeGroups { labels_by_node: case.labels.clone(), count: case.nodes };
        let graph = contract_level(&links.select_links(LinkSelection::Visible(split)), &groups, None, &workspace).unwrap();
        let actual = held_out::score_hidden_links(&links, split, &case.labels, &graph, 0.25, job).unwrap();
        prop_assert_eq!(actual.is_none(), hidden.is_empty());
        let Some(actual) = actual else { return Ok(()) };
        let linked_count = BTreeSet::from_iter(case.arcs.iter().flat_map(|arc| [arc.0, arc.1])).len();
        let density = (case.arcs.len() - hidden.len()) as f64 / (linked_count * (linked_count - 1)) as f64;
        let expected = (1.0 - density) * compute_naive_modularity(&hidden, &case.labels, 1.0) + density * 0.25;
        prop_assert!((actual.modularity - expected).abs() < 1e-12);

        let label = |node: u32| case.labels[node as usize];
        let influence = |&(from, to): &TestArc| {
            f64::from(u8::from(label(from) == label(to)))
                - count_fraction(&hidden, |arc| label(arc.1) == label(from))
                - count_fraction(&hidden, |arc| label(arc.0) == label(to))
        };
        let arcs = hidden.len() as f64;
        let mean = hidden.iter().map(influence).sum::<f64>() / arcs;
        let mut by_link = BTreeMap::<TestArc, f64>::new();
        for arc in &hidden {
            *by_link.entry((arc.0.min(arc.1), arc.0.max(arc.1))).or_default() += influence(arc) - mean;
        }
        let squares = by_link.values().map(|deviation| deviation * deviation).sum::<f64>();
        let margin = 1.959_964 * (squares + (arcs / by_link.len() as f64).powi(2)).sqrt() / arcs;
        prop_assert_eq!(actual.links, by_link.len() as u64);
        prop_assert!((actual.interval[1] - (actual.modularity + margin).min(1.0)).abs() < 1e-6);
    }

    #[test]
    fn returns_connected_ranked_communities_with_correct_scores(
        case in generate_cases(),
        resolution in 0.2..4.0,
        rounds in 0_u32..3,
    ) {
        let job = &create_job(2);
        let options = Options { resolution, rounds: Some(rounds), ..Options::default() };
        let actual = find(&case.create_graph(job), &options, job).unwrap();
        let labels = actual.labels();
        let summary = &actual.summary;
        let parts = BTreeSet::from_iter(find_naive_components(&case.arcs, labels));
        prop_assert_eq!(parts.len(), summary.communities as usize);
        let size = |community| labels.iter().filter(|&&label| label == community).count();
        let sizes = Vec::from_iter((0..summary.communities).map(size));
        prop_assert!(sizes.iter().rev().is_sorted() && !sizes.contains(&0));
        prop_assert!((summary.modularity - compute_naive_modularity(&case.arcs, labels, 1.0)).abs() < 1e-12);

        let objective = compute_naive_modularity(&case.arcs, labels, resolution);
        prop_assert!((summary.modularity_at_resolution - objective).abs() < 1e-12);
        for (retained_count, merged) in (0..summary.communities.min(6)).flat_map(|one| (0..one).map(move |other| (one, other))) {
            let joined = Vec::from_iter(labels.iter().map(|&label| if label == merged { retained_count } else { label }));
            prop_assert!(compute_naive_modularity(&case.arcs, &joined, resolution) <= objective + 1e-12);
        }
        for community in &summary.overview.largest {
            let is_in = |node: u32| labels[node as usize] == community.community;
            let volume = count_fraction(&case.arcs, |arc| is_in(arc.0)) + count_fraction(&case.arcs, |arc| is_in(arc.1));
            let cut = count_fraction(&case.arcs, |arc| is_in(arc.0) != is_in(arc.1));
            let expected = if cut == 0.0 { 0.0 } else { cut / volume.min(2.0 - volume) };
            prop_assert!((community.conductance.unwrap_or(0.0) - expected).abs() < 1e-9);
        }
    }

    #[test]
    fn nests_connected_ranked_levels_with_correct_scores(case in generate_cases(), rounds in 0_u32..3) {
        let job = &create_job(2);
        // Arcs between classes are thinned out, so that the fit often has a gain.
        let is_retained = |&(from, to): &TestArc| {
            case.labels[from as usize] == case.labels[to as usize] || (from + to) % 16 == 0
        };
        let case = TestGraph { arcs: case.arcs.iter().copied().filter(is_retained).collect(), ..case.clone() };
        let options = Options { rounds: Some(rounds), ..Options::default() };
        let result = find(&case.create_graph(job), &options, job).unwrap();
        let parent_labels = expand_parents(result.labels(), result.parents().unwrap());
        let (summary, parent) = (&result.summary, result.summary.parent.as_ref().unwrap());
        prop_assert!(parent.modularity >= summary.modularity - 0.05);
        for (labels, count, modularity) in [
            (result.labels(), summary.communities, summary.modularity),
            (&parent_labels[..], parent.communities, parent.modularity),
        ] {
            let components = BTreeSet::from_iter(find_naive_components(&case.arcs, labels));
            prop_assert_eq!(components.len(), count as usize);
            prop_assert!(count_nodes(labels, count, None).iter().rev().is_sorted());
            prop_assert!((modularity - compute_naive_modularity(&case.arcs, labels, 1.0)).abs() < 1e-12);
        }
    }

    #[test]
    fn computes_border_agreement_as_defined(case in generate_cases()) {
        prop_assume!(!case.arcs.is_empty());
        let job = &create_job(3);
        let graph = case.create_graph(job);
        let links = FileLinks::open(&graph, 0, job).unwrap();
        let second_labels = Vec::from_iter((0..case.nodes).map(|node| node % 3));
        let is_uncut = |arc: &TestArc| arc.0 % 3 == arc.1 % 3;
        prop_assume!(case.arcs.iter().any(is_uncut));
        let entries = Vec::from_iter(case.arcs.iter().flat_map(|&(from, to)| [(from, to), (to, from)]));
        let get_label = |node: u32| case.labels[node as usize];
        let compute_node_agreement = |node: u32| {
            let is_border = |arc: &TestArc| get_label(arc.0) == get_label(node) && get_label(arc.1) != get_label(node);
            let lost_fraction = count_fraction(&entries, |arc| is_border(arc) && is_uncut(arc))
                / count_fraction(&entries, is_border).max(f64::MIN_POSITIVE);
            1.0 - lost_fraction / count_fraction(&entries, is_uncut)
        };
        let agreements = Vec::from_iter((0..case.nodes).map(compute_node_agreement));
        let expected = entries.iter().map(|arc| agreements[arc.0 as usize]).sum::<f64>() / entries.len() as f64;
        let groups = DenseLabels { labels: &case.labels, count: case.nodes };
        let actual = compute_agreement(&links.select_links(LinkSelection::All), groups, &second_labels, job).unwrap();
        prop_assert!((actual - expected).abs() < 1e-9, "{actual} is not {expected}");
    }
}

#[test]
fn hides_a_tenth_of_links_for_any_pattern() {
    const LINKS: u32 = 100_000;
    let patterns: [fn(u32) -> TestArc; 3] =
        [|at| (at, at + 1), |at| (0, at + 1), |at| (at % 300, at / 300 + 300)];
    let standard_error = (0.1 * 0.9 / f64::from(LINKS)).sqrt();
    for (pattern, seed) in patterns.into_iter().zip(0..) {
        let arcs = Vec::from_iter((0..LINKS).map(pattern));
        let split = HoldoutSplit::new(seed);
        assert!(
            (count_fraction(&arcs, |arc| split.is_hidden(arc.0, arc.1)) - 0.1).abs()
                < 4.0 * standard_error
        );
    }
}

#[test]
fn preserves_weight_above_32_bits() {
    let job = &create_job(1);
    let workspace =
        memory_plan::create_workspace(&build_graph(2, &[(0, 1)], true, job), false, job).unwrap();
    let weight = 10_000_000_000;
    let mut rows = CoarseRows::default();
    for neighbor in [1, 0] {
        rows.add_link(neighbor, weight);
        rows.end_row(Volume { outgoing: weight / 2, incoming: weight / 2 });
    }
    let mut writer = CoarseWriter::new(&workspace).unwrap();
    writer.append_rows(&rows).unwrap();
    assert_eq!(
        collect_weights(&writer.finish_level().unwrap(), job),
        [((0, 1), weight), ((1, 0), weight)].into()
    );
}
