//! `delta-estimate` and `delta-gen from-model`. Their error rates are tested by simulation in
//! `tools/calibrate_estimates.rs`.

use serde_json::{Value, json};

use crate::generators::assert_binomial;
use crate::memory_cap::run_at_min_cap;
use crate::test_directory::{TestDirectory, get_number};

fn write_edges(directory: &TestDirectory, edges: impl Iterator<Item = (u32, u32)>) {
    directory.write_file("g.txt", edges.map(|(a, b)| format!("{a} {b}\n")).collect::<String>());
}

#[test]
fn counts_small_graph_exactly() {
    let directory = TestDirectory::new();
    directory
        .write_file("g.txt", "1 2\n2 1\n2 3\n1 4\n4 5\n")
        .write_file("n.txt", "1 a\n2 a\n3 a\n4 b\n5 b\n6 c\n");
    let model = directory.run_json("delta-estimate classes g.txt --nodes n.txt --report r.html");
    let p = Vec::from_iter(
        model["probabilities"].as_array().unwrap().iter().map(|pair| pair["p"].clone()),
    );
    assert_eq!(Value::from(p), json!([0.5, 1.0 / 6.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0, null]));
    assert_eq!(
        (&model["exact"], &model["probabilities"][1]["from"], &model["probabilities"][1]["to"]),
        (&json!(true), &json!("a"), &json!("b"))
    );
    assert!(
        (get_number(&model, "/within_over_between/estimate") - (4.0 / 8.0) / (1.0 / 22.0)).abs()
            < 1e-12
    );
    assert_eq!(
        [0, 1, 2].map(|class| get_number(&model, &format!("/classes/{class}/degree/estimate"))),
        [1.0, 1.0, 0.0]
    );
    assert!(!directory.read_text("r.html").contains("NaN"));
}

#[test]
fn computes_exact_centralities_of_complete_bipartite_graph() {
    let directory = TestDirectory::new();
    write_edges(&directory, (0..4).flat_map(|hub| (4..40).map(move |leaf| (hub, leaf))));
    directory.write_file(
        "n.txt",
        (0..40).map(|node| format!("{node} {}\n", u8::from(node >= 4))).collect::<String>(),
    );
    let model = directory.run_json("delta-estimate classes g.txt --undirected --nodes n.txt");
    // λ = √(4·36), and x = α·36·(y + 1), y = α·4·(x + 1) at α = 1/24.
    let expected = [
        ("/eigenvalue", 12.0),
        ("/classes/0/eigenvector/estimate", 2.5),
        ("/classes/1/eigenvector/estimate", 2.5 / 3.0),
        ("/classes/0/katz/estimate", 7.0 / 3.0),
        ("/classes/1/katz/estimate", 5.0 / 9.0),
    ];
    for (key, value) in expected {
        assert!(
            (get_number(&model, key) / value - 1.0).abs() < 1e-8,
            "{key}: {}",
            get_number(&model, key)
        );
    }
    directory.assert_fails(
        "delta-estimate classes g.txt --undirected --katz-alpha 0.1 -q",
        1,
        "--katz-alpha must be clearly below",
    );
    let directed_model = directory.run_json("delta-estimate classes g.txt");
    assert_eq!(
        (
            get_number(&directed_model, "/eigenvalue"),
            &directed_model["classes"][0]["eigenvector"]["estimate"]
        ),
        (0.0, &Value::Null)
    );
}

#[test]
fn builds_model_despite_katz_overflow() {
    let directory = TestDirectory::new();
    // 500 layers of 10 nodes, each linked to all of the next layer.
    let to_next_layer = |node: u32| (0..10).map(move |offset| (node, node / 10 * 10 + 10 + offset));
    write_edges(&directory, (0..4990).flat_map(to_next_layer));
    directory.write_file(
        "n.txt",
        (0..5000).map(|node| format!("{node} {}\n", node / 10)).collect::<String>(),
    );
    let model = directory.run_json("delta-estimate classes g.txt --nodes n.txt");
    assert_eq!(model["probabilities"][1]["p"], 1.0);
    assert!(model["classes"][499]["katz"]["estimate"].is_null());
    directory.assert_fails(
        "delta-estimate classes g.txt --nodes n.txt --katz-alpha 0.5 -q",
        1,
        "overflow",
    );
}

