//! The programs: arguments, progress and exit codes. This is the only code that prints.

mod args;
mod cluster;
mod command;
mod console;
mod convert;
mod demo;
mod estimate;
mod generate;
mod history_args;
mod info;
mod input_list;
mod manual;
mod merge;
mod multi_graph;
mod progress;
mod run;
mod run_outputs;
mod sample;
mod signals;

use std::ffi::OsString;

use crate::error::{Error, Result};
use command::CliCommand;
use console::{CommandExitStatus, Console};

const EXIT_FAILURE: u8 = 1;
const EXIT_USAGE: u8 = 2;
const EXIT_ALERT: u8 = 3;

/// One of the programs.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    /// Its name, such as `delta-run`.
    pub name: &'static str,
    /// Runs the program on arguments that start with its name, and returns its exit code: 0 for any
    /// verdict, 1 for invalid input or an I/O error, 2 for a usage error, and 3 if a `--fail-on`
    /// condition is met. It installs handlers for SIGINT and SIGTERM.
    pub main: fn(Vec<OsString>) -> u8,
}

/// `delta-convert`
pub const CONVERT: Program = Program { name: "delta-convert", main: main::<convert::ConvertArgs> };
/// `delta-cluster`
pub const CLUSTER: Program = Program { name: "delta-cluster", main: main::<cluster::ClusterArgs> };
/// `delta-gen`
pub const GEN: Program = Program { name: "delta-gen", main: main::<generate::GenerateArgs> };
/// `delta-merge`
pub const MERGE: Program = Program { name: "delta-merge", main: main::<merge::MergeArgs> };
/// `delta-sample`
pub const SAMPLE: Program = Program { name: "delta-sample", main: main::<sample::SampleArgs> };
/// `delta-estimate`
pub const ESTIMATE: Program =
    Program { name: "delta-estimate", main: main::<estimate::EstimateArgs> };
/// `delta-info`
pub const INFO: Program = Program { name: "delta-info", main: main::<info::InfoArgs> };
/// `delta-run`
pub const RUN: Program = Program { name: "delta-run", main: main::<run::RunArgs> };

/// All the programs.
pub const PROGRAMS: [Program; 8] = [CONVERT, RUN, CLUSTER, INFO, MERGE, GEN, SAMPLE, ESTIMATE];

impl Program {
    /// Runs the program on the process's arguments.
    pub fn run_from_env(self) -> std::process::ExitCode {
        (self.main)(std::env::args_os().collect()).into()
    }
}

fn main<C: CliCommand>(arguments: Vec<OsString>) -> u8 {
    let definition =
        manual::limit_short_help(manual::add_manual_flags(C::command()), C::MAIN_FLAGS);
    let result = match manual::render_requested_manual(definition.clone(), &arguments) {
        Some(text) => console::write_stdout(&text).map(|()| CommandExitStatus::Success),
        None => match definition
            .try_get_matches_from(arguments)
            .and_then(|matches| C::from_arg_matches(&matches))
        {
            Ok(command) => set_up_and_run(&command),
            Err(error) => return console::print_usage(&error),
        },
    };
    match result {
        Ok(CommandExitStatus::Success) => 0,
        Ok(CommandExitStatus::AlertRaised) => EXIT_ALERT,
        Err(error) => {
            console::print_error(&error);
            if matches!(error, Error::Usage(_)) { EXIT_USAGE } else { EXIT_FAILURE }
        }
    }
}

fn set_up_and_run(command: &impl CliCommand) -> Result<CommandExitStatus> {
    crate::runtime::limits::address_space::share_heaps_if_limited();
    signals::install_signal_handlers()?;
    #[cfg(feature = "parquet")]
    console::silence_parquet_panics();
    Console::run_with_progress(
        &command.get_common_args().create_job()?,
        &command.get_common_args().console,
        |console| command.run_command(console),
    )
}
