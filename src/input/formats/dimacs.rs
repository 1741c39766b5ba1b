//! DIMACS: a line `p KIND NODES LINKS`, and then arcs (`a 1 2`) or edges (`e 1 2`, or just `1 2`).

use super::counts::check_declared_count;
use super::probe::FormatProbe;
use super::spec::{FormatHandler, FormatSpec, GraphFormat};
use crate::error::Result;
use crate::graph::{Name, Side};
use crate::input::direction::DeclaredDirection;
use crate::input::records::edge_writer::{check_declared_nodes, create_edge_writer};
use crate::input::source::stream::TextSource;
use crate::input::text::tokenizer::Tokenizer;
use crate::input::{Format, InputSummary, ReadContext};

pub(super) const SPEC: FormatSpec = FormatSpec {
    display_name: "DIMACS",
    extensions: &[],
    matches_signature,
    handler: FormatHandler::Graph(GraphFormat {
        format: Format::Dimacs,
        resembles_table: false,
        supported_settings: &[],
        declares_direction: true,
        read_graph,
    }),
};

fn matches_signature(probe: &FormatProbe<'_>) -> bool {
    let is_count = |word: &str| word.parse::<u64>().is_ok();
    let first = probe.iter_line_words().find(|words| words[0] != "c");
    first.is_some_and(
        |words| matches!(words[..], ["p", _, node_count, edge_count] if is_count(node_count) && is_count(edge_count)),
    )
}

fn read_graph(
    source: TextSource<'_>,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    const PROBLEM_LINE: &str = "DIMACS's problem line, such as \"p edge 5 7\"";
    let mut tokenizer = Tokenizer::new(source, context.job);
    while tokenizer.skip_to_content(false)? && tokenizer.peek_byte()? == Some(b'c') {
        tokenizer.skip_line()?;
    }
    let is_problem_line = tokenizer.peek_byte()? == Some(b'p') && tokenizer.skip_word()?;
    tokenizer.skip_while(|byte| byte == b' ' || byte == b'\t')?;
    let kind = tokenizer.take_while(|byte| !byte.is_ascii_whitespace())?;
    if kind.ends_with(b"cnf") {
        return Err(tokenizer.create_error("it is a formula in DIMACS's CNF, not a graph"));
    }
    tokenizer.require_value(is_problem_line.then_some(()), PROBLEM_LINE)?;
    let counts = tokenizer.read_integer()?.zip(tokenizer.read_integer()?);
    let (node_count, declared_edge_count) = tokenizer.require_value(counts, PROBLEM_LINE)?;
    check_declared_nodes(node_count, &summary.name, context)?;
    tokenizer.skip_line()?;

    let mut edge_writer = create_edge_writer(DeclaredDirection::Directed, summary, context)?;
    while tokenizer.skip_to_content(false)? {
        let directed = match tokenizer.peek_byte()? {
            Some(tag @ (b'a' | b'e')) => tokenizer.skip_word().map(|_| tag == b'a')?,
            Some(b'0'..=b'9') => false,
            // Comments, and problem-specific node and parameter lines.
            Some(b'c' | b'n' | b'v' | b'd' | b'x' | b's' | b't') => {
                tokenizer.skip_line()?;
                continue;
            }
            _ => {
                return Err(
                    tokenizer.create_error("expected a line of DIMACS that starts with a, e or c")
                );
            }
        };
        let endpoints =
            tokenizer.read_node_number(node_count)?.zip(tokenizer.read_node_number(node_count)?);
        let endpoints: [u64; 2] =
            tokenizer.require_value(endpoints, "the numbers of two nodes")?.into();
        edge_writer.add_edge(endpoints.map(Name::Number), Some(directed))?;
        tokenizer.skip_line()?;
    }
    // Some files list each edge in both directions, and count it once.
    let actual_count = edge_writer.edge_count;
    if declared_edge_count.checked_mul(2) != Some(actual_count) {
        check_declared_count(&tokenizer, "edges", declared_edge_count, actual_count)?;
    }
    edge_writer.add_node_range(1..=node_count, Side::First)?;
    edge_writer.finish_input(summary)
}
