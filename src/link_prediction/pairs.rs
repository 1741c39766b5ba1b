//! Choosing the pairs of links to hide.
//!
//! No choice made here changes if the heads of a pair are swapped in the graph. That is what makes
//! the test's level exact.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::{swap, take};

use rand::RngExt;

use super::degree_split::DegreeSplit;
use super::list::{CombinedNeighborList, HiddenEntries};
use crate::error::Result;
use crate::graph::{ArcPosition, ExpectedValue, Graph, QueryEngine, Side};
use crate::runtime::seeds;

/// The number of arcs sampled per requested pair, as candidates for matching.
const DRAWS_PER_PAIR: usize = 20;
/// The memory that selection uses per requested pair.
pub(super) const BYTES_PER_PAIR: u64 = 100 * DRAWS_PER_PAIR as u64;

/// Two links: from each tail to the head of the same index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LinkPair {
    pub tails: [u32; 2],
    pub heads: [u32; 2],
}

impl LinkPair {
    /// The tails, and then the heads.
    pub fn get_endpoints(&self) -> [u32; 4] {
        [self.tails[0], self.tails[1], self.heads[0], self.heads[1]]
    }

    /// The two true links and the two swapped ones, without direction.
    fn get_links(&self) -> [[u32; 2]; 4] {
        let [a, c, b, d] = self.get_endpoints();
        [normalize_link(a, b), normalize_link(c, d), normalize_link(a, d), normalize_link(c, b)]
    }
}

fn normalize_link(source: u32, target: u32) -> [u32; 2] {
    [source.min(target), source.max(target)]
}

/// Arcs are paired only within a stratum. Otherwise degree assortativity would be mistaken for
/// communities.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DegreeStratum {
    tail_class: u8,
    head_class: u8,
    is_mutual: bool,
}

#[derive(Clone, Copy)]
struct SampledArc {
    tail: u32,
    head: u32,
    stratum: DegreeStratum,
}

/// Returns ⌊4·log₂ `degree`⌋: four classes for each doubling.
pub(crate) fn get_degree_class(degree: u64) -> u8 {
    u128::from(degree).saturating_pow(4).max(1).ilog2() as u8
}

/// The arcs from which up to `pair_count` pairs are formed.
pub(super) struct ArcSample {
    arcs: Vec<SampledArc>,
    pair_count: usize,
    /// Whether tails and heads are different roles, so that their degrees need not correlate
    /// positively inside a community.
    is_oriented: bool,
}

/// The pairs whose heads can be swapped without creating a loop or a duplicate link.
pub(super) struct SelectedPairs {
    pub pairs: Vec<LinkPair>,
    /// The number of pairs that cannot be swapped.
    pub dropped_count: usize,
}

impl ArcSample {
    pub fn draw(lookup: &QueryEngine<'_>, pair_count: usize, seed: u64) -> Result<Self> {
        let graph = lookup.get_graph();
        let arcs = sample_arcs(lookup, DRAWS_PER_PAIR * pair_count, seed)?;
        Ok(Self { arcs, pair_count, is_oriented: graph.is_directed() || graph.is_two_sided() })
    }

    pub fn select_pairs(&self, lookup: &QueryEngine<'_>) -> Result<SelectedPairs> {
        let candidates = match_arcs(&self.arcs, self.pair_count);
        let pairs = filter_swappable_pairs(lookup, &candidates)?;
        Ok(SelectedPairs { dropped_count: candidates.len() - pairs.len(), pairs })
    }

    /// Removes the degree classes from the strata, and returns the best split by those classes.
    /// Arcs of a bipartite `graph` are turned to leave its first side, so that swaps keep the sides.
    pub fn remove_degree_strata(&mut self, graph: &Graph) -> DegreeSplit {
        let mut class_pairs = Vec::with_capacity(self.arcs.len());
        for arc in &mut self.arcs {
            let stratum = &mut arc.stratum;
            let mut classes = [take(&mut stratum.tail_class), take(&mut stratum.head_class)];
            if !graph.is_directed() && graph.side(arc.tail) == Some(Side::Second) {
                swap(&mut arc.tail, &mut arc.head);
                classes.reverse();
            }
            class_pairs.push(classes);
        }
        DegreeSplit::find_best(&class_pairs, self.is_oriented)
    }
}

