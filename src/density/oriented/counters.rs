//! Per-node counters shared by all threads.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::density::results::{NeighborArcCounts, OPERATION_NAME, OverflowCounts};
use crate::error::Result;
use crate::runtime::{Job, Reservation};
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

pub(super) struct AtomicNodeCounts {
    low_halves: Vec<AtomicU32>,
    overflow_counts: OverflowCounts,
    memory: Reservation,
}

impl AtomicNodeCounts {
    pub fn new(node_count: u32, job: &Job) -> Result<Self> {
        let memory = job.reserve_memory(
            NeighborArcCounts::BYTES_PER_NODE * u64::from(node_count),
            OPERATION_NAME,
        )?;
        Ok(Self {
            low_halves: alloc_zeroed_huge_pages(node_count as usize),
            overflow_counts: OverflowCounts::default(),
            memory,
        })
    }

    #[inline(always)]
    fn apply_increment(&self, PendingIncrement { node, amount }: PendingIncrement) {
        let previous = self.low_halves[node as usize].fetch_add(amount as u32, Relaxed);
        self.overflow_counts.store_high_half(node as usize, u64::from(previous) + amount);
    }

    /// The totals of all nodes, by their number.
    pub fn into_arc_counts(self) -> NeighborArcCounts {
        let low_halves = self.low_halves.into_iter().map(AtomicU32::into_inner).collect();
        NeighborArcCounts {
            low_halves,
            overflow_counts: self.overflow_counts.into_map(),
            memory: self.memory,
        }
    }
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct PendingIncrement {
    node: u32,
    amount: u64,
}

/// A thread-local, direct-mapped cache of increments to `shared_counts`. It avoids contention on
/// the atomic counters of hubs, which nearly every node increments.
pub(super) struct CounterCache<'t> {
    shared_counts: &'t AtomicNodeCounts,
    slots: Box<[PendingIncrement; CounterCache::SLOT_COUNT]>,
    /// Evicted increments, which `flush_evicted` prefetches and applies in one batch.
    evicted: Box<[PendingIncrement; CounterCache::EVICTION_BATCH_SIZE]>,
    evicted_len: usize,
}

impl<'t> CounterCache<'t> {
    const SLOT_COUNT: usize = 1 << 12;
    const EVICTION_BATCH_SIZE: usize = 1 << 8;
    pub const BYTES: u64 =
        ((Self::SLOT_COUNT + Self::EVICTION_BATCH_SIZE) * size_of::<PendingIncrement>()) as u64;

    pub fn new(shared_counts: &'t AtomicNodeCounts) -> Self {
        Self {
            shared_counts,
            slots: bytemuck::zeroed_box(),
            evicted: bytemuck::zeroed_box(),
            evicted_len: 0,
        }
    }

    #[inline(always)]
    pub fn add_increment(&mut self, node: u32, amount: u64) {
        let slot = &mut self.slots[node as usize % Self::SLOT_COUNT];
        let is_same = slot.node == node;
        self.evicted[self.evicted_len % Self::EVICTION_BATCH_SIZE] = *slot;
        self.evicted_len += usize::from(!is_same & (slot.amount > 0));
        *slot = PendingIncrement { node, amount: amount + slot.amount * u64::from(is_same) };
        if self.evicted_len == Self::EVICTION_BATCH_SIZE {
            self.flush_evicted();
        }
    }

    #[inline(never)]
    fn flush_evicted(&mut self) {
        let evicted = &self.evicted[..std::mem::take(&mut self.evicted_len)];
        evicted.iter().for_each(|increment| {
            prefetch_line(&self.shared_counts.low_halves[increment.node as usize])
        });
        evicted.iter().for_each(|&increment| self.shared_counts.apply_increment(increment));
    }
}

impl Drop for CounterCache<'_> {
    fn drop(&mut self) {
        self.flush_evicted();
        self.slots
            .iter()
            .filter(|increment| increment.amount > 0)
            .for_each(|&increment| self.shared_counts.apply_increment(increment));
    }
}
