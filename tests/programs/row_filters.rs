//! `--where` and `--skip-missing`.

use crate::edge_list_input::format_arcs;
use crate::test_directory::{TestDirectory, get_number};

const TRADES: &str = "from,to,rating,day,seen,kind
1,2,5,2012-03-01,1330560000,sale
2,3,-4,2012-11-30 10:00:00,1354269600.5,sale
3,1,10,2013-01-01,1356998400,\"a \"\"gift\"\"\"
3,4,1.5,2013-12-31T23:00:00Z,1388530800,sale
4,5,3,2014-02-02,1391299200000,sale
";

#[test]
fn reads_only_rows_matching_all_conditions() {
    let directory = TestDirectory::new();
    directory.write_file("in.csv", TRADES);
    let cases = [
        ("--where 'rating>=3'", "1>2 3>1 4>5"),
        ("--where '3 < 2' --where 'from!=2'", "3>4"),
        ("--where 'day>=2013-01-01' --where 'day<=2013-12-31'", "3>1 3>4"),
        ("--where 'seen>=2013-01-01' --where 'seen<=2013-12-31'", "3>1 3>4"),
        ("--where 'kind=a \"gift\"'", "3>1"),
    ];
    for (flags, arcs) in cases {
        let conversion = directory.run_json(&format!("delta-convert in.csv g.csr {flags}"));
        assert_eq!(format_arcs(&directory, "g.csr"), arcs, "{flags}");
        assert_eq!(
            get_number(&conversion, "/inputs/0/rows")
                + get_number(&conversion, "/inputs/0/rows_left_out"),
            5.0
        );
    }
    assert!(
        directory
            .assert_succeeds("delta-convert in.csv g.csr --where kind=sale")
            .contains("1 row left out")
    );
}

#[test]
fn rejects_inapplicable_conditions() {
    let directory = TestDirectory::new();
    directory
        .write_file("in.csv", TRADES)
        .write_file("g.gml", "graph [ ]")
        .assert_succeeds("delta-convert in.csv g.csr");
    directory.assert_fails(
        "delta-info in.csv --where 'kind>3'",
        1,
        "line 2: column kind contains \"sale\"",
    );
    directory.assert_fails(
        "delta-info in.csv --where 'stars>3'",
        1,
        "no header names a column \"stars\"",
    );
    directory.assert_fails("delta-info in.csv --where 'rating>99'", 1, "leaves out 5 rows");
    directory.assert_fails("delta-info in.csv --where rating", 2, "is not a condition");
    for graphs in ["g.csr", "g.csr --against in.csv", "in.csv --against g.csr", "g.gml"] {
        directory.assert_fails(
            &format!("delta-run -q {graphs} --where 'rating>3'"),
            2,
            "not apply",
        );
    }
}

#[test]
fn matches_awk_filter_on_fast_paths() {
    let directory = TestDirectory::new();
    for prefix in ["", "n"] {
        let row = |row: u64| {
            format!("{prefix}{},{prefix}{},{}.{}\n", row % 997, row % 1009, row % 7, row % 10)
        };
        directory.write_file("in.csv", String::from_iter((0..60_000).map(row)));
        directory.assert_succeeds("awk -F, '$3 > 2.5' in.csv | delta-convert - a.csr --directed");
        directory.assert_succeeds("delta-convert in.csv b.csr --where '3>2.5' --directed");
        assert!(directory.read_bytes("a.csr") == directory.read_bytes("b.csr"));
        directory.assert_succeeds("echo 1,2,NA >> in.csv && head -99 in.csv >> in.csv");
        directory.assert_fails(
            "delta-convert in.csv b.csr --where '3>2.5'",
            1,
            "line 60001: column 3 contains \"NA\"",
        );
        directory.assert_succeeds("delta-convert in.csv b.csr --where '3>2.5' --where '3!=NA'");
    }
}

#[test]
fn rejects_or_skips_rows_with_missing_endpoint() {
    let directory = TestDirectory::new();
    for rows in [
        "a,b\nb,\nb,a\n",
        "a\tb\n\\N\tb\nb\ta\n",
        "from,to\na,b\n\"\",b\nb,a\n",
        "1 2\nNA 2\n2 1\n",
    ] {
        directory.write_file("in.txt", rows).assert_fails(
            "delta-convert in.txt g.csr",
            1,
            "--skip-missing",
        );
        let conversion = directory.run_json("delta-convert in.txt g.csr --skip-missing");
        let counts = ["/nodes", "/arcs", "/inputs/0/rows_missing_an_end"]
            .map(|key| get_number(&conversion, key));
        assert_eq!(counts, [2.0, 2.0, 1.0], "{rows}");
    }
    directory
        .write_file("in.txt", "a,b\nb,\"\\N\"\n")
        .assert_succeeds("delta-convert in.txt g.csr");
    assert_eq!(format_arcs(&directory, "g.csr"), "a>b b>\\N");
}
