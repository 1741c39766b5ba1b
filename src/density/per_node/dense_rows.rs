//! Bitmaps of long out-lists, made when first needed. Counts are the same with or without them.
//!
//! A hub gets a bitmap of all nodes, which reduces a search in its list to one probe. A dense list,
//! such as a clique's or a web site's, gets a bitmap of its ID range, which reduces an intersection
//! to a few word operations.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::graph::Graph;
use crate::graph::format::layout::DegreeClass;
use crate::runtime::memory::MIB;

/// The minimum length of both list and set for which the density check is worthwhile.
pub(in crate::density) const MIN_DENSE_LEN: usize = 256;
const SLOT_BYTES: u64 = size_of::<BitmapRowSlot>() as u64;
/// The maximum number of slots probed for a node.
const MAX_PROBES: usize = 4;

type BitmapRowSlot = OnceLock<(u32, Option<BitmapRow>)>;

/// Part of a list as bits.
pub(super) struct BitmapRow {
    pub first_word: usize,
    pub words: Box<[u64]>,
    /// The index range of the list that it represents.
    pub list_range: Range<usize>,
}

/// Whether the middle half of `list` contains at least 1/16 of the node IDs that it spans.
#[inline(always)]
fn is_dense_list(list: &[u32]) -> bool {
    let len = list.len();
    list[len / 4].abs_diff(list[len - len / 4 - 1]) as usize <= 8 * len
}

/// Returns the size of a row, including allocator overhead.
fn compute_row_bytes(word_count: u64) -> u64 {
    word_count.saturating_add(2).saturating_mul(8)
}

/// Returns the minimum length of a hub's list. Its row is then at most 32 times the size of the
/// list.
pub(in crate::density) fn compute_min_hub_len(graph: &Graph) -> u64 {
    (graph.header.node_count / 1024).max(64)
}

/// Which lists get a row, and in how much memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct BitmapCachePlan {
    pub bytes: u64,
    pub(super) slot_count: usize,
    /// The minimum length of a hub's list.
    pub(super) min_hub_len: usize,
}

impl BitmapCachePlan {
    /// Plans rows for as many of the longest lists as fit in `max_bytes`.
    pub fn new(graph: &Graph, classes: &[DegreeClass], max_bytes: u64) -> Self {
        let max_bytes = max_bytes.min((24 * MIB).max(graph.arcs()));
        let mut lengths = Vec::from_iter(
            classes
                .iter()
                .map(|class| (class.out_degree_sum / class.node_count.max(1), class.node_count)),
        );
        lengths.sort_unstable_by(|a, b| b.cmp(a));
        let hub_bytes = compute_row_bytes(graph.header.node_count.div_ceil(64));
        let mut min_hub_len = compute_min_hub_len(graph);
        let mut bytes = 0_u64;
        let mut row_count = 0_u64;
        // Degrees within a class differ by up to a factor of two.
        for (len, node_count) in lengths {
            let bytes_with_hub_rows = bytes.saturating_add(node_count.saturating_mul(hub_bytes));
            let is_hub = len.saturating_mul(2).min(graph.header.max_out_degree) >= min_hub_len;
            if is_hub && bytes_with_hub_rows > max_bytes / 8 * 7 {
                // This class's rows will use up the memory, so shorter lists no longer count as hubs.
                min_hub_len = (len / 4 * 3).max(min_hub_len);
            }
            if is_hub || len >= MIN_DENSE_LEN as u64 / 2 {
                let bytes_per_row = if is_hub { hub_bytes } else { compute_row_bytes(len / 2) };
                bytes = bytes.saturating_add(node_count.saturating_mul(bytes_per_row));
                row_count = row_count.saturating_add(node_count);
            }
        }
        let slot_count = row_count.saturating_mul(2).min(max_bytes / 8 / SLOT_BYTES);
        let bytes = bytes.saturating_add(slot_count * SLOT_BYTES).min(max_bytes);
        Self { bytes, slot_count: slot_count as usize, min_hub_len: min_hub_len as usize }
    }
}

pub(super) struct BitmapRowCache {
    slots: Vec<BitmapRowSlot>,
    free_bytes: AtomicU64,
    word_count: usize,
    min_hub_len: usize,
}

