//! Numeric ids that are too sparse for a bitmap, such as hashes. Hash tables collect and rank them.

use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::slice::ParallelSliceMut;

use super::scan::{IdMapMemory, IdScan};
use crate::convert::store::{PackedRowChunk, decode_name_index};
use crate::error::Result;
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

/// A number and two slots of the index.
pub(in crate::convert) const BYTES_PER_NUMBER: u64 = 16;
/// How many ids ahead a slot of a hash table is fetched.
const PREFETCH_DISTANCE: usize = 24;
const MIN_SLOTS: u64 = 1024;
const MAX_INITIAL_SLOTS: u64 = 1 << 22;
/// A thread checks whether it should stop after this many ids.
const IDS_PER_CHECK: usize = 4096;

pub(in crate::convert) struct SparseIdMap {
    pub(super) sorted: Vec<u64>,
    /// A hash table of positions in `sorted`, plus one.
    index: Vec<u32>,
    hasher: KeyedIdHasher,
}

impl SparseIdMap {
    pub(super) fn from_chunks(
        chunks: &mut [PackedRowChunk],
        row_count: u64,
        memory: &impl IdMapMemory,
        scan: IdScan<'_>,
    ) -> Result<Self> {
        let hasher = KeyedIdHasher(RandomState::new().hash_one(0) | 1);
        let max_slots = (memory.get_max_bytes() / 8).max(MIN_SLOTS);
        // The free quarter of the table must fit all ids that the threads insert between checks.
        let slots_for_threads = (4 * scan.worker_count * IDS_PER_CHECK) as u64;
        let initial_slots =
            (row_count / 4).min(MAX_INITIAL_SLOTS).max(slots_for_threads.min(4 * row_count));
        let mut slot_count = initial_slots.clamp(MIN_SLOTS, max_slots);
        // A table that is too small fills up early, so starting again costs little.
        let mut sorted = loop {
            memory.spill_until_free(8 * slot_count, chunks)?;
            match collect_distinct_ids(chunks, slot_count, hasher, 0, scan)? {
                Some(numbers) => break numbers,
                None if slot_count < max_slots => slot_count = (4 * slot_count).min(max_slots),
                None => {
                    return Err(memory.create_memory_error(estimate_distinct_count(
                        chunks, slot_count, hasher, scan,
                    )?));
                }
            }
        };
        sorted.shrink_to_fit();
        let count = sorted.len() as u64;
        if BYTES_PER_NUMBER * count > memory.get_max_bytes() || count >= u32::MAX.into() {
            return Err(memory.create_memory_error(count));
        }
        memory.spill_until_free(BYTES_PER_NUMBER * count, chunks)?;
        scan.job.run_in_pool(|| sorted.par_sort_unstable());
        let mut index = alloc_zeroed_huge_pages::<u32>(2 * sorted.len() + 1);
        for (position, &number) in sorted.iter().enumerate() {
            if position % IDS_PER_CHECK == 0 {
                scan.job.check_cancelled()?;
            }
            if let Some(&upcoming_id) = sorted.get(position + PREFETCH_DISTANCE) {
                prefetch_line(&index[hasher.get_home_slot(upcoming_id, index.len())]);
            }
            let free = hasher.iter_probe_slots(number, index.len()).find(|&slot| index[slot] == 0);
            index[free.unwrap_or_default()] = position as u32 + 1;
        }
        Ok(Self { sorted, index, hasher })
    }

    /// Returns the rank of `ids[0]`, and prefetches the table entries of subsequent ids.
    #[inline(always)]
    pub(super) fn rank_first_id(&self, ids: &[u64]) -> u32 {
        let Self { sorted, index, hasher } = self;
        if let Some(upcoming_ids) = ids.get(..=2 * PREFETCH_DISTANCE) {
            prefetch_line(
                &index[hasher.get_home_slot(upcoming_ids[2 * PREFETCH_DISTANCE], index.len())],
            );
            let position =
                index[hasher.get_home_slot(upcoming_ids[PREFETCH_DISTANCE], index.len())];
            prefetch_line(sorted.as_ptr().wrapping_add(position as usize).wrapping_sub(1));
        }
        let mut positions =
            hasher.iter_probe_slots(ids[0], index.len()).map(|slot| index[slot] - 1);
        positions.find(|&position| sorted[position as usize] == ids[0]).unwrap_or_default()
    }
}

