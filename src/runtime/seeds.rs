//! Random streams that depend on the seed and the block of work, never on the thread.

use rand::SeedableRng;
pub(crate) use rand::rngs::ChaCha8Rng as Random;

/// The seed used when none is given.
pub const DEFAULT_SEED: u64 = 1;

/// Creates the random stream for `block_index` of the operation labelled `purpose` (at most 24
/// bytes).
pub(crate) fn create_random_stream(seed: u64, purpose: &str, block_index: u64) -> Random {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..8 + purpose.len()].copy_from_slice(purpose.as_bytes());
    let mut random = Random::from_seed(key);
    random.set_stream(block_index);
    random
}
