//! Reads a text edge list, and reports warnings about ambiguous content.

use super::declared_schema::HeaderConvention;
use super::events;
use super::parser::{EdgeParser, ParseStats};
use super::shape::EdgeListSchema;
use super::size_line::{AmbiguousFirstRow, FirstRowKind, MatrixSize, SizeLine, matches_counts};
use crate::error::{Error, Result};
use crate::graph::{Name, Side};
use crate::input::formats::counts::format_count_mismatch;
use crate::input::records::edge_writer::{EdgeWriter, check_declared_nodes};
use crate::input::schema::EdgeLayout;
use crate::input::source::partition::HivePartition;
use crate::input::source::stream::TextSource;
use crate::input::text::blocks::{BLOCK_BYTES, BlockReader};
use crate::input::text::head::FileHead;
use crate::input::{Format, InputSummary, ReadContext};
use crate::message::{Note, NoteCode, Setting, message};
use crate::util::text::{format_count, truncate_for_display};

/// A text edge list whose schema is inferred.
pub(in crate::input) struct TextEdgeReader<'a> {
    source: TextSource<'a>,
    /// `None` if it has no rows.
    schema: Option<EdgeListSchema>,
    pub(super) block_bytes: usize,
}

impl<'a> TextEdgeReader<'a> {
    pub fn open_source(
        source: TextSource<'a>,
        partitions: &[HivePartition],
        summary: &mut InputSummary,
        context: &ReadContext<'_>,
    ) -> Result<Self> {
        let head = FileHead::from_source(&source)?;
        let schema = EdgeListSchema::infer_schema(&head, partitions, summary, context)?;
        if let Some(schema) = &schema {
            let body = &head.text[schema.body.offset..];
            let first_edge = EdgeParser::new(head.file, schema, context.sink).find_first_edge(body);
            summary.first_edge = first_edge
                .as_ref()
                .map(|endpoints| endpoints.each_ref().map(|name| truncate_for_display(name)));
            let are_words = |endpoints: &[Vec<u8>; 2]| {
                endpoints.iter().all(|name| matches!(Name::new(name), Name::Text(_)))
            };
            let is_header_unknown = context.options.header.is_none()
                && schema.header.is_none()
                && schema.body.allows_comment_prefix;
            // With conditions, the first edge need not be the first row.
            if is_header_unknown && context.options.conditions.is_empty() {
                summary.validation_hints.possible_header = first_edge.filter(are_words);
            }
        }
        Ok(Self { source, schema, block_bytes: BLOCK_BYTES })
    }

    pub fn get_layout(&self) -> Option<&EdgeLayout> {
        self.schema.as_ref().map(|schema| &schema.layout)
    }

    pub fn read_edges(self, summary: &mut InputSummary, context: &ReadContext<'_>) -> Result<()> {
        let Some(schema) = &self.schema else { return Ok(()) };
        let file = &self.source.name.clone();
        if let SizeLine::Matrix(size) = schema.size_line {
            let [rows, columns] = size.dimensions;
            let node_count = if schema.layout.direction_policy.is_bipartite() {
                rows.saturating_add(columns)
            } else {
                rows
            };
            check_declared_nodes(node_count, file, context)?;
        }
        let blocks = BlockReader::new(self.source, schema.body, self.block_bytes);
        let mut stats = ParseStats::default();
        if schema.declared.convention == Some(HeaderConvention::Konect { is_dynamic: true }) {
            events::read_events(blocks, schema, summary, context)?;
        } else {
            let parsers = context.reserve_parsers(0, file)?;
            let new_parser = || EdgeParser::new(file, schema, context.sink);
            let cpu_features = context.job.get_cpu_features();
            let parse =
                |parser: &mut EdgeParser<'_>, text: &[u8]| parser.parse_block(text, cpu_features);
            for parser in blocks.parse_blocks(context.job, parsers.count, new_parser, parse)? {
                stats.merge_stats(parser.stats);
                parser.rows.finish_input(summary)?;
            }
            resolve_size_line(schema, &stats, summary, context)?;
        }
        if let Some(rows) =
            schema.declared.get_konect_row_count().filter(|&rows| rows > summary.count_data_rows())
        {
            return Err(Error::new_input(
                file,
                None,
                format_count_mismatch("rows", rows, summary.count_data_rows()),
            ));
        }
        add_warnings(schema, &stats, summary);
        Ok(())
    }
}

