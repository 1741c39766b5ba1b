//! Running a job without the GIL, stopping it on Ctrl-C, and raising its errors.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use clusterability::{Error, Job, OutputOptions, Result, parse_size};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::{LimitKeywords, MemoryArgument, format_keyword};

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);

impl LimitKeywords {
    fn into_job(self) -> Result<Job> {
        let bytes = |memory| match memory {
            MemoryArgument::Bytes(bytes) => Ok(bytes),
            MemoryArgument::Size(text) => parse_size(&text),
        };
        let output_options = OutputOptions {
            force: self.force.unwrap_or_default(),
            exact_csv: self.exact_csv.unwrap_or_default(),
            ..OutputOptions::default()
        };
        Job::new(&clusterability::Limits {
            threads: self.threads,
            memory: self.memory.map(bytes).transpose()?,
            temp_dir: self.temp_dir,
            ..clusterability::Limits::default()
        })
        .map(|job| job.with_output_options(output_options))
    }

    /// Runs `task` on another thread, since Python runs signal handlers only on the calling thread.
    pub fn run_job<T: Send>(
        self,
        py: Python<'_>,
        task: impl FnOnce(&Job) -> Result<T> + Send,
    ) -> PyResult<T> {
        let job = &self.into_job().map_err(to_py_err)?;
        py.detach(|| {
            std::thread::scope(|scope| {
                let (completion_sender, completion_receiver) = channel::<()>();
                let worker = scope.spawn(move || {
                    let _completion_sender = completion_sender;
                    task(job)
                });
                while completion_receiver.recv_timeout(SIGNAL_POLL_INTERVAL)
                    == Err(RecvTimeoutError::Timeout)
                {
                    // The scope waits for the worker, which removes its unfinished files.
                    Python::attach(|py| py.check_signals()).inspect_err(|_| job.cancel())?;
                }
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    .map_err(to_py_err)
            })
        })
    }
}

pub fn to_py_err(error: Error) -> PyErr {
    let message = error.message().spelled(format_keyword);
    match error {
        Error::Io { source, .. } if source.get_ref().is_some_and(|cause| cause.is::<PyErr>()) => {
            source.into()
        }
        // Python selects the subclass, such as FileNotFoundError, from `errno`.
        Error::Io { source, .. } => match source.raw_os_error() {
            Some(errno) => PyOSError::new_err((errno, message)),
            None => PyOSError::new_err(message),
        },
        _ if error.is_lack_of_memory() => PyMemoryError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
