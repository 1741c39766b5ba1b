//! Held-out modularity beyond degrees and link order: hidden links against swapped ones.
//!
//! Two hidden links a–b and c–d whose endpoints have the same degree classes form a pair, whatever
//! their directions. The score is how much more often they are inside a community than a–d and c–b.

use std::sync::Mutex;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::held_out::HeldOut;
use super::holdout_split::{HoldoutSplit, LinkSelection};
use super::links::FileLinks;
use super::passes::for_each_row;
use super::rows::NodeRow;
use super::workspace::OPERATION_NAME;
use crate::error::Result;
use crate::link_prediction::get_degree_class;
use crate::runtime::Job;

/// About this many hidden links are sampled, which gives a standard error under 0.006.
const SAMPLE_SIZE: u64 = 1 << 15;
/// The score must exceed 0 by this many standard errors.
const MIN_Z_SCORE: f64 = 3.1;
/// It must also reach one of these fractions, of the held-out and of the fitted modularity. Degrees
/// are a noisy measure of a node's age, so a part of the effect of time order remains.
const MIN_HELD_OUT_FRACTION: f64 = 0.7;
const MIN_FITTED_FRACTION: f64 = 0.25;

/// A hidden link, from its endpoint of lower degree class. Sorting groups links by stratum.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SampledLink {
    degree_classes: [u8; 2],
    hash: u32,
    labels: [u32; 2],
}

/// Whether the `held_out` modularity of the trial's `labels` persists within degree strata.
pub(super) fn persists_within_strata(
    links: &FileLinks<'_>,
    split: HoldoutSplit,
    labels: &[u32],
    held_out: HeldOut,
    job: &Job,
) -> Result<bool> {
    let _memory =
        job.reserve_memory(2 * SAMPLE_SIZE * size_of::<SampledLink>() as u64, OPERATION_NAME)?;
    let mut sample = sample_links(links, split, labels, held_out.links, job)?;
    sample.sort_unstable();
    let (mut pair_count, mut sum, mut squared_sum) = (0.0, 0.0, 0.0);
    for stratum in sample.chunk_by(|left, right| left.degree_classes == right.degree_classes) {
        for [first, second] in stratum.as_chunks().0 {
            let ([a, b], [c, d]) = (first.labels, second.labels);
            let score = f64::from(
                i8::from(a == b) + i8::from(c == d) - i8::from(a == d) - i8::from(c == b),
            ) / 2.0;
            pair_count += 1.0;
            sum += score;
            squared_sum += score * score;
        }
    }
    let min_score = (MIN_HELD_OUT_FRACTION * held_out.modularity)
        .min(MIN_FITTED_FRACTION * held_out.visible_modularity);
    Ok(sum > MIN_Z_SCORE * f64::sqrt(squared_sum) && sum >= min_score * pair_count)
}

fn sample_links(
    links: &FileLinks<'_>,
    split: HoldoutSplit,
    labels: &[u32],
    hidden_link_count: u64,
    job: &Job,
) -> Result<Vec<SampledLink>> {
    let mut degree_classes = Vec::with_capacity(labels.len());
    links.for_each_degree(job, |_, degree| degree_classes.push(get_degree_class(degree)))?;
    let max_hash = (u64::MAX / hidden_link_count.max(1)).saturating_mul(SAMPLE_SIZE);
    let sample = Mutex::new(Vec::new());
    let sample_row = |(): &mut (), row: NodeRow<'_>| {
        let successors = &row.neighbors[..row.volume.outgoing as usize];
        for (index, &neighbor) in row.neighbors.iter().enumerate() {
            // A link is taken at its lower endpoint, and a mutual one only from the successors.
            let is_duplicate =
                index >= successors.len() && successors.binary_search(&neighbor).is_ok();
            let hash = xxh3_64_with_seed(&neighbor.to_le_bytes(), row.node.into());
            if neighbor > row.node && !is_duplicate && hash <= max_hash {
                let mut endpoints = [row.node, neighbor].map(|node| node as usize);
                // Node order can follow time, so the hash orients a link within one class.
                endpoints.rotate_left(hash as usize % 2);
                endpoints.sort_by_key(|&node| degree_classes[node]);
                sample.lock().unwrap().push(SampledLink {
                    degree_classes: endpoints.map(|node| degree_classes[node]),
                    hash: (hash >> 1) as u32,
                    labels: endpoints.map(|node| labels[node]),
                });
            }
        }
        Ok(())
    };
    job.start_stage("Swapping hidden links", labels.len() as u64);
    for_each_row(
        &links.select_links(LinkSelection::Hidden(split)),
        labels,
        0,
        || (),
        sample_row,
        job,
    )?;
    Ok(sample.into_inner().unwrap())
}
