//! The results of a clustering.

use serde::Serialize;

use super::borders::Borders;
use super::overview::Overview;
use super::verdict::Verdict;
use crate::graph::GraphFacts;
use crate::message::Note;
use crate::runtime::{Reservation, Resources};

/// Each node's community, and what is known of them.
#[derive(Debug)]
pub struct Communities {
    /// The verdict and the figures.
    pub summary: Clustering,
    pub(super) labels: Vec<u32>,
    pub(super) parents: Option<Vec<u32>>,
    pub(super) _memory: Reservation,
}

impl Communities {
    /// The community of each node. They are numbered from 0, largest first.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The parent of each community, so that a node's is `parents[labels[node]]`. Parents are
    /// numbered from 0, largest first. `None` if a resolution was given.
    pub fn parents(&self) -> Option<&[u32]> {
        self.parents.as_deref()
    }

    /// The community of each node, as a vector to keep.
    pub fn into_labels(self) -> Vec<u32> {
        self.labels
    }
}

/// Whether a graph's communities are real, and what they are like.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Clustering {
    /// How much of the modularity holds on hidden links.
    pub verdict: Verdict,
    /// The modularity, on the hidden links, of communities that were found without them. It is
    /// near 0 if there are no communities, and `None` if no link was hidden.
    pub held_out_modularity: Option<f64>,
    /// Its 95% interval.
    pub held_out_interval: Option<[f64; 2]>,
    /// The links that were hidden: about a tenth. A mutual pair of arcs is one link.
    pub hidden_links: u64,
    /// The modularity of the communities on all links, at resolution 1.
    pub modularity: f64,
    /// The same at `resolution`.
    pub modularity_at_resolution: f64,
    /// The number of communities.
    pub communities: u32,
    /// Their sizes, and the largest of them.
    #[serde(flatten)]
    pub overview: Overview,
    /// The same figures for the coarser level. `None` if a resolution was given.
    pub parent: Option<LevelSummary>,
    /// Whether another clustering draws the same borders. `None` if a resolution was given, or if
    /// neither level holds on the hidden links.
    pub borders: Option<Borders>,
    /// The nats a link that the fitted communities save over a random graph with the same degrees. `None`
    /// if the communities are modularity's: a resolution was given, or the fit was not kept.
    pub fit_gain: Option<f64>,
    /// The graph.
    pub graph: GraphFacts,
    /// The resolution that was given, or else 1, which is that of the parents.
    pub resolution: f64,
    /// The rounds of refinement.
    pub rounds: u32,
    /// The seed.
    pub seed: u64,
    /// Things to know about this result.
    #[serde(flatten, with = "crate::message::with_codes")]
    pub notes: Vec<Note>,
    /// What it cost.
    pub resources: Resources,
}

/// The verdict and the figures of one level.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LevelSummary {
    /// How much of the modularity holds on hidden links.
    pub verdict: Verdict,
    /// The modularity, on the hidden links, of this level of a clustering without them.
    pub held_out_modularity: Option<f64>,
    /// Its 95% interval.
    pub held_out_interval: Option<[f64; 2]>,
    /// The links that were hidden.
    pub hidden_links: u64,
    /// The modularity on all links, at resolution 1.
    pub modularity: f64,
    /// The same at the clustering's resolution.
    pub modularity_at_resolution: f64,
    /// The number of groups.
    pub communities: u32,
    /// Their sizes, and the largest of them.
    #[serde(flatten)]
    pub overview: Overview,
}
