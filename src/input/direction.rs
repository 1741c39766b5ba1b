//! The direction of an input's edges, from what it declares and from the options.

use super::{BatchKind, ReadOptions};
use crate::error::{Error, Result};
use crate::message::{Setting, message};

/// The direction that an input declares for its edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DeclaredDirection {
    Directed,
    Undirected,
    Bipartite,
}

/// The direction of an input's edges after the options are applied.
#[derive(Clone, Copy, Debug)]
pub(super) struct DirectionPolicy {
    /// The kind of an edge that does not declare its own direction.
    pub default_kind: BatchKind,
    /// Whether `default_kind` also overrides an edge's own direction.
    is_fixed: bool,
}

impl DirectionPolicy {
    pub fn resolve_direction(
        file: &str,
        declared: DeclaredDirection,
        options: &ReadOptions,
    ) -> Result<Self> {
        let default_kind = match (options.directed, declared) {
            (Some(directed), DeclaredDirection::Bipartite) => {
                let message = message![
                    "it declares two kinds of node with ids of their own, which ",
                    if directed { Setting::DIRECTED } else { Setting::UNDIRECTED },
                    " would merge. Leave that out: its arcs run from the first kind to the second"
                ];
                return Err(Error::new_input(file, None, message));
            }
            (None, DeclaredDirection::Undirected) if options.bipartite => {
                let message = message![
                    "it declares one kind of node with undirected edges, so ",
                    Setting::BIPARTITE,
                    " does not apply"
                ];
                return Err(Error::new_input(file, None, message));
            }
            (None, DeclaredDirection::Bipartite) => BatchKind::BipartiteArcs,
            (None, DeclaredDirection::Directed) if options.bipartite => BatchKind::BipartiteArcs,
            (Some(true), _) | (None, DeclaredDirection::Directed) => BatchKind::Arcs,
            (Some(false), _) | (None, DeclaredDirection::Undirected) => BatchKind::Edges,
        };
        Ok(Self {
            default_kind,
            is_fixed: options.directed.is_some() || default_kind == BatchKind::BipartiteArcs,
        })
    }

    pub fn is_fixed(self) -> bool {
        self.is_fixed
    }

    pub fn is_bipartite(self) -> bool {
        self.default_kind == BatchKind::BipartiteArcs
    }

    pub fn is_undirected(self) -> bool {
        self.default_kind == BatchKind::Edges
    }
}
