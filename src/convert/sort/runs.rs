//! Runs of keys that are grouped into bins by their top bits.

use std::marker::PhantomData;
use std::ops::Range;

use super::payload::{ArcPayload, decode_payload};
use crate::convert::store::PackedArray;
use crate::error::Result;
use crate::runtime::Job;

/// `count` bins of `1 << shift` keys each, from `low` on. `low` is a multiple of a bin's width.
#[derive(Clone, Copy)]
pub(in crate::convert) struct KeyBins {
    pub low: u64,
    pub shift: u32,
    pub count: usize,
}

impl KeyBins {
    /// Creates at most `max_count` bins that cover the keys from `low` to `high`.
    pub(super) fn from_key_range(low: u64, high: u64, max_count: u64) -> Self {
        let bits = (high - low).bit_width();
        let shift = bits.saturating_sub(max_count.ilog2());
        Self { low, shift, count: ((high - low) >> shift) as usize + 1 }
    }

    #[inline(always)]
    pub(super) fn get_bin_index(self, key: u64) -> usize {
        ((key - self.low) >> self.shift) as usize
    }

    pub(super) fn get_min_key(self, bin: usize) -> u64 {
        self.low + ((bin as u64) << self.shift)
    }

    pub(super) fn get_max_key(self, bin: usize) -> u64 {
        self.get_min_key(bin) + ((1 << self.shift) - 1)
    }
}

/// One batch of keys, without the top bits, which their bins determine.
pub(super) struct KeyRun {
    pub keys: PackedArray,
    /// In the order of `keys`; `None` if the payload is `()`.
    pub payloads: Option<PackedArray>,
    /// Where each bin starts, and where the last ends.
    pub starts: Vec<u32>,
}

impl KeyRun {
    fn get_index_range(&self, bins: &Range<usize>) -> Range<usize> {
        self.starts[bins.start] as usize..self.starts[bins.end] as usize
    }

    pub fn get_bin_len(&self, bin: usize) -> usize {
        (self.starts[bin + 1] - self.starts[bin]) as usize
    }
}

pub(in crate::convert) struct KeyRunSet<P = ()> {
    pub(super) bins: KeyBins,
    pub(super) runs: Vec<KeyRun>,
    pub(super) payload_type: PhantomData<P>,
}

impl<P: ArcPayload> KeyRunSet<P> {
    /// Returns the total number of keys in each bin, over all runs.
    pub(super) fn compute_bin_sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.bins.count];
        for run in &self.runs {
            sizes.iter_mut().enumerate().for_each(|(bin, size)| *size += run.get_bin_len(bin));
        }
        sizes
    }

    /// Appends the payloads that `run` has in `bins`, using `words` as a temporary buffer.
    pub(super) fn read_payloads(
        run: &KeyRun,
        bins: &Range<usize>,
        words: &mut Vec<u64>,
        payloads: &mut Vec<P>,
        job: &Job,
    ) -> Result<()> {
        if P::IS_PRESENT
            && let Some(stored) = &run.payloads
        {
            words.clear();
            stored.read_words(run.get_index_range(bins), words, job)?;
            payloads.extend(words.iter().map(|&word| decode_payload::<P>(word)));
        }
        Ok(())
    }

    /// Appends the keys that `run` has in `bins`.
    pub(super) fn read_keys(
        &self,
        run: &KeyRun,
        bins: Range<usize>,
        keys: &mut Vec<u64>,
        job: &Job,
    ) -> Result<()> {
        let start = keys.len();
        run.keys.read_words(run.get_index_range(&bins), keys, job)?;
        let mut remaining = &mut keys[start..];
        job.get_cpu_features().run_vectorized(
            #[inline(always)]
            || {
                for bin in bins {
                    let top_bits = self.bins.get_min_key(bin);
                    let bin_keys =
                        remaining.split_off_mut(..run.get_bin_len(bin)).unwrap_or_default();
                    bin_keys.iter_mut().for_each(|key| *key |= top_bits);
                }
            },
        );
        Ok(())
    }
}
