//! The history file: a line of JSON for each run, read and appended under a lock.
//!
//! Three line formats are read. The current one is a result with an [`Entry`]. The first release's
//! Slurm script wrote a result with `date` and `source`, and its cron recipe a result or a
//! comparison with no date. Those two have no `alerts`, so their alerts are computed when they are
//! read.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::baseline_comparison::BaselineComparison;
use super::identity::NIGHTLY_OVERLAP_COUNT;
use super::series::Series;
use super::{Date, Entry, History, RunMetrics};
use crate::delta::result_json::for_each_document;
use crate::delta::{NodeSketch, Outcome};
use crate::error::{Error, Result};
use crate::filesystem::output::{OutputFile, is_stdout};
use crate::json::{create_text_reader, find_torn_line, is_utf16, to_json};
use crate::runtime::{Job, Reservation};

const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(20);
/// The memory of a run with its alerts, in a vector that doubles as it grows and is then sorted.
const BYTES_PER_RUN: u64 = 3 * size_of::<HistoryLine>() as u64 + 512;
/// A series besides its paths, in a table that doubles as it grows and in two lists.
const BYTES_PER_SERIES: u64 = 400;
/// The memory of one line as text and parsed, and of the trend report.
const READ_BUFFER_BYTES: u64 = 1 << 20;
const OPERATION_NAME: &str = "this history";

/// An open history, which no other job can use until it is dropped.
pub(super) struct HistoryFile<'p> {
    file: File,
    path: &'p Path,
    /// The bytes of a torn last line, which reading skips and appending removes.
    pub torn_line: Option<Range<u64>>,
}

/// The runs of one graph in a history, up to a date.
pub(super) struct PreviousRuns {
    /// The series' name, as the history spells it.
    pub source: Option<String>,
    /// Sorted by date.
    pub runs: Vec<RunMetrics>,
    /// The complete result of the last run.
    pub last_outcome: Option<Outcome>,
    /// The sketch of the last healthy one that has a sketch.
    pub healthy_sketch: Option<NodeSketch>,
    /// The sketches of the latest earlier dates, healthy or not, in order of date.
    pub nightly_sketches: Vec<NodeSketch>,
    /// The entry of the current result, if the history already contains it.
    pub duplicate_entry: Option<Entry>,
    /// The file's other named series, latest first.
    pub other_series: Vec<Series>,
    /// Whether the series has a line of any date.
    has_lines: bool,
    _reservation: Reservation,
}

/// The keys that identify a line's graph, and whether its alerts are stored.
#[derive(Deserialize)]
struct HistoryLineKeys {
    source: Option<String>,
    source_path: Option<String>,
    alerts: Option<IgnoredAny>,
}

struct HistoryLine {
    run: RunMetrics,
    /// Its date or, if it has none, that of the line above.
    sort_date: Option<Date>,
    has_stored_alerts: bool,
}

impl<'p> HistoryFile<'p> {
    /// Returns the errors that `open_locked` and `read_previous_runs` would, without creating the
    /// file.
    pub fn validate_history(history: &History, job: &Job) -> Result<()> {
        check_is_file(&history.path)?;
        if history.path.exists() {
            HistoryFile::open_locked(&history.path, job)?
                .read_series(&history.source, history, None, job)
                .map(drop)
        } else {
            OutputFile::check_creatable(&history.path)
        }
    }

    /// Opens or creates the file, and waits for an exclusive lock on it.
    pub fn open_locked(path: &'p Path, job: &Job) -> Result<Self> {
        check_is_file(path)?;
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.map_err(|error| Error::new_io("write", path, error))?;
        job.start_stage("Reading the history", 0);
        loop {
            match file.try_lock() {
                Ok(()) => {
                    let torn_line = find_torn_line(&file)
                        .map_err(|error| Error::new_io("read", path, error))?;
                    return Ok(Self { file, path, torn_line });
                }
                Err(TryLockError::Error(error)) => return Err(Error::new_io("lock", path, error)),
                Err(TryLockError::WouldBlock) => {
                    job.check_cancelled()?;
                    std::thread::sleep(LOCK_RETRY_INTERVAL);
                }
            }
        }
    }

