//! Assigns classes to a graph's nodes by matching their names with a node list.

use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use crate::error::{Error, Result};
use crate::filesystem::FileSnapshot;
use crate::graph::{Graph, Mapped, Name, Side};
use crate::input::{
    self, BatchKind, BatchSink, InputBatch, InputTable, NO_CLASS, NodeListWriter, ReadContext,
    ReadOptions, strip_side_tag,
};
use crate::message::{Note, NoteCode, Setting, message};
use crate::runtime::{Job, Reservation};
use crate::util::text::{format_count, truncate_for_display};

/// A node list with labels.
pub(super) enum LabelSource<'a> {
    File(&'a Path),
    /// Without a `side` column, a name is looked up on both sides of a bipartite graph.
    Table {
        table: InputTable,
        has_sides: bool,
    },
}

impl LabelSource<'_> {
    /// What messages and results call it.
    pub fn get_name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Table { table, .. } => table.get_name().to_owned(),
        }
    }

    /// Passes every row to the context's sink.
    fn read_rows<'c>(
        self,
        is_two_sided: bool,
        column: Option<&str>,
        context: &ReadContext<'c>,
    ) -> Result<NodeListWriter<'c>> {
        match self {
            Self::File(path) => {
                let mut list = NodeListWriter::new(is_two_sided, context)?;
                FileSnapshot::read_unchanged(path, || {
                    input::read_node_file(path, column, &[], &mut list, context)
                })?;
                Ok(list)
            }
            Self::Table { table, has_sides } => {
                let mut list = NodeListWriter::new(is_two_sided && has_sides, context)?;
                input::read_node_table(table, column, &mut list, context)?;
                Ok(list)
            }
        }
    }
}

/// The labels that a node list assigns to a graph's nodes.
pub(super) struct FileLabels {
    /// Indices into `class_names`, whose first entry is empty and represents no class.
    pub classes: Vec<u32>,
    pub class_names: Vec<Vec<u8>>,
    pub notes: Vec<Note>,
}

/// The minimum memory for reading, excluding the class names and one `u32` per node.
pub(super) fn estimate_min_bytes(graph: &Graph) -> u64 {
    graph.compute_mapped_name_bytes() + 4 * input::WORKER_BYTES
}

pub(super) fn read_file_labels(
    graph: &Graph,
    source: LabelSource<'_>,
    column: Option<&str>,
    job: &Job,
) -> Result<FileLabels> {
    let file = source.get_name();
    let (names, _name_pages) = graph.map_names(input::WORKER_BYTES, job)?;
    let matches = LabelMatches {
        classes: vec![NO_CLASS as u32; graph.nodes() as usize],
        ..LabelMatches::default()
    };
    let matcher = LabelMatcher { names, file: &file, job, matches: Mutex::new(matches) };
    let options = &ReadOptions::default();
    let context =
        ReadContext { job, sink: &matcher, options, max_threads: 1, inferred_endpoints: None };
    job.start_stage("Reading the labels", 0);
    let mut list = source.read_rows(graph.is_two_sided(), column, &context)?;
    let mut notes = std::mem::take(&mut list.notes);
    let possible_header = list.possible_header.take();
    let class_names = list.finish_input()?;

    let mut matches = matcher.matches.into_inner().unwrap();
    if class_names.len() == 1 {
        let message =
            message!["no column of labels was found. ", Setting::CLASS_COLUMN, " picks one"];
        return Err(Error::new_input(&file, None, message));
    }
    if let Some(LabelConflict { node, classes }) = matches.conflict {
        let [first_label, second_label] =
            classes.map(|class| truncate_for_display(&class_names[class as usize]));
        let message =
            format!("node \"{node}\" has two labels, \"{first_label}\" and \"{second_label}\"");
        return Err(Error::new_input(&file, None, message));
    }
    if matches.classes.iter().all(|&class| class == NO_CLASS as u32) {
        let example = matches
            .unknown_names
            .last()
            .map(|name| format!(", such as \"{}\"", truncate_for_display(name)));
        let message =
            format!("{} has none of its nodes{}", graph.name(), example.unwrap_or_default());
        return Err(Error::new_input(&file, None, message));
    }
    // A first row that names no node was a header.
    if possible_header.is_some() && matches.unknown_names.first() == possible_header.as_ref() {
        matches.unknown_names.remove(0);
        matches.unknown_row_count -= 1;
    }
    if let Some(example) = matches.unknown_names.first() {
        let text = format!(
            "Skipped {} of {file} whose node is not in the graph, such as \"{}\".",
            format_count(matches.unknown_row_count, "row"),
            truncate_for_display(example)
        );
        notes.push(Note::new(NoteCode::UnknownNodes, text));
    }
    Ok(FileLabels { classes: matches.classes, class_names, notes })
}

