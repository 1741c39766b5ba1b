//! Passes over a level, on several threads.

use std::ops::{AddAssign, Range};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::Zeroable;

use super::level::{GraphLevel, RowBlock};
use super::rows::{NodeRow, RowBatch};
use super::volume::Volume;
use super::workspace::OPERATION_NAME;
use crate::error::Result;
use crate::runtime::memory::MIB;
use crate::runtime::{Job, WorkerPool};
use crate::util::allocation::alloc_zeroed_huge_pages;

/// A thread processes about this many entries of a block at a time.
const TASK_ENTRIES: u64 = 8192;

/// One thread's buffers for reading rows.
#[derive(Default)]
pub(super) struct RowReader {
    nodes: Vec<u32>,
    rows: RowBatch,
}

impl RowReader {
    pub fn estimate_bytes(max_row_len: u64) -> u64 {
        // An entry is a neighbour, its label and its weight.
        3 * size_of::<u32>() as u64 * max_row_len + MIB / 4
    }

    /// Calls `callback` on the rows of `nodes`, which are in `block`.
    #[inline]
    pub fn visit_rows(
        &mut self,
        block: &dyn RowBlock,
        nodes: impl Iterator<Item = u32>,
        labels: &[u32],
        mut callback: impl FnMut(NodeRow<'_>) -> Result<()>,
    ) -> Result<()> {
        self.nodes.clear();
        self.nodes.extend(nodes);
        let mut unread = &self.nodes[..];
        while !unread.is_empty() {
            self.rows.clear();
            block.copy_rows(unread, &mut self.rows)?;
            unread = &unread[self.rows.len()..];
            self.rows.visit_rows(labels, &mut callback)?;
        }
        Ok(())
    }
}

/// Splits a block into ranges of nodes, so that every `stride`th node of a range makes one task.
pub(super) fn split_into_tasks(
    block: &dyn RowBlock,
    stride: u32,
) -> impl ExactSizeIterator<Item = Range<u32>> + Send + use<> {
    let nodes = block.get_nodes();
    let count = nodes.len() as u64;
    let read_in_task = (TASK_ENTRIES * count / (block.count_entries() + count)).max(1);
    let length = read_in_task as u32 * stride;
    let end = nodes.end;
    nodes.step_by(length as usize).map(move |start| start..end.min(start + length))
}

/// One pass over a level, with each range of nodes assigned to one of the threads.
/// Returns their states.
fn for_each_task<S: Send>(
    level: &dyn GraphLevel,
    state_bytes: u64,
    create_state: impl Fn() -> S,
    task: impl Fn(&mut S, &dyn RowBlock, Range<u32>) -> Result<()> + Sync,
    job: &Job,
) -> Result<Vec<S>> {
    let _buffer = job.reserve_memory(level.get_buffer_bytes(), OPERATION_NAME)?;
    let mut pool = WorkerPool::reserve_workers(state_bytes, OPERATION_NAME, create_state, job)?;
    level.for_each_block(&mut |block| {
        job.advance_progress(block.get_nodes().len() as u64);
        pool.for_each_item(split_into_tasks(block, 1), |state, nodes| task(state, block, nodes))
    })?;
    Ok(pool.into_states())
}

/// One pass over a level's rows, each with its neighbours' `labels`. Returns the threads' states.
pub(super) fn for_each_row<S: Send>(
    level: &dyn GraphLevel,
    labels: &[u32],
    state_bytes: u64,
    create_state: impl Fn() -> S,
    callback: impl Fn(&mut S, NodeRow<'_>) -> Result<()> + Sync,
    job: &Job,
) -> Result<Vec<S>> {
    let states = for_each_task(
        level,
        state_bytes + RowReader::estimate_bytes(level.get_shape().max_row_len),
        || (RowReader::default(), create_state()),
        |(reader, state), block, nodes| {
            reader.visit_rows(block, nodes, labels, |row| callback(state, row))
        },
        job,
    )?;
    Ok(states.into_iter().map(|(_, state)| state).collect())
}

/// Returns `to_value` of each node's row.
pub(super) fn map_rows(
    level: &dyn GraphLevel,
    labels: &[u32],
    to_value: impl Fn(NodeRow<'_>) -> u32 + Sync,
    job: &Job,
) -> Result<Vec<u32>> {
    let mut values = alloc_zeroed_huge_pages::<u32>(labels.len());
    let slots = AtomicU32::from_mut_slice(&mut values);
    let store_value = |(): &mut (), row: NodeRow<'_>| {
        slots[row.node as usize].store(to_value(row), Relaxed);
        Ok(())
    };
    for_each_row(level, labels, 0, || (), store_value, job)?;
    Ok(values)
}

/// The volume of each of `count` labels.
pub(super) fn sum_volumes(
    level: &dyn GraphLevel,
    labels: &[u32],
    count: u32,
    job: &Job,
) -> Result<Vec<Volume>> {
    sum_volumes_by_label(level, labels, count, |volume| volume, job)
}

/// Returns, for each of `label_count` labels, the sum of `to_value` over its nodes' volumes.
pub(super) fn sum_volumes_by_label<T: Summand>(
    level: &dyn GraphLevel,
    labels: &[u32],
    label_count: u32,
    to_value: impl Fn(Volume) -> T + Sync,
    job: &Job,
) -> Result<Vec<T>> {
    let collect_values =
        |_: &mut RowReader, block: &dyn RowBlock, nodes: Range<u32>, values: &mut Vec<T>| {
            nodes.into_iter().try_for_each(|node| {
                block.get_volume(node).map(|volume| values.push(to_value(volume)))
            })
        };
    sum_by_label(level, labels, label_count, 0, collect_values, job)
}

/// Returns, for each of `label_count` labels, the sum of `to_value` over its nodes' rows.
pub(super) fn sum_rows_by_label<T: Summand>(
    level: &dyn GraphLevel,
    labels: &[u32],
    label_count: u32,
    to_value: impl Fn(NodeRow<'_>) -> T + Sync,
    job: &Job,
) -> Result<Vec<T>> {
    let collect_values =
        |reader: &mut RowReader, block: &dyn RowBlock, nodes: Range<u32>, values: &mut Vec<T>| {
            reader.visit_rows(block, nodes, labels, |row| {
                values.push(to_value(row));
                Ok(())
            })
        };
    let reader_bytes = RowReader::estimate_bytes(level.get_shape().max_row_len);
    sum_by_label(level, labels, label_count, reader_bytes, collect_values, job)
}

/// Integer sums, which do not depend on the order of their terms.
pub(super) trait Summand: Copy + Send + Zeroable + AddAssign {}

impl<T: Copy + Send + Zeroable + AddAssign> Summand for T {}

/// One pass in which `collect_values` appends a value for each node of a range.
fn sum_by_label<T: Summand>(
    level: &dyn GraphLevel,
    labels: &[u32],
    label_count: u32,
    reader_bytes: u64,
    collect_values: impl Fn(&mut RowReader, &dyn RowBlock, Range<u32>, &mut Vec<T>) -> Result<()> + Sync,
    job: &Job,
) -> Result<Vec<T>> {
    let totals = Mutex::new(alloc_zeroed_huge_pages::<T>(label_count as usize));
    let sum_range =
        |(reader, values): &mut (RowReader, Vec<T>), block: &dyn RowBlock, nodes: Range<u32>| {
            values.clear();
            let range_labels = &labels[nodes.start as usize..];
            collect_values(reader, block, nodes, values)?;
            let mut totals = totals.lock().unwrap();
            for (&label, &value) in range_labels.iter().zip(values.iter()) {
                totals[label as usize] += value;
            }
            Ok(())
        };
    let state_bytes = reader_bytes + TASK_ENTRIES * size_of::<T>() as u64;
    for_each_task(level, state_bytes, Default::default, sum_range, job)?;
    Ok(totals.into_inner().unwrap())
}
