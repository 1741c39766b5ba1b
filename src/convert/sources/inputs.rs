//! A conversion's input files: discovery, concurrent reading and consistency checks.

use std::path::Path;

use crate::error::{Error, Result, check_argument};
use crate::filesystem::FileSnapshot;
use crate::input::{self, EdgeInput, InferredEndpoints, InputPart, InputSummary, ReadContext};
use crate::message::{Setting, message};

/// Concurrently read files may use `1 / READER_MEMORY_DIVISOR` of the memory.
const READER_MEMORY_DIVISOR: u64 = 4;

/// The files to read, as they were before the first of them was opened.
pub(super) struct InputFiles<'p> {
    input_paths: Vec<&'p Path>,
    parts: Vec<InputPart>,
    node_list: Option<&'p Path>,
    /// For each of [`Self::iter_paths`]; a size only for a regular file.
    sizes: Vec<Option<u64>>,
    snapshots: Vec<FileSnapshot>,
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl<'p> InputFiles<'p> {
    /// Lists the files, so that a missing input fails before any other is read.
    pub fn from_paths(input_paths: Vec<&'p Path>, node_list: Option<&'p Path>) -> Result<Self> {
        let parts = input::list_input_parts(&input_paths)?;
        let mut files =
            Self { input_paths, parts, node_list, sizes: Vec::new(), snapshots: Vec::new() };
        check_argument(
            files.iter_paths().filter(|path| is_stdin(path)).count() <= 1,
            "stdin (-) can be read only once",
        )?;
        files.snapshots = files
            .iter_paths()
            .map(|path| FileSnapshot::from_path(FileSnapshot::resolve_stdin(path)))
            .collect::<Result<_>>()?;
        let get_metadata = |path: &Path| {
            path.metadata().ok().filter(|metadata| metadata.is_file() && !is_stdin(path))
        };
        files.sizes = files
            .iter_paths()
            .map(|path| get_metadata(path).map(|metadata| metadata.len()))
            .collect();
        Ok(files)
    }

    /// The parts, and then the node list.
    pub fn iter_paths(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().map(|part| part.path.as_path()).chain(self.node_list)
    }

    /// The paths that no output may replace or be inside.
    pub fn list_protected_paths(&self) -> Vec<&Path> {
        let mut paths = input::list_protected_paths(&self.input_paths, &self.parts);
        paths.extend(self.node_list);
        paths
    }

    /// Returns an error if a file has been modified, or a directory has gained or lost a part.
    pub fn check_unchanged(&self) -> Result<()> {
        self.iter_paths().zip(&self.snapshots).try_for_each(|(path, snapshot)| {
            snapshot.check_path_unchanged(FileSnapshot::resolve_stdin(path))
        })?;
        let parts = input::list_input_parts(&self.input_paths)?;
        let first_change = (0..parts.len().max(self.parts.len()))
            .find(|&index| parts.get(index) != self.parts.get(index));
        let Some(index) = first_change else { return Ok(()) };
        let directory_indices = [&parts, &self.parts]
            .map(|parts| parts.get(index).and_then(|part| part.directory_index));
        let directory =
            self.input_paths[directory_indices.into_iter().flatten().min().unwrap_or(0)];
        let error_message =
            "it gained or lost a part while it was being read. Try again when nothing writes to it";
        Err(Error::new_input(&directory.display().to_string(), None, error_message))
    }

    /// Returns the largest regular file among the parts that satisfy `predicate`.
    fn find_largest_part(&self, predicate: impl Fn(&InputPart) -> bool) -> Option<&InputPart> {
        let sized = self
            .parts
            .iter()
            .zip(&self.sizes)
            .filter(|(part, size)| size.is_some() && predicate(part));
        sized.max_by_key(|(_, size)| **size).map(|(part, _)| part)
    }
}

