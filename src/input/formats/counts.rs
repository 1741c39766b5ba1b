//! Comparing the counts that a file declares with what it contains.

use crate::error::Result;
use crate::input::text::tokenizer::Tokenizer;
use crate::util::text::format_thousands;

/// Returns an error if the `declared` count of `item_name` differs from the `actual` count.
pub(super) fn check_declared_count(
    tokenizer: &Tokenizer<'_>,
    item_name: &str,
    declared: u64,
    actual: u64,
) -> Result<()> {
    if declared == actual {
        Ok(())
    } else {
        Err(tokenizer.create_file_error(format_count_mismatch(item_name, declared, actual)))
    }
}

/// The error message for a `declared` count of `item_name` that differs from the `actual` count.
pub(super) fn format_count_mismatch(item_name: &str, declared: u64, actual: u64) -> String {
    let cause = if actual < declared { "the file is truncated" } else { "its size line is wrong" };
    format!(
        "{} {item_name} declared, {} found: {cause}",
        format_thousands(declared),
        format_thousands(actual)
    )
}
