//! The samplers' distributions on tiny graphs, and their sample sizes on degenerate graphs.

use std::collections::HashMap;

use clusterability::sample::{self, Method, Options};
use clusterability::{ConvertOptions, Graph, SampleSize, load};

use crate::generators::{assert_binomial, collect_arcs};
use crate::memory_cap::run_at_min_cap;
use crate::test_directory::{TestDirectory, create_job, get_number};

/// Formats the nodes and arcs of `sample`, as in `ab:ab,ba`.
fn format_sample(sample: &Graph) -> String {
    let map = sample.map().unwrap();
    let name = |node| map.name(node).unwrap().to_string();
    let arcs = Vec::from_iter(
        collect_arcs(sample).into_iter().map(|(source, target)| name(source) + &name(target)),
    );
    format!("{}:{}", String::from_iter((0..sample.nodes()).map(name)), arcs.join(","))
}

#[track_caller]
fn assert_distribution(edges: &str, method: Method, size: u64, distribution: &[(&str, f64)]) {
    const DRAW_COUNT: u64 = 1200;
    let (directory, job) = (TestDirectory::new(), create_job());
    let (graph, _) = load(
        directory.write_file("g.txt", edges).get_path("g.txt"),
        &ConvertOptions::default(),
        &job,
    )
    .unwrap();
    let mut counts = HashMap::<String, usize>::new();
    for seed in 0..DRAW_COUNT {
        let sample = sample::draw(
            &graph,
            None,
            &Options { method, size: SampleSize::Nodes(size), seed, ..Default::default() },
            &job,
        )
        .unwrap();
        *counts.entry(format_sample(&sample)).or_default() += 1;
    }
    assert!((distribution.iter().map(|(_, p)| p).sum::<f64>() - 1.0).abs() < 1e-12);
    distribution.iter().for_each(|&(sample, p)| {
        assert_binomial(counts.remove(sample).unwrap_or(0), DRAW_COUNT as f64, p)
    });
    assert_eq!(counts, HashMap::new(), "{method:?}");
}

/// The degrees of a, b and c are 3, 2 and 1.
const TINY_GRAPH: &str = "a b\nb a\na c\n";

#[test]
fn matches_node_sampler_distributions() {
    assert_distribution(
        TINY_GRAPH,
        Method::Rns,
        2,
        &[("ab:ab,ba", 1.0 / 3.0), ("ac:ac", 1.0 / 3.0), ("bc:", 1.0 / 3.0)],
    );
    let pair = |x: f64, y: f64| x / 6.0 * y / (6.0 - x) + y / 6.0 * x / (6.0 - y);
    assert_distribution(
        TINY_GRAPH,
        Method::Rnd,
        2,
        &[("ab:ab,ba", pair(3.0, 2.0)), ("ac:ac", pair(3.0, 1.0)), ("bc:", pair(2.0, 1.0))],
    );
}

#[test]
fn matches_edge_sampler_distributions() {
    assert_distribution(
        TINY_GRAPH,
        Method::Rls,
        3,
        &[("abc:ab,ac", 1.0 / 3.0), ("abc:ac,ba", 1.0 / 3.0), ("abc:ab,ac,ba", 1.0 / 3.0)],
    );
    assert_distribution(
        TINY_GRAPH,
        Method::Rli,
        2,
        &[("ab:ab,ba", 2.0 / 3.0), ("ac:ac", 1.0 / 3.0)],
    );
    assert_distribution(
        "% sym\na b\nb c\n",
        Method::Rls,
        2,
        &[("ab:ab,ba", 0.5), ("bc:bc,cb", 0.5)],
    );
}

#[test]
fn matches_random_walk_distributions() {
    // Node c is a sink, so the walk restarts at a or b.
    let sixth = 1.0 / 6.0;
    assert_distribution(
        TINY_GRAPH,
        Method::Rws,
        2,
        &[
            ("ab:ab", sixth),
            ("ac:ac", sixth),
            ("ab:ba", 2.0 * sixth),
            ("ac:", sixth),
            ("bc:", sixth),
        ],
    );
    // From a the first step is to b or c. From b it goes on to d, unless it returns first.
    let (fork, restart_probability) = ("a b\na c\nb d\nc c\n", 0.15);
    let to_d = 0.85 / (1.0 - restart_probability / 2.0);
    let (abd, abc) = (to_d / 2.0, 1.0 - to_d / 2.0);
    // From b or from a sink, subsequent starts are uniform, and a start at a continues to its first
    // unvisited node.
    let from_c = [("abc", 1.0 / 3.0), ("bcd", 1.0 / 3.0 + 1.0 / 6.0), ("acd", 1.0 / 6.0)];
    let distribution = [
        ("abd:ab,bd", (abd + 0.5 + (0.5 / 3.0 + 0.5 / 3.0)) / 4.0),
        ("abc:ab,ac", (abc + from_c[0].1) / 4.0),
        ("bcd:bd", (0.5 + from_c[1].1 + (1.0 / 6.0 + 1.0 / 6.0)) / 4.0),
        ("acd:ac", (from_c[2].1 + (1.0 / 6.0 + 1.0 / 6.0)) / 4.0),
    ];
    assert_distribution(fork, Method::Rwi, 3, &distribution);
}

