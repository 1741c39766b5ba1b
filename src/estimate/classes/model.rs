//! The result types of the class model estimate.

use serde::Serialize;

use super::degrees::{DegreeDistribution, FitTest};
use super::planarity_bound::ModelPlanarity;
use super::probabilities::Probability;
use crate::estimate::Estimate;
use crate::message::Note;
use crate::runtime::Resources;

/// One class of nodes. Degrees are out-degrees, and centralities count in-links.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Class {
    /// Its name: empty for the nodes without a class, and `all` in a graph without classes.
    pub name: String,
    /// Its nodes, as counted at conversion.
    pub size: u64,
    /// The seeds in it.
    pub seeds: u64,
    /// Its fraction of the seeds, with Wilson's interval.
    pub share: Estimate,
    /// False if it has too few seeds for its intervals to be trusted.
    pub reliable: bool,
    /// The range that contains 95% of its degrees; `None` if it was sampled with fewer than 39 seeds.
    pub degree_interval: Option<[u32; 2]>,
    /// The same range if the class model held. Real graphs' degrees spread far wider.
    pub model_degree_interval: [f64; 2],
    /// Its nodes' mean in-degree.
    pub degree: Estimate,
    /// Their mean eigenvector centrality, where the mean over all nodes is 1.
    pub eigenvector: Estimate,
    /// Their mean Katz centrality.
    pub katz: Estimate,
    /// Each out-degree and in-degree among its seeds, with how many have that pair.
    pub seed_degrees: Vec<[u64; 3]>,
}

/// The estimated class model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClassModel {
    /// The graph's name.
    pub graph: String,
    /// The flags that it was read with, if it is an edge list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read_flags: Vec<String>,
    /// Whether it came from stdin or from memory, so that its name is no path.
    #[serde(skip)]
    pub(crate) has_no_path: bool,
    /// Its nodes.
    pub nodes: u64,
    /// Whether it is directed.
    pub directed: bool,
    /// Whether every arc was counted. The seeds are then all nodes, and intervals are points.
    pub exact: bool,
    /// The seeds that were drawn.
    pub sample_size: u32,
    /// The weight of the seeds against their neighbours.
    pub beta: f64,
    /// The seed of the draws.
    pub seed: u64,
    /// How many times denser the graph is within classes than between them.
    pub within_over_between: Estimate,
    /// The classes, in the order of their names.
    pub classes: Vec<Class>,
    /// Every ordered pair of them, row by row.
    pub probabilities: Vec<Probability>,
    /// The distribution of the out-degrees.
    pub degree_distribution: DegreeDistribution,
    /// Whether degrees within a class vary as little as the model says.
    pub fit_test: Option<FitTest>,
    /// The largest eigenvalue of the model on classes refined by degree.
    pub eigenvalue: f64,
    /// The α of the Katz centralities.
    pub katz_alpha: f64,
    /// Whether graphs from this model are planar.
    pub planarity: ModelPlanarity,
    /// Caveats about the estimates.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// Time and memory.
    pub resources: Resources,
}

impl ClassModel {
    /// The probability of an arc between two classes, given by their indices in [`Self::classes`].
    pub fn probability(&self, from: usize, to: usize) -> &Probability {
        &self.probabilities[from * self.classes.len() + to]
    }
}
