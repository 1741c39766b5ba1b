//! Partitioned directories, data lake tables, and inputs that change while they are read.

use crate::edge_list_input::format_arcs;
use crate::test_directory::TestDirectory;

#[test]
fn reads_partition_columns_from_directory_names() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("mkdir -p t/day=2024-01-0{1,2}/src={1,a%20b}");
    directory.write_file("t/day=2024-01-01/src=1/0.csv", "dst,weight\n2,7\n3,9\n");
    directory.write_file("t/day=2024-01-02/src=a%20b/0.csv", "dst\nc\n");
    directory.assert_succeeds("delta-convert t g.csr");
    assert_eq!(format_arcs(&directory, "g.csr"), "1>2 1>3 a b>c");
    directory.assert_succeeds("delta-convert t g.csr --where 'day>2024-01-01'");
    assert_eq!(format_arcs(&directory, "g.csr"), "a b>c");

    directory.assert_succeeds("mkdir -p u/who=1");
    directory.write_file("u/who=1/0.csv", "whom,weight\n2,7\n3,9\n").assert_fails(
        "delta-convert u g.csr",
        1,
        "3 who (1)",
    );
    directory.assert_succeeds("delta-convert u g.csr --columns who,whom");
    assert_eq!(format_arcs(&directory, "g.csr"), "1>2 1>3");
}

#[test]
fn rejects_directory_with_mixed_schemas() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("mkdir t");
    directory
        .write_file("t/a.csv", "source,target\n1,2\n")
        .write_file("t/b.csv", "target,source,weight\n3,2,5\n");
    directory.assert_succeeds("delta-convert t g.csr");
    assert_eq!(format_arcs(&directory, "g.csr"), "1>2 2>3");
    directory.write_file("t/nodes.csv", "id,age\n1,40\n2,50\n").assert_fails(
        "delta-convert t g.csr",
        1,
        "not one table",
    );
}

#[test]
fn applies_large_file_inference_to_small_file() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("mkdir t");
    let rows = String::from_iter((0..30).map(|row| format!("t{row},n{},n{}\n", row % 7, row % 9)));
    directory
        .write_file("t/a.csv", "t99,x,y\n")
        .write_file("t/b.csv", rows)
        .assert_succeeds("delta-convert t g.csr");
    assert!(format_arcs(&directory, "g.csr").ends_with(" x>y"));
}

#[test]
fn reads_live_delta_lake_rows_or_rejects_table() {
    let directory = TestDirectory::new();
    let commit = |version: u32| format!("t/_delta_log/{version:020}.json");
    directory.assert_succeeds("mkdir -p t/_delta_log t/k=1 t/k=2");
    directory
        .write_file("t/k=1/old", "1,2\n")
        .write_file("t/k=1/new part", "2,3\n")
        .write_file("t/k=2/other", "3,4\n");
    directory.write_file(
        &commit(0),
        "{\"add\":{\"path\":\"k=1/old\"}}\n{\"add\":{\"path\":\"k=2/other\"}}\n",
    );
    directory.write_file(
        &commit(1),
        "{\"add\":{\"path\":\"k=1/new%20part\"}}\n{\"remove\":{\"path\":\"k=1/old\"}}\n",
    );
    for (input, arcs) in [("t", "2>3 3>4"), ("t/k=1", "2>3")] {
        directory.assert_succeeds(&format!("delta-convert {input} g.csr --columns 1,2"));
        assert_eq!(format_arcs(&directory, "g.csr"), arcs);
    }
    let unsupported_actions = [
        (r#"{"add":{"path":"k=2/other","deletionVector":{"cardinality":1}}}"#, "deletion vectors"),
        (r#"{"metaData":{"configuration":{"delta.columnMapping.mode":"name"}}}"#, "other names"),
        (r#"{"protocol":{"readerFeatures":["later"]}}"#, "the feature later"),
        (r#"{"add":{"path":"../elsewhere"}}"#, "outside its directory"),
    ];
    for (action, expected_message) in unsupported_actions {
        directory.write_file(&commit(2), action).assert_fails(
            "delta-convert t g.csr",
            1,
            expected_message,
        );
    }
    directory.assert_fails(&format!("rm {}; delta-convert t g.csr", commit(0)), 1, "first commit");
    directory.assert_succeeds(
        "mkdir -p i/data i/metadata h/.hoodie && touch i/metadata/v1.metadata.json",
    );
    for (input, name) in [("i", "Iceberg"), ("i/data", "Iceberg"), ("h", "Hudi")] {
        directory.assert_fails(&format!("delta-convert {input} g.csr"), 1, name);
    }
}

#[test]
fn writes_no_output_if_input_changes_during_read() {
    let directory = TestDirectory::new();
    let changes = [
        ("echo 3 4 >> t/a.txt", "t/a.txt: it grew"),
        (": > t/a.txt", "t/a.txt: it was truncated"),
        ("echo 3 4 > t/b.txt", "t: it gained or lost a part"),
        ("echo 2 >> nodes.txt", "nodes.txt: it grew"),
    ];
    for (change, expected_message) in changes {
        directory.assert_succeeds("rm -rf t gate && mkdir t && mkfifo gate");
        directory.write_file("t/a.txt", "1 2\n2 3\n").write_file("nodes.txt", "1\n");
        // The FIFO opens when the conversion reaches it, and blocks the conversion until `change`
        // has run.
        let line = format!(
            "{{ {change}; echo 5 6; }} > gate & delta-convert t gate g.csr --nodes nodes.txt"
        );
        directory.assert_fails(&line, 1, expected_message);
        assert_eq!(directory.list_files(), ["gate", "nodes.txt", "t"]);
    }
    directory.assert_succeeds("delta-convert t g.csr");
}
