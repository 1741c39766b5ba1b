//! A table's rows as nodes, each perhaps with a side and a class.

use core::fmt::NumBuffer;
use std::collections::HashMap;

use super::RowError;
use super::edge_writer::NodeWriter;
use crate::error::Result;
use crate::graph::Side;
use crate::graph::format::layout::{MAX_CLASSES, MAX_NAME_BYTES};
use crate::input::context::TableMemory;
use crate::input::schema::NodeLayout;
use crate::input::{Cell, DistinctNameEstimator, NO_CLASS, ReadContext};
use crate::message::{Note, Setting, message};
use crate::util::text::format_thousands;

/// The memory per class excluding its name, while the table grows or the classes are sorted.
const CLASS_BYTES: u64 = 150;

/// Writes the rows of a conversion's node lists, and collects their classes and notes.
pub(crate) struct NodeListWriter<'a> {
    node_writer: NodeWriter<'a>,
    class_numbers: HashMap<Vec<u8>, u64>,
    class_memory: TableMemory<'a>,
    /// The classes that did not fit in memory.
    dropped_classes: DistinctNameEstimator,
    pub(in crate::input) is_bipartite: bool,
    /// The first row's name, if it could be an unknown header's.
    pub possible_header: Option<Vec<u8>>,
    pub notes: Vec<Note>,
}

impl<'a> NodeListWriter<'a> {
    pub fn new(is_bipartite: bool, context: &ReadContext<'a>) -> Result<Self> {
        Ok(Self {
            node_writer: NodeWriter::new(context.sink),
            class_numbers: HashMap::new(),
            class_memory: TableMemory::new(context, "the node list's classes".into())?,
            dropped_classes: DistinctNameEstimator::default(),
            is_bipartite,
            possible_header: None,
            notes: Vec::new(),
        })
    }

    /// Processes one row. `get_cell` maps a column index to its cell.
    pub(in crate::input) fn process_row<'c>(
        &mut self,
        layout: &NodeLayout,
        get_cell: impl Fn(usize) -> Cell<'c>,
    ) -> Result<(), RowError> {
        let node = get_cell(layout.node);
        if node.is_missing() {
            return Err(format!("it has no node in column {}", layout.node + 1).into());
        }
        let side = layout.side.map(|column| parse_side(get_cell(column))).transpose()?;
        let class = match layout.class.map(&get_cell) {
            None => NO_CLASS,
            Some(Cell::Text(name)) => self.intern_class(name)?,
            Some(other) => self.intern_class(&other.to_text())?,
        };
        Ok(self.node_writer.push(node.to_name(&mut NumBuffer::new())?, side, class)?)
    }

    fn intern_class(&mut self, name: &[u8]) -> Result<u64, RowError> {
        if name.is_empty() {
            return Ok(NO_CLASS);
        }
        if let Some(&number) = self.class_numbers.get(name) {
            return Ok(number);
        }
        if name.len() > MAX_NAME_BYTES {
            return Err(RowError::Invalid(
                "a class's name is longer than the limit of 256 KiB".into(),
            ));
        }
        let number = self.class_numbers.len() as u64 + 1;
        // The count of the dropped classes is an estimate, so only nine tenths of it are trusted.
        let min_dropped_count = self.dropped_classes.estimate_count() / 10 * 9;
        if number + min_dropped_count >= MAX_CLASSES {
            return Err(RowError::Invalid(message![
                format!(
                    "there are more classes than the limit of {}. Is ",
                    format_thousands(MAX_CLASSES - 1)
                ),
                Setting::CLASS_COLUMN,
                " right?"
            ]));
        }
        let bytes = CLASS_BYTES + name.len() as u64;
        if self.class_memory.has_overflowed() {
            self.dropped_classes.add_name(name, CLASS_BYTES);
        } else if self.class_memory.try_reserve(bytes) {
            self.class_numbers.insert(name.to_vec(), number);
            return Ok(number);
        }
        Ok(NO_CLASS)
    }

    /// Flushes the remaining rows, and returns the class names indexed by class number.
    pub fn finish_input(mut self) -> Result<Vec<Vec<u8>>> {
        self.class_memory.try_reserve(self.dropped_classes.estimate_bytes());
        self.class_memory.check_overflow()?;
        self.node_writer.flush_batches()?;
        let mut names = vec![Vec::new(); self.class_numbers.len() + 1];
        for (name, number) in self.class_numbers {
            names[number as usize] = name;
        }
        Ok(names)
    }
}

fn parse_side(cell: Cell<'_>) -> Result<Side, String> {
    match &cell.to_text()[..] {
        b"1" => Ok(Side::First),
        b"2" => Ok(Side::Second),
        _ => Err(format!(
            "its side is \"{}\", not 1 (a source) or 2 (a target)",
            cell.to_display_string()
        )),
    }
}
