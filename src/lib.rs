//! Statistical tests of whether a large directed graph is clusterable.
//!
//! [`convert()`] converts edge lists to a `.csr` file, and [`delta::test`] samples its nodes and
//! tests whether their neighbourhoods are denser than in a random graph and than their degrees
//! explain. Neither loads the graph: both stay within the memory cap of their [`Job`].
//!
//! ```
//! use clusterability::delta::{self, Options, Verdict};
//! use clusterability::{ConvertOptions, Graph, Job, Limits, convert};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let directory = tempfile::tempdir()?;
//! # let (edges, csr) = (directory.path().join("edges.txt"), directory.path().join("graph.csr"));
//! // Forty separate triangles.
//! let arcs = (0..120).map(|node| format!("{node} {}\n", node / 3 * 3 + (node + 1) % 3));
//! std::fs::write(&edges, arcs.collect::<String>())?;
//!
//! let job = Job::new(&Limits::default())?;
//! convert(&[&edges], &csr, &ConvertOptions::default(), &job)?;
//! let outcome = delta::test(&Graph::open(&csr)?, &Options::default(), &job)?;
//! assert_eq!(outcome.verdict, Verdict::PossiblyClusterable);
//! assert_eq!(outcome.mean_local_density, Some(0.5));
//! # Ok(())
//! # }
//! ```
//!
//! Structs of options may gain fields, so end their literals with `..Default::default()`.
//!
//! # Cargo features
//!
//! All three are on by default. Set `default-features = false` to build only those that you name.
//!
//! | Feature | Gives | Without it |
//! |---|---|---|
//! | `cli` | The `delta-*` programs | Only the library is built |
//! | `parquet` | Parquet input and output | A Parquet file causes an error |
//! | `planarity` | `estimate::planarity` | That function is absent |

#![warn(missing_docs)]
// Some helpers serve only one feature. The build with all features still finds unused code.
#![cfg_attr(
    not(all(feature = "cli", feature = "parquet", feature = "planarity")),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod cluster;
mod convert;
pub mod delta;
mod density;
mod error;
pub mod estimate;
mod filesystem;
pub mod generate;
mod graph;
pub mod history;
mod input;
mod json;
mod link_prediction;
mod message;
mod non_exhaustive;
pub mod report;
mod runtime;
pub mod sample;
mod stats;
mod table;
#[cfg(test)]
mod testing;
mod util;

pub use convert::{Blueprint, Conversion, ConvertOptions, Rows, build, convert, load};
pub use density::{LocalDensity, Neighbors};
pub use error::{Error, Result};
pub use filesystem::OutputOptions;
pub use graph::{Graph, Info, Mapped, Name, Side};
pub use input::{Condition, Format, InputSummary, ReadOptions};
pub use message::{Message, Note, NoteCode, Setting, SettingValue};
use non_exhaustive::NonExhaustive;
pub use runtime::{DEFAULT_SEED, Job, Limits, Progress, Resources, parse_size};
pub use stats::{PValue, SampleSize};

/// In-memory tables, as passed by the Python package. This API may change in any release.
#[doc(hidden)]
pub mod frames {
    pub use crate::convert::{NodeTable, convert_table};
    pub use crate::input::{Cell, CellBuffer, ColumnKind, InputTable, TableChunk, TableColumn};
}