#[derive(Default)]
struct LabelMatches {
    classes: Vec<u32>,
    /// The node after the last match. Most lists are in the graph's node order.
    predicted_node: u32,
    /// The number of rows whose name matches no node.
    unknown_row_count: u64,
    /// The first two unmatched names, since the first may be a header.
    unknown_names: Vec<Vec<u8>>,
    conflict: Option<LabelConflict>,
}

/// A node that was given two classes.
struct LabelConflict {
    node: String,
    classes: [u32; 2],
}

/// Receives a node list's rows, and looks up each name in the graph.
struct LabelMatcher<'a> {
    names: Mapped<'a>,
    file: &'a str,
    job: &'a Job,
    matches: Mutex<LabelMatches>,
}

impl LabelMatcher<'_> {
    fn assign_label(
        &self,
        name: Name<'_>,
        side: Option<Side>,
        class: u32,
        matches: &mut LabelMatches,
    ) -> Result<()> {
        let text = || {
            let mut text = Vec::new();
            name.append_to(&mut text);
            text
        };
        let graph = self.names.graph();
        let boundary = graph.header.first_side_node_count as u32;
        let search = |searched: Side, nodes| match side {
            Some(side) if side != searched => Ok(None),
            _ => self.find_node_in_range(name, nodes, matches.predicted_node),
        };
        let first = search(Side::First, 0..boundary)?;
        let second = search(Side::Second, boundary..graph.nodes())?;
        if first.is_some() && second.is_some() {
            let message = format!(
                "\"{}\" is a node on both sides. Add a column called side, with 1 or 2",
                truncate_for_display(&text())
            );
            return Err(Error::new_input(self.file, None, message));
        }
        let Some(node) = first.or(second) else {
            matches.unknown_row_count += 1;
            matches.unknown_names.extend((matches.unknown_names.len() < 2).then(text));
            return Ok(());
        };
        matches.predicted_node = node + 1;
        let assigned_class = &mut matches.classes[node as usize];
        if *assigned_class == NO_CLASS as u32 {
            *assigned_class = class;
        } else if class != *assigned_class && class != NO_CLASS as u32 {
            let classes = [*assigned_class, class];
            matches.conflict.get_or_insert_with(|| LabelConflict {
                node: truncate_for_display(&text()),
                classes,
            });
        }
        Ok(())
    }

    fn find_node_in_range(
        &self,
        name: Name<'_>,
        nodes: Range<u32>,
        predicted_node: u32,
    ) -> Result<Option<u32>> {
        if nodes.contains(&predicted_node) && self.names.name(predicted_node)? == name {
            return Ok(Some(predicted_node));
        }
        self.names.find_node_in_range(name, nodes)
    }
}

impl BatchSink for LabelMatcher<'_> {
    fn add_batch(&self, batch: &mut InputBatch) -> Result<()> {
        let BatchKind::Nodes(side) = batch.kind else {
            unreachable!("a node list yields only batches of nodes")
        };
        let matches = &mut self.matches.lock().unwrap();
        let mut texts = batch.names.iter().peekable();
        for (&[number, class], row) in batch.endpoints.iter().zip(0..) {
            let name = match texts.next_if(|text| text.slot == 2 * row) {
                Some(text) if side.is_some() => Name::Text(strip_side_tag(batch.get_name(text))),
                Some(text) => Name::Text(batch.get_name(text)),
                None => Name::Number(number),
            };
            self.assign_label(name, side, class as u32, matches)?;
        }
        batch.clear();
        Ok(())
    }

    fn grow_reservation(
        &self,
        reservation: &mut Reservation,
        bytes: u64,
        operation_name: &str,
    ) -> Result<()> {
        reservation.grow_by(bytes, operation_name)
    }

    fn get_available_bytes(&self) -> u64 {
        self.job.get_free_memory()
    }

    fn get_parser_thread_count(&self, _bytes: u64) -> usize {
        1
    }
}
