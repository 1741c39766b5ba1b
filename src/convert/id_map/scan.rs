//! The parallel pass over all ids, and the memory that its caller provides.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::convert::store::{ChunkReadBuffer, PackedRowChunk};
use crate::error::{Error, Result};
use crate::graph::Side;
use crate::runtime::Job;

/// The memory operations that building an id map requires from its caller.
pub(in crate::convert) trait IdMapMemory {
    /// Returns the maximum number of bytes that can be freed.
    fn get_max_bytes(&self) -> u64;
    /// Makes `bytes` free, which may move chunks to disk.
    fn spill_until_free(&self, bytes: u64, chunks: &mut [PackedRowChunk]) -> Result<()>;
    /// Creates the memory error for a graph with about `id_count` sparse ids.
    fn create_memory_error(&self, id_count: u64) -> Error;
}

/// The side whose ids to scan, and the number of threads.
#[derive(Clone, Copy)]
pub(in crate::convert) struct IdScan<'j> {
    /// `None` in a unipartite graph.
    pub side: Option<Side>,
    pub job: &'j Job,
    pub worker_count: usize,
}

impl IdScan<'_> {
    /// Calls `callback` on the node ids of every chunk, until it returns `Break`.
    pub(super) fn for_each_id(
        self,
        chunks: &[PackedRowChunk],
        callback: impl Fn(&[u64]) -> ControlFlow<()> + Sync,
    ) -> Result<()> {
        let Self { side, job, worker_count } = self;
        job.start_stage("Numbering nodes", chunks.len() as u64);
        let is_stopped = AtomicBool::new(false);
        let pending_chunks = chunks.iter().take_while(|_| !is_stopped.load(Relaxed));
        job.for_each_parallel(
            worker_count,
            pending_chunks,
            ChunkReadBuffer::default,
            |buffer, chunk| {
                job.advance_progress(1);
                let columns = chunk.get_side_columns(side);
                if columns.is_empty() {
                    return Ok(());
                }
                let rows = chunk.read_rows(buffer, job)?;
                if let [column] = columns[..] {
                    rows.iter_mut().for_each(|row| *row = [row[column]; 2]);
                }
                if callback(rows.as_flattened()).is_break() {
                    is_stopped.store(true, Relaxed);
                }
                Ok(())
            },
        )?;
        Ok(())
    }
}
