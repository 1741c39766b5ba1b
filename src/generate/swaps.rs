//! Swaps the endpoints of pairs of arcs, which preserves every degree.
//!
//! Swapping the targets of two arcs changes only their sources' lists. So each round partitions the
//! sources of a large graph into random groups, whose arcs are swapped among themselves, in cache
//! and in parallel. Alternate rounds partition by target, so that a hub's arcs are not always in
//! one group. Each swap is as likely as its reverse, so the result is unbiased.

use rand::RngExt;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::arc_set::ArcSet;
use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::Job;
use crate::runtime::seeds::{self, Random};
use crate::util::allocation::alloc_zeroed_huge_pages;
use crate::util::simd::prefetch_line;

type ArcEndpoints = [u32; 2];

/// The mean number of arcs in a group. Their set fits a core's own cache.
const GROUP_ARCS: usize = 1 << 14;
/// More groups would make partitioning slow, so those of a huge graph grow instead.
const MAX_GROUPS: usize = 1 << 12;
/// A graph with at most this many arcs is one group.
const MAX_SINGLE_GROUP_ARCS: usize = 16 * GROUP_ARCS;
/// The arcs are partitioned in this many chunks, independently of the thread count.
const CHUNK_COUNT: usize = 128;
/// The prefetch distance, in swaps.
const PREFETCH_DISTANCE: usize = 8;
const CANCEL_CHECK_INTERVAL: u64 = 1 << 16;
pub(super) const OPERATION_NAME: &str = "rewiring, which holds every arc in memory";

/// How the arcs of one graph are shuffled.
pub(super) struct ArcShuffler {
    arc_count: usize,
    is_directed: bool,
    group_count: usize,
    /// A group that exceeds this length, because it contains several hubs, is skipped in that
    /// round.
    max_group_len: usize,
}

impl ArcShuffler {
    /// `arc_count` counts the arcs of `graph`, or its edges if it is undirected.
    pub fn new(graph: &Graph, arc_count: usize) -> Self {
        let group_count = if arc_count <= MAX_SINGLE_GROUP_ARCS {
            1
        } else {
            (arc_count / GROUP_ARCS).min(MAX_GROUPS)
        };
        let max_list_len = graph.header.max_out_degree.max(graph.header.max_in_degree) as usize;
        let max_group_len = (4 * arc_count / group_count + 2 * max_list_len).min(arc_count);
        Self { arc_count, is_directed: graph.is_directed(), group_count, max_group_len }
    }

    /// Returns the minimum memory, excluding the arcs.
    pub fn compute_min_bytes(&self) -> u64 {
        self.compute_partition_bytes() + self.compute_set_bytes()
    }

    fn compute_partition_bytes(&self) -> u64 {
        let offset_bytes = size_of::<usize>() * CHUNK_COUNT * (self.group_count + 2);
        if self.group_count == 1 {
            0
        } else {
            (size_of::<ArcEndpoints>() * self.arc_count + offset_bytes) as u64
        }
    }

    fn compute_set_bytes(&self) -> u64 {
        ArcSet::BYTES_PER_ARC * self.max_group_len as u64
    }

    /// Tries `swaps_per_arc` swaps for each arc.
    pub fn shuffle_arcs(
        &self,
        arcs: &mut [ArcEndpoints],
        swaps_per_arc: u32,
        seed: u64,
        job: &Job,
    ) -> Result<()> {
        let _partition_memory =
            job.reserve_memory(self.compute_partition_bytes(), OPERATION_NAME)?;
        let workers = job.reserve_workers(self.compute_set_bytes(), OPERATION_NAME)?;
        job.start_stage(
            "Swapping arcs",
            u64::from(swaps_per_arc).saturating_mul(arcs.len() as u64),
        );
        if self.group_count == 1 {
            let mut random = seeds::create_random_stream(seed, "swaps", 0);
            return run_swaps(
                arcs,
                &mut ArcSet::default(),
                self.is_directed,
                swaps_per_arc,
                &mut random,
                job,
            );
        }
        // Only half of the edges take part in a round.
        let round_count = u64::from(swaps_per_arc) * if self.is_directed { 1 } else { 2 };
        let mut partitioned = alloc_zeroed_huge_pages(arcs.len());
        for round in 0..round_count {
            let partitioner = ArcPartitioner {
                key: seeds::create_random_stream(seed, "groups", round).random(),
                group_count: self.group_count,
                is_directed: self.is_directed,
                key_endpoint: (round % 2) as usize,
            };
            self.run_round(arcs, &mut partitioned, partitioner, workers.get_worker_count(), job)?;
        }
        Ok(())
    }

