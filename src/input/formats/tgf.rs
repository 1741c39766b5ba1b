//! The Trivial Graph Format: a line for each node, a line with only `#`, and a line for each edge.
//! Labels may follow the ids, and are not read.

use std::collections::HashSet;

use super::probe::FormatProbe;
use super::spec::{FormatHandler, FormatSpec, GraphFormat};
use crate::error::Result;
use crate::graph::Side;
use crate::input::direction::DeclaredDirection;
use crate::input::records::edge_writer::create_edge_writer;
use crate::input::source::stream::TextSource;
use crate::input::text::fields::{is_line_end, strip_comment_prefix};
use crate::input::text::tokenizer::{DelimiterSet, Tokenizer};
use crate::input::{Format, InputSummary, ReadContext};
use crate::message::message;

pub(super) const SPEC: FormatSpec = FormatSpec {
    display_name: "TGF",
    extensions: &["tgf"],
    matches_signature,
    handler: FormatHandler::Graph(GraphFormat {
        format: Format::Tgf,
        resembles_table: true,
        supported_settings: &[],
        declares_direction: false,
        read_graph,
    }),
};

const MAX_SAMPLED_EDGES: usize = 100;

/// Whether lines that start with distinct ids are followed by a lone `#`, and by edges among them.
fn matches_signature(probe: &FormatProbe<'_>) -> bool {
    if !probe.contains_bytes(b"#") {
        return false;
    }
    let mut lines = probe
        .head
        .split(|&byte| is_line_end(byte))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty());
    let mut ids = HashSet::new();
    let mut labels = Vec::new();
    for line in lines.by_ref().take_while(|&line| line != b"#") {
        if strip_comment_prefix(line).is_some() || !ids.insert(split_words(line).next()) {
            return false;
        }
        labels.push(split_words(line).nth(1));
    }
    let labels_are_ids = labels.iter().all(|label| {
        label.is_some_and(|label| label.iter().all(u8::is_ascii_digit)) || ids.contains(label)
    });
    let mut edges = lines.take(MAX_SAMPLED_EDGES).peekable();
    // If both columns above the `#` are ids, those lines are edges and the `#` is a comment.
    !labels_are_ids
        && edges.peek().is_some()
        && edges.all(|line| {
            ids.contains(&split_words(line).next()) && ids.contains(&split_words(line).nth(1))
        })
}

fn split_words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn read_graph(
    source: TextSource<'_>,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    let mut edge_writer = create_edge_writer(DeclaredDirection::Directed, summary, context)?;
    let mut tokenizer = Tokenizer::new(source, context.job);
    let mut source = Vec::new();
    let mut target = Vec::new();
    let mut is_edge_section = false;
    while tokenizer.peek_byte()?.is_some() {
        if !tokenizer.read_word(&DelimiterSet::WHITESPACE, &mut source)? {
            tokenizer.skip_line()?;
            continue;
        }
        if source == b"#" {
            is_edge_section = true;
        } else if !is_edge_section {
            edge_writer.add_node(tokenizer.parse_name(&source)?, Side::First)?;
        } else {
            let has_target = tokenizer.read_word(&DelimiterSet::WHITESPACE, &mut target)?;
            tokenizer.require_value(has_target.then_some(()), "a source and a target")?;
            edge_writer
                .add_edge([tokenizer.parse_name(&source)?, tokenizer.parse_name(&target)?], None)?;
        }
        tokenizer.skip_line()?;
    }
    if !is_edge_section {
        let cause = "no line with only # ends its nodes. If this is not a TGF file, give ";
        return Err(tokenizer.create_file_error(message![cause, Format::Edgelist.to_setting()]));
    }
    edge_writer.finish_input(summary)
}
