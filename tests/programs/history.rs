//! `--history`, its alerts and `--fail-on`.

use serde_json::{Value, json};

use crate::test_directory::TestDirectory;

/// Creates a directory with `good.txt`, a directed block-model graph, and `half.txt`, its first
/// half.
fn create_history_fixture() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen sbm g.csr --nodes 600 --min-block 15 --max-block 25 --p-in 0.4 --p-out 0.002 \
               && delta-info g.csr --edges all.csv && tail -n +2 all.csv | tr , ' ' > good.txt \
               && head -n $(($(wc -l < good.txt) / 2)) good.txt > half.txt",
    );
    directory
}

fn read_history_entries(directory: &TestDirectory) -> Vec<Value> {
    directory.read_text("h").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn get_alert_codes(result: &Value) -> Vec<&str> {
    let alerts = result["alerts"].as_array().unwrap();
    alerts.iter().map(|alert| alert["code"].as_str().unwrap()).collect()
}

fn record_run(directory: &TestDirectory, day: u32, graph: &str) -> Value {
    directory.run_json(&format!("delta-run {graph} --history h --date 2030-01-{day:02}"))
}

#[test]
fn alerts_on_each_corrupt_run_but_not_after_repair() {
    let directory = create_history_fixture();
    let first = record_run(&directory, 1, "good.txt");
    assert_eq!(read_history_entries(&directory), std::slice::from_ref(&first));
    assert!(first["baseline"].is_null() && first["comparison"].is_null());
    let corruptions = [
        ("cat half.txt", "size-jumped"),
        ("awk '{print $2, $1}' good.txt", "degrees-flipped"),
        ("awk '{print $1 + 1, $2 + 1}' good.txt", "nodes-replaced"),
        ("awk '{print \"n\" $1, \"n\" $2}' good.txt", "nodes-replaced"),
        ("awk '$1 < $2 {print $1, $2; print $2, $1}' good.txt", "direction-changed"),
    ];
    for (day, (command, code)) in (2..).step_by(3).zip(corruptions) {
        directory.assert_succeeds(&format!("{command} > bad.txt"));
        for broken in
            [record_run(&directory, day, "bad.txt"), record_run(&directory, day + 1, "bad.txt")]
        {
            assert_eq!(get_alert_codes(&broken)[0], code, "{command}");
            assert_eq!(broken["comparison"]["verdict"], "untestable");
        }
        assert_eq!(record_run(&directory, day + 2, "good.txt")["alerts"], json!([]), "{command}");
    }
    let keys = |line: &Value| Vec::from_iter(line.as_object().unwrap().keys().cloned());
    assert!(read_history_entries(&directory).iter().all(|line| keys(line) == keys(&first)));
}

#[test]
fn exits_with_3_after_writing_outputs_and_on_retry() {
    let directory = create_history_fixture();
    record_run(&directory, 1, "good.txt");
    let job = "delta-run half.txt --history h --date 2030-01-02 --report r.html";
    for _ in 0..2 {
        let output =
            directory.run_command(&format!("rm -f r.html; {job} --fail-on change --quiet"));
        assert_eq!(output.code, Some(3), "{output:?}");
        assert!(output.stdout.starts_with("Alert: the graph's size has jumped (2030-01-02)"));
        assert!(output.stderr.starts_with("alert: half.txt: The number of arcs fell by 50%"));
        let page = directory.read_text("r.html");
        assert!(
            ["Trend", "2030-01-01", "class=\"alerted\""].iter().all(|part| page.contains(part))
        );
        assert_eq!(read_history_entries(&directory).len(), 2);
    }
    directory.assert_succeeds(job);

    directory.assert_succeeds(&format!(
        "{job} --accept --fail-on change && {job} --accept && {job} --fail-on change"
    ));
    assert_eq!(read_history_entries(&directory).len(), 3);
    assert_eq!(record_run(&directory, 3, "half.txt")["alerts"], json!([]));
    assert_eq!(get_alert_codes(&record_run(&directory, 4, "good.txt"))[0], "size-jumped");
}

#[test]
fn fails_on_weak_with_or_without_history() {
    let directory = create_history_fixture();
    directory
        .assert_succeeds("delta-gen rewire g.csr random.csr && delta-run g.csr --fail-on weak");
    for flags in ["", "--history h", "g.csr"] {
        assert_eq!(
            directory.run_command(&format!("delta-run random.csr {flags} --fail-on weak")).code,
            Some(3)
        );
    }
    assert_eq!(get_alert_codes(&directory.run_json("delta-run g.csr --history h")).len(), 1);
    directory.assert_fails("delta-run g.csr --fail-on change", 2, "needs --history");
    directory.assert_fails("delta-run g.csr --fail-on weak --pairs 0", 2, "--pairs 0");
}

#[test]
fn compares_backfilled_run_by_date_without_changing_baseline() {
    let directory = create_history_fixture();
    record_run(&directory, 10, "good.txt");
    assert!(record_run(&directory, 5, "half.txt")["baseline"].is_null());
    let next = record_run(&directory, 11, "good.txt");
    assert_eq!((&next["alerts"], &next["baseline"]["runs"]), (&json!([]), &json!(1)));
    assert_eq!(next["comparison"]["previous_date"], "2030-01-10");
    directory.assert_fails("delta-run good.txt --history h --date 2030-02-30", 2, "a date such as");
}

#[test]
fn appends_complete_lines_from_concurrent_jobs() {
    let directory = create_history_fixture();
    directory.assert_succeeds("for i in {1..12}; do delta-run g.csr --history h --date 2030-01-0$((i % 4 + 1)) & done; wait");
    let mut dates = Vec::from_iter(
        read_history_entries(&directory).iter().map(|line| line["date"].to_string()),
    );
    dates.sort();
    assert_eq!(dates, [1, 2, 3, 4].map(|day| format!("\"2030-01-0{day}\"")));
}

#[test]
fn records_same_entry_for_merged_and_unsharded_runs() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.csr --nodes 20000");
    directory.assert_succeeds(
        "for i in 0 1 2 3; do delta-run g.csr --pairs 50 --shard $i/4 --out $i.part; done",
    );
    assert_eq!(
        directory.run_json_without_resources("delta-merge *.part --history h --date 2030-01-01"),
        directory.run_json_without_resources(
            "delta-run g.csr --reps 1 --pairs 50 --history whole --date 2030-01-01"
        )
    );
}

