//! Pajek: `*Vertices`, and then sections of arcs or edges, as pairs, as lists or as a matrix.

use super::labels::NodeLabelMap;
use super::probe::FormatProbe;
use super::spec::{FormatHandler, FormatSpec, GraphFormat};
use crate::error::Result;
use crate::graph::{Name, Side};
use crate::input::direction::DeclaredDirection;
use crate::input::records::edge_writer::{EdgeWriter, check_declared_nodes, create_edge_writer};
use crate::input::source::stream::TextSource;
use crate::input::text::fields::Field;
use crate::input::text::tokenizer::{DelimiterSet, Tokenizer};
use crate::input::{Format, InputSummary, ReadContext};
use crate::message::Setting;
use crate::util::text::truncate_for_display;

pub(super) const SPEC: FormatSpec = FormatSpec {
    display_name: "Pajek",
    extensions: &[],
    matches_signature,
    handler: FormatHandler::Graph(GraphFormat {
        format: Format::Pajek,
        resembles_table: false,
        // For a two-mode file.
        supported_settings: &[Setting::BIPARTITE],
        declares_direction: true,
        read_graph,
    }),
};

fn matches_signature(probe: &FormatProbe<'_>) -> bool {
    probe.iter_line_words().enumerate().any(|(line, words)| match words[..] {
        ["*vertices", count, ..] => count.parse::<u64>().is_ok(),
        ["*arcs" | "*edges", ..] => line == 0,
        _ => false,
    })
}

fn read_graph(
    source: TextSource<'_>,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    const VERTICES: &str = "Pajek's *Vertices and their number";
    let mut tokenizer = Tokenizer::new(source, context.job);
    let mut keyword = read_keyword(&mut tokenizer)?;
    if keyword.as_deref() == Some("*network") {
        tokenizer.skip_line()?;
        keyword = read_keyword(&mut tokenizer)?;
    }
    tokenizer.require_value(keyword.filter(|keyword| keyword == "*vertices"), VERTICES)?;
    let node_count = tokenizer.read_integer()?;
    let node_count = tokenizer.require_value(node_count, VERTICES)?;
    check_declared_nodes(node_count, &summary.name, context)?;
    // A second number makes it a two-mode network, and counts the first mode's vertices.
    let first_side_count =
        tokenizer.read_integer()?.filter(|&count| count > 0 && count < node_count);
    if first_side_count.is_none() {
        context.options.check_supported(
            |setting| !setting.is_in(&[Setting::BIPARTITE]),
            &summary.name,
            "a Pajek network of one mode",
        )?;
    }
    tokenizer.skip_line()?;
    let direction = if first_side_count.is_some() {
        DeclaredDirection::Bipartite
    } else {
        DeclaredDirection::Directed
    };
    let mut reader = PajekReader {
        tokenizer,
        node_count,
        first_side_count,
        names: NodeLabelMap::new("", &summary.name, context)?,
        edge_writer: create_edge_writer(direction, summary, context)?,
    };
    reader.read_vertices()?;
    while let Some(keyword) = read_keyword(&mut reader.tokenizer)? {
        reader.tokenizer.skip_line()?;
        match keyword.as_str() {
            "*arcs" | "*edges" => reader.read_lists(1, keyword == "*arcs")?,
            "*arcslist" | "*edgeslist" => reader.read_lists(usize::MAX, keyword == "*arcslist")?,
            "*matrix" => reader.read_matrix()?,
            // A project file continues with vertex values.
            "*partition" | "*vector" | "*permutation" | "*cluster" => break,
            "*network" | "*vertices" => {
                return Err(reader
                    .tokenizer
                    .create_file_error("it contains more than one network"));
            }
            _ => {
                return Err(reader
                    .tokenizer
                    .create_file_error(format!("Pajek has no section {keyword}")));
            }
        }
    }
    reader.names.write_nodes(&mut reader.edge_writer, |node| get_side(node, first_side_count))?;
    reader.edge_writer.finish_input(summary)
}

/// The word that starts the next line, in lower case.
fn read_keyword(tokenizer: &mut Tokenizer<'_>) -> Result<Option<String>> {
    if !tokenizer.skip_to_content(false)? {
        return Ok(None);
    }
    Ok(Some(
        truncate_for_display(tokenizer.take_while(|byte| !byte.is_ascii_whitespace())?)
            .to_lowercase(),
    ))
}

