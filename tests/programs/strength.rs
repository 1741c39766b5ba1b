//! The strength that `delta-run` reports, and the recommendation derived from it.

use serde_json::{Value, json};

use crate::test_directory::{TestDirectory, get_number};

fn format_edge_list(arcs: impl IntoIterator<Item = (u32, u32)>) -> String {
    arcs.into_iter().map(|(tail, head)| format!("{tail} {head}\n")).collect()
}

fn generate_cliques(count: u32, size: u32) -> String {
    let arcs_to_lower_nodes =
        |node: u32| (node / size * size..node).map(move |neighbor| (node, neighbor));
    format_edge_list((0..count * size).flat_map(arcs_to_lower_nodes))
}

/// 6,000 users with six arcs each to 2,000 items. A user links only within its group, one of
/// `group_count`.
fn generate_bipartite_graph(group_count: u32) -> String {
    let pick = |arc: u32| {
        let user = arc / 6;
        let draw = xxhash_rust::xxh3::xxh3_64(&arc.to_le_bytes()) as u32;
        (user, 10_000 + draw % (2000 / group_count) * group_count + user % group_count)
    };
    format_edge_list((0..36_000).map(pick))
}

#[test]
fn detects_bipartite_groups_without_triangles() {
    let directory = TestDirectory::new();
    directory
        .write_file("groups.txt", generate_bipartite_graph(20))
        .write_file("random.txt", generate_bipartite_graph(1));
    for flag in ["--directed", "--undirected"] {
        for (graph, strength, verdict) in
            [("groups", "strong", "possibly-clusterable"), ("random", "none", "no-evidence")]
        {
            let line = format!("delta-run {graph}.txt {flag} --sample-size 500");
            let outcome = directory.run_json(&line);
            assert_eq!([&outcome["strength"], &outcome["verdict"]], [strength, verdict], "{line}");
            assert_eq!(outcome["two_sided"], true);
            let stdout = directory.assert_succeeds(&format!("{line} 2>&1"));
            assert!(stdout.contains("bipartite") && !stdout.contains("--reps"), "{stdout}");
        }
    }
}

#[test]
fn does_not_report_sparse_triangle_free_sample_as_bipartite() {
    let outcome = TestDirectory::new().run_json(
        "delta-gen er g.csr --nodes 200000 --mean-degree 4 --undirected >/dev/null; \
         delta-run g.csr --sample-size 50 --pairs 0",
    );
    assert_eq!(
        (get_number(&outcome, "/triangle_share"), &outcome["two_sided"]),
        (0.0, &json!(false))
    );
}

#[test]
fn reports_few_cliques_as_clusterable_but_too_small() {
    let directory = TestDirectory::new();
    for (count, size) in [(5, 5), (9, 3), (2, 14)] {
        directory.write_file("g.txt", generate_cliques(count, size));
        for flag in ["--directed", "--undirected"] {
            let stdout = directory.assert_succeeds(&format!("delta-run g.txt {flag}"));
            let headline = stdout.split(']').next().unwrap();
            assert!(headline.contains("possibly-clusterable"), "{count} of {size}: {stdout}");
            assert!(headline.contains("too small to tell"), "{stdout}");
        }
    }
    directory.write_file("g.txt", format_edge_list((0..30).map(|node| (node, (node + 1) % 30))));
    assert!(
        directory.assert_succeeds("delta-run g.txt").starts_with("This graph is too small to tell")
    );
}

#[test]
fn reports_low_benefit_for_isolated_triangles() {
    let directory = TestDirectory::new();
    directory
        .assert_succeeds("delta-gen er random.txt --nodes 20000 --mean-degree 10 --undirected");
    let triangles = generate_cliques(400, 3).replace(' ', ",");
    directory.write_file("g.txt", directory.read_text("random.txt") + &triangles);
    let stdout = directory.assert_succeeds("delta-run g.txt --undirected --fraction 1");
    assert!(
        stdout.starts_with("There is structure, but clustering is unlikely to pay"),
        "{stdout}"
    );
}

