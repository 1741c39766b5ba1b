//! Which files an output may replace. Every output is checked here before its work starts.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, accessat};
use rustix::io::Errno;

use super::extension::{Extension, FileFormat};
use super::output_target::{OutputTarget, get_file_id, get_input_file_id};
use crate::NonExhaustive;
use crate::error::{Error, Result};
use crate::message::{Setting, message};

/// How the outputs of a [`Job`](crate::Job) are written.
///
/// By default an output replaces only an empty file or an earlier output of its own kind. It never
/// replaces an input or a write-protected file.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutputOptions {
    /// Also replace a file of another kind.
    pub force: bool,
    /// Write names to CSV and TSV verbatim, even those that a spreadsheet would evaluate.
    pub exact_csv: bool,
    #[doc(hidden)]
    pub non_exhaustive: NonExhaustive,
}

/// A kind of output. Each is defined beside its writer.
pub(crate) struct OutputKind {
    /// Completes "the file is not ...".
    pub description: &'static str,
    /// The format that its extension must not contradict, unless its writer checks that.
    pub format: Option<FileFormat>,
    /// Whether the contents of a regular file are those of an earlier output of this kind.
    pub matches_file: fn(&Path) -> bool,
}

impl OutputKind {
    /// Fails unless an output of this kind may be written to `path`. A stream loses nothing.
    pub fn check_path(&self, path: &Path, options: OutputOptions) -> Result<()> {
        let target =
            OutputTarget::from_path(path).map_err(|error| Error::new_io("write", path, error))?;
        let OutputTarget::File(destination) = target else { return Ok(()) };
        let name = path.display();
        let existing = fs::metadata(&destination).ok();
        if existing.as_ref().is_some_and(|metadata| is_write_protected(&destination, metadata)) {
            return Err(Error::new_unsupported(format!(
                "{name} is write-protected, so it was not replaced. Choose another output name, or \
                 make the file writable"
            )));
        }
        if options.force {
            return Ok(());
        }
        let description = self.description;
        let hint = message![". Choose another output name, or give ", Setting::FORCE];
        if existing.is_some_and(|metadata| metadata.len() > 0) && !(self.matches_file)(&destination)
        {
            let problem = format!("{name} exists and is not {description}, so it was not replaced");
            return Err(Error::new_unsupported(message![problem, hint]));
        }
        if self.format.is_some_and(|format| !Extension::parse(path).allows_format(format)) {
            let problem =
                format!("the extension of {name} names another format than that of {description}");
            return Err(Error::new_usage(message![problem, hint]));
        }
        Ok(())
    }
}

/// A rename ignores the permissions of the file that it replaces, and root passes `access`.
fn is_write_protected(path: &Path, metadata: &fs::Metadata) -> bool {
    metadata.permissions().readonly()
        || accessat(CWD, path, Access::WRITE_OK, AtFlags::empty()) == Err(Errno::ACCESS)
}

/// Whether the file at `path` can be read and starts with `prefix`.
pub(crate) fn has_prefix(path: &Path, prefix: &str) -> bool {
    let mut start = vec![0; prefix.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == prefix.as_bytes()
}

/// Refuses outputs that are one of the inputs (`-` is stdin) or each other, under any name, and
/// outputs inside an input that is a directory.
pub(crate) fn check_distinct_paths(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    let mut destinations = Vec::new();
    for &output in outputs {
        let name = output.display();
        let existing = get_file_id(fs::metadata(output));
        if existing.is_some() && inputs.iter().any(|input| get_input_file_id(input) == existing) {
            return Err(Error::new_unsupported(format!(
                "{name} is an input; choose another output name"
            )));
        }
        // Several outputs may go to one device or descriptor, such as /dev/null, but not to `-`.
        let destination = match OutputTarget::from_path(output) {
            Ok(OutputTarget::File(destination)) => {
                check_outside_directories(output, &destination, inputs)?;
                destination
            }
            _ if output == Path::new("-") => output.to_owned(),
            _ => continue,
        };
        if destinations.contains(&destination) {
            return Err(Error::new_usage(format!("{name} is named for two outputs")));
        }
        destinations.push(destination);
    }
    Ok(())
}

/// A later run would read such an output as a part of the graph. If `output` is a symbolic link,
/// neither the link nor its `destination` may be inside.
fn check_outside_directories(output: &Path, destination: &Path, inputs: &[&Path]) -> Result<()> {
    let get_directory_id = |path: &Path| {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_dir)?;
        Some((metadata.dev(), metadata.ino()))
    };
    let link_directory: Option<PathBuf> =
        std::path::absolute(output).ok().and_then(|path| path.parent()?.canonicalize().ok());
    let ancestors =
        destination.ancestors().chain(link_directory.iter().flat_map(|path| path.ancestors()));
    let ancestor_ids = Vec::from_iter(ancestors.filter_map(get_directory_id));
    let is_ancestor = |input: &Path| {
        input != Path::new("-")
            && get_directory_id(input).is_some_and(|id| ancestor_ids.contains(&id))
    };
    match inputs.iter().find(|input| is_ancestor(input)) {
        Some(directory) => Err(Error::new_unsupported(format!(
            "{} is inside the input directory {}, so a later run would read it as input; choose \
             an output outside it",
            output.display(),
            directory.display()
        ))),
        None => Ok(()),
    }
}
