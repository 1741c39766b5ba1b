//! A job's progress on stderr: as a bar on a terminal, and as lines in a log.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::runtime::{Job, Progress};

/// A job that finishes within this delay displays no progress.
const FIRST_DRAW_DELAY: Duration = Duration::from_millis(300);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct ProgressDisplay<'j> {
    job: &'j Job,
    bar: Mutex<ProgressBarState>,
}

#[derive(Default)]
struct ProgressBarState {
    active_bar: Option<ProgressBar>,
    active_stage: &'static str,
    /// A stage that had finished when something was printed, and so must not be drawn again.
    finished_stage: Option<Progress>,
}

impl<'j> ProgressDisplay<'j> {
    pub fn new(job: &'j Job) -> Self {
        Self { job, bar: Mutex::default() }
    }

    /// Displays the progress until the sender of `stop_receiver` is dropped.
    pub fn display_until_stopped(&self, stop_receiver: Receiver<()>) {
        let start_time = Instant::now();
        let is_terminal = io::stderr().is_terminal();
        let mut timeout = if is_terminal { FIRST_DRAW_DELAY } else { LOG_INTERVAL };
        while stop_receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
            let progress = self.job.progress();
            if is_terminal {
                self.bar.lock().unwrap().draw_progress(progress);
                timeout = REDRAW_INTERVAL;
            } else {
                log_progress(progress, start_time.elapsed());
                // Back off, so that a job of several hours logs few lines.
                timeout = (start_time.elapsed() / 4).max(LOG_INTERVAL);
            }
        }
        self.bar.lock().unwrap().clear();
    }

    /// Hides the bar while `print` runs.
    pub fn suspend_bar<T>(&self, print: impl FnOnce() -> T) -> T {
        let mut bar = self.bar.lock().unwrap();
        bar.clear();
        bar.finished_stage = Some(self.job.progress());
        print()
    }
}

fn log_progress(progress: Progress, elapsed: Duration) {
    let percent = (100 * progress.done.min(progress.total)).checked_div(progress.total);
    let percent = percent.map_or_default(|percent| format!(": {percent}%"));
    let _ = writeln!(io::stderr(), "[{} s] {}{percent}", elapsed.as_secs(), progress.stage);
}

impl ProgressBarState {
    fn draw_progress(&mut self, progress: Progress) {
        if progress.stage.is_empty() || self.finished_stage == Some(progress) {
            return;
        }
        if self.active_stage != progress.stage {
            self.clear();
            self.active_stage = progress.stage;
        }
        let bar = self.active_bar.get_or_insert_with(|| create_bar(progress));
        bar.set_length(progress.total);
        bar.set_position(progress.done);
        bar.tick();
    }

    fn clear(&mut self) {
        if let Some(bar) = self.active_bar.take() {
            bar.finish_and_clear();
        }
    }
}

fn create_bar(progress: Progress) -> ProgressBar {
    let template = if progress.total > 0 {
        "{msg:30} [{bar:30}] {percent:>3}%, {eta} left"
    } else {
        "{msg:30} {spinner} {elapsed}"
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::with_draw_target(Some(progress.total), ProgressDrawTarget::stderr())
        .with_style(style.progress_chars("=> "))
        .with_message(progress.stage)
}
