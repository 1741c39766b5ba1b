//! Random access to the lists and degrees of a mapped graph.

use bytemuck::Pod;

use super::block::AdjacencyBlock;
use super::list::{ListDirection, ListSelection, NodeDegrees};
use super::validation::Validation;
use crate::error::Result;
use crate::graph::format::layout::{NodeRecord, Section};
use crate::graph::mmap::mapping::Mapped;

impl Mapped<'_> {
    /// The nodes that `node` has an arc to, ascending.
    pub fn successors(&self, node: u32) -> Result<&[u32]> {
        self.read_out_list(self.validate_node_argument(node)?, Validation::Full)
    }

    /// The nodes that have an arc to `node`, ascending.
    pub fn predecessors(&self, node: u32) -> Result<&[u32]> {
        if !self.graph().is_directed() {
            return self.successors(node);
        }
        self.read_in_list(self.validate_node_argument(node)?, Validation::Full)
    }

    /// Returns the successors and predecessors of `node`. In an undirected graph they are the same
    /// slice, which is validated once.
    pub(crate) fn read_both_lists(&self, node: u32) -> Result<[&[u32]; 2]> {
        let successors = self.successors(node)?;
        let is_directed = self.graph().is_directed();
        Ok([successors, if is_directed { self.predecessors(node)? } else { successors }])
    }

    #[inline(never)]
    pub(crate) fn read_out_list(&self, node: u32, validation: Validation) -> Result<&[u32]> {
        let [record, next] = self.get_item_pair::<NodeRecord>(Section::Nodes, node)?;
        let offsets = record.out_start..next.out_start;
        let offsets = self.graph().validate_list_offsets(node, ListDirection::Out, offsets)?;
        self.graph().validate_list(node, self.get_items(Section::OutLists, offsets)?, validation)
    }

    /// The graph must be directed.
    pub(in crate::graph) fn read_in_list(
        &self,
        node: u32,
        validation: Validation,
    ) -> Result<&[u32]> {
        let [start, end] = *self.get_item_pair(Section::InStarts, node)?;
        let offsets = self.graph().validate_list_offsets(node, ListDirection::In, start..end)?;
        self.graph().validate_list(node, self.get_items(Section::InLists, offsets)?, validation)
    }

    #[inline(never)]
    pub(crate) fn get_degrees(&self, node: u32) -> Result<NodeDegrees> {
        let [record, next] = self.get_item_pair(Section::Nodes, node)?;
        Ok(NodeDegrees::from_records(record, next))
    }

    /// Returns the index of the first arc of `node` among all arcs.
    pub(crate) fn get_first_arc_index(&self, node: u32) -> Result<u64> {
        Ok(self.get_item_pair::<NodeRecord>(Section::Nodes, node)?[0].out_start)
    }

    /// Returns the items of `section` at indices `node` and `node + 1`.
    #[inline(always)]
    fn get_item_pair<T: Pod>(&self, section: Section, node: u32) -> Result<&[T; 2]> {
        let items = self.get_items(section, u64::from(node)..u64::from(node) + 2)?;
        Ok(items.try_into().expect("the range has two items"))
    }

    pub(crate) fn create_out_list_view(&self) -> OutListView<'_> {
        OutListView { map: self, preloaded: AdjacencyBlock::from_preloaded_map(self) }
    }
}

/// A fast path to out-lists and degrees, for kernels that read millions of them. It reads plain
/// slices if they were preloaded, and otherwise verifies each block on first use.
#[derive(Clone, Copy)]
pub(crate) struct OutListView<'m> {
    map: &'m Mapped<'m>,
    preloaded: AdjacencyBlock<'m, true>,
}

impl<'m> OutListView<'m> {
    /// Returns the out-list with [`Validation::ByCaller`].
    #[inline(always)]
    pub fn get_out_list(&self, node: u32) -> Result<&'m [u32]> {
        match self.preloaded.find_out_list(node) {
            Some(list) => Ok(list),
            None => self.map.read_out_list(node, Validation::ByCaller),
        }
    }

    #[inline(always)]
    pub fn get_degrees(&self, node: u32) -> Result<NodeDegrees> {
        match self.preloaded.find_degrees(node) {
            Some(degrees) => Ok(degrees),
            None => self.map.get_degrees(node),
        }
    }

    /// Prefetches the records that locate the out-list and degrees of `node`.
    #[inline(always)]
    pub fn prefetch_record(&self, node: u32) {
        self.preloaded.prefetch_record(node, ListSelection::Out);
    }
}
