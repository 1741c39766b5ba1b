//! The options for recording a run in a history.

use std::path::{Path, PathBuf};

use jiff::civil::Date;

use crate::error::{Result, check_argument};
use crate::message::{Setting, message};

/// A history file, and the options for recording a run in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// The file, which need not exist yet.
    pub path: PathBuf,
    /// The run's date. It is compared with the runs up to that date.
    pub date: Date,
    /// Which graph it is, in a file that several share. A path continues the series of any other
    /// spelling of it.
    pub source: Option<String>,
    /// Makes the run the new baseline, after a change that was intended.
    pub accept: bool,
    /// The fraction by which the node and arc counts may lie outside their recent range. By default
    /// it is learned from the earlier runs.
    pub size_tolerance: Option<f64>,
}

impl History {
    /// The history at `path`, for a run of today in the local time zone.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            date: jiff::ZonedDateTime::now().date(),
            source: None,
            accept: false,
            size_tolerance: None,
        }
    }

    pub(super) fn check_size_tolerance(&self) -> Result<()> {
        let Some(tolerance) = self.size_tolerance else { return Ok(()) };
        check_argument(
            tolerance.is_finite() && tolerance >= 0.0,
            message![
                Setting::SIZE_TOLERANCE,
                format!(" must be a fraction of at least 0, such as 0.5 for 50%, not {tolerance}")
            ],
        )
    }
}
