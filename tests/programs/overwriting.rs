//! An output replaces only an empty file or an earlier output of its own kind.

use clusterability::{Graph, OutputOptions, delta, generate, report, sample};

use crate::test_directory::{TestDirectory, create_job};

/// Each output's kind, and a command that writes it to the path that is appended.
const WRITERS: [(&str, &str); 13] = [
    ("graph", "delta-convert edges.txt"),
    ("edges", "delta-gen caveman --cliques 2"),
    ("edges", "delta-gen rewire g.csr"),
    ("edges", "delta-sample g.csr"),
    ("edges", "delta-info g.csr --edges"),
    ("nodes", "delta-info g.csr --node-list"),
    ("communities", "delta-cluster g.csr"),
    ("densities", "delta-run g.csr --pairs 0 --densities"),
    ("trials", "delta-run g.csr --pairs 0 --trials"),
    ("part", "delta-run g.csr --pairs 0 --shard 0/1 --out"),
    ("report", "delta-run g.csr --pairs 0 --report"),
    ("report", "delta-cluster g.csr --report"),
    ("report", "delta-estimate classes g.csr --report"),
];

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_file("edges.txt", "1 2\n2 3\n")
        .assert_succeeds("delta-gen caveman g.csr --cliques 2");
    directory
}

#[track_caller]
fn assert_kept(directory: &TestDirectory, command: &str, path: &str, message: &str) {
    let expected = directory.read_bytes(path);
    directory.assert_fails(&format!("{command} {path}"), 1, message);
    assert!(directory.read_bytes(path) == expected, "{command} {path}");
}

#[test]
fn replaces_only_outputs_of_same_kind() {
    let directory = create_directory();
    for (kind, command) in WRITERS {
        directory.assert_succeeds(&format!("touch {kind}; {command} {kind}; {command} {kind}"));
    }
    directory.assert_succeeds(
        "delta-run g.csr --history history; delta-estimate classes g.csr --json > model",
    );
    directory.write_file("page", "<!DOCTYPE html><html lang=\"en\"><head><title>Mine</title>");
    let mut paths = Vec::from(WRITERS.map(|(kind, _)| kind));
    paths.dedup();
    paths.extend(["history", "model", "page"]);
    for (kind, command) in WRITERS {
        for path in paths.iter().filter(|&&path| path != kind) {
            assert_kept(&directory, command, path, "--force");
        }
    }
    for path in paths.iter().filter(|&&path| path != "history") {
        assert_kept(&directory, "delta-run g.csr --history", path, path);
    }
    assert_kept(&directory, "delta-merge part --report", "history", "--force");
    assert_kept(&directory, "delta-merge part --trials", "graph", "--force");
}

#[test]
fn force_replaces_another_kind_but_no_input_and_no_protected_file() {
    let directory = create_directory();
    for (_, command) in WRITERS {
        directory
            .assert_succeeds(&format!("echo mine > out; {command} out --force; chmod 444 out"));
        assert_ne!(directory.read_text("out"), "mine\n");
        assert_kept(&directory, command, "out", "write-protected");
        directory.assert_fails(&format!("{command} out --force"), 1, "write-protected");
        directory.assert_succeeds("rm -f out");
    }
    assert_kept(&directory, "delta-cluster --force edges.txt", "edges.txt", "is an input");
}

#[test]
fn preserves_user_table_with_output_header() {
    let directory = create_directory();
    let cases = [
        ("delta-sample g.csr", "1,2\n2,3\n"),
        ("delta-sample g.csr", "source,target\n2,3\n1,2\n"),
        ("delta-sample g.csr", "source,target\n1,2\n1,2\n"),
        ("delta-sample g.csr", "source,target\n1,1\n"),
        ("delta-sample g.csr", "source,target\r\n1,2\r\n"),
        ("delta-sample g.csr", "source,target\nNew York,Paris\n"),
        ("delta-sample g.csr", "source,target\nb,=1\na,=1\n"),
        ("delta-sample g.csr", "source,target,weight\n1,2,5\n"),
        ("delta-sample g.csr", "source,target,type\n1,2,friend\n"),
        ("delta-info g.csr --node-list", "id,class\nbob,x\nann,y\n"),
        ("delta-cluster g.csr", "node,community\n1,sales\n"),
        ("delta-cluster g.csr", "node,community\n2,0\n1,0\n"),
    ];
    for (command, contents) in cases {
        assert_kept(directory.write_file("mine.csv", contents), command, "mine.csv", "--force");
    }
}

