//! `delta-run --against`.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::test_directory::{TestDirectory, get_number};

fn create_graph_pair() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen sbm strong.csr --nodes 3000 --p-in 0.3 --p-out 0.001 && delta-gen sbm weak.csr --nodes 60000 --p-in 0.1 --p-out 0.00005");
    directory
}

#[test]
fn bases_verdict_on_excess_and_notes_delta_test_disagreement() {
    let directory = create_graph_pair();
    let forward = directory.run_json("delta-run strong.csr --against weak.csr --reps 5");
    assert_eq!(
        (
            &forward["verdict"],
            &forward["excess_test"]["rejections"],
            &forward["delta_test"]["rejections"]
        ),
        (&json!("more-clustered"), &json!(5), &json!(0))
    );
    assert!(forward["notes"][0].as_str().unwrap().contains("points the other way"));
    assert_eq!(forward["first"]["settings"], forward["second"]["settings"]);
    assert_eq!(
        directory.run_json("delta-run weak.csr --against strong.csr")["verdict"],
        "less-clustered"
    );
    assert_eq!(
        directory.run_json("delta-run strong.csr --against weak.csr --min-change 0.9")["verdict"],
        "no-clear-difference"
    );
    let self_comparison = directory.run_json("delta-run weak.csr --against weak.csr");
    assert_eq!(self_comparison["verdict"], "no-clear-difference");
    assert_ne!(self_comparison["first"]["delta"], self_comparison["second"]["delta"]);
}

#[test]
fn matches_welch_t_test() {
    let comparison =
        create_graph_pair().run_json("delta-run strong.csr --against weak.csr --fraction 0.02");
    let [(a, a_variance, a_count), (b, b_variance, b_count)] = ["first", "second"].map(|side| {
        let [delta, sd, density, count] =
            ["delta", "sd_local_density", "graph/density", "sampled_nodes"]
                .map(|key| get_number(&comparison, &format!("/{side}/{key}")));
        (delta, (sd / density).powi(2) / count, count)
    });
    assert_eq!([a_count, b_count], [60.0, 1200.0]);
    let df = (a_variance + b_variance).powi(2)
        / (a_variance.powi(2) / 59.0 + b_variance.powi(2) / 1199.0);
    assert!(
        (get_number(&comparison, "/delta_test/t") * (a_variance + b_variance).sqrt() / (a - b)
            - 1.0)
            .abs()
            < 1e-12
    );
    assert!((get_number(&comparison, "/delta_test/df") / df - 1.0).abs() < 1e-12);
}

#[test]
fn accepts_saved_result_instead_of_graph() {
    let directory = create_graph_pair();
    let from_graph = directory
        .run_json_without_resources("delta-run strong.csr --against weak.csr --fraction 1");
    directory.assert_succeeds("delta-run strong.csr --json > history; delta-run weak.csr --fraction 1 --json >> history; rm weak.csr");
    let from_history = directory.run_json_without_resources(
        "delta-run strong.csr --against history --fraction 1 --report r.html --trials t.csv",
    );
    for key in ["/verdict", "/second", "/excess_test/t", "/delta_test/log10_p"] {
        assert_eq!(from_history.pointer(key), from_graph.pointer(key), "{key}");
    }
    assert_eq!(from_history["excess_test"]["rejections"], Value::Null);
    directory.assert_fails(
        "delta-run strong.csr --against history --neighbors out",
        1,
        "--neighbors all",
    );
    directory.assert_fails(
        "delta-info strong.csr --json > info.json; delta-run strong.csr --against info.json",
        1,
        "info.json: it is not the JSON of delta-run",
    );
    directory.assert_fails(
        "head -c 99 history > cut.json; delta-run strong.csr --against cut.json",
        1,
        "not valid JSON",
    );
}

