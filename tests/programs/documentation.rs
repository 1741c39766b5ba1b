//! Runs the shell examples of each documentation page, and checks each program's help.

use crate::test_directory::TestDirectory;

/// The text of the README and of each page of the manual.
fn read_doc_pages() -> impl Iterator<Item = String> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.chain([root.join("README.md")])
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| std::fs::read_to_string(path).unwrap())
}

/// The contents of a page's fenced blocks of one `language`.
fn extract_code_blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn matches_documented_console_output() {
    let mut command_count = 0;
    for page in read_doc_pages() {
        let directory = TestDirectory::new();
        for block in extract_code_blocks(&page, "console") {
            for step in block.strip_prefix("$ ").unwrap().trim_end().split("\n$ ") {
                let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                let actual = directory.assert_succeeds(&format!("exec 2>&1; {command}"));
                // On a slow machine, progress lines such as "[10 s] Moving nodes" are logged too.
                let is_progress = |line: &&str| line.starts_with('[') && line.contains(" s] ");
                let actual =
                    Vec::from_iter(actual.lines().filter(|line| !is_progress(line))).join("\n");
                assert_eq!(actual.trim_end(), expected.trim_end(), "{command}");
                command_count += 1;
            }
        }
    }
    assert!(command_count >= 10, "{command_count}");
}

#[test]
fn runs_every_shell_example() {
    let has_parallel =
        TestDirectory::new().run_command("parallel --version").stdout.starts_with("GNU");
    let mut example_count = 0;
    for page in read_doc_pages() {
        let directory = TestDirectory::new();
        for example in extract_code_blocks(&page, "sh") {
            if has_parallel || !example.starts_with("parallel") {
                directory.assert_succeeds(&format!("set -e\n{example}"));
                example_count += 1;
            }
        }
    }
    assert!(example_count >= 10, "{example_count}");
}

#[test]
fn generates_completions_and_man_pages() {
    let directory = TestDirectory::new();
    for program in clusterability::cli::PROGRAMS.map(|program| program.name) {
        let page = directory.assert_succeeds(&format!("{program} --man"));
        assert!(
            page.contains(&format!(".TH {program} 1")) && page.contains("\\-\\-memory"),
            "{page}"
        );
        assert!(directory.assert_succeeds(&format!("{program} --completions bash > c.bash && source c.bash && complete -p {program}")).contains(program));
    }
    assert!(directory.assert_succeeds("delta-gen --man").contains("\\-\\-p\\-in"));
}

#[test]
fn fits_short_help_in_terminal_and_lists_verdicts() {
    let directory = TestDirectory::new();
    let programs = clusterability::cli::PROGRAMS.map(|program| program.name.to_owned());
    let models = ["er", "cm", "caveman", "sbm", "web", "from-model", "rewire"];
    let estimates = ["classes", "size", "returns", "planarity"];
    let commands = programs
        .into_iter()
        .chain(models.map(|model| format!("delta-gen {model}")))
        .chain(estimates.map(|estimate| format!("delta-estimate {estimate}")));
    for command in commands {
        let help = directory.assert_succeeds(&format!("COLUMNS=80 {command} -h"));
        assert!(help.lines().count() <= 24, "{help}");
        assert!(help.lines().all(|line| line.chars().count() <= 80), "{help}");
        assert!(
            directory.assert_succeeds(&format!("{command} --help")).contains("--temp-dir"),
            "{command}"
        );
    }
    let short_help = directory.assert_succeeds("COLUMNS=80 delta-run -h");
    for verdict in ["possibly-clusterable", "explained-by-degrees", "no-evidence", "untestable"] {
        assert!(short_help.contains(verdict), "{short_help}");
    }
    assert!(
        !short_help.contains("--alpha")
            && directory.assert_succeeds("delta-run --help").contains("--alpha")
    );
    assert!(directory.assert_succeeds("delta-run --man").contains("alpha"));
}
