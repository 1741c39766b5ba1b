//! Terminates on a signal without leaving partially written files.

use std::time::Duration;

use signal_hook::consts::{SIGABRT, SIGHUP, SIGINT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::error::{Error, Result};
use crate::filesystem::output::{remove_unfinished_outputs, track_unfinished_outputs};

/// How long an aborting thread waits for the unfinished files to be removed.
const ABORT_DELAY: Duration = Duration::from_secs(5);

pub(super) fn install_signal_handlers() -> Result<()> {
    let create_io_error = |source| Error::Io { action: "install signal handlers".into(), source };
    track_unfinished_outputs();
    // Catching SIGXFSZ makes a write past `ulimit -f` an ordinary error.
    let handled_signals = [SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGABRT, SIGXFSZ];
    let mut signals =
        Signals::new(handled_signals.into_iter().filter(|&signal| !is_ignored(signal)))
            .map_err(create_io_error)?;
    // A failed allocation aborts, and that ends the process as soon as the handlers return.
    // SAFETY: sleeping takes no lock and allocates nothing.
    unsafe { signal_hook::low_level::register(SIGABRT, || std::thread::sleep(ABORT_DELAY)) }
        .map_err(create_io_error)?;
    let handle_signals = move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let _output_lock = remove_unfinished_outputs();
            // Terminating by the signal reports the cause to the shell or Slurm.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            std::process::exit(128 + signal);
        }
    };
    std::thread::Builder::new().spawn(handle_signals).map(drop).map_err(create_io_error)
}

/// A job under `nohup` must continue to ignore SIGHUP.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        signal == SIGHUP
            && libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
