//! Free-space checks, which fail early instead of filling a disk.

use std::path::Path;

use super::output_target::OutputTarget;
use crate::error::{Error, Result};
use crate::util::text::format_thousands;

/// Returns an error if the file system of `path` has fewer than `bytes` free. `contents` describes
/// the data in the error message. A stream always passes.
pub(crate) fn check_output_fits(path: &Path, bytes: u64, contents: &str) -> Result<()> {
    match OutputTarget::from_path(path) {
        Ok(OutputTarget::File(file)) => {
            check_directory_capacity(file.parent().unwrap_or(&file), bytes, contents)
        }
        _ => Ok(()),
    }
}

/// Like [`check_output_fits`], for a file in `directory`.
pub(crate) fn check_directory_capacity(directory: &Path, bytes: u64, contents: &str) -> Result<()> {
    match read_free_disk_bytes(directory) {
        Some(available_bytes) if available_bytes < bytes => Err(Error::new_unsupported(format!(
            "{contents} would require at least {} MiB, but {} has {} MiB free",
            format_thousands(bytes.div_ceil(1 << 20)),
            directory.display(),
            format_thousands(available_bytes >> 20)
        ))),
        _ => Ok(()),
    }
}

/// Returns `None` if the file system reports no size, as with some network file systems.
pub(crate) fn read_free_disk_bytes(directory: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(directory).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}
