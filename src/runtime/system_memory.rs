//! The memory statistics of the machine and of this process.

use sysinfo::{MemoryRefreshKind, System};

use super::memory::parse_size;

/// Returns the bytes that can be allocated without swapping.
pub(super) fn read_available_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    Some(system.available_memory()).filter(|&bytes| bytes > 0)
}

/// Returns the process's peak resident set in bytes, if the system reports it.
pub(crate) fn read_peak_resident_bytes() -> Option<u64> {
    // getrusage is unsuitable: its value is inherited from the parent process.
    read_process_status_bytes("VmHWM")
}

/// Returns the size field `name` of `/proc/self/status`, in bytes.
pub(super) fn read_process_status_bytes(name: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    parse_size(size).ok()
}