#[test]
fn separates_history_entries_by_source() {
    let directory = create_history_fixture();
    directory.assert_succeeds(
        "delta-run good.txt half.txt --history h --date 2030-01-01 && cp good.txt half.txt",
    );
    let output = directory
        .run_command("delta-run good.txt half.txt --history h --date 2030-01-02 --fail-on change");
    assert!(output.code == Some(3) && output.stderr.contains("alert: half.txt"), "{output:?}");
    assert!(!output.stderr.contains("alert: good.txt"));
    assert_eq!(record_run(&directory, 3, "g.csr --source good.txt")["baseline"]["runs"], 2);
    assert_eq!(
        record_run(&directory, 3, "g.csr")["note_codes"].as_array().unwrap().last().unwrap(),
        "other-sources"
    );
}

/// Both fixtures contain three nightly runs on a ring of 600, 606 and then, erroneously, 300 nodes.
#[test]
fn appends_to_release_0_1_histories() {
    let histories = [
        (&include_bytes!("../data/history-0.1-cron.jsonl")[..], ""),
        (include_bytes!("../data/history-0.1-slurm.jsonl"), "--source edges.csv"),
    ];
    let ring = |nodes: u32| -> String {
        let arcs = (0..3 * nodes).map(|arc| (arc / 3, (arc / 3 + 1 + arc % 3) % nodes));
        arcs.map(|(source, target)| format!("{source} {target}\n")).collect()
    };
    for (history_bytes, source) in histories {
        let directory = TestDirectory::new();
        directory
            .write_file("h", history_bytes)
            .write_file("broken.txt", ring(300))
            .write_file("edges.csv", ring(612));
        assert!(directory.run_json("delta-run edges.csv --against h")["second"].is_object());
        let broken = record_run(&directory, 1, &format!("broken.txt {source}"));
        assert_eq!(broken["alerts"][0]["baseline"], 3 * 606);
        let repaired = record_run(&directory, 2, &format!("edges.csv {source} --report r.html"));
        assert_eq!((&repaired["alerts"], &repaired["baseline"]["runs"]), (&json!([]), &json!(2)));
        assert!(directory.read_bytes("h").starts_with(history_bytes));
        assert!(
            directory
                .assert_succeeds("delta-run edges.csv --against h")
                .contains("edges.csv (2030-01-02)")
        );
    }
}

