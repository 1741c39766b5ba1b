//! A ring of cliques.

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ArcCountEstimate, ArcGenerator, Model, check_node_count, compute_class_count};
use crate::NonExhaustive;
use crate::convert::Rows;
use crate::error::{Result, check_argument};
use crate::graph::Graph;
use crate::runtime::Job;
use crate::runtime::seeds::Random;

/// A connected caveman graph: a ring of cliques, which become the nodes' classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct Caveman {
    /// The number of cliques
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().cliques))]
    pub cliques: u64,
    /// The nodes in each
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().clique_size))]
    pub clique_size: u64,
    /// Store undirected edges instead of pairs of arcs
    #[cfg_attr(feature = "cli", arg(long))]
    pub undirected: bool,
    #[doc(hidden)]
    #[serde(skip)]
    #[cfg_attr(feature = "cli", arg(skip))]
    pub non_exhaustive: NonExhaustive,
}

impl Default for Caveman {
    fn default() -> Self {
        Self { cliques: 140, clique_size: 50, undirected: false, non_exhaustive: NonExhaustive }
    }
}

impl Model for Caveman {
    fn generate(&self, path: Option<&Path>, seed: u64, job: &Job) -> Result<Graph> {
        check_argument(
            self.cliques >= 2 && self.clique_size >= 3,
            format!(
                "a caveman graph needs at least 2 cliques of 3 nodes, not {} of {}",
                self.cliques, self.clique_size
            ),
        )?;
        check_node_count(self.cliques.saturating_mul(self.clique_size))?;
        self.write_graph(path, seed, job)
    }
}

impl ArcGenerator for Caveman {
    fn get_node_count(&self) -> u32 {
        (self.cliques * self.clique_size) as u32
    }

    fn estimate_mean_degree(&self) -> f64 {
        self.clique_size as f64
    }

    fn get_name(&self) -> &'static str {
        "caveman"
    }

    fn is_undirected(&self) -> bool {
        self.undirected
    }

    fn estimate_arc_count(&self) -> ArcCountEstimate {
        let arcs = f64::from(self.get_node_count()) * (self.clique_size - 1) as f64;
        ArcCountEstimate { count: arcs, may_repeat: false, hint: "fewer or smaller cliques".into() }
    }

    fn get_class_count(&self) -> u64 {
        compute_class_count(self.cliques)
    }

    fn get_class(&self, node: u32) -> Option<u32> {
        (self.get_class_count() > 0).then_some(node / self.clique_size as u32)
    }

    /// In each clique, the edge between the first two nodes is rewired to the previous clique.
    fn generate_arcs(&self, nodes: Range<u32>, _: &mut Random, rows: &mut Rows<'_>) -> Result<()> {
        let size = self.clique_size as u32;
        let last_node = self.get_node_count() - 1;
        for source in nodes {
            let first_node = source - source % size;
            let ring_neighbor =
                (source == first_node).then(|| source.checked_sub(1).unwrap_or(last_node));
            let is_rewired = |target: u32| {
                source.min(target) == first_node && source.max(target) == first_node + 1
            };
            let min_target = if self.undirected { source } else { first_node };
            let clique_neighbors = (min_target..first_node + size)
                .filter(|&target| target != source && !is_rewired(target));
            clique_neighbors
                .chain(ring_neighbor)
                .try_for_each(|target| rows.add_numeric_arc(source, target))?;
            if let Some(neighbor) = ring_neighbor.filter(|_| !self.undirected) {
                rows.add_numeric_arc(neighbor, source)?;
            }
        }
        Ok(())
    }
}
