//! The oriented lists of a range of nodes, computed from the graph.

use std::ops::Range;

use super::order::{DegreeOrder, for_each_oriented_list};
use super::predict::PredictionTables;
use super::reader::AdjacencySource;
use crate::density::batch::{CenterNode, NeighborhoodBatch};
use crate::density::expected::DensityPredictor;
use crate::density::neighbors::Neighbors;
use crate::density::results::PredictionSlots;
use crate::error::Result;
use crate::graph::AdjacencyReader;

/// The source of the lists, shared by all threads.
#[derive(Clone, Copy)]
pub(super) struct OrientedLists<'a> {
    pub source: &'a AdjacencySource<'a>,
    pub list_source: ListSource<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum ListSource<'a> {
    /// Each list is made from its node's out- and in-list.
    Orient(&'a DegreeOrder),
    /// As `Orient`, and the node's density is predicted while its merged lists are in cache.
    OrientAndPredict(&'a PredictionTables<'a>),
}

/// A per-thread reader of the oriented lists.
pub(super) struct OrientedListReader<'a> {
    lists: OrientedLists<'a>,
    reader: AdjacencyReader<'a>,
    batch: NeighborhoodBatch,
    predictor: Option<DensityPredictor<'a>>,
}

impl<'a> OrientedLists<'a> {
    pub fn create_reader(self) -> OrientedListReader<'a> {
        let neighbors = match self.list_source {
            ListSource::OrientAndPredict(tables) => tables.task.neighbors,
            ListSource::Orient(_) => Neighbors::All,
        };
        OrientedListReader {
            lists: self,
            reader: self.source.create_reader(),
            batch: NeighborhoodBatch::with_all_nodes(neighbors),
            predictor: None,
        }
    }
}

impl OrientedListReader<'_> {
    /// Calls `visit` with each of `nodes` and its list, in order. Any predictions are written to
    /// `slots`.
    pub fn for_each_list(
        &mut self,
        nodes: Range<u32>,
        slots: PredictionSlots<'_>,
        mut visit: impl FnMut(u32, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let Self { lists, reader, batch, predictor } = self;
        let AdjacencySource { graph, .. } = *lists.source;
        let mut orient = |process_batch: &mut dyn FnMut(&mut NeighborhoodBatch) -> Result<()>| {
            let mut batcher = batch.create_batcher(slots.neighbor_counts, process_batch);
            reader.visit_nodes(&Vec::from_iter(nodes.clone()), |adjacency| {
                batcher.add_node(adjacency)
            })?;
            batcher.flush_batch()
        };
        let mut visit_center = |center: &CenterNode, list: &[u32]| visit(center.node, list);
        match lists.list_source {
            ListSource::Orient(order) => orient(&mut |batch| {
                for_each_oriented_list(graph, batch, order.as_levels(), &mut visit_center)
            }),
            ListSource::OrientAndPredict(tables) => orient(&mut |batch| {
                let predictor = predictor.get_or_insert_with(|| tables.create_predictor());
                tables.predict_densities(predictor, batch, slots.expected_densities)?;
                for_each_oriented_list(
                    graph,
                    batch,
                    tables.degree_table.as_node_indexed(),
                    &mut visit_center,
                )
            }),
        }
    }
}
