//! The hidden-link test, which measures how strongly a graph is clustered, with or without triangles.
//!
//! It hides pairs of links, a–b and c–d, and tests whether in the remaining graph the true
//! endpoints are closer than the swapped endpoints a–d and c–b. `docs/statistics.md` has the
//! definition. It does not copy the graph, and allocates no per-node table.

mod closeness;
mod degree_split;
mod explore;
mod limits;
mod list;
mod pairs;
mod results;
#[cfg(test)]
mod tests;
mod votes;

use std::sync::atomic::AtomicU32;

use crate::error::Result;
use crate::graph::{Graph, Mapped, PagePool, QueryEngine};
use crate::runtime::Job;
use crate::util::allocation::alloc_zeroed_huge_pages;
use closeness::ClosenessMatrix;
use explore::ExplorationRoot;
use limits::FIRST_PASS_VISITS;
pub(crate) use limits::{DEFAULT_PAIRS, MAX_PAIRS, compute_max_pairs};
use list::HiddenEntries;
pub(crate) use pairs::get_degree_class;
use pairs::{ArcSample, LinkPair, SelectedPairs};
pub(crate) use results::LinkPredictionVotes;
pub(crate) use votes::MIN_PAIRS;
use votes::VoteCounts;
pub use votes::{HiddenLinks, Strength};

/// On a mapped graph, explorations run in batches of about this many slots, which fit in the CPU
/// cache.
const CACHED_SLOTS: u64 = 1 << 20;
const OPERATION_NAME: &str = "the hidden-link test";

/// The size of the test on one graph.
#[derive(Clone, Copy)]
pub(crate) struct HiddenLinkPlan<'g> {
    graph: &'g Graph,
    pair_count: u32,
    /// The visit budget of the second pass: sufficient for explorations to intersect in any graph
    /// of this size.
    second_pass_visits: u32,
}

impl<'g> HiddenLinkPlan<'g> {
    pub fn new(graph: &'g Graph, requested_pairs: u32) -> Self {
        let entry_count = if graph.is_directed() { 2 * graph.arcs() } else { graph.arcs() };
        Self {
            graph,
            pair_count: compute_max_pairs(graph.count_neighbor_pairs() / 2)
                .min(requested_pairs.into()) as u32,
            second_pass_visits: (4 * entry_count).isqrt().max(64) as u32,
        }
    }

    /// Returns the minimum memory of the test, with which it explores one pair at a time.
    pub fn estimate_min_bytes(&self) -> u64 {
        if self.pair_count == 0 {
            return 0;
        }
        self.estimate_selection_bytes()
            + self.estimate_min_pass_bytes()
            + QueryEngine::compute_min_bytes(self.graph)
    }

    fn estimate_selection_bytes(&self) -> u64 {
        u64::from(self.pair_count) * pairs::BYTES_PER_PAIR
    }

    fn estimate_min_pass_bytes(&self) -> u64 {
        let slot_count = count_slots_per_pair(self.second_pass_visits);
        slot_count * (estimate_slot_bytes(false) + closeness::SCRATCH_BYTES_PER_SLOT)
    }

    /// Returns the votes of the pairs whose index satisfies `is_in_shard`. `map` is the graph's
    /// mapping, if any.
    pub fn run_test(
        &self,
        map: Option<&Mapped<'_>>,
        seed: u64,
        is_in_shard: impl Fn(usize) -> bool,
        job: &Job,
    ) -> Result<LinkPredictionVotes> {
        let first_pass_visits = self.get_near_visits();
        let mut votes = LinkPredictionVotes::default();
        if self.pair_count == 0 {
            return Ok(LinkPredictionVotes {
                stratified: VoteCounts::from_closeness([], 0, first_pass_visits),
                ..votes
            });
        }
        let _selection_reservation =
            job.reserve_memory(self.estimate_selection_bytes(), OPERATION_NAME)?;
        let query_count = u64::from(self.pair_count) * count_slots_per_pair(first_pass_visits) / 2;
        let keep_free_bytes = self.estimate_min_pass_bytes();
        let lookup = QueryEngine::new(self.graph, map, query_count, keep_free_bytes, job)?;
        job.start_stage("Hiding links", 0);
        let mut sample = ArcSample::draw(&lookup, self.pair_count as usize, seed)?;
        let is_strong;
        (votes.stratified, is_strong) = self.collect_votes(&lookup, &sample, seed, &is_in_shard)?;
        if !is_strong {
            let split = sample.remove_degree_strata(self.graph);
            if split.is_substantial() {
                votes.unstratified =
                    Some(self.collect_votes(&lookup, &sample, seed, &is_in_shard)?.0);
                votes.has_separated_degrees = split.is_separated();
            }
        }
        Ok(votes)
    }

    fn get_near_visits(&self) -> u32 {
        FIRST_PASS_VISITS.min(self.second_pass_visits)
    }

