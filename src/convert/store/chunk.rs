//! Rows as they arrive, before the nodes are numbered.
//!
//! An id is a plain decimal's value or, counting down from the top of the range, a name's index in
//! the dictionary. So a name may appear after a billion numbers without a restart.

use super::frame_of_reference::{FrameOfReference, SignedBounds};
use super::{LANES, PackedArray, PackedArrayStore, SLACK_WORDS};
use crate::error::Result;
use crate::graph::{MAX_NUMBER, Side};
use crate::input::{BatchKind, InputBatch};
use crate::runtime::Job;

#[inline]
pub(in crate::convert) fn encode_name_id(index: u32) -> u64 {
    !u64::from(index)
}

/// Returns the dictionary index that `id` encodes, or `None` if `id` is a number.
#[inline]
pub(in crate::convert) fn decode_name_index(id: u64) -> Option<u32> {
    (id > MAX_NUMBER).then_some(!id as u32)
}

/// The minimum and maximum of a set of numeric ids; `min > max` if the set is empty.
#[derive(Clone, Copy)]
pub(in crate::convert) struct IdBounds {
    pub min: u64,
    pub max: u64,
}

impl IdBounds {
    pub const EMPTY: Self = Self { min: u64::MAX, max: 0 };

    /// The bounds of those `ids` that are numbers.
    fn from_ids(ids: impl IntoIterator<Item = u64>) -> Self {
        let to_bounds = |id| if id > MAX_NUMBER { Self::EMPTY } else { Self { min: id, max: id } };
        ids.into_iter().map(to_bounds).fold(Self::EMPTY, Self::merge_bounds)
    }

    #[inline]
    pub fn merge_bounds(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// One batch's rows.
pub(in crate::convert) struct PackedRowChunk {
    pub kind: BatchKind,
    pub row_count: usize,
    /// The range of the nodes that are numbers, in each column.
    numeric_bounds: [IdBounds; 2],
    frame: FrameOfReference,
    packed: PackedArray,
}

impl PackedRowChunk {
    /// The memory per chunk outside the pool, including its page list and the chunk list's unused
    /// capacity.
    pub const BYTES: u64 = 256;

    /// Stores a non-empty `batch` whose names have been interned. Overwrites the batch's rows.
    pub fn new(batch: &mut InputBatch, store: &PackedArrayStore<'_>, job: &Job) -> Result<Self> {
        let row_count = batch.endpoints.len();
        // Copies of a row fill the last group, and change no bound.
        batch.endpoints.resize(row_count.next_multiple_of(LANES), batch.endpoints[0]);
        let groups = batch.endpoints.as_chunks_mut().0;
        let columns = job.get_cpu_features().run_vectorized(
            #[inline(always)]
            || SignedBounds::from_columns(groups),
        );
        // A name or a very large number makes a column's signed minimum negative, which invalidates
        // its bounds.
        let numeric_bounds = [0, 1].map(|column| match columns[column] {
            SignedBounds { min: min @ 0.., max } => IdBounds::from_ids([min as u64, max as u64]),
            _ => IdBounds::from_ids(groups.as_flattened().iter().map(|row| row[column])),
        });
        let frame = FrameOfReference::from_bounds(columns);
        let words = job.get_cpu_features().run_vectorized(
            #[inline(always)]
            move || frame.encode_rows(groups),
        );
        let packed = store.store_array(words, frame.width)?;
        Ok(Self { kind: batch.kind, row_count, numeric_bounds, frame, packed })
    }

    /// Returns the columns that contain nodes of `side`.
    pub fn get_side_columns(&self, side: Option<Side>) -> Vec<usize> {
        self.kind.get_node_columns().filter(|&column| self.kind.get_side(column) == side).collect()
    }

    /// The range of the nodes of `side` that are numbers.
    pub fn get_numeric_bounds(&self, side: Option<Side>) -> IdBounds {
        self.get_side_columns(side)
            .into_iter()
            .map(|column| self.numeric_bounds[column])
            .fold(IdBounds::EMPTY, IdBounds::merge_bounds)
    }

    /// Returns the number of arcs that the rows represent, including self loops and duplicates.
    pub fn count_arcs(&self) -> usize {
        match self.kind {
            BatchKind::Arcs | BatchKind::BipartiteArcs => self.row_count,
            BatchKind::Edges => 2 * self.row_count,
            BatchKind::Nodes(_) => 0,
        }
    }

    /// Its rows, read into `buffer`.
    pub fn read_rows<'b>(
        &self,
        buffer: &'b mut ChunkReadBuffer,
        job: &Job,
    ) -> Result<&'b mut [[u64; 2]]> {
        let ChunkReadBuffer { words, rows } = buffer;
        let len = self.frame.count_words(self.row_count);
        words.clear();
        words.reserve_exact(len + SLACK_WORDS);
        self.packed.read_words(0..len, words, job)?;
        rows.resize(self.row_count, [0; 2]);
        job.get_cpu_features().run_vectorized(
            #[inline(always)]
            || self.frame.decode_rows(words, rows),
        );
        Ok(rows)
    }

    /// Moves the chunk to the spill file, if it is in memory.
    pub fn spill_to_disk(&mut self, store: &PackedArrayStore<'_>) -> Result<()> {
        store.evict_array(&mut self.packed, self.frame.count_words(self.row_count))
    }
}

/// Buffers for reading one chunk.
#[derive(Default)]
pub(in crate::convert) struct ChunkReadBuffer {
    pub words: Vec<u64>,
    rows: Vec<[u64; 2]>,
}

impl ChunkReadBuffer {
    pub const BYTES: u64 = (32 * InputBatch::MAX_ROWS + 8 * SLACK_WORDS) as u64;
}
