//! GML: nested lists of keys and values, as in `graph [ node [ id 1 ] edge [ source 1 target 2 ] ]`.

use super::labels::NodeLabelMap;
use super::probe::FormatProbe;
use super::spec::{FormatHandler, FormatSpec, GraphFormat};
use crate::error::Result;
use crate::graph::Side;
use crate::input::direction::DeclaredDirection;
use crate::input::records::edge_writer::{EdgeWriter, create_edge_writer};
use crate::input::source::stream::TextSource;
use crate::input::text::tokenizer::Tokenizer;
use crate::input::{Format, InputSummary, ReadContext};
use crate::message::{Setting, message};

pub(super) const SPEC: FormatSpec = FormatSpec {
    display_name: "GML",
    extensions: &["gml"],
    matches_signature,
    handler: FormatHandler::Graph(GraphFormat {
        format: Format::Gml,
        resembles_table: false,
        supported_settings: &[],
        declares_direction: true,
        read_graph,
    }),
};

pub(super) const MAX_DEPTH: usize = 64;
/// The list nesting depth inside the graph, and inside one of its nodes or edges.
const GRAPH_DEPTH: usize = 1;
const RECORD_DEPTH: usize = 2;

fn matches_signature(probe: &FormatProbe<'_>) -> bool {
    let words = Vec::from_iter(probe.iter_line_words());
    let opens_graph = |line: &[&str]| matches!(line, ["graph", "[", ..] | ["graph[", ..]);
    words.iter().any(|line| opens_graph(line))
        || words.windows(2).any(|pair| pair[0] == ["graph"] && pair[1][0] == "[")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum GmlKey {
    Graph,
    Directed,
    Node,
    Edge,
    /// A key whose value is stored at this index of [`GmlReader::values`].
    Stored(usize),
    Other,
}

const ID: usize = 0;
const LABEL: usize = 1;
const NAME: usize = 2;
const SOURCE: usize = 3;
const TARGET: usize = 4;

fn read_graph(
    source: TextSource<'_>,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    let mut reader = GmlReader {
        tokenizer: Tokenizer::new(source, context.job),
        names: NodeLabelMap::new("", &summary.name, context)?,
        edge_writer: create_edge_writer(DeclaredDirection::Undirected, summary, context)?,
        values: Default::default(),
        directed: false,
        has_direction_option: context.options.directed.is_some(),
    };
    let mut graph_count = 0;
    while reader.peek_token()?.is_some() {
        match reader.read_key()? {
            Some(GmlKey::Graph) if graph_count == 0 => {
                graph_count += 1;
                reader.parse_graph()?;
            }
            Some(GmlKey::Graph) => {
                return Err(reader.tokenizer.create_error("it contains more than one graph"));
            }
            Some(_) => reader.skip_value(0)?,
            None => return Err(reader.tokenizer.create_error("a ] closes no list")),
        }
    }
    if graph_count == 0 {
        return Err(reader.tokenizer.create_file_error("it contains no \"graph [\", as GML does"));
    }
    reader.names.write_nodes(&mut reader.edge_writer, |_| Side::First)?;
    reader.edge_writer.finish_input(summary)
}

struct GmlReader<'a, 'j> {
    tokenizer: Tokenizer<'j>,
    names: NodeLabelMap<'a>,
    edge_writer: EdgeWriter<'a>,
    /// The values of the node or edge being read; empty where it has none.
    values: [Vec<u8>; 5],
    directed: bool,
    has_direction_option: bool,
}

fn is_word_byte(byte: u8) -> bool {
    !matches!(byte, b' ' | b'\t' | b'[' | b']' | b'"')
}

impl GmlReader<'_, '_> {
    /// Skips whitespace, line terminators and comments, and returns the next byte.
    #[inline(always)]
    fn peek_token(&mut self) -> Result<Option<u8>> {
        loop {
            match self.tokenizer.skip_while(|byte| byte == b' ' || byte == b'\t')? {
                Some(b'\n' | b'\r' | b'#') => self.tokenizer.skip_line()?,
                next => return Ok(next),
            }
        }
    }

    /// Like [`Self::peek_token`], but the end of the file is an error.
    #[inline(always)]
    fn require_token(&mut self) -> Result<u8> {
        self.peek_token()?.ok_or_else(|| {
            self.tokenizer.create_error("it ends inside a list: the file is truncated")
        })
    }

    /// The list's next key, or `None` after its closing bracket.
    #[inline(always)]
    fn read_key(&mut self) -> Result<Option<GmlKey>> {
        if self.require_token()? == b']' {
            self.tokenizer.skip_byte();
            return Ok(None);
        }
        Ok(Some(match self.tokenizer.take_while(is_word_byte)? {
            b"source" => GmlKey::Stored(SOURCE),
            b"target" => GmlKey::Stored(TARGET),
            b"edge" => GmlKey::Edge,
            b"node" => GmlKey::Node,
            b"id" => GmlKey::Stored(ID),
            b"label" => GmlKey::Stored(LABEL),
            b"name" => GmlKey::Stored(NAME),
            b"directed" => GmlKey::Directed,
            b"graph" => GmlKey::Graph,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => GmlKey::Other,
            _ => return Err(self.tokenizer.create_error("expected a key of GML")),
        }))
    }

