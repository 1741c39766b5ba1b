//! The terminal summary and the HTML report of `delta-estimate classes`.

use serde_json::json;

use crate::test_directory::TestDirectory;

const DETAIL_KEYWORDS: [&str; 4] = ["Katz", "Eigenvector", "eigenv", "Planarity"];

/// A 3-cycle in class `sales`, a mutual pair in `support`, and one node in `audit`.
fn create_office_fixture() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("g.txt", "1 2\n2 3\n3 1\n1 4\n4 5\n5 4\n6 1\n");
    directory.write_file("n.txt", "1 sales\n2 sales\n3 sales\n4 support\n5 support\n6 audit\n");
    directory.assert_succeeds("delta-convert g.txt g.csr --nodes n.txt");
    directory
}

/// 70 classes, whose long names differ only in the middle.
fn create_long_names_fixture() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.assert_succeeds(
        "delta-gen sbm g.csv --nodes 7000 --min-block 100 --max-block 100 --p-in 0.1 --p-out 0.01",
    );
    let row = |node| {
        let class = node / 100;
        format!(
            "{node},Institute of Advanced Studies number {class} of the Northern Campus of the University\n"
        )
    };
    directory.write_file("n.csv", String::from_iter((0..7000).map(row)));
    directory.assert_succeeds("delta-convert g.csv g.csr --nodes n.csv");
    directory
}

/// Returns the whitespace-separated cells of the first line of `stdout` that starts with `prefix`.
fn split_summary_row<'a>(stdout: &'a str, prefix: &str) -> Vec<&'a str> {
    stdout.lines().find(|line| line.starts_with(prefix)).unwrap().split_whitespace().collect()
}

#[test]
fn lists_classes_and_arc_probabilities_in_summary() {
    let stdout = create_office_fixture().assert_succeeds("delta-estimate classes g.csr");
    assert_eq!(split_summary_row(&stdout, "sales"), ["sales", "3", "1.33", "75.0%", "0.500"]);
    assert_eq!(split_summary_row(&stdout, "support"), ["support", "2", "1.00", "100%", "1.00"]);
    assert_eq!(split_summary_row(&stdout, "audit"), ["audit", "1", "1.00", "0%", "none"]);
    assert_eq!(split_summary_row(&stdout, "audit ->"), ["audit", "->", "sales", "0.333"]);
    assert_eq!(split_summary_row(&stdout, "sales ->"), ["sales", "->", "support", "0.167"]);
}

#[test]
fn prints_centralities_only_with_flag_but_always_in_json() {
    let directory = create_office_fixture();
    let plain = directory.assert_succeeds("delta-estimate classes g.csr 2>&1");
    assert!(!DETAIL_KEYWORDS.iter().any(|word| plain.contains(word)), "{plain}");
    for flag in ["--details", "--katz-alpha 0.1"] {
        let stdout =
            directory.assert_succeeds(&format!("delta-estimate classes g.csr {flag} 2>&1"));
        assert!(DETAIL_KEYWORDS.iter().all(|word| stdout.contains(word)), "{stdout}");
        assert!(stdout.contains("note: The eigenvector centrality had not"), "{stdout}");
    }
    let json = directory.run_json_without_resources("delta-estimate classes g.csr");
    assert_eq!(
        json,
        directory.run_json_without_resources("delta-estimate classes g.csr --details")
    );
    assert!(json["classes"][1]["katz"]["estimate"].is_f64() && json["planarity"].is_object());
    assert_eq!(json["note_codes"], json!(["eigenvector-unsettled"]));
}

#[test]
fn reports_too_few_seeds_only_for_samples() {
    let directory = create_office_fixture();
    let exact = directory.assert_succeeds("delta-estimate classes g.csr --details --report r.html");
    assert!(!(exact + &directory.read_text("r.html")).contains("too few"));
    let sales = &directory.run_json("delta-estimate classes g.csr")["classes"][1];
    assert_eq!(sales["degree_interval"], json!([1, 2]));
    let sampled =
        directory.assert_succeeds("delta-estimate classes g.csr --details --sample-size 4");
    assert!(sampled.contains("too few seeds"), "{sampled}");
}

#[test]
fn fits_long_class_names_in_terminal_unambiguously() {
    let directory = create_long_names_fixture();
    for flags in ["", "--sample-size 300"] {
        let stdout = directory.assert_succeeds(&format!("delta-estimate classes g.csr {flags}"));
        assert!(stdout.lines().count() <= 24, "{stdout}");
        assert!(stdout.lines().all(|line| line.chars().count() <= 80), "{stdout}");
        assert!(stdout.contains("number 0 of") && stdout.contains("number 10 of"), "{stdout}");
    }
}

#[test]
fn renders_heat_map_labels_and_scale() {
    let directory = create_office_fixture();
    directory.assert_succeeds("delta-estimate classes g.csr --report r.html");
    let page = directory.read_text("r.html");
    for name in ["sales", "support", "audit"] {
        assert!(page.contains(&format!(r#"<th scope="row">{name}</th>"#)), "{name}");
        assert!(page.contains(&format!(r#"<th scope="col"><span>{name}</span>"#)), "{name}");
    }
    // The minimum and maximum probabilities have the same colours in the map as in its scale.
    assert!(page.contains(r#"style="--depth:10%" title="sales → support: 0.167""#));
    assert!(page.contains(r#"<span style="--depth:10%"></span>0.167"#));
    assert!(page.contains(r#"style="--depth:100%" title="support → support: 1.00""#));
    assert!(page.contains(r#"<span style="--depth:100%"></span>1.00"#));

    let directory = create_long_names_fixture();
    directory.assert_succeeds("delta-estimate classes g.csr --report r.html");
    let page = directory.read_text("r.html");
    assert_eq!(page.matches(r#"<th scope="row">"#).count(), 48);
    assert!(page.contains("the 48 largest classes") && page.contains("number 69 of"));
}

#[test]
fn aligns_columns_with_wide_characters() {
    let directory = create_office_fixture();
    directory.write_file("n.txt", "1 営業部\n2 営業部\n3 営業部\n4 sixsix\n5 sixsix\n6 sixsix\n");
    let stdout = directory.assert_succeeds("delta-estimate classes g.txt --nodes n.txt");
    assert!(
        stdout.contains("\n営業部       3 ") && stdout.contains("\nsixsix       3 "),
        "{stdout}"
    );
}

#[test]
fn escapes_class_names() {
    let directory = create_office_fixture();
    directory.write_file("n.csv", "1,<script>x</script>\n2,\"\"\" onclick=\"\"x\"\n3,\u{1b}[2J\n");
    directory.assert_succeeds("delta-convert g.txt g.csr --nodes n.csv");
    let stdout =
        directory.assert_succeeds("delta-estimate classes g.csr --details --report r.html");
    let page = directory.read_text("r.html");
    assert!(stdout.contains("\\u{1b}[2J") && !stdout.contains('\u{1b}'), "{stdout}");
    assert!(page.contains("&lt;script&gt;x") && page.contains("&quot; onclick=&quot;x"));
    assert!(!page.contains("<script") && !page.contains("\" onclick") && !page.contains('\u{1b}'));
}
