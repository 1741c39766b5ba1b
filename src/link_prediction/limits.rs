//! The limits on the numbers of pairs and visits.

pub(crate) const DEFAULT_PAIRS: u32 = 512;
pub(crate) const MAX_PAIRS: u32 = 100_000;
/// A graph has at most one pair for this many links, so that at most a tenth are hidden.
const LINKS_PER_PAIR: u64 = 20;
/// The visit budget of the first pass, which is sufficient for a strongly clustered graph of any
/// size.
pub(super) const FIRST_PASS_VISITS: u32 = 1024;

/// Returns the maximum number of pairs for a graph with `link_count` links.
pub(crate) fn compute_max_pairs(link_count: u64) -> u64 {
    link_count / LINKS_PER_PAIR
}
