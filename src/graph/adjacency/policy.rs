//! The choice between mapping and streaming, and the resident memory of a map.

use super::list::{IN_SECTIONS, OUT_SECTIONS};
use crate::error::Result;
use crate::graph::file::Graph;
use crate::graph::format::layout::Section;
use crate::graph::mmap::mapping::Mapped;
use crate::graph::mmap::resident_pages::REGION_BYTES;
use crate::runtime::Job;
use crate::runtime::memory::MIB;

/// A range of a section can have a partly used region at each end, and there are four sections.
pub(in crate::graph) const BOUNDARY_BYTES: u64 = 2 * 4 * REGION_BYTES;

/// The part of a map that stays resident. `max_list_entries` is the total length of the longest
/// lists that the job's threads can read concurrently.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Residency {
    WholeFile,
    /// For random access to the out-lists. Readers release the in-lists, which are nearly half of
    /// the file, after reading them.
    OutLists {
        max_list_entries: u64,
    },
    /// For a sequential scan. Readers release every section after reading it.
    CurrentLists {
        max_list_entries: u64,
    },
    /// For random access to one range of nodes at a time. The caller releases the pages.
    Partition,
}

impl Residency {
    /// Returns the maximum resident bytes of a map that the threads of `job` read.
    pub fn compute_bytes(self, graph: &Graph, job: &Job) -> u64 {
        let file_bytes = graph.header.get_file_bytes();
        let worker_count = job.threads() as u64;
        match self {
            Self::WholeFile => file_bytes,
            Self::OutLists { max_list_entries } => {
                let in_bytes: u64 =
                    IN_SECTIONS.iter().map(|&section| graph.header.get_extent(section).bytes).sum();
                // Each worker has boundary regions of the two in-sections, as have their ends.
                let unreleased_bytes =
                    BOUNDARY_BYTES / 2 * (worker_count + 1) + compute_list_bytes(max_list_entries);
                file_bytes - in_bytes.saturating_sub(unreleased_bytes)
            }
            Self::CurrentLists { max_list_entries } => {
                worker_count * BOUNDARY_BYTES + compute_list_bytes(max_list_entries)
            }
            Self::Partition => {
                // A third of the file is less than a run's density computation uses, so a
                // partition does not raise the run's peak.
                const MIN_PARTITION_BYTES: u64 = 32 * MIB;
                let partition_bytes = (file_bytes / 3).max(MIN_PARTITION_BYTES)
                    + compute_list_bytes(graph.get_max_total_degree());
                (partition_bytes + BOUNDARY_BYTES).min(file_bytes)
            }
        }
    }

    /// Whether a reader releases the pages of `section` after reading them.
    pub(super) fn should_release_section(self, section: Section) -> bool {
        match self {
            Self::WholeFile | Self::Partition => false,
            Self::OutLists { .. } => IN_SECTIONS.contains(&section),
            Self::CurrentLists { .. } => true,
        }
    }
}

/// Returns the memory of `entry_count` list entries, whether they are mapped or buffered.
pub(crate) fn compute_list_bytes(entry_count: u64) -> u64 {
    size_of::<u32>() as u64 * entry_count
}

/// An operation's parameters for the choice between mapping and streaming.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MappingPolicy {
    pub residency: Residency,
    /// The memory that the operation requires in addition to the map's resident pages.
    pub keep_free_bytes: u64,
}

impl MappingPolicy {
    /// Whether the operation fits the free memory of `job` if it reads a map.
    pub fn should_map(self, graph: &Graph, job: &Job) -> bool {
        self.residency.compute_bytes(graph, job) + self.keep_free_bytes <= job.get_free_memory()
    }
}

impl Graph {
    /// Maps the file, unless that would exceed the limit on address space.
    pub(crate) fn try_map(&self, job: &Job) -> Result<Option<Mapped<'_>>> {
        job.can_map(self.header.get_file_bytes()).then(|| self.map()).transpose()
    }

    /// Whether `read_count` random reads access so many blocks that verifying all of them in file
    /// order is faster than verifying each on first use.
    pub(crate) fn should_preload(&self, read_count: f64) -> bool {
        read_count > self.header.count_blocks() as f64 / 4.0
    }
}

impl Mapped<'_> {
    /// Reads and verifies the out-lists and node records, which stay resident.
    pub(crate) fn preload_out_lists(&self, job: &Job) -> Result<()> {
        self.preload_sections(&OUT_SECTIONS, job, drop)
    }

    /// Reads and verifies the in-lists, and leaves them only in the page cache.
    pub(crate) fn preload_in_lists(&self, job: &Job) -> Result<()> {
        self.preload_sections(&IN_SECTIONS, job, |bytes| self.release_regions(bytes))
    }

    /// Reads and verifies all lists. They stay resident only with [`Residency::WholeFile`].
    pub(crate) fn preload_all_lists(&self, residency: Residency, job: &Job) -> Result<()> {
        self.preload_sections([OUT_SECTIONS, IN_SECTIONS].as_flattened(), job, |bytes| {
            if !matches!(residency, Residency::WholeFile) {
                self.release_regions(bytes);
            }
        })
    }
}
