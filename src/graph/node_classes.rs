//! The class of each node, and the node counts by class and in-degree.

use super::corruption::ExpectedValue;
use super::file::Graph;
use super::format::layout::{BIT_LENGTH_COUNT, ClassCell, Section};
use super::format::section_reader::SectionReader;
use super::mmap::mapping::Mapped;
use crate::error::Result;

impl Graph {
    /// Returns the class of every node. The graph must have classes.
    pub(crate) fn read_node_classes(&self) -> Result<Vec<u32>> {
        let classes = self.read_section(Section::NodeClasses)?;
        for (node, &class) in (0..).zip(&classes) {
            self.validate_node_class(node, class)?;
        }
        Ok(classes)
    }

    #[inline]
    fn validate_node_class(&self, node: u32, class: u32) -> Result<u32> {
        if u64::from(class) < self.header.class_count {
            Ok(class)
        } else {
            let expected = ExpectedValue::Below(self.header.class_count);
            Err(self.create_node_error(node, "the class index", class.into(), expected))
        }
    }

    /// Returns the non-empty class cells, ascending by class and then by bit length.
    pub(crate) fn read_class_cells(&self) -> Result<Vec<ClassCell>> {
        let cells: Vec<ClassCell> = self.read_section(Section::ClassCells)?;
        let node_count = self.header.node_count;
        let class_count = self.header.class_count.max(1);
        let bit_length_count = BIT_LENGTH_COUNT as u64;
        let mut min_key = 0;
        for (index, cell) in cells.iter().enumerate() {
            let [class, bit_length] = [cell.class, cell.bit_length].map(u64::from);
            let key = class * bit_length_count + bit_length;
            let (quantity, actual, expected) = if class >= class_count {
                ("class index", class, ExpectedValue::Below(class_count))
            } else if bit_length >= bit_length_count {
                ("bit length", bit_length, ExpectedValue::Below(bit_length_count))
            } else if key < min_key {
                ("sort key", key, ExpectedValue::AtLeast(min_key))
            } else if cell.node_count == 0 {
                ("node count", 0, ExpectedValue::AtLeast(1))
            } else if cell.node_count > node_count {
                ("node count", cell.node_count, ExpectedValue::AtMost(node_count))
            } else {
                min_key = key + 1;
                continue;
            };
            let quantity = format!("the {quantity} of class cell {index}");
            return Err(self.create_value_error(&quantity, actual, expected));
        }
        let total = cells.iter().map(|cell| cell.node_count).sum();
        if total != node_count {
            let expected = ExpectedValue::Exactly(node_count);
            return Err(self.create_value_error("the class cells' node count", total, expected));
        }
        Ok(cells)
    }
}

impl Mapped<'_> {
    /// The index of `node`'s class among [`Graph::class_names`]; 0 if the graph has no classes.
    #[inline]
    pub fn class(&self, node: u32) -> Result<u32> {
        let index = u64::from(self.validate_node_argument(node)?);
        if self.graph().header.class_count == 0 {
            return Ok(0);
        }
        let class = self.get_items(Section::NodeClasses, index..index + 1)?[0];
        self.graph().validate_node_class(node, class)
    }
}

/// Reads the classes of a graph that has them without a map, fastest in ascending node order.
pub(crate) struct NodeClassReader<'g> {
    graph: &'g Graph,
    classes: SectionReader<'g, u32>,
}

impl<'g> NodeClassReader<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self { graph, classes: SectionReader::new(graph, Section::NodeClasses) }
    }

    pub fn read_class(&mut self, node: u32) -> Result<u32> {
        let class = self.classes.get(node.into()..u64::from(node) + 1, || 0)?[0];
        self.graph.validate_node_class(node, class)
    }
}
