//! Keeping the resident pages of a map within a limit, by releasing them all when it is reached.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use memmap2::{Mmap, UncheckedAdvice};

/// Pages are counted in regions of this size, since one page fault can map so much if the file is
/// cached in huge pages.
pub(in crate::graph) const REGION_BYTES: u64 = 2 << 20;

/// Expands the range `bytes` of `map` to region boundaries.
pub(in crate::graph) fn align_to_regions(map: &Mmap, bytes: Range<usize>) -> Range<usize> {
    let region = REGION_BYTES as usize;
    let offset = get_region_offset(map) as usize;
    let start = ((bytes.start + offset) / region * region).saturating_sub(offset);
    let end = (bytes.end + offset).next_multiple_of(region) - offset;
    start..end.min(map.len())
}

/// Where the map starts within its first region. Regions are aligned in memory, and a map need not be.
fn get_region_offset(map: &Mmap) -> u64 {
    map.as_ptr().addr() as u64 % REGION_BYTES
}

/// Releases the pages that `bytes` lie in. They stay in the system's cache.
pub(in crate::graph) fn release_byte_range(map: &Mmap, bytes: Range<usize>) {
    if !bytes.is_empty() {
        // SAFETY: the map is of a file and read-only, so dropped pages come back unchanged.
        let _ = unsafe {
            map.unchecked_advise_range(UncheckedAdvice::DontNeed, bytes.start, bytes.len())
        };
    }
}

#[derive(Debug)]
pub(in crate::graph) struct ResidentLimit {
    /// For each region, whether it was read since the last release.
    is_resident: Vec<AtomicBool>,
    resident_regions: AtomicU64,
    max_regions: u64,
}

impl ResidentLimit {
    pub fn new(map: &Mmap, max_bytes: u64) -> Self {
        // Both ends of the map may lie in a part of a region.
        let region_count = map.len() as u64 / REGION_BYTES + 2;
        Self {
            is_resident: bytemuck::zeroed_vec(region_count as usize),
            resident_regions: AtomicU64::new(0),
            max_regions: max_bytes / REGION_BYTES,
        }
    }

    /// Marks the regions of `bytes` as resident, first releasing all pages if they would exceed
    /// `max_regions`.
    #[inline]
    pub fn evict_pages_for(&self, map: &Mmap, bytes: &Range<u64>) {
        let offset = get_region_offset(map);
        let first = (bytes.start + offset) / REGION_BYTES;
        let end = (bytes.end + offset).div_ceil(REGION_BYTES);
        let regions = &self.is_resident[first as usize..end as usize];
        if regions.iter().all(|region| region.load(Relaxed)) {
            return;
        }
        if self.resident_regions.load(Relaxed) + regions.len() as u64 > self.max_regions {
            self.resident_regions.store(0, Relaxed);
            self.is_resident.iter().for_each(|region| region.store(false, Relaxed));
            release_byte_range(map, 0..map.len());
        }
        let new_regions = regions.iter().filter(|region| !region.swap(true, Relaxed)).count();
        self.resident_regions.fetch_add(new_regions as u64, Relaxed);
    }
}
