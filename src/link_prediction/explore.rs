//! Exploring the remaining graph from a node, with a fixed budget of visits.
//!
//! An exploration is a branching, non-backtracking walk. A node spends at most half its budget on
//! its neighbours, which balances odd and even depths, and divides the remainder among them. Each
//! branch owns the slots of its budget, and its first slot determines its random choice, so the
//! result does not depend on the order in which branches are processed.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::list::{CombinedNeighborList, HiddenEntries};
use crate::error::Result;
use crate::graph::{
    Adjacency, Graph, ListSelection, PagePool, QueryEngine, QueryHandler, QueryWorker,
};
use crate::util::simd::prefetch_line;

/// The sentinel for an unused slot. It is not a valid node id.
pub(super) const UNVISITED: u32 = u32::MAX;
const MAX_DEPTH: u32 = 24;
const DEPTH_BITS: u32 = 5;
const PREFETCHED_ENTRIES: usize = 48;
const PREFETCH_STEP: usize = 3;

/// An exploration's start node, and the key of its random choices.
#[derive(Clone, Copy)]
pub(super) struct ExplorationRoot {
    node: u32,
    key: u64,
}

impl ExplorationRoot {
    /// The key does not depend on which endpoint of its pair `node` is, so a swap changes no random
    /// choice.
    pub fn new(node: u32, pair: usize, budget: u32, seed: u64) -> Self {
        let identity = [node, pair as u32, budget];
        Self { node, key: xxh3_64_with_seed(bytemuck::cast_slice(&identity), seed) }
    }
}

/// Returns a pseudorandom index below `len` that depends only on an exploration's `key` and `slot`.
#[inline(always)]
pub(super) fn sample_index(key: u64, slot: u32, len: usize) -> usize {
    let mixed = key.wrapping_add(slot.into()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    ((u128::from(hash) * len as u128) >> 64) as usize
}

/// A visited node with remaining budget.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ExplorationBranch {
    parent: u32,
    /// The slot of this visit. The slots of its budget follow.
    slot: u32,
    /// `budget << DEPTH_BITS | depth`.
    budget_and_depth: u32,
}

struct ExplorationQuery<'a> {
    graph: &'a Graph,
    hidden_entries: &'a HiddenEntries,
    roots: &'a [ExplorationRoot],
    slots_per_root: u32,
    slots: &'a [AtomicU32],
}

/// Explores from all `roots` at once. Each gets an equal range of `slots`: one slot for itself, and
/// one for each visit of its budget. They are filled with the visited nodes or [`UNVISITED`].
pub(super) fn explore_roots(
    lookup: &QueryEngine<'_>,
    hidden_entries: &HiddenEntries,
    roots: &[ExplorationRoot],
    slots: &mut [AtomicU32],
    page_pool: &PagePool,
) -> Result<()> {
    let slots_per_root = (slots.len() / roots.len()) as u32;
    slots.iter_mut().for_each(|slot| *slot.get_mut() = UNVISITED);
    let mut workers = lookup.create_workers(page_pool);
    for (root, slot) in roots.iter().zip((0..).step_by(slots_per_root as usize)) {
        *slots[slot as usize].get_mut() = root.node;
        let budget_and_depth = (slots_per_root - 1) << DEPTH_BITS;
        workers.get_states_mut()[0].queue.enqueue_query(
            root.node,
            ExplorationBranch { parent: UNVISITED, slot, budget_and_depth },
        );
    }
    let query = ExplorationQuery {
        graph: lookup.get_graph(),
        hidden_entries,
        roots,
        slots_per_root,
        slots,
    };
    lookup.process_queries(&query, &mut workers)
}

impl QueryHandler for ExplorationQuery<'_> {
    type Payload = ExplorationBranch;
    type Accumulator = ();
    const LISTS: ListSelection = ListSelection::Both;

    /// Samples the index in the remaining list at which the branch's children start.
    #[inline(always)]
    fn prepare_query(&self, branch: ExplorationBranch, adjacency: Adjacency<'_>) -> usize {
        let list = self.hidden_entries.get_remaining_list(
            adjacency.node,
            CombinedNeighborList::from_adjacency(self.graph, adjacency),
        );
        let root = &self.roots[(branch.slot / self.slots_per_root) as usize];
        let index = sample_index(root.key, branch.slot % self.slots_per_root, list.len());
        if index < list.len() {
            prefetch_line(list.get_entry(index));
        }
        // Further neighbours can be in other cache lines, in the other list, or wrap around to the
        // start.
        let max_children = (branch.budget_and_depth >> DEPTH_BITS).div_ceil(2) as usize;
        let mut offset = max_children.min(list.len()).min(PREFETCHED_ENTRIES).saturating_sub(1);
        while offset > 0 {
            let prefetch_index = index + offset;
            prefetch_line(list.get_entry(if prefetch_index < list.len() {
                prefetch_index
            } else {
                prefetch_index - list.len()
            }));
            offset = offset.saturating_sub(PREFETCH_STEP);
        }
        prefetch_line(self.slots.as_ptr().wrapping_add(branch.slot as usize + 1));
        index
    }

    #[inline(always)]
    fn handle_query(
        &self,
        branch: ExplorationBranch,
        adjacency: Adjacency<'_>,
        start_index: usize,
        worker: &mut QueryWorker<'_, Self>,
    ) {
        let list = self.hidden_entries.get_remaining_list(
            adjacency.node,
            CombinedNeighborList::from_adjacency(self.graph, adjacency),
        );
        let budget = branch.budget_and_depth >> DEPTH_BITS;
        let depth = branch.budget_and_depth % (1 << DEPTH_BITS);
        let candidate_count = list.len().saturating_sub(usize::from(depth > 0));
        let child_count = candidate_count.min(budget.div_ceil(2) as usize) as u32;
        if child_count == 0 {
            return;
        }
        // Fast path: most branches have a budget of 1, and visit the sampled entry.
        if budget == 1 && *list.get_entry(start_index) != branch.parent {
            return self.slots[branch.slot as usize + 1]
                .store(*list.get_entry(start_index), Relaxed);
        }
        let base_budget = (budget - child_count) / child_count;
        let budget_remainder = (budget - child_count) % child_count;
        let mut index = start_index;
        let mut slot = branch.slot + 1;
        let mut visited_count = 0;
        for _ in 0..list.len() {
            let neighbor = *list.get_entry(index);
            index = if index + 1 < list.len() { index + 1 } else { 0 };
            if neighbor == branch.parent {
                continue;
            }
            self.slots[slot as usize].store(neighbor, Relaxed);
            let child_budget = base_budget + u32::from(visited_count < budget_remainder);
            if child_budget > 0 && depth + 1 < MAX_DEPTH {
                let budget_and_depth = child_budget << DEPTH_BITS | (depth + 1);
                worker.queue.enqueue_query(
                    neighbor,
                    ExplorationBranch { parent: adjacency.node, slot, budget_and_depth },
                );
            }
            slot += 1 + child_budget;
            visited_count += 1;
            if visited_count == child_count {
                break;
            }
        }
    }
}
