//! `delta-cluster`

use std::collections::{BTreeMap, BTreeSet};

use crate::test_directory::{TestDirectory, get_number, is_peak_memory_reported, parse_columns};

/// Two triangles of names that need quoting, joined by one edge.
const TWO_TRIANGLES: &str =
    "source,target\n\"a,1\",=b\n=b,007\n007,\"a,1\"\n007,<i>\n<i>,NA\nNA,z z\nz z,<i>\n";

#[test]
fn recovers_planted_blocks_with_verdict_real() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen sbm g.csr --nodes 3000 --min-block 100 --max-block 200 --p-in 0.1 --p-out 0.001",
    );
    let detected = directory.run_json("delta-cluster g.csr found.csv");
    let ground_truth = directory.run_json("delta-cluster g.csr --classes");
    assert_eq!(detected["verdict"], "real");
    assert_eq!(detected["communities"], ground_truth["communities"]);
    assert!(
        (get_number(&detected, "/modularity") - get_number(&ground_truth, "/modularity")).abs()
            < 1e-12
    );
    let margin = get_number(&detected, "/held_out_interval/1")
        - get_number(&detected, "/held_out_modularity");
    assert!(
        (get_number(&detected, "/held_out_modularity") - get_number(&ground_truth, "/modularity"))
            .abs()
            < 2.0 * margin
    );

    let classes = directory.assert_succeeds("delta-info g.csr --node-list -");
    let table = directory.read_text("found.csv");
    let pairs = parse_columns(&classes)["class"]
        .clone()
        .into_iter()
        .zip(parse_columns(&table)["community"].clone());
    assert_eq!(detected["communities"], BTreeSet::from_iter(pairs).len());
    assert!(
        directory.assert_succeeds("delta-cluster g.csr").starts_with("The communities are real")
    );
}

#[test]
fn reports_noise_for_graphs_without_communities() {
    let directory = TestDirectory::new();
    let hash = |node: u64| xxhash_rust::xxh3::xxh3_64(&node.to_le_bytes());
    let tree = (1..20_000).map(|node| format!("{node} {}\n", hash(node) % node));
    let bipartite = (0..60_000).map(|arc| format!("u{} f{}\n", arc / 6, hash(arc) % 4000));
    directory
        .write_file("tree.txt", String::from_iter(tree))
        .write_file("sides.txt", String::from_iter(bipartite));
    directory.assert_succeeds(
        "delta-gen er er.csr --nodes 20000 --mean-degree 3 && delta-gen cm cm.csr --nodes 20000",
    );
    for graph in ["er.csr", "cm.csr", "tree.txt --undirected", "sides.txt --undirected"] {
        let detected = directory.run_json(&format!("delta-cluster {graph} --rounds 0"));
        assert_eq!(detected["verdict"], "noise", "{graph}");
        assert!(get_number(&detected, "/held_out_modularity") < 0.02, "{graph}");
        assert!(get_number(&detected, "/modularity") > 0.1, "{graph}");
    }
    assert!(
        directory
            .assert_succeeds("delta-cluster er.csr --rounds 0")
            .starts_with("The communities are only fitted noise")
    );
}

#[test]
fn produces_same_labels_for_any_threads_and_memory_cap() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 150000");
    let run = "delta-cluster g.csr --rounds 1";
    let baseline = directory.run_json_without_resources(&format!("{run} usual.csv --threads 1"));
    assert_eq!(
        directory.run_json_without_resources(&format!("{run} threads.csv --threads 5")),
        baseline
    );
    let capped = directory.run_json(&format!("{run} capped.csv --threads 3 --memory 40M"));
    assert_eq!(capped["resources"]["path"], "streaming");
    assert!(get_number(&capped, "/resources/spilled_bytes") > 0.0);
    assert!(
        !is_peak_memory_reported()
            || get_number(&capped, "/resources/peak_memory_bytes") < f64::from(40 << 20)
    );
    directory.assert_succeeds("cmp usual.csv threads.csv && cmp usual.csv capped.csv");
    assert_ne!(
        directory.run_json_without_resources(&format!("{run} --seed 2"))["held_out_modularity"],
        baseline["held_out_modularity"]
    );
}

#[test]
fn finds_more_communities_at_higher_resolution() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 5000");
    let count = |resolution| {
        get_number(
            &directory.run_json(&format!("delta-cluster g.csr --resolution {resolution}")),
            "/communities",
        )
    };
    assert!(count("0.3") < count("1") && count("1") < count("5"));
    for invalid_value in ["0", "=-1", "nan", "inf"] {
        let flag = format!("--resolution={}", invalid_value.trim_start_matches('='));
        directory.assert_fails(
            &format!("delta-cluster g.csr {flag}"),
            2,
            "--resolution must be above 0",
        );
    }
}