#[test]
fn rejects_invalid_history_without_modifying_it() {
    let directory = create_history_fixture();
    record_run(&directory, 1, "good.txt");
    let line = directory.read_text("h");
    let utf16 = format!("\u{feff}{line}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = [
        (format!("{line}{}\n{line}", &line[..99]).into_bytes(), "not valid JSON"),
        (b"{\"nodes\": [1, 2".to_vec(), "not valid JSON"),
        (directory.read_bytes("half.txt"), "not the JSON of delta-run"),
        (utf16, "UTF-16"),
    ];
    for (bytes, expected_message) in files {
        directory.write_file("bad", &bytes).assert_fails(
            "delta-run good.txt --history bad",
            1,
            expected_message,
        );
        assert_eq!(directory.read_bytes("bad"), bytes);
    }
    directory.assert_fails("delta-run good.txt --history good.txt", 1, "is an input");
    directory.assert_fails("delta-run good.txt --history h --report h", 2, "two outputs");
    directory.assert_fails("delta-run good.txt --history -", 2, "standard output");
    directory.assert_fails("delta-run missing.txt --history new", 1, "missing.txt");
    assert!(!directory.get_path("new").exists());

    for saved in [line.trim_end().to_owned(), format!("\u{feff}{}\r\n\r\n", line.trim_end())] {
        directory.write_file("h", saved);
        assert_eq!(record_run(&directory, 2, "good.txt")["baseline"]["runs"], 1);
        assert_eq!(record_run(&directory, 3, "good.txt")["baseline"]["runs"], 2);
    }
}

#[test]
fn continues_series_for_equivalent_paths() {
    let directory = create_history_fixture();
    directory.assert_succeeds(
        "mkdir data && cp good.txt data/a.txt && ln -s data link && ln -s data/a.txt alias.txt",
    );
    let flags = "--pairs 0 --reps 1 --fail-on change";
    directory.assert_succeeds(&format!(
        "delta-run data/a.txt good.txt --history h --date 2030-01-01 {flags}"
    ));
    directory.assert_succeeds("cp half.txt data/a.txt");
    let with_path = directory.read_text("h");
    let mut without_path = read_history_entries(&directory);
    for line in &mut without_path {
        line.as_object_mut().unwrap().remove("source_path").unwrap();
    }
    let without_path = String::from_iter(without_path.iter().map(|line| format!("{line}\n")));
    // Release 0.2 stored no `source_path`.
    for history in [with_path, without_path] {
        for command in [
            "delta-run ./data//a.txt ./good.txt --history h",
            "delta-run $PWD/data/a.txt $PWD/good.txt --history h",
            "delta-run data/../link/a.txt good.txt --history h",
            "delta-run alias.txt good.txt --history h",
            "cd data; delta-run a.txt ../good.txt --history ../h",
            "delta-run half.txt --source link/a.txt --history h",
            "delta-run ./data/a.txt --history h",
        ] {
            let output = directory
                .write_file("h", &history)
                .run_command(&format!("{command} --date 2030-01-02 {flags}"));
            assert_eq!(output.code, Some(3), "{command}: {output:?}");
            let line = &read_history_entries(&directory)[2];
            assert_eq!(
                (&line["source"], get_alert_codes(line)),
                (&json!("data/a.txt"), vec!["size-jumped"])
            );
        }
    }
}

#[test]
fn separates_series_by_path_and_follows_retargeted_symlink() {
    let directory = create_history_fixture();
    let flags = "--history h --pairs 0 --reps 1";
    directory.assert_succeeds(&format!(
        "ln -s good.txt latest && delta-run latest g.csr {flags} --date 2030-01-01"
    ));
    directory.assert_succeeds("ln -sf half.txt latest && mkdir other && cp g.csr other");
    directory
        .assert_succeeds(&format!("delta-run $PWD/latest other/g.csr {flags} --date 2030-01-02"));
    let lines = read_history_entries(&directory);
    assert_eq!(get_alert_codes(&lines[2]), ["size-jumped"]);
    assert!(lines[3]["baseline"].is_null());
}

