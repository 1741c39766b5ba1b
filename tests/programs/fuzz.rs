//! Seeded mutation of text and `.csr` input. Any result is acceptable except a panic, a hang or an
//! excessive allocation. `CLUSTERABILITY_FUZZ_ROUNDS` sets the number of rounds.

use clusterability::SampleSize;
use clusterability::delta::{self, Options};
use clusterability::report::{self, Report, Summary};
use clusterability::{
    ConvertOptions, Graph, Job, Limits, Neighbors, Result, estimate, generate, load, sample,
};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::csr_bytes::{CsrBytes, HEADER_BYTES};
use crate::test_directory::{TestDirectory, create_job};

/// Calls `run_round` with seeded generators, and asserts that some inputs were accepted and some
/// rejected.
fn run_fuzz_rounds(mut run_round: impl FnMut(&mut ChaCha8Rng) -> bool) {
    let round_count = std::env::var("CLUSTERABILITY_FUZZ_ROUNDS")
        .map_or(1500, |round_count| round_count.parse().unwrap());
    let accepted_count = (0..round_count)
        .filter(|&seed| run_round(&mut ChaCha8Rng::seed_from_u64(seed)))
        .count() as u64;
    assert!(
        accepted_count > round_count / 20 && accepted_count < round_count,
        "{accepted_count} of {round_count}"
    );
}

#[test]
fn rejects_or_round_trips_mutated_text() {
    let (directory, job) = (TestDirectory::new(), create_job());
    let samples = Vec::from_iter(
        crate::edge_list_input::VALID_INPUTS
            .iter()
            .map(|case| case.0)
            .chain(crate::edge_list_input::INVALID_INPUTS.iter().map(|case| case.0)),
    );
    let tokens = [
        "\"",
        ",",
        "\t",
        " ",
        "\n",
        "\r",
        "#",
        "%",
        ";",
        "|",
        "0",
        "18446744073709551615",
        "-1",
        "1.0",
        "NA",
        "\u{feff}",
        "\u{a0}",
        "source",
        "target",
        "(",
        ":",
    ];
    run_fuzz_rounds(|rng| {
        let mut text = samples.choose(rng).unwrap().repeat(rng.random_range(1..3));
        for _ in 0..rng.random_range(1..5) {
            let offset = rng.random_range(0..=text.len());
            let removed = offset..text.len().min(offset + rng.random_range(0..3));
            let added = match rng.random_range(0..8) {
                0 => vec![rng.random()],
                1 => samples.choose(rng).unwrap().to_vec(),
                _ => tokens.choose(rng).unwrap().as_bytes().to_vec(),
            };
            text.splice(removed, added);
        }
        directory.write_file("in.txt", &text);
        let as_nodes = rng.random_ratio(1, 4);
        let options = ConvertOptions {
            nodes: as_nodes.then(|| directory.get_path("in.txt")),
            ..ConvertOptions::default()
        };
        let edges = if as_nodes {
            directory.write_file("edges.txt", "1 2\na b\n").get_path("edges.txt")
        } else {
            directory.get_path("in.txt")
        };
        let Ok((graph, _)) = load(edges, &options, &job) else { return false };
        if graph.nodes() < 1000 && graph.arcs() > 0 {
            report::write_edges(directory.get_path("out.csv"), &graph, &job).unwrap();
            report::write_nodes(directory.get_path("nodes.csv"), &graph, &job).unwrap();
            let options = ConvertOptions {
                nodes: Some(directory.get_path("nodes.csv")),
                ..ConvertOptions::default()
            };
            let reloaded = load(directory.get_path("out.csv"), &options, &job)
                .map(|(graph, _)| (graph.info().fingerprint, graph.class_names().unwrap()));
            let expected = (graph.info().fingerprint, graph.class_names().unwrap());
            assert!(
                reloaded.as_ref().is_ok_and(|reloaded| *reloaded == expected),
                "{reloaded:?} from {}",
                text.escape_ascii()
            );
        }
        true
    });
}

#[test]
fn rejects_or_validly_converts_mutated_graph_formats() {
    let directory = TestDirectory::new();
    // A small memory cap immediately rejects the millions of nodes that a mutated count may
    // declare.
    let job = Job::new(&Limits { threads: Some(2), memory: Some(24 << 20), ..Limits::default() })
        .unwrap();
    let read = crate::graph_formats::VALID_INPUTS.iter().map(|case| (case.0, case.1));
    let samples = Vec::from_iter(
        read.chain(crate::graph_formats::INVALID_INPUTS.iter().map(|case| (case.0, case.1))),
    );
    let tokens = [
        "\"",
        " ",
        "\t",
        "\n",
        "\r",
        "[",
        "]",
        "<",
        ">",
        "/",
        "&",
        "#",
        "%",
        "*",
        "0",
        "1",
        "-1",
        "4294967296",
        "18446744073709551615",
        "\0",
    ];
    run_fuzz_rounds(|rng| {
        let &(extension, sample) = samples.choose(rng).unwrap();
        let mut text = Vec::from(sample);
        for _ in 0..rng.random_range(1..4) {
            let offset = rng.random_range(0..=text.len());
            let removed = offset..text.len().min(offset + rng.random_range(0..3));
            let added = match rng.random_range(0..6) {
                0 => vec![rng.random()],
                1 => sample.as_bytes()[rng.random_range(0..sample.len())..]
                    .iter()
                    .copied()
                    .take(30)
                    .collect(),
                _ => tokens.choose(rng).unwrap().as_bytes().to_vec(),
            };
            text.splice(removed, added);
        }
        let name = format!("in.{extension}");
        let loaded = load(
            directory.write_file(&name, &text).get_path(&name),
            &ConvertOptions::default(),
            &job,
        );
        loaded.map(|(graph, _)| graph.verify(&job).unwrap()).is_ok()
    });
}