#[test]
fn round_trips_community_table_as_node_list() {
    let directory = TestDirectory::new();
    directory.write_file("g.csv", TWO_TRIANGLES);
    for table in ["c.csv", "c.tsv.gz", "c.parquet"] {
        let detected = directory.run_json(&format!("delta-cluster g.csv {table} --undirected"));
        let scored = directory
            .run_json(&format!("delta-cluster g.csv --undirected --nodes {table} --classes"));
        assert!((get_number(&detected, "/modularity") - 5.0 / 14.0).abs() < 1e-12);
        assert_eq!(scored["modularity"], detected["modularity"], "{table}");
        let scored_from_file =
            directory.run_json(&format!("delta-cluster g.csv --undirected --labels {table}"));
        assert_eq!(scored_from_file["classes"], scored["classes"], "{table}");
        assert_eq!(scored["graph"]["nodes"], 6, "{table}");
        assert_eq!(scored["arcs_between"], serde_json::json!([[6, 2], [2, 6]]));
        assert!((get_number(&scored, "/classes/0/conductance") - 1.0 / 7.0).abs() < 1e-12);
        assert!((get_number(&scored, "/classes/0/mean_local_density") - 7.0 / 9.0).abs() < 1e-12);
    }
    assert_eq!(
        directory.assert_succeeds("delta-cluster g.csv - --undirected"),
        directory.read_text("c.csv")
    );
    assert!(
        directory.read_text("c.csv").starts_with("node,community,parent\n007,0,0\n\"<i>\",1,1\n")
    );
}

#[test]
fn escapes_names_in_reports() {
    let directory = TestDirectory::new();
    directory.write_file("g.csv", TWO_TRIANGLES).write_file("n.csv", "id,class\n007,<b>\nNA,<b>\n");
    directory.assert_succeeds("delta-cluster g.csv --report found.html");
    directory.assert_succeeds("delta-cluster g.csv --nodes n.csv --classes --report scored.html");
    let [detected, scored] = ["found.html", "scored.html"].map(|page| directory.read_text(page));
    assert!(detected.contains("&lt;i&gt;") && !detected.contains("<i>"));
    assert!(scored.contains("&lt;b&gt;") && !scored.contains("<b>"));
    assert!(detected.contains("Links between the largest") && scored.contains("cannot be checked"));
}

#[test]
fn scores_thousands_of_classes() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr --cliques 3000 --clique-size 4");
    let scored = directory.run_json("delta-cluster g.csr --classes");
    let mut sizes = BTreeMap::<u64, u32>::new();
    for class in scored["classes"].as_array().unwrap() {
        *sizes.entry(class["size"].as_u64().unwrap()).or_default() += 1;
    }
    assert_eq!(sizes, [(4, 3000)].into());
    assert!(
        directory
            .assert_succeeds("delta-cluster g.csr --classes")
            .contains("And 2,988 smaller classes")
    );
}

#[test]
fn reports_no_communities_for_degenerate_graphs() {
    let directory = TestDirectory::new();
    let star = (1..1000).map(|leaf| format!("0 {leaf}\n"));
    directory.write_file("star.txt", String::from_iter(star)).write_file("loops.txt", "1 1\n2 2\n");
    for (graph, communities) in [("star.txt --undirected", 1), ("loops.txt", 2)] {
        let detected = directory.run_json(&format!("delta-cluster {graph} --report r.html"));
        assert_eq!(detected["verdict"], "no-communities");
        assert_eq!(detected["communities"], communities);
    }
    assert_eq!(
        directory.write_file("g.csv", TWO_TRIANGLES).run_json("delta-cluster g.csv")["verdict"],
        "undecided"
    );
}

#[test]
fn rejects_invalid_usage_without_writing_files() {
    let directory = TestDirectory::new();
    directory.write_file("g.csv", TWO_TRIANGLES).write_file("latin.txt", b"\xe9 a\na b\n");
    directory.assert_fails("delta-cluster g.csv g.csv", 1, "is an input");
    directory.assert_fails("delta-cluster g.csv other.csr", 2, "cannot write a table");
    directory.assert_fails("delta-cluster g.csv --classes", 1, "has no classes");
    directory.assert_fails("delta-cluster g.csv c.csv --classes", 2, "cannot be used with");
    directory.assert_fails("delta-cluster latin.txt c.parquet", 1, "must be UTF-8");
    assert_eq!(directory.list_files(), ["g.csv", "latin.txt"]);
}

