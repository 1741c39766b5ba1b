//! The options for converting files. Like [`ReadOptions`], they are also the programs' flags.

use std::path::{Path, PathBuf};

use crate::NonExhaustive;
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::input::ReadOptions;
use crate::message::{Setting, message};

/// How to convert.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct ConvertOptions {
    /// How to read the edge lists.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub read: ReadOptions,
    /// A file that lists nodes in its first column, isolated ones included.
    #[cfg_attr(
        feature = "cli",
        arg(
            long,
            value_name = "FILE",
            group = "listed_nodes",
            help = "A list of nodes in its first column, isolated ones included, with their classes",
        )
    )]
    pub nodes: Option<PathBuf>,
    /// The column of `nodes` that holds the classes; by default the second of exactly two.
    #[cfg_attr(
        feature = "cli",
        arg(
            long,
            value_name = "NAME",
            requires = "listed_nodes",
            help = "The column of a node list with the class [default: the second of exactly two]",
        )
    )]
    pub class_column: Option<String>,
    #[doc(hidden)]
    #[cfg_attr(feature = "cli", arg(skip))]
    pub non_exhaustive: NonExhaustive,
}

impl ConvertOptions {
    /// The options that are set, with their values.
    pub(super) fn to_settings(&self) -> Vec<Setting> {
        let Self { read, nodes, class_column, non_exhaustive: _ } = self;
        let mut settings = read.to_settings();
        settings.extend(nodes.as_ref().map(|path| Setting::NODES.with_value(path.display())));
        settings.extend(class_column.as_ref().map(|name| Setting::CLASS_COLUMN.with_value(name)));
        settings
    }

    /// Returns a usage error if any option is set, since the `.csr` file at `path` would ignore it.
    pub(crate) fn reject_for_csr_file(&self, path: &Path) -> Result<()> {
        let Some(setting) = self.to_settings().into_iter().next() else { return Ok(()) };
        Err(Error::new_usage(message![
            "the options for reading edge lists do not apply to a .csr file, but ",
            setting,
            format!(" was given for {}. ", path.display()),
            "Convert its edge list again with that option; delta-info --edges can write the list"
        ]))
    }
}

/// Whether `path` is opened rather than converted. The extension counts too, so that a corrupt
/// `.csr` file is reported as corrupt and not parsed as text.
pub(crate) fn is_csr_file(path: &Path) -> bool {
    Graph::has_csr_magic(path) || path.extension().is_some_and(|extension| extension == "csr")
}