impl BitmapRowCache {
    pub fn new(
        node_count: u32,
        BitmapCachePlan { bytes, slot_count, min_hub_len }: BitmapCachePlan,
    ) -> Self {
        Self {
            slots: (0..slot_count).map(|_| OnceLock::new()).collect(),
            free_bytes: AtomicU64::new(bytes.saturating_sub(slot_count as u64 * SLOT_BYTES)),
            word_count: (node_count as usize).div_ceil(64),
            min_hub_len,
        }
    }

    /// Returns the minimum list length for which a row can speed up intersection with a set of
    /// `set_len`.
    #[inline(always)]
    pub fn compute_min_list_len(&self, set_len: usize) -> usize {
        match set_len {
            _ if self.slots.is_empty() => usize::MAX,
            MIN_DENSE_LEN.. => self.compute_hub_threshold(set_len).min(MIN_DENSE_LEN),
            _ => self.compute_hub_threshold(set_len),
        }
    }

    #[inline(always)]
    fn compute_hub_threshold(&self, set_len: usize) -> usize {
        self.min_hub_len.max(self.word_count.min(2 * set_len))
    }

    /// Returns the row of `node`'s `list`, if a row is beneficial and memory is available.
    #[inline]
    pub fn get_or_build_row(&self, node: u32, list: &[u32], set_len: usize) -> Option<&BitmapRow> {
        let len = list.len();
        if len < self.compute_min_list_len(set_len) {
            return None;
        }
        let is_dense = is_dense_list(list);
        if !is_dense && len < self.compute_hub_threshold(set_len) {
            return None;
        }
        let first_slot =
            ((u64::from(node.wrapping_mul(0x9e37_79b9)) * self.slots.len() as u64) >> 32) as usize;
        let claim = |index: usize| {
            let slot = &self.slots
                [if index < self.slots.len() { index } else { index % self.slots.len() }];
            slot.get_or_init(|| (node, self.build_row(list, is_dense)))
        };
        (first_slot..first_slot + MAX_PROBES)
            .map(claim)
            .find(|(owner, _)| *owner == node)?
            .1
            .as_ref()
    }

    fn build_row(&self, list: &[u32], is_dense: bool) -> Option<BitmapRow> {
        // The outliers that a row leaves out must be scanned. A hub has too many, so its row has all.
        let radius =
            if is_dense && list.len() < self.min_hub_len { 16 * list.len() } else { usize::MAX };
        let middle = list[list.len() / 2] as usize;
        let list_range = list
            .partition_point(|&node| (node as usize) < middle.saturating_sub(radius))
            ..list.partition_point(|&node| node as usize <= middle.saturating_add(radius));
        // A corrupt file's list may be unsorted.
        let members = list.get(list_range.clone())?;
        let first_word = *members.first()? as usize / 64;
        let len =
            (*members.last()? as usize / 64 + 1).min(self.word_count).checked_sub(first_word)?;
        let subtract_row_bytes =
            |free_bytes: u64| free_bytes.checked_sub(compute_row_bytes(len as u64));
        self.free_bytes.try_update(Relaxed, Relaxed, subtract_row_bytes).ok()?;
        let mut words = bytemuck::zeroed_slice_box::<u64>(len);
        for &member in members {
            if let Some(word) = words.get_mut((member as usize / 64).wrapping_sub(first_word)) {
                *word |= 1 << (member % 64);
            }
        }
        Some(BitmapRow { first_word, words, list_range })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{build_graph, create_job};

    #[test]
    fn allocates_row_for_every_hub() {
        let spokes = (0..3).flat_map(|hub| (3..5000).map(move |leaf| (hub, leaf)));
        let graph = build_graph(5000, &Vec::from_iter(spokes), true, &create_job(1));
        let classes = graph.read_degree_classes().unwrap();
        let rows = BitmapRowCache::new(5000, BitmapCachePlan::new(&graph, &classes, u64::MAX));
        let map = graph.map().unwrap();
        assert!(
            (0..3).all(|hub| rows.get_or_build_row(hub, map.successors(hub).unwrap(), 5).is_some())
        );
    }
}
