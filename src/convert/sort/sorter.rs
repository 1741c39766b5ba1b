//! The plan of a sort, and its two parallel phases: building runs, and emitting lists.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};

use super::partition::{InputOrder, SortBuffers, SortPartition};
use super::payload::ArcPayload;
use super::runs::{KeyBins, KeyRunSet};
use crate::convert::limits::count_threads_within;
use crate::convert::store::{ArcPagePool, ChunkReadBuffer, PackedArrayStore};
use crate::error::Result;
use crate::runtime::{Job, WorkerPool};

const MIN_RUN_LEN: u64 = 1 << 16;
const MAX_RUN_LEN: u64 = 1 << 30;
/// With fewer, the bins of a crawl's popular sites overflow and must be split again.
const DEFAULT_BINS: u64 = 512;
/// The preferred and the minimum number of keys that a partition reads from each run.
const TARGET_READ_LEN: u64 = 4096;
const MIN_READ_LEN: u64 = 512;
/// The minimum number of bins per run, regardless of memory.
const MIN_BINS: u64 = 16;

/// Returns the minimum memory to sort `key_count` keys.
pub(in crate::convert) fn compute_min_sort_bytes<P: ArcPayload>(key_count: u64) -> u64 {
    let buffers = SortBuffers::<P>::BYTES_PER_KEY * MIN_RUN_LEN + 2 * ChunkReadBuffer::BYTES;
    2 * buffers + 4 * MIN_BINS * compute_max_runs(key_count, MIN_RUN_LEN)
}

/// Batches are at least half full, on average.
fn compute_max_runs(key_count: u64, run_len: u64) -> u64 {
    2 * key_count.div_ceil(run_len) + 1
}

pub(in crate::convert) struct ArcSorter<'j, P = ()> {
    pub(super) job: &'j Job,
    pool: Arc<ArcPagePool>,
    node_count: u32,
    /// The bits of a key that hold the neighbour.
    neighbor_bits: u32,
    /// The maximum number of keys in a batch or a partition.
    pub run_len: usize,
    max_bins: u64,
    /// The buffers persist between phases, since fresh ones would fault in every page again.
    workers: WorkerPool<'j, SortBuffers<P>>,
    /// The memory used in addition to the pool's.
    pub bytes: u64,
}

impl<'j, P: ArcPayload> ArcSorter<'j, P> {
    /// Plans the sort of up to `key_count` keys within `available_bytes`.
    pub fn new(
        job: &'j Job,
        pool: &Arc<ArcPagePool>,
        node_count: u32,
        key_count: u64,
        available_bytes: u64,
    ) -> Self {
        let keys_fit = 8 * key_count < available_bytes;
        let buffer_bytes = if keys_fit { available_bytes / 4 } else { available_bytes / 4 * 3 };
        // A partition reads about run_len² / key_count keys from each run.
        let run_len_for =
            |read_len: u64| read_len.saturating_mul(key_count).isqrt().max(MIN_RUN_LEN);
        let worker_bytes =
            |run_len: u64| SortBuffers::<P>::BYTES_PER_KEY * run_len + ChunkReadBuffer::BYTES;
        let worker_count =
            count_threads_within(buffer_bytes, worker_bytes(run_len_for(MIN_READ_LEN)), job);
        let key_buffer_bytes =
            (buffer_bytes / worker_count as u64).saturating_sub(ChunkReadBuffer::BYTES);
        let max_within_budget = key_buffer_bytes / SortBuffers::<P>::BYTES_PER_KEY;
        let run_len =
            run_len_for(TARGET_READ_LEN).min(max_within_budget).clamp(MIN_RUN_LEN, MAX_RUN_LEN);
        // Each run stores four bytes per bin, which may use an eighth of `available_bytes` in
        // total.
        let run_count = compute_max_runs(key_count, run_len);
        let max_bins = (run_len / 128).min(available_bytes / 8 / (4 * run_count)).max(MIN_BINS);
        let bin_bytes = 4 * run_count * max_bins.min(DEFAULT_BINS.max(4 * run_count));
        Self {
            job,
            pool: Arc::clone(pool),
            node_count,
            neighbor_bits: (node_count - 1).bit_width(),
            run_len: run_len as usize,
            max_bins,
            workers: WorkerPool::new(worker_count, SortBuffers::new, job),
            bytes: worker_count as u64 * worker_bytes(run_len) + bin_bytes,
        }
    }

    /// The function from a node and its neighbour to their key.
    #[inline(always)]
    pub fn create_key_encoder(&self) -> impl Fn(u64, u64) -> u64 + Copy + use<P> {
        let bits = self.neighbor_bits;
        move |node, neighbor| node << bits | neighbor
    }

    /// Builds a run from each batch, for which `fill` appends up to `run_len` of the `key_count`
    /// keys, and a payload for each unless `P` is `()`.
    pub fn partition_into_runs<B>(
        &mut self,
        key_count: u64,
        batches: impl Iterator<Item = B> + Send,
        fill: impl Fn(B, &mut ChunkReadBuffer, &mut Vec<u64>, &mut Vec<P>) -> Result<()> + Sync,
    ) -> Result<KeyRunSet<P>> {
        let max_key = self.create_key_encoder()(self.node_count.into(), 0) - 1;
        self.build_runs(self.choose_bins(key_count, 0, max_key), batches, fill)
    }

