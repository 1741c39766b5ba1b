//! A `.csr` file that is overwritten or truncated while in use gives an error, and no output.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;
use std::time::SystemTime;

use clusterability::{
    Graph, Job, Limits, Result, cluster, delta, estimate, generate, report, sample,
};

use crate::test_directory::TestDirectory;

#[test]
fn rejects_modified_graph_in_every_operation() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 200000");
    let graph = Graph::open(directory.get_path("g.csr")).unwrap();
    // The checksums remain valid, as they would for another graph of the same size.
    File::open(directory.get_path("g.csr")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

    let create_capped_job =
        |mib: u64| Job::new(&Limits { memory: Some(mib << 20), ..Limits::default() });
    let job = &create_capped_job(1024).unwrap();
    let csr_path = directory.get_path("out.csr");
    let csv_path = directory.get_path("out.csv");
    let options = &estimate::Options::default();
    let run = |job: &Job| delta::test(&graph, &delta::Options::default(), job).map(drop);
    let operations: [(&str, Result<()>); 12] = [
        ("mapped run", run(job)),
        ("streaming run", run(&create_capped_job(28).unwrap())),
        (
            "cluster",
            cluster::find(&graph, &cluster::Options::default(), &create_capped_job(44).unwrap())
                .map(drop),
        ),
        ("verify", graph.verify(job)),
        ("edges", report::write_edges(&csv_path, &graph, job)),
        ("nodes", report::write_nodes(&csv_path, &graph, job)),
        ("rewire", generate::rewire(&graph, Some(&csr_path), 0, 1, job).map(drop)),
        (
            "sample",
            sample::draw(&graph, Some(&csr_path), &sample::Options::default(), job).map(drop),
        ),
        ("classes", estimate::classes(&graph, options, job).map(drop)),
        ("size", estimate::size(&graph, options, job).map(drop)),
        ("returns", estimate::returns(&graph, options, job).map(drop)),
        ("planarity", estimate::planarity(&graph, options, job).map(drop)),
    ];
    for (name, outcome) in operations {
        let message = outcome.err().map_or_default(|error| error.to_string());
        assert!(message.contains("was written to while it was being read"), "{name}: {message}");
    }
    assert_eq!(directory.list_files(), ["g.csr"]);
}

#[test]
fn returns_error_for_truncated_mapped_file() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr");
    let graph = Graph::open(directory.get_path("g.csr")).unwrap();
    let map = graph.map().unwrap();
    assert_eq!(map.successors(5000).unwrap().len(), 49);
    directory.write_file("g.csr", "");
    assert!(map.successors(5000).unwrap_err().to_string().contains("was truncated"));
}

#[test]
fn reports_truncation_and_keeps_previous_outputs() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen web whole.csr --nodes 200000 && delta-info whole.csr --edges whole.csv",
    );
    // Use text names, so that the edge export reads them through the memory map.
    directory.assert_succeeds(
        "tail -n +2 whole.csv | sed 's/^/n/; s/,/,n/' | delta-convert - whole.csr",
    );
    for line in [
        "delta-info g.csr --edges - --node-list other",
        "delta-run g.csr --fraction 1 --densities - --report other",
    ] {
        directory.write_file("other", "old").assert_succeeds("cp whole.csr g.csr");
        let mut command = directory.build_command(&format!("exec {line} --force --threads 2"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The program now blocks on the full pipe, with most of its table still unwritten.
        child.stdout.as_mut().unwrap().read_exact(&mut [0; 1000]).unwrap();
        directory.write_file("g.csr", "");
        let output = child.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{line}: {message}");
        assert!(message.contains("g.csr: it was truncated"), "{line}: {message}");
        assert_eq!(directory.read_text("other"), "old");
        assert_eq!(directory.list_files(), ["g.csr", "other", "whole.csr", "whole.csv"]);
    }
}

#[test]
fn rejects_label_file_modified_during_read() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen er g.csr --nodes 100000 --mean-degree 1");
    let rows = String::from_iter((0..100_000).map(|node| format!("{node},{}\n", node % 7)));
    directory.write_file("labels.csv", format!("node,community\n{rows}"));
    let graph = Graph::open(directory.get_path("g.csr")).unwrap();
    let job = Job::new(&Limits::default()).unwrap();
    let file = File::open(directory.get_path("labels.csv")).unwrap();
    let read_during_writes = || {
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| {
                cluster::Labels::read(&graph, directory.get_path("labels.csv"), None, &job)
            });
            while !reader.is_finished() {
                file.set_modified(SystemTime::now()).unwrap();
            }
            reader.join().unwrap()
        })
    };
    // On a busy machine, a whole read can fall between two writes.
    let error = (0..50).find_map(|_| read_during_writes().err());
    let message = error.map_or_default(|error| error.to_string());
    assert!(message.contains("labels.csv: it was written to while it was being read"), "{message}");
}
