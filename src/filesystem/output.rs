//! Output files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock};

pub(crate) use super::output_target::get_file_id;
use super::output_target::{OutputTarget, duplicate_descriptor};
use super::overwrite::{OutputKind, OutputOptions};
use crate::error::{Error, Result};
use crate::util::text::escape_control_chars;

/// The temporary paths of unfinished outputs. Only the programs maintain this list, because a
/// library's caller may fork while another thread holds its lock.
static UNFINISHED_OUTPUTS: OnceLock<Mutex<Vec<PathBuf>>> = OnceLock::new();

/// Keeps a list of unfinished outputs from now on, for [`remove_unfinished_outputs`].
pub(crate) fn track_unfinished_outputs() {
    UNFINISHED_OUTPUTS.get_or_init(Mutex::default);
}

fn lock_unfinished_outputs() -> Option<MutexGuard<'static, Vec<PathBuf>>> {
    UNFINISHED_OUTPUTS.get().map(|list| list.lock().unwrap())
}

/// Removes unfinished outputs before the process exits. No output can be created while the returned
/// guard is alive.
pub(crate) fn remove_unfinished_outputs() -> impl Sized {
    let mut guard = lock_unfinished_outputs();
    for path in guard.iter_mut().flat_map(|list| list.drain(..)) {
        let _ = fs::remove_file(path);
    }
    guard
}

/// A temporary file in its destination's directory, which [`OutputFile::commit_file`] renames to
/// the destination.
///
/// `-`, an open descriptor, a pipe or a device is written directly, and never replaced.
#[derive(Debug)]
pub(crate) struct OutputFile {
    file: File,
    path: PathBuf,
    rename: Option<PendingRename>,
    pipe_closed: AtomicBool,
}

#[derive(Debug)]
struct PendingRename {
    temporary: PathBuf,
    destination: PathBuf,
}

impl OutputFile {
    /// Opens an output of `kind`, unless `path` holds a file that it must not replace.
    pub fn create_file(path: &Path, kind: &OutputKind, options: OutputOptions) -> Result<Self> {
        kind.check_path(path, options)?;
        Self::open_target(path).map_err(|error| Error::new_io("write", path, error))
    }

    /// Fails if no file can be created at `path`. Nothing is created or replaced.
    pub fn check_creatable(path: &Path) -> Result<()> {
        Self::open_target(path).map(drop).map_err(|error| Error::new_io("write", path, error))
    }

    fn open_target(path: &Path) -> io::Result<Self> {
        let (file, rename) = match OutputTarget::from_path(path)? {
            OutputTarget::Inherited(descriptor) => (duplicate_descriptor(descriptor)?, None),
            OutputTarget::Stream => (File::options().append(true).open(path)?, None),
            OutputTarget::File(destination) => {
                let (file, temporary) = create_sibling_temp_file(&destination)?;
                (file, Some(PendingRename { temporary, destination }))
            }
        };
        Ok(Self { file, path: path.to_owned(), rename, pipe_closed: AtomicBool::new(false) })
    }

    pub fn get_file(&self) -> &File {
        &self.file
    }

    /// Returns the absolute destination path, or `None` for a stream.
    pub fn get_destination(&self) -> Option<&Path> {
        self.rename.as_ref().map(|rename| rename.destination.as_path())
    }

    pub fn is_regular(&self) -> bool {
        self.rename.is_some()
    }

    /// Returns whether the output is a pipe that its reader, such as `head`, has closed.
    /// Long-running writers then stop.
    pub fn is_pipe_closed(&self) -> bool {
        self.pipe_closed.load(Relaxed)
    }

    /// Writes `bytes`. A closed pipe is no error, since that would cancel the job's other outputs.
    pub fn write_bytes(&self, bytes: &[u8]) -> Result<()> {
        let escaped = (!self.is_regular() && self.file.is_terminal()).then(|| {
            String::from_utf8_lossy(bytes)
                .split('\n')
                .map(escape_control_chars)
                .collect::<Vec<_>>()
                .join("\n")
        });
        match (&self.file).write_all(escaped.as_ref().map_or(bytes, String::as_bytes)) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.pipe_closed.store(true, Relaxed);
                Ok(())
            }
            result => result.map_err(|error| Error::new_io("write", &self.path, error)),
        }
    }

    /// Writes `bytes` as the entire contents, and commits the file.
    pub fn write_and_commit(self, bytes: &[u8]) -> Result<()> {
        self.write_bytes(bytes).and_then(|()| self.commit_file())
    }

    /// Syncs the contents to disk, then renames the file to its destination.
    pub fn commit_file(self) -> Result<()> {
        let Some(PendingRename { temporary, destination }) = &self.rename else { return Ok(()) };
        self.file
            .sync_all()
            .and_then(|()| fs::rename(temporary, destination))
            .map_err(|error| Error::new_io("write", &self.path, error))?;
        // Not every file system can sync a directory, and the file is complete under either name
        // after a crash.
        let _ = destination.parent().map(|directory| File::open(directory)?.sync_all());
        Ok(())
    }
}

/// Creates a temporary file with the directory and mode of `destination`, and returns it with its
/// path.
fn create_sibling_temp_file(destination: &Path) -> io::Result<(File, PathBuf)> {
    let mut unfinished = lock_unfinished_outputs();
    let directory = destination.parent().unwrap_or(Path::new("/"));
    let create = |name: &Path| File::options().read(true).write(true).create_new(true).open(name);
    let (file, temporary) = tempfile::Builder::new()
        .prefix(".delta-")
        .suffix(".tmp")
        .make_in(directory, create)?
        .keep()?;
    if let Some(list) = &mut unfinished {
        list.push(temporary.clone());
    }
    if let Ok(existing) = fs::metadata(destination) {
        // Some file systems have no modes; the contents matter more.
        let _ = file.set_permissions(Permissions::from_mode(existing.mode() & 0o777));
    }
    Ok((file, temporary))
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if let Some(PendingRename { temporary, .. }) = &self.rename {
            let mut unfinished = lock_unfinished_outputs();
            let _ = fs::remove_file(temporary);
            if let Some(list) = &mut unfinished {
                list.retain(|path| path != temporary);
            }
        }
    }
}

pub(crate) fn is_stdout(path: &Path) -> bool {
    OutputTarget::from_path(path).is_ok_and(|target| target == OutputTarget::STDOUT)
}
