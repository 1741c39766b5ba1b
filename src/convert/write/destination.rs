//! The file that a graph is built in: a named output, or a scratch file with no name.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use bytemuck::Pod;

use crate::error::{Error, Result, check_argument};
use crate::filesystem::OutputKind;
use crate::filesystem::extension::FileFormat;
use crate::filesystem::output::OutputFile;
use crate::graph::Graph;
use crate::runtime::Job;

const CSR_FILE: OutputKind = OutputKind {
    description: "a .csr file",
    format: Some(FileFormat::Csr),
    matches_file: Graph::has_csr_magic,
};

/// Fails as building a graph at `path` would, before the work that precedes the building.
pub(crate) fn check_csr_path(path: &Path, job: &Job) -> Result<()> {
    create_output(path, job).map(drop)
}

fn create_output(path: &Path, job: &Job) -> Result<OutputFile> {
    // Opening a named pipe would wait for its reader.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        let name = path.display();
        return Err(Error::new_unsupported(format!(
            "{name} exists and is not a .csr file; a graph needs a regular file"
        )));
    }
    let output = OutputFile::create_file(path, &CSR_FILE, job.get_output_options())?;
    check_argument(output.is_regular(), "a .csr file cannot be written to a stream; name a file")?;
    Ok(output)
}

pub(in crate::convert) struct CsrDestination<'j> {
    pub(in crate::convert) file: File,
    output: Option<OutputFile>,
    name: String,
    job: &'j Job,
}

impl<'j> CsrDestination<'j> {
    /// A file that will appear at `path`.
    pub fn from_path(path: &Path, job: &'j Job) -> Result<Self> {
        let name = path.display().to_string();
        let output = create_output(path, job)?;
        let file =
            output.get_file().try_clone().map_err(|error| Error::new_io("write", path, error))?;
        Ok(Self { file, output: Some(output), name, job })
    }

    /// A scratch file that lasts as long as the graph, which is called `name`.
    pub fn create_temporary(name: &str, job: &'j Job) -> Result<Self> {
        Ok(Self { file: job.create_temp_file()?, output: None, name: name.to_owned(), job })
    }

    pub(in crate::convert) fn is_durable(&self) -> bool {
        self.output.is_some()
    }

    pub(in crate::convert) fn map_io_error(&self, error: io::Error) -> Error {
        if self.is_durable() {
            Error::new_io("write", Path::new(&self.name), error)
        } else {
            self.job.create_temp_file_error(error)
        }
    }

    /// Reads back `items` that were written at `offset`.
    pub(in crate::convert) fn read_items<T: Pod>(
        &self,
        items: &mut [T],
        offset: u64,
    ) -> Result<()> {
        self.file
            .read_exact_at(bytemuck::cast_slice_mut(items), offset)
            .map_err(|error| self.map_io_error(error))
    }

    /// Opens the written graph, before the file is committed.
    pub(in crate::convert) fn open_graph(&self) -> Result<Graph> {
        let file = self.file.try_clone().map_err(|error| self.map_io_error(error))?;
        let mut graph = Graph::from_file(file, self.name.clone())?;
        graph
            .sources
            .extend(self.output.as_ref().and_then(OutputFile::get_destination).map(Path::to_owned));
        graph.is_named_by_path = self.output.is_some();
        Ok(graph)
    }

    /// Renames the file to its destination path.
    pub fn commit_file(self) -> Result<()> {
        self.job.check_cancelled()?;
        self.output.map_or(Ok(()), OutputFile::commit_file)
    }
}
