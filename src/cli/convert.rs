//! `delta-convert`

use std::path::PathBuf;

use super::args::{CommonArgs, ReadArgs};
use super::input_list::InputFileList;
use super::{CliCommand, Console};
use crate::error::{Error, Result};

/// Turn edge lists into one memory-mapped .csr file for delta-run.
///
/// Each file's separator, header and compression are found from its contents. Self loops and
/// repeats are dropped and counted. The summary shows what was decided.
#[derive(Debug, clap::Parser)]
#[command(override_usage = "delta-convert [OPTIONS] <IN>... <OUT.csr>")]
#[command(
    name = "delta-convert",
    version,
    after_help = "Example:\n  delta-convert wiki.txt.gz wiki.csr"
)]
pub(super) struct ConvertArgs {
    /// The input files or directories, then the output file
    ///
    /// The inputs are edge lists, Parquet files or directories of parts that make one graph; - is
    /// stdin. An existing output is replaced only if it is a .csr file, or with --force.
    // One list, since clap allows no flag between a list and a later argument.
    #[arg(value_name = "IN... OUT.csr", required = true)]
    files: Vec<PathBuf>,
    /// Only list the files that would be read; with --json, also their sizes and change times
    #[arg(long)]
    list_inputs: bool,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl CliCommand for ConvertArgs {
    const MAIN_FLAGS: &[&str] = &["undirected", "bipartite", "columns", "nodes", "memory", "json"];

    fn get_common_args(&self) -> &CommonArgs {
        &self.common
    }

    fn run_command(&self, console: &Console<'_>) -> Result<()> {
        let Some((output, inputs @ [_, ..])) = self.files.split_last() else {
            return Err(Error::Usage(
                "name the file to write last, as in: delta-convert edges.txt graph.csr".into(),
            ));
        };
        if self.list_inputs {
            return console
                .print_result(&InputFileList::new(inputs, self.reading.options.nodes.as_deref())?);
        }
        let conversion =
            crate::convert(inputs, output, &self.reading.to_convert_options(), console.job)?;
        if console.json {
            console.print_notes(&conversion.all_notes());
        }
        console.print_result(&conversion)
    }
}
