//! `delta-run` on one graph.

use serde_json::{Value, json};

use crate::test_directory::{TestDirectory, get_number, parse_columns};

#[test]
fn prints_both_demo_verdicts_within_terminal_size() {
    let stdout = TestDirectory::new().assert_succeeds("delta-run --demo");
    let (first, second) = stdout.split_once("Demo 2").unwrap();
    assert!(
        first.contains("[possibly-clusterable]") && second.contains("[explained-by-degrees]"),
        "{stdout}"
    );
    assert!(first.lines().take(24).any(|line| line.contains("δ test")));
    assert!(stdout.lines().all(|line| line.chars().count() <= 80));
}

#[test]
fn matches_json_to_exported_tables() {
    let directory = TestDirectory::new();
    let outcome = directory.run_json("delta-gen web g.csr --nodes 9000 >/dev/null; delta-run g.csr --reps 40 --sample-size 12 --densities d.csv --trials t.csv");
    let (densities, trials) = (directory.read_text("d.csv"), directory.read_text("t.csv"));
    assert!(densities.starts_with("node,neighbors,arcs,density,expected_density\n"));
    let (densities, trials) = (parse_columns(&densities), parse_columns(&trials));
    let kappa =
        Vec::from_iter(densities["density"].iter().map(|cell| cell.parse::<f64>().unwrap()));
    let (count, global_density) = (kappa.len() as f64, get_number(&outcome, "/graph/density"));
    let mean = kappa.iter().sum::<f64>() / count;
    let standard_error =
        (kappa.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count)
            .sqrt();
    let expected = [
        ("/sampled_nodes", count),
        ("/mean_local_density", mean),
        ("/delta", mean / global_density - 1.0),
        ("/delta_test/t", (mean - global_density) / standard_error),
        ("/delta_test/df", count - 1.0),
    ];
    for (key, value) in expected {
        assert!((get_number(&outcome, key) / value - 1.0).abs() < 1e-12, "{key}");
    }
    let standardized_distance = |end: &str| {
        let distance = get_number(&outcome, &format!("/delta_interval/{end}"))
            - get_number(&outcome, "/delta");
        distance * global_density / standard_error / (1.0 - count / 9000.0).sqrt()
    };
    let moment = |power| kappa.iter().map(|value| (value - mean).powi(power)).sum::<f64>() / count;
    let skew = moment(3) / (moment(2).powi(3) * count).sqrt();
    assert!((standardized_distance("0") + 1.965).abs() < 1e-3);
    let zero_count = kappa.iter().filter(|&&value| value == 0.0).count() as f64;
    let zero_correction =
        zero_count / count / count * (1.0 - count / 9000.0).sqrt() / standard_error;
    assert!(
        (standardized_distance("1")
            - zero_correction
            - 1.965
            - skew * (2.0 * 1.965 * 1.965 + 1.0) / 3.0)
            .abs()
            < 1e-3
    );
    for (column, key) in [
        ("rejects", "/delta_test/rejections"),
        ("corrected_rejects", "/degree_corrected/rejections"),
    ] {
        assert_eq!(trials[column].len(), 40);
        assert_eq!(
            trials[column].iter().filter(|&&cell| cell == "true").count() as f64,
            get_number(&outcome, key)
        );
    }
}

#[test]
fn produces_same_results_for_any_threads_and_cpu() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 40000");
    let baseline = directory.run_json_without_resources("delta-run g.csr --reps 30 --threads 1");
    assert_eq!(
        baseline,
        directory.run_json_without_resources("delta-run g.csr --reps 30 --threads 9")
    );
    assert_eq!(
        baseline,
        directory.run_json_without_resources("CLUSTERABILITY_PORTABLE=1 delta-run g.csr --reps 30")
    );
    assert_ne!(
        baseline["delta"],
        directory.run_json_without_resources("delta-run g.csr --reps 30 --seed 2")["delta"]
    );
}

