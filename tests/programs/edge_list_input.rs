//! Edge lists as common tools export them. Each yields the expected arcs, or an error that names
//! the cause.

use std::io::Read;

use clusterability::{ConvertOptions, Error, ReadOptions, convert, load};

use crate::csr_bytes::CsrBytes;
use crate::test_directory::{TestDirectory, create_job, get_number};

/// Each case is a file's contents and its expected arcs, sorted by node name.
pub const VALID_INPUTS: &[(&[u8], &str)] = &[
    (b"1 2\n2 3\n3 1\n", "1>2 2>3 3>1"),
    (b"\n  1   2  \n\n2\t3 \t\n3 1", "1>2 2>3 3>1"),
    (b"1 2\n2 3\n3\t4\n4\t5\n5\t1\n", "1>2 2>3 3>4 4>5 5>1"),
    (b"a b 0,5\nb c 0,7\n", "a>b b>c"),
    (b"0,1\nann,bob\nbob,cy\n", "ann>bob bob>cy"),
    (b" src | dst \n-----+-----\n   1 |   2\n   2 |   3\n(2 rows)\n", "1>2 2>3"),
    (b"| from | to |\n|---|---|\n| a | b |\n| b | c |\n", "a>b b>c"),
    (b"src  dst\n---  ---\nann  bob\n", "ann>bob"),
    (b"```csv\nfrom,to\na,b\n```\n", "a>b"),
    (b"1,2\r\r\n2,3\r\r\n", "1>2 2>3"),
    (b"007 7\n7 8\n", "7>8 007>7"),
    (b"1 18446744073709551617\n-1 1\n", "1>18446744073709551617 -1>1"),
    (b"0 1\n0 1\n1 1\n9 9\n", "0>1"),
    (b"0 1 5\n1 2 0.7\n2 0\n", "0>1 1>2 2>0"),
    (b"1 2 0,5\n2 3 1,5\n", "1>2 2>3"),
    (b"1 2\t0.5\n2 3\t1.5\n", "1>2 2>3"),
    (b"1,2,x;y\n2,3,z;w\n", "1>2 2>3"),
    (b"1,2,\n2,3,5\n3,1,\n", "1>2 2>3 3>1"),
    (b"a b {}\nb c {'weight': 3, 'kind': 'x, y'}\n", "a>b b>c"),
    (b"a b {'w': 1, 'k': 2}\nb c {'w': 3, 'k': 4}\n", "a>b b>c"),
    (b"#FromNodeId ToNodeId\n1 2\n# half way\n2 3 # a remark\n// more\n", "1>2 2>3"),
    (b"# target,source\n1,2\n1,3 # a remark\n", "2>1 3>1"),
    (b"#source\ttarget\na\tb\nb\tc\n", "a>b b>c"),
    (b"C# F#\nF# Go\n", "C#>F# F#>Go"),
    (b"# exported today\n#rust\t#graphs\nplain\t#rust\n#not a row\n", "#rust>#graphs plain>#rust"),
    (b"%C3%81\tBede\nBede\tIona\n", "%C3%81>Bede Bede>Iona"),
    (
        b"Paris, Texas\tWaco, Texas\nWaco, Texas\tReno\n",
        "Paris, Texas>Waco, Texas Waco, Texas>Reno",
    ),
    (
        b"source,target\n\"a,b\",\"say \"\"hi\"\"\"\n\"two\nlines\",c\n",
        "a,b>say \"hi\" two\nlines>c",
    ),
    (b"\"Weird Al\" Y\tb\nb\t12\"\n", "\"Weird Al\" Y>b b>12\""),
    (b"Person.id|Person.id|since\n1|2|2020-01-01 10:00\n", "1>2"),
    (b"\xef\xbb\xbfSource;Target;Weight\r\n1;2;0,5\r\n;;\r\n3;1;2,0\r\n", "1>2 3>1"),
    (b"sep=;\nfrom;to\na;b\n", "a>b"),
    (b"\xff\xfeF\0r\0o\0m\0\t\0T\0o\0\n\0Z\0\xeb\0\t\0b\0", "Z\u{eb}>b"),
    (b"Links exported in March\n\nsource,target\n1,2\n2,3\n", "1>2 2>3"),
    (b"Report,,\nMade on,2024-03-01,\n,,\nfrom,to,weight\na,b,1\nb,c,2\n", "a>b b>c"),
    (b"Links from A to B\nwho whom\n1 2\n2 3\n", "1>2 2>3"),
    (b"My graph\nsource target\na b\nb c\n", "a>b b>c"),
    (b"column_0,column_1\nann,bob\n", "ann>bob"),
    (b"who,whom,weight\na,b,1\nb,c,2\n", "a>b b>c"),
    (b"node1\tnode2\nann\tbob\nbob\tcy\n", "ann>bob bob>cy"),
    (b"node1 node2\nnode2 node3\n", "node1>node2 node2>node3"),
    (b"a b\nb c\n1 2\n", "1>2 a>b b>c"),
    (b",source,target\n0,10,20\n1,20,30\n", "10>20 20>30"),
    (b",0,1\n0,10,20\n1,20,30\n2,1,2\n", "1>2 10>20 20>30"),
    (b"\"\",\"from\",\"to\"\n\"1\",\"a\",\"b\"\n\"2\",\"b\",\"c\"\n", "a>b b>c"),
    (b"\"V1\" \"V2\"\n\"1\" \"a\" \"b\"\n\"2\" \"b\" \"c\"\n", "a>b b>c"),
    (b"\"from\" \"to\"\n\"1\" 5 6\n\"2\" 6 7\n", "5>6 6>7"),
    (b"time,Target,Source\n100,2,1\n101,3,1\n", "1>2 1>3"),
    (b"weight,u,v\n5,1,2\n7,2,3\n", "1>2 2>3"),
    (b"source,target\n1,2\n\xef\xbb\xbfsource,target\n2,3\n", "1>2 2>3"),
    (b"source,target\n1,2.0\n2,3.0\n", "1>2 2>3"),
    (b"1.000000000000000000e+01 2.000000000000000000e+00\n", "10>2"),
    (b"5 4 4\n1 2\n2 3\n3 4\n4 1\n1 3\n", "1>2 1>3 2>3 3>4 4>1"),
    (b"3\n0 1\n1 2\n", "0>1 1>2"),
    (b"3 2\n1 2 9\n2 3 9\n", "1>2 2>3"),
    (b"# Undirected graph: x\n# Nodes: 3 Edges: 1\n1\t2\n", "1>2 2>1"),
    (b"% sym unweighted\n% 1 2 2\n1 2\n", "1>2 2>1"),
    (b"%%MatrixMarket matrix coordinate real symmetric\n%c\n5 5 1\n2 1 0.5\n", "1>2 2>1"),
    (b"Source,Target,Type\ra,b,Undirected\rb,c,Directed\r", "a>b b>a b>c"),
    (b"source,target,type\na,b,friend\n", "a>b"),
    (b"source,target\n-1.0,2.0\n2.0,3\n", "2>3 -1>2"),
    (b"who,whom,when\na,b,2020-01-31\nb,c,2020-02-01\n", "a>b b>c"),
    (b"who,whom,relation\na,b,knows\nb,c,likes\n", "a>b b>c"),
    (b"Links\n\n#node1\tnode2\tw\nann\tbob\t1\n", "ann>bob"),
    (b"#from\tto\n#rust\t#go\nann\t#rust\n", "#rust>#go ann>#rust"),
    (b"3,2,d,graph\n1,2\n2,3\n", "1>2 2>3"),
    (b"1 2 first\n2 3\n3 1\n3 2\n", "1>2 2>3 3>1 3>2"),
    (b"%%MatrixMarket matrix coordinate integer general\n%3 3 2\n2 1 5\n3 1 5\n", "2>1 3>1"),
    (
        b"%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 1e-9\n1 3 0\n2 3 -0.0e+00\n",
        "1>2",
    ),
    (b"%%MatrixMarket matrix coordinate complex general\n2 2 2\n1 2 0 1\n2 1 0 0\n", "1>2"),
    (b"% sym dynamic\n1 2 +1 10\n2 3 +1 40\n2 1 -1 20\n2 3 -1 30\n", "2>3 3>2"),
];

