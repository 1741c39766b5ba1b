//! Measures the overlap between the ids of two sampled columns.

use std::num::NonZeroU64;

use xxhash_rust::xxh3::xxh3_64;

use super::SampledColumn;
use crate::input::Cell;

/// The minimum number of common ids for two columns to be plausible endpoints.
const MIN_SHARED_IDS: usize = 5;
/// The minimum fraction of common ids, since integer columns have a few in common by coincidence.
const MIN_JACCARD_INDEX: f64 = 0.05;
/// Two low-cardinality columns, such as classes or grades, also overlap, but have many duplicate
/// rows.
const MAX_ROWS_PER_PAIR: usize = 8;

/// A column's ids, as hashes.
pub(super) struct ColumnIdSet {
    pub column: usize,
    by_row: Vec<Option<NonZeroU64>>,
    /// Ascending.
    distinct: Vec<NonZeroU64>,
}

impl ColumnIdSet {
    pub fn from_column(column: usize, sampled: &SampledColumn) -> Self {
        let hash = |cell| match cell {
            Cell::Integer(number) => NonZeroU64::new(xxh3_64(&number.to_le_bytes())),
            Cell::Text(text) => NonZeroU64::new(xxh3_64(text)),
            _ => None,
        };
        let by_row = Vec::from_iter(sampled.cells.iter().map(hash));
        Self { column, distinct: collect_sorted_distinct(by_row.iter().copied().flatten()), by_row }
    }

    pub fn count_distinct(&self) -> usize {
        self.distinct.len()
    }

    pub fn is_unique(&self) -> bool {
        !self.distinct.is_empty() && self.distinct.len() == self.by_row.len()
    }
}

fn collect_sorted_distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items.dedup();
    items
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ColumnOverlap {
    pub endpoints: [usize; 2],
    /// The number of distinct ids that appear in both columns.
    pub shared_count: usize,
    /// `shared_count` as a fraction of the ids in either column.
    pub jaccard_index: f64,
    /// Distinct pairs of ids among the rows.
    pub distinct_row_count: usize,
    row_count: usize,
    /// Whether neither column repeats an id, so that the rows could only be separate paths.
    has_no_repeats: bool,
}

impl ColumnOverlap {
    pub fn from_id_sets(sources: &ColumnIdSet, targets: &ColumnIdSet) -> Self {
        let shared_count =
            sources.distinct.iter().filter(|id| targets.distinct.binary_search(id).is_ok()).count();
        let union_count = sources.distinct.len() + targets.distinct.len() - shared_count;
        let hash_pair = |(source, target): (&Option<NonZeroU64>, &Option<NonZeroU64>)| {
            Some((*source)?.get().rotate_left(1) ^ (*target)?.get())
        };
        let rows = sources.by_row.iter().zip(&targets.by_row);
        Self {
            endpoints: [sources.column, targets.column],
            shared_count,
            jaccard_index: shared_count as f64 / union_count.max(1) as f64,
            row_count: rows.len(),
            distinct_row_count: collect_sorted_distinct(rows.filter_map(hash_pair)).len(),
            has_no_repeats: sources.is_unique() && targets.is_unique(),
        }
    }

    /// Increases with both `shared_count` and `jaccard_index`.
    pub fn compute_strength(&self) -> f64 {
        self.shared_count as f64 * self.jaccard_index
    }

    pub fn is_significant(&self) -> bool {
        self.shared_count >= MIN_SHARED_IDS && self.jaccard_index >= MIN_JACCARD_INDEX
    }

    /// Whether the two columns look like the endpoints of a graph, by themselves.
    pub fn is_plausible_endpoint_pair(&self) -> bool {
        self.is_significant() && !self.has_no_repeats
    }

    pub fn has_many_duplicate_rows(&self) -> bool {
        self.distinct_row_count * MAX_ROWS_PER_PAIR < self.row_count
    }

    /// Whether `other` appears to be the same graph under other names, such as codes in addition to
    /// ids.
    pub fn is_relabeling_of(&self, other: &Self) -> bool {
        !self.endpoints.iter().any(|&endpoint| other.contains_column(endpoint))
            && self.shared_count == other.shared_count
            && self.distinct_row_count == other.distinct_row_count
    }

    pub fn contains_column(&self, column: usize) -> bool {
        self.endpoints.contains(&column)
    }
}
