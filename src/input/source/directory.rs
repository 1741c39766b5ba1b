//! Directories of part files, as Spark, DuckDB and pyarrow write them.

use std::path::{Path, PathBuf};

use super::delta_lake;
use super::listing::list_sorted_entries;
use super::partition::{HivePartition, parse_partitions};
use crate::error::{Error, Result};

/// A file to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct InputPart {
    pub path: PathBuf,
    /// The index among the inputs of the directory that contains this file.
    pub directory_index: Option<usize>,
    pub partitions: Vec<HivePartition>,
}

impl InputPart {
    pub fn from_file(path: &Path) -> Self {
        Self { path: path.to_owned(), directory_index: None, partitions: Vec::new() }
    }
}

/// Returns `inputs` with each directory replaced by its part files, recursively and in sorted
/// order.
pub(crate) fn list_input_parts(inputs: &[&Path]) -> Result<Vec<InputPart>> {
    let mut parts = Vec::new();
    for (index, &input) in inputs.iter().enumerate() {
        if !input.is_dir() {
            parts.push(InputPart::from_file(input));
            continue;
        }
        let mut files = Vec::new();
        collect_files(input, &mut files)?;
        if files.is_empty() {
            let name = input.display().to_string();
            return Err(Error::new_input(&name, None, "the directory contains no part files"));
        }
        parts.extend(files.into_iter().map(|path| InputPart {
            partitions: parse_partitions(&path),
            directory_index: Some(index),
            path,
        }));
    }
    Ok(parts)
}

/// The paths of [`list_input_parts`].
pub(crate) fn expand_directories(inputs: &[&Path]) -> Result<Vec<PathBuf>> {
    Ok(list_input_parts(inputs)?.into_iter().map(|part| part.path).collect())
}

/// The paths that no output may replace or be inside: `inputs`, their `parts`, and the parts'
/// directories, which a symbolic link may put outside the input.
pub(crate) fn list_protected_paths<'a>(
    inputs: &[&'a Path],
    parts: &'a [InputPart],
) -> Vec<&'a Path> {
    let directory_parts = || parts.iter().filter(|part| part.directory_index.is_some());
    let mut directories = Vec::from_iter(directory_parts().filter_map(|part| part.path.parent()));
    directories.dedup();
    let files = directory_parts().map(|part| part.path.as_path());
    inputs.iter().copied().chain(directories).chain(files).collect()
}

fn collect_files(directory: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if let Some(live_files) = delta_lake::list_live_files(directory)? {
        files.extend(live_files);
        return Ok(());
    }
    for entry in list_sorted_entries(directory)? {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        if name == "_temporary" {
            let message = "it contains _temporary, so the job that writes it has not finished";
            return Err(Error::new_input(&directory.display().to_string(), None, message));
        }
        // Skips markers such as _SUCCESS, and checksums. A partition column's name may also start
        // with `_` or `.`.
        if name.starts_with(['_', '.']) && !name.contains('=') || name.ends_with(".crc") {
            continue;
        }
        if entry.is_dir() { collect_files(&entry, files)? } else { files.push(entry) }
    }
    Ok(())
}
