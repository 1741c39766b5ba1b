//! Random access to a graph through a memory map. A block is checked when it is first used.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use bytemuck::Pod;
use memmap2::{Advice, Mmap};

use super::resident_pages::{ResidentLimit, align_to_regions, release_byte_range};
use super::sigbus::FaultGuard;
use crate::error::{Error, Result};
use crate::graph::file::Graph;
use crate::graph::format::layout::{BLOCK_BYTES, Section};
use crate::runtime::{Job, Reservation, WorkerReservation};

/// A mapped graph: a neighbour list is a slice of the file.
///
/// The pages that it accesses count as resident until it is dropped, although they are page cache
/// that the system may reclaim.
#[derive(Debug)]
pub struct Mapped<'g> {
    graph: &'g Graph,
    /// Before the map, so that it is dropped first.
    _fault_guard: FaultGuard<'g>,
    map: Mmap,
    verified_blocks: Vec<AtomicBool>,
    /// A bit for each section whose blocks are all checked.
    verified_sections: AtomicU32,
    /// `Some` if the file is larger than the memory reserved for it.
    pub(in crate::graph) resident_limit: Option<ResidentLimit>,
    /// Present if the map was made for a job.
    pub(in crate::graph) reservation: Option<MapReservation>,
}

/// The reservations for a map's pages and for the threads that read it.
#[derive(Debug)]
pub(in crate::graph) struct MapReservation {
    pub _pages: Reservation,
    pub workers: WorkerReservation,
}

impl Graph {
    /// Maps the file, without reading any of it yet.
    ///
    /// The first map installs a SIGBUS handler, so that truncating a mapped file causes errors
    /// instead of terminating the process. Other faults are forwarded to the previous handler.
    pub fn map(&self) -> Result<Mapped<'_>> {
        self.check_unchanged()?;
        let mut options = memmap2::MmapOptions::new();
        options.len(self.header.get_file_bytes() as usize);
        // SAFETY: our writers never change a file in place; they rename a new one over it. If
        // another program does, every index taken from the map is still checked before use.
        let map =
            unsafe { options.map(&self.file) }.map_err(|error| self.create_read_error(error))?;
        // Advice is only a hint, here and below.
        let _ = map.advise(Advice::Random);
        let verified_blocks = bytemuck::zeroed_vec(self.header.count_blocks() as usize);
        Ok(Mapped {
            graph: self,
            _fault_guard: FaultGuard::new(&map, &self.map_failed),
            map,
            verified_blocks,
            verified_sections: AtomicU32::new(0),
            resident_limit: None,
            reservation: None,
        })
    }
}