    fn open_list(&mut self) -> Result<()> {
        let token = self.require_token()?;
        self.tokenizer.require_value((token == b'[').then_some(()), "a list in [ and ]")?;
        self.tokenizer.skip_byte();
        Ok(())
    }

    fn skip_value(&mut self, depth: usize) -> Result<()> {
        match self.require_token()? {
            b'[' if depth >= MAX_DEPTH => Err(self
                .tokenizer
                .create_error(format!("lists are nested deeper than the limit of {MAX_DEPTH}"))),
            b'[' => {
                self.tokenizer.skip_byte();
                while self.read_key()?.is_some() {
                    self.skip_value(depth + 1)?;
                }
                Ok(())
            }
            b'"' => {
                self.tokenizer.skip_byte();
                self.skip_to_string_end()
            }
            b']' => Err(self.tokenizer.create_error("a key has no value")),
            _ => self.tokenizer.take_while(is_word_byte).map(drop),
        }
    }

    fn skip_to_string_end(&mut self) -> Result<()> {
        loop {
            match self.tokenizer.skip_while(|byte| byte != b'"')? {
                Some(b'"') => break,
                Some(_) => self.tokenizer.skip_line()?,
                None => {
                    return Err(self
                        .tokenizer
                        .create_error("it ends inside a string: the file is truncated"));
                }
            }
        }
        self.tokenizer.skip_byte();
        Ok(())
    }

    /// Stores a number or a single-line string in `self.values[index]`.
    #[inline(always)]
    fn store_value(&mut self, index: usize) -> Result<()> {
        self.values[index].clear();
        match self.require_token()? {
            b'[' | b']' => return self.skip_value(RECORD_DEPTH),
            b'"' => {
                self.tokenizer.skip_byte();
                let text = self.tokenizer.take_while(|byte| byte != b'"')?;
                // Characters outside ASCII are written as in XML. A bare & is left as it is.
                let unescaped = str::from_utf8(text)
                    .ok()
                    .and_then(|text| quick_xml::escape::unescape(text).ok());
                self.values[index].extend(unescaped.as_deref().map_or(text, str::as_bytes));
                self.skip_to_string_end()?;
            }
            _ => self.values[index].extend_from_slice(self.tokenizer.take_while(is_word_byte)?),
        }
        Ok(())
    }

    fn parse_graph(&mut self) -> Result<()> {
        self.open_list()?;
        while let Some(key) = self.read_key()? {
            match key {
                GmlKey::Node => self.parse_node()?,
                GmlKey::Edge => self.parse_edge()?,
                GmlKey::Directed => self.parse_direction()?,
                _ => self.skip_value(GRAPH_DEPTH)?,
            }
        }
        Ok(())
    }

    fn parse_direction(&mut self) -> Result<()> {
        self.store_value(ID)?;
        let directed = self.values[ID] != b"0";
        if directed != self.directed
            && self.edge_writer.edge_count > 0
            && !self.has_direction_option
        {
            let hint = if directed { Setting::DIRECTED } else { Setting::UNDIRECTED };
            return Err(self.tokenizer.create_error(message![
                "it states its direction only after its first edges. Give ",
                hint
            ]));
        }
        self.directed = directed;
        Ok(())
    }

    /// Reads the list of a node or an edge into `self.values`.
    #[inline(always)]
    fn parse_record(&mut self) -> Result<()> {
        self.values.iter_mut().for_each(Vec::clear);
        self.open_list()?;
        while let Some(key) = self.read_key()? {
            match key {
                GmlKey::Stored(index) => self.store_value(index)?,
                _ => self.skip_value(RECORD_DEPTH)?,
            }
        }
        Ok(())
    }

    fn parse_node(&mut self) -> Result<()> {
        self.parse_record()?;
        let get_value =
            |index: usize| Some(&self.values[index][..]).filter(|value| !value.is_empty());
        let id = self
            .tokenizer
            .parse_name(self.tokenizer.require_value(get_value(ID), "an id in this node")?)?;
        let declared = self.names.declare_node(id, get_value(LABEL).or(get_value(NAME)));
        if !declared
            .map_err(|error| error.into_error(|message| self.tokenizer.create_error(message)))?
        {
            self.edge_writer.add_node(id, Side::First)?;
        }
        Ok(())
    }

    fn parse_edge(&mut self) -> Result<()> {
        self.parse_record()?;
        let parse_id = |index: usize| {
            let value = Some(&self.values[index]).filter(|value| !value.is_empty());
            self.tokenizer.parse_name(
                self.tokenizer.require_value(value, "a source and a target in this edge")?,
            )
        };
        let named = self.names.resolve_endpoints([parse_id(SOURCE)?, parse_id(TARGET)?]);
        let endpoints = named
            .map_err(|error| error.into_error(|message| self.tokenizer.create_error(message)))?;
        self.edge_writer.add_edge(endpoints, Some(self.directed))
    }
}
