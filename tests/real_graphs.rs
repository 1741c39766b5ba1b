//! Compares public graphs with values from an independent program, and reads edge lists exported by
//! common tools.
//!
//! The files are not in the repository. `CLUSTERABILITY_SHARED` names the directory that contains
//! `graphs/` and `inputs/`, each with its `expected.tsv`. If it is unset, these tests are ignored.

use std::collections::HashMap;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use clusterability::SampleSize;
use clusterability::delta::{self, Measured, Options, Strength};
use clusterability::generate;
use clusterability::{ConvertOptions, Graph, Job, Limits, Neighbors, ReadOptions, load};
use libtest_mimic::{Arguments, Trial};

fn create_job() -> Job {
    Job::new(&Limits::default()).unwrap()
}

fn read_expected_rows(directory: &Path) -> Vec<HashMap<String, String>> {
    let table = read_to_string(directory.join("expected.tsv")).unwrap();
    let mut lines = table.lines().map(|line| line.split('\t').map(String::from));
    let names = lines.next().unwrap();
    let rows = Vec::from_iter(lines.map(|cells| names.clone().zip(cells).collect()));
    assert!(rows.len() > 30);
    rows
}

fn measure_all_nodes(file: &Path, undirected: bool, neighbors: Neighbors) -> (Graph, Measured) {
    let read = ReadOptions { directed: undirected.then_some(false), ..ReadOptions::default() };
    let (graph, _) =
        load(file, &ConvertOptions { read, ..ConvertOptions::default() }, &create_job()).unwrap();
    let options = Options {
        sample_size: SampleSize::Fraction(1.0),
        neighbors,
        pairs: 0,
        ..Options::default()
    };
    let measured = delta::measure(&graph, &options, &create_job()).unwrap();
    (graph, measured)
}

fn matches_reference_statistics(shared_directory: &Path) {
    for row in read_expected_rows(&shared_directory.join("graphs")) {
        let neighbors = serde_json::from_value(row["neighbors"].clone().into()).unwrap();
        let outcome = measure_all_nodes(
            &shared_directory.join("graphs").join(&row["file"]),
            row["convert_flags"] == "--undirected",
            neighbors,
        )
        .1
        .outcome();
        let actual = [
            ("nodes", Some(outcome.graph.nodes as f64)),
            ("arcs", Some(outcome.graph.arcs as f64)),
            ("mean_local_density", outcome.mean_local_density),
            ("delta_t", outcome.delta_test.pooled.t),
            ("ratio", outcome.degree_corrected.ratio),
            ("corrected_t", outcome.degree_corrected.test.pooled.t),
        ];
        for (column, value) in actual {
            assert!(
                (value.unwrap() / row[column].parse::<f64>().unwrap() - 1.0).abs() < 1e-8,
                "{column} is {value:?} for {row:?}"
            );
        }
        assert_eq!(outcome.verdict.name(), row["verdict"], "{row:?}");
    }
}

fn matches_ldbc_local_densities(shared_directory: &Path) {
    for (name, undirected) in [("ldbc-directed", false), ("ldbc-undirected", true)] {
        let (graph, measured) = measure_all_nodes(
            &shared_directory.join(format!("graphs/{name}.e")),
            undirected,
            Neighbors::All,
        );
        let (map, reference) = (
            graph.map().unwrap(),
            read_to_string(shared_directory.join(format!("graphs/{name}-LCC"))).unwrap(),
        );
        assert_eq!(reference.lines().count(), graph.nodes() as usize);
        for ((node, local), (name, value)) in
            measured.densities().zip(reference.lines().filter_map(|line| line.split_once(' ')))
        {
            assert_eq!(map.name(node).unwrap().to_string(), name);
            assert!((local.density() - value.parse::<f64>().unwrap()).abs() < 1e-14, "node {name}");
        }
    }
}

fn matches_snap_undirected_means(shared_directory: &Path) {
    for (file, published) in [
        ("wiki-Vote.txt", 0.1409),
        ("email-Eu-core.txt.gz", 0.3994),
        ("p2p-Gnutella24.txt", 0.0055),
    ] {
        let mean =
            measure_all_nodes(&shared_directory.join("graphs").join(file), true, Neighbors::All)
                .1
                .outcome()
                .mean_local_density
                .unwrap();
        assert!((mean - published).abs() <= 0.00005, "{file}: {mean}");
    }
}

