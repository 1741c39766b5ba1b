//! Allocation of large arrays on huge pages.

use bytemuck::Zeroable;

/// Allocates `len` zeroed items, on huge pages if available. Intended for arrays that are accessed
/// entirely and randomly.
pub(crate) fn alloc_zeroed_huge_pages<T: Zeroable>(len: usize) -> Vec<T> {
    let mut array = bytemuck::zeroed_vec::<T>(len);
    advise_huge_pages(&mut array);
    array
}

#[cfg(target_os = "linux")]
fn advise_huge_pages<T>(array: &mut [T]) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let start = array.as_mut_ptr().cast::<u8>();
    let alignment_offset = start.align_offset(HUGE_PAGE_BYTES);
    let bytes =
        size_of_val(array).saturating_sub(alignment_offset) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if bytes > 0 {
        // SAFETY: the range lies inside `array`, and this advice changes no contents.
        unsafe { libc::madvise(start.add(alignment_offset).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_array: &mut [T]) {}

/// Like [`alloc_zeroed_huge_pages`], but returns an empty vector with `capacity`.
pub(crate) fn alloc_empty_huge_pages<T: Zeroable>(capacity: usize) -> Vec<T> {
    let mut array = alloc_zeroed_huge_pages(capacity);
    array.clear();
    array
}
