//! Mutual degrees: for each node, the neighbours that are in both its lists.

use std::hint::select_unpredictable;

use super::lists::{GROUP_NODES, ListCursor, PaddedList, WrittenLists};
use crate::error::Result;
use crate::runtime::Job;
use crate::util::simd::CpuFeatures;
use crate::util::simd_masks::BLOCK_LEN;

pub(super) fn count_mutual_degrees(
    out_lists: &WrittenLists<'_>,
    in_lists: &WrittenLists<'_>,
    worker_count: usize,
    job: &Job,
) -> Result<Vec<u32>> {
    let mut mutual = vec![0; out_lists.degrees.len()];
    job.start_stage("Counting mutual arcs", mutual.len() as u64);
    let groups = mutual.chunks_mut(GROUP_NODES).enumerate();
    let count_group = |buffers: &mut [Vec<u64>; 2], (group, mutual): (usize, &mut [u32])| {
        job.advance_progress(mutual.len() as u64);
        let [out_buffer, in_buffer] = buffers;
        let mut cursors = [
            out_lists.create_group_cursor(group, out_buffer),
            in_lists.create_group_cursor(group, in_buffer),
        ];
        let cpu_features = job.get_cpu_features();
        cpu_features.run_vectorized(
            #[inline(always)]
            move || {
                for (node, mutual) in (group * GROUP_NODES..).zip(mutual) {
                    let lens = [out_lists.degrees[node] as usize, in_lists.degrees[node] as usize];
                    *mutual = intersect_next_lists(&mut cursors, lens, cpu_features)?;
                }
                Ok(())
            },
        )
    };
    job.for_each_parallel(worker_count, groups, Default::default, count_group)?;
    Ok(mutual)
}

/// Advances both cursors past their next lists, and returns the size of those lists' intersection.
#[inline(always)]
fn intersect_next_lists(
    [first, second]: &mut [ListCursor<'_>; 2],
    [mut first_remaining, mut second_remaining]: [usize; 2],
    cpu_features: CpuFeatures,
) -> Result<u32> {
    let mut common = 0;
    while first_remaining > 0 && second_remaining > 0 {
        let step = intersect_blocks(
            first.peek_entries(first_remaining)?,
            second.peek_entries(second_remaining)?,
            cpu_features,
        );
        common += step.common;
        first.advance_by(step.first_consumed);
        second.advance_by(step.second_consumed);
        first_remaining -= step.first_consumed;
        second_remaining -= step.second_consumed;
    }
    first.advance_by(first_remaining);
    second.advance_by(second_remaining);
    Ok(common)
}

struct IntersectionStep {
    common: u32,
    /// How many entries of each list can have no further match.
    first_consumed: usize,
    second_consumed: usize,
}

/// Compares a block of each list all against all, and moves on in the list whose block ends lower,
/// until one list ends. That takes far fewer steps than a merge, and each is a few vector operations.
#[inline(always)]
fn intersect_blocks(
    first: PaddedList<'_>,
    second: PaddedList<'_>,
    cpu_features: CpuFeatures,
) -> IntersectionStep {
    let mut common = 0;
    let mut i = 0;
    let mut j = 0;
    while i < first.len && j < second.len {
        let first_block = first.get_block(i);
        let second_block = second.get_block(j);
        let first_len = (first.len - i).min(BLOCK_LEN);
        let second_len = (second.len - j).min(BLOCK_LEN);
        let match_mask = cpu_features.mask_matches(first_block, second_block, second_len);
        common += (match_mask % (1 << first_len)).count_ones();
        let first_max = first_block[(first_len - 1) % BLOCK_LEN];
        let second_max = second_block[(second_len - 1) % BLOCK_LEN];
        i += select_unpredictable(first_max <= second_max, first_len, 0);
        j += select_unpredictable(second_max <= first_max, second_len, 0);
    }
    IntersectionStep { common, first_consumed: i, second_consumed: j }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(512))]
        /// The lists come in parts, as a long one does from the file, with any entries after them.
        #[test]
        fn counts_intersection_of_split_lists(
            sets in prop::array::uniform2(prop::collection::btree_set(0..70_u32, 0..50)),
            padding in prop::array::uniform8(0..70_u32),
            part_len in 1..60_usize,
        ) {
            let lists = sets.each_ref().map(|set| Vec::from_iter(set.iter().copied().chain(padding)));
            let mut consumed = [0; 2];
            let mut common = 0;
            while consumed[0] < sets[0].len() && consumed[1] < sets[1].len() {
                let [first, second] = [0, 1].map(|side| PaddedList {
                    entries: &lists[side][consumed[side]..],
                    len: (sets[side].len() - consumed[side]).min(part_len - consumed[side] % part_len),
                });
                let step = intersect_blocks(first, second, CpuFeatures::detect_features());
                common += step.common as usize;
                consumed = [consumed[0] + step.first_consumed, consumed[1] + step.second_consumed];
            }
            prop_assert_eq!(common, sets[0].intersection(&sets[1]).count());
        }
    }
}
