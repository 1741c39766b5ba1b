//! The names of the text formats that a user can select.

use serde::Deserialize;

use crate::message::Setting;

/// A text format. Parquet is always detected from its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// A row for each edge, as in CSV, Matrix Market, KONECT and SNAP
    Edgelist,
    /// A node and then its neighbours on each line
    Adjlist,
    /// The counts of nodes and edges, and then each node's neighbours on a line
    Metis,
    /// Cytoscape's source, relation and targets
    Sif,
    /// A problem line, and then lines that start with a or e
    Dimacs,
    /// *Vertices, and then *Arcs or *Edges
    Pajek,
    /// graph [ node [ ... ] edge [ ... ] ]
    Gml,
    /// XML with node and edge elements
    Graphml,
    /// Nodes, a line with only #, and edges
    Tgf,
}

impl Format {
    /// The setting that selects this format.
    pub(super) fn to_setting(self) -> Setting {
        // The front ends also name a format by its variant, in lower case.
        Setting::FORMAT.with_value(format!("{self:?}").to_lowercase())
    }
}
