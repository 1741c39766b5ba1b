//! The one writer of every table: CSV, TSV or Parquet, as the file's extension specifies.

mod chunks;
mod column;
mod node_table;
#[cfg(feature = "parquet")]
mod parquet;
mod text;
mod writer;

pub(crate) use chunks::{BatchStatus, CHUNK_BYTES};
pub(crate) use column::{CellValue, Column, ColumnType};
pub(crate) use node_table::{NodeColumn, batch_all_nodes, write_node_table};
pub(crate) use text::needs_quotes;
pub(crate) use writer::{RowBuffer, TableWriter};