#[test]
fn sets_baseline_from_last_accept_of_date() {
    let directory = create_history_fixture();
    for graph in ["good.txt", "half.txt", "good.txt", "good.txt"] {
        record_run(&directory, 1, &format!("{graph} --accept"));
    }
    assert_eq!(read_history_entries(&directory).len(), 3);
    assert_eq!(record_run(&directory, 2, "good.txt")["alerts"], json!([]));
    record_run(&directory, 2, "half.txt --accept");
    assert_eq!(get_alert_codes(&record_run(&directory, 2, "good.txt"))[0], "size-jumped");
}

#[test]
fn replaces_torn_last_line_and_preserves_previous_lines() {
    let directory = create_history_fixture();
    record_run(&directory, 1, "good.txt");
    let line = directory.read_text("h");
    for tail in [&line[..1500], &format!("{}\n", &line[..99]), &"\0".repeat(4096)] {
        for earlier in [&line[..], ""] {
            directory.write_file("h", format!("{earlier}{tail}"));
            let result = record_run(&directory, 2, "good.txt");
            assert!(result["note_codes"].as_array().unwrap().contains(&json!("torn-line")));
            assert_eq!(result["baseline"].is_null(), earlier.is_empty());
            assert!(directory.read_text("h").starts_with(earlier));
            assert_eq!(read_history_entries(&directory).len(), earlier.lines().count() + 1);
        }
    }
    directory.write_file("h", format!("{line}{}", &line[..1500]));
    assert_eq!(
        directory.run_json("delta-run good.txt --against h")["second"]["date"],
        "2030-01-01"
    );
}

#[test]
fn alerts_on_stale_export_until_accepted() {
    let directory = create_history_fixture();
    for day in 1..=4 {
        directory.assert_succeeds(&format!("tail -n +{day} good.txt > export.txt"));
        assert_eq!(record_run(&directory, day, "export.txt")["alerts"], json!([]));
    }
    assert_eq!(record_run(&directory, 4, "export.txt --seed 2")["alerts"], json!([]));
    for day in [5, 6] {
        assert_eq!(
            get_alert_codes(&record_run(&directory, day, "export.txt")),
            ["graph-unchanged"]
        );
    }
    record_run(&directory, 6, "export.txt --accept");
    assert_eq!(record_run(&directory, 7, "export.txt")["alerts"], json!([]));
}

#[test]
fn size_tolerance_replaces_the_learned_one() {
    let directory = create_history_fixture();
    record_run(&directory, 1, "good.txt");
    let has_size_alert = |flags: &str| {
        get_alert_codes(&record_run(&directory, 2, &format!("half.txt {flags}")))
            .contains(&"size-jumped")
    };
    assert!(has_size_alert("") && has_size_alert("--size-tolerance 0.4"));
    assert!(!has_size_alert("--size-tolerance 0.6"));
    directory.assert_fails("delta-run good.txt --history h --size-tolerance=-1", 2, "at least 0");
}

/// As a graph of each day's sales: other edges every night, in numbers that vary widely.
#[test]
fn stops_alerting_on_series_of_independent_graphs() {
    let directory = TestDirectory::new();
    for (day, node_count) in (1..).zip([900, 500, 1400, 700, 1100, 450, 1600, 800, 600, 1200]) {
        directory.assert_succeeds(&format!(
            "delta-gen er g.csr --nodes {node_count} --mean-degree 8 --seed {day}"
        ));
        let result = record_run(&directory, day, "g.csr");
        assert_eq!(
            get_alert_codes(&result).is_empty(),
            !(2..=4).contains(&day),
            "day {day}: {result}"
        );
    }
}

#[test]
fn ids_that_stay_shifted_from_the_second_night_keep_alerting() {
    let directory = create_history_fixture();
    record_run(&directory, 1, "good.txt");
    directory.assert_succeeds("awk '{print $1 + 1, $2 + 1}' good.txt > shifted.txt");
    for day in 2..8 {
        assert_eq!(
            get_alert_codes(&record_run(&directory, day, "shifted.txt")),
            ["nodes-replaced"],
            "day {day}"
        );
    }
}
