//! Converting users' files and tables.

use std::path::Path;

use serde::Serialize;

use super::inputs::{self, InputFiles};
use super::options::{ConvertOptions, is_csr_file};
use crate::convert::validation::InputValidator;
use crate::convert::{CsrBuilder, CsrDestination};
use crate::error::{Error, Result, check_argument};
use crate::filesystem::overwrite::check_distinct_paths;
use crate::filesystem::temp_dir::is_tmpfs;
use crate::graph::{Graph, Info};
use crate::input::{
    self, EdgeInput, InputSummary, InputTable, NodeListWriter, ReadContext, ReadOptions,
};
use crate::message::{Message, Note, NoteCode, Setting, message};
use crate::runtime::{Job, Resources};
use crate::util::text::{format_count, truncate_for_display};

/// What a conversion read and wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Conversion {
    /// The graph that was written.
    #[serde(flatten)]
    pub graph: Info,
    /// A summary of each input.
    pub inputs: Vec<InputSummary>,
    /// Warnings about the entire graph, each with a suggested fix.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// Time and memory.
    pub resources: Resources,
}

impl Conversion {
    /// The notes on each input and on the graph.
    pub fn all_notes(&self) -> Vec<Note> {
        crate::convert::validation::iter_all_notes(&self.inputs, &self.notes).collect()
    }
}

/// Converts graph files (`-` is stdin), Parquet files or directories of either into one `.csr`
/// file.
///
/// It appears whole or not at all. An existing `output` is replaced only if it is a `.csr` file,
/// unless the job's [`OutputOptions`](crate::OutputOptions) force it.
pub fn convert(
    inputs: &[impl AsRef<Path>],
    output: impl AsRef<Path>,
    options: &ConvertOptions,
    job: &Job,
) -> Result<Conversion> {
    let files = InputFiles::from_paths(
        inputs.iter().map(AsRef::as_ref).collect(),
        options.nodes.as_deref(),
    )?;
    check_distinct_paths(&[output.as_ref()], &files.list_protected_paths())?;
    let destination = CsrDestination::from_path(output.as_ref(), job)?;
    Ok(convert_files(&files, destination, options, job)?.1)
}

/// Opens a `.csr` file, or converts any other file into the temporary directory and opens the
/// result.
///
/// For a `.csr` file, any of `options` that is set is a usage error.
pub fn load(
    path: impl AsRef<Path>,
    options: &ConvertOptions,
    job: &Job,
) -> Result<(Graph, Option<Conversion>)> {
    let path = path.as_ref();
    if is_csr_file(path) {
        let graph = Graph::open(path)?;
        options.reject_for_csr_file(path)?;
        return Ok((graph, None));
    }
    let files = InputFiles::from_paths(vec![path], options.nodes.as_deref())?;
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "stdin".into() } else { path.display().to_string() };
    let (mut graph, conversion) =
        convert_files(&files, CsrDestination::create_temporary(&name, job)?, options, job)?;
    graph.is_named_by_path = !is_stdin;
    graph.read_flags = options.to_settings().iter().map(Setting::to_argument).collect();
    graph.sources = files.list_protected_paths().iter().flat_map(std::path::absolute).collect();
    Ok((graph, Some(conversion)))
}

/// A table of nodes in its first column, isolated ones included, perhaps with their classes.
pub struct NodeTable {
    /// The nodes. A bipartite graph requires a column called `side`, with values 1 or 2.
    pub table: InputTable,
    /// The column that holds the classes; by default the second of exactly two.
    pub class_column: Option<String>,
}

/// Converts a table in memory by the rules for a table in a file.
///
/// The graph is saved as a `.csr` file at `path`. With `None`, it is stored in the temporary
/// directory while it is open.
pub fn convert_table(
    edges: InputTable,
    nodes: Vec<NodeTable>,
    path: Option<&Path>,
    options: &ReadOptions,
    job: &Job,
) -> Result<(Graph, Conversion)> {
    options.check_supported(
        |setting| !setting.is_in(&[Setting::HEADER, Setting::DELIMITER, Setting::FORMAT]),
        edges.get_name(),
        "no text",
    )?;
    let destination = match path {
        Some(path) => CsrDestination::from_path(path, job)?,
        None => CsrDestination::create_temporary(edges.get_name(), job)?,
    };
    let read = |context: &ReadContext<'_>| {
        job.start_stage("Reading edges", 0);
        let summaries = vec![EdgeInput::from_table(edges, context)?.read_edges(context)?];
        let mut list = NodeListWriter::new(summaries[0].validation_hints.is_bipartite, context)?;
        for NodeTable { table, class_column } in nodes {
            input::read_node_table(table, class_column.as_deref(), &mut list, context)?;
        }
        InputValidator::new(summaries, list, None, options)
    };
    let (graph, conversion) = run_conversion(&destination, options, read, job)?;
    destination.commit_file()?;
    Ok((graph, conversion))
}