#[test]
fn suggests_correctly_quoted_cluster_command() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen caveman g.csv --cliques 40 && mv -- g.csv \"-it's  \\$(a) graph.csv\"",
    );
    let stdout = directory.assert_succeeds("delta-run --undirected -- *graph.csv");
    let command = stdout.lines().find(|line| line.contains("delta-cluster")).unwrap();
    assert!(directory.assert_succeeds(command).contains("undirected edges"), "{command}");
    assert!(directory.get_path("communities.csv").exists());
}

#[test]
fn suggests_graph_path_only_for_file_input() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csv --cliques 40 && cp g.csv stdin");
    for (run, graph) in [("--demo", "GRAPH"), ("- < g.csv", "GRAPH"), ("stdin", "stdin")] {
        let stdout = directory.assert_succeeds(&format!("delta-run {run}"));
        assert!(stdout.contains(&format!("delta-cluster {graph} communities.csv")), "{stdout}");
    }
}

#[test]
fn reports_real_for_blocks_that_need_refinement() {
    let directory = TestDirectory::new();
    let blocks = "--nodes 5000 --min-block 500 --max-block 500 --p-in 0.018 --p-out 0.0024";
    directory.assert_succeeds(&format!("delta-gen sbm g.csr {blocks} --undirected"));
    let ground_truth =
        get_number(&directory.run_json("delta-cluster g.csr --classes"), "/modularity");
    let detected = directory.run_json("delta-cluster g.csr");
    assert!(get_number(&detected, "/modularity") > ground_truth - 0.01);
    assert_eq!(detected["verdict"], "real");
}

#[test]
fn matches_labels_by_name_and_reports_errors() {
    let directory = TestDirectory::new();
    directory
        .write_file("g.txt", "a b\nb c\nc a\nc d\n")
        .assert_succeeds("delta-convert g.txt g.csr --undirected");
    directory.write_file("l.csv", "id,age,team\nc,1,x\nq,2,z\na,3,x\nb,4,x\n");
    let scored = directory.run_json("delta-cluster g.csr --labels l.csv --class-column team");
    assert!((get_number(&scored, "/modularity") - (0.75 - 50.0 / 64.0)).abs() < 1e-12);
    assert_eq!(scored["communities"], 2);
    assert_eq!(scored["note_codes"], serde_json::json!(["unknown-nodes", "unlisted-nodes"]));

    directory.assert_fails("delta-cluster g.csr --labels l.csv", 1, "--class-column picks one");
    directory.assert_fails("delta-cluster g.csr --labels l.csv --report l.csv", 1, "is an input");
    directory
        .write_file("twice.csv", "id,team\na,x\nb,y\na,y\n")
        .write_file("other.csv", "id,team\n7,x\n");
    directory.assert_fails("delta-cluster g.csr --labels twice.csv", 1, "\"a\" has two labels");
    directory.assert_fails("delta-cluster g.csr --labels other.csv", 1, "has none of its nodes");
}

#[test]
fn distinguishes_sides_of_bipartite_graph() {
    let directory = TestDirectory::new();
    directory
        .write_file("g.csv", "1,2\nx,2\n2,1\n2,x\n3,1\n3,x\n")
        .assert_succeeds("delta-convert g.csv g.csr --bipartite");
    let rows = "node,side,community,parent\n1,1,1,1\n2,1,0,0\n3,1,0,0\nx,1,1,1\n1,2,0,0\n2,2,1,1\nx,2,0,0\n";
    assert_eq!(directory.assert_succeeds("delta-cluster g.csr -"), rows);
    for table in ["c.csv", "c.parquet"] {
        let detected = directory.run_json(&format!("delta-cluster g.csr {table}"));
        assert_eq!(detected["largest"][1]["members"][0]["side"], 2);
        for input_args in ["g.csr --labels", "g.csv --bipartite --classes --nodes"] {
            let scored = directory.run_json(&format!("delta-cluster {input_args} {table}"));
            assert_eq!(scored["modularity"], detected["modularity"], "{input_args} {table}");
        }
    }
}

#[test]
fn appends_class_column_to_densities() {
    let directory = TestDirectory::new();
    directory.write_file("g.txt", "1 2\n2 3\n").write_file("n.csv", "id,class\n1,=a\n3,b\n");
    let table = directory.assert_succeeds("delta-run g.txt --nodes n.csv --densities -");
    assert!(table.starts_with("node,neighbors,arcs,density,expected_density,class\n"));
    assert_eq!(parse_columns(&table)["class"], ["\"'=a\"", "", "b"]);
}
