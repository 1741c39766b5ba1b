//! In-memory passes over keys: a counting sort, a merge of sorted segments, and an order check.

use super::KeyBins;

/// Segments are merged only if their mean length is at least about this.
const MIN_SEGMENT_LEN: usize = 1024;
const MAX_SEGMENTS: usize = 128;
/// A merge aborts once it has split each segment this many times, on average.
const MAX_SPLITS_PER_SEGMENT: usize = 4;

/// Sorts `keys` by bin with a stable counting sort. `out` receives `map_key` of each key, which is
/// called in the order of `keys`. `starts` receives each bin's start offset, followed by the total
/// length.
#[inline(always)]
pub(in crate::convert) fn distribute_keys<T>(
    keys: &[u64],
    bins: KeyBins,
    mut map_key: impl FnMut(u64) -> T,
    out: &mut [T],
    starts: &mut Vec<u32>,
) {
    starts.clear();
    starts.resize(bins.count + 1, 0);
    let cursors = &mut starts[1..];
    // Consecutive keys often share a bin, and counting them consecutively would stall on each
    // store.
    let (front, back) = keys.split_at(keys.len() / 2);
    for (&first, &second) in front.iter().zip(back) {
        cursors[bins.get_bin_index(first)] += 1;
        cursors[bins.get_bin_index(second)] += 1;
    }
    back[front.len()..].iter().for_each(|&key| cursors[bins.get_bin_index(key)] += 1);
    cursors.iter_mut().fold(0, |start, cursor| start + std::mem::replace(cursor, start));
    for &key in keys {
        let cursor = &mut cursors[bins.get_bin_index(key)];
        let index = *cursor;
        *cursor = index + 1;
        out[index as usize] = map_key(key);
    }
}

/// Returns the length of the longest prefix of `keys` in which all adjacent pairs satisfy
/// `is_ordered`.
#[inline(always)]
pub(super) fn measure_ordered_prefix(keys: &[u64], is_ordered: impl Fn(u64, u64) -> bool) -> usize {
    const BLOCK_LEN: usize = 64;
    let mut len = keys.len().min(1);
    // An entire block is checked without an early exit, so that the check is vectorised.
    while let Some(block) = keys[len.saturating_sub(1)..].first_chunk::<{ BLOCK_LEN + 1 }>()
        && (0..BLOCK_LEN).fold(true, |all, index| all & is_ordered(block[index], block[index + 1]))
    {
        len += BLOCK_LEN;
    }
    while len < keys.len() && is_ordered(keys[len - 1], keys[len]) {
        len += 1;
    }
    len
}

/// Sorts `keys` if they consist of a few long ascending segments, as a sorted list does after
/// threads have read interleaved blocks of it. Otherwise returns false early.
#[inline(always)]
pub(super) fn try_merge_segments(keys: &mut Vec<u64>, scratch: &mut Vec<u64>) -> bool {
    let max_segments = (keys.len() / MIN_SEGMENT_LEN).min(MAX_SEGMENTS) + 2;
    let mut segments = Vec::new();
    let mut remaining = &keys[..];
    while !remaining.is_empty() {
        if segments.len() == max_segments {
            return false;
        }
        segments.extend(remaining.split_off(..measure_ordered_prefix(remaining, |a, b| a <= b)));
    }
    if segments.len() < 2 {
        return true;
    }
    scratch.clear();
    for _ in 0..MAX_SPLITS_PER_SEGMENT * max_segments {
        segments.sort_by_key(|segment| segment[0]);
        let limit = segments.get(1).map_or(u64::MAX, |next| next[0]);
        let (below, remaining) =
            segments[0].split_at(segments[0].partition_point(|&key| key <= limit));
        scratch.extend_from_slice(below);
        segments[0] = remaining;
        segments.retain(|segment| !segment.is_empty());
        if segments.is_empty() {
            std::mem::swap(keys, scratch);
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(64))]
        #[test]
        fn merges_shuffled_blocks_or_leaves_keys_unchanged(
            order in Just(Vec::from_iter(0..12_u64)).prop_shuffle(),
            overlap in prop_oneof![Just(0_u64), 1..3000_u64],
        ) {
            let block = |index: &u64| (1500 * index..1500 * (index + 1) + overlap).map(|key| key / 2);
            let input = Vec::from_iter(order.iter().flat_map(block));
            let mut sorted = input.clone();
            sorted.sort_unstable();
            let mut keys = input.clone();
            let merged = try_merge_segments(&mut keys, &mut Vec::new());
            prop_assert!(merged || overlap > 0);
            prop_assert_eq!(keys, if merged { sorted } else { input });
        }

        #[test]
        fn finds_first_descent_at_any_index(before in 0..200_u64, after in 0..200_u64) {
            let keys = Vec::from_iter((1..=before).chain(0..after));
            let expected = if before == 0 { after } else { before };
            prop_assert_eq!(measure_ordered_prefix(&keys, |a, b| a <= b) as u64, expected);
        }
    }
}