#[test]
fn matches_forest_fire_distributions() {
    // A node burns at least one neighbour with probability 0.7; otherwise the next start is
    // uniform.
    let (ab, ac, ba, no_burn) = (0.35 / 3.0, 0.35 / 3.0, 0.7 / 3.0, 0.15 / 3.0);
    let distribution = [
        ("ab:ab", ab),
        ("ac:ac", ac),
        ("ab:ba", ba),
        ("ab:", 2.0 * no_burn),
        ("ac:", no_burn + 0.5 / 3.0),
        ("bc:", no_burn + 0.5 / 3.0),
    ];
    assert_distribution(TINY_GRAPH, Method::Ffs, 2, &distribution);
    assert_distribution(
        TINY_GRAPH,
        Method::Ffi,
        2,
        &[
            ("ab:ab,ba", ab + ba + 2.0 * no_burn),
            ("ac:ac", ac + distribution[4].1),
            ("bc:", distribution[5].1),
        ],
    );
}

#[test]
fn samples_requested_size_from_degenerate_graphs() {
    let directory = TestDirectory::new();
    let shapes: [fn(u32) -> (u32, u32); 4] = [
        |i| (i, i + 1),
        |i| (i + 1, 0),
        |i| (2 * i, 2 * i + 1),
        |i| (i, i + u32::from(i % 10 == 0)),
    ];
    for (shape, fraction) in shapes.into_iter().flat_map(|shape| [(shape, 0.5), (shape, 1.0)]) {
        let info = directory
            .write_file(
                "g.txt",
                (0..20_000).map(shape).map(|(a, b)| format!("{a} {b}\n")).collect::<String>(),
            )
            .run_json("delta-convert g.txt g.csr");
        let scored =
            directory.run_json(&format!("delta-sample g.csr --method all --fraction {fraction}"));
        let requested_count = (fraction * get_number(&info, "/nodes")).floor();
        for score in scored["methods"].as_array().unwrap() {
            let (method, nodes) = (score["method"].as_str().unwrap(), get_number(score, "/nodes"));
            let reachable = if ["rnd", "rls", "rli"].contains(&method) {
                requested_count
                    .min(get_number(&info, "/nodes") - get_number(&info, "/isolated_nodes"))
            } else {
                requested_count
            };
            assert!(
                nodes == reachable || method.starts_with("rl") && nodes == reachable + 1.0,
                "{method}: {nodes} of {requested_count}"
            );
        }
        assert_eq!(
            scored["notes"].as_array().unwrap().len(),
            usize::from(info["isolated_nodes"] != 0)
        );
    }
}

#[test]
fn preserves_graph_and_scores_zero_for_full_sample() {
    let directory = TestDirectory::new();
    directory
        .write_file("g.txt", "x y\ny z\nz x\nz 7\n")
        .write_file("n.txt", "x red\n7 blue\n")
        .assert_succeeds("delta-convert g.txt g.csr --nodes n.txt");
    let scored = directory.run_json("delta-sample g.csr s.csr --method ffi --fraction 1");
    assert!(directory.read_bytes("s.csr") == directory.read_bytes("g.csr"));
    assert_eq!(get_number(&scored, "/distances/mean"), 0.0);
    assert_eq!(
        directory.assert_succeeds("delta-sample g.csr - --fraction 1 -q"),
        "source,target\nx,y\ny,z\nz,7\nz,x\n"
    );
    // One node has degrees 0, which is below every in-degree and three of the four out-degrees.
    let single_node = directory.run_json("delta-sample g.csr s.csr --method rns --sample-size 1");
    assert_eq!(
        ["/distances/in_degree", "/distances/out_degree"].map(|key| get_number(&single_node, key)),
        [1.0, 0.75]
    );
}

#[test]
fn draws_same_sample_within_memory_cap() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 500000");
    for method in ["rnd", "rls", "rwi", "ffs"] {
        let line = |out| format!("delta-sample g.csr {out} --method {method} --fraction 0.02");
        let (uncapped, capped) =
            (directory.run_json(&line("a.csr")), run_at_min_cap(&directory, &line("b.csr")));
        assert!(
            directory.read_bytes("a.csr") == directory.read_bytes("b.csr")
                && uncapped["distances"] == capped["distances"],
            "{method}"
        );
    }
}

#[test]
fn suggests_other_methods_only_for_poor_sample() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr --cliques 40");
    assert!(directory.assert_succeeds("delta-sample g.csr s.csr").contains("--method all"));
    assert!(
        !directory
            .assert_succeeds("delta-sample g.csr s.csr --fraction 1")
            .contains("--method all")
    );
}
