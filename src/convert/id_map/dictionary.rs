//! The dictionary of non-numeric names. The first thread that encounters a name assigns its index.
//!
//! Looking up a name costs two cache misses, so a batch's names are grouped by shard and their
//! slots and entries are fetched ahead. No result depends on the hash or on the indices.

use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::convert::sort::{KeyBins, distribute_keys};
use crate::convert::store::encode_name_id;
use crate::error::{Error, Result};
use crate::input::{InputBatch, PendingName};
use crate::runtime::Job;
use crate::runtime::allocator::trim_heap;
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

const SHARD_BITS: u32 = 6;
const SHARD_COUNT: usize = 1 << SHARD_BITS;
/// The number of bits for a name's index within its batch.
const BATCH_INDEX_BITS: u32 = 16;
/// The number of names ahead at which a slot is prefetched, and then its entry.
const PREFETCH_DISTANCE: usize = 12;
/// Below this many names, sorting by full comparison is faster.
const MIN_NAMES_FOR_KEY_SORT: usize = 8;
/// Names with a common prefix of this many bytes are compared in full, which bounds the recursion.
const MAX_KEY_DEPTH: usize = 512;
/// The maximum memory per name, excluding its bytes: its entry, its padding and its slots.
pub(in crate::convert) const BYTES_PER_NAME: u64 = 37;

pub(in crate::convert) struct NameDictionary {
    shards: Vec<Mutex<DictionaryShard>>,
    seed: u64,
    bytes: AtomicU64,
}

#[derive(Default)]
struct DictionaryShard {
    /// Open addressing. A slot is 32 bits of hash above an entry's offset plus one, or 0 if empty.
    slots: Vec<u64>,
    /// For each name: its index in the shard, its length, and its bytes padded to a word.
    entries: Vec<u32>,
    name_count: u32,
}

impl NameDictionary {
    pub fn new() -> Self {
        let shards = std::iter::repeat_with(Mutex::default).take(SHARD_COUNT).collect();
        Self { shards, seed: RandomState::new().hash_one(0), bytes: AtomicU64::new(0) }
    }

    /// Returns the maximum memory that the current names use, now or during sorting.
    pub fn get_memory_bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// Fills in the ids of a batch's names.
    pub fn intern_batch(&self, batch: &mut InputBatch) -> Result<()> {
        // Most lists are grouped by source, and one lookup serves all the rows of a source.
        let mut keys = Vec::with_capacity(batch.names.len());
        let mut duplicates = Vec::new();
        let mut last_source: Option<(u64, &PendingName)> = None;
        for (name_index, name) in batch.names.iter().enumerate() {
            let hash = xxhash_rust::xxh3::xxh3_64_with_seed(batch.get_name(name), self.seed);
            if name.slot % 2 == 0 {
                let matching_source = last_source.filter(|&(last, source)| {
                    last == hash && batch.get_name(source) == batch.get_name(name)
                });
                if let Some((_, source)) = matching_source {
                    duplicates.push([source.slot, name.slot]);
                    continue;
                }
                last_source = Some((hash, name));
            }
            keys.push(hash >> BATCH_INDEX_BITS << BATCH_INDEX_BITS | name_index as u64);
        }
        let mut grouped = vec![0; keys.len()];
        let mut starts = Vec::new();
        let by_shard = KeyBins { low: 0, shift: 64 - SHARD_BITS, count: SHARD_COUNT };
        distribute_keys(&keys, by_shard, |key| key, &mut grouped, &mut starts);
        // Threads start at different shards, so that they do not queue behind each other.
        let first = keys.first().map_or_default(|key| (key >> 32) as usize);
        for shard_index in (0..SHARD_COUNT).map(|step| (first + step) % SHARD_COUNT) {
            let keys = &grouped[starts[shard_index] as usize..starts[shard_index + 1] as usize];
            if !keys.is_empty() {
                let mut shard = self.shards[shard_index].lock().unwrap();
                let previous_bytes = shard.get_memory_bytes();
                shard.intern_names(keys, shard_index as u32, batch)?;
                self.bytes.fetch_add(shard.get_memory_bytes() - previous_bytes, Relaxed);
            }
        }
        let ids = batch.endpoints.as_flattened_mut();
        duplicates
            .into_iter()
            .for_each(|[first, duplicate]| ids[duplicate as usize] = ids[first as usize]);
        Ok(())
    }

