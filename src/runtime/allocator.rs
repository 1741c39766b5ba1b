//! Tuning of glibc's allocator, so that freed memory stops counting against the cap.

/// Returns freed memory to the system, so that one stage's peak does not add to the next stage's.
pub(crate) fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim has no preconditions and is thread-safe.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Stops glibc from retaining up to 64 MiB of freed memory per thread, which [`trim_heap`] cannot
/// release. The setting lasts for the lifetime of the process.
pub(crate) fn release_freed_memory_promptly() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt has no preconditions, and takes the allocator's lock.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 10);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 512 << 10);
    }
}

/// Limits glibc to `count` heaps, for the lifetime of the process.
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), expect(unused_variables))]
pub(super) fn limit_heaps(count: u64) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: as above.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, count.try_into().unwrap_or(libc::c_int::MAX));
    }
}
