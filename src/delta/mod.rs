//! Testing a graph: sampling, the two tests of densities, and the verdict that they give together
//! with the hidden-link test.

mod bipartite;
pub(crate) mod change;
mod compare;
mod distribution;
mod evaluate;
mod hypothesis;
pub(crate) mod merge;
mod node_sketch;
mod notes;
mod outcome;
mod part;
mod part_file;
mod plan;
pub(crate) mod result_json;
mod run;
mod shard;
mod sums;
mod totals;
mod two_sample;

pub use crate::graph::GraphFacts;
pub use crate::link_prediction::{HiddenLinks, Strength};
pub use compare::{Comparison, Difference};
pub use distribution::Bin;
pub(crate) use distribution::NeighborhoodSizeBin;
pub use hypothesis::TTest;
pub use merge::merge;
pub(crate) use merge::merge_parts;
pub(crate) use node_sketch::{NodeSketch, SketchOverlap};
pub use outcome::{Corrected, Counted, Outcome, Settings, Spread, Trial, Verdict};
pub use part::{Finding, Part, PartSummary};
pub(crate) use part_file::PART_FILE;
pub use plan::Options;
pub use run::{Against, Measured, compare, measure, run_shard, test};
pub(crate) use run::{OutputMemoryPlans, execute_run};
pub use shard::Shard;
pub use two_sample::PairedTrial;