/// Passes the rows of every part to the context's sink.
pub(super) fn read_edges(
    files: &InputFiles<'_>,
    context: &ReadContext<'_>,
) -> Result<Vec<InputSummary>> {
    // A directory's endpoint columns are inferred once, from its largest part. Errors in that part
    // are reported when it is read.
    let infer_endpoints = |directory_index| {
        EdgeInput::open_part(
            files.find_largest_part(|part| part.directory_index == Some(directory_index))?,
            context,
        )
        .ok()?
        .get_inferred_endpoints()
    };
    let endpoints_by_directory: Vec<Option<InferredEndpoints>> =
        (0..files.input_paths.len()).map(infer_endpoints).collect();
    let concurrency = compute_file_concurrency(files, context);

    context.job.start_stage(
        "Reading edges",
        files.sizes.iter().copied().sum::<Option<u64>>().unwrap_or(0),
    );
    let mut summaries = vec![InputSummary::default(); files.parts.len()];
    context.job.for_each_parallel(
        concurrency,
        files.parts.iter().zip(&mut summaries),
        || (),
        |(), (part, summary)| {
            let inferred_endpoints = part
                .directory_index
                .and_then(|directory_index| endpoints_by_directory[directory_index].as_ref());
            let context = &ReadContext {
                max_threads: context.max_threads / concurrency,
                inferred_endpoints,
                ..*context
            };
            *summary = EdgeInput::open_part(part, context)?.read_edges(context)?;
            Ok(())
        },
    )?;
    check_consistent_columns(&files.parts, &summaries)?;
    check_consistent_sides(&summaries)?;
    Ok(summaries)
}

/// Returns the number of files to read concurrently. A compressed file or a Parquet row group uses
/// only one thread, and a directory of parts has many of them.
fn compute_file_concurrency(files: &InputFiles<'_>, context: &ReadContext<'_>) -> usize {
    // A pipe has no size, and cannot be inspected and then reopened.
    let sizes: Option<Vec<u64>> = files.sizes[..files.parts.len()].iter().copied().collect();
    let Some(sizes) = sizes.filter(|sizes| sizes.len() > 1) else { return 1 };
    let largest =
        files.find_largest_part(|_| true).and_then(|part| EdgeInput::open_part(part, context).ok());
    let Some(per_file_bytes) = largest.and_then(|input| input.estimate_serial_bytes()) else {
        return 1;
    };
    // Higher concurrency would only take threads from the largest file, which finishes last.
    let largest_size = sizes.iter().copied().fold(1, u64::max);
    let max_balanced = (sizes.iter().sum::<u64>() + largest_size / 2) / largest_size;
    let max_within_budget =
        context.sink.get_available_bytes() / READER_MEMORY_DIVISOR / per_file_bytes;
    max_balanced.min(max_within_budget).clamp(1, context.max_threads as u64) as usize
}

/// Returns an error if the parts of a directory have different endpoint columns.
fn check_consistent_columns(parts: &[InputPart], summaries: &[InputSummary]) -> Result<()> {
    let get_endpoint_names = |summary: &InputSummary| {
        let names = summary.header.as_ref()?;
        Some(summary.columns.map(|column| names[column - 1].to_lowercase()))
    };
    let describe = |summary: &InputSummary| match get_endpoint_names(summary) {
        Some([source, target]) => format!("the columns {source} and {target}"),
        None => format!(
            "columns {} and {} of {}",
            summary.columns[0], summary.columns[1], summary.validation_hints.width
        ),
    };
    let is_consistent = |first: &InputSummary, other: &InputSummary| match get_endpoint_names(first)
        .zip(get_endpoint_names(other))
    {
        Some((first, other)) => first == other,
        None => {
            first.columns == other.columns
                && first.validation_hints.width == other.validation_hints.width
        }
    };
    let with_rows = parts
        .iter()
        .zip(summaries)
        .filter(|(part, summary)| part.directory_index.is_some() && summary.count_data_rows() > 0);
    let with_rows = Vec::from_iter(with_rows);
    for directory_parts in with_rows.chunk_by(|a, b| a.0.directory_index == b.0.directory_index) {
        let (_, first) = directory_parts[0];
        if let Some((_, other)) =
            directory_parts.iter().find(|(_, other)| !is_consistent(first, other))
        {
            let error_message = format!(
                "its endpoints are {}, but those of {} are {}, so the directory is not one table. \
                 List the files individually if each contains edges of this graph",
                describe(other),
                first.name,
                describe(first)
            );
            return Err(Error::new_input(&other.name, None, error_message));
        }
    }
    Ok(())
}

fn check_consistent_sides(summaries: &[InputSummary]) -> Result<()> {
    let find_summary = |is_bipartite: bool| {
        summaries.iter().find(|summary| {
            summary.rows > 0 && summary.validation_hints.is_bipartite == is_bipartite
        })
    };
    let Some((bipartite, other)) = find_summary(true).zip(find_summary(false)) else {
        return Ok(());
    };
    let error_message = message![
        format!("it is bipartite, but {} is not declared so. Give ", other.name),
        Setting::BIPARTITE,
        " if all inputs are"
    ];
    Err(Error::new_input(&bipartite.name, None, error_message))
}
