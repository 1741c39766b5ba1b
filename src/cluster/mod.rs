//! Finding communities without loading the graph, and checking them on links that were hidden.
//!
//! [`find()`] fits communities at their own scale and groups them into parents, and [`score()`] measures
//! a partition that came from elsewhere. `docs/communities.md` describes the method.
//!
//! A clustering has three phases: a trial without the hidden links (`trial.rs`), the same on all links
//! (`find.rs`), and a second run that checks the borders (`borders.rs`). Each is made of rounds of local
//! moving and contraction (`multilevel.rs`), which serve both objectives (`objective.rs`).
//!
//! In this module, a *level* is the graph or a coarser graph of its groups. A node's *row* lists its
//! neighbours with their weights, and each of those is an *entry*. A *label* is a group's number.
//!
//! ```
//! use clusterability::cluster::{self, Options};
//! use clusterability::{ConvertOptions, Job, Limits, load};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let edges = folder.path().join("edges.txt");
//! // Forty separate triangles.
//! let arcs = (0..120).map(|node| format!("{node} {}\n", node / 3 * 3 + (node + 1) % 3));
//! std::fs::write(&edges, arcs.collect::<String>())?;
//!
//! let job = Job::new(&Limits::default())?;
//! let (graph, _) = load(&edges, &ConvertOptions::default(), &job)?;
//! let found = cluster::find(&graph, &Options::default(), &job)?;
//! assert_eq!(found.summary.communities, 40);
//! assert_eq!(found.labels()[..4], [0, 0, 0, 1]);
//! # Ok(())
//! # }
//! ```

mod border_metrics;
mod borders;
mod class_score;
mod coarse;
mod connected;
mod contract;
pub(crate) mod find;
mod fit;
mod group_sums;
mod held_out;
mod hierarchy;
mod holdout_split;
mod label_file;
mod labels;
mod level;
mod links;
mod local_moving;
mod measured_levels;
mod memory_plan;
mod multilevel;
mod objective;
mod options;
mod overview;
mod passes;
mod planted_partition;
mod quality;
mod results;
mod rows;
pub(crate) mod score;
mod store;
mod swap_test;
#[cfg(test)]
mod tests;
mod trial;
mod verdict;
mod volume;
mod weight_sums;
mod workspace;

pub use borders::{BorderKind, Borders, SecondFit};
pub use class_score::ClassScore;
pub use find::find;
pub use labels::Labels;
pub(crate) use memory_plan::{estimate_result_bytes, plan_memory};
pub use options::Options;
pub use overview::{Community, Member, Overview, SizeBin, Sizes};
pub use results::{Clustering, Communities, LevelSummary};
pub use score::{Scores, score};
pub use verdict::Verdict;
