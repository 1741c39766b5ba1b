//! The result of a run.

use jiff::civil::Date;
use serde::{Deserialize, Deserializer, Serialize};

use super::distribution::{Bin, DensityDistribution};
use super::hypothesis::TTest;
use super::node_sketch::NodeSketch;
use crate::density::Neighbors;
use crate::graph::GraphFacts;
use crate::link_prediction::{HiddenLinks, Strength};
use crate::message::Note;
use crate::runtime::Resources;

/// Whether a graph is worth clustering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The hidden-link test rejects, or neighbourhoods are denser than both the global density and
    /// the degrees predict. [`Strength`] indicates whether clustering is likely to be useful.
    PossiblyClusterable,
    /// Neighbourhoods are dense, but not significantly denser than the degrees predict.
    ExplainedByDegrees,
    /// Neither the hidden links nor the neighbourhoods show structure.
    NoEvidence,
    /// The graph has no arcs, or the sample has fewer than two nodes.
    Untestable,
}

impl Verdict {
    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::PossiblyClusterable => "possibly-clusterable",
            Self::ExplainedByDegrees => "explained-by-degrees",
            Self::NoEvidence => "no-evidence",
            Self::Untestable => "untestable",
        }
    }
}

/// The options of a run, with the sample size resolved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Which nodes make up a neighbourhood.
    pub neighbors: Neighbors,
    /// The number of nodes in each rep.
    pub sample_size: u32,
    /// The requested fraction of the nodes, if any.
    pub fraction: Option<f64>,
    /// The number of reps.
    pub reps: u32,
    /// The significance level of the tests.
    pub alpha: f64,
    /// The seed.
    pub seed: u64,
    /// The requested number of link pairs to hide; 0 if the hidden-link test was skipped.
    #[serde(default)]
    pub pairs: u32,
}

/// A test of the pooled sample, with the count of single reps that reject.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counted {
    /// The test of the distinct nodes of all reps.
    #[serde(flatten)]
    pub pooled: TTest,
    /// The number of reps that reject individually. They sample one graph, so this is not an error
    /// rate.
    pub rejections: Option<u32>,
}

/// The degree-corrected test and its effect size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Corrected {
    /// The mean density divided by the mean that the degrees predict.
    pub ratio: Option<f64>,
    /// Its 95% interval.
    pub ratio_interval: Option<[f64; 2]>,
    /// The test.
    #[serde(flatten)]
    pub test: Counted,
}

/// A mean and a standard deviation over the sampled nodes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation.
    pub sd: f64,
}

/// Both tests on one rep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The mean of κ.
    pub mean_local_density: Option<f64>,
    /// The standard deviation of κ.
    pub sd_local_density: Option<f64>,
    /// κ minus the density that the degrees predict.
    pub excess_density: Option<Spread>,
    /// The mean of κ divided by the global density, minus 1.
    pub delta: Option<f64>,
    /// The paper's test.
    pub delta_test: TTest,
    /// The mean density divided by the mean that the degrees predict.
    pub ratio: Option<f64>,
    /// The degree-corrected test.
    pub degree_corrected: TTest,
}

/// The result of a run. Its statistics are pooled over the distinct nodes of all reps.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Its date, if it is in a history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "deserialize_optional_date")]
    pub date: Option<Date>,
    /// The graph that was tested.
    pub graph: GraphFacts,
    /// How it was tested.
    pub settings: Settings,
    /// The verdict of the tests.
    pub verdict: Verdict,
    /// How strong the structure is.
    #[serde(default)]
    pub strength: Strength,
    /// The test that determines `strength`; `None` if it was skipped.
    #[serde(default)]
    pub hidden_links: Option<HiddenLinks>,
    /// Whether the graph has no triangles because it is bipartite.
    #[serde(default)]
    pub two_sided: bool,
    /// The number of distinct nodes in all reps.
    pub sampled_nodes: u64,
    /// The mean of κ.
    pub mean_local_density: Option<f64>,
    /// The standard deviation of κ.
    pub sd_local_density: Option<f64>,
    /// The mean density that the degrees predict.
    pub mean_expected_density: Option<f64>,
    /// κ minus the density that the degrees predict.
    pub excess_density: Option<Spread>,
    /// The fraction of sampled nodes with an arc among their neighbours.
    pub triangle_share: Option<f64>,
    /// The mean of κ divided by the global density, minus 1.
    pub delta: Option<f64>,
    /// Its 95% interval.
    pub delta_interval: Option<[f64; 2]>,
    /// False if the sample is too uniform or too sparse for the intervals to be trusted.
    pub interval_reliable: bool,
    /// An upper bound on δ: that of `delta_interval` or, if that is unreliable, a more conservative
    /// one.
    pub delta_limit: Option<f64>,
    /// The paper's test: κ against the global density.
    pub delta_test: Counted,
    /// The test of κ against the density that the degrees predict.
    pub degree_corrected: Corrected,
    /// The sampled nodes by density.
    pub histogram: Vec<Bin>,
    /// Warnings and caveats about the verdict.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// Time and memory.
    #[serde(skip_deserializing)]
    pub resources: Resources,
    /// Each rep's tests.
    #[serde(skip)]
    pub trials: Vec<Trial>,
    #[serde(skip)]
    pub(crate) distribution: DensityDistribution,
    /// Computed only for a history, or for parts that may be merged into one.
    #[serde(skip)]
    pub(crate) node_sketch: Option<NodeSketch>,
}

/// Deserialises a result's `date`, or `None` if it is not a date: users may have added that key
/// themselves, in any format.
fn deserialize_optional_date<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Date>, D::Error> {
    Ok(serde_json::Value::deserialize(json)?.as_str().and_then(|text| text.parse().ok()))
}

impl Outcome {
    /// Returns the graph's name, with the date that distinguishes it from other versions of that
    /// name.
    pub(crate) fn format_dated_name(&self) -> String {
        match self.date {
            Some(date) => format!("{} ({date})", self.graph.name),
            None => self.graph.name.clone(),
        }
    }

    /// Whether neighbourhoods are denser than both the global density and their degrees predict.
    pub fn has_excess_triangles(&self) -> bool {
        self.delta_test.pooled.rejects && self.degree_corrected.test.pooled.rejects
    }

    /// Whether every node was measured, in one rep or in all together.
    pub(crate) fn is_census(&self) -> bool {
        self.sampled_nodes == self.graph.nodes
    }

    pub(crate) fn is_each_rep_a_census(&self) -> bool {
        u64::from(self.settings.sample_size) == self.graph.nodes
    }
}
