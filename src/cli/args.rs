//! The arguments that several programs share, so that each is defined once.

use std::path::{Path, PathBuf};

use super::console::{Console, ConsoleArgs};
use crate::convert::is_csr_file;
use crate::delta::Outcome;
use crate::error::Result;
use crate::filesystem::output::OutputFile;
use crate::filesystem::overwrite::check_distinct_paths;
use crate::filesystem::{OutputKind, OutputOptions};
use crate::input::{list_input_parts, list_protected_paths};
use crate::table::TableWriter;
use crate::{ConvertOptions, Graph, Job, Limits, SampleSize};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output and resources")]
pub(super) struct CommonArgs {
    #[command(flatten)]
    pub console: ConsoleArgs,
    /// Let an output replace a file of another kind; never an input or a write-protected file
    #[arg(long, global = true)]
    force: bool,
    /// Write names to CSV and TSV verbatim, even those that a spreadsheet would evaluate
    #[arg(long, global = true)]
    exact_csv: bool,
    /// Worker threads [default: the scheduler's limit, or all cores]
    #[arg(long, value_name = "N", global = true)]
    threads: Option<usize>,
    /// Cap on the peak resident set, such as 64M or 2G [default: what the job is allowed]
    #[arg(long, value_name = "SIZE", value_parser = crate::parse_size, global = true)]
    memory: Option<u64>,
    /// Directory for spill files [default: TMPDIR]
    #[arg(long, value_name = "DIR", global = true)]
    temp_dir: Option<PathBuf>,
}

impl CommonArgs {
    pub fn create_job(&self) -> Result<Job> {
        let portable =
            std::env::var_os("CLUSTERABILITY_PORTABLE").is_some_and(|value| value == "1");
        crate::runtime::allocator::release_freed_memory_promptly();
        let job = Job::new(&Limits {
            threads: self.threads,
            memory: self.memory,
            temp_dir: self.temp_dir.clone(),
            portable,
            ..Default::default()
        })?;
        if self.temp_dir.is_some() {
            // Fail now if the directory is unusable, rather than at the first spill.
            job.create_temp_file()?;
        }
        let output_options =
            OutputOptions { force: self.force, exact_csv: self.exact_csv, ..Default::default() };
        Ok(job.with_resident_memory_reserved().with_output_options(output_options))
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct ReadArgs {
    #[command(flatten)]
    pub options: ConvertOptions,
}

impl ReadArgs {
    pub fn to_convert_options(&self) -> ConvertOptions {
        // Without --nodes, --class-column belongs to delta-cluster's --labels.
        let class_column = self.options.nodes.as_ref().and(self.options.class_column.clone());
        ConvertOptions { class_column, ..self.options.clone() }
    }

    /// Refuses outputs that would alter an input, and these flags where no input is text.
    pub fn validate_paths(&self, graphs: &[&Path], outputs: &[&Path]) -> Result<()> {
        let is_converted = |path: &&Path| Graph::has_csr_magic(path) || Outcome::is_json_file(path);
        if let Some(path) = graphs.first()
            && graphs.iter().all(is_converted)
        {
            self.to_convert_options().reject_for_csr_file(path)?;
        }
        self.check_outputs(graphs, outputs)
    }

    /// Refuses outputs that are each other, are an input, or are inside an input directory.
    pub fn check_outputs(&self, graphs: &[&Path], outputs: &[&Path]) -> Result<()> {
        // A directory that cannot be listed is reported when it is loaded.
        let parts =
            Vec::from_iter(graphs.iter().flat_map(|&graph| list_input_parts(&[graph])).flatten());
        let mut inputs = list_protected_paths(graphs, &parts);
        inputs.extend(self.options.nodes.as_deref());
        check_distinct_paths(outputs, &inputs)
    }

    /// Opens a `.csr` file, or converts an edge list and prints how it was parsed.
    pub fn load_graph(&self, path: &Path, console: &Console<'_>) -> Result<Graph> {
        let mut options = self.to_convert_options();
        if is_csr_file(path) {
            // The flags are for the other graph of a comparison. Conditions remain an error, since
            // they would filter only one of the two.
            let conditions = options.read.conditions;
            options = ConvertOptions::default();
            options.read.conditions = conditions;
        }
        let (graph, conversion) = crate::load(path, &options, console.job)?;
        if let Some(conversion) = conversion {
            conversion.inputs.iter().take(1).for_each(|input| console.print_step_summary(input));
            console.print_notes(&conversion.all_notes());
        }
        Ok(graph)
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct SampleSizeArgs {
    /// Sample this fraction of the nodes, rounded down
    #[arg(long, value_name = "S", conflicts_with = "sample_size")]
    fraction: Option<f64>,
    /// Sample this many nodes
    #[arg(long, value_name = "L")]
    sample_size: Option<u64>,
}

impl SampleSizeArgs {
    pub fn to_sample_size(&self) -> Result<SampleSize> {
        SampleSize::new(self.fraction, self.sample_size)
    }
}

/// Opens an optional output before the computation starts, so that an invalid path fails early.
pub(super) fn create_output(
    path: &Option<PathBuf>,
    kind: &OutputKind,
    job: &Job,
) -> Result<Option<OutputFile>> {
    path.as_deref()
        .map(|path| OutputFile::create_file(path, kind, job.get_output_options()))
        .transpose()
}

/// As [`create_output`], for a table.
pub(super) fn create_table(
    path: &Option<PathBuf>,
    kind: &OutputKind,
    job: &Job,
) -> Result<Option<TableWriter>> {
    path.as_deref()
        .map(|path| TableWriter::create(path, kind, job.get_output_options()))
        .transpose()
}

/// Returns those of `paths` that are `Some`.
pub(super) fn collect_paths<const N: usize>(paths: [&Option<PathBuf>; N]) -> Vec<&Path> {
    paths.into_iter().filter_map(Option::as_deref).collect()
}
