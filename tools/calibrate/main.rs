//! Measures the false alarms and the power of the tests and of the verdict on fresh graphs.
//!
//! `cargo run --release --example calibrate`. It fails if a rate is out of bounds.

mod densities;
mod graph_families;
mod rate;
mod strength;

use std::path::PathBuf;

use clap::Parser;
use clusterability::{Job, Limits, Result};

#[derive(Clone, Copy, clap::ValueEnum)]
enum CalibrationTable {
    /// How often each kind of graph gets each strength
    Strength,
    /// How often the tests of densities reject, at each of four sample sizes
    Densities,
}

/// Print one of the manual's calibration tables.
#[derive(Parser)]
struct CalibrationArgs {
    #[arg(value_enum, default_value = "densities")]
    table: CalibrationTable,
    /// Fresh graphs for each row
    #[arg(long, default_value_t = 200)]
    graphs: u64,
    /// The nodes in a sparse graph; dense ones have a tenth
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(2000..=10_000_000))]
    nodes: u64,
    /// Only the rows whose names contain this text
    #[arg(long, default_value = "")]
    only: String,
    /// For the densities: real graphs to add rewirings of
    #[arg(long, num_args = 1..)]
    rewire: Vec<PathBuf>,
    /// The seed of the first graph
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Prints the tables, and returns a message for each rate that is out of bounds.
fn run_calibration(args: &CalibrationArgs) -> Result<Vec<String>> {
    let job = Job::new(&Limits::default())?;
    match args.table {
        CalibrationTable::Strength => strength::calibrate_strength(args, &job),
        CalibrationTable::Densities => densities::calibrate_densities(args, &job),
    }
}

fn main() -> std::process::ExitCode {
    let failures =
        run_calibration(&CalibrationArgs::parse()).unwrap_or_else(|error| vec![error.to_string()]);
    failures.iter().for_each(|failure| eprintln!("error: {failure}"));
    u8::from(!failures.is_empty()).into()
}

#[test]
fn keeps_density_error_rates_within_bounds() {
    let args = CalibrationArgs::parse_from(["calibrate", "--graphs", "30", "--nodes", "4000"]);
    assert_eq!(run_calibration(&args).unwrap(), Vec::<String>::new());
}

#[test]
fn keeps_strength_error_rates_within_bounds() {
    let args =
        CalibrationArgs::parse_from(["calibrate", "strength", "--graphs", "6", "--nodes", "4000"]);
    assert_eq!(run_calibration(&args).unwrap(), Vec::<String>::new());
}
