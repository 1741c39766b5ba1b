//! Listing a directory in an order that does not depend on the file system.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub(super) fn list_sorted_entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = directory.read_dir().and_then(|entries| {
        entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()
    });
    let mut entries = entries.map_err(|error| Error::new_io("list", directory, error))?;
    entries.sort();
    Ok(entries)
}