/// A randomly keyed hash, so that no pattern of ids is slow. No result depends on it.
#[derive(Clone, Copy)]
struct KeyedIdHasher(u64);

impl KeyedIdHasher {
    #[inline(always)]
    fn hash_id(self, number: u64) -> u64 {
        let product = u128::from(number ^ self.0) * 0x9e37_79b9_7f4a_7c15;
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
    }

    #[inline(always)]
    fn get_home_slot(self, number: u64, slot_count: usize) -> usize {
        ((u128::from(self.hash_id(number)) * slot_count as u128) >> 64) as usize
    }

    #[inline(always)]
    fn iter_probe_slots(self, number: u64, slot_count: usize) -> impl Iterator<Item = usize> {
        let home = self.get_home_slot(number, slot_count);
        (home..home + slot_count)
            .map(move |slot| if slot < slot_count { slot } else { slot - slot_count })
    }
}

/// Returns the distinct ids whose hash has `zero_bits` consecutive zeros, as one in 2^`zero_bits`
/// does, or `None` if they exceed the table's maximum load.
fn collect_distinct_ids(
    chunks: &[PackedRowChunk],
    slot_count: u64,
    hasher: KeyedIdHasher,
    zero_bits: u32,
    scan: IdScan<'_>,
) -> Result<Option<Vec<u64>>> {
    let mut slots = alloc_zeroed_huge_pages::<u64>(slot_count as usize);
    let table = &*AtomicU64::from_mut_slice(&mut slots);
    let filled = AtomicU64::new(0);
    let max_filled = slot_count / 4 * 3;
    scan.for_each_id(chunks, |ids| {
        for id_batch in ids.chunks(IDS_PER_CHECK) {
            let mut added = 0;
            for (position, &id) in id_batch.iter().enumerate() {
                if let Some(&upcoming_id) = id_batch.get(position + PREFETCH_DISTANCE) {
                    prefetch_line(&table[hasher.get_home_slot(upcoming_id, table.len())]);
                }
                if decode_name_index(id).is_none()
                    && (hasher.hash_id(id) >> 8).trailing_zeros() >= zero_bits
                {
                    added += u64::from(insert_id(table, hasher, id));
                }
            }
            if filled.fetch_add(added, Relaxed) + added > max_filled {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    })?;
    let numbers = slots.into_iter().filter_map(|slot| slot.checked_sub(1));
    Ok((filled.into_inner() <= max_filled).then(|| numbers.collect()))
}

/// Returns whether `number` was added. A slot holds its number plus one, so that 0 is free.
#[inline(always)]
fn insert_id(table: &[AtomicU64], hasher: KeyedIdHasher, number: u64) -> bool {
    for slot in hasher.iter_probe_slots(number, table.len()) {
        let previous = match table[slot].load(Relaxed) {
            0 => {
                table[slot].compare_exchange(0, number + 1, Relaxed, Relaxed).unwrap_or_else(|x| x)
            }
            occupant => occupant,
        };
        if previous == 0 || previous == number + 1 {
            return previous == 0;
        }
    }
    false
}

/// Returns a slight overestimate of the number of distinct ids, from a sample that fits the table.
fn estimate_distinct_count(
    chunks: &[PackedRowChunk],
    slot_count: u64,
    hasher: KeyedIdHasher,
    scan: IdScan<'_>,
) -> Result<u64> {
    let mut zero_bits = 3;
    loop {
        if let Some(sample) = collect_distinct_ids(chunks, slot_count, hasher, zero_bits, scan)? {
            let count = sample.len() as u64;
            return Ok((count + 5 * count.isqrt()) << zero_bits);
        }
        zero_bits += 3;
    }
}
