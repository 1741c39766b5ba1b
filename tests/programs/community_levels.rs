//! `delta-cluster`'s two levels, and its check on their borders.

use std::collections::BTreeSet;

use crate::edge_lists::{format_edges, generate_edges};
use crate::test_directory::{TestDirectory, get_number, parse_columns};

/// Checks that the `column` of `table` groups the nodes exactly as their quotient by `size` does.
#[track_caller]
fn assert_groups_of_size(table: &str, column: &str, size: usize) {
    let columns = parse_columns(table);
    let expected = columns["node"].iter().map(|node| node.parse::<usize>().unwrap() / size);
    let group_count = columns["node"].len() / size;
    assert_eq!(BTreeSet::from_iter(&columns[column]).len(), group_count, "{column}");
    assert_eq!(BTreeSet::from_iter(expected.zip(&columns[column])).len(), group_count, "{column}");
}

#[test]
fn recovers_both_levels_of_nested_blocks() {
    let get_probability =
        |low: u32, high: u32| match (low / 20 == high / 20, low / 400 == high / 400) {
            (true, _) => 0.7,
            (_, true) => 0.02,
            _ => 0.0003,
        };
    let directory = TestDirectory::new();
    directory.write_file("g.txt", generate_edges(4000, get_probability));
    for flags in ["--undirected", "--undirected --rounds 0", "--directed"] {
        let result = directory.run_json(&format!("delta-cluster g.txt c.csv {flags}"));
        let table = directory.read_text("c.csv");
        assert!(table.starts_with("node,community,parent\n"));
        assert_groups_of_size(&table, "community", 20);
        assert_eq!([&result["verdict"], &result["parent"]["verdict"]], ["real", "real"], "{flags}");
        assert_eq!(result["borders"]["kind"], "stable", "{flags}");
        for level in ["", "/parent"] {
            let [modularity, held_out] = ["modularity", "held_out_modularity"]
                .map(|key| get_number(&result, &format!("{level}/{key}")));
            assert!((modularity - held_out).abs() < 0.03, "{flags} {level}");
        }
        // Links that all point one way give directed modularity an order to follow as well.
        if flags != "--directed" {
            assert_groups_of_size(&table, "parent", 400);
        }
    }
}

#[test]
fn keeps_cliques_of_a_ring_real_and_calls_their_parents_arbitrary() {
    let cliques = (0..3000).flat_map(|node| (node / 5 * 5..node).map(move |other| [node, other]));
    let ring = (0..3000).step_by(5).map(|node| [node, (node + 6) % 3000]);
    let directory = TestDirectory::new();
    directory.write_file("g.txt", format_edges(cliques.chain(ring)));
    let result = directory.run_json("delta-cluster g.txt c.csv --undirected");
    assert_groups_of_size(&directory.read_text("c.csv"), "community", 5);
    assert_eq!([&result["verdict"], &result["parent"]["verdict"]], ["real", "arbitrary"]);
    assert_eq!(result["borders"]["second_fit"]["community_agreement"], 1.0);

    let result = directory.run_json("delta-cluster g.txt c.csv --undirected --resolution 1");
    assert!(directory.read_text("c.csv").starts_with("node,community\n"));
    assert!(get_number(&result, "/communities") < 150.0);
    assert!(result["parent"].is_null() && result["borders"].is_null());
}

#[test]
fn calls_borders_in_a_lattice_arbitrary() {
    const SIDE: u32 = 60;
    let rows = (0..SIDE * SIDE).filter(|node| node % SIDE > 0).map(|node| [node, node - 1]);
    let columns = (SIDE..SIDE * SIDE).map(|node| [node, node - SIDE]);
    let directory = TestDirectory::new();
    directory.write_file("g.txt", format_edges(rows.chain(columns)));
    for flags in ["--undirected", "--directed", "--undirected --rounds 0"] {
        let result = directory.run_json(&format!("delta-cluster g.txt {flags}"));
        assert_eq!(result["verdict"], "arbitrary", "{flags}");
        assert_eq!(result["borders"]["kind"], "spatial", "{flags}");
        assert!(get_number(&result, "/borders/shift_retention") > 0.9, "{flags}");
        assert!(get_number(&result, "/borders/agreement") < 0.3, "{flags}");
    }
    let summary = directory.assert_succeeds("delta-cluster g.txt --undirected --report r.html");
    assert!(summary.contains("borders are arbitrary"), "{summary}");
    assert!(directory.read_text("r.html").contains("<h2>Parents</h2>"));
}

#[test]
fn promises_no_clear_communities_where_few_links_reach_far() {
    let directory = TestDirectory::new();
    let ring = (0..5000).flat_map(|node| (1..5).map(move |step| [node, (node + step) % 5000]));
    directory.write_file("g.txt", format_edges(ring));
    let summary = directory.assert_succeeds("delta-run g.txt --undirected");
    assert!(
        summary.contains("checks whether the borders") && !summary.contains("clear"),
        "{summary}"
    );
}

#[test]
fn merges_two_sparse_blocks_that_modularity_splits() {
    let directory = TestDirectory::new();
    let get_probability =
        |low: u32, high: u32| if low / 2000 == high / 2000 { 0.003 } else { 0.0002 };
    directory.write_file("g.txt", generate_edges(4000, get_probability));
    let result = directory.run_json("delta-cluster g.txt --undirected");
    assert_eq!(result["verdict"], "real");
    assert!(get_number(&result, "/largest/1/size") > 1900.0, "{result}");
}

#[test]
fn reads_community_column_of_an_edited_table() {
    let directory = TestDirectory::new();
    directory.write_file("g.txt", "1 2\n3 4\n");
    directory
        .write_file("c.csv", "Node,Parent,Note,Community\n1,0,a,0\n2,0,b,0\n3,0,c,1\n4,0,d,1\n");
    for flags in ["--labels c.csv", "--nodes c.csv --classes"] {
        let scores = directory.run_json(&format!("delta-cluster g.txt --undirected {flags}"));
        assert_eq!(scores["modularity"], 0.5, "{flags}");
    }
}
