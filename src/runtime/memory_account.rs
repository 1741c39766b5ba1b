//! The total of a job's reservations, and the guard that releases each of them.

use std::sync::{Arc, Mutex, MutexGuard};

use super::limits::address_space::AddressSpaceLimit;
use super::memory::MIB;
use crate::error::{Error, Result};

/// The baseline resident memory: code, stacks and allocator overhead. A debug build has more code.
pub(super) const PROCESS_BYTES: u64 = if cfg!(debug_assertions) { 13 * MIB } else { 9 * MIB };
/// `cap / SLACK_DIVISOR` bytes are left for allocations that are too small to reserve.
const SLACK_DIVISOR: u64 = 32;

/// A job's memory cap, and the total of its reservations.
#[derive(Debug)]
pub(super) struct MemoryAccount {
    cap: u64,
    address_space: Vec<AddressSpaceLimit>,
    totals: Mutex<ReservedBytes>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ReservedBytes {
    reserved: u64,
    /// Bytes that were requested but not granted. A memory error adds them to its suggested cap,
    /// since they would be granted under that cap.
    unmet: u64,
}

impl MemoryAccount {
    pub fn new(cap: u64, address_space: Vec<AddressSpaceLimit>) -> Arc<Self> {
        let cap = address_space.iter().map(|space| space.get_max_cap()).fold(cap, u64::min);
        Arc::new(Self { cap, address_space, totals: Mutex::default() })
    }

    pub fn get_cap(&self) -> u64 {
        self.cap
    }

    /// Reserves `bytes` that are already in use, even if they exceed the cap.
    pub fn reserve_permanently(&self, bytes: u64) {
        self.lock_totals().reserved += bytes;
    }

    /// Reserves up to `requested_bytes`. Returns a memory error if fewer than `min_bytes` are free.
    pub fn reserve_up_to(
        self: &Arc<Self>,
        min_bytes: u64,
        requested_bytes: u64,
        operation: &str,
    ) -> Result<Reservation> {
        let mut reservation =
            Reservation { memory_account: Arc::clone(self), local: ReservedBytes::default() };
        reservation.grow_up_to(min_bytes, requested_bytes, operation)?;
        Ok(reservation)
    }

    pub fn get_free_bytes(&self) -> u64 {
        self.compute_free_bytes(&self.lock_totals())
    }

    pub fn get_address_space_limits(&self) -> &[AddressSpaceLimit] {
        &self.address_space
    }

    /// Creates the error for `operation`, which requires `bytes` more than are reserved.
    pub fn create_error(&self, bytes: u64, operation: &str) -> Error {
        self.create_error_from_totals(&self.lock_totals(), bytes, operation)
    }

    fn lock_totals(&self) -> MutexGuard<'_, ReservedBytes> {
        self.totals.lock().unwrap()
    }

    fn compute_free_bytes(&self, totals: &ReservedBytes) -> u64 {
        let without_slack = self.cap / SLACK_DIVISOR * (SLACK_DIVISOR - 1);
        without_slack.saturating_sub(PROCESS_BYTES).saturating_sub(totals.reserved)
    }

    fn create_error_from_totals(
        &self,
        totals: &ReservedBytes,
        bytes: u64,
        operation: &str,
    ) -> Error {
        let terms = [PROCESS_BYTES, totals.reserved, totals.unmet, bytes];
        let without_slack = terms.into_iter().fold(0, u64::saturating_add);
        let required_bytes =
            without_slack.div_ceil(SLACK_DIVISOR - 1).saturating_mul(SLACK_DIVISOR);
        let operation = operation.to_owned();
        match self.address_space.iter().find(|space| required_bytes > space.get_max_cap()) {
            Some(space) => space.create_limit_error(required_bytes, operation),
            None => Error::Memory { work: operation, cap: self.cap, needed: required_bytes },
        }
    }
}

/// Bytes of a job's memory cap, which are unavailable to other operations until this is dropped.
#[derive(Debug)]
#[must_use = "the memory is released as soon as the reservation is dropped"]
pub(crate) struct Reservation {
    memory_account: Arc<MemoryAccount>,
    local: ReservedBytes,
}

impl Reservation {
    pub fn get_reserved_bytes(&self) -> u64 {
        self.local.reserved
    }

    /// Reserves `bytes` more. On error the reservation is unchanged.
    pub fn grow_by(&mut self, bytes: u64, operation: &str) -> Result<()> {
        self.grow_up_to(bytes, bytes, operation)
    }

    fn grow_up_to(&mut self, min_bytes: u64, requested_bytes: u64, operation: &str) -> Result<()> {
        let mut totals = self.memory_account.lock_totals();
        let free_bytes = self.memory_account.compute_free_bytes(&totals);
        if min_bytes > free_bytes {
            return Err(self
                .memory_account
                .create_error_from_totals(&totals, min_bytes, operation));
        }
        let granted = requested_bytes.clamp(min_bytes, free_bytes);
        let unmet = requested_bytes.saturating_sub(granted).min(u64::MAX - totals.unmet);
        for account in [&mut *totals, &mut self.local] {
            account.reserved += granted;
            account.unmet += unmet;
        }
        Ok(())
    }

    /// Releases all but `bytes`, and cancels any unmet request.
    pub fn shrink_to(&mut self, bytes: u64) {
        let retained_bytes = bytes.min(self.local.reserved);
        let mut totals = self.memory_account.lock_totals();
        totals.reserved -= self.local.reserved - retained_bytes;
        totals.unmet -= self.local.unmet;
        self.local = ReservedBytes { reserved: retained_bytes, unmet: 0 };
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}
