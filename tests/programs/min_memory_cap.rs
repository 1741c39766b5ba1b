//! Runs every program and output on worst-case graphs, at the minimum memory cap that the program
//! suggests.
//!
//! To cover a new program or output, add its command to [`COMMON_COMMANDS`].
#![cfg(target_os = "linux")]

use std::fmt::Write;
use std::process::Stdio;

use crate::test_directory::{TestDirectory, is_peak_memory_reported};

/// The commands that each test runs on its `g.csr`.
const COMMON_COMMANDS: &[&str] = &[
    "delta-info g.csr --verify",
    "delta-info g.csr --edges e.csv",
    "delta-info g.csr --edges e.csv.zst",
    "delta-info g.csr --node-list n.csv.gz",
    "delta-run g.csr --fraction 1 --densities d.csv --trials t.csv --report r.html",
    "delta-run g.csr --pairs 0 --trials t.parquet",
    "delta-cluster g.csr c.csv --report r.html --rounds 1",
    "delta-cluster g.csr c.parquet --rounds 0",
    "delta-sample g.csr s.csr",
    "delta-sample g.csr s.csv --method all --fraction 0.5",
    "delta-gen rewire g.csr r.csr --swaps 1",
    "delta-estimate size g.csr --exact",
    "delta-estimate planarity g.csr",
];

/// The commands for a graph with at most 1,000 classes.
const CLASS_MODEL_COMMANDS: &[&str] = &[
    "delta-estimate classes g.csr --report c.html --json",
    "delta-estimate classes g.csr --sample-size 200 --impute --json",
    "delta-estimate returns g.csr --steps 1000 --exact",
];

/// Less than any operation requires.
const INITIAL_CAP_MIB: u64 = 10;
/// How far a suggested cap may exceed twice the peak. It covers the minimum memory map and buffers.
const CAP_TOLERANCE_MIB: u64 = 24;

struct ProcessMeasurement {
    succeeded: bool,
    stderr: String,
    peak_mib: f64,
}