/// Each case is a file's contents and a substring of the expected error message.
pub const INVALID_INPUTS: &[(&[u8], &str)] = &[
    (b"", "no edges"),
    (b"# nothing here\n", "no edges"),
    (b"source,target\n", "no edges"),
    (b"0 1\n1 2\n2\n3 4\n", "line 3: \"2\" has one field"),
    (b"source,target\n1,2\n2,\n3,1\n", "line 3: \"2,\" has no target"),
    (b"1\t2\t5\n2\t\t5\n", "line 2"),
    (b"source,target\na,b\nb,Smith, J\n", "line 3"),
    (b"a b\nNew York b\nb c\n", "line 2"),
    (b"source,target\n1,2\nNA,3\n", "line 3: \"NA\" among numbered nodes is a missing value"),
    (b"1,2\n#REF!,3\n3,1\n", "line 2: \"#REF!\" among numbered nodes"),
    (b"a,b\nb,\"c\nc,d\n", "line 2: a quote"),
    (b"1 2 3 4\n2 3 5\n3 1\n4 1 2 3 5\n", "adjacency lists"),
    (b"1,2\n2,3\n3,4\n4\t5\n", "line 4"),
    (b"1,2\n2\t3\n3\t4\n4\t5\n", "line 1"),
    (b"a b\nb c\nc\td\nd\te\ne\ta\nd\tb\n", "line 1"),
    (b"Mary Ann bob\nbob cy\ncy dan\ndan bob\n", "line 1"),
    (b"\xc2\xa0\n", "no edges"),
    (b"1->2\n2->3\n", "line 1"),
    (b"1\t2,3\n2\t3\n3\t1,2\n", "adjacency lists"),
    (b"node,friends\n1,\"[2, 3]\"\n2,\"[3]\"\n", "adjacency lists"),
    (b"0.0 0.5 0.2\n0.5 0.0 0.1\n0.2 0.1 0.0\n", "adjacency matrix"),
    (b"1600000000 1 2\n1600000020 2 3\n", "time"),
    (b"e 1 2\ne 2 3\ne 3 1\n", "--columns 2,3"),
    (b"0,1,2,3,4\n1,2,3,4,0\n", "Transpose"),
    (b"1: 2 3\n2: 3 1\n", "adjacency lists"),
    (b"0 1 0\n1 0 1\n0 1 0\n", "adjacency matrix"),
    (b",a,b\na,0,1\nb,1,0\n", "adjacency matrix"),
    (b"(1, 2)\n(2, 3)\n", "tuples"),
    (b"a -> b\nb -> c\n", "--columns"),
    (b"a knows b\nb likes c\n", "relation"),
    (b"0.5 1 2\n0.25 2 3\n", "weight"),
    (b"id,user,friend\n1,7,8\n2,8,9\n", "row numbers"),
    (b"1.23457E+11,5\n1.23458E+11,6\n", "rounded"),
    (b"index,rater,ratee\n5,7,8\n2,8,9\n", "row numbers"),
    (b"0,ann,bob\n1,bob,cy\n", "row numbers"),
    (b"day,buyer,vendor\n2020-01-31,a,b\n2020-02-01,c,d\n", "time"),
    (b"1.152921504606846976e+18 1.152921504606847232e+18\n", "rounded"),
    (b"A Lee B Lee {'w': 1, 'k': 2}\nB Lee C Lee {'w': 1, 'k': 2}\n", "NetworkX"),
    (b"A Lee B Lee {}\nB Lee C Lee {}\n", "NetworkX"),
    (b"1,23457E+11;5\n1,23458E+11;6\n", "rounded"),
    (b"1E+11,5\n2E+11,6\n", "rounded"),
    (b"9 9 9\n1 2\n2 3\n", "size line"),
    (
        b"%%MatrixMarket matrix coordinate pattern general\n4 4 5\n1 2\n2 3\n",
        "5 entries declared, 2 found",
    ),
    (
        b"%%MatrixMarket matrix coordinate pattern general\n4 4 1\n1 5\n",
        "line 3: \"5\" is not an index",
    ),
    (b"%%MatrixMarket matrix coordinate pattern general\n9000000000 9000000000 0\n", "limit"),
    (b"%%MatrixMarket matrix array real general\n2 2\n0\n1\n1\n0\n", "coordinate"),
    (b"% asym unweighted\n% 5 3 3\n1 2\n2 3\n", "5 rows declared, 2 found"),
    (b"Edge(1,2,1)\nEdge(2,3,1)\n", "objects"),
    (b"# a\nb 1\nc 2\n# b\nc 1\n", "LGL"),
    (b"digraph G {\n a -> b\n}\n", "DOT"),
    (b"{\"nodes\": [1, 2]}\n", "JSON"),
    (b"<!DOCTYPE html>\n<title>404 Not Found</title>\n", "web page"),
    (b"404: Not Found", "server's reply"),
    (b"PK\x03\x04....xl/workbook.xml", "workbook"),
    (b"PK\x03\x04....edges.txt", "zip archive"),
    (b"1\0 \x002\0\n\0", "UTF-16"),
];

