//! The names of nodes in formats that give each node both an id and a label.
//!
//! If the ids are sequential (0, 1, 2 or n0, n1, n2) and every node has a unique label, the labels
//! are the names. Otherwise the ids are, since two nodes may have the same label.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::graph::{Name, Side};
use crate::input::context::TableMemory;
use crate::input::records::RowError;
use crate::input::records::edge_writer::EdgeWriter;
use crate::input::{ReadContext, parse_name};
use crate::util::text::truncate_for_display;

/// The memory per node excluding its label: the label's end offset, and its hash in a growing
/// table.
const BYTES_PER_NODE: u64 = 48;

pub(super) struct NodeLabelMap<'a> {
    /// The text before the number in a sequential id.
    prefix: &'static str,
    /// The number in the first node's id, and the count of consecutively numbered nodes from it.
    first_number: u64,
    labeled_count: u64,
    /// Those nodes' labels, concatenated, and their start offsets.
    labels: Vec<u8>,
    label_offsets: Vec<usize>,
    hashes: HashSet<u64>,
    memory: TableMemory<'a>,
    state: NamingMode,
    has_edges: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NamingMode {
    /// Every node so far is named by its label.
    Labels,
    /// Every node is named by its id.
    Ids,
    /// Edges have used the labels of the sequential nodes, but a later node broke the rule. That
    /// node and all after it are named by their ids.
    LabelsThenIds,
}

impl<'a> NodeLabelMap<'a> {
    pub fn new(prefix: &'static str, file: &str, context: &ReadContext<'a>) -> Result<Self> {
        Ok(Self {
            prefix,
            first_number: 0,
            labeled_count: 0,
            labels: Vec::new(),
            label_offsets: vec![0],
            hashes: HashSet::new(),
            memory: TableMemory::new(context, format!("the labels in {file}"))?,
            state: NamingMode::Labels,
            has_edges: false,
        })
    }

    fn parse_id_number(&self, id: Name<'_>) -> Option<u64> {
        match id {
            Name::Number(number) => self.prefix.is_empty().then_some(number),
            Name::Text(text) => match Name::new(text.strip_prefix(self.prefix.as_bytes())?) {
                Name::Number(number) => Some(number),
                Name::Text(_) => None,
            },
        }
    }

    /// Records a node declaration. Returns false if the caller must add the node by its `id`.
    pub fn declare_node(&mut self, id: Name<'_>, label: Option<&[u8]>) -> Result<bool, RowError> {
        if self.state == NamingMode::Labels {
            let number = self.parse_id_number(id);
            if self.labeled_count == 0 {
                self.first_number = number.unwrap_or(0);
            }
            let label = label.filter(|label| {
                parse_name(label).is_ok() && !self.hashes.contains(&xxh3_64(label))
            });
            if let Some(label) = label
                && number.is_some()
                && number == self.first_number.checked_add(self.labeled_count)
            {
                self.labeled_count += 1;
                // A doubling vector may allocate twice the text's size.
                if self.memory.try_reserve(BYTES_PER_NODE + 2 * label.len() as u64) {
                    self.hashes.insert(xxh3_64(label));
                    self.labels.extend_from_slice(label);
                    self.label_offsets.push(self.labels.len());
                }
                return Ok(true);
            }
            self.stop_labelling();
        }
        Ok(self.find_label_index(id)?.is_some())
    }

    fn stop_labelling(&mut self) {
        self.state = if self.has_edges && self.labeled_count > 0 {
            NamingMode::LabelsThenIds
        } else {
            NamingMode::Ids
        };
    }

    /// Returns the label index of the node with `id`, if it is named by its label.
    #[inline]
    fn find_label_index(&mut self, id: Name<'_>) -> Result<Option<usize>, RowError> {
        if self.state == NamingMode::Ids {
            return Ok(None);
        }
        self.memory.check_overflow()?;
        let index =
            self.parse_id_number(id).and_then(|number| number.checked_sub(self.first_number));
        if let Some(index) = index.filter(|&index| index < self.labeled_count) {
            return Ok(Some(index as usize));
        }
        self.stop_labelling();
        if self.hashes.contains(&xxh3_64(&id.to_bytes())) {
            let id = truncate_for_display(&id.to_bytes());
            let message = format!(
                "the node with the id {id} has no label before its first edge, and another node \
                 is labelled {id}"
            );
            return Err(message.into());
        }
        Ok(None)
    }

    fn get_label(&self, index: usize) -> Name<'_> {
        Name::new(&self.labels[self.label_offsets[index]..self.label_offsets[index + 1]])
    }

    /// Returns the names of the endpoints with the given `ids`.
    #[inline]
    pub fn resolve_endpoints<'n>(
        &'n mut self,
        ids: [Name<'n>; 2],
    ) -> Result<[Name<'n>; 2], RowError> {
        self.has_edges = true;
        let indices = [self.find_label_index(ids[0])?, self.find_label_index(ids[1])?];
        Ok([0, 1]
            .map(|endpoint| indices[endpoint].map_or(ids[endpoint], |index| self.get_label(index))))
    }

    /// Writes the nodes that [`Self::declare_node`] stored. `get_side` maps an id's number to its
    /// side.
    pub fn write_nodes(
        mut self,
        edge_writer: &mut EdgeWriter<'_>,
        get_side: impl Fn(u64) -> Side,
    ) -> Result<()> {
        if self.state != NamingMode::Ids {
            self.memory.check_overflow()?;
        }
        (0..self.labeled_count).try_for_each(|index| {
            let number = self.first_number + index;
            match self.state {
                NamingMode::Ids => edge_writer.add_node(
                    Name::new(format!("{}{number}", self.prefix).as_bytes()),
                    get_side(number),
                ),
                _ => edge_writer.add_node(self.get_label(index as usize), get_side(number)),
            }
        })
    }
}