    /// Returns the votes of this shard's pairs from `sample`, and whether the first exploration pass
    /// over all pairs found a strong advantage.
    fn collect_votes(
        &self,
        lookup: &QueryEngine<'_>,
        sample: &ArcSample,
        seed: u64,
        is_in_shard: &dyn Fn(usize) -> bool,
    ) -> Result<(VoteCounts, bool)> {
        let SelectedPairs { pairs, dropped_count } = sample.select_pairs(lookup)?;
        let hidden_entries = pairs::find_hidden_entries(lookup, &pairs)?;
        let explorer =
            HiddenLinkExplorer { lookup, pairs: &pairs, hidden_entries: &hidden_entries, seed };
        // If most pairs cannot be swapped, the others are atypical. Ties then fill the votes up to
        // half of all pairs, so that the advantage does not overstate the graph's structure.
        let tie_count = dropped_count.saturating_sub(pairs.len()) / 2;
        let shard_tie_count = (0..tie_count).filter(|&index| is_in_shard(index)).count();

        // Every shard runs the entire first pass, since its result determines whether there is a
        // second.
        let first_pass_visits = self.get_near_visits();
        let all_indices = Vec::from_iter(0..pairs.len());
        let shard_indices =
            Vec::from_iter(all_indices.iter().copied().filter(|&index| is_in_shard(index)));
        let first_pass_results = explorer.run_exploration_pass(&all_indices, first_pass_visits)?;
        let is_testable = pairs.len() >= MIN_PAIRS as usize;
        let near_advantage = VoteCounts::from_closeness(
            first_pass_results.iter().copied(),
            tie_count,
            first_pass_visits,
        )
        .compute_advantage();
        let is_strong = is_testable && near_advantage >= Strength::STRONG_ADVANTAGE;
        let votes = if is_strong || !is_testable || first_pass_visits == self.second_pass_visits {
            VoteCounts::from_closeness(
                shard_indices.iter().map(|&index| first_pass_results[index]),
                shard_tie_count,
                first_pass_visits,
            )
        } else {
            VoteCounts::from_closeness(
                explorer.run_exploration_pass(&shard_indices, self.second_pass_visits)?,
                shard_tie_count,
                self.second_pass_visits,
            )
        };
        Ok((votes, is_strong))
    }
}

/// Four explorations, each with a slot for its root.
fn count_slots_per_pair(visits: u32) -> u64 {
    4 * (u64::from(visits) + 1)
}

/// A slot stores a node id. At most one query is pending for every two slots.
fn estimate_slot_bytes(is_mapped: bool) -> u64 {
    size_of::<AtomicU32>() as u64 + QueryEngine::get_query_bytes(is_mapped) / 2
}

/// A graph with its pairs hidden.
struct HiddenLinkExplorer<'a> {
    lookup: &'a QueryEngine<'a>,
    pairs: &'a [LinkPair],
    hidden_entries: &'a HiddenEntries,
    seed: u64,
}

impl HiddenLinkExplorer<'_> {
    /// Returns the closeness matrices of the pairs at `indices`, with a budget of `visits` per
    /// endpoint.
    fn run_exploration_pass(&self, indices: &[usize], visits: u32) -> Result<Vec<ClosenessMatrix>> {
        let job = self.lookup.get_job();
        let slots_per_pair = count_slots_per_pair(visits);
        let pair_bytes = slots_per_pair * estimate_slot_bytes(self.lookup.is_mapped());
        let scratch_bytes = slots_per_pair * closeness::SCRATCH_BYTES_PER_SLOT;
        // Without a mapping, each batch costs a few passes over the file, so batches are as large
        // as memory allows.
        let target_slot_count = match self.lookup.is_mapped() {
            true => CACHED_SLOTS.max(64 * slots_per_pair),
            false => u32::MAX.into(),
        };
        let estimate_batch_bytes = |pair_count: u64| {
            pair_count * pair_bytes + pair_count.min(job.threads() as u64) * scratch_bytes
        };
        let max_batch_len = (target_slot_count / slots_per_pair).min(indices.len() as u64);
        let fits_in_memory =
            |&pair_count: &u64| estimate_batch_bytes(pair_count) <= job.get_free_memory();
        let batch_len = (1..=max_batch_len).rev().find(fits_in_memory).unwrap_or(1);
        let _reservation = job.reserve_memory(estimate_batch_bytes(batch_len), OPERATION_NAME)?;

        job.start_stage("Exploring around hidden links", indices.len() as u64);
        let mut slots = alloc_zeroed_huge_pages::<AtomicU32>((batch_len * slots_per_pair) as usize);
        let mut results = Vec::with_capacity(indices.len());
        let page_pool = PagePool::default();
        for batch in indices.chunks(batch_len as usize) {
            let create_roots = |&index: &usize| {
                self.pairs[index]
                    .get_endpoints()
                    .map(|node| ExplorationRoot::new(node, index, visits, self.seed))
            };
            let roots = Vec::from_iter(batch.iter().flat_map(create_roots));
            let slots = &mut slots[..batch.len() * slots_per_pair as usize];
            explore::explore_roots(self.lookup, self.hidden_entries, &roots, slots, &page_pool)?;
            results.extend(closeness::compute_closeness(
                self.lookup,
                slots,
                batch.len(),
                &page_pool,
            )?);
            job.advance_progress(batch.len() as u64);
        }
        Ok(results)
    }
}
