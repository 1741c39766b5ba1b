//! The entire oriented copy in a temporary file, for a cap that fits only a slice of it.
//!
//! Every slice takes a pass over all lists, and reading them back costs a fraction of making them.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::lists::OrientedLists;
use crate::density::results::{OPERATION_NAME, PredictionSlots};
use crate::error::Result;
use crate::filesystem::disk;
use crate::filesystem::temp_dir::is_tmpfs;
use crate::runtime::{Reservation, SpillFile};

/// A batch ends with the list that makes it this long.
const BATCH_WORDS: usize = 1 << 15;

pub(super) struct OrientedSpillFile {
    file: SpillFile,
    /// Ascending by node.
    batches: Vec<OrientedSpillBatch>,
    pub bytes: u64,
    _memory: Reservation,
}

/// For each node of a range, in order: the length of its list, followed by the list.
struct OrientedSpillBatch {
    nodes: Range<u32>,
    offset: u64,
    word_count: usize,
}

impl OrientedSpillFile {
    /// Writes all `lists`. The spill is only an optimisation, so this returns `None` if its index
    /// would exceed `max_index_bytes`, its data half of the free disk, or if the temporary
    /// directory cannot store it.
    pub fn write_lists(lists: OrientedLists<'_>, max_index_bytes: u64) -> Result<Option<Self>> {
        let source = lists.source;
        let job = source.job;
        let node_count = source.graph.nodes();
        let word_count = u64::from(node_count) + source.graph.count_neighbor_pairs() / 2;
        let max_batch_count =
            source.split_into_chunks(0..node_count).count() + word_count as usize / BATCH_WORDS;
        let index_bytes = (max_batch_count * size_of::<OrientedSpillBatch>()) as u64;
        let has_capacity = index_bytes <= max_index_bytes
            && !is_tmpfs(job.get_temp_dir())
            && disk::read_free_disk_bytes(job.get_temp_dir())
                .is_some_and(|free| 4 * word_count <= free / 2);
        if !has_capacity {
            return Ok(None);
        }
        let memory = job.reserve_memory(index_bytes, OPERATION_NAME)?;

        job.start_stage("Orienting links", node_count.into());
        let batches = Mutex::new(Vec::with_capacity(max_batch_count));
        let file = SpillFile::new(job);
        let has_failed = AtomicBool::new(false);
        let write_batch = |nodes: Range<u32>, words: &[u32]| match file.append_items(words) {
            Ok(offset) => {
                let batch = OrientedSpillBatch { nodes, offset, word_count: words.len() };
                batches.lock().unwrap().push(batch);
            }
            Err(_) => has_failed.store(true, Relaxed),
        };
        let chunks =
            source.split_into_chunks(0..node_count).take_while(|_| !has_failed.load(Relaxed));
        let new_state = || (lists.create_reader(), Vec::new());
        job.for_each_parallel(
            source.get_worker_count(),
            chunks,
            new_state,
            |(reader, words), chunk| {
                job.advance_progress(chunk.len() as u64);
                let mut first_node = chunk.start;
                reader.for_each_list(chunk.clone(), PredictionSlots::default(), |node, list| {
                    words.push(list.len() as u32);
                    words.extend_from_slice(list);
                    if words.len() >= BATCH_WORDS || node + 1 == chunk.end {
                        write_batch(first_node..node + 1, words);
                        words.clear();
                        first_node = node + 1;
                    }
                    Ok(())
                })
            },
        )?;
        let mut batches = batches.into_inner().unwrap();
        batches.sort_unstable_by_key(|batch| batch.nodes.start);
        let spill = Self { bytes: file.get_byte_count(), file, batches, _memory: memory };
        Ok((!has_failed.into_inner()).then_some(spill))
    }

    /// Calls `visit` with each of `nodes` and its list, in order. The lists are read into `buffer`.
    pub fn for_each_list(
        &self,
        nodes: Range<u32>,
        buffer: &mut Vec<u32>,
        mut visit: impl FnMut(u32, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let first_batch = self.batches.partition_point(|batch| batch.nodes.end <= nodes.start);
        for batch in
            self.batches[first_batch..].iter().take_while(|batch| batch.nodes.start < nodes.end)
        {
            buffer.resize(batch.word_count, 0);
            self.file.read_items(batch.offset, buffer)?;
            let mut remaining = &buffer[..];
            for node in batch.nodes.clone() {
                let list;
                (list, remaining) = remaining[1..].split_at(remaining[0] as usize);
                if nodes.contains(&node) {
                    visit(node, list)?;
                }
            }
        }
        Ok(())
    }
}
