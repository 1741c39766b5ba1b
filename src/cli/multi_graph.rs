//! `delta-run A B C`: tests several graphs, and continues if one of them fails.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::ReadArgs;
use super::history_args::HistoryArgs;
use super::{Console, console};
use crate::delta::{self, Finding, Options, Outcome};
use crate::error::{Error, Result};
use crate::history::History;
use crate::report::{Summary, to_json};
use crate::util::text::format_count;

pub(super) fn run_multiple_graphs(
    paths: &[PathBuf],
    read_args: &ReadArgs,
    options: &Options,
    history_args: &HistoryArgs,
    console: &Console<'_>,
) -> Result<()> {
    let history = history_args.open_history(console)?;
    let test_graph = |path: &Path, name: &str| -> Result<Outcome> {
        read_args.validate_paths(&[path], &[])?;
        let (graph, _) = crate::load(path, &read_args.to_convert_options(), console.job)?;
        let outcome = delta::test(&graph, options, console.job)?;
        let show_notes = |outcome: &Outcome| {
            console.print_notes(&Vec::from_iter(
                outcome.notes.iter().map(|note| note.with_name_prefix(name)),
            ));
        };
        let Some(history) = &history else {
            show_notes(&outcome);
            if console.json {
                console.print_result(&outcome)?;
            }
            history_args.set_exit_status(&outcome, &[], console);
            return Ok(outcome);
        };
        let history = History { source: Some(name.into()), ..history.clone() };
        let recorded = history.record(Finding::Outcome(outcome), Some(&graph), console.job)?;
        show_notes(recorded.outcome());
        let text = if console.json { to_json(&recorded) } else { recorded.format_alerts_summary() };
        console.print_text(&(text + "\n"))?;
        history_args.set_exit_status(recorded.outcome(), &recorded.entry.alerts, console);
        Ok(recorded.outcome().clone())
    };
    let mut outcomes = Vec::new();
    let mut failed_names = Vec::new();
    for path in paths {
        let name = path.display().to_string();
        match test_graph(path, &name) {
            Ok(outcome) => outcomes.push(outcome),
            Err(error) => {
                console::print_error(&error);
                if console.json {
                    let line = json!({
                        "graph": { "name": name },
                        "verdict": null,
                        "strength": null,
                        "error": error.message().with_flags(),
                    });
                    console.print_text(&(to_json(&line) + "\n"))?;
                }
                failed_names.push(name);
            }
        }
    }
    if !console.json && !outcomes.is_empty() {
        console.print_text(&outcomes.summary())?;
    }
    if failed_names.is_empty() {
        return Ok(());
    }
    let count = format_count(failed_names.len() as u64, "graph");
    Err(Error::new_unsupported(format!("{count} could not be tested: {}", failed_names.join(", "))))
}