    /// Puts the names in bytewise order.
    pub fn into_sorted_names(self, job: &Job) -> SortedNames {
        let counts = self.shards.iter().map(|shard| shard.lock().unwrap().name_count as usize);
        let max_shard_len = counts.max().unwrap_or(0);
        let entries: Vec<_> =
            self.shards.into_iter().map(|shard| shard.into_inner().unwrap().entries).collect();
        trim_heap();
        let mut order = Vec::new();
        for (shard, entries) in entries.iter().enumerate() {
            let next = |&offset: &usize| {
                Some(offset + 2 + (*entries.get(offset + 1)? as usize).div_ceil(4))
            };
            let offsets =
                std::iter::successors(Some(0), next).take_while(|&offset| offset < entries.len());
            order.extend(offsets.map(|offset| NameSortEntry {
                key: 0,
                shard: shard as u32,
                offset: offset as u32,
            }));
        }
        job.run_in_pool(|| sort_names_from_depth(&mut order, &entries, 0));
        SortedNames { entries, order, max_shard_len }
    }
}

impl DictionaryShard {
    fn get_memory_bytes(&self) -> u64 {
        // Sorting uses a `NameSortEntry` and a rank per name, instead of the slots.
        4 * self.entries.len() as u64
            + (8 * self.slots.len() as u64).max(21 * u64::from(self.name_count))
    }

    fn intern_names(
        &mut self,
        keys: &[u64],
        shard_index: u32,
        batch: &mut InputBatch,
    ) -> Result<()> {
        let tag = |key: u64| (key >> BATCH_INDEX_BITS) as u32;
        if self.slots.is_empty() {
            self.slots = vec![0; 16];
        }
        for step in 0..keys.len() + 2 * PREFETCH_DISTANCE {
            let get_home_slot = |key: &u64| tag(*key) as usize & (self.slots.len() - 1);
            if let Some(key) = keys.get(step) {
                prefetch_line(&self.slots[get_home_slot(key)]);
            }
            if let Some(key) = keys.get(step.wrapping_sub(PREFETCH_DISTANCE)) {
                let slot = self.slots[self.probe_slots(tag(*key), get_home_slot(key))];
                let entry = self.entries.as_ptr().wrapping_add(slot as u32 as usize);
                prefetch_line(entry.wrapping_sub(1));
                prefetch_line(entry.wrapping_add(6));
            }
            if let Some(&key) = keys.get(step.wrapping_sub(2 * PREFETCH_DISTANCE)) {
                let name = &batch.names[key as usize % (1 << BATCH_INDEX_BITS)];
                let index = self.get_or_insert_name(batch.get_name(name), tag(key))?;
                batch.endpoints.as_flattened_mut()[name.slot as usize] =
                    encode_name_id(index << SHARD_BITS | shard_index);
            }
        }
        Ok(())
    }

    /// The first slot from `slot_index` on that is empty or has `tag`.
    #[inline(always)]
    fn probe_slots(&self, tag: u32, mut slot_index: usize) -> usize {
        loop {
            slot_index &= self.slots.len() - 1;
            if (self.slots[slot_index] >> 32) as u32 == tag || self.slots[slot_index] == 0 {
                return slot_index;
            }
            slot_index += 1;
        }
    }

    #[inline(always)]
    fn get_or_insert_name(&mut self, name: &[u8], tag: u32) -> Result<u32> {
        let mut slot_index = self.probe_slots(tag, tag as usize);
        while let Some(offset) = (self.slots[slot_index] as u32).checked_sub(1) {
            if get_entry_name(&self.entries, offset) == name {
                return Ok(self.entries[offset as usize]);
            }
            slot_index = self.probe_slots(tag, slot_index + 1);
        }
        self.insert(name, tag, slot_index)
    }