impl<'g> Mapped<'g> {
    /// The graph that is mapped.
    pub fn graph(&self) -> &'g Graph {
        self.graph
    }

    /// Returns the maximum number of threads that may use the map concurrently.
    pub(crate) fn get_max_workers(&self) -> usize {
        if self.resident_limit.is_some() {
            // Multiple threads would evict each other's pages.
            return 1;
        }
        self.reservation
            .as_ref()
            .map_or(usize::MAX, |reservation| reservation.workers.get_worker_count())
    }

    /// Returns a usage error if `node`, which the caller supplied, is out of range.
    #[inline]
    pub(in crate::graph) fn validate_node_argument(&self, node: u32) -> Result<u32> {
        if node < self.graph.nodes() {
            Ok(node)
        } else {
            Err(Error::new_usage(format!("{} has no node number {node}", self.graph.name())))
        }
    }

    /// Releases all resident pages. They stay in the system's cache.
    pub(crate) fn release_pages(&self) {
        release_byte_range(&self.map, 0..self.map.len());
    }

    /// Releases the pages of the regions that overlap `bytes`.
    pub(in crate::graph) fn release_regions(&self, bytes: Range<usize>) {
        release_byte_range(&self.map, align_to_regions(&self.map, bytes));
    }

    pub(in crate::graph) fn as_mmap(&self) -> &Mmap {
        &self.map
    }

    /// Returns the byte range of `items`, which must be a slice of the map.
    #[inline(always)]
    pub(in crate::graph) fn get_byte_range<T>(&self, items: &[T]) -> Range<usize> {
        let start = items.as_ptr().addr() - self.map.as_ptr().addr();
        start..start + size_of_val(items)
    }

    #[inline(always)]
    fn is_section_verified(&self, section: Section) -> bool {
        self.verified_sections.load(Relaxed) >> section as u32 & 1 == 1
    }

    /// Returns all items of `section` if it has been preloaded, and otherwise an empty slice at its
    /// address.
    pub(in crate::graph) fn get_preloaded_section<T: Pod>(&self, section: Section) -> &[T] {
        let extent = self.graph.header.get_extent(section);
        let len = if self.is_section_verified(section) { extent.bytes } else { 0 };
        bytemuck::cast_slice(&self.map[extent.offset as usize..][..len as usize])
    }

    #[inline(always)]
    pub(in crate::graph) fn get_items<T: Pod>(
        &self,
        section: Section,
        range: Range<u64>,
    ) -> Result<&[T]> {
        let Some(bytes) = self.graph.header.locate_items::<T>(section, &range) else {
            return Err(self.graph.create_section_range_error(section, range, size_of::<T>()));
        };
        if !self.is_section_verified(section) {
            self.verify_on_first_use(&bytes)?;
        }
        Ok(bytemuck::cast_slice(&self.map[bytes.start as usize..bytes.end as usize]))
    }

    #[inline(never)]
    fn verify_on_first_use(&self, bytes: &Range<u64>) -> Result<()> {
        if self.graph.map_failed.load(Relaxed) {
            return self.graph.check_unchanged();
        }
        self.evict_pages_for(bytes);
        let blocks = bytes.start / BLOCK_BYTES..bytes.end.div_ceil(BLOCK_BYTES);
        let unchecked = |&block: &u64| !self.verified_blocks[block as usize].load(Relaxed);
        match blocks.clone().find(unchecked) {
            Some(first) if !bytes.is_empty() => {
                let span = self.get_block_span(&(first..blocks.end));
                // The advice has the system make one large read, instead of one at each page fault.
                let _ = self.map.advise_range(Advice::WillNeed, span.start, span.len());
                self.verify_blocks(first..blocks.end)
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn evict_pages_for(&self, bytes: &Range<u64>) {
        if let Some(limit) = &self.resident_limit {
            limit.evict_pages_for(&self.map, bytes);
        }
    }

    /// The bytes of the map that `blocks` cover.
    fn get_block_span(&self, blocks: &Range<u64>) -> Range<usize> {
        let end = (blocks.end * BLOCK_BYTES).min(self.graph.header.checksums_offset);
        (blocks.start * BLOCK_BYTES) as usize..end as usize
    }

    fn verify_blocks(&self, blocks: Range<u64>) -> Result<()> {
        let checksum_offset = self.graph.header.checksums_offset + 4 * blocks.start;
        self.evict_pages_for(&(checksum_offset..checksum_offset + 4));
        let checksums =
            bytemuck::cast_slice(&self.map[self.graph.header.checksums_offset as usize..]);
        let indices = blocks.start as usize..blocks.end as usize;
        self.graph.verify_block_checksums(
            blocks.start,
            &self.map[self.get_block_span(&blocks)],
            &checksums[indices.clone()],
        )?;
        self.verified_blocks[indices].iter().for_each(|checked| checked.store(true, Relaxed));
        Ok(())
    }

    /// Reads and verifies entire `sections` in file order, for an operation that accesses most of
    /// their blocks. Calls `on_verified` with each verified byte range.
    pub(in crate::graph) fn preload_sections(
        &self,
        sections: &[Section],
        job: &Job,
        on_verified: impl Fn(Range<usize>) + Sync,
    ) -> Result<()> {
        const BLOCKS_PER_TASK: u64 = (4 << 20) / BLOCK_BYTES;
        let _ = self.map.advise(Advice::Normal);
        #[cfg(target_os = "linux")]
        let _ = self.map.advise(Advice::HugePage);
        let unchecked = sections.iter().filter(|&&section| !self.is_section_verified(section));
        let mut extents =
            Vec::from_iter(unchecked.map(|&section| self.graph.header.get_extent(section)));
        extents.retain(|extent| extent.bytes > 0);
        extents.sort_by_key(|extent| extent.offset);
        job.start_stage("Reading the graph", extents.iter().map(|extent| extent.bytes).sum());
        let block_ranges = extents.iter().flat_map(|extent| {
            let end = (extent.offset + extent.bytes).div_ceil(BLOCK_BYTES);
            let starts = (extent.offset / BLOCK_BYTES..end).step_by(BLOCKS_PER_TASK as usize);
            starts.map(move |start| start..end.min(start + BLOCKS_PER_TASK))
        });
        job.for_each_parallel(
            job.threads(),
            block_ranges,
            || (),
            |(), blocks| {
                job.advance_progress((blocks.end - blocks.start) * BLOCK_BYTES);
                self.verify_blocks(blocks.clone())?;
                on_verified(self.get_block_span(&blocks));
                Ok(())
            },
        )?;
        for &section in sections {
            self.verified_sections.fetch_or(1 << section as u32, Relaxed);
        }
        Ok(())
    }
}
