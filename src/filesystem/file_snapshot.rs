//! Detection of changes to an input file while a job runs.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use crate::error::{Error, Result};

/// An input file's identity, size and modification time.
///
/// Create it before the first read, and check it after the last read and before publishing any
/// result. A pipe or a device has no state to compare, and always passes.
#[derive(Clone, Debug)]
pub(crate) struct FileSnapshot {
    /// The file name used in error messages.
    name: String,
    state: Option<FileState>,
}

/// Excludes the status change time (ctime), which a rename or a new link alters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct FileState {
    device: u64,
    inode: u64,
    size_bytes: u64,
    modified: Option<SystemTime>,
}

impl FileState {
    fn from_metadata(metadata: &Metadata) -> Option<Self> {
        metadata.is_file().then(|| Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size_bytes: metadata.len(),
            modified: metadata.modified().ok(),
        })
    }
}

impl FileSnapshot {
    /// Creates a snapshot of the open `file`, which error messages call `name`.
    pub fn from_file(file: &File, name: &str) -> Result<Self> {
        Self::new(file.metadata(), name.to_owned())
    }

    /// Creates a snapshot of the file that `path` resolves to.
    pub fn from_path(path: &Path) -> Result<Self> {
        Self::new(fs::metadata(path), path.display().to_string())
    }

    /// Runs `read`, and fails if the file at `path` changes meanwhile. The change is reported
    /// instead of an error of `read`, which it may have caused. `-` is stdin.
    pub fn read_unchanged<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let path = Self::resolve_stdin(path);
        let stamp = Self::from_path(path)?;
        let result = read();
        stamp.check_path_unchanged(path).and(result)
    }

    /// The path whose metadata describe `path`: stdin (`-`) may be a file that the shell opened.
    pub fn resolve_stdin(path: &Path) -> &Path {
        let stdin = Path::new("/dev/stdin");
        match path == Path::new("-") {
            true if stdin.exists() => stdin,
            true => Path::new("/dev/null"),
            false => path,
        }
    }

    fn new(metadata: io::Result<Metadata>, name: String) -> Result<Self> {
        let metadata = metadata.map_err(|error| Error::new_io("open", Path::new(&name), error))?;
        Ok(Self { name, state: FileState::from_metadata(&metadata) })
    }

    /// Fails if the open file has been written to. It may have been renamed, replaced or removed,
    /// since none of those disturbs a reader that holds it open.
    pub fn check_file_unchanged(&self, file: &File) -> Result<()> {
        self.compare_metadata(file.metadata())
    }

    /// Fails if the file at `path` has been written to, replaced or removed.
    pub fn check_path_unchanged(&self, path: &Path) -> Result<()> {
        self.compare_metadata(fs::metadata(path))
    }

    fn compare_metadata(&self, metadata: io::Result<Metadata>) -> Result<()> {
        let Some(initial) = self.state else { return Ok(()) };
        let current = match metadata {
            Ok(metadata) => FileState::from_metadata(&metadata),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(Error::new_io("read", Path::new(&self.name), error)),
        };
        let change = match current {
            Some(current) if current == initial => return Ok(()),
            None => "was removed",
            Some(current) if (current.device, current.inode) != (initial.device, initial.inode) => {
                "was replaced"
            }
            Some(current) if current.size_bytes < initial.size_bytes => "was truncated",
            Some(current) if current.size_bytes > initial.size_bytes => "grew",
            Some(_) => "was written to",
        };
        let message =
            format!("it {change} while it was being read. Try again when nothing writes to it");
        Err(Error::new_input(&self.name, None, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the error messages of the checks by path and by open file after `change`.
    fn collect_errors_after(change: impl FnOnce(&Path)) -> [String; 2] {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("edges.txt");
        fs::write(&path, "1 2\n").unwrap();
        let file = File::open(&path).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let by_path = FileSnapshot::from_path(&path).unwrap();
        let by_file = FileSnapshot::from_file(&file, "edges.txt").unwrap();
        change(&path);
        [by_path.check_path_unchanged(&path), by_file.check_file_unchanged(&file)]
            .map(|result| result.err().map_or_default(|error| error.to_string()))
    }

    #[test]
    fn detects_every_in_place_write() {
        assert_eq!(collect_errors_after(|_| ()), ["", ""]);
        for (text, change) in [("", "truncated"), ("1 2\n3", "grew"), ("3 4\n", "written to")] {
            let errors = collect_errors_after(|path| fs::write(path, text).unwrap());
            assert!(errors.iter().all(|error| error.contains(change)), "{errors:?}");
        }
    }

    #[test]
    fn detects_replacement_only_by_path() {
        let [by_path, by_file] = collect_errors_after(|path| {
            fs::write(path.with_extension("new"), "1 2\n").unwrap();
            fs::rename(path.with_extension("new"), path).unwrap();
        });
        assert!(by_path.contains("was replaced"), "{by_path}");
        assert_eq!(by_file, "");
    }
}
