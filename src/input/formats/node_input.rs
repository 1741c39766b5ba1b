//! Reading a node list from a file.

use std::path::Path;

use super::delimited;
use super::parquet_file::{is_parquet, open_parquet};
use super::registry::reject_unsupported_formats;
use super::table::read_node_table;
use crate::error::Result;
use crate::input::source::stream::TextSource;
use crate::input::{InputSummary, NodeListWriter, ReadContext};

/// Adds the rows of a node list in text or Parquet to `list`.
///
/// `edges` determines whether a row such as `New York` is one name, or a name and a class.
pub(crate) fn read_node_file(
    path: &Path,
    class_column: Option<&str>,
    edges: &[InputSummary],
    list: &mut NodeListWriter<'_>,
    context: &ReadContext<'_>,
) -> Result<()> {
    if is_parquet(path) {
        return read_node_table(open_parquet(path)?, class_column, list, context);
    }
    let source = TextSource::open_path(path, context)?;
    reject_unsupported_formats(&source)?;
    delimited::read_nodes(source, class_column, edges, list, context)
}
