//! Merges the parts of a sharded run.

use std::path::Path;

use super::part::{SecondGraphResult, ShardComparison};
use super::totals::GraphRunResult;
use super::{Finding, Part};
use crate::error::{Error, Result};
use crate::message::{Message, Setting, message};
use crate::runtime::{Job, MemoryPlan, Resources};

const MAX_LISTED_MISSING_SHARDS: usize = 12;

/// Merges the parts of a run, in any order, into the result of the unsharded run.
///
/// Returns an error if a part is missing, duplicated, corrupt or from another run.
pub fn merge(paths: &[impl AsRef<Path>], job: &Job) -> Result<Finding> {
    merge_parts(paths, MemoryPlan::default(), job)
}

/// Like [`merge`], but a memory error also covers `output_plan`, for writing the result.
pub(crate) fn merge_parts(
    paths: &[impl AsRef<Path>],
    output_plan: MemoryPlan,
    job: &Job,
) -> Result<Finding> {
    let start_resources = Resources::start_stopwatch();
    let mut paths = paths.iter().map(AsRef::as_ref);
    let first_path = paths.next().ok_or_else(|| Error::new_usage("there are no parts to merge"))?;
    let mut reservation = None;
    let mut merged = Part::read_from_file(first_path, &mut reservation, output_plan, job)?;
    let shard_count = merged.shard.count;
    let mut shard_paths = vec![None; shard_count as usize];
    shard_paths[merged.shard.index as usize] = Some(first_path);
    for path in paths {
        job.check_cancelled()?;
        let create_input_error = |error_message: Message| {
            Error::new_input(&path.display().to_string(), None, error_message)
        };
        let mut part = Part::read_from_file(path, &mut reservation, output_plan, job)?;
        if let Some(mismatch) = merged.find_mismatch(&part) {
            let prefix = format!("unlike {}, it is from ", first_path.display());
            return Err(create_input_error(message![prefix, mismatch]));
        }
        let index = part.shard.index;
        if let Some(duplicate_path) = shard_paths[index as usize].replace(path) {
            let duplicate_path = duplicate_path.display();
            let error_message = format!(
                "shard {index}/{shard_count} is repeated: {duplicate_path} is the same shard"
            );
            return Err(create_input_error(error_message.into()));
        }
        // The graphs' names come from shard 0, since the jobs may have used different paths.
        if index == 0 {
            std::mem::swap(&mut merged, &mut part);
        }
        merged.merge_part(&part);
    }
    check_shards_complete(&shard_paths)?;
    merged.first.resources = start_resources.measure_resources(job);
    merged.into_finding()
}

fn check_shards_complete(shard_paths: &[Option<&Path>]) -> Result<()> {
    let shard_count = shard_paths.len();
    let mut missing = (0..shard_count).filter(|&index| shard_paths[index].is_none());
    let listed_indices = missing.by_ref().take(MAX_LISTED_MISSING_SHARDS);
    let mut shard_labels =
        Vec::from_iter(listed_indices.map(|index| format!("{index}/{shard_count}")));
    if shard_labels.is_empty() {
        return Ok(());
    }
    if missing.next().is_some() {
        shard_labels.push("...".into());
    }
    Err(Error::new_unsupported(format!(
        "the parts are incomplete; missing: shard {}",
        shard_labels.join(", ")
    )))
}

impl Part {
    /// Describes the first mismatch that shows `other` to be from another run, if there is one.
    fn find_mismatch(&self, other: &Self) -> Option<Message> {
        if other.shard.count != self.shard.count {
            return Some("a run split into another number of shards".into());
        }
        let is_same_comparison = match (&self.second, &other.second) {
            (None, None) => true,
            (Some(left), Some(right)) => left.is_same_target(right),
            _ => false,
        };
        self.first.find_mismatch(&other.first).or_else(|| {
            (!is_same_comparison).then(|| {
                message!["a run with another ", Setting::AGAINST, " or ", Setting::MIN_CHANGE]
            })
        })
    }

    /// Adds another part of the same run.
    fn merge_part(&mut self, other: &Self) {
        self.first.totals += &other.first.totals;
        if let Some(ShardComparison { graph: SecondGraphResult::Measured(left), .. }) =
            &mut self.second
            && let Some(right) = other.get_second_graph_sums()
        {
            left.totals += &right.totals;
        }
        match (&mut self.node_sketch, &other.node_sketch) {
            (Some(left), Some(right)) => left.merge_sketch(right),
            _ => self.node_sketch = None,
        }
    }
}

impl ShardComparison {
    fn is_same_target(&self, other: &Self) -> bool {
        let is_same_graph = match (&self.graph, &other.graph) {
            (SecondGraphResult::Measured(left), SecondGraphResult::Measured(right)) => {
                left.find_mismatch(right).is_none()
            }
            (SecondGraphResult::Earlier(left), SecondGraphResult::Earlier(right)) => {
                left.graph == right.graph && left.settings == right.settings
            }
            _ => false,
        };
        is_same_graph && self.min_change == other.min_change
    }
}

impl GraphRunResult {
    /// Describes the first mismatch in graph or settings between `self` and `other`, if there is
    /// one.
    fn find_mismatch(&self, other: &Self) -> Option<Message> {
        let left = &self.settings;
        let right = &other.settings;
        let describe_mismatch = |setting| message!["a run with another ", setting];
        let checks = [
            (
                self.graph.fingerprint == other.graph.fingerprint,
                "another graph, or another version of it".into(),
            ),
            (left.seed == right.seed, describe_mismatch(Setting::SEED)),
            (left.reps == right.reps, describe_mismatch(Setting::REPS)),
            (left.neighbors == right.neighbors, describe_mismatch(Setting::NEIGHBORS)),
            (left.alpha == right.alpha, describe_mismatch(Setting::ALPHA)),
            (left.pairs == right.pairs, describe_mismatch(Setting::PAIRS)),
            (left == right, "a run with another sample size".into()),
        ];
        checks.into_iter().find_map(|(is_equal, mismatch)| (!is_equal).then_some(mismatch))
    }
}