#[test]
fn leaves_unsampled_pairs_null_unless_imputed() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen sbm g.csr --nodes 7000 --min-block 100 --max-block 100 --p-in 0.1 --p-out 0.01",
    );
    let count_unknown = |model: &Value| {
        model["probabilities"].as_array().unwrap().iter().filter(|pair| pair["p"].is_null()).count()
    };
    let [plain, imputed] = ["", "--impute"].map(|flag| {
        directory.run_json(&format!("delta-estimate classes g.csr --sample-size 40 {flag}"))
    });
    let imputed_values = Vec::from_iter(
        imputed["probabilities"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|pair| pair["imputed"] == true)
            .map(|pair| get_number(pair, "/p")),
    );
    assert!(
        count_unknown(&plain) > 100
            && count_unknown(&imputed) == 0
            && imputed_values.len() == count_unknown(&plain)
    );
    assert!(
        (0.005..0.02).contains(&(imputed_values.iter().sum::<f64>() / imputed_values.len() as f64))
    );
}

#[test]
fn satisfies_planarity_bound_only_for_very_sparse_models() {
    let directory = TestDirectory::new();
    for (degree, planar) in [(0.3, true), (1.5, false)] {
        directory.assert_succeeds(&format!(
            "delta-gen er g.csr --nodes 200000 --mean-degree {degree} --undirected"
        ));
        assert_eq!(
            directory.run_json("delta-estimate classes g.csr")["planarity"]["planar_with_confidence"],
            planar
        );
        assert_eq!(
            directory.run_json("delta-estimate planarity g.csr")["verdict"],
            if planar { "planar" } else { "non-planar" }
        );
    }
}

#[test]
fn preserves_model_probabilities_at_any_node_count() {
    let directory = TestDirectory::new();
    for (flag, arcs_per_edge) in [("", 1.0), ("--undirected", 2.0)] {
        directory.assert_succeeds(&format!("delta-gen sbm g.csr --nodes 3000 --min-block 700 --max-block 1500 --p-in 0.01 --p-out 0.001 {flag}"));
        directory.assert_succeeds("delta-estimate classes g.csr --exact --json > m.json");
        let model: Value = serde_json::from_str(&directory.read_text("m.json")).unwrap();
        for kind in ["--plain", ""] {
            directory.assert_succeeds(&format!(
                "delta-gen from-model m.json new.csr --nodes 60000 {kind}"
            ));
            let new = directory.run_json("delta-estimate classes new.csr --exact");
            let size =
                |model: &Value, class: usize| get_number(model, &format!("/classes/{class}/size"));
            assert_binomial(size(&new, 0) as usize, 60_000.0, size(&model, 0) / 3000.0);
            for (cell, pairs) in [
                (0, size(&new, 0) * (size(&new, 0) - 1.0) / arcs_per_edge),
                (1, size(&new, 0) * size(&new, 1)),
            ] {
                let p = |model: &Value| get_number(model, &format!("/probabilities/{cell}/p"));
                assert_binomial((p(&new) * pairs).round() as usize, pairs, p(&model) / 20.0);
            }
        }
    }
    directory.assert_fails(
        "delta-run g.csr --json > run.json; delta-gen from-model run.json new.csr",
        1,
        "not the JSON of delta-estimate classes",
    );
}

#[test]
fn preserves_degree_dispersion_with_degree_correction() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen cm g.csr --nodes 50000 --min-degree 8 --exponent 4 && delta-estimate classes g.csr --sample-size 9000 --json > m.json");
    let dispersion = |flag| {
        get_number(&directory.run_json(&format!("delta-gen from-model m.json n.csr {flag} >/dev/null; delta-estimate classes n.csr --exact")), "/fit_test/dispersion")
    };
    assert!(
        (dispersion("--plain") - 1.0).abs() < 4.5 * (2.0_f64 / 50_000.0).sqrt()
            && dispersion("") > 3.0
    );
}

