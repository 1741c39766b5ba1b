//! Every table has the format that its extension specifies, and keeps names as text.

use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::test_directory::TestDirectory;

/// Commands that write a table to the path that is appended.
const TABLE_WRITERS: [&str; 7] = [
    "delta-info g.csr --edges",
    "delta-info g.csr --node-list",
    "delta-cluster g.csr",
    "delta-run g.csr --fraction 1 --densities",
    "delta-sample g.csr --fraction 1",
    "delta-gen rewire g.csr",
    "delta-run g.csr --reps 3 --trials",
];

/// Names as they are, and as a CSV or TSV reader sees them in an output.
const NAMES: [(&str, &str); 12] = [
    ("=1+1", "'=1+1"),
    ("'=1+1", "''=1+1"),
    ("''=1+1", "'''=1+1"),
    ("+1+1", "'+1+1"),
    ("-a-b", "'-a-b"),
    ("@SUM(A1)", "'@SUM(A1)"),
    ("'@a'", "''@a'"),
    ("@alice", "@alice"),
    ("-7", "-7"),
    ("'-7", "'-7"),
    ("'tis", "'tis"),
    ("'", "'"),
];

/// A directory whose `g.csr` is a ring of [`NAMES`], each in a class of its own name.
fn create_ring() -> TestDirectory {
    let names = NAMES.map(|(name, _)| name);
    let successors = names.iter().cycle().skip(1);
    let edges = names.iter().zip(successors).map(|(source, target)| format!("{source},{target}\n"));
    let nodes = names.map(|name| format!("{name},{name}\n")).concat();
    let directory = TestDirectory::new();
    directory
        .write_file("in.csv", format!("from,to\n{}", String::from_iter(edges)))
        .write_file("nodes.csv", format!("id,class\n{nodes}"))
        .assert_succeeds("delta-convert in.csv g.csr --nodes nodes.csv");
    directory
}

fn split_cells(table: &str) -> Vec<&str> {
    table.split([',', '\t', '\n']).map(|cell| cell.trim_matches('"')).collect()
}

#[test]
fn writes_every_table_in_format_of_its_extension() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr --cliques 2");
    for command in TABLE_WRITERS {
        for path in ["t.csv", "t.txt", "t.TSV", "t.csv.gz", "t.tsv.zst", "t.parquet"] {
            directory.assert_succeeds(&format!("{command} {path} --force"));
        }
        let csv = directory.read_text("t.csv");
        assert_eq!(directory.read_text("t.txt"), csv);
        assert_eq!(directory.read_text("t.TSV"), csv.replace(',', "\t"));
        assert_eq!(directory.assert_succeeds("gzip -dc t.csv.gz"), csv);
        let decoded = zstd::decode_all(&directory.read_bytes("t.tsv.zst")[..]).unwrap();
        assert_eq!(decoded, directory.read_bytes("t.TSV"));

        let reader =
            SerializedFileReader::try_from(directory.get_path("t.parquet").as_path()).unwrap();
        let metadata = reader.metadata().file_metadata();
        let columns = metadata.schema_descr().columns().iter().map(|column| column.name());
        assert_eq!(Vec::from_iter(columns).join(","), csv.lines().next().unwrap());
        assert_eq!(metadata.num_rows() as usize, csv.lines().count() - 1);
        for (row, line) in reader.into_iter().zip(csv.lines().skip(1)) {
            for ((_, field), expected) in row.unwrap().get_column_iter().zip(line.split(',')) {
                let actual = field.to_string().replace("null", "").replace('"', "");
                let is_same_number =
                    actual.parse::<f64>().is_ok_and(|value| Ok(value) == expected.parse());
                assert!(actual == expected || is_same_number, "{command}: {actual} in {line}");
            }
        }
    }
}

#[test]
fn another_formats_extension_is_an_error() {
    let directory = create_ring();
    let expected_files = directory.list_files();
    for command in TABLE_WRITERS {
        for extension in
            ["graphml", "json", "XLSX", "npz", "gml.gz", "parquet.gz", "csv.xz", "html"]
        {
            directory.assert_fails(
                &format!("{command} t.{extension} --force"),
                2,
                "cannot write a table",
            );
        }
    }
    for command in [
        "delta-run g.csr --report r.pdf",
        "delta-run g.csr --report r.html.gz",
        "delta-convert in.csv out.parquet",
    ] {
        directory.assert_fails(command, 2, "names another format");
    }
    assert_eq!(directory.list_files(), expected_files);
}

#[test]
fn formulas_are_escaped_unless_exact_csv_is_given() {
    let directory = create_ring();
    // Trials have no names.
    for command in &TABLE_WRITERS[..6] {
        directory.assert_succeeds(&format!(
            "rm -f t.*; {command} t.csv && {command} t.tsv && {command} t.txt --exact-csv"
        ));
        let [csv, tsv, exact] = ["t.csv", "t.tsv", "t.txt"].map(|path| directory.read_text(path));
        assert_eq!(split_cells(&csv), split_cells(&tsv));
        let expected = split_cells(&exact).into_iter().map(|cell| {
            NAMES.iter().find(|(name, _)| *name == cell).map_or(cell, |&(_, escaped)| escaped)
        });
        assert_eq!(split_cells(&csv), Vec::from_iter(expected), "{command}");
        assert!(NAMES.iter().all(|(name, _)| split_cells(&exact).contains(name)), "{command}");
    }
}

#[test]
fn restores_every_name_in_round_trip() {
    let directory = create_ring();
    assert_eq!(directory.run_json("delta-info g.csr")["nodes"], NAMES.len());
    for (extension, flag) in [("csv", ""), ("tsv.gz", ""), ("csv", "--exact-csv"), ("parquet", "")]
    {
        directory.assert_succeeds(&format!(
            "delta-info g.csr --edges e.{extension} --node-list n.{extension} {flag} && \
             delta-convert e.{extension} copy.csr --nodes n.{extension}"
        ));
        for option in ["--edges", "--node-list"] {
            let [actual, expected] = ["copy.csr", "g.csr"]
                .map(|graph| directory.assert_succeeds(&format!("delta-info {graph} {option} -")));
            assert_eq!(actual, expected, "{extension} {flag}");
        }
        let found = directory.run_json(&format!("delta-cluster g.csr c.{extension} {flag}"));
        let scored = directory.run_json(&format!("delta-cluster g.csr --labels c.{extension}"));
        let difference =
            found["modularity"].as_f64().unwrap() - scored["modularity"].as_f64().unwrap();
        assert!(difference.abs() < 1e-12, "{found} {scored}");
        assert!(!scored.to_string().contains("unknown-nodes"), "{scored}");
    }
}