#[test]
fn sizes_or_disables_link_prediction_with_pairs() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen sbm g.csr --nodes 20000 --p-in 0.2 --p-out 0.0005");
    let [baseline, larger, disabled] = ["", "--pairs 3000", "--pairs 0"]
        .map(|flags| directory.run_json(&format!("delta-run g.csr {flags}")));
    assert!((400.0..=512.0).contains(&get_number(&baseline, "/hidden_links/pairs")));
    assert!((2500.0..=3000.0).contains(&get_number(&larger, "/hidden_links/pairs")));
    let width = |outcome| {
        get_number(outcome, "/hidden_links/interval/1")
            - get_number(outcome, "/hidden_links/interval/0")
    };
    assert!(width(&larger) < width(&baseline) / 2.0);
    assert_eq!(
        (&disabled["hidden_links"], &disabled["strength"]),
        (&Value::Null, &json!("undecided"))
    );
    assert_eq!(
        [&disabled["verdict"], &disabled["delta"]],
        [&baseline["verdict"], &baseline["delta"]]
    );
    directory.assert_fails("delta-run g.csr --pairs 100001", 2, "--pairs must be at most");
}

#[test]
fn produces_same_second_pass_for_any_threads_cap_and_shards() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen er g.csr --nodes 60000 --mean-degree 6");
    let line = "delta-run g.csr --pairs 100 --sample-size 100";
    let expected = directory.run_json_without_resources(&format!("{line} --threads 1"));
    assert!(get_number(&expected, "/hidden_links/visits") > 1024.0);
    assert_eq!(expected, directory.run_json_without_resources(&format!("{line} --threads 5")));
    let mut capped = crate::memory_cap::run_at_min_cap(&directory, line);
    capped.as_object_mut().unwrap().shift_remove("resources");
    assert_eq!(expected, capped);
    directory
        .assert_succeeds(&format!("for i in 0 1 2; do {line} --shard $i/3 --out $i.part; done"));
    assert_eq!(expected, directory.run_json_without_resources("delta-merge {2,0,1}.part"));
}

#[test]
fn ranks_multiple_graphs_and_continues_after_errors() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen er random.csr --nodes 3000 --mean-degree 6; delta-gen caveman caves.csr",
    );
    directory.write_file("bad.txt", "1 2\n3\n4 5\n");
    let output = directory.run_command("delta-run random.csr bad.txt gone.csr caves.csr");
    let rows =
        Vec::from_iter(output.stdout.lines().map(|row| Vec::from_iter(row.split_whitespace())));
    assert_eq!([&rows[1][..2], &rows[2][..2]], [["caves.csr", "strong"], ["random.csr", "none"]]);
    assert_eq!(output.code, Some(1));
    assert!(
        output.stderr.contains("2 graphs could not be tested: bad.txt, gone.csr"),
        "{output:?}"
    );

    let lines = directory.run_command("delta-run random.csr gone.csr caves.csr --json").stdout;
    let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 3);
    assert!(lines[1]["error"].as_str().unwrap().contains("gone.csr"));
    assert_eq!(lines[2]["hidden_links"], directory.run_json("delta-run caves.csr")["hidden_links"]);
    directory.assert_fails("delta-run random.csr caves.csr --report r.html", 2, "only one graph");
}

#[test]
fn omits_sample_terms_for_census_and_bounds_tiny_p() {
    let stdout = TestDirectory::new()
        .assert_succeeds("delta-gen sbm g.csr --nodes 900 --p-in 0.3 --p-out 0.002 >/dev/null; delta-run g.csr --reps 500");
    assert!(stdout.contains("Excess") && stdout.contains("< 1e-100"), "{stdout}");
    assert!(!stdout.contains("sample") && !stdout.contains("500 of 500"), "{stdout}");
}

/// Never regenerate this fixture: it is the output of the first release.
#[test]
fn compares_against_schema_1_result() {
    let directory = TestDirectory::new();
    directory.write_file("old.json", include_str!("../data/schema-1.json"));
    let comparison = directory
        .run_json("delta-gen caveman g.csr >/dev/null; delta-run g.csr --against old.json");
    assert_eq!(comparison["verdict"], "more-clustered");
    let old: Value = serde_json::from_str(&directory.read_text("old.json")).unwrap();
    for key in ["verdict", "delta", "degree_corrected", "histogram", "notes"] {
        assert_eq!(comparison["second"][key], old[key], "{key}");
    }
}

#[test]
fn propagates_conversion_warnings_to_json_and_report() {
    let directory = TestDirectory::new();
    directory
        .write_file("g.txt", generate_cliques(40, 4))
        .assert_succeeds("delta-convert g.txt g.csr");
    let outcome = directory.run_json("delta-run g.csr --report r.html");
    assert_eq!(outcome["note_codes"][0], "no-reverse-arcs");
    assert!(directory.read_text("r.html").contains("No arc has a reverse"));
    assert_eq!(
        directory.run_command("delta-run g.txt").stderr.matches("No arc has a reverse").count(),
        1
    );
}