/// Runs one program. A process inherits its parent's peak memory, so a small shell starts it and
/// exits, and it is then reparented to this process.
fn measure_peak_memory(directory: &TestDirectory, command_line: &str) -> ProcessMeasurement {
    // SAFETY: this setting only changes which process is notified when an orphan exits.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
    let start = format!("{{ read; exec {command_line}; }} <&0 >stdout 2>stderr & echo $!");
    let mut shell = directory
        .build_command(&start)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let shell_stdin = shell.stdin.take();
    let shell_stdout = shell.wait_with_output().unwrap().stdout;
    let pid = String::from_utf8(shell_stdout).unwrap().trim().parse().unwrap();
    drop(shell_stdin);
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`, and the call only writes to it and to `status`.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert_eq!(libc::wait4(pid, &mut status, 0, &mut usage), pid);
        usage
    };
    let peak_mib = usage.ru_maxrss as f64 / 1024.0;
    ProcessMeasurement { succeeded: status == 0, stderr: directory.read_text("stderr"), peak_mib }
}

/// Parses the cap that a memory error suggests after `--memory`, in MiB.
fn parse_suggested_cap(stderr: &str) -> Option<u64> {
    stderr.split_once("; --memory ")?.1.split_once("M is sufficient")?.0.parse().ok()
}

/// Reruns `command_line` with the suggested cap up to `retries` times. Returns a description of the
/// violation, if any.
fn find_min_cap_violation(
    directory: &TestDirectory,
    command_line: &str,
    retries: usize,
) -> Option<String> {
    let mut cap = INITIAL_CAP_MIB;
    for _ in 0..=retries {
        let measurement =
            measure_peak_memory(directory, &format!("{command_line} --threads 4 --memory {cap}M"));
        let outcome = format!("{command_line}: {:.0} MiB under {cap}M", measurement.peak_mib);
        println!("{outcome}{}", if measurement.succeeded { "" } else { ", rejected" });
        // A failing run must also respect the cap, unless the cap is below a process's baseline
        // memory.
        if measurement.peak_mib > cap.max(2 * INITIAL_CAP_MIB) as f64
            || measurement.succeeded && measurement.peak_mib > cap as f64
        {
            return Some(outcome);
        }
        if measurement.succeeded {
            let is_overestimate =
                cap as f64 > 2.0 * measurement.peak_mib + CAP_TOLERANCE_MIB as f64;
            return is_overestimate
                .then(|| format!("{outcome}, which is more than twice the peak"));
        }
        let Some(suggested_cap) = parse_suggested_cap(&measurement.stderr) else {
            return Some(format!("{outcome}: {}", measurement.stderr));
        };
        cap = suggested_cap;
    }
    Some(format!("{command_line}: the suggested cap is insufficient"))
}

#[track_caller]
fn assert_min_caps(directory: &TestDirectory, command_lines: &[&str]) {
    if !is_peak_memory_reported() {
        return;
    }
    // A conversion discovers its memory requirement only as it reads.
    let retries =
        |command_line: &str| if command_line.starts_with("delta-convert") { 3 } else { 1 };
    let violations = command_lines.iter().filter_map(|command_line| {
        find_min_cap_violation(directory, command_line, retries(command_line))
    });
    let violations = Vec::from_iter(violations);
    assert!(violations.is_empty(), "{violations:#?}");
}

/// Creates a directory whose `g.csr` is converted from `rows`.
fn create_graph_fixture(rows: impl Iterator<Item = [String; 2]>) -> TestDirectory {
    let mut text = String::new();
    rows.for_each(|[source, target]| writeln!(text, "{source} {target}").unwrap());
    let directory = TestDirectory::new();
    directory.write_file("g.txt", text).assert_succeeds("delta-convert g.txt g.csr");
    directory
}

#[test]
fn respects_min_cap_with_many_small_classes() {
    let directory = TestDirectory::new();
    let generate = "delta-gen caveman g.csr --cliques 300000 --clique-size 3";
    directory.assert_succeeds(&format!(
        "{generate} && delta-info g.csr --edges g.csv --node-list nodes.csv"
    ));
    let extra_commands = [
        generate,
        "delta-gen sbm b.csr --nodes 900000 --min-block 2 --max-block 4 --p-out 0",
        "delta-convert g.csv c.csr --nodes nodes.csv",
        "delta-cluster g.csr --classes --report r.html --json",
    ];
    assert_min_caps(&directory, &[COMMON_COMMANDS, &extra_commands].concat());
}

#[test]
fn respects_min_cap_with_large_class_model() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen sbm g.csr --nodes 20000 --min-block 40 --max-block 44 --p-out 0.001",
    );
    directory.assert_succeeds("delta-estimate classes g.csr --json > model.json");
    let extra_commands = [
        "delta-gen from-model model.json m.csr",
        "delta-gen from-model model.json m.csv --plain --nodes 100000",
    ];
    assert_min_caps(&directory, &[CLASS_MODEL_COMMANDS, &extra_commands].concat());
}

#[test]
fn respects_min_cap_with_long_names() {
    let name = |node: usize| format!("{}{}", "n".repeat(200_000), node % 150);
    let directory = create_graph_fixture((0..150).map(|node| [name(node), name(node + 1)]));
    assert_min_caps(
        &directory,
        &[COMMON_COMMANDS, CLASS_MODEL_COMMANDS, &["delta-convert g.txt c.csr"]].concat(),
    );
}

#[test]
fn respects_min_cap_with_long_hub_name() {
    let hub = "h".repeat(100_000);
    let source = |leaf: usize| if leaf < 400 { hub.clone() } else { format!("n{}", leaf / 2) };
    let directory =
        create_graph_fixture((0..100_000).map(|leaf| [source(leaf), format!("n{leaf}")]));
    assert_min_caps(&directory, COMMON_COMMANDS);
}

#[test]
fn respects_min_cap_on_star_graph() {
    let directory = create_graph_fixture((1..1_000_000).map(|leaf| ["0".into(), leaf.to_string()]));
    assert_min_caps(&directory, &[COMMON_COMMANDS, CLASS_MODEL_COMMANDS].concat());
    if is_peak_memory_reported() {
        let command_line = "delta-estimate planarity g.csr";
        let cap = parse_suggested_cap(
            &directory.run_command(&format!("{command_line} --memory 10M")).stderr,
        )
        .unwrap();
        assert_eq!(
            directory.run_json(&format!("{command_line} --memory {cap}M"))["verdict"],
            "planar"
        );
    }
}

#[test]
fn respects_min_cap_with_many_reps() {
    let directory = TestDirectory::new();
    let run = "delta-run g.csr --reps 150000 --sample-size 5";
    directory.assert_succeeds("delta-gen caveman g.csr && delta-gen cm other.csr");
    directory.assert_succeeds(&format!("for i in 0 1; do {run} --shard $i/2 --out $i.part; done"));
    let command_lines = [
        &format!("{run} --trials t.csv --report r.html"),
        &format!("{run} --against other.csr --trials t.csv --report r.html"),
        &format!("{run} --shard 0/2 --out again.part"),
        "delta-merge 0.part 1.part --trials t.csv --report r.html",
    ];
    assert_min_caps(&directory, &command_lines);
}

#[test]
fn respects_min_cap_when_generating_large_graphs() {
    let command_lines = [
        "delta-gen er g.csr --nodes 2000000 --mean-degree 1",
        "delta-gen cm g.csv.gz --nodes 2000000",
        "delta-gen web g.csr --nodes 2000000 --links 1",
    ];
    assert_min_caps(&TestDirectory::new(), &command_lines);
}
