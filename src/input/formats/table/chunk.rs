//! The interface through which a table's rows are read.

use std::ops::ControlFlow;

use crate::error::Result;
use crate::input::CellBuffer;

/// Consecutive rows of an [`InputTable`](super::InputTable), which one thread reads.
pub trait TableChunk: Send {
    /// How many rows it has.
    fn count_rows(&self) -> u64;

    /// Its size in the file, for progress reporting.
    fn get_stored_bytes(&self) -> u64 {
        0
    }

    /// Calls `visit` with the cells of `columns` for consecutive row ranges, until it returns
    /// `Break`. A range should have a few thousand rows, or fewer if their text is long.
    fn read_columns(
        &self,
        columns: &[usize],
        visit: &mut dyn FnMut(&[CellBuffer]) -> Result<ControlFlow<()>>,
    ) -> Result<()>;
}
