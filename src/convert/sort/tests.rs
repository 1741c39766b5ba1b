//! Property tests of the sorter against a `BTreeMap`.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::prelude::*;

use super::payload::ArcPayload;
use super::{ArcSorter, InputOrder};
use crate::convert::store::ArcPagePool;
use crate::testing::{create_job, create_proptest_config};

/// A sum reveals a payload that is lost, counted twice or attached to another arc.
impl ArcPayload for u32 {
    type Accumulator = u32;

    fn add_to_accumulator(self, sum: &mut u32) {
        *sum = sum.wrapping_add(self);
    }

    fn from_accumulator(sum: u32) -> Self {
        sum
    }
}

/// Returns the distinct arcs and their payloads, as the sorter emits them.
fn sort_arcs<P: ArcPayload>(
    arcs: &[([u32; 2], P)],
    node_count: u32,
    run_len: usize,
    in_memory: bool,
) -> (Vec<[u32; 2]>, Vec<P>) {
    let job = create_job(3);
    let pool = Arc::new(ArcPagePool::default());
    pool.set_limit(if in_memory { 1 << 30 } else { 0 });
    let mut sorter = ArcSorter::<P>::new(&job, &pool, node_count, 600, 1 << 26);
    sorter.run_len = run_len;
    let encode_key = sorter.create_key_encoder();
    let runs = sorter.partition_into_runs(
        arcs.len() as u64,
        arcs.chunks(run_len),
        |batch, _, keys, payloads| {
            for &([source, target], payload) in batch {
                keys.push(encode_key(source.into(), target.into()));
                payloads.push(payload);
            }
            Ok(())
        },
    );
    let mut targets = Vec::new();
    let mut payloads = Vec::new();
    let degrees =
        sorter.emit_sorted_lists(runs.unwrap(), InputOrder::AnyOrder, |neighbors, merged| {
            targets.extend_from_slice(neighbors);
            payloads.extend_from_slice(merged);
            Ok(())
        });
    let repeat_node = |(degree, node): (u32, u32)| std::iter::repeat_n(node, degree as usize);
    let sources = Vec::from_iter(degrees.unwrap().into_iter().zip(0..).flat_map(repeat_node));
    assert_eq!(sources.len(), targets.len());
    (sources.into_iter().zip(targets).map(<[u32; 2]>::from).collect(), payloads)
}

proptest! {
    #![proptest_config(create_proptest_config(96))]
    /// Tiny runs make hubs and duplicates overflow their bins, several levels deep.
    #[test]
    fn sorts_arcs_and_merges_duplicates_for_any_run_length(
        node_count in prop_oneof![1..40_u32, 1000..100_000_u32],
        rows in prop::collection::vec(([0.0..1.0_f64, 0.0..1.0_f64], any::<u32>()), 0..600),
        run_len in 1..80_usize,
        in_memory: bool,
    ) {
        let to_skewed_node = |x: f64| (x.powi(6) * f64::from(node_count)) as u32;
        let mut arcs =
            Vec::from_iter(rows.iter().map(|&(arc, payload)| (arc.map(to_skewed_node), payload)));
        let mut sums = BTreeMap::<_, u32>::new();
        for &(arc, payload) in &arcs {
            sums.entry(arc).and_modify(|sum| *sum = sum.wrapping_add(payload)).or_insert(payload);
        }
        let expected: (Vec<_>, Vec<_>) = sums.into_iter().unzip();

        let unit_arcs = Vec::from_iter(arcs.iter().map(|&(arc, _)| (arc, ())));
        prop_assert_eq!(&sort_arcs(&unit_arcs, node_count, run_len, in_memory).0, &expected.0);
        prop_assert_eq!(&sort_arcs(&arcs, node_count, run_len, in_memory), &expected);
        arcs.reverse();
        prop_assert_eq!(&sort_arcs(&arcs, node_count, 7 * run_len, !in_memory), &expected);
    }
}
