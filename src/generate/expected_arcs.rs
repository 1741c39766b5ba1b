//! Checks that a graph fits on disk before any of it is generated.

use std::path::Path;

use crate::error::{Error, Result};
use crate::filesystem::disk;
use crate::message::{Message, Setting, message};
use crate::runtime::Job;
use crate::runtime::memory::MIB;
use crate::util::text::format_thousands;

/// How many arcs a model will draw.
pub(super) struct ArcCountEstimate {
    /// The expected number. An undirected edge is two.
    pub count: f64,
    /// Whether an arc may be drawn again, and is then dropped.
    pub may_repeat: bool,
    /// The suggested parameter change that reduces `count`, such as "a smaller p".
    pub hint: Message,
}

impl ArcCountEstimate {
    /// Even among hubs, at least this fraction of the arcs are not duplicates.
    const MIN_DISTINCT_FRACTION: f64 = 0.25;
    /// The minimum size of a drawn arc in a spill file.
    const SPILL_BYTES_PER_ARC: f64 = 4.0;
    /// A conversion may keep this much in memory instead.
    const UNSPILLED_BYTES: u64 = 1024 * MIB;

    /// Returns an error if the graph cannot fit at `path`, or its spill files in the temporary
    /// directory.
    pub fn check_disk_space(&self, path: Option<&Path>, undirected: bool, job: &Job) -> Result<()> {
        let distinct_count =
            self.count * if self.may_repeat { Self::MIN_DISTINCT_FRACTION } else { 1.0 };
        // A directed arc is stored in two lists.
        let file_bytes = (distinct_count * if undirected { 4.0 } else { 8.0 }) as u64;
        let spill_bytes =
            ((self.count * Self::SPILL_BYTES_PER_ARC) as u64).saturating_sub(Self::UNSPILLED_BYTES);
        let description = format!("a graph of about {} arcs", format_thousands(self.count as u64));
        let with_hint = |error: Error, extra_hint: Message| {
            Error::new_unsupported(message![
                error.message(),
                ". Choose ",
                self.hint.clone(),
                extra_hint
            ])
        };
        let temp_dir_hint = || message![", or another ", Setting::TEMP_DIR];
        match path {
            Some(path) => disk::check_output_fits(path, file_bytes, &description)
                .map_err(|error| with_hint(error, Message::default()))?,
            None => disk::check_directory_capacity(job.get_temp_dir(), file_bytes, &description)
                .map_err(|error| with_hint(error, temp_dir_hint()))?,
        }
        disk::check_directory_capacity(
            job.get_temp_dir(),
            spill_bytes,
            &format!("sorting {description}"),
        )
        .map_err(|error| with_hint(error, temp_dir_hint()))
    }
}