#[test]
fn earlier_outputs_are_recognized_in_every_format() {
    let directory = create_directory();
    // Larger than the preview, with names that span lines.
    let rows = (0..20_000).map(|row| format!("\"a\n{row}\",\"'=x {}\"\n", row % 7));
    directory.write_file("in.csv", format!("from,to\n{}", String::from_iter(rows)));
    for flag in ["--directed", "--undirected", "--bipartite"] {
        directory.assert_succeeds(&format!("delta-convert in.csv big.csr {flag}"));
        for extension in ["csv", "tsv.gz", "csv.zst", "parquet"] {
            directory.assert_succeeds(&format!(
                "set -e; for night in 1 2; do delta-cluster big.csr c.{extension} --rounds 0; \
                 delta-info big.csr --edges e.{extension} --node-list n.{extension}; \
                 delta-run g.csr --pairs 0 --densities d.{extension} --trials t.{extension}; done"
            ));
            assert_kept(&directory, "delta-cluster g.csr", &format!("e.{extension}"), "--force");
        }
    }
}

#[test]
fn outputs_of_other_releases_are_recognized() {
    let directory = create_directory();
    let cases = [
        ("delta-info g.csr --edges", "e.csv", "source,target\n\"'=b\",a\n-a-b,a\n\"=a\",a\n"),
        ("delta-cluster g.csr", "c.csv", "node,community,parent\n1,0,0\n2,1,0\n"),
        (
            "delta-run g.csr --densities",
            "d.tsv.gz",
            "node,neighbors,arcs,density,expected_density\n1,2,1,0.5,0.1\n",
        ),
    ];
    for (command, path, contents) in cases {
        directory.write_file(path, contents).assert_succeeds(&format!("{command} {path}"));
        assert_ne!(directory.read_text(path), contents);
    }
}

#[test]
fn rejects_output_inside_input_directory() {
    let directory = create_directory();
    directory.assert_succeeds(
        "mkdir -p parts/sub outside && cp edges.txt parts && cp edges.txt outside && \
                  ln -s parts alias && ln -s ../outside parts/linked && ln -s parts/new link",
    );
    for command in [
        "delta-convert parts parts/g.csr",
        "delta-cluster parts parts/c.csv --force",
        "delta-cluster parts alias/sub/c.csv",
        "delta-cluster parts outside/c.csv",
        "delta-cluster parts link",
        "cd parts; delta-info . --edges e.csv",
        "delta-sample parts parts/s.csv",
        "delta-gen rewire parts parts/r.csr",
        "delta-estimate classes parts --report parts/r.html",
        "delta-run g.csr --against parts --trials parts/t.csv",
        "delta-run parts --history parts/h.jsonl",
        "delta-run g.csr --against parts --history parts/h.jsonl",
        "delta-run g.csr parts --history parts/h.jsonl",
    ] {
        directory.assert_fails(command, 1, "inside the input directory");
    }
    assert_eq!(directory.assert_succeeds("find parts outside -type f | wc -l").trim(), "2");
    directory.assert_succeeds("delta-cluster parts parts/../parts.csv");
}

#[test]
fn outputs_are_checked_before_the_input_is_read() {
    let directory = create_directory();
    directory.assert_succeeds("printf '\\0\\0' > broken; echo mine > out; cp out out.csr");
    for (_, command) in WRITERS {
        let command = command.replace("g.csr", "broken").replace("edges.txt", "broken");
        assert_kept(&directory, &command, "out", "--force");
    }
    assert_kept(&directory, "delta-sample broken", "out.csr", "--force");
    assert_kept(&directory, "delta-gen rewire broken", "out.csr", "--force");
}

#[test]
fn applies_overwrite_rules_in_library_writers() {
    let directory = create_directory();
    let job = create_job();
    let graph_path = directory.get_path("g.csr");
    let graph = Graph::open(&graph_path).unwrap();
    let measured = delta::measure(&graph, &delta::Options::default(), &job).unwrap();
    let path = directory.write_file("out", "mine").get_path("out");
    let results = [
        report::write_edges(&path, &graph, &job),
        report::write_nodes(&path, &graph, &job),
        report::write_communities(&path, &graph, &[0; 100], &job),
        report::write_densities(&path, &graph, &measured, &job),
        report::write_trials(&path, &delta::Finding::Outcome(measured.outcome())),
        report::write_report(&path, &measured.outcome()),
        report::save(&path, |_| unreachable!("the path is checked first"), &job).map(drop),
    ];
    for result in results {
        assert!(result.unwrap_err().to_string().contains("was not replaced"));
    }
    assert_eq!(directory.read_text("out"), "mine");

    let job = job.with_output_options(OutputOptions { force: true, ..Default::default() });
    report::write_edges(&path, &graph, &job).unwrap();
    assert!(directory.read_text("out").starts_with("source,target\n"));
    let results = [
        sample::draw(&graph, Some(&graph_path), &sample::Options::default(), &job),
        generate::rewire(&graph, Some(&graph_path), 1, 1, &job),
    ];
    for result in results {
        assert!(result.unwrap_err().to_string().contains("is an input"));
    }

    directory.assert_succeeds("mkdir parts; cp edges.txt parts");
    let (graph, _) =
        clusterability::load(directory.get_path("parts"), &Default::default(), &job).unwrap();
    let error = report::write_nodes(directory.get_path("parts/n.csv"), &graph, &job).unwrap_err();
    assert!(error.to_string().contains("inside the input directory"));
}
