//! The external sort of arcs into lists.
//!
//! An arc is a key with its node in the high bits and its neighbour in the low bits. Each batch of
//! keys becomes a run, grouped into bins by its top bits. A few adjacent bins of every run form a
//! partition that one thread sorts in its cache, so no merge is needed and partitions finish in
//! parallel. A bin that is too large, such as a hub's, is split again by its next bits.
//!
//! Each key may have an [`ArcPayload`](payload::ArcPayload), which moves with it in a parallel array.

mod by_source;
mod partition;
mod passes;
mod payload;
mod runs;
mod sorter;
#[cfg(test)]
mod tests;

pub(super) use by_source::{EndpointCounts, SourceRuns};
pub(super) use partition::InputOrder;
pub(super) use passes::distribute_keys;
pub(super) use runs::{KeyBins, KeyRunSet};
pub(super) use sorter::{ArcSorter, compute_min_sort_bytes};