/// Samples `draw_count` arcs uniformly, and retains only the first occurrence of each link.
fn sample_arcs(lookup: &QueryEngine<'_>, draw_count: usize, seed: u64) -> Result<Vec<SampledArc>> {
    let graph = lookup.get_graph();
    let mut rng = seeds::create_random_stream(seed, "hidden links", 0);
    // An undirected edge is stored both ways, so this also gives it a random direction.
    let mut sampled = Vec::from_iter(
        (0..draw_count).map(|draw_index| (rng.random_range(0..graph.arcs()), draw_index)),
    );
    sampled.sort_unstable();
    let sorted_arc_indices = Vec::from_iter(sampled.iter().map(|&(arc, _)| arc));
    let mut positions = vec![ArcPosition::default(); draw_count];
    for (&(_, draw_index), position) in sampled.iter().zip(lookup.locate_arcs(&sorted_arc_indices)?)
    {
        positions[draw_index] = position;
    }

    let arcs = lookup.query_nodes(
        positions.iter().map(|position| position.tail),
        |draw_index, adjacency| {
            let offset = positions[draw_index].offset;
            let Some(&head) = adjacency.successors.get(offset) else {
                let len = adjacency.successors.len() as u64;
                let expected = ExpectedValue::AtLeast((offset as u64).saturating_add(1));
                return Err(graph.create_node_error(
                    adjacency.node,
                    "the out-list's length",
                    len,
                    expected,
                ));
            };
            let stratum = DegreeStratum {
                tail_class: get_degree_class(
                    CombinedNeighborList::from_adjacency(graph, adjacency).len() as u64,
                ),
                head_class: 0,
                is_mutual: adjacency.predecessors.binary_search(&head).is_ok(),
            };
            Ok(SampledArc { tail: adjacency.node, head, stratum })
        },
    )?;
    let mut arcs: Vec<_> = arcs.into_iter().collect::<Result<_>>()?;
    let mut seen = HashSet::with_capacity(draw_count);
    arcs.retain(|arc| seen.insert(normalize_link(arc.tail, arc.head)));

    let heads = arcs.iter().map(|arc| arc.head);
    let classes = lookup.query_nodes(heads, |_, adjacency| {
        get_degree_class(CombinedNeighborList::from_adjacency(graph, adjacency).len() as u64)
    })?;
    arcs.iter_mut().zip(classes).for_each(|(arc, class)| arc.stratum.head_class = class);
    Ok(arcs)
}

/// The first `leader_count` arcs are leaders. Each later arc is paired with the earliest unmatched
/// leader of its stratum.
fn match_arcs(arcs: &[SampledArc], leader_count: usize) -> Vec<LinkPair> {
    let (leaders, followers) = arcs.split_at(leader_count.min(arcs.len()));
    let mut unmatched_leaders = HashMap::<DegreeStratum, VecDeque<&SampledArc>>::new();
    leaders
        .iter()
        .for_each(|leader| unmatched_leaders.entry(leader.stratum).or_default().push_back(leader));
    let match_follower = |follower: &SampledArc| {
        let leader = unmatched_leaders.get_mut(&follower.stratum)?.pop_front()?;
        Some(LinkPair { tails: [leader.tail, follower.tail], heads: [leader.head, follower.head] })
    };
    followers.iter().filter_map(match_follower).collect()
}

/// Returns the pairs that can be swapped regardless of which other pairs are swapped.
fn filter_swappable_pairs(lookup: &QueryEngine<'_>, pairs: &[LinkPair]) -> Result<Vec<LinkPair>> {
    let mut link_counts = HashMap::<[u32; 2], u32>::new();
    pairs
        .iter()
        .flat_map(LinkPair::get_links)
        .for_each(|link| *link_counts.entry(link).or_default() += 1);
    let tails = pairs.iter().flat_map(|pair| pair.tails);
    let is_blocked = lookup.query_nodes(tails, |index, adjacency| {
        let other_head = pairs[index / 2].heads[1 - index % 2];
        other_head == adjacency.node
            || CombinedNeighborList::from_adjacency(lookup.get_graph(), adjacency)
                .find_indices(other_head)
                .count()
                > 0
    })?;
    let is_swappable = |(pair, is_blocked): &(&LinkPair, &[bool])| {
        !is_blocked.contains(&true) && pair.get_links().iter().all(|link| link_counts[link] == 1)
    };
    Ok(pairs.iter().zip(is_blocked.chunks(2)).filter(is_swappable).map(|(pair, _)| *pair).collect())
}

/// Returns the indices of the links of `pairs` in their endpoints' lists.
pub(super) fn find_hidden_entries(
    lookup: &QueryEngine<'_>,
    pairs: &[LinkPair],
) -> Result<HiddenEntries> {
    let entries = lookup.query_nodes(
        pairs.iter().flat_map(LinkPair::get_endpoints),
        |index, adjacency| {
            let partner = pairs[index / 4].get_endpoints()[(index + 2) % 4];
            let entry_indices = CombinedNeighborList::from_adjacency(lookup.get_graph(), adjacency)
                .find_indices(partner);
            Vec::from_iter(entry_indices.map(|entry_index| (adjacency.node, entry_index)))
        },
    )?;
    Ok(HiddenEntries::new(entries.concat()))
}
