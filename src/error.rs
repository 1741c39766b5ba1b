//! The crate's error type. Each message states the cause and, if there is one, a suggested fix.

use std::io;
use std::path::Path;

use crate::message::{Message, Setting, message};

/// The result of any operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason that a job failed.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
#[non_exhaustive]
pub enum Error {
    /// An I/O operation failed.
    Io {
        /// The attempted operation, with the file name.
        action: Message,
        /// The operating system's error.
        source: io::Error,
    },
    /// An input is malformed, ambiguous or exceeds a limit.
    Input {
        /// The input's name.
        file: String,
        /// The 1-based number of the offending line.
        line: Option<u64>,
        /// A description of the error.
        problem: Message,
    },
    /// A `.csr` file is corrupt.
    Damaged {
        /// The file's name.
        file: String,
        /// A description of the corruption.
        problem: String,
    },
    /// The memory cap is too small for the job.
    Memory {
        /// The operation that exceeds the cap.
        work: String,
        /// The current cap, in bytes.
        cap: u64,
        /// A sufficient cap, in bytes.
        needed: u64,
    },
    /// The limit on the process's address space (`ulimit -v`) is too small for the job.
    AddressSpace {
        /// The operation that exceeds the limit.
        work: String,
        /// The current limit, in bytes.
        limit: u64,
        /// A sufficient limit, in bytes.
        needed: u64,
    },
    /// The limit on the process's data segment (`ulimit -d`) is too small for the job.
    DataSegment {
        /// What did not fit.
        work: String,
        /// The limit in force, in bytes.
        limit: u64,
        /// A limit that is enough, in bytes.
        needed: u64,
    },
    /// The settings contradict each other or are out of range.
    Usage(Message),
    /// The settings are valid, but the operation is not supported on this data.
    Refused(Message),
    /// [`Job::cancel`](crate::Job::cancel) was called.
    Cancelled,
}

impl Error {
    /// Returns the cause and the suggested fix, for a front end to [format](Message::spelled).
    pub fn message(&self) -> Message {
        match self {
            Self::Io { action, source } => {
                message!["cannot ", action.clone(), format!(": {source}")]
            }
            Self::Input { file, line, problem } => {
                let line = line.map_or_default(|line| format!(", line {line}"));
                message![format!("{file}{line}: "), problem.clone()]
            }
            Self::Damaged { file, problem } => {
                format!("{file} is corrupt: {problem}. Convert the edge list again").into()
            }
            Self::Memory { work, cap, needed } => message![
                format!("a memory cap of {}M is too small for {work}; ", cap >> 20),
                Setting::MEMORY.with_value(format!("{}M", needed.div_ceil(1 << 20))),
                " is sufficient"
            ],
            Self::AddressSpace { work, limit, needed } => {
                describe_ulimit("address space", "-v", work, *limit, *needed)
            }
            Self::DataSegment { work, limit, needed } => {
                describe_ulimit("the data segment", "-d", work, *limit, *needed)
            }
            Self::Usage(message) | Self::Refused(message) => message.clone(),
            Self::Cancelled => "cancelled".into(),
        }
    }

    /// Returns whether the job failed because of insufficient memory or address space.
    pub fn is_lack_of_memory(&self) -> bool {
        matches!(self, Self::Memory { .. } | Self::AddressSpace { .. } | Self::DataSegment { .. })
    }

    /// Creates an [`Error::Usage`].
    #[doc(hidden)]
    pub fn new_usage(message: impl Into<Message>) -> Self {
        Self::Usage(message.into())
    }

    pub(crate) fn new_unsupported(message: impl Into<Message>) -> Self {
        Self::Refused(message.into())
    }

    pub(crate) fn new_io(verb: &str, path: &Path, source: io::Error) -> Self {
        let action = format!("{verb} {}", path.display()).into();
        Self::Io { action, source }
    }

    #[cfg(not(feature = "parquet"))]
    pub(crate) fn new_parquet_disabled(verb: &str, path: &Path) -> Self {
        Self::new_unsupported(format!(
            "cannot {verb} {} as Parquet: clusterability was built without its \"parquet\" feature",
            path.display()
        ))
    }

    pub(crate) fn new_input(file: &str, line: Option<u64>, message: impl Into<Message>) -> Self {
        Self::Input { file: file.to_owned(), line, problem: message.into() }
    }
}

fn describe_ulimit(resource: &str, flag: &str, work: &str, limit: u64, needed: u64) -> Message {
    format!(
        "the limit on {resource}, ulimit {flag} {}, is too small for {work}; \
         ulimit {flag} {} is sufficient",
        limit >> 10,
        needed.div_ceil(1 << 10)
    )
    .into()
}

/// Returns [`Error::Usage`] with `message` unless `condition` is true.
pub(crate) fn check_argument(condition: bool, message: impl Into<Message>) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Usage(message.into())) }
}
