//! `delta-run` and `delta-cluster` on graphs whose degrees or link order can mislead either.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::edge_lists::{format_edges, generate_edges};
use crate::test_directory::{TestDirectory, get_number};

/// Returns two blocks that meet at node `boundary`, with these probabilities inside and between.
fn generate_two_blocks(node_count: u32, boundary: u32, inside: f64, between: f64) -> String {
    generate_edges(
        node_count,
        |low, high| {
            if (low < boundary) == (high < boundary) { inside } else { between }
        },
    )
}

fn has_note(result: &Value, code: &str) -> bool {
    result["note_codes"].as_array().unwrap().contains(&code.into())
}

#[test]
fn finds_blocks_that_differ_in_degree() {
    let directory = TestDirectory::new();
    for (boundary, between, strength) in [(1200, 0.0005, "moderate"), (700, 0.0, "weak")] {
        directory.write_file("g.txt", generate_two_blocks(3000, boundary, 0.02, between));
        for flag in ["--undirected", "--directed"] {
            let outcome = directory.run_json(&format!("delta-run g.txt {flag}"));
            assert_eq!(outcome["strength"], strength, "{boundary} {flag}");
            assert!(has_note(&outcome, "groups-differ-in-degree"), "{boundary} {flag}");
        }
    }
}

#[test]
fn merges_shards_of_the_test_without_strata() {
    let directory = TestDirectory::new();
    directory.write_file("g.txt", generate_two_blocks(3000, 1200, 0.02, 0.0005));
    directory.assert_succeeds("delta-convert g.txt g.csr --undirected");
    directory
        .assert_succeeds("for i in 0 1 2; do delta-run g.csr --shard $i/3 --out $i.part; done");
    assert_eq!(
        directory.run_json_without_resources("delta-merge {2,0,1}.part"),
        directory.run_json_without_resources("delta-run g.csr")
    );
}

#[test]
fn confirms_blurred_unequal_blocks_and_does_not_advise_against_them() {
    let directory = TestDirectory::new();
    directory.write_file("g.txt", generate_two_blocks(3000, 1200, 0.04, 0.015));
    let summary = directory.assert_succeeds("delta-run g.txt --undirected");
    assert!(summary.contains("delta-cluster g.txt"), "{summary}");
    assert_eq!(directory.run_json("delta-cluster g.txt --undirected")["verdict"], "real");
}

#[test]
fn rejects_link_order_and_saturated_hubs_as_communities() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let citations =
        format_edges((20..60_000).map(|arc| [arc / 20, random.random_range(0..arc / 20)]));
    let draw_fitness = |_| 3.0 * random.sample::<f64, _>(rand_distr::StandardNormal) - 0.5;
    let fitnesses = Vec::from_fn(600, draw_fitness);
    let get_fitness = |node: u32| fitnesses[node as usize];
    let get_saturating_probability =
        |low, high| 1.0 / (1.0 + libm::exp(-get_fitness(low) - get_fitness(high)));
    let directory = TestDirectory::new();
    for (edges, flag) in [
        (citations, "--directed"),
        (generate_edges(1000, |_, _| 0.1), "--directed"),
        (generate_edges(600, get_saturating_probability), "--undirected"),
    ] {
        let clustering =
            directory.write_file("g.txt", edges).run_json(&format!("delta-cluster g.txt {flag}"));
        assert_eq!(clustering["verdict"], "noise", "{clustering}");
        assert!(get_number(&clustering, "/held_out_interval/0") > 0.0, "{clustering}");
        assert!(has_note(&clustering, "degrees-or-order"));
    }
}

#[test]
fn scores_a_complete_graph_near_zero() {
    let directory = TestDirectory::new();
    for probability in [1.0, 0.9] {
        directory.write_file("g.txt", generate_edges(150, |_, _| probability));
        let clustering = directory.run_json("delta-cluster g.txt --undirected");
        assert!(get_number(&clustering, "/held_out_modularity").abs() < 0.02, "{clustering}");
    }
}

#[test]
fn does_not_call_separate_components_noise() {
    let directory = TestDirectory::new();
    let stars = format_edges((0..8000).map(|leaf| [8000 + leaf / 20, leaf]));
    let paths = format_edges((0..8000).filter(|node| node % 10 > 0).map(|node| [node, node - 1]));
    for (edges, component_count) in [(stars, 400), (paths, 800)] {
        let clustering =
            directory.write_file("g.txt", edges).run_json("delta-cluster g.txt --undirected");
        assert_eq!(clustering["verdict"], "undecided");
        assert!(has_note(&clustering, "not-checkable"));
        assert_eq!(clustering["communities"], component_count);
        let summary = directory.assert_succeeds("delta-run g.txt --undirected");
        assert!(summary.contains("Take the components as the groups"), "{summary}");
    }
}

#[test]
fn lowers_the_grade_if_few_pairs_can_be_swapped() {
    // A complete graph of 200 nodes, but for the links between two sets of 50.
    let is_missing = |low, high| low < 50 && high >= 150;
    let directory = TestDirectory::new();
    directory
        .write_file("g.txt", generate_edges(200, |low, high| f64::from(!is_missing(low, high))));
    let outcome = directory.run_json("delta-run g.txt --undirected");
    assert!(get_number(&outcome, "/hidden_links/pairs") >= 10.0, "{outcome}");
    assert!(get_number(&outcome, "/hidden_links/advantage") < 0.25, "{outcome}");
    assert!(outcome["strength"] != "strong" && outcome["strength"] != "none", "{outcome}");

    directory.write_file("g.txt", generate_two_blocks(200, 100, 0.95, 0.02));
    assert_eq!(directory.run_json("delta-run g.txt --undirected")["strength"], "strong");
}
