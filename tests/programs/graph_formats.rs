//! METIS, SIF, adjacency lists, DIMACS, Pajek, GML, GraphML and TGF.

use crate::edge_list_input::format_arcs;
use crate::test_directory::{TestDirectory, get_number};

/// Each case is a file's extension and contents, and the expected node count and arcs.
pub const VALID_INPUTS: &[(&str, &str, u32, &str)] = &[
    ("graph", "% a path\n4 2\n2\n1 3\n2\n\n", 4, "1>2 2>1 2>3 3>2"),
    ("graph", "3 1 11 2\n7 7 2 0.5\n8 8 1 0.5\n9 9\n", 3, "1>2 2>1"),
    ("txt", "3 3\r\n2 3\r\n1 3\r\n1 2\r\n", 3, "1>2 1>3 2>1 2>3 3>1 3>2"),
    ("graph", "1 2\n2 3\n3 1\n", 3, "1>2 2>3 3>1"),
    ("sif", "a pp b c\nb pd a\nlone\n", 4, "a>b a>c b>a"),
    ("sif", "source\tinteraction\ttarget\nA B\t0.5\tC D\tE\nlone\t\t\n", 4, "A B>C D A B>E"),
    ("adjlist", "# GMT\na b c\nb c\nc\nlone\n", 4, "a>b a>c b>c"),
    ("adjlist", "node,friends\n1,\"[2, 3]\"\n2,[]\n", 3, "1>2 1>3"),
    ("adjlist", "Ann Lee: Bo, \"Cy, Jr\"\nBo:\n", 3, "Ann Lee>Bo Ann Lee>Cy, Jr"),
    ("gr", "c roads\np sp 4 2\na 1 2 10\nc more\na 2 3 10\n", 4, "1>2 2>3"),
    ("col", "p edge 3 1\nn 1 5\ne 1 2\n", 3, "1>2 2>1"),
    ("gr", "p tw 3 1\n1 2\n", 3, "1>2 2>1"),
    (
        "net",
        "*Network x\n*Vertices 3\n1 \"a b\" 0.1 0.2\n2 c\n3 \"d\"\n*Arcs\n1 2 1.5 c Red\n",
        3,
        "a b>c",
    ),
    ("net", "*vertices 4\n1 same\n2 same\n*Edges\n1 2\n*Arcslist\n3 1 2\n", 4, "1>2 2>1 3>1 3>2"),
    ("net", "*Vertices 2\n*Matrix\n0 1\n0.0 0\n", 2, "1>2"),
    (
        "txt",
        "Creator \"x\"\ngraph\n[\n# a comment\n directed 1 node [ id 5 ] node [id 7 graphics [ id 9 ]]\n edge [ target 5 source 7 note \"a ] \n b\" ] ]",
        2,
        "7>5",
    ),
    (
        "gml",
        "graph [ node [ id 0 label \"&#233; &amp;\" ] node [ id 1 label \"b\" ] node [ id 2 label \"c\" ] edge [ source 0 target 1 ] ]",
        3,
        "b>é & é &>b",
    ),
    (
        "gml",
        "graph [ directed 1 edge [ source 0 target 1 ] node [ id 0 label \"a\" ] node [ id 1 label \"b\" ] ]",
        2,
        "0>1",
    ),
    (
        "gml",
        "graph [ directed 1 node [ id 0 label \"a\" ] edge [ source 0 target 1 ] node [ id 1 label \"b\" ] ]",
        2,
        "a>1",
    ),
    (
        "graphml",
        "<?xml version=\"1.0\"?><graphml><key id=\"k\" for=\"node\" attr.name=\"name\"/><graph edgedefault=\"undirected\">\
         <node id=\"n0\"><data key=\"k\">a &amp; b</data></node><node id=\"n1\"><data key=\"k\"><![CDATA[<c>]]></data></node>\
         <edge source=\"n0\" target=\"n1\"/></graph></graphml>",
        2,
        "<c>>a & b a & b><c>",
    ),
    (
        "xml",
        "<graphml>\n<graph edgedefault=\"directed\"><edge source=\"a&lt;\" target=\"b\"><data><edge/></data></edge>\
         <node id=\"group\"><graph edgedefault=\"undirected\"><edge source=\"b\" target=\"c\"/></graph></node></graph></graphml>",
        4,
        "a<>b b>c c>b",
    ),
    ("txt", "1 first\n2 second node\n3\n#\n1 2 likes\n", 3, "1>2"),
];

