//! The memory plan of a conversion: first the per-node data, then the threads' buffers, and the
//! remainder for arcs, which spill to disk when it is exhausted.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::id_map::{self, BYTES_PER_SCATTERED_NUMBER};
use super::limits::{WORKING_BYTES, count_threads_within};
use super::sort;
use super::store::{ArcPagePool, ChunkReadBuffer, PackedArrayStore, PackedRowChunk};
use super::write::{classes, degrees};
use crate::error::{Error, Result};
use crate::graph::{CsrWriter, NodeSet};
use crate::input::{InputBatch, WORKER_BYTES};
use crate::runtime::allocator::trim_heap;
use crate::runtime::memory::MIB;
use crate::runtime::{Job, Reservation};
use crate::util::text::format_count;

const WORKING_BYTES_PER_NODE: u64 = 12;
/// The memory per class during sorting, excluding its name.
pub(super) const BYTES_PER_CLASS: u64 = 128;
const STARTUP_OPERATION: &str = "starting a conversion";
/// The writer, the start of a file, and one parsing thread.
const FIXED_BYTES: u64 = CsrWriter::BYTES + 2 * MIB + WORKER_BYTES;

/// A reader reserves memory in several steps. A memory error adds this margin to its suggested cap,
/// so that the reader's next step succeeds too.
const READER_STEP_BYTES: u64 = 12 * MIB;
/// The margin that the startup memory error adds for opening an input.
const OPENING_BYTES: u64 = 6 * MIB;

/// Reader threads may use `1 / READER_MEMORY_DIVISOR` of the working memory.
const READER_MEMORY_DIVISOR: u64 = 4;

pub(super) struct ConversionMemoryPlan<'j> {
    job: &'j Job,
    pub pool: Arc<ArcPagePool>,
    pub store: PackedArrayStore<'j>,
    /// The reservation for the pool and all of the builder's data.
    reserved: Mutex<Reservation>,
    /// The free memory before any reader reserved some.
    initial_free_bytes: u64,
    /// The memory last allotted to the dictionary.
    dictionary_allowance: AtomicU64,
    /// The number of arcs, including loops and duplicates. This and the following fields are set
    /// once all rows are read.
    key_count: u64,
    pub name_count: u64,
    name_bytes: u64,
    class_count: u64,
    class_bytes: u64,
    /// Whether each node is marked as a source and as a target.
    pub counts_endpoints: bool,
}

impl<'j> ConversionMemoryPlan<'j> {
    /// Creates a plan with an empty reservation.
    pub fn new(job: &'j Job) -> Result<Self> {
        let pool = Arc::new(ArcPagePool::default());
        Ok(Self {
            job,
            store: PackedArrayStore::new(job, &pool),
            pool,
            reserved: Mutex::new(job.reserve_memory(0, STARTUP_OPERATION)?),
            initial_free_bytes: job.get_free_memory(),
            dictionary_allowance: AtomicU64::new(0),
            key_count: 0,
            name_count: 0,
            name_bytes: 0,
            class_count: 0,
            class_bytes: 0,
            counts_endpoints: false,
        })
    }

    /// Reserves the memory for arcs. Returns a memory error if fewer than `FIXED_BYTES` are free.
    pub fn reserve_initial_memory(&self) -> Result<()> {
        if FIXED_BYTES > self.job.get_free_memory() {
            return Err(self
                .job
                .create_memory_error(FIXED_BYTES + OPENING_BYTES, STARTUP_OPERATION));
        }
        self.spill_until_free(0, 0, &mut [])
    }

    /// Returns the current reservation plus the job's free memory.
    pub fn get_max_bytes(&self) -> u64 {
        self.reserved.lock().unwrap().get_reserved_bytes() + self.job.get_free_memory()
    }

    /// Returns the preferred memory use for a graph of `node_count` nodes.
    pub fn compute_target_bytes(&self, node_count: u64) -> u64 {
        let max_bytes = self.get_max_bytes();
        // Reader memory counts only up to its allowance. Memory reserved beyond it, such as a
        // decoder's window, is mostly never accessed.
        let reader_allowance = self
            .initial_free_bytes
            .saturating_sub(max_bytes)
            .min(WORKING_BYTES / READER_MEMORY_DIVISOR);
        max_bytes.min(WORKING_BYTES - reader_allowance + WORKING_BYTES_PER_NODE * node_count)
    }

    /// Returns how many reader threads of `per_thread_bytes` fit in addition to `used_bytes`.
    pub fn count_reader_threads(&self, used_bytes: u64, per_thread_bytes: u64) -> usize {
        let available_bytes = self.get_max_bytes().saturating_sub(used_bytes).min(WORKING_BYTES);
        count_threads_within(available_bytes / READER_MEMORY_DIVISOR, per_thread_bytes, self.job)
    }

