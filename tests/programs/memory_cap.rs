//! `--memory` caps the peak resident set and changes no result.

use std::io::Read;
use std::process::Stdio;

use serde_json::Value;

use crate::test_directory::{TestDirectory, get_number, is_peak_memory_reported};

const MIB: f64 = 1024.0 * 1024.0;

/// Runs `line` with `--memory 12M` and then with the cap that each error suggests. Asserts that the
/// peak memory is within the final cap.
#[track_caller]
pub fn run_at_min_cap(directory: &TestDirectory, line: &str) -> Value {
    let mut cap = 12.0;
    for _ in 0..4 {
        let output = directory.run_command(&format!("ulimit -n 64; {line} --memory {cap}M --json"));
        let Some((_, suggestion)) = output.stderr.split_once("; --memory ") else {
            let json = serde_json::from_str(&output.stdout)
                .unwrap_or_else(|_| panic!("{line}: {output:?}"));
            assert!(
                !is_peak_memory_reported()
                    || get_number(&json, "/resources/peak_memory_bytes") <= cap * MIB,
                "{line} at {cap}M: {}",
                json["resources"]
            );
            return json;
        };
        cap = suggestion.split_once('M').unwrap().0.parse().unwrap();
    }
    panic!("{line}: the suggested caps are insufficient");
}

#[test]
fn converts_to_same_bytes_under_any_memory_cap() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web dense.txt --nodes 200000");
    let rewrite_ids = |format_id: fn(u64) -> String| {
        let rewrite_row = |line: &str| {
            Vec::from_iter(line.split(',').map(|endpoint| format_id(endpoint.parse().unwrap())))
                .join(" ")
                + "\n"
        };
        directory.read_text("dense.txt").lines().skip(1).map(rewrite_row).collect::<String>()
    };
    directory.write_file(
        "sparse.txt",
        rewrite_ids(|id| (id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1).to_string()),
    );
    directory.write_file("names.txt", rewrite_ids(|id| format!("https://example.org/{id:x}")));
    directory.write_file(
        "hub.txt",
        (1..1_500_000).map(|row| format!("{} 0\n5 6\n", row % 300_000)).collect::<String>(),
    );
    for input in ["dense.txt", "sparse.txt", "names.txt", "hub.txt", "hub.txt --undirected"] {
        directory.assert_succeeds(&format!("delta-convert {input} free.csr"));
        let capped =
            run_at_min_cap(&directory, &format!("delta-convert {input} capped.csr --threads 8"));
        assert!(directory.read_bytes("free.csr") == directory.read_bytes("capped.csr"), "{input}");
        assert!(
            input == "names.txt" || get_number(&capped, "/resources/spilled_bytes") > 0.0,
            "{input}"
        );
    }
}

#[test]
fn streams_within_memory_cap_with_same_results() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 300000");
    for flags in ["--reps 200", "--neighbors in --fraction 1", "--sample-size 5 --pairs 0"] {
        let line = format!("delta-run g.csr {flags} --threads 8 --densities d.csv");
        let (uncapped, densities) = (directory.run_json(&line), directory.read_text("d.csv"));
        let capped = run_at_min_cap(&directory, &line);
        assert_eq!(
            [&uncapped["resources"]["path"], &capped["resources"]["path"]],
            ["mapped", "streaming"]
        );
        assert!(
            uncapped
                .as_object()
                .unwrap()
                .iter()
                .all(|(key, value)| key == "resources" || capped[key] == *value),
            "{flags}"
        );
        assert!(densities == directory.read_text("d.csv"));
        if flags.ends_with("--pairs 0") {
            assert!([uncapped, capped].iter().all(|run| get_number(run, "/resources/bytes_read")
                < directory.read_bytes("g.csr").len() as f64 / 4.0));
        }
    }
}

#[test]
fn maps_graph_without_resident_in_lists() {
    let directory = TestDirectory::new();
    let file_bytes = get_number(
        &directory.run_json("delta-gen er g.csr --nodes 400000 --mean-degree 40"),
        "/file_bytes",
    );
    let cap = (0.9 * file_bytes / MIB).floor();
    let run = directory.run_json(&format!("delta-run g.csr --reps 20 --threads 2 --memory {cap}M"));
    assert_eq!(run["resources"]["path"], "mapped");
    assert!(
        !is_peak_memory_reported() || get_number(&run, "/resources/peak_memory_bytes") <= cap * MIB
    );
}

/// Regression test: memory that one stage freed in per-thread heaps counted towards the next
/// stage's peak.
#[test]
fn respects_memory_cap_with_many_threads() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --links 8");
    let run = directory.run_json("delta-run g.csr --reps 500 --threads 64 --memory 64M");
    assert!(
        !is_peak_memory_reported()
            || get_number(&run, "/resources/peak_memory_bytes") <= 64.0 * MIB
    );
}

/// JSON, reports and text escape control characters and invalid UTF-8, which multiplies their size.
#[test]
fn escaped_class_names_stay_within_the_cap() {
    if !is_peak_memory_reported() {
        return;
    }
    let directory = TestDirectory::new();
    for (class_count, name_length) in [(20_000, 300), (12, 200_000)] {
        for byte in [0x01, 0xff] {
            let mut labels = b"node,label\n".to_vec();
            for node in 0..class_count {
                labels.extend(format!("{node},a\x7f{node}").bytes());
                labels.extend(std::iter::repeat_n(byte, name_length).chain(*b"\n"));
            }
            directory.write_file("labels.csv", labels);
            directory.assert_succeeds(&format!("rm -f g.csr; seq 0 {} | awk '{{print $1, $1 + 1}}' | delta-convert - g.csr --nodes labels.csv", class_count - 2));
            for flag in ["--labels labels.csv", "--classes"] {
                let line = format!("delta-cluster g.csr {flag} --report r.html");
                let cap =
                    get_number(&run_at_min_cap(&directory, &line), "/resources/memory_cap_bytes");
                // The peak in the result is from before the output, so ask the process itself.
                let peak =
                    measure_peak_at_output(&directory, &format!("{line} --json --memory {cap}"));
                assert!(peak <= cap, "{line}, {class_count} classes of {byte:#x}: {peak} > {cap}");
            }
        }
    }
}

/// The peak resident set in bytes once `line` has started to print more than a pipe holds.
fn measure_peak_at_output(directory: &TestDirectory, line: &str) -> f64 {
    let mut child = directory
        .build_command(&format!("exec {line}"))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 1000]).unwrap();
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    assert!(child.wait_with_output().unwrap().status.success());
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    clusterability::parse_size(peak).unwrap() as f64
}
