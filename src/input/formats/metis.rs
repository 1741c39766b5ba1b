//! METIS: the counts of nodes and edges, and then a line of neighbours for each node from 1.

use std::collections::HashSet;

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
use crate::message::message;

pub(super) const SPEC: FormatSpec = FormatSpec {
    display_name: "METIS",
    extensions: &["metis"],
    matches_signature,
    handler: FormatHandler::Graph(GraphFormat {
        format: Format::Metis,
        resembles_table: true,
        supported_settings: &[],
        declares_direction: true,
        read_graph,
    }),
};

/// The number of leading bytes examined to detect METIS.
const MAX_SAMPLED_BYTES: usize = 1 << 18;
/// Without the file extension, this many edges must be listed from both endpoints.
const MIN_SYMMETRIC_EDGES: usize = 3;

/// The first line: `node_count edge_count [format [weights]]`.
struct MetisHeader {
    node_count: u64,
    edge_count: u64,
    /// The number of sizes and weights that precede a node's neighbours.
    leading_value_count: u64,
    has_edge_weights: bool,
}

impl MetisHeader {
    fn from_numbers(numbers: &[u64]) -> Option<Self> {
        let (node_count, edge_count, format, weights) = match *numbers {
            [node_count, edge_count] => (node_count, edge_count, 0, 1),
            [node_count, edge_count, format] => (node_count, edge_count, format, 1),
            [node_count, edge_count, format, weights] => (node_count, edge_count, format, weights),
            _ => return None,
        };
        // The format's three digits say whether there are node sizes, node weights and edge weights.
        let [sizes, node_weights, edge_weights] = [format / 100, format / 10 % 10, format % 10];
        (sizes.max(node_weights).max(edge_weights) <= 1).then(|| Self {
            node_count,
            edge_count,
            leading_value_count: sizes.saturating_add(node_weights * weights),
            has_edge_weights: edge_weights == 1,
        })
    }
}

/// Whether the first lines are METIS: every edge among them is listed from both endpoints, which
/// almost never occurs in an edge list.
fn matches_signature(probe: &FormatProbe<'_>) -> bool {
    let head = probe.head;
    let is_entire_file = probe.is_head_complete && head.len() <= MAX_SAMPLED_BYTES;
    let text = String::from_utf8_lossy(&head[..head.len().min(MAX_SAMPLED_BYTES)]);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut lines = Vec::from_iter(
        text.lines()
            .filter(|line| !line.starts_with('%'))
            .skip_while(|line| line.trim().is_empty()),
    );
    if !is_entire_file {
        lines.pop();
    }
    let parse_numbers = |line: &str| {
        line.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<u64>>>()
    };
    let Some((header, lists)) = lines.split_first().and_then(|(first, lists)| {
        Some((MetisHeader::from_numbers(&parse_numbers(first)?)?, lists))
    }) else {
        return false;
    };
    let mut entry_count = 0;
    let mut seen = HashSet::new();
    for (node, line) in (1..).zip(lists) {
        let words = line.split_whitespace().skip(header.leading_value_count as usize);
        for word in words.step_by(1 + usize::from(header.has_edge_weights)) {
            let Some(neighbor) = word.parse().ok().filter(|neighbor| {
                node <= header.node_count && (1..=header.node_count).contains(neighbor)
            }) else {
                return false;
            };
            entry_count += 1;
            if neighbor < node && !seen.contains(&[neighbor, node]) {
                return false;
            }
            if neighbor != node && neighbor <= lists.len() as u64 {
                seen.insert([node, neighbor]);
            }
        }
    }
    let is_symmetric = seen.iter().all(|&[node, neighbor]| seen.contains(&[neighbor, node]));
    let has_enough_evidence = seen.len() >= 2 * MIN_SYMMETRIC_EDGES
        && (!is_entire_file || header.edge_count.checked_mul(2) == Some(entry_count));
    is_symmetric && (has_enough_evidence || probe.extension == "graph")
}

fn read_graph(
    source: TextSource<'_>,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    let mut tokenizer = Tokenizer::new(source, context.job);
    let header = read_header(&mut tokenizer)?;
    check_declared_nodes(header.node_count, &summary.name, context)?;
    let keeps_both_directions = context.options.directed == Some(true);
    let mut edge_writer = create_edge_writer(DeclaredDirection::Undirected, summary, context)?;
    let mut entry_count = 0;
    let mut self_loop_count = 0;
    // The edge hashes cancel if each edge is listed from both endpoints.
    let mut asymmetry_checksum = 0_u64;
    for node in 1..=header.node_count {
        while tokenizer.peek_byte()? == Some(b'%') {
            tokenizer.skip_line()?;
        }
        for _ in 0..header.leading_value_count {
            if !tokenizer.skip_word()? {
                break;
            }
        }
        let initial_count = entry_count;
        while let Some(neighbor) = tokenizer.read_node_number(header.node_count)? {
            if header.has_edge_weights && !tokenizer.skip_word()? {
                return Err(tokenizer
                    .create_error("a neighbour lacks the weight that the first line declares"));
            }
            entry_count += 1;
            self_loop_count += u64::from(neighbor == node);
            let hash = hash_edge(node.min(neighbor), node.max(neighbor));
            asymmetry_checksum = asymmetry_checksum
                .wrapping_add_signed(neighbor.cmp(&node) as i64 * (hash >> 1) as i64);
            if node <= neighbor || keeps_both_directions {
                edge_writer.add_edge([node, neighbor].map(Name::Number), None)?;
            }
        }
        if entry_count == initial_count {
            edge_writer.add_node(Name::Number(node), Side::First)?;
        }
        tokenizer.skip_line()?;
    }

    let hint = message![". If this is not a METIS file, give ", Format::Edgelist.to_setting()];
    if tokenizer.skip_to_content(false)? {
        let cause =
            format!("the first line declares {} nodes, but more lines follow", header.node_count);
        return Err(tokenizer.create_error(message![cause, hint]));
    }
    // Some writers count a self loop as an edge and some as half of one; a directed one counts arcs.
    let count_matches = entry_count / 2 == header.edge_count
        || keeps_both_directions && entry_count == header.edge_count;
    if !count_matches {
        check_declared_count(
            &tokenizer,
            "edges",
            header.edge_count,
            (entry_count + self_loop_count) / 2,
        )?;
    }
    if asymmetry_checksum != 0 && !keeps_both_directions {
        return Err(tokenizer.create_file_error(
            "some edges are listed from only one of their endpoints, but METIS needs both",
        ));
    }
    edge_writer.finish_input(summary)
}

fn read_header(tokenizer: &mut Tokenizer<'_>) -> Result<MetisHeader> {
    const MAX_NUMBERS: usize = 4;
    tokenizer.skip_to_content(false)?;
    let mut numbers = Vec::new();
    while numbers.len() <= MAX_NUMBERS
        && let Some(number) = tokenizer.read_integer()?
    {
        numbers.push(number);
    }
    let header = tokenizer.require_value(
        MetisHeader::from_numbers(&numbers),
        "METIS's first line: nodes, edges and perhaps a format",
    )?;
    tokenizer.skip_line()?;
    Ok(header)
}

#[inline(always)]
fn hash_edge(low: u64, high: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&(low << 32 | high).to_le_bytes())
}
