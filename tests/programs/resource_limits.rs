//! The limits that a job does not choose: its scheduler's grant, `ulimit`, the disk and the
//! processor.

use crate::test_directory::{TestDirectory, get_number, is_peak_memory_reported};

const MIB: f64 = 1024.0 * 1024.0;

#[test]
fn derives_threads_and_memory_from_scheduler() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr");
    for (environment, cap) in [
        ("SLURM_CPUS_PER_TASK=1 SLURM_MEM_PER_NODE=300", 300.0),
        ("SLURM_CPUS_PER_TASK=1 SLURM_MEM_PER_CPU=270 SLURM_MEM_PER_NODE=900", 270.0),
        ("SLURM_CPUS_ON_NODE=2 SLURM_STEP_TASKS_PER_NODE=2 SLURM_MEM_PER_NODE=500", 250.0),
        ("NSLOTS=1 SLURM_MEM_PER_NODE=300", 300.0),
    ] {
        let run =
            directory.run_json(&format!("unset ${{!SLURM_*}}; {environment} delta-run g.csr"));
        assert_eq!(get_number(&run, "/resources/threads"), 1.0, "{environment}");
        assert_eq!(get_number(&run, "/resources/memory_cap_bytes"), cap * MIB, "{environment}");
    }
}

#[test]
fn respects_address_space_limit_or_suggests_sufficient_one() {
    if !is_peak_memory_reported() {
        return;
    }
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen er g.csr --nodes 300000 --mean-degree 40 && delta-info g.csr --edges g.csv",
    );
    // The file alone is larger than this.
    let limit = "ulimit -v 95000";
    assert!(directory.read_bytes("g.csr").len() > 95_000 << 10);

    directory.assert_succeeds(&format!("{limit}; delta-convert g.csv copy.csr --threads 8"));
    assert!(directory.read_bytes("copy.csr") == directory.read_bytes("g.csr"));
    let run = "delta-run g.csr --reps 20 --threads 8";
    assert_eq!(directory.run_json(&format!("{limit}; {run}"))["resources"]["path"], "streaming");
    assert_eq!(
        directory.run_json_without_resources(&format!("{limit}; {run} --memory 2G")),
        directory.run_json_without_resources(run)
    );

    for line in
        ["delta-sample g.csr s.csr", "delta-estimate size g.csr", "delta-info g.csr --edges e.csv"]
    {
        let stderr =
            directory.assert_fails(&format!("{limit}; {line}"), 1, "limit on address space");
        let suggested_limit =
            stderr.rsplit_once("; ").unwrap().1.split_once(" is sufficient").unwrap().0;
        directory.assert_succeeds(&format!("{suggested_limit}; {line}"));
    }
}

#[test]
fn work_keeps_within_a_data_segment_limit_or_names_a_sufficient_one() {
    if !is_peak_memory_reported() {
        return;
    }
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen er g.csr --nodes 200000 --mean-degree 30 && delta-info g.csr --edges g.csv",
    );
    let limit = "ulimit -d 80000";
    let conversion =
        directory.run_json(&format!("{limit}; delta-convert g.csv copy.csr --threads 8"));
    assert!(get_number(&conversion, "/resources/memory_cap_bytes") < 80_000.0 * 1024.0);
    assert!(directory.read_bytes("copy.csr") == directory.read_bytes("g.csr"));
    let run = "delta-run g.csr --reps 20 --threads 8";
    assert_eq!(
        directory.run_json_without_resources(&format!("{limit}; {run} --memory 2G")),
        directory.run_json_without_resources(run)
    );

    let stderr = directory.assert_fails(&format!("ulimit -d 20000; {run}"), 1, "ulimit -d 20000");
    let suggested_limit =
        stderr.rsplit_once("; ").unwrap().1.split_once(" is sufficient").unwrap().0;
    directory.assert_succeeds(&format!("{suggested_limit}; {run}"));
}

#[test]
fn rejects_graph_exceeding_disk_space_before_generating() {
    let directory = TestDirectory::new();
    for model in [
        "er g.csr --nodes 40000000",
        "er g.csv --nodes 40000000",
        "sbm g.csr --nodes 40000000",
        "caveman g.csr --cliques 2 --clique-size 20000000",
        "web g.csr --nodes 40000000 --links 1000000",
    ] {
        // If the disk space check fails to reject the graph, the file size limit protects the disk.
        directory.assert_fails(
            &format!("ulimit -f 1000; delta-gen {model} --memory 4G"),
            1,
            "MiB free",
        );
    }
    assert!(directory.list_files().is_empty());
}

/// The tunables make glibc select its logarithm and power functions for older processors.
#[test]
fn produces_same_results_without_fma() {
    let directory = TestDirectory::new();
    let legacy_cpu_environment =
        "GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2 CLUSTERABILITY_PORTABLE=1";
    directory.assert_succeeds("delta-gen sbm g.csr --nodes 3000 --p-in 0.04 --p-out 0.004");
    for line in [
        "delta-run g.csr --reps 5000 --sample-size 60 --trials -",
        "delta-gen cm - --nodes 50000 --exponent 2.2",
    ] {
        assert!(
            directory.assert_succeeds(line)
                == directory.assert_succeeds(&format!("{legacy_cpu_environment} {line}")),
            "{line}"
        );
    }
    for estimate in ["classes", "size", "returns"] {
        let line = format!("delta-estimate {estimate} g.csr --sample-size 500");
        assert_eq!(
            directory.run_json_without_resources(&line),
            directory.run_json_without_resources(&format!("{legacy_cpu_environment} {line}")),
            "{line}"
        );
    }
}