    /// Sorts each chunk of `arcs` by group into `partitioned`. Then gathers each group back into
    /// `arcs`, and swaps within it.
    fn run_round(
        &self,
        arcs: &mut [ArcEndpoints],
        partitioned: &mut [ArcEndpoints],
        partitioner: ArcPartitioner,
        worker_count: usize,
        job: &Job,
    ) -> Result<()> {
        let chunk_len = arcs.len().div_ceil(CHUNK_COUNT);
        let mut starts = vec![Vec::new(); arcs.len().div_ceil(chunk_len)];
        let chunks = arcs.chunks(chunk_len).zip(partitioned.chunks_mut(chunk_len)).zip(&mut starts);
        job.for_each_parallel(
            job.threads(),
            chunks,
            || (),
            |(), ((arcs, partitioned), starts)| {
                *starts = partitioner.partition_arcs(arcs, partitioned);
                Ok(())
            },
        )?;

        let partitioned = &*partitioned;
        let group_segments = |group: usize| {
            let chunks = partitioned.chunks(chunk_len).zip(&starts);
            chunks.map(move |(chunk, starts)| &chunk[starts[group]..starts[group + 1]])
        };
        let mut unassigned = arcs;
        let groups = (0..=self.group_count).map(|group| {
            let len = group_segments(group).map(<[ArcEndpoints]>::len).sum();
            (group, unassigned.split_off_mut(..len).unwrap_or_default())
        });
        job.for_each_parallel(worker_count, groups, ArcSet::default, |arc_set, (group, arcs)| {
            let mut remaining = &mut *arcs;
            for segment in group_segments(group) {
                remaining
                    .split_off_mut(..segment.len())
                    .unwrap_or_default()
                    .copy_from_slice(segment);
            }
            if group == partitioner.get_idle_group() || arcs.len() > self.max_group_len {
                return Ok(());
            }
            run_swaps(
                arcs,
                arc_set,
                true,
                1,
                &mut seeds::create_random_stream(partitioner.key, "swaps", group as u64),
                job,
            )
        })
        .map(drop)
    }
}

/// One round's random groups.
#[derive(Clone, Copy)]
struct ArcPartitioner {
    key: u64,
    group_count: usize,
    is_directed: bool,
    /// The endpoint that determines an arc's group: 0 for the source, 1 for the target.
    key_endpoint: usize,
}

impl ArcPartitioner {
    fn get_idle_group(self) -> usize {
        self.group_count
    }

    /// Returns the group of `arc`, and the arc as oriented in that group.
    ///
    /// An undirected graph's nodes get one of two colours. An edge between the colours acts as an arc
    /// from the first to the second, and any other is idle.
    #[inline(always)]
    fn assign_group(self, arc: ArcEndpoints) -> (usize, ArcEndpoints) {
        let hash = |node: u32| xxh3_64_with_seed(&node.to_le_bytes(), self.key);
        let group = |hash: u64| (((hash >> 32) * self.group_count as u64) >> 32) as usize;
        if self.is_directed {
            return (group(hash(arc[self.key_endpoint])), arc);
        }
        let hashes = arc.map(hash);
        let first = (hashes[0] % 2) as usize;
        let is_idle = hashes[0] % 2 == hashes[1] % 2;
        let group =
            std::hint::select_unpredictable(is_idle, self.get_idle_group(), group(hashes[first]));
        (group, [arc[first], arc[1 - first]])
    }

