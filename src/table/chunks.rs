//! Encodes text on several threads, in chunks of bounded size however long the names are.

use crate::error::Result;
use crate::filesystem::output::OutputFile;
use crate::runtime::Job;
use crate::runtime::memory::MIB;

/// A chunk ends with the row that takes it past this size.
pub(crate) const CHUNK_BYTES: u64 = MIB;
/// A thread's memory: a chunk with a last row of the longest names, its compressed copy, the
/// batch and the readers' buffers.
pub(super) const WORKER_BYTES: u64 = 5 * MIB;

/// Whether a batch has rows left after a buffer was filled from it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BatchStatus {
    Exhausted,
    HasMoreRows,
}

struct Worker<S, B> {
    state: S,
    chunk: Vec<u8>,
    unfinished_batch: Option<B>,
}

/// Writes `batches` in order. `fill_chunk` encodes rows of a batch into an empty chunk.
///
/// A batch should usually fit one chunk, since further ones are encoded by one thread at a time.
pub(super) fn write_chunks<S: Send, B: Send>(
    output: &OutputFile,
    batches: impl Iterator<Item = Result<B>> + Send,
    create_state: impl Fn() -> S + Sync,
    fill_chunk: impl Fn(&mut S, &mut B, &mut Vec<u8>) -> Result<BatchStatus> + Sync,
    job: &Job,
) -> Result<()> {
    let workers = job.reserve_workers(WORKER_BYTES, "writing a table")?;
    let encode_chunk = |worker: &mut Worker<S, B>, mut batch: B| {
        worker.chunk.clear();
        let status = fill_chunk(&mut worker.state, &mut batch, &mut worker.chunk)?;
        worker.unfinished_batch = (status == BatchStatus::HasMoreRows).then_some(batch);
        job.check_cancelled()
    };
    job.for_each_ordered(
        workers.get_worker_count(),
        batches.take_while(|_| !output.is_pipe_closed()),
        || Worker { state: create_state(), chunk: Vec::new(), unfinished_batch: None },
        |worker, batch| encode_chunk(worker, batch?),
        |worker| loop {
            output.write_bytes(&worker.chunk)?;
            match worker.unfinished_batch.take() {
                Some(batch) if !output.is_pipe_closed() => encode_chunk(worker, batch)?,
                _ => return Ok(()),
            }
        },
    )
    .map(drop)
}
