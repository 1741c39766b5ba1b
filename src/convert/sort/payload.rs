//! The value that accompanies each arc through the sort.

use bytemuck::Pod;

use crate::convert::store::{BitWidth, LANES, PackedArray, PackedArrayStore};
use crate::error::Result;

/// A value of at most 64 bits for each arc. With `()`, the sorter compiles to one of keys alone.
///
/// The payloads of an arc's duplicates are merged. They arrive in an order that depends on the
/// threads and the memory cap, so the merged payload must not depend on it: a sum of floats, for
/// example, needs an exact accumulator. An arc with no duplicate keeps its payload unchanged.
pub(in crate::convert) trait ArcPayload: Pod + Send + Sync {
    /// The state of a merge. It has a fixed size, since an arc's duplicates may not fit in memory.
    type Accumulator: Default;

    const IS_PRESENT: bool = size_of::<Self>() > 0;

    fn add_to_accumulator(self, accumulator: &mut Self::Accumulator);

    fn from_accumulator(accumulator: Self::Accumulator) -> Self;
}

impl ArcPayload for () {
    type Accumulator = ();

    fn add_to_accumulator(self, (): &mut ()) {}

    fn from_accumulator((): ()) -> Self {}
}

/// Returns the payload that replaces those of `duplicates`, which all have the same key.
pub(super) fn merge_duplicates<P: ArcPayload>(duplicates: &[(u64, P)]) -> P {
    if let [(_, payload)] = duplicates {
        return *payload;
    }
    let mut accumulator = P::Accumulator::default();
    duplicates.iter().for_each(|(_, payload)| payload.add_to_accumulator(&mut accumulator));
    P::from_accumulator(accumulator)
}

/// Stores `payloads`, using `words` as a temporary buffer.
pub(super) fn store_payloads<P: ArcPayload>(
    payloads: impl Iterator<Item = P>,
    words: &mut Vec<u64>,
    store: &PackedArrayStore<'_>,
) -> Result<PackedArray> {
    const { assert!(size_of::<P>() <= size_of::<u64>()) };
    words.clear();
    words.extend(payloads.map(|payload| {
        let mut bytes = [0; size_of::<u64>()];
        bytes[..size_of::<P>()].copy_from_slice(bytemuck::bytes_of(&payload));
        u64::from_le_bytes(bytes)
    }));
    words.resize(words.len().next_multiple_of(LANES), 0);
    store.store_array(words.as_chunks_mut().0, BitWidth::from_bits(8 * size_of::<P>() as u32))
}

/// Returns the payload that [`store_payloads`] stored as `word`.
pub(super) fn decode_payload<P: ArcPayload>(word: u64) -> P {
    bytemuck::pod_read_unaligned(&word.to_le_bytes()[..size_of::<P>()])
}