/// The expected advantages come from an independent program and are accurate to ±0.06.
fn matches_reference_strengths(shared_directory: &Path) {
    for (file, advantage, strength) in [
        ("ca-CondMat.mtx", 0.96, Strength::Strong),
        ("out.subelj_cora_cora", 0.93, Strength::Strong),
        ("cnr-2000.txt.gz", 0.92, Strength::Strong),
        ("marvel-bimodal.csv.gz", 0.88, Strength::Strong),
        ("email-Eu-core.txt.gz", 0.77, Strength::Strong),
        ("wiki-Vote.txt", 0.69, Strength::Strong),
        ("polblogs.mtx", 0.65, Strength::Strong),
        ("soc-sign-bitcoinotc.csv.gz", 0.56, Strength::Strong),
        ("p2p-Gnutella24.txt", 0.12, Strength::Weak),
    ] {
        let path = shared_directory.join("graphs").join(file);
        let (graph, _) = load(path, &ConvertOptions::default(), &create_job()).unwrap();
        let outcome = delta::test(&graph, &Options::default(), &create_job()).unwrap();
        let [low, high] = outcome.hidden_links.unwrap().interval.unwrap();
        assert!(low <= advantage + 0.06 && high >= advantage - 0.06, "{file}: {low} to {high}");
        assert_eq!(outcome.strength.is_worth_clustering(), strength == Strength::Strong, "{file}");
        if outcome.two_sided {
            let rewired = generate::rewire(&graph, None, 10, 1, &create_job()).unwrap();
            let outcome = delta::test(&rewired, &Options::default(), &create_job()).unwrap();
            assert_eq!(outcome.strength, Strength::None);
        }
    }
}

fn reads_or_rejects_exported_edge_lists(shared_directory: &Path) {
    for row in read_expected_rows(&shared_directory.join("inputs")) {
        let actual = match load(
            shared_directory.join("inputs").join(&row["file"]),
            &ConvertOptions::default(),
            &create_job(),
        ) {
            Ok((graph, _)) => [graph.nodes().to_string(), graph.arcs().to_string()],
            Err(clusterability::Error::Input { .. }) => ["refuse".into(), String::new()],
            Err(error) => panic!("{error}"),
        };
        assert_eq!(actual, [row["nodes"].clone(), row["arcs"].clone()], "{row:?}");
    }
}

fn reads_or_rejects_real_tables(shared_directory: &Path) {
    let temp_directory = tempfile::tempdir().unwrap();
    for row in read_expected_rows(&shared_directory.join("tables")) {
        let edges = temp_directory.path().join("edges.csv");
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_delta-info"))
            .arg(shared_directory.join("tables").join(&row["file"]))
            .args(row["flags"].split_whitespace())
            .args(["--json", "--edges"])
            .arg(&edges)
            .output()
            .unwrap();
        if !output.status.success() {
            assert!(
                output.status.code() == Some(1) && row["refusal"] != "no",
                "{row:?}: {output:?}"
            );
            continue;
        }
        let info: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            [info["nodes"].to_string(), info["arcs"].to_string()],
            [&row["nodes"][..], &row["arcs"]],
            "{row:?}"
        );
        let arc = row["first_arc"].replace(' ', ",");
        assert!(
            arc.is_empty()
                || std::fs::read_to_string(edges).unwrap().lines().any(|line| line == arc),
            "{row:?}"
        );
    }
}

macro_rules! checks {
    ($($check:path),* $(,)?) => { [$((stringify!($check), $check as fn(&Path))),*] };
}

fn main() {
    let shared_directory = std::env::var_os("CLUSTERABILITY_SHARED")
        .filter(|directory| !directory.is_empty())
        .map(PathBuf::from);
    let checks = checks![
        matches_reference_statistics,
        matches_reference_strengths,
        matches_ldbc_local_densities,
        matches_snap_undirected_means,
        reads_or_rejects_exported_edge_lists,
        reads_or_rejects_real_tables
    ];
    let trials = checks.map(|(name, check)| {
        let directory = shared_directory.clone();
        let trial = Trial::test(name, move || {
            directory
                .map(|directory| check(&directory))
                .ok_or("CLUSTERABILITY_SHARED is not set".into())
        });
        trial.with_ignored_flag(shared_directory.is_none())
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit();
}
