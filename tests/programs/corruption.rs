//! A corrupt file produces an error and no result.

use clusterability::{Error, Graph};

use crate::csr_bytes::CsrBytes;
use crate::test_directory::{TestDirectory, create_job};

#[test]
fn detects_every_flipped_bit() {
    let (directory, job, valid_file) =
        (TestDirectory::new(), create_job(), include_bytes!("../data/version-1.csr"));
    for bit in 0..8 * valid_file.len() {
        let mut bytes = valid_file.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let result = Graph::open(directory.write_file("g.csr", bytes).get_path("g.csr"))
            .and_then(|graph| graph.verify(&job));
        assert!(
            matches!(result, Err(Error::Damaged { .. } | Error::Input { .. })),
            "bit {bit}: {result:?}"
        );
    }
}

#[test]
fn rejects_corruption_in_any_used_section() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen web sound.csr --nodes 100000");
    let valid_file = CsrBytes(directory.read_bytes("sound.csr"));
    for slot in [0, 1, 2, 3, 5, 6] {
        let (mut bytes, section) = (valid_file.0.clone(), valid_file.get_section_range(slot));
        bytes[section.start + section.len() / 2] ^= 1;
        directory.write_file("g.csr", bytes);
        for flags in ["--fraction 1", "--fraction 1 --memory 22M"] {
            directory.assert_fails(&format!("delta-run g.csr {flags}"), 1, "g.csr is corrupt");
        }
    }
}

#[test]
fn verifies_block_checksum_on_first_access() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr");
    let mut file = CsrBytes(directory.read_bytes("g.csr"));
    let last_arc = file.get_section_range(1).end - 1;
    file.0[last_arc] ^= 0x80;
    let graph = Graph::open(directory.write_file("g.csr", file.0).get_path("g.csr")).unwrap();
    let map = graph.map().unwrap();
    assert_eq!(map.successors(2).unwrap().len(), 49);
    assert!(map.successors(6998).unwrap_err().to_string().contains("checksum"));
}

#[test]
fn rejects_truncated_foreign_or_newer_file() {
    let (directory, valid_file) = (TestDirectory::new(), include_bytes!("../data/version-1.csr"));
    let newer = [&valid_file[..8], &[3], &valid_file[9..]].concat();
    let cases: [(&[u8], &str); 6] = [
        (&valid_file[..valid_file.len() - 1], "truncated"),
        (&valid_file[..100], "truncated"),
        (&[valid_file, &b"x"[..]].concat(), "extra bytes"),
        (b"", "not a .csr file"),
        (b"1 2\n2 3\n", "not a .csr file"),
        (&newer, "version 3, newer"),
    ];
    for (bytes, expected_message) in cases {
        for program in ["delta-run", "delta-info"] {
            assert!(
                directory
                    .write_file("g.csr", bytes)
                    .assert_fails(&format!("{program} g.csr"), 1, expected_message)
                    .contains("g.csr")
            );
        }
    }
}
