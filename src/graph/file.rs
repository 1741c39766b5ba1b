//! An open `.csr` file and its header fields.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bytemuck::Zeroable;

use super::format::layout::{CsrHeader, HEADER_BYTES, LATEST_VERSION, MAGIC};
use crate::error::{Error, Result};
use crate::filesystem::FileSnapshot;
use crate::filesystem::output::get_file_id;
use crate::filesystem::overwrite::check_distinct_paths;
use crate::util::text::format_thousands;

/// An open `.csr` file. Opening reads the header alone, whatever the graph's size.
///
/// It stays valid when the file is replaced by another conversion. If the file is written to in
/// place, as `cp` does, work on the graph fails.
#[derive(Debug)]
pub struct Graph {
    pub(super) file: File,
    pub(crate) header: CsrHeader,
    /// The flags that the graph was read with, if it is a temporary conversion.
    pub(crate) read_flags: Vec<String>,
    /// The files and directories that it was opened or converted from, which no output may alter.
    pub(crate) sources: Vec<PathBuf>,
    name: String,
    /// Whether `name` is a path that can be passed to a command. False for a graph from stdin or
    /// from memory.
    pub(crate) is_named_by_path: bool,
    bytes_read: AtomicU64,
    snapshot: FileSnapshot,
    /// Set when a mapped page could not be read and was replaced with zeros.
    pub(super) map_failed: AtomicBool,
}

