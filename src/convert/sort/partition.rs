//! One thread's work in its cache: grouping a batch into a run, and sorting a partition into lists.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::passes::{distribute_keys, measure_ordered_prefix, try_merge_segments};
use super::payload::{ArcPayload, merge_duplicates, store_payloads};
use super::runs::{KeyBins, KeyRun, KeyRunSet};
use crate::convert::store::{BitWidth, ChunkReadBuffer, LANES, PackedArrayStore, SLACK_WORDS};
use crate::error::Result;
use crate::runtime::Job;
use crate::util::allocation::alloc_empty_huge_pages;

/// Adjacent bins of every run.
pub(super) struct SortPartition<P> {
    pub runs: Arc<KeyRunSet<P>>,
    pub bins: Range<usize>,
}

/// The order in which keys were put into their runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::convert) enum InputOrder {
    AnyOrder,
    /// Ascending by neighbour and with no repeats, so that grouping by node makes the lists.
    ByNeighbor,
}

/// One thread's buffers.
pub(super) struct SortBuffers<P> {
    pub rows: ChunkReadBuffer,
    pub keys: Vec<u64>,
    pub temp_keys: Vec<u64>,
    /// In the order of `keys`. Like `entries`, it is unused if the payload is `()`.
    pub payloads: Vec<P>,
    /// Keys with their payloads, while they are reordered.
    entries: Vec<(u64, P)>,
    starts: Vec<u32>,
    /// The number of neighbours that the last partition wrote to `temp_keys`.
    neighbor_count: usize,
}

impl<P: ArcPayload> SortBuffers<P> {
    /// Two key buffers, a count for each node of a partition, and the two buffers for payloads.
    pub const BYTES_PER_KEY: u64 =
        20 + if P::IS_PRESENT { (size_of::<P>() + size_of::<(u64, P)>()) as u64 } else { 0 };

    /// Allocates nothing, since the caller has yet to free the memory.
    pub fn new() -> Self {
        Self {
            rows: ChunkReadBuffer::default(),
            keys: Vec::new(),
            temp_keys: Vec::new(),
            payloads: Vec::new(),
            entries: Vec::new(),
            starts: Vec::new(),
            neighbor_count: 0,
        }
    }

    /// Removes all keys and payloads. The first call allocates space for `max_keys`.
    pub fn reset_buffers(&mut self, max_keys: usize) {
        if self.keys.capacity() == 0 {
            [self.keys, self.temp_keys] =
                [(); 2].map(|()| alloc_empty_huge_pages(max_keys + SLACK_WORDS));
            if P::IS_PRESENT {
                self.payloads.reserve_exact(max_keys);
                self.entries.reserve_exact(max_keys);
            }
        }
        self.keys.clear();
        self.payloads.clear();
    }

    /// Groups the keys by their bins, and stores them with their payloads.
    pub fn build_run(
        &mut self,
        bins: KeyBins,
        store: &PackedArrayStore<'_>,
        job: &Job,
    ) -> Result<KeyRun> {
        let mut starts = Vec::new();
        let mut payloads = None;
        let Self { keys, temp_keys, entries, .. } = self;
        if P::IS_PRESENT {
            distribute_entries(keys, &self.payloads, bins, entries, &mut starts);
            keys.iter_mut().zip(&*entries).for_each(|(key, entry)| *key = entry.0);
            payloads = Some(store_payloads(entries.iter().map(|entry| entry.1), temp_keys, store)?);
        } else {
            job.get_cpu_features().run_vectorized(
                #[inline(always)]
                || {
                    if try_merge_segments(keys, temp_keys) {
                        let start =
                            |bin| keys.partition_point(|&key| bins.get_bin_index(key) < bin) as u32;
                        starts.extend((0..=bins.count).map(start));
                    } else {
                        temp_keys.resize(keys.len(), 0);
                        distribute_keys(keys, bins, |key| key, temp_keys, &mut starts);
                        std::mem::swap(keys, temp_keys);
                    }
                },
            );
        }
        keys.resize(keys.len().next_multiple_of(LANES), 0);
        let keys = store.store_array(keys.as_chunks_mut().0, BitWidth::from_bits(bins.shift))?;
        Ok(KeyRun { keys, payloads, starts })
    }