#[test]
fn compares_constant_samples_by_value() {
    let directory = TestDirectory::new();
    let triangles = |count: u32| {
        (0..3 * count)
            .map(|node| format!("{node} {}\n", node / 3 * 3 + (node + 1) % 3))
            .collect::<String>()
    };
    directory.write_file("few.txt", triangles(50)).write_file("many.txt", triangles(90));
    for (line, rejections) in [
        ("many.txt --against few.txt", 1),
        ("few.txt --against many.txt", 0),
        ("few.txt --against few.txt", 0),
    ] {
        let test = &directory.run_json(&format!("delta-run {line}"))["delta_test"];
        assert_eq!(
            (&test["t"], &test["p"], &test["rejections"]),
            (&Value::Null, &Value::Null, &json!(rejections))
        );
    }
}

#[test]
fn reproduces_report_from_embedded_command() {
    let directory = create_graph_pair();
    directory.assert_succeeds("delta-info strong.csr --edges \"it's.txt\"");
    for line in [
        "\"it's.txt\" --undirected --reps 9 --seed 4",
        "strong.csr --against weak.csr --fraction 0.1 --neighbors in",
    ] {
        directory.assert_succeeds(&format!("delta-run {line} --report a.html"));
        let page = directory.read_text("a.html");
        let command = page
            .rsplit_once("<code>")
            .unwrap()
            .1
            .split_once("</code>")
            .unwrap()
            .0
            .replace("&quot;", "\"");
        directory.assert_succeeds(&format!("{command} --report b.html"));
        assert!(page == directory.read_text("b.html") && page.len() < 60_000, "{command}");
    }
}

#[test]
fn bipartite_graphs_are_compared_by_their_advantages() {
    let directory = TestDirectory::new();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let rows = (0..20_000).map(|_| {
        let user = random.random_range(0..2000);
        let group = if random.random_bool(0.9) { user % 4 } else { random.random_range(0..4) };
        format!("{user} {}\n", group * 250 + random.random_range(0..250))
    });
    directory.write_file("edges.txt", rows.collect::<String>());
    directory.assert_succeeds(
        "delta-convert edges.txt g.csr --bipartite && delta-gen rewire g.csr rewired.csr",
    );
    directory.assert_succeeds(
        "delta-gen rewire g.csr other.csr --seed 2 && delta-run rewired.csr --json > earlier.json",
    );
    for (arguments, expected) in [
        ("g.csr --against rewired.csr", "more-clustered"),
        ("g.csr --against earlier.json", "more-clustered"),
        ("rewired.csr --against g.csr", "less-clustered"),
        ("g.csr --against g.csr", "no-clear-difference"),
        ("other.csr --against rewired.csr", "no-clear-difference"),
        ("g.csr --against rewired.csr --pairs 0", "untestable"),
        ("g.csr --against earlier.json --pairs 100", "untestable"),
    ] {
        let comparison = directory.run_json(&format!("delta-run {arguments}"));
        assert_eq!(comparison["verdict"], expected, "{arguments}");
        let names_pairs = comparison["notes"].to_string().contains("the same --pairs");
        assert_eq!(names_pairs, expected == "untestable", "{arguments}");
    }
}

#[test]
fn finds_no_difference_between_truncated_and_complete_file() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen sbm edges.csv --nodes 5000 --p-in 0.2 --p-out 0.001");
    // The rows in the order in which their nodes arrive.
    directory.assert_succeeds("awk -F, 'NR > 1 { print ($1 > $2 ? $1 : $2), $0 }' edges.csv | sort -sn -k1,1 | cut -d' ' -f2 > whole.csv");
    for divisor in [2, 10] {
        directory.assert_succeeds(&format!(
            "head -n $(($(wc -l < whole.csv) / {divisor})) whole.csv > part.csv"
        ));
        for arguments in ["part.csv --against whole.csv", "whole.csv --against part.csv"] {
            let comparison =
                directory.run_json(&format!("delta-run {arguments} --reps 20 --pairs 0"));
            assert_eq!(comparison["verdict"], "no-clear-difference", "{arguments}");
            assert_eq!(comparison["note_codes"][0], "graph-changed");
        }
    }
}
