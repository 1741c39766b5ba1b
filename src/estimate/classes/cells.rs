//! Classes refined by degree: a cell contains the nodes of one class whose in-degrees have one bit
//! length.
//!
//! Centralities propagate along in-links. Refining by any other degree gives errors of about 25%.

use crate::error::Result;
use crate::graph::format::layout::BIT_LENGTH_COUNT;
use crate::graph::{ExpectedValue, Graph, Mapped};

pub(super) struct ClassCells {
    /// Each cell's class.
    pub class_of: Vec<usize>,
    /// Each cell's number of nodes.
    pub sizes: Vec<f64>,
    /// Whether each cell's nodes have in-links.
    pub has_in_links: Vec<bool>,
    pub class_sizes: Vec<f64>,
    /// The cells by [`compute_cell_key`].
    by_key: Vec<Option<u16>>,
}

fn compute_cell_key(class: u32, bit_length: u32) -> usize {
    class as usize * BIT_LENGTH_COUNT + bit_length as usize
}

impl ClassCells {
    /// For a graph within the limit on classes.
    pub fn read_cells(graph: &Graph) -> Result<Self> {
        let stored = graph.read_class_cells()?;
        let class_count = graph.header.class_count.max(1) as usize;
        let mut class_sizes = vec![0.0; class_count];
        let mut by_key = vec![None; class_count * BIT_LENGTH_COUNT];
        for (cell, index) in stored.iter().zip(0..) {
            class_sizes[cell.class as usize] += cell.node_count as f64;
            by_key[compute_cell_key(cell.class, cell.bit_length)] = Some(index);
        }
        Ok(Self {
            class_of: stored.iter().map(|cell| cell.class as usize).collect(),
            sizes: stored.iter().map(|cell| cell.node_count as f64).collect(),
            has_in_links: stored.iter().map(|cell| cell.bit_length > 0).collect(),
            class_sizes,
            by_key,
        })
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    #[inline]
    pub fn get_node_cell(&self, map: &Mapped<'_>, node: u32) -> Result<u16> {
        let bit_length = map.get_degrees(node)?.in_degree.bit_width();
        self.by_key[compute_cell_key(map.class(node)?, bit_length)].ok_or_else(|| {
            let quantity = "the node count of its class cell";
            map.graph().create_node_error(node, quantity, 0, ExpectedValue::AtLeast(1))
        })
    }
}

/// The nodes of group `to` that one node of group `from` could have an arc to: all but itself.
#[inline]
pub(super) fn count_possible_targets(sizes: &[f64], from: usize, to: usize) -> f64 {
    sizes[to] - f64::from(from == to)
}
