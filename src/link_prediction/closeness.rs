//! The closeness of each tail of a pair to each head, from the nodes that both explorations visit.
//!
//! With c(v) the visits to v and V all visits, the closeness of x and y is the sum over v of
//! c_x(v)·c_y(v) / deg(v), divided by V_x·V_y. It is summed in integers, so it does not depend on
//! the order of the terms.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};

use super::explore::UNVISITED;
use crate::error::Result;
use crate::graph::{
    Adjacency, ListSelection, PagePool, QueryEngine, QueryHandler, QueryQueue, QueryWorker,
};

/// The closeness of tail `i` and head `j` is at `[i][j]`. Only their order has meaning.
pub(super) type ClosenessMatrix = [[f64; 2]; 2];

/// The memory that a thread needs for each slot of one pair.
pub(super) const SCRATCH_BYTES_PER_SLOT: u64 = 12;
/// The fixed-point scale of the reciprocal of a degree.
const WEIGHT_UNITS: u64 = 1 << 62;

/// A node that a tail's exploration and a head's both visited.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SharedVisit {
    pair: u32,
    /// The visits from the two tails, and then from the two heads.
    visits: [u16; 4],
}

struct ClosenessQuery {
    is_directed: bool,
    pair_count: usize,
}

impl QueryHandler for ClosenessQuery {
    type Payload = SharedVisit;
    /// For each pair, the sums of [`ClosenessMatrix`] before they are divided.
    type Accumulator = Vec<[[u128; 2]; 2]>;
    const LISTS: ListSelection = ListSelection::Neither;

    #[inline(always)]
    fn handle_query(
        &self,
        shared_visit: SharedVisit,
        adjacency: Adjacency<'_>,
        _: usize,
        worker: &mut QueryWorker<'_, Self>,
    ) {
        let in_degree = if self.is_directed { adjacency.degrees.in_degree } else { 0 };
        let degree = u64::from(adjacency.degrees.out_degree) + u64::from(in_degree);
        let weight = u128::from(WEIGHT_UNITS / degree.max(1));
        worker.accumulator.resize(self.pair_count, Default::default());
        for (tail, sums) in worker.accumulator[shared_visit.pair as usize].iter_mut().enumerate() {
            for (head, sum) in sums.iter_mut().enumerate() {
                let product =
                    u32::from(shared_visit.visits[tail]) * u32::from(shared_visit.visits[2 + head]);
                *sum += u128::from(product) * weight;
            }
        }
    }
}

/// Returns the closeness matrix of each of `pair_count` pairs, from the `slots` of their endpoints'
/// explorations.
pub(super) fn compute_closeness(
    lookup: &QueryEngine<'_>,
    slots: &[AtomicU32],
    pair_count: usize,
    page_pool: &PagePool,
) -> Result<Vec<ClosenessMatrix>> {
    let mut workers = lookup.create_workers(page_pool);
    let mut visit_totals = vec![[0; 4]; pair_count];
    let tasks = slots.chunks(slots.len() / pair_count).zip(&mut visit_totals).enumerate();
    workers.for_each_item_with_scratch(
        tasks,
        || SharedVisitFinder::new(slots.len() / pair_count),
        |worker: &mut QueryWorker<'_, ClosenessQuery>, finder, (pair, (slots, visit_totals))| {
            *visit_totals = finder.enqueue_shared_visits(pair as u32, slots, &mut worker.queue);
            Ok(())
        },
    )?;
    lookup.process_queries(
        &ClosenessQuery { is_directed: lookup.get_graph().is_directed(), pair_count },
        &mut workers,
    )?;

    let workers = workers.into_states();
    let compute_entry = |pair: usize, tail: usize, head: usize| {
        let partial_sums = workers.iter().filter_map(|worker| worker.accumulator.get(pair));
        let sum: u128 = partial_sums.map(|sums| sums[tail][head]).sum();
        sum as f64 / (visit_totals[pair][tail] as f64 * visit_totals[pair][2 + head] as f64)
    };
    let compute_matrix =
        |pair| [0, 1].map(|tail| [0, 1].map(|head| compute_entry(pair, tail, head)));
    Ok((0..pair_count).map(compute_matrix).collect())
}

/// Most visits are not shared. Two passes through a Bloom filter drop those, and the remaining
/// candidates are sorted.
struct SharedVisitFinder {
    filter: Vec<u64>,
    /// Visits that passed the filter, as `node << 2 | endpoint`.
    candidates: Vec<u64>,
}

impl SharedVisitFinder {
    fn new(slot_count: usize) -> Self {
        Self {
            filter: vec![0; slot_count.next_power_of_two() / 4],
            candidates: vec![0; slot_count],
        }
    }

    /// Enqueues a query for each shared visit of `pair`, and returns each endpoint's visit count.
    fn enqueue_shared_visits(
        &mut self,
        pair: u32,
        slots: &[AtomicU32],
        queue: &mut QueryQueue<'_>,
    ) -> [u32; 4] {
        let slots_per_endpoint = slots.len() / 4;
        let iter_visits = |endpoint: usize| {
            slots[endpoint * slots_per_endpoint..][..slots_per_endpoint]
                .iter()
                .map(|slot| slot.load(Relaxed))
        };
        self.filter.fill(0);
        (0..2).flat_map(iter_visits).for_each(|node| self.insert_into_filter(node));
        let mut candidate_count = 0;
        for head in 2..4 {
            candidate_count = self.append_candidates(candidate_count, head, iter_visits(head));
        }
        self.filter.fill(0);
        (0..candidate_count)
            .for_each(|index| self.insert_into_filter((self.candidates[index] >> 2) as u32));
        for tail in 0..2 {
            candidate_count = self.append_candidates(candidate_count, tail, iter_visits(tail));
        }

        self.candidates[..candidate_count].sort_unstable();
        for node_candidates in self.candidates[..candidate_count].chunk_by(|a, b| a >> 2 == b >> 2)
        {
            let mut visits = [0_u16; 4];
            for candidate in node_candidates {
                let count = &mut visits[(candidate % 4) as usize];
                *count = count.saturating_add(1);
            }
            if visits[..2] != [0, 0] && visits[2..] != [0, 0] {
                queue.enqueue_query((node_candidates[0] >> 2) as u32, SharedVisit { pair, visits });
            }
        }
        [0, 1, 2, 3]
            .map(|endpoint| iter_visits(endpoint).filter(|&node| node != UNVISITED).count() as u32)
    }

    /// Returns the index of the filter word for `node`, and the mask of its two bits.
    #[inline(always)]
    fn get_filter_bits(&self, node: u32) -> (usize, u64) {
        let hash = u64::from(node).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let word = (hash >> 28) as usize & (self.filter.len() - 1);
        (word, 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
    }

    #[inline(always)]
    fn insert_into_filter(&mut self, node: u32) {
        let (word, bits) = self.get_filter_bits(node);
        self.filter[word] |= bits;
    }

    /// Appends the `visits` of `endpoint` that pass the filter to the first `candidate_count`
    /// candidates, and returns the new count.
    #[inline(always)]
    fn append_candidates(
        &mut self,
        mut candidate_count: usize,
        endpoint: usize,
        visits: impl Iterator<Item = u32>,
    ) -> usize {
        for node in visits {
            let (word, bits) = self.get_filter_bits(node);
            self.candidates[candidate_count] = u64::from(node) << 2 | endpoint as u64;
            candidate_count +=
                usize::from((self.filter[word] & bits == bits) & (node != UNVISITED));
        }
        candidate_count
    }
}
