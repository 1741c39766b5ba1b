//! The summary of a partition: the community sizes, and the largest communities in detail.

use std::cmp::Reverse;

use serde::Serialize;

use super::links::FileLinks;
use super::quality::compute_conductance;
use super::rows::NodeRow;
use crate::error::Result;
use crate::graph::{Graph, NameReader};
use crate::runtime::Job;
use crate::util::text::escape_invalid_utf8;

/// The number of communities described in detail, and of members listed for each.
const DETAILED_COMMUNITY_COUNT: usize = 10;
const LISTED_MEMBER_COUNT: usize = 3;
/// A longer name is truncated, so that a summary stays small.
const MAX_LISTED_NAME_BYTES: usize = 1000;

/// The sizes of all communities, and the largest ones in detail.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// How large the communities are.
    pub sizes: Sizes,
    /// The ten largest.
    pub largest: Vec<Community>,
    /// The arcs between each pair of those, summed over both directions. The diagonal has the
    /// internal arcs.
    pub arcs_between: Vec<Vec<u64>>,
}

/// The sizes of a partition's parts, in nodes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// The largest.
    pub largest: u32,
    /// The median.
    pub median: u32,
    /// The smallest.
    pub smallest: u32,
    /// The parts that have one node.
    pub singletons: u32,
    /// The sizes by powers of two, without the empty bins.
    pub histogram: Vec<SizeBin>,
}

/// The parts with sizes in a range.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct SizeBin {
    /// The minimum size in the range.
    pub low: u32,
    /// The maximum size in the range.
    pub high: u32,
    /// How many parts there are of such a size.
    pub count: u32,
    /// Their nodes.
    pub nodes: u32,
}

/// One of the largest communities.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Community {
    /// Its number.
    pub community: u32,
    /// Its nodes.
    pub size: u32,
    /// The fraction of its nodes' arcs that cross its boundary, or of the other nodes' arcs if
    /// those are fewer. `None` if either has none.
    pub conductance: Option<f64>,
    /// Its three nodes of highest degree.
    pub members: Vec<Member>,
}

/// A node of a community.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// Its name, truncated after 1,000 bytes.
    pub node: String,
    /// Its side, 1 or 2, in a bipartite graph.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<u8>,
    /// Its edges, or in a directed graph its arcs in and out.
    pub degree: u64,
}

/// Parts in order of size.
pub(super) struct SizeRanking {
    /// The new number of each old label.
    pub ranks: Vec<u32>,
    /// By new number, and so descending.
    pub sizes: Vec<u32>,
}

/// Renumbers the `count` distinct `labels` by descending size. Ties keep their order.
pub(super) fn renumber_by_size(labels: &mut [u32], count: u32) -> SizeRanking {
    let ranking = SizeRanking::from_labels(labels, count);
    labels.iter_mut().for_each(|label| *label = ranking.ranks[*label as usize]);
    ranking
}

impl SizeRanking {
    pub fn from_labels(labels: &[u32], count: u32) -> Self {
        let mut sizes = vec![0; count as usize];
        labels.iter().for_each(|&label| sizes[label as usize] += 1);
        let mut order = Vec::from_iter(0..count);
        order.sort_unstable_by_key(|&label| (Reverse(sizes[label as usize]), label));
        let mut ranks = vec![0; count as usize];
        order.iter().zip(0..).for_each(|(&label, rank)| ranks[label as usize] = rank);
        Self { ranks, sizes: order.into_iter().map(|label| sizes[label as usize]).collect() }
    }
}

impl Sizes {
    fn from_descending(descending: &[u32]) -> Self {
        let bins = descending.chunk_by(|left, right| left.bit_width() == right.bit_width());
        let histogram = bins.rev().map(|sizes| {
            let high = ((1_u64 << sizes[0].bit_width()) - 1) as u32;
            let count = sizes.len() as u32;
            SizeBin { low: high.div_ceil(2), high, count, nodes: sizes.iter().sum() }
        });
        Self {
            largest: descending[0],
            median: descending[descending.len() / 2],
            smallest: descending[descending.len() - 1],
            singletons: descending.iter().filter(|&&size| size == 1).count() as u32,
            histogram: histogram.collect(),
        }
    }
}

#[derive(Clone, Copy)]
struct MemberCandidate {
    node: u32,
    degree: u64,
}

impl Overview {
    /// From `labels` that are numbered by size. [`Self::add_links`] must then fill in the links.
    pub(super) fn new(
        ranking: &SizeRanking,
        labels: &[u32],
        links: &FileLinks<'_>,
        job: &Job,
    ) -> Result<Self> {
        let detailed_count = ranking.sizes.len().min(DETAILED_COMMUNITY_COUNT);
        let mut top_members: Vec<Vec<MemberCandidate>> = vec![Vec::new(); detailed_count];
        // The minimum degree for a node to be listed. Nearly every node fails this single
        // comparison.
        let mut min_degrees = [0; DETAILED_COMMUNITY_COUNT + 1];
        min_degrees[DETAILED_COMMUNITY_COUNT] = u64::MAX;
        links.for_each_degree(job, |node, degree| {
            let community = (labels[node as usize] as usize).min(DETAILED_COMMUNITY_COUNT);
            if degree >= min_degrees[community] {
                let candidates = &mut top_members[community];
                let index = candidates.partition_point(|member| member.degree >= degree);
                candidates.insert(index, MemberCandidate { node, degree });
                candidates.truncate(LISTED_MEMBER_COUNT);
                let last = candidates.get(LISTED_MEMBER_COUNT - 1);
                min_degrees[community] = last.map_or_default(|last| last.degree + 1);
            }
        })?;

        let mut largest = Vec::new();
        for (candidates, community) in top_members.iter().zip(0..) {
            let members =
                candidates.iter().map(|&candidate| describe_member(candidate, links.graph));
            largest.push(Community {
                community,
                size: ranking.sizes[community as usize],
                conductance: None,
                members: members.collect::<Result<_>>()?,
            });
        }
        let arcs_between = vec![vec![0; detailed_count]; detailed_count];
        Ok(Self { sizes: Sizes::from_descending(&ranking.sizes), largest, arcs_between })
    }

    /// Records a community's conductance and arcs from its `row`, whose labels are the neighbours'
    /// ranks.
    pub(super) fn add_links(&mut self, row: NodeRow<'_>, ranking: &SizeRanking, arc_count: u64) {
        let rank = ranking.ranks[row.node as usize] as usize;
        let Some(community) = self.largest.get_mut(rank) else { return };
        community.conductance = compute_conductance(row, arc_count);
        let between = &mut self.arcs_between[rank];
        let mut internal_endpoints = row.volume.get_total();
        for (&neighbor_rank, &weight) in row.labels.iter().zip(row.weights) {
            internal_endpoints = internal_endpoints.saturating_sub(weight.into());
            if let Some(cell) = between.get_mut(neighbor_rank as usize) {
                *cell += u64::from(weight);
            }
        }
        between[rank] = internal_endpoints / 2;
    }
}

fn describe_member(candidate: MemberCandidate, graph: &Graph) -> Result<Member> {
    let mut name = Vec::new();
    NameReader::new(graph).read_name(candidate.node)?.append_to(&mut name);
    if name.len() > MAX_LISTED_NAME_BYTES {
        name.truncate(MAX_LISTED_NAME_BYTES);
        name.extend(b"...");
    }
    let side = graph.side(candidate.node).map(|side| side.number());
    Ok(Member { node: escape_invalid_utf8(&name), side, degree: candidate.degree })
}