    /// Creates the memory error for `operation`, for which the builder requires a total of `bytes`.
    pub fn create_memory_error(&self, bytes: u64, operation: &str) -> Error {
        self.job.create_memory_error(
            bytes.saturating_sub(self.reserved.lock().unwrap().get_reserved_bytes()),
            operation,
        )
    }

    /// Spills `chunks` to disk until `bytes` are free, in addition to the chunk list itself.
    pub fn spill_until_free(
        &self,
        bytes: u64,
        node_count: u64,
        chunks: &mut [PackedRowChunk],
    ) -> Result<()> {
        let total = self.compute_target_bytes(node_count).max(bytes);
        self.pool
            .set_limit((total - bytes).saturating_sub(PackedRowChunk::BYTES * chunks.len() as u64));
        if self.pool.is_over_limit() {
            for chunk in chunks.iter_mut().rev().take_while(|_| self.pool.is_over_limit()) {
                chunk.spill_to_disk(&self.store)?;
            }
        }
        let mut reserved = self.reserved.lock().unwrap();
        reserved.shrink_to(total);
        let shortfall = total - reserved.get_reserved_bytes();
        reserved.grow_by(shortfall, "this conversion")
    }

    /// Transfers `bytes` to a reader's `reservation`, spilling `chunks` if necessary. Returns a
    /// memory error if `bytes` plus the padded `name_bytes` exceeds the maximum.
    pub fn transfer_reservation(
        &self,
        reservation: &mut Reservation,
        bytes: u64,
        name_bytes: u64,
        operation: &str,
        chunks: &mut [PackedRowChunk],
    ) -> Result<()> {
        let used_bytes = add_allocator_overhead(name_bytes);
        if used_bytes.saturating_add(bytes) > self.get_max_bytes() {
            return Err(self.create_memory_error(
                (used_bytes + READER_STEP_BYTES).saturating_add(bytes),
                operation,
            ));
        }
        self.spill_until_free(used_bytes + bytes, 0, chunks)?;
        {
            let mut reserved = self.reserved.lock().unwrap();
            let retained_bytes = reserved.get_reserved_bytes() - bytes;
            reserved.shrink_to(retained_bytes);
        }
        reservation.grow_by(bytes, operation)?;
        self.spill_until_free(used_bytes, 0, chunks)
    }

    /// Frees memory for a dictionary that has grown to `name_bytes`, and returns whether it fits.
    pub fn try_fit_dictionary(
        &self,
        name_bytes: u64,
        chunks: &mut [PackedRowChunk],
    ) -> Result<bool> {
        let bytes = add_allocator_overhead(name_bytes);
        if self.dictionary_allowance.swap(bytes, Relaxed) != bytes
            && bytes > self.get_max_bytes() / 2
        {
            trim_heap();
        }
        let fits = bytes <= self.get_max_bytes();
        if fits {
            self.spill_until_free(bytes, 0, chunks)?;
        }
        Ok(fits)
    }

    /// Returns the memory that the readers have reserved.
    pub fn get_reader_bytes(&self) -> u64 {
        self.initial_free_bytes.saturating_sub(self.get_max_bytes())
    }

    /// Estimates the memory to read and convert `node_count` names of `name_bytes` in total, with
    /// `reader_bytes` for readers.
    pub fn estimate_required_bytes(
        &self,
        node_count: u64,
        name_bytes: u64,
        reader_bytes: u64,
    ) -> u64 {
        let reading_bytes = add_allocator_overhead(name_bytes) + reader_bytes;
        // A larger cap allows more readers, and the count is an estimate.
        reading_bytes.max(
            self.compute_min_bytes(node_count, self.compute_resident_bytes(node_count, name_bytes)),
        ) / 3
            * 4
    }

    pub fn set_input_sizes(&mut self, key_count: u64, name_bytes: u64, class_names: &[Vec<u8>]) {
        self.key_count = key_count;
        self.name_bytes = name_bytes;
        // The first is "no class".
        self.class_count = class_names.len().saturating_sub(1) as u64;
        self.class_bytes = class_names.iter().map(|name| name.len() as u64 + BYTES_PER_CLASS).sum();
    }

    /// Returns the maximum memory that stays resident during the sort, excluding the sort's own.
    fn compute_resident_bytes(&self, node_count: u64, number_bytes: u64) -> u64 {
        let class_table_bytes =
            if self.class_count > 0 { self.class_bytes + 4 * node_count } else { 0 };
        // The chunk list, and each chunk's page list.
        let chunk_list_bytes = self.key_count * PackedRowChunk::BYTES / InputBatch::MAX_ROWS as u64;
        (number_bytes + self.name_bytes + class_table_bytes).max(8 * node_count)
            + NodeSet::compute_required_bytes(node_count)
            + self.compute_endpoint_set_bytes(node_count)
            + chunk_list_bytes
            + CsrWriter::BYTES
    }

    fn compute_endpoint_set_bytes(&self, node_count: u64) -> u64 {
        if self.counts_endpoints { 2 * NodeSet::compute_required_bytes(node_count) } else { 0 }
    }

