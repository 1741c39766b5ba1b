//! Mapping a graph within a job's memory cap.

use super::mapping::{MapReservation, Mapped};
use super::resident_pages::{REGION_BYTES, ResidentLimit};
use crate::error::Result;
use crate::graph::file::Graph;
use crate::runtime::{Job, Reservation};

/// With fewer regions resident, nearly every read would release them all.
const MIN_RESIDENT_REGIONS: u64 = 8;

impl Graph {
    /// Returns the minimum that [`Graph::map_within_cap`] reserves from `job` for the pages.
    pub(crate) fn compute_min_mapped_bytes(&self, job: &Job) -> u64 {
        let file_bytes = self.header.get_file_bytes();
        (MIN_RESIDENT_REGIONS * REGION_BYTES + self.compute_untracked_bytes())
            .min(file_bytes)
            .max(job.compute_map_excess_bytes(file_bytes))
    }

    /// A thread may still be reading two lists when all pages are released. Their pages become
    /// resident again without being tracked.
    fn compute_untracked_bytes(&self) -> u64 {
        2 * REGION_BYTES + 8 * self.get_max_total_degree()
    }

    /// Maps the file, and reserves memory from `job` for its pages and `worker_bytes` per worker
    /// (see [`Mapped::get_max_workers`]). It may use all free memory, so reserve everything else
    /// first.
    pub(crate) fn map_within_cap(
        &self,
        worker_bytes: u64,
        operation: &str,
        job: &Job,
    ) -> Result<Mapped<'_>> {
        let file_bytes = self.header.get_file_bytes();
        let min_bytes = self.compute_min_mapped_bytes(job);
        job.check_available_memory(min_bytes + worker_bytes, operation)?;
        // One worker's memory is reserved first, so that the pages cannot use it.
        let first_worker = job.reserve_memory(worker_bytes, operation)?;
        let pages = job.reserve_memory_up_to(min_bytes, file_bytes, operation)?;
        drop(first_worker);
        let workers = job.reserve_workers(worker_bytes, operation)?;
        let mut mapped = self.map()?;
        if pages.get_reserved_bytes() < file_bytes {
            let tracked_bytes =
                pages.get_reserved_bytes().saturating_sub(self.compute_untracked_bytes());
            mapped.resident_limit = Some(ResidentLimit::new(mapped.as_mmap(), tracked_bytes));
        }
        mapped.reservation = Some(MapReservation { _pages: pages, workers });
        Ok(mapped)
    }

    /// Reserves `bytes` for an operation that will then call [`Graph::map_within_cap`] with
    /// `worker_bytes`, so that a memory error suggests a cap that covers both.
    pub(crate) fn reserve_before_mapping(
        &self,
        bytes: u64,
        worker_bytes: u64,
        operation: &str,
        job: &Job,
    ) -> Result<Reservation> {
        job.check_available_memory(
            bytes + worker_bytes + self.compute_min_mapped_bytes(job),
            operation,
        )?;
        job.reserve_memory(bytes, operation)
    }
}
