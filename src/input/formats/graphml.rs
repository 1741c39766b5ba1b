//! GraphML, as a stream of XML events. No entity is expanded but XML's own five.

mod source;

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::gml::MAX_DEPTH;
use super::labels::NodeLabelMap;
use super::probe::FormatProbe;
use super::spec::{FormatHandler, FormatSpec, GraphFormat};
use crate::error::{Error, Result};
use crate::graph::Side;
use crate::graph::format::layout::MAX_NAME_BYTES;
use crate::input::direction::DeclaredDirection;
use crate::input::records::RowError;
use crate::input::records::edge_writer::{EdgeWriter, create_edge_writer};
use crate::input::source::stream::TextSource;
use crate::input::{Format, InputSummary, ReadContext, parse_name};
use source::XmlSource;

pub(super) const SPEC: FormatSpec = FormatSpec {
    display_name: "GraphML",
    extensions: &[],
    matches_signature,
    handler: FormatHandler::Graph(GraphFormat {
        format: Format::Graphml,
        resembles_table: false,
        supported_settings: &[],
        declares_direction: true,
        read_graph,
    }),
};

/// The parser keeps the names of all open elements.
const MAX_ELEMENT_NAME_BYTES: usize = 1024;

fn matches_signature(probe: &FormatProbe<'_>) -> bool {
    probe.head.trim_ascii_start().starts_with(b"<") && probe.contains_bytes(b"<graphml")
}

fn read_graph(
    source: TextSource<'_>,
    summary: &mut InputSummary,
    context: &ReadContext<'_>,
) -> Result<()> {
    let mut xml = quick_xml::Reader::from_reader(XmlSource::create_reader(source, context.job));
    let mut reader = GraphmlReader {
        names: NodeLabelMap::new("n", &summary.name, context)?,
        edge_writer: create_edge_writer(DeclaredDirection::Directed, summary, context)?,
        label_keys: [None, None],
        open_elements: Vec::new(),
        node_id: String::new(),
        labels: Default::default(),
        graph_count: 0,
    };
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        XmlSource::start_event(xml.get_mut());
        let outcome = match xml.read_event_into(&mut buffer) {
            Ok(Event::Eof) => break,
            Ok(event) => reader.handle_event(&event),
            Err(error) => Err(xml
                .get_mut()
                .get_mut()
                .failure
                .take()
                .unwrap_or_else(|| create_xml_error(error))),
        };
        outcome.map_err(|error| {
            error.into_error(|message| {
                Error::new_input(
                    &summary.name,
                    Some(XmlSource::get_line_number(xml.get_ref())),
                    message,
                )
            })
        })?;
    }
    if reader.graph_count == 0 || !reader.open_elements.is_empty() {
        let message = if reader.open_elements.is_empty() {
            "it contains no <graph> of GraphML"
        } else {
            "it ends inside an element: the file is truncated"
        };
        return Err(Error::new_input(&summary.name, None, message));
    }
    reader.names.write_nodes(&mut reader.edge_writer, |_| Side::First)?;
    reader.edge_writer.finish_input(summary)
}

fn create_xml_error(error: impl std::fmt::Display) -> RowError {
    format!("it is truncated, or not valid XML in UTF-8 ({error})").into()
}

/// An element that is open.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenElement {
    Graph {
        directed: bool,
    },
    /// A node that is still to be declared, since its label may follow.
    Node,
    /// A node's data under one of [`GraphmlReader::label_keys`].
    Label(usize),
    /// Any other data, whose contents are not GraphML's.
    Data,
    Other,
}

struct GraphmlReader<'a> {
    names: NodeLabelMap<'a>,
    edge_writer: EdgeWriter<'a>,
    /// The keys of the nodes' attributes `name` and `label`.
    label_keys: [Option<String>; 2],
    open_elements: Vec<OpenElement>,
    node_id: String,
    labels: [String; 2],
    graph_count: usize,
}

