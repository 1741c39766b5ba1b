//! Results go to stdout; notes, errors and progress go to stderr.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::channel;

use serde::Serialize;

use super::progress::ProgressDisplay;
use crate::error::{Error, Result};
use crate::filesystem::output::is_stdout;
use crate::json::write_json;
use crate::message::Note;
use crate::report::Summary;
use crate::runtime::Job;
use crate::util::text::escape_control_chars;

#[derive(Debug, clap::Args)]
pub(super) struct ConsoleArgs {
    /// Print the result as one line of JSON
    #[arg(long, global = true)]
    json: bool,
    /// Show no progress and no notes
    #[arg(long, short, global = true)]
    quiet: bool,
}

pub(super) struct Console<'j> {
    pub job: &'j Job,
    pub json: bool,
    quiet: bool,
    progress: ProgressDisplay<'j>,
    printed_notes: Mutex<HashSet<String>>,
    exit_status: Mutex<CommandExitStatus>,
}

/// The exit status of a command that returned no error.
#[derive(Clone, Copy, Default)]
pub(super) enum CommandExitStatus {
    #[default]
    Success,
    /// A condition of `--fail-on` was met.
    AlertRaised,
}

impl<'j> Console<'j> {
    /// Runs `task` while another thread displays the job's progress.
    pub fn run_with_progress(
        job: &'j Job,
        args: &ConsoleArgs,
        task: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<CommandExitStatus> {
        let console = Self {
            job,
            json: args.json,
            quiet: args.quiet,
            progress: ProgressDisplay::new(job),
            printed_notes: Mutex::default(),
            exit_status: Mutex::default(),
        };
        std::thread::scope(|scope| {
            let (_stop_sender, stop_receiver) = channel();
            if !args.quiet {
                scope.spawn(|| console.progress.display_until_stopped(stop_receiver));
            }
            task(&console).map(|()| *console.exit_status.lock().unwrap())
        })
    }

    fn suspend_progress<T>(&self, print: impl FnOnce() -> T) -> T {
        self.progress.suspend_bar(print)
    }

    /// Prints a result as JSON or as text.
    pub fn print_result(&self, result: &(impl Serialize + Summary)) -> Result<()> {
        if !self.json {
            return self.print_text(&result.summary());
        }
        // Streamed, since escaped names can make the text far larger than the result.
        let write_line =
            |stdout: &mut dyn Write| write_json(stdout, result).and_then(|()| writeln!(stdout));
        self.suspend_progress(|| write_to_stdout(write_line))
    }

    /// Prints `result`, unless one of `outputs` is stdout, which must then contain only that
    /// output.
    pub fn print_result_unless_stdout_used(
        &self,
        outputs: &[&Path],
        result: &(impl Serialize + Summary),
    ) -> Result<()> {
        if outputs.iter().any(|path| is_stdout(path)) { Ok(()) } else { self.print_result(result) }
    }

    /// Prints `text`, whose control characters must already be escaped.
    pub fn print_text(&self, text: &str) -> Result<()> {
        self.suspend_progress(|| write_stdout(text))
    }

    /// Prints the summary of an intermediate step to stderr.
    pub fn print_step_summary(&self, summary: &impl Summary) {
        self.write_stderr(&summary.summary());
    }

    /// Prints each distinct note once, since a run repeats the warnings of the preceding
    /// conversion.
    pub fn print_notes(&self, notes: &[Note]) {
        for text in notes.iter().map(Note::with_flags) {
            if self.printed_notes.lock().unwrap().insert(text.clone()) {
                self.write_stderr(&format!("note: {}\n", escape_control_chars(&text)));
            }
        }
    }

    /// Prints `reason` and sets the exit status to `AlertRaised`. Like an error, it is printed even
    /// when quiet.
    pub fn raise_alert(&self, reason: &str) {
        let _ = self
            .suspend_progress(|| writeln!(io::stderr(), "alert: {}", escape_control_chars(reason)));
        *self.exit_status.lock().unwrap() = CommandExitStatus::AlertRaised;
    }

    fn write_stderr(&self, text: &str) {
        if !self.quiet {
            let _ = self.suspend_progress(|| io::stderr().write_all(text.as_bytes()));
        }
    }
}

pub(super) fn write_stdout(text: &str) -> Result<()> {
    write_to_stdout(|stdout| stdout.write_all(text.as_bytes()))
}

/// Writes `text` to stdout. A broken pipe, as from `head`, is ignored so that the job continues.
fn write_to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Io { action: "write to stdout".into(), source })
        }
        _ => Ok(()),
    }
}

/// The Parquet library panics on some corrupt files, which our reader reports as ordinary errors.
#[cfg(feature = "parquet")]
pub(super) fn silence_parquet_panics() {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::input::is_reading_parquet() {
            default_hook(panic);
        }
    }));
}

pub(super) fn print_error(error: &Error) {
    let _ =
        writeln!(io::stderr(), "error: {}", escape_control_chars(&error.message().with_flags()));
}

/// Prints clap's help or usage error, and returns the exit code.
pub(super) fn print_usage(error: &clap::Error) -> u8 {
    if error.use_stderr() {
        // A usage error quotes the user's argument, so control characters are escaped.
        error
            .to_string()
            .lines()
            .for_each(|line| drop(writeln!(io::stderr(), "{}", escape_control_chars(line))));
    } else {
        let _ = error.print();
    }
    error.exit_code() as u8
}