    /// Sorts `arcs` by group into `partitioned`, and returns where each group starts and the last ends.
    fn partition_arcs(self, arcs: &[ArcEndpoints], partitioned: &mut [ArcEndpoints]) -> Vec<usize> {
        let mut starts = vec![0; self.group_count + 2];
        arcs.iter().for_each(|&arc| starts[self.assign_group(arc).0 + 1] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut next = starts.clone();
        for &arc in arcs {
            let (group, arc) = self.assign_group(arc);
            partitioned[next[group]] = arc;
            next[group] += 1;
        }
        starts
    }
}

fn run_swaps(
    arcs: &mut [ArcEndpoints],
    arc_set: &mut ArcSet,
    directed: bool,
    swaps_per_arc: u32,
    random: &mut Random,
    job: &Job,
) -> Result<()> {
    job.get_cpu_features().run_vectorized(
        #[inline(always)]
        || run_swap_loop(arcs, arc_set, directed, swaps_per_arc, random, job),
    )
}

/// For each arc in order, swaps its target with that of a random arc, unless that creates a
/// self-loop or a duplicate.
#[inline(always)]
fn run_swap_loop(
    arcs: &mut [ArcEndpoints],
    arc_set: &mut ArcSet,
    directed: bool,
    swaps_per_arc: u32,
    random: &mut Random,
    job: &Job,
) -> Result<()> {
    arc_set.reset_capacity(arcs.len(), directed);
    let len = arcs.len();
    for index in 0..len {
        arc_set.prefetch_bucket(arcs[(index + PREFETCH_DISTANCE).min(len - 1)]);
        arc_set.insert(arcs[index]);
    }
    let swap_count = u64::from(swaps_per_arc).saturating_mul(len as u64);
    // A three-stage pipeline: draw a swap, prefetch its buckets, then attempt it.
    let mut pending_swaps = [ArcSwap::default(); 2 * PREFETCH_DISTANCE];
    let mut next_index = 0;
    for step in
        0..if swap_count == 0 { 0 } else { swap_count.saturating_add(2 * PREFETCH_DISTANCE as u64) }
    {
        let random_index = random.random_range(0..2 * len as u64) as usize;
        let drawn = ArcSwap {
            first_index: next_index,
            second_index: random_index / 2,
            is_reversed: random_index % 2 == 1 && !directed,
        };
        next_index = if next_index + 1 == len { 0 } else { next_index + 1 };
        prefetch_line(&arcs[drawn.second_index]);
        let swap =
            std::mem::replace(&mut pending_swaps[step as usize % (2 * PREFETCH_DISTANCE)], drawn);
        for arc in pending_swaps[(step as usize + PREFETCH_DISTANCE) % (2 * PREFETCH_DISTANCE)]
            .get_old_and_new_arcs(arcs)
        {
            arc_set.prefetch_bucket(arc);
        }
        let [old_first, old_second, new_first, new_second] = swap.get_old_and_new_arcs(arcs);
        let is_loop = (new_first[0] == new_first[1]) | (new_second[0] == new_second[1]);
        if swap.first_index != swap.second_index
            && !(is_loop | arc_set.contains(new_first) | arc_set.contains(new_second))
        {
            arc_set.remove(old_first);
            arc_set.remove(old_second);
            arc_set.insert(new_first);
            arc_set.insert(new_second);
            (arcs[swap.first_index], arcs[swap.second_index]) = (new_first, new_second);
        }
        if step % CANCEL_CHECK_INTERVAL == CANCEL_CHECK_INTERVAL - 1 {
            job.advance_progress(CANCEL_CHECK_INTERVAL);
            job.check_cancelled()?;
        }
    }
    job.advance_progress(swap_count % CANCEL_CHECK_INTERVAL);
    Ok(())
}

/// Two arcs, by index. If `is_reversed`, the second is an undirected edge whose endpoints are
/// exchanged first.
#[derive(Clone, Copy, Default)]
struct ArcSwap {
    first_index: usize,
    second_index: usize,
    is_reversed: bool,
}

impl ArcSwap {
    #[inline(always)]
    fn get_old_and_new_arcs(self, arcs: &[ArcEndpoints]) -> [ArcEndpoints; 4] {
        let [a, b] = arcs[self.first_index];
        let second = arcs[self.second_index];
        let c = second[usize::from(self.is_reversed)];
        let d = second[usize::from(!self.is_reversed)];
        [[a, b], second, [a, d], [c, b]]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::testing::create_job;

    /// There are 70 graphs in which six nodes have two neighbours each, and 44 in which five have
    /// one arc in and one out.
    #[test]
    fn samples_graphs_uniformly_with_partitioned_swaps() {
        let job = create_job(1);
        for (node_count, is_directed, graph_count) in [(6, false, 70), (5, true, 44)] {
            let shuffler = ArcShuffler {
                arc_count: node_count,
                is_directed,
                group_count: 2,
                max_group_len: node_count,
            };
            let mut counts = std::collections::BTreeMap::<_, f64>::new();
            let mut arcs = Vec::from_iter(
                (0..node_count as u32).map(|node| [node, (node + 1) % node_count as u32]),
            );
            for seed in 0..30 * graph_count {
                shuffler.shuffle_arcs(&mut arcs, 30, seed, &job).unwrap();
                let normalize = |&[a, b]: &ArcEndpoints| {
                    if is_directed { [a, b] } else { [a.min(b), a.max(b)] }
                };
                *counts.entry(BTreeSet::from_iter(arcs.iter().map(normalize))).or_default() += 1.0;
            }
            let chi_square: f64 = counts.values().map(|count| (count - 30.0).powi(2) / 30.0).sum();
            let df = (graph_count - 1) as f64;
            assert_eq!(counts.len() as u64, graph_count);
            assert!(chi_square < df + 4.0 * (2.0 * df).sqrt(), "{chi_square}");
        }
    }
}