pub fn format_arcs(directory: &TestDirectory, name: &str) -> String {
    let arcs = CsrBytes(directory.read_bytes(name))
        .read_arcs()
        .into_iter()
        .map(|arc| String::from_utf8_lossy_owned(arc.join(&b'>')));
    Vec::from_iter(arcs).join(" ")
}

#[test]
fn reads_expected_arcs_from_valid_inputs() {
    let (directory, job) = (TestDirectory::new(), create_job());
    let failures = VALID_INPUTS.iter().filter_map(|&(text, arcs)| {
        let converted = convert(
            &[directory.write_file("in.txt", text).get_path("in.txt")],
            directory.get_path("g.csr"),
            &ConvertOptions::default(),
            &job,
        );
        let actual =
            converted.map_or_else(|error| error.to_string(), |_| format_arcs(&directory, "g.csr"));
        (actual != arcs).then(|| format!("{}: {actual}", text.escape_ascii()))
    });
    assert_eq!(Vec::from_iter(failures), [""; 0]);
}

#[test]
fn rejects_invalid_inputs_with_expected_message() {
    let directory = TestDirectory::new();
    let failures = INVALID_INPUTS.iter().filter_map(|&(text, expected_message)| {
        let output = directory.write_file("in.txt", text).run_command("delta-convert in.txt g.csr");
        let is_expected = output.code == Some(1)
            && output.stderr.contains(expected_message)
            && output.stderr.contains("in.txt")
            && directory.list_files() == ["in.txt"];
        let _ = std::fs::remove_file(directory.get_path("g.csr"));
        (!is_expected).then(|| format!("{}: {output:?}", text.escape_ascii()))
    });
    assert_eq!(Vec::from_iter(failures), [""; 0]);
}

