//! Summing a row's weights by label, in a table that usually fits the fastest cache.

use bytemuck::Zeroable;

/// Up to this many labels, each has a slot of its own.
const MAX_DIRECT_LABELS: u64 = 1 << 15;
/// Tables up to this size are kept nearly empty, so that a probe rarely meets another label.
const MAX_SPARSE_SLOTS: u64 = 1 << 15;
/// 2³² over the golden ratio, for Fibonacci hashing.
const GOLDEN_MULTIPLIER: u32 = 0x9E37_79B1;
const MIN_SLOTS: u64 = 1 << 10;

#[derive(Clone, Copy, Zeroable)]
struct LabelSlot {
    /// 0 in an empty slot.
    weight: u64,
    label: u32,
}

/// A hash table with linear probing, which is empty between rows.
#[derive(Default)]
pub(super) struct LabelSums {
    slots: Vec<LabelSlot>,
    /// The slots in use are the first `used` of these.
    used_slots: Vec<u32>,
    used: usize,
    probing: ProbeScheme,
}

/// Where a label's search starts: at the label itself if labels are few, and else at a hash of it.
#[derive(Clone, Copy, Default)]
struct ProbeScheme {
    multiplier: u32,
    shift: u32,
    slots: usize,
}

impl ProbeScheme {
    #[inline(always)]
    fn new(entries: u64, labels: u32) -> Self {
        const SPARSE_SLOTS_PER_ENTRY: u64 = 16;
        let sparse_slots = (SPARSE_SLOTS_PER_ENTRY * entries).clamp(MIN_SLOTS, MAX_SPARSE_SLOTS);
        let slots = sparse_slots.max(2 * entries).next_power_of_two();
        if u64::from(labels) <= slots.max(MAX_DIRECT_LABELS) {
            Self { multiplier: 1, shift: 0, slots: labels as usize }
        } else {
            Self { multiplier: GOLDEN_MULTIPLIER, shift: 32 - slots.ilog2(), slots: slots as usize }
        }
    }

    /// The slot that holds `label`, or the empty one where it belongs.
    #[inline(always)]
    fn find_slot(self, slots: &[LabelSlot], label: u32) -> usize {
        let mut slot_index = (label.wrapping_mul(self.multiplier) >> self.shift) as usize;
        // The minimum is 0 if the slot is empty or has this label. One test instead of two avoids a
        // branch on emptiness, which the processor cannot predict.
        while slots[slot_index].weight.min(u64::from(slots[slot_index].label ^ label)) != 0 {
            slot_index = (slot_index + 1) & (self.slots - 1);
        }
        slot_index
    }
}

impl LabelSums {
    /// The memory for rows of up to `entries` entries, with labels below `labels`.
    pub fn estimate_bytes(entries: u64, labels: u32) -> u64 {
        let slots = ProbeScheme::new(entries, labels).slots as u64;
        size_of::<LabelSlot>() as u64 * slots + 4 * (entries.min(labels.into()) + 1)
    }

    /// Sizes the table for a row of up to `entries` entries, with labels below `labels`.
    #[inline(always)]
    pub fn start_row(&mut self, entries: u64, labels: u32) {
        self.probing = ProbeScheme::new(entries, labels);
        if self.slots.len() < self.probing.slots {
            self.slots = Vec::new();
            self.slots = bytemuck::zeroed_vec(self.probing.slots);
        }
        let max_used = entries.min(labels.into()) as usize;
        if self.used_slots.len() <= max_used {
            self.used_slots.resize(max_used + 1, 0);
        }
    }

    /// Adds each label's weight, which must not be 0.
    #[inline(always)]
    pub fn add_entries(&mut self, entries: impl Iterator<Item = (u32, u32)>) {
        let probing = self.probing;
        let slots = &mut self.slots[..];
        let used_slots = &mut self.used_slots[..];
        let mut used = self.used;
        for (label, weight) in entries {
            let slot_index = probing.find_slot(slots, label);
            let slot = &mut slots[slot_index];
            used_slots[used] = slot_index as u32;
            used += usize::from(slot.weight == 0);
            *slot = LabelSlot { weight: slot.weight + u64::from(weight), label };
        }
        self.used = used;
    }

    /// Calls `callback` with every label and its weight, in no particular order, and empties the table.
    #[inline(always)]
    pub fn drain_sums(&mut self, mut callback: impl FnMut(u32, u64)) {
        for &slot_index in &self.used_slots[..self.used] {
            let slot = &mut self.slots[slot_index as usize];
            callback(slot.label, std::mem::take(&mut slot.weight));
        }
        self.used = 0;
    }
}
