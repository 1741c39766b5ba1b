//! Every output of a bipartite graph distinguishes the ids of its two sides.

use std::collections::BTreeSet;

use serde_json::json;

use crate::csr_bytes::CsrBytes;
use crate::test_directory::{TestDirectory, parse_columns};

/// Numeric and text ids on both sides, some of which occur on each side.
fn generate_ratings() -> String {
    let id = |id: u64| if id % 4 == 3 { format!("n{id}") } else { (id * id).to_string() };
    String::from_iter((0..900).map(|row| format!("{},{}\n", id(row % 101), id(row * row % 59))))
}

fn collect_lines(text: &str) -> BTreeSet<&str> {
    text.lines().collect()
}

#[test]
fn detects_bipartite_from_flag_header_or_format() {
    let directory = TestDirectory::new();
    let cases = [
        ("1 1\n1 2\n2 1\n", "--bipartite", [2, 2]),
        ("% bip unweighted\n1 1\n1 2\n2 1\n", "", [2, 2]),
        (":START_ID(User),:END_ID(Film)\n1,1\n1,2\n2,1\n", "", [2, 2]),
        ("%%MatrixMarket matrix coordinate pattern general\n2 4 3\n1 1\n1 4\n2 1\n", "", [2, 4]),
        ("*Vertices 5 2\n*Edges\n1 3\n4 1\n2 3\n", "", [2, 3]),
    ];
    for (text, flags, sides) in cases {
        let conversion = directory
            .write_file("in.txt", text)
            .run_json(&format!("delta-convert in.txt g.csr {flags}"));
        assert_eq!(
            [&conversion["sides"], &conversion["arcs"], &conversion["notes"]],
            [&json!(sides), &json!(3), &json!([])],
            "{text}"
        );
        directory.assert_succeeds("delta-info g.csr --verify");
    }
    directory.assert_fails("delta-convert in.txt g.csr --undirected", 1, "would merge");
    directory.write_file("other.txt", "1 2\n").assert_fails(
        "delta-convert in.txt other.txt g.csr",
        1,
        "is not declared so",
    );
}

#[test]
fn rejects_overlapping_ids_under_different_entity_headers() {
    let directory = TestDirectory::new();
    // The only id that is in both columns comes long after the rows from which the layout is
    // inferred.
    let initial_rows =
        String::from_iter((0..5000).map(|row| format!("{},{},4.5\n", row / 9, 1000 + row % 77)));
    directory.write_file("in.csv", format!("userId,movieId,rating\n{initial_rows}"));
    assert_eq!(directory.run_json("delta-convert in.csv g.csr")["notes"], json!([]));
    directory.assert_succeeds("echo 31,31,2.5 >> in.csv");
    directory.assert_fails("delta-convert in.csv g.csr", 1, "--bipartite");
    let nodes = |flag: &str| {
        directory.run_json(&format!("delta-convert in.csv g.csr {flag}"))["nodes"].clone()
    };
    assert_eq!([nodes("--bipartite"), nodes("--directed"), nodes("--undirected")], [634, 633, 633]);
}

#[test]
fn round_trips_edges_and_nodes_with_sides() {
    let directory = TestDirectory::new();
    directory
        .write_file("in.csv", generate_ratings())
        .write_file("nodes.csv", "id,side,kind\n1,1,fan\n1,2,epic\nalone,2,epic\n");
    directory.assert_succeeds("delta-convert in.csv g.csr --bipartite --nodes nodes.csv");
    directory.assert_succeeds("delta-info g.csr --verify --edges e.csv --node-list n.csv");
    assert_eq!(
        collect_lines(directory.read_text("e.csv").split_once('\n').unwrap().1),
        collect_lines(&generate_ratings())
    );
    assert!(collect_lines(&directory.read_text("n.csv")).is_superset(&collect_lines(
        "id,side,class\n1,1,fan\n1,2,epic\nalone,2,epic\nn3,1,\nn3,2,"
    )));
    let before = directory.run_json("delta-info g.csr");
    let after = directory.run_json("delta-convert e.csv again.csr --nodes n.csv");
    assert_eq!(
        [&before["fingerprint"], &before["classes"]],
        [&after["fingerprint"], &after["classes"]]
    );
    directory.write_file("bare.csv", "1\n").assert_fails(
        "delta-info e.csv --nodes bare.csv",
        1,
        "a column called side",
    );

    let mut arcs = CsrBytes(directory.read_bytes("g.csr"))
        .read_arcs()
        .into_iter()
        .map(|arc| String::from_utf8(arc.join(&b',')).unwrap());
    assert!(arcs.all(|arc| collect_lines(&generate_ratings()).contains(arc.as_str())));
}

#[test]
fn preserves_sides_in_runs_samples_and_rewiring() {
    let directory = TestDirectory::new();
    directory
        .write_file("in.csv", generate_ratings())
        .assert_succeeds("delta-convert in.csv g.csr --bipartite");
    let nodes = directory.assert_succeeds("delta-info g.csr --node-list -");
    let densities = directory.assert_succeeds("delta-run g.csr --densities -");
    assert_eq!(parse_columns(&densities)["side"], parse_columns(&nodes)["side"]);
    assert_eq!(parse_columns(&densities)["node"], parse_columns(&nodes)["id"]);

    directory.assert_succeeds("delta-gen rewire g.csr r.csr && delta-info r.csr --verify");
    assert_eq!(directory.assert_succeeds("delta-info r.csr --node-list -"), nodes);
    directory
        .assert_succeeds("delta-sample g.csr s.csr --fraction 0.5 && delta-info s.csr --verify");
    assert!(
        collect_lines(&directory.assert_succeeds("delta-info s.csr --node-list -"))
            .is_subset(&collect_lines(&nodes))
    );
    assert!(
        collect_lines(&directory.assert_succeeds("delta-info s.csr --edges -"))
            .is_subset(&collect_lines(&directory.assert_succeeds("delta-info g.csr --edges -")))
    );
}
