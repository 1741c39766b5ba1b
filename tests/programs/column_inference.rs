//! Endpoint columns are inferred only from evidence, and the option that an error suggests yields
//! the expected graph.

use std::collections::BTreeSet;

use crate::edge_list_input::format_arcs;
use crate::test_directory::TestDirectory;

const NAMES: [&str; 12] =
    ["ada", "bo", "cy", "dee", "eli", "fay", "gus", "hal", "ida", "jo", "kit", "lu"];

/// A row of a table of the graph in which node i has arcs to i + 1, i + 2 and i + 5, modulo 12.
#[derive(Clone, Copy)]
struct TableArc {
    row: usize,
    from: usize,
    to: usize,
}

fn generate_arcs() -> impl Iterator<Item = TableArc> {
    let arc = |row: usize| TableArc { row, from: row / 3, to: (row / 3 + [1, 2, 5][row % 3]) % 12 };
    (0..36).map(arc)
}

fn build_table(header: &str, row: impl Fn(TableArc) -> String) -> String {
    generate_arcs().fold(header.to_owned(), |text, arc| text + &row(arc) + "\n")
}

fn format_text_id(node: usize) -> String {
    NAMES[node].into()
}

fn format_numeric_id(node: usize) -> String {
    (node + 1).to_string()
}

/// Asserts that `g.csr` is the graph of `generate_arcs`, with node names from `format_id`.
#[track_caller]
fn assert_expected_graph(directory: &TestDirectory, format_id: fn(usize) -> String, text: &str) {
    let expected: BTreeSet<_> = generate_arcs()
        .map(|arc| format!("{}>{}", format_id(arc.from), format_id(arc.to)))
        .collect();
    let actual: BTreeSet<_> =
        format_arcs(directory, "g.csr").split(' ').map(String::from).collect();
    assert_eq!(actual, expected, "{text}");
}

type TableCase = (String, fn(usize) -> String);

#[test]
fn reads_declared_or_inferred_endpoint_columns() {
    let directory = TestDirectory::new();
    let join_text_ids = |arc: TableArc, separator: &str| {
        format!("{}{separator}{}", format_text_id(arc.from), format_text_id(arc.to))
    };
    let join_numeric_ids = |arc: TableArc, separator: &str| {
        format!("{}{separator}{}", format_numeric_id(arc.from), format_numeric_id(arc.to))
    };
    let cases: Vec<TableCase> = vec![
        (
            build_table("#node1\tnode2\tscore\n", |arc| {
                format!("{}\t0.{}", join_text_ids(arc, "\t"), arc.row)
            }),
            format_text_id,
        ),
        (
            build_table("\t#node1\tnode2\n", |arc| {
                format!("{}\t{}", arc.row, join_text_ids(arc, "\t"))
            }),
            format_text_id,
        ),
        (build_table("protein1 protein2\n", |arc| join_text_ids(arc, " ")), format_text_id),
        (
            build_table("post,pre,synapses\n", |arc| {
                format!("{},{},3", format_text_id(arc.to), format_text_id(arc.from))
            }),
            format_text_id,
        ),
        (
            build_table("a:START_ID,since:int,b:END_ID\n", |arc| join_numeric_ids(arc, ",7,")),
            format_numeric_id,
        ),
        (
            build_table("Id_A,Sym_A,Id_B,Sym_B,n\n", |arc| {
                format!(
                    "{},x{},{},x{},1",
                    format_text_id(arc.from),
                    arc.from,
                    format_text_id(arc.to),
                    arc.to
                )
            }),
            format_text_id,
        ),
        (
            build_table("#fields\tts\tid.orig_h\tid.resp_h\n#types\ttime\taddr\taddr\n", |arc| {
                format!("1.5\t{}", join_text_ids(arc, "\t"))
            }),
            format_text_id,
        ),
        // An unrelated code and id come first; each endpoint then has a code and an id.
        (
            build_table("", |arc| {
                format!(
                    "Q{0},{0}00,{1},{2},{3},{4}",
                    arc.row % 3 + 1,
                    format_text_id(arc.from),
                    arc.from,
                    format_text_id(arc.to),
                    arc.to
                )
            }),
            format_text_id,
        ),
        (
            build_table("tweet,who,whom\n", |arc| {
                format!("{},{}", 9_000_000 + 7 * arc.row, join_numeric_ids(arc, ","))
            }),
            format_numeric_id,
        ),
        (
            build_table("", |arc| {
                format!(
                    "{} {} c{} c{}",
                    400 + arc.row / 4,
                    join_numeric_ids(arc, " "),
                    arc.from % 2,
                    arc.to % 2
                )
            }),
            format_numeric_id,
        ),
        (build_table("", |arc| format!("7 eu {} 443", join_text_ids(arc, " "))), format_text_id),
        (
            build_table("", |arc| format!("2024-03-01,{}", join_numeric_ids(arc, ","))),
            format_numeric_id,
        ),
        (build_table("", |arc| join_text_ids(arc, " knows ")), format_text_id),
        (build_table("", |arc| join_text_ids(arc, " -0.25 ")), format_text_id),
        (
            build_table("", |arc| format!("{} {}", join_numeric_ids(arc, " "), arc.row % 5 + 1)),
            format_numeric_id,
        ),
        (
            build_table("", |arc| {
                format!("{} {} {}", join_numeric_ids(arc, " "), arc.row % 7, arc.row * 5 % 7)
            }),
            format_numeric_id,
        ),
    ];
    for (text, format_id) in cases {
        directory.write_file("in.txt", &text).assert_succeeds("delta-convert in.txt g.csr");
        assert_expected_graph(&directory, format_id, &text);
    }
}

