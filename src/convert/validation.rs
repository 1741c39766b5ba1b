//! Checks of how the inputs were interpreted that require the finished graph.

use std::path::Path;

use super::builder::BuildResult;
use crate::error::{Error, Result};
use crate::graph::{AdjacencyReader, ConversionMetadata, Graph, Name, NameReader, ReadRequest};
use crate::input::{DeferredCheck, InputSummary, NodeListWriter, ReadOptions};
use crate::message::{Note, NoteCode, Setting, message};
use crate::util::text::{format_count, get_base_name, truncate_for_display};

/// If the endpoint columns were inferred correctly, at least one in this many nodes of the smaller
/// of the source and target sets is in both sets.
const MAX_NODES_PER_COMMON_ID: u64 = 100;
/// Tokens that are retained as names among other text names, although they may denote missing
/// values.
const MISSING_VALUE_TOKENS: [&str; 6] = ["NA", "NULL", "NaN", "nan", "#N/A", "\\N"];
const MAX_STORED_NOTES: usize = 20;

pub(super) struct InputValidator {
    pub summaries: Vec<InputSummary>,
    /// The notes on the entire graph.
    pub notes: Vec<Note>,
    pub class_names: Vec<Vec<u8>>,
    node_file: Option<String>,
    node_list_header: Option<Vec<u8>>,
    is_direction_explicit: bool,
}

/// The notes on each input, with its name, and then `notes`.
pub(super) fn iter_all_notes(
    inputs: &[InputSummary],
    notes: &[Note],
) -> impl Iterator<Item = Note> {
    let input_notes = inputs.iter().flat_map(|input| {
        input.notes.iter().map(|note| note.with_name_prefix(get_base_name(&input.name)))
    });
    input_notes.chain(notes.iter().cloned())
}

impl InputValidator {
    pub fn new(
        summaries: Vec<InputSummary>,
        mut list: NodeListWriter<'_>,
        node_file: Option<&Path>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let all_declare_direction =
            summaries.iter().all(|summary| summary.validation_hints.declares_direction);
        Ok(Self {
            summaries,
            notes: std::mem::take(&mut list.notes),
            node_file: node_file.map(|path| path.display().to_string()),
            node_list_header: list.possible_header.take(),
            is_direction_explicit: options.directed.is_some() || all_declare_direction,
            class_names: list.finish_input()?,
        })
    }

    /// Whether the builder must count the nodes that are both a source and a target.
    pub fn needs_endpoint_counts(&self) -> bool {
        self.summaries.iter().any(|summary| !summary.validation_hints.deferred_checks.is_empty())
    }

    /// Returns an error if the graph shows that an input was misread. Otherwise records warnings,
    /// and returns the metadata to store.
    pub fn validate_graph(&mut self, result: &BuildResult) -> Result<ConversionMetadata> {
        let graph = &result.graph;
        self.run_deferred_checks(result)?;
        self.validate_node_list(result)?;
        for summary in &mut self.summaries {
            add_possible_header_note(summary, graph)?;
        }
        for token in MISSING_VALUE_TOKENS {
            if look_up_degrees(graph, token.as_bytes())? != InOutDegrees::default() {
                let text = format!(
                    "\"{token}\" was kept as a node. If it marks missing values, remove its rows: \
                     they make a false hub."
                );
                self.notes.push(Note::new(NoteCode::MissingValueAsNode, text));
            }
        }
        self.notes.extend(graph.create_direction_note()?.filter(|_| !self.is_direction_explicit));

        // These codes describe the text's formatting, and are not warnings about the graph.
        let is_warning =
            |note: &Note| !matches!(note.code, NoteCode::FloatIds | NoteCode::RepeatedHeader);
        let has_text_ids =
            self.summaries.iter().any(|summary| summary.validation_hints.has_text_ids);
        let mut notes =
            Vec::from_iter(iter_all_notes(&self.summaries, &self.notes).filter(is_warning));
        notes.drain(..notes.len().saturating_sub(MAX_STORED_NOTES));
        Ok(ConversionMetadata {
            notes,
            text_ids: has_text_ids && graph.header.numeric_node_count > 0,
        })
    }