impl Graph {
    /// Opens a `.csr` file. Returns an error if it has another format, is truncated or is from a
    /// newer release.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| Error::new_io("open", path, error))?;
        let sources = std::path::absolute(path).into_iter().collect();
        Ok(Self {
            sources,
            is_named_by_path: true,
            ..Self::from_file(file, path.display().to_string())?
        })
    }

    /// The path of its file, or `None` if the file is temporary or has been replaced.
    pub fn path(&self) -> Option<&Path> {
        let file_id = Some(get_file_id(self.file.metadata())?);
        self.sources
            .iter()
            .map(PathBuf::as_path)
            .find(|path| get_file_id(path.metadata()) == file_id)
    }

    /// Returns whether `path` is a regular file that starts with the `.csr` magic number.
    pub(crate) fn has_csr_magic(path: &Path) -> bool {
        let mut start = [0; MAGIC.len()];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == MAGIC
    }

    pub(crate) fn from_file(file: File, name: String) -> Result<Self> {
        let mut graph = Self {
            snapshot: FileSnapshot::from_file(&file, &name)?,
            map_failed: AtomicBool::new(false),
            file,
            header: CsrHeader::zeroed(),
            read_flags: Vec::new(),
            sources: Vec::new(),
            name,
            is_named_by_path: false,
            bytes_read: 0.into(),
        };
        graph.header = graph.read_header()?;
        Ok(graph)
    }

    fn read_header(&self) -> Result<CsrHeader> {
        let size = self.file.metadata().map_err(|error| self.create_read_error(error))?.len();
        let mut header = CsrHeader::zeroed();
        self.read_bytes_at(
            &mut bytemuck::bytes_of_mut(&mut header)[..size.min(HEADER_BYTES) as usize],
            0,
        )?;
        let reject_input = |message: String| Err(Error::new_input(&self.name, None, message));
        let report_truncation = |expected_size| {
            let [size, expected_size] = [size, expected_size].map(format_thousands);
            Err(self.create_corruption_error(format!(
                "it is truncated, with {size} of {expected_size} bytes"
            )))
        };
        if header.magic != MAGIC {
            let reason = if size == 0 { "is empty" } else { "does not start as one" };
            return reject_input(format!(
                "not a .csr file: it {reason}. delta-convert makes one from an edge list"
            ));
        }
        if header.version > LATEST_VERSION {
            return reject_input(format!(
                "its format is version {}, newer than the version {LATEST_VERSION} that this \
                 release reads. Upgrade clusterability, or convert the edge list again",
                header.version
            ));
        }
        if size < HEADER_BYTES {
            return report_truncation(HEADER_BYTES);
        }
        if header.checksum != header.compute_checksum() || header.version == 0 {
            return Err(self.create_corruption_error("its header fails its checksum"));
        }
        if size < header.get_file_bytes() {
            return report_truncation(header.get_file_bytes());
        }
        if size > header.get_file_bytes() {
            return Err(self.create_corruption_error("it has extra bytes at its end"));
        }
        header.validate_header().map_err(|message| self.create_corruption_error(message))?;
        Ok(header)
    }

    /// The file's name, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of nodes. They are numbered from 0, in the order of their names.
    pub fn nodes(&self) -> u32 {
        self.header.node_count as u32
    }

    /// The number of arcs. An undirected edge is two.
    pub fn arcs(&self) -> u64 {
        self.header.arc_count
    }

    /// Returns the sum of all arcs' weights, which normalises volumes. Every arc has weight 1.
    pub(crate) fn get_total_weight(&self) -> u64 {
        self.header.arc_count
    }

    /// False if every arc came from an undirected edge.
    pub fn is_directed(&self) -> bool {
        self.header.is_directed()
    }

    /// Refuses an `output` that is one of the graph's source files, or inside a source directory.
    #[doc(hidden)]
    pub fn check_not_replaced_by(&self, output: &Path) -> Result<()> {
        check_distinct_paths(&[output], &Vec::from_iter(self.sources.iter().map(PathBuf::as_path)))
    }

    /// Fails if the file has been written to since it was opened. Every operation of this crate
    /// checks that before it returns or saves a result; so should a reader of [`Graph::map`].
    pub fn check_unchanged(&self) -> Result<()> {
        self.snapshot.check_file_unchanged(&self.file)?;
        if self.map_failed.load(Relaxed) {
            return Err(self.create_read_error(std::io::Error::from_raw_os_error(libc::EIO)));
        }
        Ok(())
    }

    /// The sum of all nodes' numbers of neighbours, which is twice the edges of the undirected view.
    pub(crate) fn count_neighbor_pairs(&self) -> u64 {
        2 * self.header.arc_count - self.header.mutual_arc_count
    }

    /// Returns an upper bound on any node's in-degree plus out-degree.
    pub(crate) fn get_max_total_degree(&self) -> u64 {
        self.header.max_out_degree + self.header.max_in_degree
    }

    /// Bytes read or checked so far, through any reader.
    pub(crate) fn get_bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }

    pub(super) fn read_bytes_at(&self, bytes: &mut [u8], offset: u64) -> Result<()> {
        self.file.read_exact_at(bytes, offset).map_err(|error| match error.kind() {
            std::io::ErrorKind::UnexpectedEof => {
                self.create_corruption_error("it was truncated while in use")
            }
            _ => self.create_read_error(error),
        })
    }

    /// Verifies `bytes`, which start at the file offset of `first_block`, against `checksums`.
    pub(super) fn verify_block_checksums(
        &self,
        first_block: u64,
        bytes: &[u8],
        checksums: &[u32],
    ) -> Result<()> {
        let base_offset = first_block * super::format::layout::BLOCK_BYTES;
        self.bytes_read.fetch_add(bytes.len() as u64, Relaxed);
        for (block, &checksum) in (first_block..).zip(checksums) {
            let range = self.header.get_block_range(block);
            let covered =
                &bytes[(range.start - base_offset) as usize..(range.end - base_offset) as usize];
            if crc32fast::hash(covered) != checksum {
                let [start, end] = [range.start, range.end].map(format_thousands);
                return Err(self.create_corruption_error(format!(
                    "bytes {start} to {end} fail their checksum"
                )));
            }
        }
        Ok(())
    }

    pub(super) fn create_read_error(&self, source: std::io::Error) -> Error {
        Error::new_io("read", Path::new(&self.name), source)
    }

    #[cold]
    pub(crate) fn create_corruption_error(&self, message: impl Into<String>) -> Error {
        // A file that is being overwritten only appears corrupt, so a modification is reported
        // first.
        let modification_error = self.check_unchanged().err();
        modification_error
            .unwrap_or_else(|| Error::Damaged { file: self.name.clone(), problem: message.into() })
    }
}
