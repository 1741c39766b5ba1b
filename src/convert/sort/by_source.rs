//! The first half of the sort by source: rows of ids become runs of keys.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::runs::KeyRunSet;
use super::sorter::{ArcSorter, group_into_batches};
use crate::convert::id_map::NodeIdMap;
use crate::convert::store::PackedRowChunk;
use crate::error::Result;
use crate::graph::NodeSet;
use crate::input::BatchKind;

pub(in crate::convert) struct SourceRuns {
    pub runs: KeyRunSet,
    /// The rows that were dropped as self loops.
    pub loop_row_count: u64,
    /// The keys that those would have made: two for an undirected row.
    pub loop_key_count: u64,
    pub endpoint_counts: Option<EndpointCounts>,
}

/// The numbers of nodes that appear as a source, as a target, and as both.
#[derive(Clone, Copy)]
pub(in crate::convert) struct EndpointCounts {
    pub source_count: u64,
    pub target_count: u64,
    pub common_count: u64,
}

impl EndpointCounts {
    /// From bitmaps of the sources and of the targets.
    fn from_bitmaps([sources, targets]: [Vec<u64>; 2]) -> Self {
        let count_bits =
            |words: &[u64]| words.iter().map(|word| u64::from(word.count_ones())).sum();
        let in_both = sources.iter().zip(&targets).map(|(source, target)| source & target);
        let common_count = in_both.map(|word| u64::from(word.count_ones())).sum();
        Self {
            source_count: count_bits(&sources),
            target_count: count_bits(&targets),
            common_count,
        }
    }
}

impl ArcSorter<'_> {
    /// Converts the rows of `key_count` arcs to keys, freeing each chunk once its keys are stored.
    pub fn group_by_source(
        &mut self,
        chunks: Vec<PackedRowChunk>,
        key_count: u64,
        id_map: NodeIdMap,
        counts_endpoints: bool,
    ) -> Result<SourceRuns> {
        let job = self.job;
        job.start_stage("Grouping arcs", key_count);
        let loop_row_count = AtomicU64::new(0);
        let loop_key_count = AtomicU64::new(0);
        let bit_sets =
            counts_endpoints.then(|| [0, 1].map(|_| NodeSet::create_bit_set(id_map.len())));
        let batches =
            group_into_batches(chunks.into_iter(), self.run_len, PackedRowChunk::count_arcs);
        let encode_key = self.create_key_encoder();
        let runs = self.partition_into_runs(key_count, batches, |batch, buffer, keys, _| {
            for chunk in batch {
                let rows = chunk.read_rows(buffer, job)?;
                id_map.map_rows_to_nodes(rows, chunk.kind, job);
                for (column, bit_set) in bit_sets.iter().flatten().enumerate() {
                    bit_set.insert_all(rows.iter().map(|row| row[column] as u32));
                }
                let previous_len = keys.len();
                let retained_row_count = job.get_cpu_features().run_vectorized(
                    #[inline(always)]
                    || append_keys(rows, chunk.kind, encode_key, keys),
                );
                loop_row_count.fetch_add((chunk.row_count - retained_row_count) as u64, Relaxed);
                loop_key_count
                    .fetch_add((chunk.count_arcs() - (keys.len() - previous_len)) as u64, Relaxed);
                job.advance_progress(chunk.count_arcs() as u64);
            }
            Ok(())
        })?;
        Ok(SourceRuns {
            runs,
            loop_row_count: loop_row_count.into_inner(),
            loop_key_count: loop_key_count.into_inner(),
            endpoint_counts: bit_sets.map(|bit_sets| {
                EndpointCounts::from_bitmaps(bit_sets.map(|bit_sets| bit_sets.into_words()))
            }),
        })
    }
}

/// Appends the keys of the rows that are not self loops, and returns the number of such rows.
#[inline(always)]
fn append_keys(
    rows: &mut [[u64; 2]],
    kind: BatchKind,
    encode_key: impl Fn(u64, u64) -> u64,
    keys: &mut Vec<u64>,
) -> usize {
    let rows = remove_self_loops(rows);
    keys.extend(rows.iter().map(|&[source, target]| encode_key(source, target)));
    if kind == BatchKind::Edges {
        keys.extend(rows.iter().map(|&[source, target]| encode_key(target, source)));
    }
    rows.len()
}

#[inline(always)]
fn remove_self_loops(rows: &mut [[u64; 2]]) -> &[[u64; 2]] {
    // No early exit, so that the check is vectorised.
    if !rows.iter().fold(false, |any, [source, target]| any | (source == target)) {
        return rows;
    }
    let mut output_len = 0;
    for index in 0..rows.len() {
        let [source, target] = rows[index];
        rows[output_len] = [source, target];
        output_len += usize::from(source != target);
    }
    &rows[..output_len]
}
