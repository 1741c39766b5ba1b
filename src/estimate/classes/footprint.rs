//! The memory that the class model uses, from reading the graph to printing the JSON.

use crate::graph::{ClassNames, Graph};

/// One entry of an observation's list of cells.
const ENTRY_BYTES: u64 = 32;
/// The same, with its part of the centralities' matrices.
const ENTRY_BYTES_WITH_MATRICES: u64 = 96;
/// The sums for one pair of classes.
const PAIR_BYTES: u64 = 64;
/// The same, with the pair's entry in the result and in the JSON.
const PAIR_BYTES_WITH_RESULT: u64 = 400;
/// Each pair holds two names, which escaping invalid UTF-8 makes up to four times as long.
const NAME_COPIES: u64 = 8;

/// The peak memory if the observations list `entry_count` cells in all. The matrices are dropped
/// before the result is made.
pub(super) fn compute_model_bytes(graph: &Graph, entry_count: u64) -> u64 {
    let class_count = graph.header.class_count.max(1);
    let pair_count = class_count * class_count;
    let with_matrices = ENTRY_BYTES_WITH_MATRICES * entry_count + PAIR_BYTES * pair_count;
    let with_result = ENTRY_BYTES * entry_count + PAIR_BYTES_WITH_RESULT * pair_count;
    // The list of classes holds as many copies of the names as one more class's pairs do.
    with_matrices.max(with_result)
        + NAME_COPIES * (class_count + 1) * ClassNames::get_total_name_bytes(graph)
}
