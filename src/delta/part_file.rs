//! The part file format: a header line with the release, checksum, rep count and graph count,
//! followed by the part as JSON.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Part;
use super::part::estimate_rep_bytes;
use super::plan::MAX_REPS;
use crate::error::{Error, Result};
use crate::filesystem::output::OutputFile;
use crate::filesystem::overwrite::has_prefix;
use crate::filesystem::{OutputKind, OutputOptions};
use crate::runtime::{Job, MemoryPlan, Reservation};

const MAGIC: &str = "clusterability part";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_FIRST_LINE_BYTES: u64 = 256;

pub(crate) const PART_FILE: OutputKind = OutputKind {
    description: "a shard's part",
    format: None,
    matches_file: |path| has_prefix(path, &format!("{MAGIC} ")),
};

impl Part {
    /// Saves it for [`merge`](super::merge()). The file appears whole or not at all, and replaces
    /// only an empty file or another part.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_to_output(OutputFile::create_file(
            path.as_ref(),
            &PART_FILE,
            OutputOptions::default(),
        )?)
    }

    pub(crate) fn write_to_output(&self, output: OutputFile) -> Result<()> {
        let mut body = serde_json::to_vec(self).expect("parts are structs with text keys");
        body.push(b'\n');
        let rep_count = self.first.settings.reps;
        let graph_count = self.count_measured_graphs();
        output.write_bytes(
            format!("{MAGIC} {VERSION} {:016x} {rep_count} {graph_count}\n", xxh3_64(&body))
                .as_bytes(),
        )?;
        output.write_and_commit(&body)
    }

    /// Reads a part, after growing `reservation` to the memory that merging it requires.
    /// `output_plan` must fit beside that.
    pub(super) fn read_from_file(
        path: &Path,
        reservation: &mut Option<Reservation>,
        output_plan: MemoryPlan,
        job: &Job,
    ) -> Result<Self> {
        let create_input_error =
            |message: &str| Error::new_input(&path.display().to_string(), None, message);
        let create_corruption_error =
            || create_input_error("the part file is corrupt or truncated. Run its shard again");
        let create_read_error = |error| Error::new_io("read", path, error);
        let file = File::open(path).map_err(|error| Error::new_io("open", path, error))?;
        let mut file = BufReader::new(file);
        let mut first_line = Vec::new();
        file.by_ref()
            .take(MAX_FIRST_LINE_BYTES)
            .read_until(b'\n', &mut first_line)
            .map_err(create_read_error)?;
        let first_line = String::from_utf8_lossy(&first_line);
        let Some(fields) =
            first_line.strip_prefix(MAGIC).and_then(|suffix| suffix.strip_prefix(' '))
        else {
            return Err(create_input_error(
                "it is not a part file of delta-run --shard, or it is corrupt",
            ));
        };
        let fields = fields.strip_suffix('\n').ok_or_else(create_corruption_error)?;
        let (checksum, rep_count, graph_count) = match Vec::from_iter(fields.split(' '))[..] {
            [VERSION, checksum, rep_count, graph_count] => {
                (checksum, rep_count.parse(), graph_count.parse())
            }
            [version, _, ..] if version != VERSION => {
                return Err(create_input_error(&format!(
                    "release {version} wrote it, and this is {VERSION}. Run its shard again"
                )));
            }
            _ => return Err(create_corruption_error()),
        };
        let (Ok(rep_count @ ..=MAX_REPS), Ok(graph_count @ 1..=2)) = (rep_count, graph_count)
        else {
            return Err(create_corruption_error());
        };
        let reserved_bytes =
            reservation.take().map_or_default(|reservation| reservation.get_reserved_bytes());
        let rep_bytes = estimate_rep_bytes(rep_count, graph_count).max(reserved_bytes);
        let operation = "merging these parts";
        output_plan.add_resident(rep_bytes).check_fits(operation, job)?;
        *reservation = Some(job.reserve_memory(rep_bytes, operation)?);

        let mut body = BufReader::new(HashingReader { inner: file, hash: Xxh3::new() });
        let part: Self = serde_json::from_reader(&mut body).map_err(|error| {
            if error.is_io() { create_read_error(error.into()) } else { create_corruption_error() }
        })?;
        let matches_header = checksum == format!("{:016x}", body.get_ref().hash.digest())
            && part.first.settings.reps == rep_count
            && part.count_measured_graphs() == graph_count;
        if matches_header && part.is_valid() { Ok(part) } else { Err(create_corruption_error()) }
    }
}

/// A reader that hashes the bytes that it returns.
struct HashingReader<T> {
    inner: T,
    hash: Xxh3,
}

impl<R: Read> Read for HashingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&byte_count| self.hash.update(&buffer[..byte_count]))
    }
}