#[test]
fn reports_exact_counts_with_estimates() {
    let directory = TestDirectory::new();
    // 400 directed triangles, each with one arc doubled, and 50 isolated nodes.
    write_edges(
        &directory,
        (0..1250).flat_map(|i| {
            if i < 1200 {
                [(i, i / 3 * 3 + (i + 1) % 3), (i / 3 * 3 + 1, i / 3 * 3)]
            } else {
                [(i, i); 2]
            }
        }),
    );
    let (size, returns) = (
        directory.run_json("delta-estimate size g.txt"),
        directory.run_json("delta-estimate returns g.txt --sample-size 5000"),
    );
    for (key, true_count, reached) in
        [("nodes", 1250, 1200), ("edges", 1200, 1200), ("triangles", 400, 400)]
    {
        assert_eq!(
            (&size[key]["true_value"], &returns[key]["reached_value"]),
            (&json!(true_count), &json!(reached))
        );
        assert!((get_number(&returns[key], "/estimate") - f64::from(reached)).abs() < 1e-6);
        assert!(
            (get_number(&size[key], "/low")..get_number(&size[key], "/high"))
                .contains(&f64::from(true_count))
        );
    }
    assert_eq!(
        (&returns["return_test"]["returns"], &returns["return_test"]["rejects"]),
        (&json!(1200), &json!(true))
    );
    let small_sample = directory.run_json("delta-estimate size g.txt --sample-size 3");
    assert!(
        small_sample["nodes"]["estimate"].is_null()
            && get_number(&small_sample, "/nodes/low") < 1250.0
    );
}

#[test]
fn counts_hub_triangles_without_temp_directory() {
    let directory = TestDirectory::new();
    // A wheel, in which each spoke starts one triangle.
    write_edges(&directory, (1..=3000).flat_map(|rim| [(0, rim), (rim, rim % 3000 + 1)]));
    directory.assert_succeeds(
        "delta-convert g.txt arcs.csr && delta-convert g.txt edges.csr --undirected",
    );
    for graph in ["arcs.csr", "edges.csr"] {
        let size = directory.run_json(&format!("TMPDIR=gone delta-estimate size {graph}"));
        assert_eq!(size["triangles"]["true_value"], 3000, "{graph}");
    }
}

#[test]
fn decides_planarity_exactly_including_long_paths() {
    let directory = TestDirectory::new();
    let verdict = |edges: Vec<(u32, u32)>, flags: &str| {
        write_edges(&directory, edges.into_iter());
        directory.run_json(&format!("delta-estimate planarity g.txt {flags}"))
    };
    let complete = |n: u32| Vec::from_iter((0..n).flat_map(|a| (0..a).map(move |b| (a, b))));
    let k33 = || (0..3).flat_map(|a| (3..6).map(move |b| (a, b)));
    let petersen = (0..5).flat_map(|i| [(i, (i + 1) % 5), (i, i + 5), (i + 5, (i + 2) % 5 + 5)]);
    let grid = || {
        (0..10_000)
            .flat_map(|i| [(i, i + u32::from(i % 100 < 99)), (i, i + 100 * u32::from(i < 9900))])
    };
    // Each edge of K3,3 becomes a path that no ball covers.
    let subdivided = k33().zip(0..).flat_map(|((a, b), edge)| {
        let path_node = move |step: u32| {
            [a, 10 + 20_000 * edge + step, b][usize::from(step > 0) + usize::from(step == 20_000)]
        };
        (0..20_000).map(move |step| (path_node(step), path_node(step + 1)))
    });
    let ring = || (0..1_000_000).map(|i| (i, (i + 1) % 1_000_000));
    let cases = [
        (complete(4), true),
        (complete(5), false),
        (k33().collect(), false),
        (petersen.collect(), false),
        (grid().collect(), true),
        (subdivided.collect(), false),
        (ring().skip(1).collect(), true),
        (ring().collect(), true),
    ];
    for (edges, planar) in cases {
        assert_eq!(
            verdict(edges, "--memory 4G")["verdict"],
            if planar { "planar" } else { "non-planar" }
        );
    }
    assert_eq!(verdict(ring().collect(), "--memory 64M")["verdict"], "undetermined");
    let crossed = verdict(grid().chain((0..9000).step_by(7).map(|i| (i, i + 202))).collect(), "");
    assert!(
        crossed["reason"].as_str().unwrap().contains(crossed["ball"]["center"].as_str().unwrap())
    );
}

#[test]
fn produces_same_estimates_for_any_threads_and_memory_cap() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 500000");
    for subcommand in
        ["classes", "classes --exact", "size --sample-size 1000", "returns --steps 5000"]
    {
        let line = format!("delta-estimate {subcommand} g.csr");
        let (uncapped, capped) = (
            directory.run_json_without_resources(&format!("{line} --threads 5")),
            run_at_min_cap(&directory, &line),
        );
        assert!(
            uncapped.as_object().unwrap().iter().all(|(key, value)| capped[key] == *value),
            "{subcommand}"
        );
    }
}