    /// Builds the lists of a partition, and adds their lengths to `degrees`. The buffers must be
    /// reset.
    pub fn build_lists(
        &mut self,
        SortPartition { runs, bins }: &SortPartition<P>,
        input_order: InputOrder,
        neighbor_bits: u32,
        degrees: &[AtomicU32],
        job: &Job,
    ) -> Result<()> {
        let low = runs.bins.get_min_key(bins.start);
        let high = runs.bins.get_max_key(bins.end - 1);
        if low == high {
            // However often one arc is repeated, none of its keys needs reading.
            self.keys.push(low);
            if P::IS_PRESENT {
                self.merge_stored_payloads(&runs.runs, bins, job)?;
            }
        } else {
            for run in &runs.runs {
                runs.read_keys(run, bins.clone(), &mut self.keys, job)?;
                KeyRunSet::read_payloads(run, bins, &mut self.temp_keys, &mut self.payloads, job)?;
            }
            job.advance_progress(self.keys.len() as u64);
        }
        let by_node = KeyBins {
            low: low >> neighbor_bits << neighbor_bits,
            shift: neighbor_bits,
            count: ((high >> neighbor_bits) - (low >> neighbor_bits)) as usize + 1,
        };
        job.get_cpu_features().run_vectorized(
            #[inline(always)]
            || {
                let is_sparse = by_node.count > self.keys.len();
                if P::IS_PRESENT {
                    self.sort_and_merge_entries(by_node, is_sparse);
                    return self.split_sorted_keys(neighbor_bits, degrees);
                }
                let is_sorted = try_merge_segments(&mut self.keys, &mut self.temp_keys);
                if !is_sorted && !is_sparse {
                    return self.group_by_node(by_node, input_order, degrees);
                }
                if !is_sorted {
                    self.keys.sort_unstable();
                }
                self.split_sorted_keys(neighbor_bits, degrees);
            },
        );
        Ok(())
    }

    /// Returns the concatenated lists of the last partition.
    pub fn get_neighbors(&self) -> &[u32] {
        &bytemuck::cast_slice(&self.temp_keys)[..self.neighbor_count]
    }

    /// Merges the payloads in `bins`, which all have one key. It reads one run at a time, since
    /// there may be more than the buffers hold.
    fn merge_stored_payloads(
        &mut self,
        runs: &[KeyRun],
        bins: &Range<usize>,
        job: &Job,
    ) -> Result<()> {
        let Self { temp_keys, payloads, .. } = self;
        let mut accumulator = P::Accumulator::default();
        let mut payload_count = 0;
        let mut last_payload = P::zeroed();
        for run in runs {
            KeyRunSet::read_payloads(run, bins, temp_keys, payloads, job)?;
            payload_count += payloads.len();
            for payload in payloads.drain(..) {
                payload.add_to_accumulator(&mut accumulator);
                last_payload = payload;
            }
        }
        payloads.push(if payload_count == 1 {
            last_payload
        } else {
            P::from_accumulator(accumulator)
        });
        Ok(())
    }

    /// Sorts the keys with their payloads, and replaces each key's duplicates by one entry.
    fn sort_and_merge_entries(&mut self, by_node: KeyBins, is_sparse: bool) {
        let Self { keys, payloads, entries, starts, .. } = self;
        if is_sparse {
            entries.clear();
            entries.extend(keys.iter().copied().zip(payloads.iter().copied()));
            entries.sort_unstable_by_key(|entry| entry.0);
        } else {
            distribute_entries(keys, payloads, by_node, entries, starts);
            for &[start, end] in starts.array_windows() {
                entries[start as usize..end as usize].sort_unstable_by_key(|entry| entry.0);
            }
        }
        keys.clear();
        payloads.clear();
        for duplicates in entries.chunk_by(|first, second| first.0 == second.0) {
            keys.push(duplicates[0].0);
            payloads.push(merge_duplicates(duplicates));
        }
    }