/// Determines whether the row above the body is a size line, from the body's row count.
fn resolve_size_line(
    schema: &EdgeListSchema,
    stats: &ParseStats,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    let row_count = summary.count_data_rows();
    match &schema.size_line {
        SizeLine::Absent => Ok(()),
        SizeLine::Matrix(size) => add_matrix_nodes(size, schema, summary, context),
        SizeLine::Counts { counts, .. } if matches_counts(counts, row_count, stats.max_id) => {
            summary.skipped_rows += 1;
            Ok(())
        }
        SizeLine::Counts { line, .. } => {
            let message = message![
                "this row is shaped unlike the rest, but as a size line it does not match the ",
                format!(
                    "{} below. The file may be truncated. Otherwise, ",
                    format_count(row_count, "row")
                ),
                Setting::HEADER,
                " skips the row, ",
                Setting::COLUMNS.with_value("1,2"),
                " reads it as an edge, and ",
                Format::Adjlist.to_setting(),
                " reads adjacency lists"
            ];
            Err(Error::new_input(&summary.name, Some(*line), message))
        }
        SizeLine::Ambiguous(row) => {
            let largest_id = (stats.non_numeric_count == 0).then_some(stats.max_id);
            match row.resolve_kind(row_count, largest_id) {
                FirstRowKind::Counts => summary.skipped_rows += 1,
                FirstRowKind::Edge => add_first_row(row, schema, summary, context)?,
                FirstRowKind::AmbiguousEdge => {
                    add_first_row(row, schema, summary, context)?;
                    let [first, second] = row.endpoints;
                    let text = message![
                        format!(
                            "The first row, {first} {second}, was read as an edge, but could be "
                        ),
                        "the counts of nodes and rows. If so, give ",
                        Setting::HEADER,
                        "."
                    ];
                    summary.notes.push(Note::new(NoteCode::PossibleSizeLine, text));
                }
            }
            Ok(())
        }
    }
}

fn add_matrix_nodes(
    size: &MatrixSize,
    schema: &EdgeListSchema,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    if size.entry_count != summary.count_data_rows() {
        return Err(Error::new_input(
            &summary.name,
            None,
            format_count_mismatch("entries", size.entry_count, summary.count_data_rows()),
        ));
    }
    let mut edge_writer = EdgeWriter::new(schema.layout.direction_policy, context.sink);
    // The user may have swapped the endpoints.
    let [sources, targets] = schema.layout.endpoints.map(|column| size.dimensions[column.min(1)]);
    edge_writer.add_node_range(1..=sources, Side::First)?;
    if schema.layout.direction_policy.is_bipartite() {
        edge_writer.add_node_range(1..=targets, Side::Second)?;
    }
    edge_writer.finish_input(summary)
}

fn add_first_row(
    row: &AmbiguousFirstRow,
    schema: &EdgeListSchema,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    let file = summary.name.clone();
    let mut parser = EdgeParser::new(&file, schema, context.sink);
    parser.parse_block(&row.text, context.job.get_cpu_features()).map_err(|error| match error {
        Error::Input { file, problem, .. } => Error::Input { file, line: Some(row.line), problem },
        other => other,
    })?;
    if parser.rows.edge_writer.edge_count > 0 {
        summary.first_edge = EdgeParser::new(&file, schema, context.sink)
            .find_first_edge(&row.text)
            .map(|endpoints| endpoints.map(|name| truncate_for_display(&name)));
    }
    parser.rows.finish_input(summary)
}

fn add_warnings(schema: &EdgeListSchema, stats: &ParseStats, summary: &mut InputSummary) {
    let row_count = summary.count_data_rows();
    let mut add_note = |code, text: String| summary.notes.push(Note::new(code, text));
    if let Some(example) = &stats.min_non_numeric_name {
        let count = format_count(stats.non_numeric_count, "endpoint");
        let example = truncate_for_display(example);
        add_note(
            NoteCode::StrayNames,
            format!(
                "Most ids are integers, but not at {count}, such as \"{example}\". Those were kept as \
             nodes of their own."
            ),
        );
    }
    if stats.prefixed_row_count > 0 {
        let rows = format_count(stats.prefixed_row_count, "row");
        add_note(
            NoteCode::MarkedRows,
            format!(
                "In {rows}, a leading #, % or // was read as part of a name. A comment needs a space \
             after its prefix."
            ),
        );
    }
    if stats.repeated_header_count > 0 {
        let repeats = format_count(stats.repeated_header_count, "repeat");
        add_note(
            NoteCode::RepeatedHeader,
            format!("Skipped {repeats} of the header further down."),
        );
    }
    if schema.get_endpoint_styles().iter().any(|style| style.has_integral_floats) {
        add_note(
            NoteCode::FloatIds,
            "Ids written as floats, such as 12.0, were read as whole numbers.".into(),
        );
    }
    if let Some(edge_count) = schema
        .declared
        .edge_count
        .filter(|&edge_count| edge_count > row_count && edge_count / 2 != row_count)
    {
        let edge_count = format_count(edge_count, "edge");
        let rows = format_count(row_count, "row");
        add_note(
            NoteCode::FewerRowsThanDeclared,
            format!(
                "Its comments declare {edge_count}, but it has {rows}. Check that it is not truncated."
            ),
        );
    }
}
