//! Estimating the size of a set of names that does not fit in memory.

use std::collections::HashMap;

/// The sample's size, which keeps the error near 2%.
const MAX_SAMPLED: usize = 8192;

/// Estimates the distinct names from a hash-based sample. The inclusion probability is proportional
/// to a name's size, so a few very long names are not missed.
#[derive(Debug, Default)]
pub(crate) struct DistinctNameEstimator {
    /// The bytes of each sampled name, by its hash.
    sampled: HashMap<u64, u64>,
    /// A sampled name represents `2^unit_bits` bytes, or its own size if that is larger.
    unit_bits: u32,
    count: u64,
    bytes: u64,
}

impl DistinctNameEstimator {
    /// Adds `name`, which uses `overhead` bytes in addition to its length.
    pub fn add_name(&mut self, name: &[u8], overhead: u64) {
        self.sample_hash(xxhash_rust::xxh3::xxh3_64(name), overhead + name.len() as u64);
        while self.sampled.len() > MAX_SAMPLED {
            let previous =
                std::mem::replace(self, Self { unit_bits: self.unit_bits + 1, ..Self::default() });
            previous.sampled.into_iter().for_each(|(hash, bytes)| self.sample_hash(hash, bytes));
        }
    }

    fn sample_hash(&mut self, hash: u64, bytes: u64) {
        let offset_in_unit = hash.unbounded_shr(u64::BITS - self.unit_bits);
        if offset_in_unit < bytes && self.sampled.insert(hash, bytes).is_none() {
            let represented_bytes = bytes.max(1 << self.unit_bits);
            self.bytes += represented_bytes;
            self.count += represented_bytes / bytes;
        }
    }

    pub fn estimate_count(&self) -> u64 {
        self.count
    }

    pub fn estimate_bytes(&self) -> u64 {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ignores_duplicates_and_counts_long_names() {
        let mut distinct = DistinctNameEstimator::default();
        (0..900_000)
            .for_each(|row| distinct.add_name(format!("{:08}", row % 300_000).as_bytes(), 32));
        distinct.add_name(&vec![b'x'; 6_000_000], 0);
        // Four standard errors of a sample of at least 4,096.
        let is_near =
            |actual: u64, expected: f64| (actual as f64 / expected - 1.0).abs() < 4.0 / 64.0;
        assert!(
            is_near(distinct.estimate_count(), 3e5) && is_near(distinct.estimate_bytes(), 18e6),
            "{}",
            distinct.estimate_bytes()
        );
    }
}
