//! Uniform subsets by Floyd's algorithm. Time is proportional to the subset size, and memory is one
//! bit per item of the universe.

use rand::RngExt;

use crate::runtime::seeds::Random;
use crate::util::bit_set::{BitSet, iter_set_bits};

const BATCH_SIZE: usize = 512;
/// When items are visited in order, a batch covers this many words of the bitmap.
const BLOCK_WORDS: usize = 32;

/// Memory for drawing subsets of one universe, reused from one draw to the next.
#[derive(Default)]
pub(crate) struct SubsetSampler {
    /// A bit for each item, all clear between draws.
    selected_bitmap: BitSet,
    batch_buffer: Vec<u32>,
}

impl SubsetSampler {
    /// Returns `size` distinct items of `0..universe_size` in ascending order.
    pub fn sample_sorted(universe_size: u32, size: u32, random: &mut Random) -> Vec<u32> {
        let mut items = Vec::with_capacity(size as usize);
        Self::default().sample_subset(universe_size, size, random, |batch| items.extend(batch));
        items.sort_unstable();
        items
    }

    /// Calls `visit` with batches that together contain `size` distinct items of
    /// `0..universe_size`.
    #[inline]
    pub fn sample_subset(
        &mut self,
        universe_size: u32,
        size: u32,
        random: &mut Random,
        mut visit: impl FnMut(&[u32]),
    ) {
        let Self { selected_bitmap, batch_buffer } = self;
        if selected_bitmap.as_words().is_empty() {
            *selected_bitmap = BitSet::new(universe_size.into());
        }
        // A small subset is buffered entirely, since clearing only its bits is faster than clearing
        // the bitmap.
        let is_small = size < universe_size / 512;
        let select_item = |last: u32| {
            let candidate = random.random_range(0..=last);
            let item = if selected_bitmap.contains(candidate) { last } else { candidate };
            selected_bitmap.insert(item);
            item
        };
        let mut items = (universe_size - size..universe_size).map(select_item);
        // A large subset is visited in order, for locality of the caller's lookups.
        let is_large = size > universe_size / 32;
        if is_large {
            items.for_each(drop);
            for (words, first) in
                selected_bitmap.as_words().chunks(BLOCK_WORDS).zip((0..).step_by(64 * BLOCK_WORDS))
            {
                batch_buffer.clear();
                iter_set_bits(words).for_each(|bit| batch_buffer.push((first + bit) as u32));
                visit(batch_buffer);
            }
        } else {
            for _ in 0..size.div_ceil(BATCH_SIZE as u32) {
                let start = if is_small { batch_buffer.len() } else { 0 };
                batch_buffer.truncate(start);
                batch_buffer.extend(items.by_ref().take(BATCH_SIZE));
                visit(&batch_buffer[start..]);
            }
        }
        if is_small {
            batch_buffer.iter().for_each(|&item| selected_bitmap.remove(item));
        } else {
            selected_bitmap.clear();
        }
        batch_buffer.clear();
    }
}
