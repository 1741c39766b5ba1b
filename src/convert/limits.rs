//! The limits that the memory plan and the stages share.

use crate::runtime::Job;
use crate::runtime::memory::MIB;

/// The working memory, which with the process itself is 256 MiB. More would not be faster.
pub(super) const WORKING_BYTES: u64 = 244 * MIB;

/// Returns how many of the job's threads fit in `available_bytes` at `per_thread_bytes` each; at
/// least 1.
pub(super) fn count_threads_within(
    available_bytes: u64,
    per_thread_bytes: u64,
    job: &Job,
) -> usize {
    (available_bytes / per_thread_bytes.max(1)).clamp(1, job.threads() as u64) as usize
}