/// Runs every operation that reads `graph`. Returns whether the δ test produced a result.
fn run_all_operations(graph: &Graph, jobs: &[Job], rng: &mut ChaCha8Rng) -> bool {
    let job = jobs.choose(rng).unwrap();
    let neighbors = *[Neighbors::All, Neighbors::Out, Neighbors::In].choose(rng).unwrap();
    let sample_size = *[SampleSize::Default, SampleSize::Nodes(2)].choose(rng).unwrap();
    let run = || -> Result<String> {
        let measured = delta::measure(
            graph,
            &Options { reps: 2, neighbors, sample_size, ..Options::default() },
            job,
        )?;
        let outcome = measured.outcome();
        report::write_densities("/dev/null", graph, &measured, job)?;
        Ok(outcome.summary()
            + &outcome.html()
            + &report::to_json(&outcome)
            + &graph.info().summary())
    };
    let _ = (
        graph.verify(job),
        report::write_edges("/dev/null", graph, job),
        report::write_nodes("/dev/null", graph, job),
    );
    let _ = generate::rewire(graph, None, 1, 1, job);
    let sampling = sample::Options {
        method: *sample::Method::ALL.choose(rng).unwrap(),
        size: SampleSize::Fraction(0.9),
        seed: 1,
        ..Default::default()
    };
    let _ = sample::sample(graph, None, &sampling, job).map(|(_, scored)| scored.summary());
    let options = estimate::Options { sample_size, steps: 100, impute: true, ..Default::default() };
    let _ = estimate::classes(graph, &options, job).map(|model| model.summary() + &model.html());
    let _ = (
        estimate::size(graph, &options, job).map(|size| size.summary()),
        estimate::planarity(graph, &options, job),
    );
    let _ = estimate::returns(graph, &options, job).map(|returns| returns.summary());
    run().is_ok()
}

#[test]
fn handles_malformed_file_with_valid_checksums() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen sbm a.csr --nodes 90 --min-block 20 --max-block 40 --p-in 1 --p-out 0.7",
    );
    directory.assert_succeeds("delta-gen cm b.csr --nodes 60 --exponent 2 --undirected");
    let mut files = vec![
        CsrBytes(directory.read_bytes("a.csr")),
        CsrBytes(directory.read_bytes("b.csr")),
        CsrBytes(include_bytes!("../data/version-1.csr").into()),
        CsrBytes(include_bytes!("../data/version-2.csr").into()),
    ];
    // Unused bytes make a file too large to map under the smaller cap, so that it is streamed.
    let (mut padded, end) = (files[0].clone(), 3 << 20);
    padded.0.resize(end, 0);
    padded.write_u64(120, end as u64);
    files.push(padded);
    let jobs = [(1 << 30, true), (15 << 20, false)].map(|(memory, portable)| {
        Job::new(&Limits { threads: Some(3), memory: Some(memory), portable, ..Limits::default() })
            .unwrap()
    });
    run_fuzz_rounds(|rng| {
        let valid_file = files.choose(rng).unwrap();
        let mut file = valid_file.clone();
        for _ in 0..rng.random_range(1..4) {
            let target_range = Some(valid_file.get_section_range(rng.random_range(0..15)))
                .filter(|section| section.len() >= 8)
                .unwrap_or([12..HEADER_BYTES / 2, 640..656].choose(rng).unwrap().clone());
            let offset = rng.random_range(target_range.start..=target_range.end - 8) / 4 * 4;
            let old = file.read_u64(offset);
            let values = [
                0,
                1,
                u64::MAX,
                u32::MAX.into(),
                1 << 63,
                old.wrapping_add(1),
                old.wrapping_sub(1),
                old ^ 1 << rng.random_range(0..64),
                f64::NAN.to_bits(),
            ];
            file.write_u64(offset, *values.choose(rng).unwrap());
        }
        file.update_checksums(valid_file.get_sections_end());
        Graph::open(directory.write_file("g.csr", file.0).get_path("g.csr"))
            .is_ok_and(|graph| run_all_operations(&graph, &jobs, rng))
    });
}
