//! Compares a result with a history's earlier runs, and appends it.

use std::ops::Range;

use serde::Serialize;

use super::baseline_comparison::BaselineComparison;
use super::file::{HistoryFile, PreviousRuns};
use super::{Alert, Entry, History, PreviousComparison, RunMetrics, series};
use crate::delta::{self, Comparison, Difference, Finding, NodeSketch, Outcome};
use crate::error::Result;
use crate::graph::Graph;
use crate::message::{Note, NoteCode, Setting, message};
use crate::runtime::Job;

/// A result that was recorded in a history.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Recorded {
    /// The result, with its date.
    #[serde(flatten)]
    pub finding: Finding,
    /// Its alerts and their baseline.
    #[serde(flatten)]
    pub entry: Entry,
    /// False if the history had this result for this date already.
    #[serde(skip)]
    pub appended: bool,
    /// The graph's runs by date, up to and including this one.
    #[serde(skip)]
    pub(crate) runs: Vec<RunMetrics>,
}

impl History {
    /// Returns an error if the file is not a valid history or is not writable. Call it before a
    /// long run.
    pub fn check(&self, job: &Job) -> Result<()> {
        self.check_size_tolerance()?;
        HistoryFile::validate_history(self, job)
    }

    /// Compares a result with the baseline and appends it, unless it is already recorded.
    /// Concurrent jobs are serialised by a file lock. For a comparison, the first graph's result is
    /// recorded.
    ///
    /// `graph` is the tested graph. It is `None` for a merged result, whose parts contain its
    /// sketch.
    pub fn record(
        &self,
        mut finding: Finding,
        graph: Option<&Graph>,
        job: &Job,
    ) -> Result<Recorded> {
        self.check_size_tolerance()?;
        let outcome = finding.get_first_mut();
        outcome.date = Some(self.date);
        if let Some(graph) = graph {
            graph.check_not_replaced_by(&self.path)?;
            outcome.node_sketch = Some(NodeSketch::from_graph(graph, |_| true, job)?);
        }

        let mut file = HistoryFile::open_locked(&self.path, job)?;
        let graph_path = self.source.clone().unwrap_or_else(|| outcome.graph.name.clone());
        let mut previous_runs = file.read_previous_runs(self, &graph_path, outcome, job)?;
        let duplicate_entry = previous_runs.duplicate_entry.take();
        let appended = duplicate_entry.is_none();
        let entry = match duplicate_entry {
            Some(entry) => entry,
            None => {
                let entry = self.create_entry(outcome, &graph_path, &previous_runs);
                outcome.notes.extend(file.torn_line.clone().map(describe_torn_line));
                outcome.notes.extend(self.collect_notes(outcome, &previous_runs));
                file.append_entry(outcome, &entry)?;
                previous_runs.runs.push(RunMetrics::new(outcome, &entry));
                entry
            }
        };
        Ok(Recorded { finding, entry, appended, runs: previous_runs.runs })
    }

    fn create_entry(
        &self,
        outcome: &Outcome,
        graph_path: &str,
        previous_runs: &PreviousRuns,
    ) -> Entry {
        let mut entry = Entry {
            source: previous_runs.source.clone(),
            source_path: previous_runs
                .source
                .as_ref()
                .and_then(|_| series::get_source_path(graph_path)),
            accepted: self.accept,
            size_tolerance: self.size_tolerance,
            node_sketch: outcome.node_sketch.clone(),
            ..Entry::default()
        };
        let sketches = outcome.node_sketch.as_ref().zip(previous_runs.healthy_sketch.as_ref());
        let overlap = sketches.map(|(current, previous)| current.compute_overlap(previous));
        let nightly_sketches =
            Vec::from_iter(previous_runs.nightly_sketches.iter().chain(&outcome.node_sketch));
        let nightly_overlaps = Vec::from_iter(
            nightly_sketches
                .array_windows()
                .map(|[previous, after]| after.compute_overlap(previous)),
        );
        let baseline_comparison = BaselineComparison::compare_run(
            &RunMetrics::new(outcome, &entry),
            overlap,
            &nightly_overlaps,
            &previous_runs.runs,
        );
        let differs_from_baseline = baseline_comparison
            .as_ref()
            .is_some_and(|comparison| has_size_or_identity_alert(&comparison.alerts));
        entry.comparison =
            self.compare_with_previous(outcome, differs_from_baseline, previous_runs);
        if let Some(BaselineComparison { baseline, alerts }) = baseline_comparison {
            entry.baseline = Some(baseline);
            entry.alerts = if self.accept { Vec::new() } else { alerts };
        }
        entry
    }

