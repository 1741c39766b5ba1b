//! The distinct numbers among the ids, and each one's rank.

use std::ops::ControlFlow;

use super::scan::{IdMapMemory, IdScan};
use super::sparse_ids::{BYTES_PER_NUMBER, SparseIdMap};
use crate::convert::store::{IdBounds, PackedRowChunk, decode_name_index};
use crate::error::Result;
use crate::graph::NodeSet;
use crate::runtime::memory::MIB;

/// Bitmaps may take one part in this many of the memory.
const BITMAP_MEMORY_DIVISOR: u64 = 4;
/// The maximum total memory for per-thread bitmaps.
const MAX_BITMAP_COPIES_BYTES: u64 = 32 * MIB;

pub(in crate::convert) enum NumericIdMap {
    /// Ids that are dense enough for a bitmap, which starts at `min`.
    Dense {
        min: u64,
        set: NodeSet,
    },
    Sparse(SparseIdMap),
}

/// Returns whether a bitmap of `span` ids fits in `memory`, and is small relative to `row_count`.
fn should_use_bitmap(span: u64, row_count: u64, memory: &impl IdMapMemory) -> bool {
    span < 1 << 32
        && NodeSet::compute_required_bytes(span)
            <= (2 * row_count + 4096).min(memory.get_max_bytes() / BITMAP_MEMORY_DIVISOR)
}

impl NumericIdMap {
    pub fn from_chunks(
        chunks: &mut [PackedRowChunk],
        memory: &impl IdMapMemory,
        scan: IdScan<'_>,
    ) -> Result<Self> {
        let IdBounds { min, max } = chunks
            .iter()
            .map(|chunk| chunk.get_numeric_bounds(scan.side))
            .fold(IdBounds::EMPTY, IdBounds::merge_bounds);
        let span = max.checked_sub(min).map_or_default(|gap| gap + 1);
        let row_count: u64 = chunks.iter().map(|chunk| chunk.row_count as u64).sum();
        if !should_use_bitmap(span, row_count, memory) {
            return SparseIdMap::from_chunks(chunks, row_count, memory, scan).map(Self::Sparse);
        }
        // Threads that share a bitmap contend for its cache lines.
        let available_bytes =
            (memory.get_max_bytes() / BITMAP_MEMORY_DIVISOR).min(MAX_BITMAP_COPIES_BYTES);
        let copy_count = (available_bytes / NodeSet::compute_required_bytes(span).max(1))
            .clamp(1, scan.worker_count as u64);
        memory.spill_until_free(copy_count * NodeSet::compute_required_bytes(span), chunks)?;
        let bit_sets = Vec::from_iter((0..copy_count).map(|_| NodeSet::create_bit_set(span)));
        scan.for_each_id(if span == 0 { &[] } else { chunks }, |ids| {
            let local_bit_set =
                &bit_sets[rayon::current_thread_index().unwrap_or(0) % bit_sets.len()];
            scan.job.get_cpu_features().run_vectorized(
                #[inline(always)]
                move || {
                    let offsets = ids.iter().map(move |id| id.wrapping_sub(min));
                    local_bit_set.insert_all(
                        offsets.filter(move |&offset| offset < span).map(|offset| offset as u32),
                    );
                },
            );
            ControlFlow::Continue(())
        })?;
        let set = NodeSet::from_union(bit_sets.into_iter().map(|bit_set| bit_set.into_words()));
        Ok(Self::Dense { min, set })
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Dense { set, .. } => set.len().into(),
            Self::Sparse(numbers) => numbers.sorted.len() as u64,
        }
    }

    pub fn get_memory_bytes(&self) -> u64 {
        match self {
            Self::Dense { set, .. } => NodeSet::compute_required_bytes(set.get_universe_size()),
            Self::Sparse(_) => BYTES_PER_NUMBER * self.len(),
        }
    }

    /// The numbers, ascending.
    pub fn iter(&self) -> Box<dyn Iterator<Item = u64> + '_> {
        match self {
            Self::Dense { min, set } => {
                Box::new(set.iter_members(0..set.len()).map(move |offset| min + u64::from(offset)))
            }
            Self::Sparse(numbers) => Box::new(numbers.sorted.iter().copied()),
        }
    }

    /// The first number, if the others follow it with no gap.
    pub fn get_consecutive_start(&self) -> Option<u64> {
        let Some(last_rank) = self.len().checked_sub(1) else { return Some(0) };
        let IdBounds { min, max } = match self {
            Self::Dense { min, set } => {
                let last_offset = set.iter_members(last_rank as u32..set.len()).next()?;
                IdBounds { min: *min, max: min + u64::from(last_offset) }
            }
            Self::Sparse(SparseIdMap { sorted, .. }) => {
                IdBounds { min: sorted[0], max: sorted[last_rank as usize] }
            }
        };
        (max - min == last_rank).then_some(min)
    }

    /// Replaces each id by its node: a number's rank, or a name's entry in `name_ranks`.
    #[inline(always)]
    pub fn map_ids_to_ranks(&self, ids: &mut [u64], name_ranks: &[u32]) {
        match (self, self.get_consecutive_start()) {
            // The commonest case has no branch, so it is vectorised.
            (_, Some(first)) if name_ranks.is_empty() => ids.iter_mut().for_each(|id| *id -= first),
            (_, Some(first)) => replace_ids_with_ranks(
                ids,
                name_ranks,
                #[inline(always)]
                |remaining| (remaining[0] - first) as u32,
            ),
            (Self::Dense { min, set }, _) => replace_ids_with_ranks(
                ids,
                name_ranks,
                #[inline(always)]
                |remaining| set.get_rank((remaining[0] - min) as u32),
            ),
            (Self::Sparse(numbers), _) => replace_ids_with_ranks(
                ids,
                name_ranks,
                #[inline(always)]
                |remaining| numbers.rank_first_id(remaining),
            ),
        }
    }
}

/// `rank_first` gets a number with the ids after it, so that it can fetch ahead.
#[inline(always)]
fn replace_ids_with_ranks(ids: &mut [u64], name_ranks: &[u32], rank_first: impl Fn(&[u64]) -> u32) {
    for position in 0..ids.len() {
        ids[position] = match decode_name_index(ids[position]) {
            Some(index) => name_ranks[index as usize].into(),
            None => rank_first(&ids[position..]).into(),
        };
    }
}
