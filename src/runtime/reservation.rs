//! Reservations: portions of a job's memory cap that are unavailable until they are dropped.
//!
//! Code reserves before it allocates, and stores the [`Reservation`] with the data. Fixed
//! requirements are reserved first, with [`Job::reserve_memory`]; flexible ones last, with
//! [`Job::reserve_memory_up_to`] or [`Job::reserve_workers`]. A memory error suggests a cap that
//! covers the request and all current reservations.

use super::job::Job;
use super::memory_account::Reservation;
use crate::error::{Error, Result};

/// A worker count, and the memory reserved for those workers.
#[derive(Debug)]
#[must_use = "the threads' memory is released as soon as this is dropped"]
pub(crate) struct WorkerReservation {
    worker_count: usize,
    _memory: Reservation,
}

impl WorkerReservation {
    /// Returns the number of workers, which is at least 1.
    pub fn get_worker_count(&self) -> usize {
        self.worker_count
    }
}

impl Job {
    /// Reserves `bytes`, or returns a memory error that names `operation` and a sufficient cap.
    pub(crate) fn reserve_memory(&self, bytes: u64, operation: &str) -> Result<Reservation> {
        self.reserve_memory_up_to(bytes, bytes, operation)
    }

    /// Reserves up to `requested_bytes`. Returns a memory error if fewer than `min_bytes` are free.
    pub(crate) fn reserve_memory_up_to(
        &self,
        min_bytes: u64,
        requested_bytes: u64,
        operation: &str,
    ) -> Result<Reservation> {
        self.get_memory_account().reserve_up_to(min_bytes, requested_bytes, operation)
    }

    /// Reserves `per_worker_bytes` for as many of the job's threads as fit. Returns a memory error
    /// if none fits.
    pub(crate) fn reserve_workers(
        &self,
        per_worker_bytes: u64,
        operation: &str,
    ) -> Result<WorkerReservation> {
        self.reserve_workers_within(u64::MAX, per_worker_bytes, operation)
    }

    /// Like [`Self::reserve_workers`], but adds threads after the first only up to a total of
    /// `max_bytes`.
    pub(crate) fn reserve_workers_within(
        &self,
        max_bytes: u64,
        per_worker_bytes: u64,
        operation: &str,
    ) -> Result<WorkerReservation> {
        let requested_bytes = per_worker_bytes
            .saturating_mul(self.threads() as u64)
            .min(max_bytes)
            .max(per_worker_bytes);
        let memory = self.reserve_memory_up_to(per_worker_bytes, requested_bytes, operation)?;
        let count = memory
            .get_reserved_bytes()
            .checked_div(per_worker_bytes)
            .map_or(self.threads(), |count| count as usize);
        Ok(WorkerReservation { worker_count: count, _memory: memory })
    }

    /// Returns a memory error if `bytes` cannot be reserved. An operation with several
    /// stages uses a [`MemoryPlan`](super::MemoryPlan) instead.
    pub(crate) fn check_available_memory(&self, bytes: u64, operation: &str) -> Result<()> {
        self.reserve_memory(bytes, operation).map(drop)
    }

    /// Returns the bytes that can still be reserved, for choosing between strategies.
    pub(crate) fn get_free_memory(&self) -> u64 {
        self.get_memory_account().get_free_bytes()
    }

    /// Whether a map of `bytes` fits the limit on address space (`ulimit -v`), however little of
    /// it is resident.
    pub(crate) fn can_map(&self, bytes: u64) -> bool {
        self.compute_map_excess_bytes(bytes) == 0
    }

    /// Returns the bytes by which a map of `bytes` exceeds its address-space allowance. They must
    /// be reserved as if resident.
    pub(crate) fn compute_map_excess_bytes(&self, bytes: u64) -> u64 {
        let limits = self.get_memory_account().get_address_space_limits().iter();
        limits.map(|space| bytes.saturating_sub(space.get_max_map_bytes())).max().unwrap_or(0)
    }

    /// Creates the memory error for `operation`, which requires `bytes` in addition to the current
    /// reservations.
    pub(crate) fn create_memory_error(&self, bytes: u64, operation: &str) -> Error {
        self.get_memory_account().create_error(bytes, operation)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Limits;
    use crate::runtime::memory::MIB;

    fn create_job(cap: u64) -> Job {
        Job::new(&Limits { threads: Some(2), memory: Some(cap), ..Limits::default() }).unwrap()
    }

    #[test]
    fn reserves_memory_until_drop() {
        let job = create_job(64 * MIB);
        let initial_free_bytes = job.get_free_memory();
        let mut first = job.reserve_memory(30 * MIB, "the first").unwrap();
        assert!(job.clone().reserve_memory(30 * MIB, "the second").is_err());
        assert!(first.grow_by(30 * MIB, "more").is_err());
        assert_eq!(job.get_free_memory(), initial_free_bytes - 30 * MIB);
        first.shrink_to(10 * MIB);
        assert_eq!(job.get_free_memory(), initial_free_bytes - 10 * MIB);
        drop(first);
        assert_eq!(job.get_free_memory(), initial_free_bytes);
    }

    #[test]
    fn limits_worker_count_to_free_memory() {
        let job = create_job(64 * MIB);
        let count_workers = |per_worker_bytes| {
            job.reserve_workers(per_worker_bytes, "work")
                .map(|workers| workers.get_worker_count())
                .ok()
        };
        let counts = [0, 20 * MIB, 40 * MIB, 60 * MIB].map(count_workers);
        assert_eq!(counts, [Some(2), Some(2), Some(1), None]);
    }

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(64))]

        #[test]
        fn suggests_sufficient_cap_in_memory_error(
            sizes in prop::array::uniform4(0..40 * MIB),
            cap in MIB..100 * MIB,
        ) {
            let [fixed, min_bytes, requested_bytes, last] = sizes;
            let attempt = |cap| {
                let job = create_job(cap);
                let _fixed = job.reserve_memory(fixed, "1")?;
                let _flexible = job.reserve_memory_up_to(min_bytes, requested_bytes, "2")?;
                job.check_available_memory(last, "3")
            };
            if let Err(Error::Memory { work: operation, needed: required_bytes, .. }) = attempt(cap) {
                prop_assert!(required_bytes > cap);
                if let Err(Error::Memory { work: next_operation, .. }) = attempt(required_bytes) {
                    prop_assert!(next_operation > operation);
                }
            }
        }
    }
}