/// Returns the first option in an error message, with its value.
fn extract_suggested_option(stderr: &str) -> String {
    let tokens = stderr[stderr.find(" --").unwrap()..].split_whitespace();
    let takes_value = |token: &&str| ["--columns", "--format"].contains(token);
    let count = 1 + usize::from(tokens.clone().next().filter(takes_value).is_some());
    Vec::from_iter(tokens.take(count)).join(" ").trim_end_matches([';', ',', '.']).into()
}

#[test]
fn suggests_option_that_yields_expected_graph() {
    let directory = TestDirectory::new();
    let join_numeric_ids =
        |arc: TableArc| format!("{} {}", format_numeric_id(arc.from), format_numeric_id(arc.to));
    let build_adjacency_lists =
        |format_id: fn(usize) -> String, line: fn(String, Vec<String>) -> String| {
            let targets = |node| {
                Vec::from_iter(
                    generate_arcs().filter(|arc| arc.from == node).map(|arc| format_id(arc.to)),
                )
            };
            String::from_iter((0..12).map(|node| line(format_id(node), targets(node)) + "\n"))
        };
    let cases: Vec<TableCase> = vec![
        (
            build_table("", |arc| format!("{} {}", arc.row, join_numeric_ids(arc))),
            format_numeric_id,
        ),
        (
            build_table("", |arc| format!("{} {}", arc.row / 7, join_numeric_ids(arc))),
            format_numeric_id,
        ),
        (
            build_table("", |arc| {
                format!(
                    "{} {} {}",
                    format_numeric_id(arc.from),
                    arc.row / 2 % 3 + 1,
                    format_numeric_id(arc.to)
                )
            }),
            format_numeric_id,
        ),
        (
            build_table("", |arc| format!("1 {0} 1\n2 {0} 1", join_numeric_ids(arc))),
            format_numeric_id,
        ),
        (
            build_table("id user friend\n", |arc| {
                format!("{} {}", arc.row * 7 % 36, join_numeric_ids(arc))
            }),
            format_numeric_id,
        ),
        (
            build_table("user_id,movie_id\n", |arc| join_numeric_ids(arc).replace(' ', ",")),
            format_numeric_id,
        ),
        (
            build_table("", |arc| {
                format!("{} knows {}", format_numeric_id(arc.from), format_numeric_id(arc.to))
            }),
            format_numeric_id,
        ),
        (build_table("", |arc| format!("<{}> <knows> <{}> .", arc.from, arc.to)), |node| {
            format!("<{node}>")
        }),
        (
            build_table("a,b\n,ada\n", |arc| {
                format!("{},{}", format_text_id(arc.from), format_text_id(arc.to))
            })
            .replace("a,b\n,", "from,to\n,"),
            format_text_id,
        ),
        (
            build_table("ada\t\\N\n", |arc| {
                format!("{}\t{}", format_text_id(arc.from), format_text_id(arc.to))
            }),
            format_text_id,
        ),
        (
            build_adjacency_lists(format_text_id, |node, targets| {
                format!("{node};{}", targets.join(";"))
            }),
            format_text_id,
        ),
        (
            build_adjacency_lists(format_text_id, |node, targets| {
                format!("{node}: {}", targets.join(" "))
            }),
            format_text_id,
        ),
        (
            build_adjacency_lists(format_numeric_id, |node, targets| {
                format!("{node},\"[{}]\"", targets.join(", "))
            }),
            format_numeric_id,
        ),
        (
            build_adjacency_lists(format_numeric_id, |node, to| {
                format!("{node} {} {}\n{node} {0} {1} {}", to[0], to[1], to[2])
            }),
            format_numeric_id,
        ),
        (
            build_adjacency_lists(format_text_id, |node, to| {
                format!("{node} pp {}\n{node} pd {} {}", to[0], to[1], to[2])
            }),
            format_text_id,
        ),
    ];
    for (text, format_id) in cases {
        let stderr = directory.write_file("in.txt", &text).assert_fails(
            "delta-convert in.txt g.csr",
            1,
            " --",
        );
        directory.assert_succeeds(&format!(
            "delta-convert in.txt g.csr {}",
            extract_suggested_option(&stderr)
        ));
        assert_expected_graph(&directory, format_id, &stderr);
    }
}