#[test]
fn overrides_inferred_layout_with_flags() {
    let directory = TestDirectory::new();
    let cases = [
        ("1 2 3\n2 3\n3 1 2 4\n", "--columns 1,2", "1>2 2>3 3>1"),
        ("a,b,c\n1,2,3\n", "--columns c,A", "3>1"),
        ("who whom\na b\n", "--header", "a>b"),
        ("0,1\n0,1\n1,2\n", "--header", "0>1 1>2"),
        ("source target\n1 2\n", "--no-header", "1>2 source>target"),
        ("a:b c\n", "--delimiter :", "a>b c"),
        ("a,b\tc\n", "--delimiter ,", "a>b\tc"),
        ("1 2\n", "--undirected", "1>2 2>1"),
        ("% sym\n1 2\n", "--directed", "1>2"),
        ("Source,Target,Type\n1,2,Undirected\n", "--directed", "1>2"),
    ];
    for (text, flags, arcs) in cases {
        directory
            .write_file("in.txt", text)
            .assert_succeeds(&format!("delta-convert in.txt g.csr {flags}"));
        assert_eq!(format_arcs(&directory, "g.csr"), arcs, "{text:?} {flags}");
    }
    directory.assert_fails("delta-convert in.txt g.csr --columns x,y", 1, "no header names");
    directory.assert_fails("delta-run g.csr --undirected", 2, "do not apply to a .csr file");
}

#[test]
fn rejects_read_options_for_csr_file() {
    let directory = TestDirectory::new();
    directory.assert_succeeds("delta-gen caveman g.csr --cliques 20 --clique-size 5");
    let job = create_job();
    let read = ReadOptions { skip_missing: true, ..Default::default() };
    for options in [
        ConvertOptions { read, ..Default::default() },
        ConvertOptions { nodes: Some("nodes.txt".into()), ..Default::default() },
    ] {
        let error = load(directory.get_path("g.csr"), &options, &job).err().unwrap();
        assert!(matches!(error, Error::Usage(_)), "{error}");
        assert!(error.to_string().contains("do not apply to a .csr file"), "{error}");
    }
    // In a comparison, the flags apply to the graph that is an edge list.
    directory.assert_succeeds("delta-info g.csr --edges g.csv");
    directory.assert_succeeds("delta-run g.csv --against g.csr --skip-missing");
    directory.assert_succeeds("delta-run g.csr --against g.csv --skip-missing");
}

