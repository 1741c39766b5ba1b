//! The table of a run's reps and their tests.

use std::ops::Range;
use std::path::Path;

use crate::delta::{Finding, TTest};
use crate::error::Result;
use crate::filesystem::OutputKind;
use crate::input::TablePreview;
use crate::runtime::{Job, Limits};
use crate::table::{BatchStatus, CellValue, Column, ColumnType, RowBuffer, TableWriter};

const BATCH_ROWS: usize = 2048;
/// The columns of a result's table, which follow `rep`.
const OUTCOME_COLUMNS: &str = "mean_local_density,delta,t,df,p,log10_p,rejects,ratio,corrected_t,\
                               corrected_df,corrected_p,corrected_log10_p,corrected_rejects";
/// The columns of a comparison's table, which follow `rep`.
const COMPARISON_COLUMNS: &str = "first_delta,second_delta,t,df,p,log10_p,rejects,excess_t,\
                                  excess_df,excess_p,excess_log10_p,excess_rejects";

pub(crate) const TRIAL_TABLE: OutputKind =
    OutputKind { description: "a table of trials", format: None, matches_file: is_trial_table };

fn is_trial_table(path: &Path) -> bool {
    TablePreview::read(path).is_some_and(|preview| match preview.get_column_names()[..] {
        ["rep", ref names @ ..] => {
            [OUTCOME_COLUMNS, COMPARISON_COLUMNS].contains(&&*names.join(","))
        }
        _ => false,
    })
}

/// Writes a row for each rep, with both its tests.
///
/// The format is as for [`write_edges`](crate::report::write_edges). An existing file is replaced
/// only if it is empty or a table of trials.
pub fn write_trials(path: impl AsRef<Path>, finding: &Finding) -> Result<()> {
    let job = Job::new(&Limits { threads: Some(1), ..Limits::default() })?;
    let writer = TableWriter::create(path.as_ref(), &TRIAL_TABLE, job.get_output_options())?;
    write_trial_table(writer, finding, &job)
}

pub(crate) fn write_trial_table(writer: TableWriter, finding: &Finding, job: &Job) -> Result<()> {
    match finding {
        Finding::Comparison(comparison) if !comparison.trials.is_empty() => {
            let trials = &comparison.trials;
            let push_trial = |index: usize, rows: &mut RowBuffer<'_>| {
                push_floats(trials[index].deltas, rows)?;
                push_test(&trials[index].delta_test, rows)?;
                push_test(&trials[index].excess_test, rows)
            };
            write_reps(writer, COMPARISON_COLUMNS, trials.len(), &push_trial, job)
        }
        // An earlier result has no reps to pair, so the new ones stand alone.
        _ => {
            let trials = &finding.first().trials;
            let push_trial = |index: usize, rows: &mut RowBuffer<'_>| {
                let trial = &trials[index];
                push_floats([trial.mean_local_density, trial.delta], rows)?;
                push_test(&trial.delta_test, rows)?;
                push_floats([trial.ratio], rows)?;
                push_test(&trial.degree_corrected, rows)
            };
            write_reps(writer, OUTCOME_COLUMNS, trials.len(), &push_trial, job)
        }
    }
}

fn write_reps(
    writer: TableWriter,
    column_names: &str,
    rep_count: usize,
    push_trial: &(dyn Fn(usize, &mut RowBuffer<'_>) -> Result<()> + Sync),
    job: &Job,
) -> Result<()> {
    let mut columns = vec![Column::new("rep", ColumnType::Integer)];
    columns.extend(column_names.split(',').map(|name| match name.ends_with("rejects") {
        true => Column::new(name, ColumnType::Boolean),
        false => Column::new(name, ColumnType::NullableFloat),
    }));
    let batches = (0..rep_count)
        .step_by(BATCH_ROWS)
        .map(|start| Ok(start..rep_count.min(start + BATCH_ROWS)));
    let fill_rows = |_: &mut (), indices: &mut Range<usize>, rows: &mut RowBuffer<'_>| {
        while !rows.is_full() {
            let Some(index) = indices.next() else { return Ok(BatchStatus::Exhausted) };
            rows.push_cell(CellValue::Integer(index as u64 + 1))?;
            push_trial(index, rows)?;
            rows.end_row();
        }
        Ok(BatchStatus::HasMoreRows)
    };
    writer.write_rows(&columns, batches, || (), fill_rows, job)?.commit_file()
}

fn push_floats<const N: usize>(values: [Option<f64>; N], rows: &mut RowBuffer<'_>) -> Result<()> {
    values.into_iter().try_for_each(|value| rows.push_cell(CellValue::Float(value)))
}

fn push_test(test: &TTest, rows: &mut RowBuffer<'_>) -> Result<()> {
    push_floats([test.t, test.df, test.p, test.log10_p], rows)?;
    rows.push_cell(CellValue::Boolean(test.rejects))
}