    /// Returns the minimum memory for the remaining stages of the conversion.
    pub fn compute_min_bytes(&self, node_count: u64, used_bytes: u64) -> u64 {
        // Real graphs have under 1,000 degree classes.
        let table_bytes = (8 * self.key_count).min(8 * MIB) + degrees::WORKER_BYTES;
        let cell_bytes = classes::compute_cell_bytes(node_count, self.class_count);
        let last_stage_bytes = degrees::BYTES_PER_NODE * node_count
            + NodeSet::compute_required_bytes(node_count)
            + CsrWriter::BYTES
            + table_bytes.max(cell_bytes);
        last_stage_bytes
            .max(used_bytes + sort::compute_min_sort_bytes::<()>(self.key_count))
            .max(FIXED_BYTES)
    }

    /// Returns the memory that the sort may use in addition to `used_bytes`. It may exceed the
    /// target, because names can use all of the target, and a sort in minimum memory has one thread
    /// and many passes.
    pub fn compute_sort_bytes(&self, node_count: u64, used_bytes: u64) -> u64 {
        let requested_bytes = self
            .compute_target_bytes(node_count)
            .max(self.get_max_bytes().min(used_bytes + WORKING_BYTES / 2));
        requested_bytes
            .max(self.compute_min_bytes(node_count, used_bytes))
            .saturating_sub(used_bytes)
    }

    /// Returns a memory error if `node_count` nodes do not fit. Otherwise frees memory for the
    /// resident data, and returns its size.
    pub fn check_node_capacity(
        &self,
        node_count: u64,
        number_bytes: u64,
        chunks: &mut [PackedRowChunk],
    ) -> Result<u64> {
        let used_bytes = self.compute_resident_bytes(node_count, number_bytes);
        if self.compute_min_bytes(node_count, used_bytes) > self.get_max_bytes() {
            return Err(self.create_node_capacity_error(node_count, number_bytes));
        }
        self.spill_until_free(used_bytes + ChunkReadBuffer::BYTES, node_count, chunks)?;
        Ok(used_bytes)
    }

    fn create_node_capacity_error(&self, node_count: u64, number_bytes: u64) -> Error {
        let bytes = self
            .compute_min_bytes(node_count, self.compute_resident_bytes(node_count, number_bytes));
        self.create_memory_error(
            bytes,
            &format!("converting a graph of {}", format_count(node_count, "node")),
        )
    }

    /// Creates the budget for finding numeric ids on `worker_count` threads, while the other side's
    /// ids occupy `used_bytes`.
    pub fn create_id_map_budget(
        &self,
        worker_count: usize,
        used_bytes: u64,
    ) -> impl id_map::IdMapMemory {
        IdMapBudget {
            memory_plan: self,
            used_bytes: used_bytes + self.name_bytes + worker_count as u64 * ChunkReadBuffer::BYTES,
        }
    }

    /// Drops the first stage's spill file, and returns the pool with its reservation.
    pub fn into_pool(self) -> (Arc<ArcPagePool>, Reservation) {
        (self.pool, self.reserved.into_inner().unwrap())
    }
}

/// Adds an eighth to `name_bytes`, since the allocator retains some outgrown tables, and rounds up
/// to a MiB, so that arcs are seldom spilled.
fn add_allocator_overhead(name_bytes: u64) -> u64 {
    (name_bytes + name_bytes / 8).next_multiple_of(MIB)
}

/// Returns the minimum memory to build a graph of `node_count` numeric nodes. Above 2²⁷ arcs, every
/// 64 arcs require another byte, which a memory error then reports.
pub(super) fn compute_min_build_bytes(node_count: u64, job: &Job) -> u64 {
    let mut memory_plan = ConversionMemoryPlan::new(job).expect("reserving no bytes cannot fail");
    memory_plan.set_input_sizes(node_count.saturating_mul(node_count).min(1 << 27), 0, &[]);
    memory_plan.compute_min_bytes(
        node_count,
        memory_plan.compute_resident_bytes(node_count, NodeSet::compute_required_bytes(node_count)),
    )
}

struct IdMapBudget<'a> {
    memory_plan: &'a ConversionMemoryPlan<'a>,
    used_bytes: u64,
}

impl id_map::IdMapMemory for IdMapBudget<'_> {
    fn get_max_bytes(&self) -> u64 {
        self.memory_plan.get_max_bytes().saturating_sub(self.used_bytes)
    }

    fn spill_until_free(&self, bytes: u64, chunks: &mut [PackedRowChunk]) -> Result<()> {
        self.memory_plan.spill_until_free(self.used_bytes + bytes, 0, chunks)
    }

    fn create_memory_error(&self, id_count: u64) -> Error {
        // A seventh more, for the threads that a larger cap allows.
        let bytes = BYTES_PER_SCATTERED_NUMBER * id_count / 7 * 8;
        self.memory_plan.create_node_capacity_error(id_count + self.memory_plan.name_count, bytes)
    }
}