    #[inline(never)]
    fn insert(&mut self, name: &[u8], tag: u32, slot_index: usize) -> Result<u32> {
        let offset = self.entries.len();
        if self.name_count >> (32 - SHARD_BITS) != 0 || offset >= u32::MAX as usize {
            return Err(Error::Refused(
                "the input has more names than the limit of 4,000,000,000 or 1 TiB".into(),
            ));
        }
        self.entries.extend([self.name_count, name.len() as u32]);
        self.entries.resize(offset + 2 + name.len().div_ceil(4), 0);
        bytemuck::cast_slice_mut(&mut self.entries[offset + 2..])[..name.len()]
            .copy_from_slice(name);
        self.slots[slot_index] = u64::from(tag) << 32 | (offset as u64 + 1);
        self.name_count += 1;
        if self.name_count as usize > self.slots.len() / 8 * 5 {
            let mut slots = alloc_zeroed_huge_pages(2 * self.slots.len());
            for &slot in self.slots.iter().filter(|&&slot| slot != 0) {
                let mask = slots.len() - 1;
                let free = ((slot >> 32) as usize..)
                    .map(|slot_index| slot_index & mask)
                    .find(|&slot_index| slots[slot_index] == 0);
                slots[free.unwrap_or_default()] = slot;
            }
            self.slots = slots;
        }
        Ok(self.name_count - 1)
    }
}

#[inline(always)]
fn get_entry_name(entries: &[u32], offset: u32) -> &[u8] {
    let offset = offset as usize;
    &bytemuck::cast_slice(&entries[offset + 2..])[..entries[offset + 1] as usize]
}

#[derive(Clone, Copy)]
struct NameSortEntry {
    /// The eight bytes of the name that are being sorted by.
    key: u64,
    shard: u32,
    offset: u32,
}

/// Sorts names that agree up to `depth`, by eight bytes at a time: URLs share long prefixes.
fn sort_names_from_depth(order: &mut [NameSortEntry], entries: &[Vec<u32>], depth: usize) {
    let name = |entry: &NameSortEntry| get_entry_name(&entries[entry.shard as usize], entry.offset);
    if order.len() < MIN_NAMES_FOR_KEY_SORT || depth > MAX_KEY_DEPTH {
        return order.sort_unstable_by_key(name);
    }
    order.par_iter_mut().with_min_len(4096).for_each(|entry| {
        let suffix = name(entry).get(depth..).unwrap_or_default();
        let mut key = [0; 8];
        key.iter_mut().zip(suffix).for_each(|(byte, &source_byte)| *byte = source_byte);
        entry.key = u64::from_be_bytes(key);
    });
    order.par_sort_unstable_by_key(|entry| entry.key);
    let ties = order.par_chunk_by_mut(|a, b| a.key == b.key).filter(|tied| tied.len() > 1);
    ties.for_each(|tied| sort_names_from_depth(tied, entries, depth + 8));
}

/// All names, in bytewise order.
pub(in crate::convert) struct SortedNames {
    entries: Vec<Vec<u32>>,
    order: Vec<NameSortEntry>,
    max_shard_len: usize,
}

impl SortedNames {
    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.order
            .iter()
            .map(|entry| get_entry_name(&self.entries[entry.shard as usize], entry.offset))
    }

    /// Returns, for each dictionary index, `rank` applied to its name's position in sorted order.
    pub fn compute_ranks(&self, rank: impl Fn(u32) -> u32 + Sync, job: &Job) -> Vec<u32> {
        let index = |entry: &NameSortEntry| {
            (self.entries[entry.shard as usize][entry.offset as usize] << SHARD_BITS | entry.shard)
                as usize
        };
        let mut ranks = alloc_zeroed_huge_pages::<u32>(self.max_shard_len << SHARD_BITS);
        let shared_ranks = &*AtomicU32::from_mut_slice(&mut ranks);
        job.run_in_pool(|| {
            self.order.par_iter().enumerate().with_min_len(4096).for_each(|(position, entry)| {
                shared_ranks[index(entry)].store(rank(position as u32), Relaxed);
            })
        });
        ranks
    }
}