    /// Makes the lists by a counting sort.
    #[inline(always)]
    fn group_by_node(&mut self, by_node: KeyBins, input_order: InputOrder, degrees: &[AtomicU32]) {
        let Self { keys, temp_keys, starts, .. } = self;
        temp_keys.resize(temp_keys.len().max(keys.len()), 0);
        let neighbors = bytemuck::cast_slice_mut::<u64, u32>(temp_keys);
        let mask = (1 << by_node.shift) - 1;
        distribute_keys(keys, by_node, |key| (key & mask) as u32, neighbors, starts);
        if input_order == InputOrder::AnyOrder {
            sort_lists(neighbors, starts);
        }
        self.neighbor_count = starts[by_node.count] as usize;
        let first_node = (by_node.low >> by_node.shift) as usize;
        // The last bin can reach past the last node.
        let list_count = by_node.count.min(degrees.len() - first_node);
        add_degrees(&starts[..=list_count], |list| first_node + list, degrees);
    }

    /// Makes the lists of keys that are in order.
    #[inline(always)]
    fn split_sorted_keys(&mut self, neighbor_bits: u32, degrees: &[AtomicU32]) {
        let Self { keys, temp_keys, starts, .. } = self;
        if measure_ordered_prefix(keys, |a, b| a < b) < keys.len() {
            keys.dedup();
        }
        temp_keys.resize(temp_keys.len().max(keys.len()), 0);
        let mask = (1 << neighbor_bits) - 1;
        let neighbors = bytemuck::cast_slice_mut::<u64, u32>(temp_keys);
        for (neighbor, key) in neighbors.iter_mut().zip(&*keys) {
            *neighbor = (key & mask) as u32;
        }
        self.neighbor_count = keys.len();

        // Lists are short, so their start offsets are recorded without a branch.
        starts.resize(starts.len().max(keys.len() + 1), 0);
        let starts = &mut starts[..];
        let mut list_count = 1;
        starts[0] = 0;
        for (index, (key, next)) in (1..).zip(keys.iter().zip(&keys[1..])) {
            starts[list_count] = index;
            list_count += usize::from(key ^ next > mask);
        }
        starts[list_count] = keys.len() as u32;
        let node_of = |list: usize| (keys[starts[list] as usize] >> neighbor_bits) as usize;
        add_degrees(&starts[..=list_count], node_of, degrees);
    }
}

/// Like [`distribute_keys`], but fills `entries` with the keys and their `payloads`.
fn distribute_entries<P: ArcPayload>(
    keys: &[u64],
    payloads: &[P],
    bins: KeyBins,
    entries: &mut Vec<(u64, P)>,
    starts: &mut Vec<u32>,
) {
    entries.resize(keys.len(), (0, P::zeroed()));
    let mut payloads = payloads.iter();
    let create_entry = |key| (key, *payloads.next().expect("each key has a payload"));
    distribute_keys(keys, bins, create_entry, entries, starts);
}

/// Sorts and deduplicates each list, compacts `neighbors`, and updates `starts`.
fn sort_lists(neighbors: &mut [u32], starts: &mut [u32]) {
    let mut len = 0;
    for list in 0..starts.len() - 1 {
        let index_range = starts[list] as usize..starts[list + 1] as usize;
        starts[list] = len as u32;
        neighbors[index_range.clone()].sort_unstable();
        let mut previous = u32::MAX;
        for index in index_range {
            let neighbor = neighbors[index];
            neighbors[len] = neighbor;
            len += usize::from(neighbor != previous);
            previous = neighbor;
        }
    }
    starts[starts.len() - 1] = len as u32;
}

/// Adds the length of each list of a partition to its node's degree.
#[inline(always)]
fn add_degrees(starts: &[u32], node_of: impl Fn(usize) -> usize, degrees: &[AtomicU32]) {
    for (list, offsets) in starts.windows(2).enumerate() {
        let degree = &degrees[node_of(list)];
        // Only the first and the last list can continue in another thread's partition.
        if list == 0 || list + 2 == starts.len() {
            degree.fetch_add(offsets[1] - offsets[0], Relaxed);
        } else {
            degree.store(offsets[1] - offsets[0], Relaxed);
        }
    }
}
