//! Reading back the lists that have just been written, one bounded range at a time.

use std::ops::Range;

use super::CsrDestination;
use crate::error::Result;
use crate::runtime::Job;
use crate::util::simd_masks::BLOCK_LEN;

/// Nodes are taken in groups of this many.
pub(super) const GROUP_NODES: usize = 4096;
/// Arcs in one read.
pub(super) const READ_LEN: usize = 1 << 16;
/// The nodes whose starts are listed at a time.
const RANGE_NODES: usize = 4 * GROUP_NODES;

/// One direction's lists in the unfinished file.
pub(in crate::convert) struct WrittenLists<'d> {
    pub degrees: Vec<u32>,
    pub max_degree: u32,
    destination: &'d CsrDestination<'d>,
    offset: u64,
    /// The arcs before each group of nodes, and last all arcs.
    group_starts: Vec<u64>,
}

impl<'d> WrittenLists<'d> {
    pub fn new(destination: &'d CsrDestination<'d>, offset: u64, degrees: Vec<u32>) -> Self {
        let sizes = degrees
            .chunks(GROUP_NODES)
            .map(|group| group.iter().map(|&degree| u64::from(degree)).sum());
        let group_starts = compute_prefix_sums(sizes).collect();
        let max_degree = degrees.iter().copied().fold(0, u32::max);
        Self { degrees, max_degree, destination, offset, group_starts }
    }

    pub fn count_arcs(&self) -> u64 {
        self.group_starts[self.group_starts.len() - 1]
    }

    /// All nodes, in ranges that start at a group.
    pub fn iter_node_ranges(&self) -> impl Iterator<Item = Range<usize>> + Send + use<> {
        let node_count = self.degrees.len();
        (0..node_count)
            .step_by(RANGE_NODES)
            .map(move |first| first..node_count.min(first + RANGE_NODES))
    }

    /// Where the lists of one of the [`Self::iter_node_ranges`] start, and where the last ends.
    pub fn iter_list_starts(&self, nodes: Range<usize>) -> impl Iterator<Item = u64> {
        let first = self.group_starts[nodes.start / GROUP_NODES];
        compute_prefix_sums(self.degrees[nodes].iter().map(|&degree| degree.into()))
            .map(move |offset| first + offset)
    }

    /// Iterates over all arcs, in ranges of at most `len`.
    pub fn iter_arc_ranges(&self, len: usize) -> impl Iterator<Item = Range<u64>> + Send + use<> {
        let arc_count = self.count_arcs();
        (0..arc_count).step_by(len).map(move |start| start..arc_count.min(start + len as u64))
    }

    /// Calls `callback` with every node that has arcs in `arcs` and its list, possibly in several
    /// slices.
    #[inline]
    pub fn for_each_list(
        &self,
        arcs: Range<u64>,
        buffer: &mut Vec<u64>,
        job: &Job,
        mut callback: impl FnMut(usize, &[u32]),
    ) -> Result<()> {
        let group = self.group_starts.partition_point(|&start| start <= arcs.start) - 1;
        let mut cursor = self.create_cursor(arcs.clone(), buffer);
        job.get_cpu_features().run_vectorized(
            #[inline(always)]
            move || {
                let mut node = group * GROUP_NODES;
                let mut list_end = self.group_starts[group];
                let mut arc_index = arcs.start;
                while arc_index < arcs.end {
                    list_end += u64::from(self.degrees[node]);
                    while arc_index < list_end.min(arcs.end) {
                        let PaddedList { entries, len } =
                            cursor.peek_entries((list_end - arc_index) as usize)?;
                        callback(node, &entries[..len]);
                        cursor.advance_by(len);
                        arc_index += len as u64;
                    }
                    node += 1;
                }
                Ok(())
            },
        )
    }

    /// A reader of the lists of one group of nodes.
    pub(super) fn create_group_cursor<'l>(
        &'l self,
        group_index: usize,
        buffer: &'l mut Vec<u64>,
    ) -> ListCursor<'l> {
        self.create_cursor(
            self.group_starts[group_index]..self.group_starts[group_index + 1],
            buffer,
        )
    }

    fn create_cursor<'l>(&'l self, arcs: Range<u64>, buffer: &'l mut Vec<u64>) -> ListCursor<'l> {
        buffer.resize((READ_LEN + BLOCK_LEN) / 2, 0);
        let buffer = bytemuck::cast_slice_mut(buffer);
        ListCursor { lists: self, buffer, len: 0, first: arcs.start, position: 0, end: arcs.end }
    }
}

/// The running total before each size, and after the last.
fn compute_prefix_sums(sizes: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    sizes.chain([0]).scan(0, |total, size| Some(std::mem::replace(total, *total + size)))
}

pub(super) struct ListCursor<'l> {
    lists: &'l WrittenLists<'l>,
    buffer: &'l mut [u32],
    /// The number of arcs in `buffer`.
    len: usize,
    /// The arc at the start of `buffer`.
    first: u64,
    position: usize,
    end: u64,
}

/// The first `len` of `entries` are part of a list. At least a block of others follows.
#[derive(Clone, Copy)]
pub(super) struct PaddedList<'l> {
    pub entries: &'l [u32],
    pub len: usize,
}

impl PaddedList<'_> {
    /// Returns the block that starts at `index` of the list.
    #[inline(always)]
    pub fn get_block(&self, index: usize) -> &[u32; BLOCK_LEN] {
        self.entries[index..].first_chunk().expect("a block of padding follows the list")
    }
}

impl ListCursor<'_> {
    /// Returns the neighbours of the next 1 to `len` arcs.
    #[inline(always)]
    pub fn peek_entries(&mut self, len: usize) -> Result<PaddedList<'_>> {
        if self.position >= self.len {
            self.first += std::mem::take(&mut self.position) as u64;
            self.len = READ_LEN.min((self.end - self.first) as usize);
            self.lists
                .destination
                .read_items(&mut self.buffer[..self.len], self.lists.offset + 4 * self.first)?;
        }
        Ok(PaddedList {
            entries: &self.buffer[self.position..],
            len: len.min(self.len - self.position),
        })
    }

    #[inline]
    pub fn advance_by(&mut self, len: usize) {
        self.position += len;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn computes_prefix_sums_beyond_32_bits() {
        let starts =
            Vec::from_iter(super::compute_prefix_sums([u32::MAX; 3].into_iter().map(u64::from)));
        assert_eq!(starts, [0, 0xffff_ffff, 0x1_ffff_fffe, 0x2_ffff_fffd]);
    }
}
