//! `delta-run --shard` and `delta-merge`.

use crate::test_directory::{TestDirectory, get_number};

#[test]
fn merges_shards_to_unsharded_result() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 30000 && delta-gen sbm h.csr --nodes 900 && delta-run h.csr --json > h.json");
    for flags in [
        "--reps 50",
        "--sample-size 3",
        "--fraction 1 --reps 2",
        "--reps 9 --against h.csr",
        "--against h.json",
    ] {
        let unsharded = directory.run_json_without_resources(&format!(
            "delta-run g.csr {flags} --trials whole.csv --report whole.html"
        ));
        let measured = (0..7).map(|shard| {
            get_number(
                &directory.run_json(&format!(
                    "delta-run g.csr {flags} --shard {shard}/7 --out {shard}.part"
                )),
                "/sampled_nodes",
            )
        });
        assert_eq!(
            measured.sum::<f64>(),
            get_number(unsharded.get("first").unwrap_or(&unsharded), "/sampled_nodes")
        );
        assert_eq!(
            directory.run_json_without_resources(
                "delta-merge {3,0,6,1,5,2,4}.part --trials merged.csv --report merged.html"
            ),
            unsharded,
            "{flags}"
        );
        assert!(
            directory.read_text("merged.csv") == directory.read_text("whole.csv")
                && directory.read_text("merged.html") == directory.read_text("whole.html"),
            "{flags}"
        );
    }
}

#[test]
fn balances_shards_by_cost() {
    let directory = TestDirectory::new();
    // Nodes 0 to 99 account for half of all arc endpoints.
    directory.write_file(
        "g.txt",
        (0..200_000)
            .map(|arc| format!("{} {}\n", arc / 2000, 100 + arc % 2000))
            .collect::<String>(),
    );
    directory.assert_succeeds("delta-convert g.txt g.csr");
    let node_counts = Vec::from_iter((0..4).map(|shard| {
        get_number(
            &directory.run_json(&format!("delta-run g.csr --fraction 1 --shard {shard}/4 --out p")),
            "/sampled_nodes",
        )
    }));
    // A hub costs as much as 19 other nodes, so equal counts show that the hubs are evenly
    // distributed.
    assert!(node_counts.iter().all(|count| (count - 525.0).abs() < 25.0), "{node_counts:?}");
}

#[test]
fn rejects_missing_duplicate_or_mismatched_parts() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen sbm g.csr --nodes 400 && delta-gen sbm h.csr --nodes 400 --seed 2",
    );
    directory
        .assert_succeeds("for i in 0 1 2; do delta-run g.csr --shard $i/3 --out $i.part; done");
    directory.assert_fails("delta-merge 0.part 2.part", 1, "missing: shard 1/3");
    directory.assert_fails(
        "delta-merge 0.part 1.part 2.part ./1.part",
        1,
        "./1.part: shard 1/3 is repeated",
    );
    let mismatched_runs = [
        ("h.csr", "another graph"),
        ("g.csr --seed 2", "--seed"),
        ("g.csr --reps 2", "--reps"),
        ("g.csr --alpha 0.1", "--alpha"),
        ("g.csr --neighbors in", "--neighbors"),
        ("g.csr --pairs 99", "--pairs"),
        ("g.csr --sample-size 9", "sample size"),
        ("g.csr --against h.csr", "--against"),
    ];
    for (run, expected_message) in mismatched_runs {
        directory.assert_succeeds(&format!("delta-run {run} --shard 1/3 --out other.part"));
        assert!(
            directory
                .assert_fails("delta-merge 0.part other.part 2.part", 1, expected_message)
                .contains("other.part")
        );
    }
    let valid_bytes = directory.read_bytes("1.part");
    for offset in (0..valid_bytes.len()).step_by(valid_bytes.len() / 40) {
        let mut flipped = valid_bytes.clone();
        flipped[offset] ^= 1;
        for bytes in [&flipped[..], &valid_bytes[..offset]] {
            directory.write_file("bad.part", bytes).assert_fails(
                "delta-merge 0.part bad.part 2.part",
                1,
                "bad.part",
            );
        }
    }
}
