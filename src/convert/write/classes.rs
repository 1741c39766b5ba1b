//! The classes that the user gives nodes, numbered in the order of their names.

use super::CsrDestination;
use super::lists::READ_LEN;
use crate::error::Result;
use crate::graph::Name;
use crate::graph::format::layout::{BIT_LENGTH_COUNT, ClassCell, CsrHeader, Section};
use crate::input::NO_CLASS;

/// Each node's class, by the numbers that its rows gave.
pub(super) struct ClassAssignment {
    names: Vec<Vec<u8>>,
    node_classes: Vec<u32>,
}

/// The names of two classes that one node was given.
pub(super) struct ClassConflict<'n>(pub [&'n [u8]; 2]);

impl ClassAssignment {
    /// `names` are indexed by those numbers, and the first, for no class, is empty.
    pub fn new(names: Vec<Vec<u8>>, node_count: u32) -> Self {
        Self { names, node_classes: vec![NO_CLASS as u32; node_count as usize] }
    }

    /// Gives `node` its class, unless it has another already.
    pub fn assign_class(&mut self, node: u32, class: u32) -> Result<(), ClassConflict<'_>> {
        let existing = &mut self.node_classes[node as usize];
        if *existing == NO_CLASS as u32 {
            *existing = class;
        } else if class != *existing && class != NO_CLASS as u32 {
            return Err(ClassConflict(
                [*existing, class].map(|class| &self.names[class as usize][..]),
            ));
        }
        Ok(())
    }

    /// Returns the sorted names of the classes in use, and each node's index among them.
    pub fn into_sorted_classes(mut self) -> (Vec<Vec<u8>>, Vec<u32>) {
        let mut used = vec![false; self.names.len()];
        self.node_classes.iter().for_each(|&class| used[class as usize] = true);
        let mut order = Vec::from_iter((0..used.len()).filter(|&class| used[class]));
        order.sort_by_key(|&class| Name::new(&self.names[class]));
        let mut new_indices = vec![0; used.len()];
        order.iter().zip(0..).for_each(|(&class, new_index)| new_indices[class] = new_index);
        self.node_classes.iter_mut().for_each(|class| *class = new_indices[*class as usize]);
        (
            order.iter().map(|&class| std::mem::take(&mut self.names[class])).collect(),
            self.node_classes,
        )
    }
}

/// Returns the maximum memory that [`count_class_cells`] uses.
pub(in crate::convert) fn compute_cell_bytes(node_count: u64, class_count: u64) -> u64 {
    let cell_count = node_count.min(class_count * BIT_LENGTH_COUNT as u64);
    16 * class_count + size_of::<ClassCell>() as u64 * cell_count
}

/// Counts nodes by class and by the bit length of their in-degree.
pub(super) fn count_class_cells(
    in_degrees: &[u32],
    header: &CsrHeader,
    destination: &CsrDestination<'_>,
) -> Result<Vec<ClassCell>> {
    // A bit for each length that a class has. Its cells then follow each other in that order.
    let mut lengths = vec![0_u64; header.class_count.max(1) as usize];
    for_each_node(in_degrees, header, destination, |class, length| lengths[class] |= 1 << length)?;
    let mut cells = Vec::with_capacity(lengths.iter().map(|bits| bits.count_ones() as usize).sum());
    let mut first_cells = Vec::with_capacity(lengths.len());
    for (class, &bits) in (0..).zip(&lengths) {
        first_cells.push(cells.len());
        let present = (0..BIT_LENGTH_COUNT as u32).filter(|length| bits >> length & 1 == 1);
        cells.extend(present.map(|bit_length| ClassCell { class, bit_length, node_count: 0 }));
    }
    for_each_node(in_degrees, header, destination, |class, length| {
        let shorter = lengths[class] & ((1 << length) - 1);
        cells[first_cells[class] + shorter.count_ones() as usize].node_count += 1;
    })?;
    Ok(cells)
}

/// Calls `callback` with every node's class and the bit length of its in-degree.
fn for_each_node(
    in_degrees: &[u32],
    header: &CsrHeader,
    destination: &CsrDestination<'_>,
    mut callback: impl FnMut(usize, u32),
) -> Result<()> {
    let mut classes = Vec::<u32>::new();
    let mut offset = header.get_extent(Section::NodeClasses).offset;
    for degrees in in_degrees.chunks(READ_LEN) {
        classes.resize(degrees.len(), 0);
        if header.class_count > 0 {
            destination.read_items(&mut classes, offset)?;
            offset += size_of_val(&classes[..]) as u64;
        }
        classes
            .iter()
            .zip(degrees)
            .for_each(|(&class, &degree)| callback(class as usize, degree.bit_width()));
    }
    Ok(())
}