#[test]
fn applies_options_to_commented_header() {
    let directory = TestDirectory::new();
    let text = build_table("# a remark\n#serial\tleft\tright\n", |arc| {
        format!("x{}\t{}\t{}", arc.row, format_text_id(arc.from), format_text_id(arc.to))
    });
    for flags in ["--header", "--columns left,right", "--columns 2,3 --where 'serial!=y'"] {
        directory
            .write_file("in.txt", &text)
            .assert_succeeds(&format!("delta-convert in.txt g.csr {flags}"));
        assert_expected_graph(&directory, format_text_id, flags);
    }
    let snap = "# Directed graph\n# FromNodeId\tToNodeId\n0\t1\n1\t0\n";
    assert!(
        !directory
            .write_file("in.txt", snap)
            .assert_succeeds("delta-convert in.txt g.csr")
            .contains("Note")
    );
}

#[test]
fn rejects_inferred_columns_contradicted_by_graph() {
    let directory = TestDirectory::new();
    let rows = String::from_iter(
        (0..3000).map(|row| format!("u{},m{},{}\n", row % 700, row % 91, row % 5)),
    );
    let stderr = directory.write_file("in.txt", rows).assert_fails(
        "delta-convert in.txt g.csr --undirected",
        1,
        "--columns 1,2",
    );
    assert!(stderr.contains("1 (u0), 2 (m0), 3 (0)") && stderr.contains("--bipartite"), "{stderr}");
    assert_eq!(directory.list_files(), ["in.txt"]);
}

/// The first sources overlap the weights, but not the targets.
#[test]
fn reads_large_sorted_list_with_integer_weights() {
    let directory = TestDirectory::new();
    let row =
        |row: u64| format!("{} {} {}\n", row / 25 + 1, row * 7919 % 1999 + 50, row * row % 31 + 1);
    let conversion = directory
        .write_file("in.txt", String::from_iter((0..50_000).map(row)))
        .run_json("delta-convert in.txt g.csr");
    assert_eq!(conversion["inputs"][0]["columns"], serde_json::json!([1, 2]));
    assert_eq!(conversion["inputs"][0]["columns_guessed"], true);
}

#[test]
fn suggests_first_columns_for_weighted_tree_with_sequential_children() {
    let row = |child: u32| {
        let draw = xxhash_rust::xxh3::xxh3_64(&child.to_le_bytes()) as u32;
        format!("{child} {} {}\n", draw % child, (draw >> 16) % 100)
    };
    let directory = TestDirectory::new();
    directory.write_file("tree.txt", (1..5000).map(row).collect::<String>());
    let stderr = directory.assert_fails("delta-convert tree.txt g.csr", 1, "counts up");
    assert_eq!(extract_suggested_option(&stderr), "--columns 1,2");
}
