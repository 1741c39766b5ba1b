//! Cytoscape's SIF: a source, a relation and any number of targets on each line, or a lone node.
//!
//! Each target makes a row of three cells, so that conditions apply as they do to any table.

use super::spec::{FormatHandler, FormatSpec, GraphFormat};
use crate::error::Result;
use crate::graph::Side;
use crate::input::records::edges::EdgeRowProcessor;
use crate::input::schema::{DeclaredSchema, EdgeLayout, SampledColumn, TableSample, names};
use crate::input::source::stream::TextSource;
use crate::input::text::fields::{ColumnStyle, Field};
use crate::input::text::tokenizer::{DelimiterSet, Tokenizer};
use crate::input::{ColumnKind, Format, InputSummary, ReadContext};
use crate::message::{Setting, message};

pub(super) const SPEC: FormatSpec = FormatSpec {
    display_name: "SIF",
    extensions: &["sif"],
    matches_signature: |_| false,
    handler: FormatHandler::Graph(GraphFormat {
        format: Format::Sif,
        resembles_table: false,
        supported_settings: &[
            Setting::HEADER,
            Setting::DELIMITER,
            Setting::BIPARTITE,
            Setting::COLUMNS,
            Setting::WHERE,
            Setting::SKIP_MISSING,
        ],
        declares_direction: false,
        read_graph,
    }),
};

const COLUMNS: [&str; 3] = ["source", "interaction", "target"];

fn read_graph(
    source: TextSource<'_>,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    // If the head contains a tab, spaces are part of the names.
    let default_delimiter = if source.get_head().contains(&b'\t') { b'\t' } else { b' ' };
    let delimiters = match context.options.delimiter.unwrap_or(default_delimiter) {
        b' ' => DelimiterSet::WHITESPACE,
        delimiter => DelimiterSet::from_bytes(&[delimiter]),
    };
    let sample = TableSample {
        file: source.name.clone(),
        has_header: true,
        is_frame: false,
        columns: COLUMNS.map(|name| SampledColumn::new(name.into(), ColumnKind::Ids)).into(),
    };
    let layout = EdgeLayout::infer_layout(&sample, DeclaredSchema::default(), context)?;
    let mut rows = EdgeRowProcessor::new(&layout, context.sink);
    let mut tokenizer = Tokenizer::new(source, context.job);
    let mut cells: [Vec<u8>; 3] = Default::default();
    let mut is_first_line = true;
    while tokenizer.skip_to_content(true)? {
        let [node, relation, target] = &mut cells;
        let has_node = tokenizer.read_word(&delimiters, node)?;
        let has_relation = tokenizer.read_word(&delimiters, relation)?;
        let mut has_target = tokenizer.read_word(&delimiters, target)?;
        if has_node
            && std::mem::take(&mut is_first_line)
            && context.options.header.unwrap_or_else(|| is_header(&cells))
        {
            summary.skipped_rows += 1;
            has_target = false;
        } else if has_node && !has_relation {
            rows.edge_writer.add_node(tokenizer.parse_name(&cells[0])?, Side::First)?;
        } else if has_node && !has_target && !context.options.skip_missing {
            let cause = "the line has a relation but no target. If this is not a SIF file, give ";
            return Err(tokenizer.create_error(message![cause, Format::Edgelist.to_setting()]));
        } else {
            has_target = has_node;
        }
        while has_target {
            let cell = |column: usize| {
                Field::from_unquoted(&cells[column]).to_cell(&cells[column], ColumnStyle::default())
            };
            rows.process_row(cell)
                .map_err(|error| error.into_error(|message| tokenizer.create_error(message)))?;
            has_target = tokenizer.read_word(&delimiters, &mut cells[2])?;
        }
        tokenizer.skip_line()?;
    }
    rows.finish_input(summary)
}

/// Whether a line is `source interaction target` or `PARTICIPANT_A TYPE PARTICIPANT_B`.
fn is_header(cells: &[Vec<u8>; 3]) -> bool {
    let has_relation_name = ["interaction", "relation", "type"].iter().any(|word| {
        memchr::memmem::find(&cells[1].to_ascii_lowercase(), word.as_bytes()).is_some()
    });
    let endpoints = names::find_named_endpoints(cells)
        .or_else(|| Some(names::find_paired_endpoints(cells)?.endpoints));
    has_relation_name && endpoints == Some([0, 2])
}
