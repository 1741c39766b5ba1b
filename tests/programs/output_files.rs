//! Outputs are written atomically, never replace an input, and escape user-provided text.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use clusterability::Graph;

use crate::test_directory::TestDirectory;

#[test]
fn never_overwrites_inputs_or_foreign_files() {
    let directory = TestDirectory::new();
    directory
        .write_file("part1.txt", "1 2\n")
        .write_file("part2.txt", "2 3\n")
        .assert_succeeds("delta-convert part1.txt g.csr && ln -s g.csr link && ln part1.txt hard");
    let before = directory.read_bytes("g.csr");
    directory.assert_fails("delta-convert part*.txt", 1, "part2.txt exists and is not a .csr file");
    for line in [
        "delta-run g.csr --trials link",
        "delta-info link --edges g.csr",
        "delta-gen rewire g.csr ./g.csr",
        "delta-run part1.txt --densities hard",
        "delta-run - --report part1.txt < part1.txt",
    ] {
        directory.assert_fails(line, 1, "is an input");
    }
    directory.assert_fails("delta-run g.csr --trials t.csv --densities ./t.csv", 2, "two outputs");
    assert_eq!(
        [directory.read_text("part1.txt"), directory.read_text("part2.txt")],
        ["1 2\n", "2 3\n"]
    );
    assert!(directory.read_bytes("g.csr") == before);
}

#[test]
fn keeps_previous_output_on_full_disk() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen caveman g.csr && delta-gen web big.txt --nodes 50000 && echo old > d.csv",
    );
    let (before, files) = (directory.read_bytes("g.csr"), directory.list_files());
    for line in [
        "delta-convert big.txt g.csr",
        "delta-convert big.txt g.csr --memory 26M",
        "delta-run g.csr --fraction 1 --densities d.csv --force",
        "delta-info g.csr --edges d.csv --force",
    ] {
        directory.assert_fails(&format!("ulimit -f 100; {line}"), 1, "File too large");
        assert!(
            directory.read_bytes("g.csr") == before
                && directory.read_text("d.csv") == "old\n"
                && directory.list_files() == files,
            "{line}"
        );
    }
}

#[test]
fn writes_edge_and_node_lists_atomically() {
    let directory = TestDirectory::new();
    directory.write_file("e.csv", "old").assert_succeeds("delta-gen caveman g.csr");
    directory.assert_fails(
        "delta-info g.csr --edges e.csv --node-list gone/n.csv --force",
        1,
        "gone/n.csv",
    );
    assert_eq!(directory.read_text("e.csv"), "old");
}

#[test]
fn keeps_previous_output_and_removes_spill_files_on_signal() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr && mkdir spill");
    let (before, rows) = (directory.read_bytes("g.csr"), "1 2\n3 4\n".repeat(2 << 20));
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGABRT, libc::SIGKILL] {
        let mut child = directory
            .build_command("ulimit -c 0; exec delta-convert - g.csr --memory 26M --temp-dir spill")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        // After reading these rows the program has spilled to disk, and blocks on standard input.
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(rows.as_bytes()).unwrap();
        assert_eq!(directory.list_files().len(), 3);
        directory.assert_succeeds(&format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(
            directory.read_bytes("g.csr") == before
                && directory.assert_succeeds("ls -A spill").is_empty()
        );
        assert!(signal == libc::SIGKILL || directory.list_files() == ["g.csr", "spill"]);
    }
}

#[test]
fn preserves_open_graph_and_file_mode_on_overwrite() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("umask 022; delta-gen caveman g.csr");
    let mode = || directory.get_path("g.csr").metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(), 0o644);
    let graph = Graph::open(directory.get_path("g.csr")).unwrap();
    let map = graph.map().unwrap();
    directory.assert_succeeds("chmod 600 g.csr; echo 1 2 | delta-convert - g.csr");
    assert_eq!((map.successors(6998).unwrap().len(), mode()), (49, 0o600));
}

#[test]
fn exits_silently_on_closed_pipe() {
    let directory = TestDirectory::new();
    let output = directory.run_command("delta-gen caveman - --quiet | head -1");
    assert_eq!(
        (output.code, &output.stdout[..], &output.stderr[..]),
        (Some(0), "source,target\n", "")
    );
}

#[test]
fn completes_other_outputs_on_closed_pipe() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr --cliques 1000");
    for line in [
        "delta-run g.csr --fraction 1 --densities - --report other",
        "delta-run g.csr --reps 5000 --trials /dev/stdout --report other",
        "delta-info g.csr --edges - --node-list other",
    ] {
        directory.write_file("other", "old").assert_succeeds(&format!("{line} --force | head -1"));
        assert!(directory.read_bytes("other").len() > 1000, "{line}");
    }
}

