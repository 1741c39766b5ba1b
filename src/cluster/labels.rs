//! An externally provided partition: a graph's stored classes, or a file of labels.

use std::path::Path;

use super::class_score::{OPERATION_NAME, plan_scoring_memory};
use super::label_file::{self, FileLabels, LabelSource};
use crate::error::{Error, Result};
use crate::graph::{ClassNames, Graph, Name};
use crate::input::InputTable;
use crate::message::{Note, NoteCode, Setting, message};
use crate::runtime::{Job, MemoryPlan, Reservation};
use crate::util::text::{count_escape_bytes, escape_invalid_utf8, format_count};

/// The size of a name's `String`, plus allocator overhead.
const BYTES_PER_NAME: u64 = 56;

/// A class for each node of one graph. Nodes that were given none share one with an empty name.
#[derive(Debug)]
pub struct Labels {
    /// The file that they were read from; `None` if they are the graph's own classes.
    pub(super) file: Option<String>,
    /// Each node's index into `names`. Every index is used.
    pub(super) node_classes: Vec<u32>,
    pub(super) names: Vec<String>,
    pub(super) notes: Vec<Note>,
    pub(super) memory: Reservation,
}

impl Labels {
    /// The classes that `graph` was converted with.
    pub fn of_classes(graph: &Graph, job: &Job) -> Result<Self> {
        let class_count = graph.header.class_count;
        if class_count == 0 {
            return Err(Error::new_unsupported(message![
                format!("{} has no classes. Give a file of them with ", graph.name()),
                Setting::LABELS
            ]));
        }
        plan_scoring_memory(graph, class_count)?
            .add_resident(Self::estimate_class_bytes(graph))
            .check_fits(OPERATION_NAME, job)?;
        let operation_name = "this graph's classes";
        let mut memory = job.reserve_memory(Self::estimate_class_bytes(graph), operation_name)?;
        let class_names = ClassNames::from_graph(graph, job)?;
        memory.grow_by(class_names.count_escape_bytes()?, operation_name)?;
        let names =
            (0..class_count as u32).map(|class| class_names.get(class).map(escape_invalid_utf8));
        let names = names.collect::<Result<_>>()?;
        let node_classes = graph.read_node_classes()?;
        let mut labels = Self { file: None, node_classes, names, notes: Vec::new(), memory };
        labels.add_unlabelled_note();
        Ok(labels)
    }

    fn estimate_class_bytes(graph: &Graph) -> u64 {
        4 * graph.header.node_count
            + BYTES_PER_NAME * graph.header.class_count
            + ClassNames::compute_required_bytes(graph)
    }

    /// The labels that a node list gives `graph`'s nodes: in its `column`, by name or by number
    /// from 1, or by default in the second of two.
    pub fn read(
        graph: &Graph,
        path: impl AsRef<Path>,
        column: Option<&str>,
        job: &Job,
    ) -> Result<Self> {
        Self::read_source(graph, LabelSource::File(path.as_ref()), column, job)
    }

    /// As [`Self::read`], for a table in memory. `has_sides` requires a `side` column of it, if
    /// `graph` is bipartite.
    #[doc(hidden)]
    pub fn read_table(
        graph: &Graph,
        table: InputTable,
        has_sides: bool,
        column: Option<&str>,
        job: &Job,
    ) -> Result<Self> {
        Self::read_source(graph, LabelSource::Table { table, has_sides }, column, job)
    }

    fn read_source(
        graph: &Graph,
        source: LabelSource<'_>,
        column: Option<&str>,
        job: &Job,
    ) -> Result<Self> {
        let file = Some(source.get_name());
        let operation_name = "these labels";
        let node_bytes = 4 * graph.header.node_count;
        MemoryPlan::from(node_bytes)
            .add_stage(label_file::estimate_min_bytes(graph))
            .add_stage(plan_scoring_memory(graph, 0)?)
            .check_fits(OPERATION_NAME, job)?;
        let mut memory = job.reserve_memory(node_bytes, operation_name)?;
        let FileLabels { classes: mut node_classes, mut class_names, notes } =
            label_file::read_file_labels(graph, source, column, job)?;
        let name_bytes = class_names
            .iter()
            .map(|name| BYTES_PER_NAME + name.len() as u64 + count_escape_bytes(name))
            .sum();
        plan_scoring_memory(graph, class_names.len() as u64)?
            .add_resident(name_bytes)
            .check_fits(OPERATION_NAME, job)?;
        memory.grow_by(name_bytes, operation_name)?;

        // Classes are sorted by name, as in a conversion.
        let mut is_used = vec![false; class_names.len()];
        node_classes.iter().for_each(|&class| is_used[class as usize] = true);
        let mut used = Vec::from_iter((0..is_used.len()).filter(|&class| is_used[class]));
        used.sort_unstable_by_key(|&class| Name::new(&class_names[class]));
        let mut sorted_indices = vec![0; class_names.len()];
        used.iter().zip(0..).for_each(|(&class, index)| sorted_indices[class] = index);
        node_classes.iter_mut().for_each(|class| *class = sorted_indices[*class as usize]);
        let names =
            used.iter().map(|&class| escape_invalid_utf8(&std::mem::take(&mut class_names[class])));

        let mut labels = Self { file, node_classes, names: names.collect(), notes, memory };
        labels.add_unlabelled_note();
        Ok(labels)
    }

    /// The number of classes.
    pub fn count(&self) -> u32 {
        self.names.len() as u32
    }

    fn add_unlabelled_note(&mut self) {
        let Some(unnamed_class) = self.names.iter().position(String::is_empty) else { return };
        let node_count =
            self.node_classes.iter().filter(|&&class| class as usize == unnamed_class).count();
        let text = format!(
            "No class was given for {}. They are scored together, as one class.",
            format_count(node_count as u64, "node")
        );
        self.notes.push(Note::new(NoteCode::UnlistedNodes, text));
    }
}