    fn run_deferred_checks(&self, result: &BuildResult) -> Result<()> {
        let Some(counts) = result.endpoint_counts.filter(|counts| counts.source_count > 0) else {
            return Ok(());
        };
        let has_common_ids = counts.common_count * MAX_NODES_PER_COMMON_ID
            >= counts.source_count.min(counts.target_count);
        for summary in &self.summaries {
            for check in &summary.validation_hints.deferred_checks {
                let error_message = match check {
                    DeferredCheck::EndpointsOverlap(error_message) if !has_common_ids => {
                        error_message
                    }
                    DeferredCheck::EndpointsDisjoint(error_message) if counts.common_count > 0 => {
                        error_message
                    }
                    _ => continue,
                };
                return Err(Error::new_input(&summary.name, None, error_message.clone()));
            }
        }
        Ok(())
    }

    fn validate_node_list(&mut self, result: &BuildResult) -> Result<()> {
        let graph = &result.graph;
        // A list in memory may add only isolated nodes, but classes for those alone are a mistake.
        let must_overlap_edges = self.node_file.is_some() || graph.header.class_count > 0;
        if must_overlap_edges && result.declared_counts.linked_count == 0 && graph.arcs() > 0 {
            let error_message = "none of the nodes in its first column is in the edge list. Check its \
                           columns and separator";
            return Err(Error::new_input(
                self.node_file.as_deref().unwrap_or("the node list"),
                None,
                error_message,
            ));
        }
        let unlisted_count = graph.header.node_count - result.declared_counts.node_count;
        if let Some(file) = self.node_file.as_ref().filter(|_| unlisted_count > 0) {
            let text = format!(
                "{} leaves out {} of the edge list.",
                get_base_name(file),
                format_count(unlisted_count, "node")
            );
            self.notes.push(Note::new(NoteCode::UnlistedNodes, text));
        }
        if let Some(name) = &self.node_list_header
            && look_up_degrees(graph, name)? == InOutDegrees::default()
        {
            let text = message![
                format!(
                    "The node list's first row, \"{}\", was kept as an isolated node. ",
                    truncate_for_display(name)
                ),
                "If it is a header, give ",
                Setting::CLASS_COLUMN,
                " or call it id."
            ];
            self.notes.push(Note::new(NoteCode::PossibleHeader, text));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct InOutDegrees {
    out_degree: u32,
    in_degree: u32,
}

/// The degrees of the node called `name`; zeros if there is none.
fn look_up_degrees(graph: &Graph, name: &[u8]) -> Result<InOutDegrees> {
    let nodes = NameReader::new(graph).find_nodes(Name::new(name))?;
    let mut degrees = InOutDegrees::default();
    AdjacencyReader::new(graph, ReadRequest::DEGREES).visit_degrees(
        &nodes,
        |_, node_degrees| {
            degrees.out_degree += node_degrees.out_degree;
            degrees.in_degree += node_degrees.in_degree;
            Ok(())
        },
    )?;
    Ok(degrees)
}

fn add_possible_header_note(summary: &mut InputSummary, graph: &Graph) -> Result<()> {
    let Some([source, target]) =
        summary.validation_hints.possible_header.take().filter(|_| summary.rows > 1)
    else {
        return Ok(());
    };
    let reverse_degree = u32::from(!graph.is_directed());
    if look_up_degrees(graph, &source)?
        == (InOutDegrees { out_degree: 1, in_degree: reverse_degree })
        && look_up_degrees(graph, &target)?
            == (InOutDegrees { out_degree: reverse_degree, in_degree: 1 })
    {
        let text = message![
            format!(
                "The first row, \"{}\" and \"{}\", ",
                truncate_for_display(&source),
                truncate_for_display(&target)
            ),
            "was read as an edge, but its names never occur again. If it is a header, give ",
            Setting::HEADER,
            "."
        ];
        summary.notes.push(Note::new(NoteCode::PossibleHeader, text));
    }
    Ok(())
}
