//! Recovery from a mapped page that cannot be read, because the file was truncated or its disk
//! failed.
//!
//! The system reports that with SIGBUS, which would kill the process. The handler replaces the
//! entire map with zero pages and sets a flag, so that the operation returns an error.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{from_ref, null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::SeqCst};

use memmap2::Mmap;

/// The maximum number of guarded maps. Additional maps are unguarded.
const MAX_MAPS: usize = 1024;

/// One guarded map. These are plain atomics, since a signal handler can take no lock.
#[derive(Debug)]
struct GuardSlot {
    /// The flag to set on a fault; null while the slot is free.
    flag: AtomicPtr<AtomicBool>,
    /// The map's address. It is set last and cleared first, so the other fields are valid unless it
    /// is 0.
    start: AtomicUsize,
    len: AtomicUsize,
}

static GUARD_SLOTS: [GuardSlot; MAX_MAPS] = [const {
    GuardSlot {
        flag: AtomicPtr::new(null_mut()),
        start: AtomicUsize::new(0),
        len: AtomicUsize::new(0),
    }
}; MAX_MAPS];
/// The previous SIGBUS action, which still handles faults outside the guarded maps.
static PREVIOUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

/// Guards a map until it is dropped, which must happen before the map is.
#[derive(Debug)]
pub(in crate::graph) struct FaultGuard<'f> {
    slot: Option<&'static GuardSlot>,
    flag: PhantomData<&'f AtomicBool>,
}

impl<'f> FaultGuard<'f> {
    /// Registers `map`, so that a fault in it sets `flag`.
    pub fn new(map: &Mmap, flag: &'f AtomicBool) -> Self {
        install_handler();
        let flag = from_ref(flag).cast_mut();
        let try_claim = |slot: &&GuardSlot| {
            slot.flag.compare_exchange(null_mut(), flag, SeqCst, SeqCst).is_ok()
        };
        let slot = GUARD_SLOTS.iter().find(try_claim);
        if let Some(slot) = slot {
            slot.len.store(map.len(), SeqCst);
            slot.start.store(map.as_ptr().addr(), SeqCst);
        }
        Self { slot, flag: PhantomData }
    }
}

impl Drop for FaultGuard<'_> {
    fn drop(&mut self) {
        if let Some(slot) = self.slot {
            slot.start.store(0, SeqCst);
            slot.flag.store(null_mut(), SeqCst);
        }
    }
}

fn install_handler() {
    // Not a `Once`: a child that was forked meanwhile would wait on it for ever.
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if INSTALLED.swap(true, SeqCst) {
        return;
    }
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO
    // asks for.
    unsafe {
        let mut previous: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGBUS, null(), &mut previous);
        let _ = PREVIOUS_ACTION.set(previous);
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = (handle_bus_error as *const ()).addr();
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, null_mut());
    }
}

extern "C" fn handle_bus_error(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: the system passes a valid `info`.
    let address = unsafe { (*info).si_addr() }.addr();
    if GUARD_SLOTS.iter().any(|slot| slot.replace_map_if_contains(address)) {
        return;
    }
    if let Some(previous) = PREVIOUS_ACTION.get() {
        // SAFETY: both calls are allowed in a handler, and the action is one that the system gave.
        unsafe {
            libc::sigaction(signal, previous, null_mut());
            libc::raise(signal);
        }
    }
}

impl GuardSlot {
    /// Returns whether `address` was in this map, and can now be read.
    fn replace_map_if_contains(&self, address: usize) -> bool {
        let start = self.start.load(SeqCst);
        let len = self.len.load(SeqCst);
        // Another thread may have given the slot to a new map between the two loads.
        let is_current = start != 0 && self.start.load(SeqCst) == start;
        if !is_current || !(start..start + len).contains(&address) {
            return false;
        }
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
        // SAFETY: the interrupted thread borrows this map, so the map and its flag are alive. The
        // new pages cover exactly the map, whose readers trust none of its contents.
        unsafe {
            (*self.flag.load(SeqCst)).store(true, SeqCst);
            libc::mmap(start as *mut c_void, len, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED
        }
    }
}
