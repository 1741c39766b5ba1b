//! Which links are hidden from the trial clustering.

use rand::RngExt;

use super::rows::RowBatch;
use crate::runtime::seeds;

/// One link in this many is hidden.
const HIDDEN_ONE_IN: u64 = 10;

/// Whether a link is hidden follows from a hash of its endpoints in either order, so nothing is stored and
/// both arcs of a mutual pair go together.
#[derive(Clone, Copy, Debug)]
pub(super) struct HoldoutSplit {
    multiplier: u64,
    offset: u64,
}

impl HoldoutSplit {
    pub fn new(seed: u64) -> Self {
        let mut random = seeds::create_random_stream(seed, "held-out links", 0);
        Self { multiplier: random.random::<u64>() | 1, offset: random.random() }
    }

    #[inline(always)]
    pub fn is_hidden(self, node: u32, neighbor: u32) -> bool {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        // A node's key is node × multiplier + offset, and the hash is of both keys' product. That
        // is multiplied out here, so that the compiler can move `one`'s part out of a row's loop.
        let key = u64::from(node).wrapping_mul(self.multiplier).wrapping_add(self.offset);
        let product = u64::from(neighbor)
            .wrapping_mul(key.wrapping_mul(self.multiplier))
            .wrapping_add(key.wrapping_mul(self.offset));
        (product ^ product >> 32).wrapping_mul(ODD) < u64::MAX / HIDDEN_ONE_IN
    }
}

/// The links that a level contains.
#[derive(Clone, Copy, Debug)]
pub(super) enum LinkSelection {
    All,
    Visible(HoldoutSplit),
    Hidden(HoldoutSplit),
}

impl LinkSelection {
    /// How many links of a node's list are selected.
    #[inline(always)]
    pub fn count_links(self, node: u32, list: &[u32]) -> u64 {
        let hidden = |split: HoldoutSplit| {
            list.iter().filter(|&&neighbor| split.is_hidden(node, neighbor)).count()
        };
        let count = match self {
            Self::All => list.len(),
            Self::Visible(split) => list.len() - hidden(split),
            Self::Hidden(split) => hidden(split),
        };
        count as u64
    }

    /// Appends the selected part of a node's list, and returns its length.
    #[inline(always)]
    pub fn append_links(self, node: u32, list: &[u32], rows: &mut RowBatch) -> u64 {
        let buffer = rows.allocate_entries(list.len());
        let retained_count = match self {
            Self::All => {
                buffer.copy_from_slice(list);
                list.len()
            }
            Self::Visible(split) => {
                copy_if(list, buffer, |neighbor| !split.is_hidden(node, neighbor))
            }
            Self::Hidden(split) => {
                copy_if(list, buffer, |neighbor| split.is_hidden(node, neighbor))
            }
        };
        rows.commit_entries(retained_count);
        retained_count as u64
    }
}

/// Copies what it `predicate` of a list to the start of `buffer`, and returns how much that is.
#[inline(always)]
fn copy_if(list: &[u32], buffer: &mut [u32], predicate: impl Fn(u32) -> bool) -> usize {
    let mut retained_count = 0;
    for &neighbor in list {
        // Writing always and advancing sometimes leaves no branch to mispredict.
        buffer[retained_count] = neighbor;
        retained_count += usize::from(predicate(neighbor));
    }
    retained_count
}
