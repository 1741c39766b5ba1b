//! Text that describes results, shared by the terminal summary and the HTML report.

pub(super) mod alerts;
pub(super) mod classes;
pub(super) mod communities;
pub(super) mod comparison;
pub(super) mod decision;
pub(super) mod run;
mod truncation;

use super::numbers::{format_number, format_p_value};
use crate::delta::Counted;
use crate::graph::GraphFacts;
use crate::message::{Note, NoteCode};
use crate::util::text::{escape_control_chars, format_count, format_thousands};

/// Some text under a short label.
pub(super) struct LabeledValue {
    pub label: &'static str,
    pub text: String,
}

impl LabeledValue {
    pub fn new(label: &'static str, text: impl Into<String>) -> Self {
        Self { label, text: text.into() }
    }
}

/// A small table for people to read.
pub(super) struct TextTable {
    /// Empty if the table has no header.
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl TextTable {
    pub fn new(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let header = header.iter().map(|&name| name.into()).collect();
        Self { header, rows: rows.into_iter().collect() }
    }
}

/// Builds a table row from values that implement `Display`.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use row;

/// The severity of a report's verdict, which sets the colour of its banner.
#[derive(Clone, Copy)]
pub(super) enum Severity {
    Good,
    Fair,
    Warning,
    Neutral,
    Alert,
}

pub(super) fn describe_graph_size(node_count: u64, arc_count: u64, directed: bool) -> String {
    let links = match directed {
        true => format!("{}, directed", format_count(arc_count, "arc")),
        false => format!(
            "{} ({})",
            format_count(arc_count / 2, "undirected edge"),
            format_count(arc_count, "arc")
        ),
    };
    format!("{}, {links}", format_count(node_count, "node"))
}

/// Formats `arguments` as a POSIX shell command, quoting each as needed.
pub(super) fn format_command_line(arguments: &[String]) -> String {
    let quoted = arguments.iter().map(|argument| {
        shlex::try_quote(argument)
            .map_or_else(|_| "''".into(), |argument| escape_control_chars(&argument))
    });
    Vec::from_iter(quoted).join(" ")
}

/// The placeholder in a command for a graph that has no path.
pub(super) const GRAPH_PLACEHOLDER: &str = "GRAPH";

/// Formats `path` as an argument that cannot be parsed as a flag.
pub(super) fn format_path_argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.into() }
}

pub(super) fn format_graph_argument(graph: &GraphFacts) -> String {
    if graph.has_no_path { GRAPH_PLACEHOLDER.into() } else { format_path_argument(&graph.name) }
}

const TEST_COLUMNS: [&str; 5] = ["Test", "Significant", "p", "t", "Reps that reject"];

fn format_yes_no(value: bool) -> &'static str {
    if value { "yes" } else { "no" }
}

/// `reps` is `None` if each rep was a census, since one result then represents them all.
fn build_test_row(name: &str, test: &Counted, reps: Option<u32>) -> Vec<String> {
    let rejections = match (test.rejections, reps) {
        (None, _) => "none run".into(),
        (Some(_), None) => "census".into(),
        (Some(count), Some(reps)) => {
            format!("{} of {}", format_thousands(count.into()), format_thousands(reps.into()))
        }
    };
    let pooled = &test.pooled;
    row![
        name,
        format_yes_no(pooled.rejects),
        format_p_value(pooled.log10_p),
        format_number(pooled.t),
        rejections
    ]
}

fn has_note(notes: &[Note], code: NoteCode) -> bool {
    notes.iter().any(|note| note.code == code)
}
