//! The `.csr` format against its specification and its released version.

use clusterability::{Graph, NoteCode};

use crate::csr_bytes::CsrBytes;
use crate::test_directory::{TestDirectory, get_number};

const DATA_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");

/// Never regenerate this fixture: every release must be able to open it.
#[test]
fn reads_all_of_version_1_file() {
    let directory = TestDirectory::new();
    directory.write_file("old.csr", include_bytes!("../data/version-1.csr"));
    let info =
        directory.run_json("delta-info old.csr --verify --edges edges.csv --node-list nodes.csv");
    let counts =
        ["/format_version", "/nodes", "/arcs", "/self_loops_dropped", "/duplicates_dropped"]
            .map(|key| get_number(&info, key));
    assert_eq!(counts, [1.0, 7.0, 9.0, 1.0, 1.0]);
    assert_eq!(
        directory.read_text("edges.csv"),
        "source,target\n1,2\n2,1\n2,3\n3,1\n3,10\n10,ada\nada,1\nada,\"b,c\"\n\"b,c\",10\n"
    );
    assert_eq!(
        directory.read_text("nodes.csv"),
        "id,class\n1,red\n2,red\n3,blue\n10,\nada,blue\n\"b,c\",\nlonely,red\n"
    );

    directory.assert_succeeds(&format!("mkdir new && delta-convert '{DATA_DIRECTORY}/version-1.txt' new/old.csr --nodes '{DATA_DIRECTORY}/version-1.nodes.txt'"));
    let outcome = directory.run_json_without_resources("delta-run old.csr");
    let mut reconverted = directory.run_json_without_resources("cd new && delta-run old.csr");
    // Only the new file stores its conversion's warnings.
    for key in ["notes", "note_codes"] {
        reconverted[key] = outcome[key].clone();
    }
    assert_eq!(outcome, reconverted);
    assert!((get_number(&outcome, "/mean_local_density") - 2.0 / 7.0 + 1.0 / 42.0).abs() < 1e-15);
}

/// Never regenerate this fixture either. Version 2 is the first to support bipartite graphs.
#[test]
fn reads_all_of_version_2_file() {
    let directory = TestDirectory::new();
    directory.write_file("old.csr", include_bytes!("../data/version-2.csr"));
    let info =
        directory.run_json("delta-info old.csr --verify --edges edges.csv --node-list nodes.csv");
    let counts = ["/format_version", "/sides/0", "/sides/1", "/duplicates_dropped"];
    assert_eq!(counts.map(|key| get_number(&info, key)), [2.0, 3.0, 5.0, 1.0]);
    assert_eq!(
        directory.read_text("edges.csv"),
        ":START_ID(first),:END_ID(second)\n1,1\n1,7\n30,\"b,c\"\nada,1\nada,ada\n"
    );
    assert_eq!(
        directory.read_text("nodes.csv"),
        "id,side,class\n1,1,fan\n30,1,\nada,1,\n1,2,epic\n7,2,\nada,2,\n\"b,c\",2,\nlonely,2,epic\n"
    );
    assert_eq!(
        read_note_codes(&directory, "old.csr"),
        [NoteCode::StrayNames, NoteCode::UnlistedNodes]
    );
    let reconverted = directory.run_json(&format!("delta-info '{DATA_DIRECTORY}/version-2.txt' --header --bipartite --nodes '{DATA_DIRECTORY}/version-2.nodes.txt'"));
    assert_eq!(reconverted["fingerprint"], info["fingerprint"]);
}

fn read_note_codes(directory: &TestDirectory, name: &str) -> Vec<NoteCode> {
    Graph::open(directory.get_path(name))
        .unwrap()
        .notes()
        .unwrap()
        .iter()
        .map(|note| note.code)
        .collect()
}

#[test]
fn stores_conversion_warnings_in_file() {
    let directory = TestDirectory::new();
    let cases: [(&str, &str, &[NoteCode]); 4] = [
        ("1 2\n2 3\n", "", &[NoteCode::NoReverseArcs]),
        ("1 2\n2 3\n", "--directed", &[]),
        ("1 8\n2 8\n2 9\n", "", &[]),
        (
            "who whom\na b\nb NA\n",
            "",
            &[NoteCode::PossibleHeader, NoteCode::MissingValueAsNode, NoteCode::NoReverseArcs],
        ),
    ];
    for (text, flags, codes) in cases {
        let conversion = directory
            .write_file("in.txt", text)
            .run_json(&format!("delta-convert in.txt g.csr {flags}"));
        assert_eq!(read_note_codes(&directory, "g.csr"), codes, "{text} {flags}");
        assert_eq!(conversion["format_version"], 1);
        directory.assert_succeeds("delta-info g.csr --verify");
    }
    // Without the section, as release 0.1 wrote the file, one warning is still derived from the
    // counts.
    let mut file = CsrBytes(directory.read_bytes("g.csr"));
    file.remove_section(14);
    assert_eq!(
        read_note_codes(directory.write_file("old.csr", file.0), "old.csr"),
        [NoteCode::NoReverseArcs]
    );
}

#[test]
fn matches_independent_reader_on_arcs_and_checksums() {
    let directory = TestDirectory::new();
    let arcs =
        Vec::from_iter((0..5000).map(|node| [(node * 7).to_string(), format!("n{}", node % 900)]));
    directory
        .write_file("in.txt", arcs.iter().map(|arc| arc.join(" ") + "\n").collect::<String>())
        .assert_succeeds("delta-convert in.txt g.csr");
    let mut file = CsrBytes(directory.read_bytes("g.csr"));
    assert_eq!(
        file.read_arcs(),
        Vec::from_iter(arcs.into_iter().map(|arc| arc.map(String::into_bytes)))
    );
    file.update_checksums(file.get_sections_end());
    assert!(file.0 == directory.read_bytes("g.csr"));
}

#[test]
fn writes_same_file_for_any_row_order() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web g.txt --nodes 30000 && delta-convert g.txt a.csr");
    directory.assert_succeeds(
        "tail -n +2 g.txt | sort -t, -k2 | tr , ' ' | delta-convert - b.csr --threads 7",
    );
    assert!(directory.read_bytes("a.csr") == directory.read_bytes("b.csr"));
}

#[test]
fn reads_offsets_above_32_bits_mapped_and_streaming() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web small.csr --nodes 70000 --links 6");
    CsrBytes(directory.read_bytes("small.csr"))
        .write_with_holes(&directory.get_path("huge.csr"), 1 << 32);
    let [small, huge] =
        ["small.csr", "huge.csr"].map(|name| Graph::open(directory.get_path(name)).unwrap());
    assert_eq!(huge.arcs(), small.arcs() + (1 << 32));
    let [small, huge] = [&small, &huge].map(|graph| graph.map().unwrap());
    for node in [0, 1234, 69_999] {
        assert_eq!(huge.successors(node).unwrap(), small.successors(node).unwrap());
        assert_eq!(huge.predecessors(node).unwrap(), small.predecessors(node).unwrap());
    }
    directory.assert_succeeds("delta-run small.csr --sample-size 3 --densities small.csv");
    for (memory, path) in [("1T", "mapped"), ("64M", "streaming")] {
        let outcome = directory.run_json(&format!(
            "delta-run huge.csr --sample-size 3 --pairs 0 --densities huge.csv --memory {memory}"
        ));
        assert_eq!(outcome["resources"]["path"], path);
        assert!(get_number(&outcome, "/resources/bytes_read") < 1e7);
        assert_eq!(directory.read_text("huge.csv"), directory.read_text("small.csv"));
    }
}
