//! The page pool that all stages share. Each stage reuses the previous stage's pages without page
//! faults.

use std::ops::Range;
use std::sync::{Arc, Mutex, RwLock};

use memmap2::{MmapMut, MmapOptions};

use super::packing::WordLine;
use crate::error::{Error, Result};

pub(super) const PAGE_BYTES: usize = 256 << 10;
pub(super) const PAGE_LINES: usize = PAGE_BYTES / size_of::<WordLine>();

#[derive(Default)]
pub(in crate::convert) struct ArcPagePool(Mutex<PagePoolState>);

#[derive(Default)]
struct PagePoolState {
    free_pages: Vec<MmapMut>,
    allocated_count: usize,
    max_pages: usize,
    spilled_bytes: u64,
}

/// An allocated page. Arrays are contiguous, and the page returns to the pool when the last array
/// that overlaps it is dropped.
pub(super) struct PooledPage {
    /// A new page gets its memory when it is first written, outside the pool's lock.
    memory: RwLock<Option<MmapMut>>,
    pool: Arc<ArcPagePool>,
}

impl ArcPagePool {
    /// Sets the pool's limit to `bytes`. Pages above the limit are freed when they are returned.
    pub fn set_limit(&self, bytes: u64) {
        let mut state = self.0.lock().unwrap();
        state.max_pages = bytes as usize / PAGE_BYTES;
        state.trim_free_pages();
    }

    pub fn is_over_limit(&self) -> bool {
        let state = self.0.lock().unwrap();
        state.allocated_count > state.max_pages
    }

    /// Returns the bytes written to disk because no pages were available.
    pub fn get_spilled_bytes(&self) -> u64 {
        self.0.lock().unwrap().spilled_bytes
    }

    pub(super) fn record_spilled_bytes(&self, bytes: u64) {
        self.0.lock().unwrap().spilled_bytes += bytes;
    }

    /// Allocates `count` pages, or returns `None` if that would exceed the limit.
    pub(super) fn allocate_pages(self: &Arc<Self>, count: usize) -> Option<Vec<Arc<PooledPage>>> {
        let mut state = self.0.lock().unwrap();
        if state.allocated_count + count > state.max_pages {
            return None;
        }
        state.allocated_count += count;
        let allocate_page = |_| {
            Arc::new(PooledPage {
                memory: RwLock::new(state.free_pages.pop()),
                pool: Arc::clone(self),
            })
        };
        Some((0..count).map(allocate_page).collect())
    }
}

impl PagePoolState {
    fn trim_free_pages(&mut self) {
        self.free_pages.truncate(self.max_pages.saturating_sub(self.allocated_count));
    }
}

impl PooledPage {
    pub fn write_lines(&self, first_line: usize, lines: &[WordLine]) -> Result<()> {
        let mut memory = self.memory.write().unwrap();
        let memory = match &mut *memory {
            Some(memory) => memory,
            none => none.insert(map_page_memory()?),
        };
        bytemuck::cast_slice_mut(memory)[first_line..][..lines.len()].copy_from_slice(lines);
        Ok(())
    }

    /// Calls `callback` on `lines`, which must have been written.
    pub fn read_lines(&self, lines: Range<usize>, callback: impl FnOnce(&[WordLine])) {
        let memory = self.memory.read().unwrap();
        callback(&bytemuck::cast_slice(memory.as_deref().unwrap_or_default())[lines]);
    }
}

/// Populating the entire page in one call is faster than a page fault for every 4 KiB.
fn map_page_memory() -> Result<MmapMut> {
    let memory = MmapOptions::new().len(PAGE_BYTES).populate().map_anon();
    memory.map_err(|source| Error::Io { action: "allocate memory for the arcs".into(), source })
}

impl Drop for PooledPage {
    fn drop(&mut self) {
        let mut state = self.pool.0.lock().unwrap();
        state.allocated_count -= 1;
        state.free_pages.extend(self.memory.get_mut().ok().and_then(Option::take));
        state.trim_free_pages();
    }
}
