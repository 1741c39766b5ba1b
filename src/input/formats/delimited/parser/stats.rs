//! What a parser observes besides the edges.

/// Statistics that one thread collects while it parses a file.
#[derive(Debug, Default)]
pub(in crate::input) struct ParseStats {
    /// The largest id, which is tracked where a size line may count the nodes.
    pub max_id: u64,
    /// The number of non-integer endpoints, in a file where the majority are integers.
    pub non_numeric_count: u64,
    pub min_non_numeric_name: Option<Vec<u8>>,
    pub repeated_header_count: u64,
    /// The number of rows that start with a comment prefix, but were read as edges.
    pub prefixed_row_count: u64,
}

impl ParseStats {
    pub fn merge_stats(&mut self, other: Self) {
        self.max_id = self.max_id.max(other.max_id);
        self.non_numeric_count += other.non_numeric_count;
        self.min_non_numeric_name =
            self.min_non_numeric_name.take().into_iter().chain(other.min_non_numeric_name).min();
        self.repeated_header_count += other.repeated_header_count;
        self.prefixed_row_count += other.prefixed_row_count;
    }
}