/// Each case is a file's extension and contents, and a substring of the expected error message.
pub const INVALID_INPUTS: &[(&str, &str, &str)] = &[
    ("graph", "4 4\n2 4\n1 3\n", "truncated"),
    ("metis", "3 1\n2\n3\n\n", "only one of their endpoints"),
    ("metis", "2 1\n2\n9\n", "line 3: 9 is not a node's number"),
    ("metis", "9000000000 0\n", "limit"),
    ("sif", "a b\nb c\n", "--format edgelist"),
    ("gr", "p sp 3 2\na 1 2 10\n", "2 edges declared, 1 found"),
    ("cnf", "p cnf 3 2\n1 -2 0\n", "formula"),
    ("net", "*Vertices 2\n*Arcs\n1 3\n", "line 3"),
    ("net", "*Vertices 2\n*Arcs\n1 2\n*Vertices 2\n", "more than one network"),
    ("gml", "graph [ node [ id 1 ]\nedge [ source 1", "truncated"),
    ("gml", "graph [ edge [ source 1 target 2 ] directed 1 ]", "--directed"),
    ("gml", "graph [ edge [ source 1 ] ]", "a source and a target"),
    ("graphml", "<graphml><graph><node id=\"a\"/>", "truncated"),
    ("graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
    ("graphml", "<graphml><graph>\n<node id=\"&a;\"/></graph></graphml>", "line 2"),
    (
        "graphml",
        "<!DOCTYPE g [<!ENTITY a \"aa\"><!ENTITY b \"&a;&a;\">]><graphml><graph><node id=\"&b;\"/></graph></graphml>",
        "never expanded",
    ),
];

#[test]
fn reads_arcs_and_isolated_nodes_in_each_format() {
    let directory = TestDirectory::new();
    for &(extension, text, nodes, arcs) in VALID_INPUTS {
        directory.write_file(&format!("in.{extension}"), text);
        let conversion = directory
            .run_json(&format!("gzip -f in.{extension} && delta-convert in.{extension}.gz g.csr"));
        assert_eq!(
            (format_arcs(&directory, "g.csr").as_str(), get_number(&conversion, "/nodes")),
            (arcs, nodes.into()),
            "{text}"
        );
    }
}

#[test]
fn rejects_malformed_file_in_each_format() {
    let directory = TestDirectory::new();
    for &(extension, text, expected_message) in INVALID_INPUTS {
        directory.write_file(&format!("in.{extension}"), text).assert_fails(
            &format!("delta-convert in.{extension} g.csr"),
            1,
            expected_message,
        );
    }
}

#[test]
fn overrides_format_and_direction_with_options() {
    let directory = TestDirectory::new();
    let cases = [
        ("a pp b\nb pd c\n", "--format sif --where interaction=pd", "b>c"),
        ("a b c\n", "--format adjlist --undirected", "a>b a>c b>a c>a"),
        ("2 1\n2\n1\n", "--format metis", "1>2 2>1"),
        ("3 3\n2 3\n1 3\n1 2\n", "--format edgelist", "1>2 1>3 2>3"),
        ("*Vertices 2\n*Edges\n1 2\n", "--directed", "1>2"),
    ];
    for (text, flags, arcs) in cases {
        directory
            .write_file("in", text)
            .assert_succeeds(&format!("cat in | delta-convert - g.csr {flags}"));
        assert_eq!(format_arcs(&directory, "g.csr"), arcs, "{flags}");
    }
    directory.assert_fails(
        "delta-convert in g.csr --columns 1,2",
        2,
        "does not apply to in, which is Pajek",
    );
}

#[test]
fn rejects_unbounded_nesting_and_tokens_within_memory_cap() {
    let directory = TestDirectory::new();
    let cases = [
        ("graph [ ", "a [", "gml", "limit of 64"),
        ("graph [ node [ id \"", "a", "gml", "limit of 256 KiB"),
        ("<graphml>", "<a>", "graphml", "limit of 64"),
        ("<graphml a=\"", "a", "graphml", "limit of 1 MiB"),
        ("a pp ", "a", "sif", "limit of 256 KiB"),
        ("2 1\n", "1", "metis", "limit of 256 KiB"),
    ];
    for (start, repeated, format, limit) in cases {
        let line = format!(
            "delta-convert <(cat start; yes '{repeated}' | tr -d '\\n') g.csr --format {format} --memory 32M"
        );
        directory.write_file("start", start).assert_fails(&line, 1, limit);
    }
}

#[test]
fn accepts_adjacency_line_above_row_length_limit() {
    let directory = TestDirectory::new();
    let hub = String::from_iter((2..=400_001).map(|leaf| format!("{leaf} ")));
    directory.write_file("star.graph", format!("400001 400000\n{hub}\n{}", "1\n".repeat(400_000)));
    assert_eq!(
        get_number(&directory.run_json("delta-info star.graph"), "/max_out_degree"),
        400_000.0
    );
}

#[test]
fn reports_graphml_line_for_any_terminator() {
    let directory = TestDirectory::new();
    // The padding varies which bytes are at the end of a read buffer.
    for (terminator, padding) in [("\n", ""), ("\r", ""), ("\r\n", ""), ("\r\n", " ")] {
        let blank_lines = terminator.repeat(70_000);
        let text = format!("<graphml>{padding}{blank_lines}</graph>{blank_lines}");
        directory.write_file("in.graphml", &text).assert_fails("delta-info in.graphml", 1, "70001");
    }
}
