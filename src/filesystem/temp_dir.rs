//! The default directory for spill files.

use std::path::{Path, PathBuf};

/// Returns `TMPDIR`, or `/var/tmp` if `TMPDIR` is a tmpfs, where spilling would defeat the cap.
pub(crate) fn find_disk_temp_dir() -> PathBuf {
    let default_directory = std::env::temp_dir();
    let fallback_directory = Path::new("/var/tmp");
    if is_tmpfs(&default_directory)
        && !is_tmpfs(fallback_directory)
        && tempfile::tempfile_in(fallback_directory).is_ok()
    {
        fallback_directory.to_owned()
    } else {
        default_directory
    }
}

/// Returns whether files in `directory` are stored in memory instead of on disk.
pub(crate) fn is_tmpfs(directory: &Path) -> bool {
    const TMPFS_MAGIC: i128 = 0x0102_1994;
    rustix::fs::statfs(directory).is_ok_and(|system| i128::from(system.f_type) == TMPFS_MAGIC)
}
