//! Working under `ulimit -v`, which counts every byte that is mapped, resident or not, and under
//! `ulimit -d`, which counts the same apart from mapped files.
//!
//! The address space available at the start of a job is divided as follows: half for the job's
//! data, three eighths for a mapped graph, and the remainder for thread stacks and allocator
//! overhead.

use rustix::process::{Resource, getrlimit};

use crate::error::Error;
use crate::runtime::memory::MIB;
use crate::runtime::{allocator, system_memory};

/// The stacks of the threads that watch signals, show progress and sync files.
const HELPER_STACK_BYTES: u64 = 8 * MIB;
/// glibc reserves 64 MiB for each additional heap. One is allowed per this many bytes of the limit.
const LIMIT_PER_HEAP: u64 = 2048 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LimitKind {
    /// `ulimit -v`
    AllMappings,
    /// `ulimit -d`
    DataSegment,
}

impl LimitKind {
    const ALL: [Self; 2] = [Self::AllMappings, Self::DataSegment];

    fn get_limit(self) -> Option<u64> {
        let resource = match self {
            Self::AllMappings => Resource::As,
            Self::DataSegment => Resource::Data,
        };
        getrlimit(resource).current
    }

    fn get_used_bytes(self) -> Option<u64> {
        system_memory::read_process_status_bytes(match self {
            Self::AllMappings => "VmSize",
            Self::DataSegment => "VmData",
        })
    }
}

/// A limit on address space, and how much of it was in use when the job started.
#[derive(Clone, Copy, Debug)]
pub(in crate::runtime) struct AddressSpaceLimit {
    kind: LimitKind,
    limit: u64,
    used_bytes: u64,
}

impl AddressSpaceLimit {
    /// The limits that are set.
    pub fn from_current_process() -> Vec<Self> {
        let read_limit = |kind: LimitKind| {
            let limit = kind.get_limit()?;
            Some(Self {
                kind,
                limit,
                used_bytes: kind.get_used_bytes().unwrap_or(0) + HELPER_STACK_BYTES,
            })
        };
        LimitKind::ALL.into_iter().filter_map(read_limit).collect()
    }

    fn get_available_bytes(self) -> u64 {
        self.limit.saturating_sub(self.used_bytes)
    }

    /// The largest memory cap that the limit allows.
    pub fn get_max_cap(self) -> u64 {
        self.get_available_bytes() / 2
    }

    /// Returns the size of the largest map that fits in addition to the maximum cap.
    pub fn get_max_map_bytes(self) -> u64 {
        if self.kind == LimitKind::AllMappings {
            self.get_available_bytes() / 8 * 3
        } else {
            u64::MAX
        }
    }

    /// The refusal of `work`, which names a limit that allows `cap`. That has a margin, as what is
    /// in use differs a little between runs.
    pub fn create_limit_error(self, cap: u64, work: String) -> Error {
        let needed = cap.saturating_mul(2).saturating_add(self.used_bytes + 2 * MIB);
        match self.kind {
            LimitKind::AllMappings => Error::AddressSpace { work, limit: self.limit, needed },
            LimitKind::DataSegment => Error::DataSegment { work, limit: self.limit, needed },
        }
    }
}

/// Limits the number of allocator heaps if address space is limited. Call it before any thread
/// starts.
pub(crate) fn share_heaps_if_limited() {
    if let Some(limit) = LimitKind::ALL.into_iter().filter_map(LimitKind::get_limit).min() {
        allocator::limit_heaps(1 + limit / LIMIT_PER_HEAP);
        allocator::release_freed_memory_promptly();
    }
}