    /// Chooses bins for `key_count` keys from `low` to `high`, about eight per partition.
    fn choose_bins(&self, key_count: u64, low: u64, high: u64) -> KeyBins {
        let requested_count = (8 * key_count / self.run_len as u64).max(DEFAULT_BINS);
        KeyBins::from_key_range(low, high, requested_count.min(self.max_bins))
    }

    fn build_runs<B>(
        &mut self,
        bins: KeyBins,
        batches: impl Iterator<Item = B> + Send,
        fill: impl Fn(B, &mut ChunkReadBuffer, &mut Vec<u64>, &mut Vec<P>) -> Result<()> + Sync,
    ) -> Result<KeyRunSet<P>> {
        let store = PackedArrayStore::new(self.job, &self.pool);
        let runs = Mutex::new(Vec::new());
        self.workers.for_each_item(batches.enumerate(), |buffers, (index, batch)| {
            buffers.reset_buffers(self.run_len);
            fill(batch, &mut buffers.rows, &mut buffers.keys, &mut buffers.payloads)?;
            let run = buffers.build_run(bins, &store, self.job)?;
            runs.lock().unwrap().push((index, run));
            Ok(())
        })?;
        // In their batches' order, so that lists that arrive sorted need no sorting.
        let mut runs = runs.into_inner().unwrap();
        runs.sort_unstable_by_key(|(index, _)| *index);
        Ok(KeyRunSet {
            bins,
            runs: runs.into_iter().map(|(_, run)| run).collect(),
            payload_type: PhantomData,
        })
    }

    /// Calls `emit` with the neighbours of all distinct keys in order and with their merged
    /// payloads, and returns each node's degree. The payloads are empty if `P` is `()`.
    pub fn emit_sorted_lists(
        &mut self,
        runs: KeyRunSet<P>,
        input_order: InputOrder,
        mut emit: impl FnMut(&[u32], &[P]) -> Result<()> + Send,
    ) -> Result<Vec<u32>> {
        let mut partitions = Vec::new();
        self.split_into_partitions(runs, &mut partitions)?;
        let mut degrees = vec![0; self.node_count as usize];
        let shared_degrees = &*AtomicU32::from_mut_slice(&mut degrees);
        self.workers.for_each_item_ordered(
            partitions.into_iter(),
            |buffers, partition| {
                buffers.reset_buffers(self.run_len);
                buffers.build_lists(
                    &partition,
                    input_order,
                    self.neighbor_bits,
                    shared_degrees,
                    self.job,
                )
            },
            |buffers| emit(buffers.get_neighbors(), &buffers.payloads),
        )?;
        Ok(degrees)
    }

    fn split_into_partitions(
        &mut self,
        runs: KeyRunSet<P>,
        partitions: &mut Vec<SortPartition<P>>,
    ) -> Result<()> {
        let sizes = runs.compute_bin_sizes();
        let runs = Arc::new(runs);
        for bins in group_into_batches(0..sizes.len(), self.run_len, |&bin| sizes[bin]) {
            let bins = bins[0]..bins[0] + bins.len();
            let len: usize = sizes[bins.clone()].iter().sum();
            if len > self.run_len && runs.bins.shift > 0 {
                let sub_runs = self.split_bin(&runs, bins.start, len)?;
                self.split_into_partitions(sub_runs, partitions)?;
            } else if len > 0 {
                partitions.push(SortPartition { runs: Arc::clone(&runs), bins });
            }
        }
        Ok(())
    }

    /// Groups the `len` keys of a `bin` that is too large for a partition by their next bits.
    fn split_bin(&mut self, runs: &KeyRunSet<P>, bin: usize, len: usize) -> Result<KeyRunSet<P>> {
        let sub_bins =
            self.choose_bins(len as u64, runs.bins.get_min_key(bin), runs.bins.get_max_key(bin));
        let batches =
            group_into_batches(runs.runs.iter(), self.run_len, |run| run.get_bin_len(bin));
        let job = self.job;
        let bins = bin..bin + 1;
        self.build_runs(sub_bins, batches, |batch, _, keys, payloads| {
            // `keys` is the temporary buffer for payloads, so those are read first.
            for run in &batch {
                KeyRunSet::read_payloads(run, &bins, keys, payloads, job)?;
            }
            keys.clear();
            batch.into_iter().try_for_each(|run| runs.read_keys(run, bins.clone(), keys, job))
        })
    }
}

/// Groups consecutive items into batches whose sizes add up to at most `limit`. A larger item is a
/// batch of its own.
pub(super) fn group_into_batches<T>(
    items: impl Iterator<Item = T>,
    limit: usize,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.peekable();
    std::iter::from_fn(move || {
        let mut batch = vec![items.next()?];
        let mut total = size(&batch[0]);
        while let Some(item) = items.next_if(|item| total + size(item) <= limit) {
            total += size(&item);
            batch.push(item);
        }
        Some(batch)
    })
}