fn get_side(node: u64, first_side_count: Option<u64>) -> Side {
    if first_side_count.is_some_and(|count| node > count) { Side::Second } else { Side::First }
}

struct PajekReader<'a, 'j> {
    tokenizer: Tokenizer<'j>,
    node_count: u64,
    first_side_count: Option<u64>,
    names: NodeLabelMap<'a>,
    edge_writer: EdgeWriter<'a>,
}

impl PajekReader<'_, '_> {
    /// Whether another line of the section follows.
    #[inline]
    fn has_line(&mut self) -> Result<bool> {
        Ok(self.tokenizer.skip_to_content(false)? && self.tokenizer.peek_byte()? != Some(b'*'))
    }

    fn read_vertices(&mut self) -> Result<()> {
        let mut label = Vec::new();
        let mut labeled_count = 0;
        while self.has_line()? {
            if let Some(node) = self.tokenizer.read_node_number(self.node_count)? {
                let has_label = self.tokenizer.read_word(&DelimiterSet::WHITESPACE, &mut label)?
                    && node == labeled_count + 1;
                labeled_count += u64::from(self.declare_node(node, has_label.then_some(&label))?);
            }
            self.tokenizer.skip_line()?;
        }
        // Vertices need not be listed.
        for node in labeled_count + 1..=self.node_count {
            self.declare_node(node, None)?;
            self.edge_writer.add_node(Name::Number(node), get_side(node, self.first_side_count))?;
        }
        Ok(())
    }

    fn declare_node(&mut self, node: u64, label: Option<&[u8]>) -> Result<bool> {
        let declared = self.names.declare_node(Name::Number(node), label);
        declared.map_err(|error| error.into_error(|message| self.tokenizer.create_error(message)))
    }

    /// Reads lines of a vertex and up to `max_neighbors` neighbours. Subsequent fields are weights
    /// and styles.
    fn read_lists(&mut self, max_neighbors: usize, directed: bool) -> Result<()> {
        while self.has_line()? {
            if let Some(source) = self.tokenizer.read_node_number(self.node_count)? {
                for index in 0..max_neighbors {
                    match self.tokenizer.read_node_number(self.node_count)? {
                        Some(target) => self.add_edge([source, target], directed)?,
                        None if max_neighbors == 1 && index == 0 => {
                            return Err(self
                                .tokenizer
                                .create_error("expected the numbers of two vertices"));
                        }
                        None => break,
                    }
                }
            }
            self.tokenizer.skip_line()?;
        }
        Ok(())
    }

    fn read_matrix(&mut self) -> Result<()> {
        let mut entry = Vec::new();
        for source in 1..=self.first_side_count.unwrap_or(self.node_count) {
            for target in self.first_side_count.unwrap_or(0) + 1..=self.node_count {
                while !self.tokenizer.read_word(&DelimiterSet::WHITESPACE, &mut entry)? {
                    self.tokenizer.skip_line()?;
                    if !self.has_line()? {
                        return Err(self
                            .tokenizer
                            .create_error("the matrix ends too soon: the file is truncated"));
                    }
                }
                self.tokenizer.require_value(
                    Field::from_unquoted(&entry).is_number().then_some(()),
                    "a matrix's entry",
                )?;
                let mut mantissa = entry.iter().take_while(|byte| !b"eE".contains(byte));
                let is_non_zero = mantissa.any(|byte| matches!(byte, b'1'..=b'9'));
                if is_non_zero {
                    self.add_edge([source, target], true)?;
                }
            }
        }
        self.tokenizer.skip_line()
    }

    #[inline]
    fn add_edge(&mut self, mut endpoints: [u64; 2], directed: bool) -> Result<()> {
        if self.first_side_count.is_some() {
            endpoints.sort_unstable();
            if endpoints.map(|endpoint| get_side(endpoint, self.first_side_count))
                != [Side::First, Side::Second]
            {
                return Err(self
                    .tokenizer
                    .create_error("it joins two vertices of one mode, in a two-mode network"));
            }
        }
        let named = self.names.resolve_endpoints(endpoints.map(Name::Number));
        let endpoints = named
            .map_err(|error| error.into_error(|message| self.tokenizer.create_error(message)))?;
        self.edge_writer.add_edge(endpoints, Some(directed))
    }
}