#[test]
fn scales_default_sample_with_size_and_sparsity() {
    let directory = TestDirectory::new();
    for (model, size) in [
        ("caveman g.csr --cliques 9", 450.0),
        ("caveman g.csr", 1000.0),
        ("caveman g.csr --cliques 6000 --clique-size 20", 1200.0),
        ("caveman g.csr --cliques 2000 --clique-size 11", 1000.0),
        ("caveman g.csr --cliques 2000 --clique-size 5", 6250.0),
    ] {
        directory.assert_succeeds(&format!("delta-gen {model}"));
        assert_eq!(
            get_number(&directory.run_json("delta-run g.csr"), "/settings/sample_size"),
            size,
            "{model}"
        );
    }
}

fn run_on_arcs(arcs: impl Iterator<Item = (u32, u32)>, flags: &str) -> Value {
    let directory = TestDirectory::new();
    directory.write_file("g.txt", arcs.map(|(a, b)| format!("{a} {b}\n")).collect::<String>());
    let text = directory.assert_succeeds(&format!("delta-run g.txt {flags} --report r.html"))
        + &directory.read_text("r.html");
    assert!(
        !text.contains("NaN") && !text.contains("inf") && !text.contains("unclusterable"),
        "{text}"
    );
    directory.run_json(&format!("delta-run g.txt {flags}"))
}

#[test]
fn returns_valid_results_for_degenerate_samples() {
    let cliques = |count: u32| (0..4 * count).flat_map(|a| (0..4).map(move |b| (a, a / 4 * 4 + b)));
    let separate = run_on_arcs(cliques(100), "--reps 7");
    assert_eq!(
        (&separate["verdict"], &separate["delta_test"]["t"], &separate["delta_test"]["rejections"]),
        (&json!("possibly-clusterable"), &Value::Null, &json!(7))
    );
    assert!(
        (get_number(&separate, "/delta_test/log10_p") - 400.0 * libm::log10(3.0 / 399.0)).abs()
            < 1e-9
    );
    assert_eq!(get_number(&separate, "/delta_test/p"), f64::MIN_POSITIVE);
    assert!(separate["notes"].to_string().contains("census"));

    let complete = run_on_arcs(cliques(1), "");
    assert_eq!(
        (&complete["verdict"], get_number(&complete, "/delta_test/p")),
        (&json!("no-evidence"), 1.0)
    );

    // A path has no triangle, but a small sample cannot rule out a few.
    let path = run_on_arcs((0..5000).map(|node| (node, node + 1)), "--sample-size 100 --pairs 0");
    assert_eq!(
        (&path["verdict"], &path["interval_reliable"], get_number(&path, "/delta")),
        (&json!("no-evidence"), &json!(false), -1.0)
    );
    assert!(get_number(&path, "/delta_limit") > 100.0);

    for untestable in [
        run_on_arcs([(1, 1), (2, 2)].into_iter(), ""),
        run_on_arcs([(1, 1)].into_iter(), ""),
        run_on_arcs(cliques(9), "--fraction 0.01"),
    ] {
        assert_eq!(
            (&untestable["verdict"], &untestable["delta"]),
            (&json!("untestable"), &Value::Null)
        );
        assert_eq!(untestable["notes"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn exits_with_2_on_invalid_usage_before_reading_input() {
    let directory = TestDirectory::new();
    let flags = [
        "--reps 0",
        "--reps 99999999",
        "--fraction 0",
        "--fraction 1.5",
        "--fraction NaN",
        "--alpha 1",
        "--sample-size 0",
        "--threads 0",
        "--memory lots",
        "--neighbors up",
        "--fraction 1 --sample-size 5",
        "--shard 2/2 --out p",
        "--shard 0/2",
        "--shard 0/2 --out p --densities d",
    ];
    for flags in flags {
        directory.assert_fails(&format!("delta-run gone.csr {flags}"), 2, "error");
    }
    directory.assert_fails("delta-run gone.csr", 1, "cannot open gone.csr");
}