    /// `None` without a previous run, or if that had another kind of neighbourhood.
    fn compare_with_previous(
        &self,
        outcome: &Outcome,
        differs_from_baseline: bool,
        previous_runs: &PreviousRuns,
    ) -> Option<PreviousComparison> {
        let previous = Outcome { notes: Vec::new(), ..previous_runs.last_outcome.clone()? };
        let default_min_change = delta::Options::default().min_change;
        let previous_date = previous.date;
        let current = Outcome { notes: Vec::new(), ..outcome.clone() };
        let Comparison {
            mut verdict,
            min_change,
            delta_test,
            excess_test,
            advantage_test,
            mut notes,
            ..
        } = Comparison::new(current, previous, default_min_change).ok()?;
        if differs_from_baseline || has_size_or_identity_alert(&previous_runs.runs.last()?.alerts) {
            verdict = Difference::Untestable;
            let text = "The graph's size or identity changed, so its clustering is not compared.";
            notes = vec![Note::new(NoteCode::GraphChanged, text)];
        }
        Some(PreviousComparison {
            previous_date,
            verdict,
            min_change,
            delta_test,
            excess_test,
            advantage_test,
            notes,
        })
    }

    /// Returns notes on previous runs that were excluded from the comparison by their source or
    /// settings.
    fn collect_notes(&self, outcome: &Outcome, previous_runs: &PreviousRuns) -> Vec<Note> {
        let mut notes = Vec::new();
        if let (None, [], Some(other_source)) =
            (&previous_runs.source, &previous_runs.runs[..], previous_runs.other_series.first())
        {
            let text = message![
                "The history's runs are all of named graphs, so this one starts afresh. To \
                 continue one of them, give for example ",
                Setting::SOURCE.with_value(&other_source.source),
                "."
            ];
            notes.push(Note::new(NoteCode::OtherSources, text));
        }
        let last_healthy = previous_runs.runs.iter().rfind(|run| run.is_healthy());
        let has_other_settings = |run: &RunMetrics| {
            let has_other_pairs = ![0, outcome.settings.pairs].contains(&run.settings.pairs);
            has_other_pairs || run.settings.neighbors != outcome.settings.neighbors
        };
        if !self.accept && last_healthy.is_some_and(has_other_settings) {
            let text = message![
                "The last healthy run had another ",
                Setting::PAIRS,
                " or ",
                Setting::NEIGHBORS,
                ". The figures that depend on them are compared only between runs that agree."
            ];
            notes.push(Note::new(NoteCode::SettingsChanged, text));
        }
        notes
    }
}

fn describe_torn_line(bytes: Range<u64>) -> Note {
    let text = format!(
        "Removed the history's incomplete last line ({} bytes), which an interrupted write left.",
        bytes.end - bytes.start
    );
    Note::new(NoteCode::TornLine, text)
}

/// Whether `alerts` indicate a different graph, whose clustering is then not compared.
fn has_size_or_identity_alert(alerts: &[Alert]) -> bool {
    alerts.iter().any(|alert| alert.code.is_of_size_or_identity())
}

impl Recorded {
    /// The result that was recorded.
    pub fn outcome(&self) -> &Outcome {
        self.finding.first()
    }
}
