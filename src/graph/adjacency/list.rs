//! One node's degrees and lists, as every reader returns them.

use crate::graph::format::layout::{NodeRecord, Section};

/// A node's degrees and degree class, as used by the degree-corrected test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NodeDegrees {
    pub out_degree: u32,
    pub in_degree: u32,
    pub degree_class: u32,
}

impl NodeDegrees {
    #[inline(always)]
    pub(super) fn from_records(record: &NodeRecord, next: &NodeRecord) -> Self {
        let out_degree = next.out_start.wrapping_sub(record.out_start) as u32;
        Self { out_degree, in_degree: record.in_degree, degree_class: record.degree_class }
    }
}

/// Selects the lists that a visit reads. The others are passed as empty slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListSelection {
    Neither,
    Out,
    Both,
}

impl ListSelection {
    pub(super) fn includes_out_list(self) -> bool {
        self != Self::Neither
    }

    pub(super) fn includes_in_list(self) -> bool {
        self == Self::Both
    }
}

/// One node with its lists. In an undirected graph both are the same slice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Adjacency<'a> {
    pub node: u32,
    pub degrees: NodeDegrees,
    pub successors: &'a [u32],
    pub predecessors: &'a [u32],
}

/// Identifies one of a node's two lists.
#[derive(Clone, Copy, Debug)]
pub(super) enum ListDirection {
    Out,
    In,
}

impl ListDirection {
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Out => "out",
            Self::In => "in",
        }
    }
}

/// The sections that store the out-lists and their offsets.
pub(super) const OUT_SECTIONS: [Section; 2] = [Section::Nodes, Section::OutLists];
/// The sections that store the in-lists and their offsets. They are empty in an undirected graph.
pub(super) const IN_SECTIONS: [Section; 2] = [Section::InStarts, Section::InLists];
