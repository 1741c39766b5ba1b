//! Opening an input of edges in any format, and reading it.

use super::delimited::TextEdgeReader;
use super::parquet_file::{is_parquet, open_parquet};
use super::registry::{DetectedFormat, detect_format};
use super::spec::GraphFormat;
use super::table::{EdgeTable, InputTable};
use crate::error::Result;
use crate::input::source::compression::{Compression, MAX_WINDOW_BYTES};
use crate::input::source::stream::{HEAD_BYTES, TextSource};
use crate::input::{InferredEndpoints, InputPart, InputSummary, ReadContext, WORKER_BYTES};
use crate::message::Setting;

/// An opened edge input, whose format and layout are detected and whose rows are not yet read.
pub(crate) struct EdgeInput<'a> {
    reader: EdgeReader<'a>,
    summary: InputSummary,
    compression: Option<Compression>,
}

enum EdgeReader<'a> {
    Table(Box<EdgeTable>),
    Text(Box<TextEdgeReader<'a>>),
    Graph(&'static GraphFormat, TextSource<'a>),
}

impl<'a> EdgeInput<'a> {
    pub fn open_part(part: &InputPart, context: &ReadContext<'a>) -> Result<Self> {
        if is_parquet(&part.path) {
            let table = open_parquet(&part.path)?;
            let is_supported = |setting: &Setting| !setting.is_in(&[Setting::FORMAT]);
            context.options.check_supported(is_supported, &table.name, "Parquet")?;
            let mut input = Self::from_table(table.with_partitions(&part.partitions), context)?;
            input.summary.format = Some("Parquet");
            return Ok(input);
        }
        let source = TextSource::open_path(&part.path, context)?;
        let compression = source.compression;
        let mut summary = InputSummary {
            name: source.name.clone(),
            compression: compression.map(Compression::get_name),
            ..InputSummary::default()
        };
        let reader =
            match detect_format(&source, context.options)? {
                DetectedFormat::Delimited => EdgeReader::Text(Box::new(
                    TextEdgeReader::open_source(source, &part.partitions, &mut summary, context)?,
                )),
                DetectedFormat::Graph { display_name, format } => {
                    let is_supported = |setting: &Setting| format.supports_setting(setting);
                    context.options.check_supported(is_supported, &source.name, display_name)?;
                    summary.format = Some(display_name);
                    EdgeReader::Graph(format, source)
                }
            };
        Ok(Self { reader, summary, compression })
    }

    pub fn from_table(table: InputTable, context: &ReadContext<'_>) -> Result<Self> {
        let mut summary = InputSummary { name: table.name.clone(), ..InputSummary::default() };
        let reader =
            EdgeReader::Table(Box::new(EdgeTable::open_table(table, &mut summary, context)?));
        Ok(Self { reader, summary, compression: None })
    }

    /// The endpoint columns, if they were inferred.
    pub fn get_inferred_endpoints(&self) -> Option<InferredEndpoints> {
        match &self.reader {
            EdgeReader::Table(table) => table.layout.inferred_endpoints.clone(),
            EdgeReader::Text(text) => text.get_layout()?.inferred_endpoints.clone(),
            EdgeReader::Graph(..) => None,
        }
    }

    /// The memory needed to read this input on one thread, or `None` if it needs more threads to be
    /// read at full speed.
    pub fn estimate_serial_bytes(&self) -> Option<u64> {
        let decoder_bytes = match self.compression {
            Some(compression) if compression.has_window() => MAX_WINDOW_BYTES,
            _ => 2 * HEAD_BYTES as u64,
        };
        match &self.reader {
            EdgeReader::Table(table) => Some(WORKER_BYTES + table.worker_bytes),
            EdgeReader::Text(_) if self.compression.is_none() => None,
            _ => Some(WORKER_BYTES + HEAD_BYTES as u64 + decoder_bytes),
        }
    }

    /// Sends every row to the sink of `context`.
    pub fn read_edges(self, context: &ReadContext<'_>) -> Result<InputSummary> {
        let Self { reader, mut summary, .. } = self;
        match reader {
            EdgeReader::Table(table) => table.read_edges(&mut summary, context)?,
            EdgeReader::Text(text) => text.read_edges(&mut summary, context)?,
            EdgeReader::Graph(format, source) => {
                let _memory = context.with_single_thread().reserve_parsers(0, &source.name)?;
                summary.validation_hints.declares_direction = format.declares_direction;
                (format.read_graph)(source, &mut summary, context)?;
            }
        }
        Ok(summary)
    }
}