    /// Reads the series that `current_outcome` continues: that of `history`'s source or, if there is none,
    /// one whose source is another spelling of `graph_path`.
    pub fn read_previous_runs(
        &mut self,
        history: &History,
        graph_path: &str,
        current_outcome: &Outcome,
        job: &Job,
    ) -> Result<PreviousRuns> {
        let past = self.read_series(&history.source, history, Some(current_outcome), job)?;
        if past.has_lines {
            return Ok(past);
        }
        let is_match = |series: &&Series| series.matches_path(Path::new(graph_path), self.path);
        match past.other_series.iter().find(is_match) {
            Some(series) => {
                self.read_series(&Some(series.source.clone()), history, Some(current_outcome), job)
            }
            None => Ok(past),
        }
    }

    /// Reads the runs of `source` up to `history`'s date, and looks among them for `current_outcome`.
    fn read_series(
        &mut self,
        source: &Option<String>,
        history: &History,
        current_outcome: Option<&Outcome>,
        job: &Job,
    ) -> Result<PreviousRuns> {
        let name = self.path.display().to_string();
        self.check_is_utf8(&name)?;
        let mut reservation = job.reserve_memory(READ_BUFFER_BYTES, OPERATION_NAME)?;
        let mut lines = Vec::new();
        let mut sort_date = None;
        let mut last_outcome = LatestByDate::default();
        let mut healthy_sketch = LatestByDate::default();
        let mut nightly_sketches = BTreeMap::new();
        let mut duplicate_entry = None;
        let mut has_lines = false;
        let mut line_index = 0;
        let mut other_lines = HashMap::new();
        self.file.rewind().map_err(|error| Error::new_io("read", self.path, error))?;
        let original_len = self.torn_line.as_ref().map_or(u64::MAX, |bytes| bytes.start);
        for_each_document(
            create_text_reader((&self.file).take(original_len)),
            &name,
            |document| {
                job.check_cancelled()?;
                let outcome = Outcome::from_json_text(&name, document)?;
                let keys: HistoryLineKeys = parse_line(&name, document)?;
                line_index += 1;
                if keys.source != *source {
                    let Some(other) = keys.source else { return Ok(()) };
                    let bytes = other.len() + keys.source_path.as_ref().map_or(0, String::len);
                    if other_lines.insert(other, (line_index, keys.source_path)).is_none() {
                        reservation.grow_by(BYTES_PER_SERIES + bytes as u64, OPERATION_NAME)?;
                    }
                    return Ok(());
                }
                has_lines = true;
                sort_date = outcome.date.or(sort_date);
                if sort_date > Some(history.date) {
                    return Ok(());
                }
                let has_stored_alerts = keys.alerts.is_some();
                let entry =
                    if has_stored_alerts { parse_line(&name, document)? } else { Entry::default() };
                reservation.grow_by(BYTES_PER_RUN, OPERATION_NAME)?;
                lines.push(HistoryLine {
                    run: RunMetrics::new(&outcome, &entry),
                    sort_date,
                    has_stored_alerts,
                });
                if let Some(sketch) = entry.node_sketch.clone().filter(|_| entry.alerts.is_empty())
                {
                    healthy_sketch.update_value(sort_date, sketch);
                }
                if let Some(sketch) =
                    entry.node_sketch.clone().filter(|_| sort_date < Some(history.date))
                {
                    nightly_sketches.insert(sort_date, sketch);
                    if nightly_sketches.len() > NIGHTLY_OVERLAP_COUNT {
                        nightly_sketches.pop_first();
                    }
                }
                // A later line of tonight's date supersedes a stored result, if either resets the baseline.
                if outcome.date == Some(history.date) && (entry.accepted || history.accept) {
                    duplicate_entry = None;
                }
                let is_duplicate = current_outcome
                    .is_some_and(|current_outcome| is_same_result(current_outcome, &outcome));
                // Accepting a stored run, or judging it by another tolerance, takes a line of its own.
                let has_same_alert_settings = entry.accepted
                    || !history.accept && entry.size_tolerance == history.size_tolerance;
                if has_stored_alerts && is_duplicate && has_same_alert_settings {
                    duplicate_entry = Some(entry);
                }
                last_outcome.update_value(sort_date, outcome);
                Ok(())
            },
        )?;
        let mut other_lines = Vec::from_iter(other_lines);
        other_lines.sort_by_key(|&(_, (line_index, _))| std::cmp::Reverse(line_index));
        let other_series = other_lines
            .into_iter()
            .map(|(source, (_, source_path))| Series { source, source_path });
        Ok(PreviousRuns {
            source: source.clone(),
            runs: sort_and_evaluate_runs(lines),
            last_outcome: last_outcome.value,
            healthy_sketch: healthy_sketch.value,
            nightly_sketches: nightly_sketches.into_values().collect(),
            duplicate_entry,
            other_series: other_series.collect(),
            has_lines,
            _reservation: reservation,
        })
    }