#[test]
fn writes_to_open_descriptor_without_replacing_it() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr && ln -s /dev/stderr link");
    let trials = directory.assert_succeeds("delta-run g.csr --trials - --quiet");
    for (output, descriptor) in
        [("/dev/stderr", 2), ("/dev/fd/1", 1), ("/dev/fd/7", 7), ("link", 2), ("log", 2)]
    {
        let run = format!("delta-run g.csr --quiet --trials {output}");
        for (redirection, retained_text) in [(">>", "old\n"), (">", "")] {
            directory.write_file("log", "old\n").assert_succeeds(&format!(
                "{{ echo before >&{descriptor}; {run}; echo after >&{descriptor}; }} \
                 {descriptor}{redirection}log"
            ));
            assert_eq!(
                directory.read_text("log"),
                format!("{retained_text}before\n{trials}after\n"),
                "{output}"
            );
        }
    }
    directory.assert_fails("delta-run g.csr --trials /dev/fd/99", 1, "cannot write /dev/fd/99");
}

#[test]
fn follows_valid_and_dangling_symlinks() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "mkdir real links && ln -s ../real/g.csr links/step && ln -s links/step g.csr",
    );
    for cliques in [2, 3] {
        directory.assert_succeeds(&format!("delta-gen caveman g.csr --cliques {cliques}"));
        assert!(
            directory.get_path("g.csr").is_symlink()
                && directory.get_path("links/step").is_symlink()
        );
        assert_eq!(directory.run_json("delta-info real/g.csr")["nodes"], 50 * cliques);
    }
    directory.assert_succeeds("ln -s new.csv latest && ln -s loop loop");
    directory.assert_fails("delta-run g.csr --trials latest --densities new.csv", 2, "two outputs");
    directory.assert_fails("delta-run g.csr --trials loop", 1, "cannot write loop");
}

#[test]
fn escapes_names_in_all_outputs() {
    let (directory, file) = (TestDirectory::new(), "<b>\u{1b}[2J'$(x).txt");
    directory
        .write_file(file, "=1+1 \u{1b}]0;x\u{7}\n\u{1b}]0;x\u{7} -12\n-12 =1+1\n\u{9b}1m -12\n");
    for line in [
        "delta-convert *.txt g.csr",
        "delta-run *.txt --densities d.csv --report r.html",
        "delta-run *.txt --json",
        "delta-run *.txt --reps *.txt",
        "delta-info *.txt --columns 3,4",
    ] {
        let output = directory.run_command(line);
        assert!(
            (output.stdout + &output.stderr).chars().all(|c| c == '\n' || !c.is_control()),
            "{line}"
        );
    }
    let (table, page) = (directory.read_text("d.csv"), directory.read_text("r.html"));
    assert!(table.contains("\n\"'=1+1\",2,") && table.contains("\n-12,3,"), "{table}");
    assert!(
        page.contains("&lt;b&gt;")
            && !page.contains("<b>")
            && !page.contains('\u{1b}')
            && !page.contains("<script")
            && !page.contains("http:")
    );
}

#[test]
fn round_trips_exported_edges() {
    let directory = TestDirectory::new();
    let names: [&[u8]; 14] = [
        b"source",
        b"target",
        b"#a",
        b"% b",
        b" c ",
        b"1.0",
        b"NA",
        b"007",
        b"7",
        b"a,\"\"b",
        b"two\r\nlines",
        b"\xe9",
        b"\xc2\xa0",
        b"=1",
    ];
    let rows = names
        .iter()
        .zip(names.iter().cycle().skip(1))
        .flat_map(|(a, b)| [b"\"", *a, b"\",\"", *b, b"\"\n"].concat());
    directory.write_file("in.csv", Vec::from_iter(b"from,to\n".iter().copied().chain(rows)));
    for (flags, output_name) in
        [("", "e.csv"), ("--undirected", "e.csv"), ("", "e.tsv.gz"), ("--undirected", "e.txt.zst")]
    {
        let info = directory.run_json(&format!("delta-convert in.csv a.csr {flags}"));
        assert_eq!(info["nodes"], names.len());
        directory.assert_succeeds(&format!(
            "delta-info a.csr --edges {output_name} && delta-convert {output_name} b.csr"
        ));
        assert!(
            directory.read_bytes("a.csr") == directory.read_bytes("b.csr"),
            "{flags} {output_name}"
        );
    }
}
