//! Tables with typed columns: Parquet files and data frames.

mod chunk;
mod edges;
mod input_table;
mod nodes;
mod source;

pub use chunk::TableChunk;
pub(super) use edges::EdgeTable;
pub use input_table::{InputTable, TableColumn};
pub(crate) use nodes::read_node_table;
