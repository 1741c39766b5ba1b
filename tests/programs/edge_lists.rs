//! Generated edge lists for tests.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

pub fn format_edges(edges: impl IntoIterator<Item = [u32; 2]>) -> String {
    edges.into_iter().map(|[source, target]| format!("{source} {target}\n")).collect()
}

/// Returns independent edges `u v` with u < v, each with its given probability.
pub fn generate_edges(node_count: u32, get_probability: impl Fn(u32, u32) -> f64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let pairs = (0..node_count).flat_map(|high| (0..high).map(move |low| [low, high]));
    format_edges(pairs.filter(|&[low, high]| random.random_bool(get_probability(low, high))))
}
