//! `delta-convert --list-inputs`, with which a scheduled job detects whether it must convert again.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::report::Summary;
use crate::util::text::{escape_control_chars, escape_invalid_utf8};

/// The files that a conversion would read.
#[derive(Serialize)]
pub(super) struct InputFileList {
    files: Vec<InputFileMetadata>,
}

#[derive(Serialize)]
struct InputFileMetadata {
    /// Absolute, with symlinks resolved.
    path: String,
    bytes: u64,
    /// The ctime, which unlike the mtime cannot be preserved when a file is copied.
    changed_ns: i64,
}

impl InputFileList {
    pub fn new(inputs: &[PathBuf], node_list: Option<&Path>) -> Result<Self> {
        let input_paths = Vec::from_iter(inputs.iter().map(PathBuf::as_path).chain(node_list));
        let paths = crate::input::expand_directories(&input_paths)?;
        let describe_file = |path: &PathBuf| {
            InputFileMetadata::from_path(path).map_err(|error| Error::new_io("open", path, error))
        };
        Ok(Self { files: paths.iter().map(describe_file).collect::<Result<_>>()? })
    }
}

impl InputFileMetadata {
    fn from_path(path: &Path) -> std::io::Result<Self> {
        let metadata = path.metadata()?;
        Ok(Self {
            path: escape_invalid_utf8(path.canonicalize()?.as_os_str().as_bytes()),
            bytes: metadata.len(),
            changed_ns: metadata.ctime().wrapping_mul(1_000_000_000) + metadata.ctime_nsec(),
        })
    }
}

impl Summary for InputFileList {
    fn summary(&self) -> String {
        self.files.iter().map(|file| escape_control_chars(&file.path) + "\n").collect()
    }
}