#[test]
fn summarizes_inferred_layout_and_warnings() {
    let directory = TestDirectory::new();
    let summary = |text: &str| {
        directory
            .write_file("in.txt", text)
            .assert_succeeds("delta-convert in.txt g.csr")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let stdout = summary("w;to;from\n5;a;b\n5;a;b\n5;c;c\n");
    for expected_text in [
        "semicolon",
        "source in column 3",
        "1 further column ignored",
        "b -> a",
        "1 self loop, 1 repeat",
        "--undirected",
    ] {
        assert!(stdout.contains(expected_text), "{expected_text} in {stdout}");
    }
    assert!(summary("who whom\na b\nb a\n").contains("--header"));
    assert!(summary("1\t2\n1,200\t1\n2\t1\n").contains("such as \"1,200\""));
    assert!(summary("from,to\na,b\nb,NA\n").contains("false hub"));
    assert!(summary("a b\nb a\n#b c\n").contains("part of a name"));
    assert!(!summary("a b\nb a\n").contains("Note"));
    for pandas in ["0,1\n1,2\n2,1\n", "0,1\n0,1\n1,0\n", "0,1\n7,3\n3,7\n", "0,1\n0,2\n2,0\n"] {
        assert!(summary(pandas).contains("pandas"));
    }
    assert!(!summary("0 1\n0 2\n2 0\n").contains("pandas"));
    assert!(summary("# Nodes: 9 Edges: 9\n1 2\n2 1\n").contains("truncated"));
}

#[test]
fn detects_two_field_size_line_by_counts() {
    let directory = TestDirectory::new();
    let edges: String = (0..60)
        .map(|row| format!("{} {}\n", row % 20 + 1, (row % 20 + 1 + row / 20) % 20 + 1))
        .collect();
    for (first, nodes, arcs) in [("20 60", 20.0, 60.0), ("20 61", 21.0, 61.0)] {
        let info = directory
            .write_file("in.txt", format!("{first}\n{edges}"))
            .run_json("delta-convert in.txt g.csr");
        assert_eq!([get_number(&info, "/nodes"), get_number(&info, "/arcs")], [nodes, arcs]);
    }
}

#[test]
fn reads_all_compressed_members_and_rejects_truncation() {
    let directory = TestDirectory::new();
    type Encoder = fn(&'static [u8]) -> Box<dyn Read>;
    let encoders: [Encoder; 4] = [
        |text| Box::new(flate2::read::GzEncoder::new(text, Default::default())),
        |text| Box::new(zstd::stream::read::Encoder::new(text, 1).unwrap()),
        |text| Box::new(bzip2::read::BzEncoder::new(text, Default::default())),
        |text| Box::new(liblzma::read::XzEncoder::new(text, 1)),
    ];
    for encode in encoders {
        let mut members = Vec::new();
        encode(b"1 2\n2 ")
            .chain(encode(b""))
            .chain(encode(b"3\n3 1\n"))
            .read_to_end(&mut members)
            .unwrap();
        directory
            .write_file("in.dat", &members)
            .assert_succeeds("cat in.dat | delta-convert - g.csr");
        assert_eq!(format_arcs(&directory, "g.csr"), "1>2 2>3 3>1");
        if !members.starts_with(b"\x28\xb5") {
            directory
                .write_file("in.dat", [&members[..], &[0; 512]].concat())
                .assert_succeeds("delta-convert in.dat g.csr");
            assert_eq!(format_arcs(&directory, "g.csr"), "1>2 2>3 3>1");
        }
        directory.write_file("in.dat", &members[..members.len() - 3]).assert_fails(
            "delta-convert in.dat g.csr",
            1,
            "is truncated",
        );
    }
}

#[test]
fn suggests_sufficient_cap_for_large_zstd_window() {
    let directory = TestDirectory::new();
    // A zstd frame header that requests a 2 GiB window, followed by one uncompressed block.
    directory.write_file("in.zst", b"\x28\xb5\x2f\xfd\x00\xa8\x21\x00\x001 2\n");
    let stderr =
        directory.assert_fails("delta-convert in.zst g.csr --memory 64M", 1, "the zstd window");
    let cap = stderr.split_once("; --memory ").unwrap().1.split_once('M').unwrap().0;
    assert!(cap.parse::<u32>().unwrap() < 4096, "{stderr}");
    directory.assert_succeeds(&format!("delta-convert in.zst g.csr --memory {cap}M"));
}

#[test]
fn enforces_name_length_limit() {
    let directory = TestDirectory::new();
    let longest = "\"".repeat(256 << 10);
    let quoted = format!("\"{longest}{longest}\"");
    directory.write_file("in.csv", format!("from,to\na,b\n{quoted},{quoted}\n{quoted},a\n"));
    directory.assert_succeeds(
        "delta-convert in.csv g.csr && delta-gen rewire g.csr r.csv && delta-info r.csv",
    );
    let too_long = "n".repeat((256 << 10) + 1);
    directory.write_file("in.csv", format!("a,b\nb,{too_long}\nb,a\n"));
    directory.assert_fails("delta-convert in.csv g.csr", 1, "longer than the limit of 256 KiB");
}

#[test]
fn merges_inputs_with_different_layouts() {
    let directory = TestDirectory::new();
    directory
        .write_file("a.csv", "to,from\n2,1\n")
        .write_file("empty.csv", "to,from\n")
        .assert_succeeds("delta-convert a.csv empty.csv <(echo '2 x') g.csr");
    assert_eq!(format_arcs(&directory, "g.csr"), "1>2 2>x");
    directory.write_file("b.csv", "1,2\n3\n").assert_fails(
        "delta-convert a.csv b.csv g.csr",
        1,
        "b.csv, line 2",
    );
    directory.assert_fails("delta-convert a.csv gone.csv g.csr", 1, "cannot open gone.csv");
}

#[test]
fn detects_text_name_and_error_after_many_rows() {
    let directory = TestDirectory::new();
    let numbers: String = (0..400_000).map(|row| format!("{row} {}\n", row + 1)).collect();
    let info = directory
        .write_file("in.txt", numbers.clone() + "x 0\n")
        .run_json("cat in.txt | delta-convert - g.csr");
    assert_eq!([get_number(&info, "/nodes"), get_number(&info, "/arcs")], [400_002.0, 400_001.0]);
    for invalid_row in ["7\n", "7 8 9\n", "7 8\0\0\n"] {
        directory.write_file("in.txt", numbers.clone() + invalid_row + &numbers).assert_fails(
            "delta-convert in.txt g.csr",
            1,
            "line 400001",
        );
    }
}

#[test]
fn rejects_unbounded_line() {
    let directory = TestDirectory::new();
    for start in ["", "1 2\n2 3\n", "a,b\nb,\""] {
        directory.write_file("start", start).assert_fails(
            "delta-convert <(cat start; yes x | tr -d '\\n') g.csr --memory 32M",
            1,
            "1 MiB",
        );
    }
}

#[test]
fn adds_isolated_nodes_and_classes_from_node_list() {
    let directory = TestDirectory::new();
    directory.write_file("in.txt", "1 2\n2 3\n");
    let cases = [
        ("1 a\n2 b\n9 a\n", "", "id,class\n1,a\n2,b\n3,\n9,a\n"),
        (
            "\u{feff}Staff list\n\nperson;dept\r\n1;R D\r\n2;\r\n3;7\r\n",
            "",
            "id,class\n1,\"R D\"\n2,\n3,7\n",
        ),
        (
            "id,name,kind\n1,\"x, y\",a\n2,z,a\n3,w,b\n",
            "--class-column kind",
            "id,class\n1,a\n2,a\n3,b\n",
        ),
        ("id,name,kind\n1,x,a\n4,z,a\n", "", "id\n1\n2\n3\n4\n"),
        ("id,class\n1.0,a\n4.0,b\n", "", "id,class\n1,a\n2,\n3,\n4,b\n"),
        // For a numeric column with a missing value, pandas writes floats and R writes NA.
        ("id,class\n1,10.0\n2,\n3,10\n", "", "id,class\n1,10\n2,\n3,10\n"),
        ("id,class\n1,10\n2,NA\n3,\\N\n", "", "id,class\n1,10\n2,\n3,\n"),
        ("id,class\n1,EU\n2,NA\n3,\\N\n", "", "id,class\n1,EU\n2,\"NA\"\n3,\n"),
        ("# all nodes\n1\n5\n", "", "id\n1\n2\n3\n5\n"),
    ];
    for (list, flags, expected) in cases {
        let written = directory
            .write_file("nodes.txt", list)
            .assert_succeeds(&format!("delta-info in.txt --nodes nodes.txt {flags} --node-list -"));
        assert_eq!(written, expected, "{list:?}");
    }
    let with_total = directory
        .write_file("nodes.txt", "id,size\n1,5\n2,5\n3,5\nTotal,15\n")
        .assert_succeeds("delta-convert in.txt g.csr --nodes nodes.txt --json");
    assert!(with_total.contains("stray-names") && with_total.contains("Total"), "{with_total}");
    directory.write_file("named.csv", "ann,bob\nbob,ann\n");
    for list in ["ann\nbob\nMary Ann\n", "\"\",\"x\"\n\"1\",\"ann\"\n\"2\",\"Mary Ann\"\n"] {
        let written = directory
            .write_file("nodes.txt", list)
            .assert_succeeds("delta-info named.csv --nodes nodes.txt --node-list -");
        assert_eq!(written, "id\n\"Mary Ann\"\nann\nbob\n");
    }
    let invalid_lists = [
        ("1 a\n1 b\n", "", "two classes"),
        ("id,class\n", "", "lists no nodes"),
        ("7 a\n8 b\n", "", "none of the nodes"),
        ("id,a\n1,x\n", "--class-column b", "no header names"),
    ];
    for (list, flags, expected_message) in invalid_lists {
        directory.write_file("nodes.txt", list).assert_fails(
            &format!("delta-convert in.txt g.csr --nodes nodes.txt {flags}"),
            1,
            expected_message,
        );
    }
    let classes: String = (0..1_000_000).map(|node| format!("{node} c{node}\n")).collect();
    directory.write_file("nodes.txt", classes).assert_fails(
        "delta-convert in.txt g.csr --nodes nodes.txt --memory 2G",
        1,
        "more classes than the limit",
    );
}

#[test]
fn reads_compressed_files_in_parallel_deterministically() {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen web g.txt --nodes 20000 && delta-convert g.txt whole.csr && mkdir parts",
    );
    directory.assert_succeeds("tail -n +2 g.txt | split -l 50000 - parts/p && gzip -1 parts/*");
    let stdout = directory.run_json("delta-convert parts parts.csr --threads 5");
    assert!(directory.read_bytes("whole.csr") == directory.read_bytes("parts.csr"));
    assert_eq!(stdout["inputs"][1]["name"], "parts/pab.gz");
    directory.assert_succeeds("echo 7 | gzip | tee -a parts/pab.gz >> parts/pad.gz");
    directory.assert_fails("delta-convert parts parts.csr --threads 5", 1, "pab.gz, line 50001");
}

#[test]
fn rejects_headerless_index_column_but_reads_weighted_lists() {
    let directory = TestDirectory::new();
    let rows = |row: fn(u64) -> [u64; 3]| {
        String::from_iter((0..600).map(row).map(|[a, b, c]| format!("{a},{b},{c}\n")))
    };
    let indexed: [fn(u64) -> [u64; 3]; 3] = [
        |row| [row, row / 7, row * 37 % 90],
        |row| [3 * row + 5, row / 7, row * 37 % 90],
        |row| [row * 7919 % 35_000, row * 13 % 300, row * 37 % 310],
    ];
    for row in indexed {
        directory.write_file("in.txt", rows(row)).assert_fails(
            "delta-convert in.txt g.csr",
            1,
            "row numbers",
        );
    }
    let weighted: [fn(u64) -> [u64; 3]; 3] = [
        |row| [row, (row + 1) % 600, row * 37 % 90],
        |row| [row / 7, row, row * 37 % 900],
        |row| [row * 7919 % 3500, row * 13 % 970, row % 5],
    ];
    for row in weighted {
        let info = directory.write_file("in.txt", rows(row)).run_json("delta-convert in.txt g.csr");
        assert_eq!(get_number(&info, "/inputs/0/rows"), 600.0);
    }
    let text = "1.0 2.0\n".repeat(2000) + "1.0 9007199254740992.0\n";
    directory.write_file("in.txt", text).assert_fails("delta-convert in.txt g.csr", 1, "line 2001");
}
