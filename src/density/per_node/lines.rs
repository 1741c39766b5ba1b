//! Scanning lists a cache line at a time, through a [`SimdFilter`].
//!
//! Only the few nodes that pass are looked up in the set's bitmap. The queue holds lines, not
//! lists, so that no branch depends on a list's length.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use super::scan::{IntersectionScanner, NeighborBitmap};
use crate::density::simd_filter::{LANES, SimdFilter};
use crate::util::simd::prefetch_line;

const QUEUE_LINES: usize = 4096;
/// Queue capacity beyond `QUEUE_LINES`, for one more list and for prefetch lookahead.
const PADDING_LINES: usize = 512;
const PREFETCH_DISTANCE: usize = 64;
/// Lines filtered between two bitmap lookups of the candidates.
const CHUNK_LINES: usize = 128;

pub(super) struct CacheLineScanner<'l, S> {
    filter: S,
    buffers: &'l mut CacheLineBuffers,
    queue_len: usize,
    /// Invariant, so that queued lists outlive the queue.
    lists: PhantomData<Cell<&'l [u32]>>,
}

#[derive(bytemuck::Zeroable)]
pub(super) struct CacheLineBuffers {
    /// Up to `queued`, each line's `lanes` lie within a list that was queued.
    lines: [usize; QUEUE_LINES + PADDING_LINES],
    lanes: [u16; QUEUE_LINES + PADDING_LINES],
    candidates: [u32; CHUNK_LINES * LANES],
}

impl<'l, S> CacheLineScanner<'l, S> {
    #[inline(always)]
    pub fn new(filter: S, buffers: &'l mut CacheLineBuffers) -> Self {
        Self { filter, buffers, queue_len: 0, lists: PhantomData }
    }
}

/// Counts the nodes that are set in `bitmap`, in at most [`CHUNK_LINES`] lines.
///
/// # Safety
/// The given lanes of each line must be readable.
#[inline(always)]
unsafe fn count_lines(
    filter: impl SimdFilter,
    lines: impl Iterator<Item = (*const u32, u16)>,
    candidates: &mut [u32; CHUNK_LINES * LANES],
    bitmap: &NeighborBitmap,
) -> u64 {
    let mut len = 0;
    for (line, lanes) in lines {
        // SAFETY: the caller guarantees the load, and each line adds at most `LANES` to `len`.
        len += unsafe { filter.filter_line(line, lanes, candidates.as_mut_ptr().add(len)) };
    }
    bitmap.count_matches(&candidates[..len])
}

impl<'l, S: SimdFilter> IntersectionScanner<'l> for CacheLineScanner<'l, S> {
    const GALLOP_RATIO: usize = S::GALLOP_RATIO;

    #[inline(always)]
    fn enqueue_list(&mut self, list: &'l [u32]) {
        // Aligned lines, since a load that straddles the list's end would stall on the next line.
        let misalignment = list.as_ptr().addr() / 4 % LANES;
        let mut line = list.as_ptr().wrapping_sub(misalignment);
        let mut remaining_len = misalignment + list.len();
        let mut start_mask = u64::MAX << misalignment;
        // Four lines are written at a time, and as many kept as the list has.
        loop {
            let offset = self.queue_len;
            let chunk_len = remaining_len.min(4 * LANES);
            let lanes: [u16; 4] =
                bytemuck::cast(start_mask & !u64::MAX.unbounded_shl(chunk_len as u32));
            self.buffers.lanes[offset..offset + 4].copy_from_slice(&lanes);
            self.buffers.lines[offset..offset + 4].copy_from_slice(
                &[0, 1, 2, 3].map(|step| line.wrapping_add(step * LANES).expose_provenance()),
            );
            self.queue_len += chunk_len.div_ceil(LANES);
            if remaining_len == chunk_len {
                return;
            }
            line = line.wrapping_add(chunk_len);
            remaining_len -= chunk_len;
            start_mask = u64::MAX;
        }
    }

    #[inline(always)]
    fn get_queue_len(&self) -> usize {
        self.queue_len
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        const { assert!(Self::MAX_LEN / LANES + 8 + PREFETCH_DISTANCE <= PADDING_LINES) };
        self.queue_len >= QUEUE_LINES
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.queue_len = 0;
    }

    #[inline(always)]
    fn begin_set(&mut self, set: &[u32]) {
        self.filter.load_set(set);
    }

    #[inline(always)]
    fn count_queued_matches(
        &mut self,
        indices: Range<usize>,
        _: &[u32],
        bitmap: &NeighborBitmap,
    ) -> u64 {
        let CacheLineBuffers { lines, lanes, candidates } = &mut *self.buffers;
        if indices.start == 0 {
            lines[..PREFETCH_DISTANCE].iter().for_each(|&line| prefetch_line(line as *const u32));
        }
        let mut start = indices.start;
        let end = indices.end.min(self.queue_len);
        let mut count = 0;
        while start < end {
            let chunk = start..end.min(start + CHUNK_LINES);
            let prefetches = lines[start + PREFETCH_DISTANCE..]
                .iter()
                .map(|&line| prefetch_line(line as *const u32));
            start = chunk.end;
            let queued = lines[chunk.clone()]
                .iter()
                .zip(&lanes[chunk])
                .zip(prefetches)
                .map(|((&line, &lanes), ())| (line as *const u32, lanes));
            // SAFETY: these indices are below `queue_len`, and the queued lists outlive `self`.
            count += unsafe { count_lines(self.filter, queued, candidates, bitmap) };
        }
        count
    }

    #[inline(always)]
    fn count_list_matches(&mut self, list: &[u32], set: &[u32], bitmap: &NeighborBitmap) -> u64 {
        if set.len() > S::MAX_USEFUL_SET_LEN {
            return bitmap.count_matches(list);
        }
        let mut count = 0;
        for chunk in list.chunks((CHUNK_LINES - 1) * LANES) {
            let len = self.filter.filter_list(chunk, &mut self.buffers.candidates);
            count += bitmap.count_matches(&self.buffers.candidates[..len]);
        }
        count
    }
}