impl GraphmlReader<'_> {
    #[inline]
    fn handle_event(&mut self, event: &Event<'_>) -> Result<(), RowError> {
        match event {
            Event::Start(tag) => self.start_element(tag),
            Event::Empty(tag) => self.start_element(tag).and_then(|()| self.end_element()),
            Event::End(_) => self.end_element(),
            Event::Text(text) => self.add_to_label(|| Ok(text.xml10_content())),
            Event::CData(text) => self.add_to_label(|| Ok(text.xml10_content())),
            Event::GeneralRef(reference) => self.add_to_label(|| resolve_entity(reference)),
            Event::DocType(text) if text.contains("<!ENTITY") => {
                Err(RowError::Invalid("it defines XML entities, which are never expanded".into()))
            }
            _ => Ok(()),
        }
    }

    fn start_element(&mut self, tag: &BytesStart<'_>) -> Result<(), RowError> {
        if self.open_elements.len() >= MAX_DEPTH
            || tag.name().as_ref().len() > MAX_ELEMENT_NAME_BYTES
        {
            let message = format!(
                "elements are nested deeper than the limit of {MAX_DEPTH}, or have names of over \
                 1 KiB"
            );
            return Err(message.into());
        }
        let opened = match (self.open_elements.last().copied(), tag.local_name().as_ref()) {
            (Some(OpenElement::Data | OpenElement::Label(_)), _) => OpenElement::Data,
            (Some(OpenElement::Graph { directed }), "edge") => {
                self.parse_edge(tag, directed).map(|()| OpenElement::Other)?
            }
            (Some(OpenElement::Graph { .. }), "node") => {
                let [id] = get_attributes(tag, ["id"])?;
                self.node_id = id.ok_or_else(|| "a node has no id".to_owned())?.into_owned();
                self.labels.iter_mut().for_each(String::clear);
                OpenElement::Node
            }
            (Some(OpenElement::Node), "data") => {
                let [key] = get_attributes(tag, ["key"])?;
                let is_key =
                    |known: &Option<String>| known.is_some() && known.as_deref() == key.as_deref();
                self.label_keys
                    .iter()
                    .position(is_key)
                    .map_or(OpenElement::Data, OpenElement::Label)
            }
            (_, "data" | "default" | "desc") => OpenElement::Data,
            (_, "key") => self.parse_key(tag).map(|()| OpenElement::Other)?,
            (_, "graph") => self.start_graph(tag)?,
            (_, "hyperedge") => {
                return Err(RowError::Invalid("it has hyperedges, which are not read".into()));
            }
            (_, "node" | "edge") => {
                return Err(RowError::Invalid("a node or an edge is outside any <graph>".into()));
            }
            _ => OpenElement::Other,
        };
        self.open_elements.push(opened);
        Ok(())
    }

    fn end_element(&mut self) -> Result<(), RowError> {
        if self.open_elements.pop() == Some(OpenElement::Node) {
            self.declare_node()
        } else {
            Ok(())
        }
    }

    fn declare_node(&mut self) -> Result<(), RowError> {
        let id = parse_name(self.node_id.as_bytes())?;
        let label = self.labels.iter().find(|label| !label.is_empty());
        if !self.names.declare_node(id, label.map(String::as_bytes))? {
            self.edge_writer.add_node(id, Side::First)?;
        }
        Ok(())
    }

    fn parse_key(&mut self, tag: &BytesStart<'_>) -> Result<(), RowError> {
        let [id, owner, name] = get_attributes(tag, ["id", "for", "attr.name"])?;
        let index = ["name", "label"].iter().position(|known| name.as_deref() == Some(known));
        if let Some(index) = index
            && matches!(owner.as_deref(), None | Some("node" | "all"))
        {
            self.label_keys[index] = id.map(Cow::into_owned);
        }
        Ok(())
    }

    /// A graph nested in a node is read as part of the top-level graph.
    fn start_graph(&mut self, tag: &BytesStart<'_>) -> Result<OpenElement, RowError> {
        if let Some(parent @ OpenElement::Node) = self.open_elements.last_mut() {
            *parent = OpenElement::Other;
            self.declare_node()?;
        }
        let is_nested =
            self.open_elements.iter().any(|element| matches!(element, OpenElement::Graph { .. }));
        self.graph_count += usize::from(!is_nested);
        if self.graph_count > 1 {
            return Err(RowError::Invalid("it contains more than one graph".into()));
        }
        let [default] = get_attributes(tag, ["edgedefault"])?;
        Ok(OpenElement::Graph { directed: default.as_deref() != Some("undirected") })
    }

    fn parse_edge(
        &mut self,
        tag: &BytesStart<'_>,
        directed_by_default: bool,
    ) -> Result<(), RowError> {
        let [Some(source), Some(target), directed] =
            get_attributes(tag, ["source", "target", "directed"])?
        else {
            return Err(RowError::Invalid("an edge lacks its source or its target".into()));
        };
        let directed =
            directed.map_or(directed_by_default, |value| value == "true" || value == "1");
        let endpoints = self
            .names
            .resolve_endpoints([parse_name(source.as_bytes())?, parse_name(target.as_bytes())?])?;
        Ok(self.edge_writer.add_edge(endpoints, Some(directed))?)
    }

    #[inline]
    fn add_to_label<'t>(
        &mut self,
        text: impl FnOnce() -> Result<Cow<'t, str>, RowError>,
    ) -> Result<(), RowError> {
        // A label over `MAX_NAME_BYTES` is not a valid name, so further text is discarded.
        if let Some(&OpenElement::Label(index)) = self.open_elements.last()
            && self.labels[index].len() <= MAX_NAME_BYTES
        {
            self.labels[index] += &text()?;
        }
        Ok(())
    }
}

/// The values of the attributes called `names`.
#[inline]
fn get_attributes<'t, const N: usize>(
    tag: &'t BytesStart<'_>,
    names: [&str; N],
) -> Result<[Option<Cow<'t, str>>; N], RowError> {
    let mut values = [const { None }; N];
    // The check for repeated attributes takes quadratic time.
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(create_xml_error)?;
        if let Some(index) = names.iter().position(|name| *name == attribute.key.as_ref()) {
            values[index] = Some(
                attribute.normalized_value(XmlVersion::Implicit1_0).map_err(create_xml_error)?,
            );
        }
    }
    Ok(values)
}

fn resolve_entity(reference: &BytesRef<'_>) -> Result<Cow<'static, str>, RowError> {
    let escaped = format!("&{};", &**reference);
    Ok(quick_xml::escape::unescape(&escaped).map_err(create_xml_error)?.into_owned().into())
}
