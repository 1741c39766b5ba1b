//! Users' files and tables to rows of arcs and nodes. `docs/input.md` states the rules.
//!
//! | Stage | Job |
//! |---|---|
//! | [`source`] | Finds the files and decompresses them |
//! | [`text`] | Splits text into tokens, rows and fields |
//! | [`formats`] | Knows each format. A table's format only yields named columns of [`Cell`]s |
//! | [`schema`] | Infers a table's header, its endpoints and its sides, from its first rows |
//! | [`records`] | Filters rows, turns cells into names, and passes batches to the builder |

mod batch;
mod cell;
mod context;
mod direction;
mod distinct;
mod format;
mod formats;
mod options;
mod preview;
mod records;
mod schema;
mod source;
mod summary;
mod text;

pub(crate) use batch::{BatchKind, BatchSink, InputBatch, NO_CLASS, PendingName, strip_side_tag};
pub(crate) use cell::parse_name;
pub use cell::{Cell, CellBuffer, ColumnKind};
pub(crate) use context::{ReadContext, WORKER_BYTES};
pub(crate) use distinct::DistinctNameEstimator;
pub use format::Format;
#[cfg(feature = "parquet")]
pub(crate) use formats::parquet::is_reading_parquet;
pub use formats::table::{InputTable, TableChunk, TableColumn};
pub(crate) use formats::{EdgeInput, read_node_file, read_node_table};
pub use options::ReadOptions;
pub(crate) use preview::{PreviewField, TablePreview};
pub use records::condition::Condition;
pub(crate) use records::edge_writer::NodeWriter;
pub(crate) use records::nodes::NodeListWriter;
pub(crate) use schema::{DeferredCheck, InferredEndpoints};
pub(crate) use source::directory::{
    InputPart, expand_directories, list_input_parts, list_protected_paths,
};
pub(crate) use source::stream::decode_text;
pub use summary::InputSummary;
