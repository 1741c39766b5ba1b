//! The context of every reader: the options, its resource limits, and the sink for its rows.

use super::{BatchSink, InferredEndpoints, ReadOptions};
use crate::error::Result;
use crate::runtime::memory::MIB;
use crate::runtime::{Job, Reservation};

/// The memory budget of one parsing thread: a block, a batch and the batch's names.
pub(crate) const WORKER_BYTES: u64 = 3 * MIB;

#[derive(Clone, Copy)]
pub(crate) struct ReadContext<'a> {
    pub job: &'a Job,
    pub sink: &'a dyn BatchSink,
    pub options: &'a ReadOptions,
    /// The maximum number of threads for this input.
    pub max_threads: usize,
    /// The endpoint columns that were inferred for another part file of the same directory.
    pub inferred_endpoints: Option<&'a InferredEndpoints>,
}

/// A parser thread count, and the memory reservation for those threads.
pub(super) struct ParserThreads {
    pub count: usize,
    _memory: Reservation,
}

impl ReadContext<'_> {
    pub(super) fn reserve_memory(&self, bytes: u64, operation: &str) -> Result<Reservation> {
        let mut reservation = self.job.reserve_memory(0, operation)?;
        self.sink.grow_reservation(&mut reservation, bytes, operation)?;
        Ok(reservation)
    }

    /// Reserves threads to parse `file`, each with `extra_bytes` in addition to a block and a
    /// batch.
    pub(super) fn reserve_parsers(&self, extra_bytes: u64, file: &str) -> Result<ParserThreads> {
        let per_thread_bytes = WORKER_BYTES + extra_bytes;
        let count = self.sink.get_parser_thread_count(per_thread_bytes).min(self.max_threads);
        let memory =
            self.reserve_memory(per_thread_bytes * count as u64, &format!("reading {file}"))?;
        Ok(ParserThreads { count, _memory: memory })
    }

    /// The same context, for a reader that works on one thread.
    pub(super) fn with_single_thread(self) -> Self {
        Self { max_threads: 1, ..self }
    }
}

/// The memory of a table that grows while an input is read.
///
/// After an overflow, the owner stops inserting but continues counting, so that the error can
/// suggest a cap that is sufficient for the entire table.
pub(super) struct TableMemory<'a> {
    sink: &'a dyn BatchSink,
    job: &'a Job,
    reservation: Reservation,
    required_bytes: u64,
    has_overflowed: bool,
    operation: String,
}

impl<'a> TableMemory<'a> {
    /// The memory that the later stages of a small conversion use.
    const LATER_STAGE_BYTES: u64 = 8 * MIB;
    const STEP_BYTES: u64 = MIB / 4;

    pub fn new(context: &ReadContext<'a>, operation: String) -> Result<Self> {
        let reservation = context.reserve_memory(0, &operation)?;
        let ReadContext { sink, job, .. } = *context;
        Ok(Self { sink, job, reservation, required_bytes: 0, has_overflowed: false, operation })
    }

    /// Adds `bytes` to the requirement, and returns whether they could be reserved.
    pub fn try_reserve(&mut self, bytes: u64) -> bool {
        self.required_bytes += bytes;
        if self.required_bytes > self.reservation.get_reserved_bytes() && !self.has_overflowed {
            let step = (self.required_bytes - self.reservation.get_reserved_bytes())
                .next_multiple_of(Self::STEP_BYTES);
            self.has_overflowed =
                self.sink.grow_reservation(&mut self.reservation, step, &self.operation).is_err();
        }
        !self.has_overflowed
    }

    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    /// Returns a memory error if the table overflowed. The suggested cap includes 25% more, for the
    /// node names.
    pub fn check_overflow(&mut self) -> Result<()> {
        if !self.has_overflowed {
            return Ok(());
        }
        let shortfall_bytes = self.required_bytes / 4 * 5 + Self::LATER_STAGE_BYTES
            - self.reservation.get_reserved_bytes();
        self.sink.grow_reservation(&mut self.reservation, shortfall_bytes, &self.operation)?;
        // The table fits now, since another reader released memory, but the dropped entries are
        // lost.
        Err(self.job.create_memory_error(0, &self.operation))
    }
}
