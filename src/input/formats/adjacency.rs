//! Adjacency lists: a node and then its neighbours on each line, as NetworkX writes them, or as in
//! `1: 2 3` and `1,"[2, 3]"`.

use super::spec::{FormatHandler, FormatSpec, GraphFormat};
use crate::error::Result;
use crate::graph::Side;
use crate::input::direction::DeclaredDirection;
use crate::input::records::edge_writer::create_edge_writer;
use crate::input::source::stream::TextSource;
use crate::input::text::fields::{find_next_line, is_line_end, strip_comment_prefix};
use crate::input::text::tokenizer::{DelimiterSet, Tokenizer};
use crate::input::{Format, InputSummary, ReadContext};
use crate::message::Setting;

pub(super) const SPEC: FormatSpec = FormatSpec {
    display_name: "adjacency lists",
    extensions: &["adjlist"],
    matches_signature: |_| false,
    handler: FormatHandler::Graph(GraphFormat {
        format: Format::Adjlist,
        resembles_table: true,
        supported_settings: &[Setting::HEADER, Setting::DELIMITER, Setting::BIPARTITE],
        declares_direction: false,
        read_graph,
    }),
};

/// The bytes that may separate numeric ids.
const PUNCTUATION: &[u8] = b" \t,;:|\"'()[]{}";
const MAX_SAMPLED_LINES: usize = 1000;

fn read_graph(
    source: TextSource<'_>,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    let dialect = AdjacencyDialect::from_head(source.get_head(), context);
    let mut edge_writer = create_edge_writer(DeclaredDirection::Directed, summary, context)?;
    let mut tokenizer = Tokenizer::new(source, context.job);
    if dialect.is_from_networkx {
        tokenizer.skip_line()?;
    }
    if dialect.has_header && tokenizer.skip_to_content(false)? {
        tokenizer.skip_line()?;
        summary.skipped_rows += 1;
    }
    let mut node = Vec::new();
    let mut neighbor = Vec::new();
    while tokenizer.skip_to_content(!dialect.has_numeric_ids)? {
        if tokenizer
            .read_word(dialect.node_delimiter.as_ref().unwrap_or(&dialect.delimiters), &mut node)?
        {
            tokenizer.skip_while(|byte| byte == b':' && dialect.node_delimiter.is_some())?;
            let node = tokenizer.parse_name(&node)?;
            let initial_count = edge_writer.edge_count;
            while tokenizer.read_word(&dialect.delimiters, &mut neighbor)? {
                if neighbor.starts_with(b"{") {
                    return Err(tokenizer.create_error(
                        "it contains an edge's attributes, not only a node's neighbours",
                    ));
                }
                if !neighbor.is_empty() {
                    edge_writer.add_edge([node, tokenizer.parse_name(&neighbor)?], None)?;
                }
            }
            if edge_writer.edge_count == initial_count {
                edge_writer.add_node(node, Side::First)?;
            }
        }
        tokenizer.skip_line()?;
    }
    edge_writer.finish_input(summary)
}

struct AdjacencyDialect {
    delimiters: DelimiterSet,
    /// A colon, where one follows each line's node.
    node_delimiter: Option<DelimiterSet>,
    has_header: bool,
    /// NetworkX's first comment has no whitespace after its prefix, and so resembles a node.
    is_from_networkx: bool,
    has_numeric_ids: bool,
}

impl AdjacencyDialect {
    fn from_head(head: &[u8], context: &ReadContext<'_>) -> Self {
        let is_content =
            |line: &&[u8]| !line.trim_ascii().is_empty() && strip_comment_prefix(line).is_none();
        let lines = Vec::from_iter(
            head.split(|&byte| is_line_end(byte)).filter(is_content).take(MAX_SAMPLED_LINES),
        );
        let is_numeric_line = |line: &&[u8]| {
            line.iter()
                .all(|byte| byte.is_ascii_digit() || *byte == b'-' || PUNCTUATION.contains(byte))
        };
        let has_text_above_numbers = lines.len() > 1
            && !lines[0].iter().any(u8::is_ascii_digit)
            && lines[1..].iter().all(is_numeric_line);
        let has_header = context.options.header.unwrap_or(has_text_above_numbers);
        let rows = lines.get(usize::from(has_header)..).unwrap_or_default();
        let has_numeric_ids = rows.iter().all(is_numeric_line);
        let delimiters = match context.options.delimiter {
            Some(b' ') => DelimiterSet::WHITESPACE,
            Some(delimiter) => DelimiterSet::from_bytes(&[delimiter]),
            None if has_numeric_ids => DelimiterSet::from_bytes(PUNCTUATION),
            None => {
                // A line without the separator is an isolated node, or has a name that contains a
                // space.
                let count_lines_with =
                    |byte: &u8| rows.iter().filter(|line| line.trim_ascii().contains(byte)).count();
                let is_separator = |&&byte: &&u8| {
                    count_lines_with(&byte) > 0
                        && (byte == b'\t' || 2 * count_lines_with(&byte) >= count_lines_with(&b' '))
                };
                let separator = b"\t;|,".iter().find(is_separator);
                separator
                    .map_or(DelimiterSet::WHITESPACE, |&byte| DelimiterSet::from_bytes(&[byte]))
            }
        };
        let has_colon = |line: &&[u8]| {
            line.trim_ascii().ends_with(b":") || memchr::memmem::find(line, b": ").is_some()
        };
        let node_delimiter = (!has_numeric_ids && rows.iter().all(has_colon))
            .then_some(DelimiterSet::from_bytes(b":"));
        let is_from_networkx =
            head.starts_with(b"#") && head[find_next_line(head, 0)..].starts_with(b"# GMT");
        Self { delimiters, node_delimiter, is_from_networkx, has_header, has_numeric_ids }
    }
}
