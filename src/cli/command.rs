//! The interface that each program implements.

use clap::Parser;

use super::args::CommonArgs;
use super::console::Console;
use crate::error::Result;

/// A program's parsed arguments.
pub(super) trait CliCommand: Parser {
    /// The flags that `-h` shows, so that it fits a screen. `--help` shows every one.
    const MAIN_FLAGS: &[&str] = &["seed", "json"];

    fn get_common_args(&self) -> &CommonArgs;
    fn run_command(&self, console: &Console<'_>) -> Result<()>;
}