fn convert_files(
    files: &InputFiles<'_>,
    destination: CsrDestination<'_>,
    options: &ConvertOptions,
    job: &Job,
) -> Result<(Graph, Conversion)> {
    check_argument(
        options.class_column.is_none() || options.nodes.is_some(),
        message![Setting::CLASS_COLUMN, " needs ", Setting::NODES],
    )?;
    let read = |context: &ReadContext<'_>| {
        let summaries = inputs::read_edges(files, context)?;
        let is_bipartite = summaries.iter().any(|summary| summary.validation_hints.is_bipartite);
        let mut list = NodeListWriter::new(is_bipartite, context)?;
        if let Some(path) = &options.nodes {
            input::read_node_file(
                path,
                options.class_column.as_deref(),
                &summaries,
                &mut list,
                context,
            )?;
        }
        InputValidator::new(summaries, list, options.nodes.as_deref(), &options.read)
    };
    let result = run_conversion(&destination, &options.read, read, job);
    // A file that is truncated or modified while it is read may only appear malformed.
    files.check_unchanged()?;
    let result = result?;
    destination.commit_file()?;
    Ok(result)
}

/// Writes the graph whose rows `read` passes to its context. The caller commits `destination`.
fn run_conversion(
    destination: &CsrDestination<'_>,
    options: &ReadOptions,
    read: impl FnOnce(&ReadContext<'_>) -> Result<InputValidator>,
    job: &Job,
) -> Result<(Graph, Conversion)> {
    options.validate_options()?;
    let stopwatch = Resources::start_stopwatch();
    let mut builder = CsrBuilder::new(job, options.directed.unwrap_or(true))?;
    let mut validator = read(&ReadContext {
        job,
        sink: &builder,
        options,
        max_threads: job.threads(),
        inferred_endpoints: None,
    })?;
    builder.check_names_fit()?;
    if builder.is_empty() {
        return Err(create_empty_input_error(&validator.summaries));
    }
    builder.set_class_names(std::mem::take(&mut validator.class_names));
    if validator.needs_endpoint_counts() {
        builder.enable_endpoint_counts();
    }
    let result = builder.write_graph(destination, |result| validator.validate_graph(result))?;

    let InputValidator { summaries, mut notes, .. } = validator;
    let mut resources = stopwatch.measure_resources(job);
    resources.spilled_bytes = Some(result.spilled_bytes);
    if result.spilled_bytes > 0 && is_tmpfs(job.get_temp_dir()) {
        let text = message![
            job.get_temp_dir().display().to_string(),
            " is held in memory, so spill files counted against the machine's. Give ",
            Setting::TEMP_DIR,
            " a disk."
        ];
        notes.push(Note::new(NoteCode::SpilledToMemory, text));
    }
    let conversion = Conversion { graph: result.graph.info(), inputs: summaries, notes, resources };
    Ok((result.graph, conversion))
}

fn create_empty_input_error(summaries: &[InputSummary]) -> Error {
    let names = Vec::from_iter(summaries.iter().map(|summary| summary.name.as_str())).join(", ");
    let filtered_row_count = summaries.iter().map(|summary| summary.rows_left_out).sum();
    let row_count = summaries.iter().map(InputSummary::count_data_rows).sum();
    let error_message: Message = if filtered_row_count > 0 {
        message![
            "no edges are left: ",
            Setting::WHERE,
            format!(" leaves out {}", format_count(filtered_row_count, "row"))
        ]
    } else if row_count > 0 {
        format!("no edges are left of its {}", format_count(row_count, "row")).into()
    } else {
        "no edges and no nodes were found, only comments, a header or nothing".into()
    };
    Error::new_input(&truncate_for_display(names.as_bytes()), None, error_message)
}
