//! Classification of an output path: a file to replace, or a stream or descriptor to write to.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::io::{FdFlags, fcntl_getfd};

const STDIN: RawFd = 0;
const STDOUT: RawFd = 1;
const STDERR: RawFd = 2;
/// Linux's limit on the number of symbolic links in one path.
const MAX_SYMLINKS: usize = 40;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum OutputTarget {
    /// A descriptor that the process was started with, as `-`, `/dev/stderr` or `/dev/fd/3` name.
    Inherited(RawFd),
    /// A pipe, a device, or any other descriptor. It is opened by its path and appended to.
    Stream,
    /// A regular file, which need not exist yet, as an absolute path with symbolic links resolved.
    File(PathBuf),
}

impl OutputTarget {
    pub const STDOUT: Self = Self::Inherited(STDOUT);

    pub fn from_path(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::STDOUT);
        }
        let existing = match fs::metadata(path) {
            Ok(metadata) => Some(metadata),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let target = Self::resolve_symlinks(path)?;
        let (Self::File(_), Some(existing)) = (&target, existing) else { return Ok(target) };
        if !existing.is_file() {
            return Ok(Self::Stream);
        }
        // Replacing the file that stdout or stderr is redirected to would lose what they print.
        let existing = get_file_id(Ok(existing));
        let redirected =
            [STDOUT, STDERR].into_iter().find(|&fd| get_descriptor_file_id(fd) == existing);
        Ok(redirected.map_or(target, Self::Inherited))
    }

    /// Follows links one at a time: the last may dangle, and a descriptor's must not be followed.
    fn resolve_symlinks(path: &Path) -> io::Result<Self> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_SYMLINKS {
            let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else { break };
            let directory = fs::canonicalize(directory)?;
            if fs::canonicalize("/dev/fd").is_ok_and(|fd_directory| fd_directory == directory) {
                let number = name.to_str().and_then(|name| name.parse().ok());
                return Ok(number
                    .filter(|&fd| is_inherited(fd))
                    .map_or(Self::Stream, Self::Inherited));
            }
            if directory.starts_with("/proc") && directory.ends_with("fd") {
                return Ok(Self::Stream);
            }
            let resolved_path = directory.join(name);
            match fs::read_link(&resolved_path) {
                Ok(link) => path = directory.join(link),
                Err(_) => return Ok(Self::File(resolved_path)),
            }
        }
        // Opening the path will report the error.
        Ok(Self::Stream)
    }
}

/// Calls `callback` on descriptor `fd`. Operations on it fail if `fd` is not open.
fn with_descriptor<T>(fd: RawFd, callback: impl FnOnce(BorrowedFd<'_>) -> T) -> T {
    // SAFETY: `fd` is not -1, and is only queried or duplicated, never closed.
    callback(unsafe { BorrowedFd::borrow_raw(fd) })
}

/// Descriptors that this process opens are close-on-exec, which distinguishes them from inherited
/// ones.
fn is_inherited(fd: RawFd) -> bool {
    fd >= 0
        && with_descriptor(fd, |fd| fcntl_getfd(fd))
            .is_ok_and(|flags| !flags.contains(FdFlags::CLOEXEC))
}

/// A second handle on an inherited descriptor, which shares its position in the file.
pub(super) fn duplicate_descriptor(fd: RawFd) -> io::Result<File> {
    with_descriptor(fd, |fd| fd.try_clone_to_owned()).map(File::from)
}

/// The unique identity of a regular file, independent of its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
}

/// Returns `None` unless `metadata` describes a regular file.
pub(crate) fn get_file_id(metadata: io::Result<Metadata>) -> Option<FileId> {
    metadata
        .ok()
        .filter(Metadata::is_file)
        .map(|file| FileId { device: file.dev(), inode: file.ino() })
}

fn get_descriptor_file_id(fd: RawFd) -> Option<FileId> {
    get_file_id(duplicate_descriptor(fd).and_then(|file| file.metadata()))
}

/// The identity of an input, where `-` is stdin.
pub(super) fn get_input_file_id(path: &Path) -> Option<FileId> {
    if path == Path::new("-") {
        get_descriptor_file_id(STDIN)
    } else {
        get_file_id(fs::metadata(path))
    }
}