    /// Appending a line of UTF-8 would corrupt a file that an editor has saved as UTF-16.
    fn check_is_utf8(&self, name: &str) -> Result<()> {
        if is_utf16(&self.file).map_err(|error| Error::new_io("read", self.path, error))? {
            return Err(Error::new_input(
                name,
                None,
                "it is in UTF-16; save it as UTF-8 to add to it",
            ));
        }
        Ok(())
    }

    /// Adds a whole line, or leaves the complete lines as they were.
    pub fn append_entry(&mut self, outcome: &Outcome, entry: &Entry) -> Result<()> {
        #[derive(Serialize)]
        struct SerializedHistoryLine<'a> {
            #[serde(flatten)]
            outcome: &'a Outcome,
            #[serde(flatten)]
            entry: &'a Entry,
        }
        let line = to_json(&SerializedHistoryLine { outcome, entry }) + "\n";
        self.append_text(line).map_err(|error| Error::new_io("write", self.path, error))
    }

    fn append_text(&mut self, mut line: String) -> io::Result<()> {
        if let Some(bytes) = self.torn_line.take() {
            self.file.set_len(bytes.start)?;
        }
        let original_len = self.file.metadata()?.len();
        let mut last_byte = *b"\n";
        self.file.read_at(&mut last_byte, original_len.saturating_sub(1))?;
        if last_byte != *b"\n" {
            line.insert(0, '\n');
        }
        let write_result = self.file.write_all(line.as_bytes()).and_then(|()| self.file.sync_all());
        write_result.inspect_err(|_| drop(self.file.set_len(original_len)))
    }
}

fn check_is_file(path: &Path) -> Result<()> {
    let name = path.display();
    if is_stdout(path) {
        return Err(Error::new_usage(format!(
            "the history {name} cannot also be the standard output"
        )));
    }
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Error::new_usage(format!("the history {name} is not a regular file")));
    }
    Ok(())
}

fn parse_line<'a, T: Deserialize<'a>>(name: &str, document: &'a str) -> Result<T> {
    serde_json::from_str(document).map_err(|error| {
        Error::new_input(name, None, format!("one of its lines is corrupt: {error}"))
    })
}

fn is_same_result(current_outcome: &Outcome, stored: &Outcome) -> bool {
    current_outcome.date == stored.date
        && current_outcome.graph.fingerprint == stored.graph.fingerprint
        && current_outcome.graph.directed == stored.graph.directed
        && current_outcome.settings == stored.settings
}

/// Returns the runs sorted by date, and computes the alerts and baseline of those stored without
/// them.
fn sort_and_evaluate_runs(mut lines: Vec<HistoryLine>) -> Vec<RunMetrics> {
    lines.sort_by_key(|line| line.sort_date);
    let mut runs = Vec::with_capacity(lines.len() + 1);
    for HistoryLine { mut run, has_stored_alerts, .. } in lines {
        if !has_stored_alerts
            && let Some(comparison) = BaselineComparison::compare_run(&run, None, &[], &runs)
        {
            run.alerts = comparison.alerts;
            run.baseline = Some(comparison.baseline);
        }
        runs.push(run);
    }
    runs
}

/// The value with the latest date so far. Of two with equal dates, it retains the later line's.
struct LatestByDate<T> {
    date: Option<Date>,
    value: Option<T>,
}

impl<T> Default for LatestByDate<T> {
    fn default() -> Self {
        Self { date: None, value: None }
    }
}

impl<T> LatestByDate<T> {
    fn update_value(&mut self, date: Option<Date>, value: T) {
        if date >= self.date {
            *self = Self { date, value: Some(value) };
        }
    }
}
