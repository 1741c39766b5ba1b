//! The first level: the links of the `.csr` file, mapped if it fits the cap and read in passes if not.

use std::ops::Range;

use super::holdout_split::LinkSelection;
use super::level::{BLOCK_BYTES, BLOCK_NODES, GraphLevel, LevelShape, RowBlock};
use super::rows::RowBatch;
use super::volume::Volume;
use super::workspace::OPERATION_NAME;
use crate::error::Result;
use crate::graph::{
    AdjacencyBlock, AdjacencyReader, Graph, ListSelection, Mapped, MappingPolicy, ReadRequest,
    Residency, Validation, compute_list_bytes, split_node_range,
};
use crate::runtime::memory::MIB;
use crate::runtime::{Job, Reservation};
use crate::util::simd::prefetch_line;

/// A smaller map is not released, since faulting it in again costs more than it saves.
const LARGE_MAP_BYTES: u64 = 64 * MIB;
/// How many rows ahead a list is prefetched.
const PREFETCH_ROWS: usize = 6;

/// A map of the file, all of which may be resident.
struct ResidentMapping<'g> {
    map: Mapped<'g>,
    pages: Reservation,
}

/// An open graph, cut into blocks.
pub(super) struct FileLinks<'g> {
    pub graph: &'g Graph,
    map: Option<ResidentMapping<'g>>,
    blocks: Vec<Range<u32>>,
}

impl<'g> FileLinks<'g> {
    /// Maps the graph if that leaves `headroom_bytes` bytes of the cap.
    pub fn open(graph: &'g Graph, headroom_bytes: u64, job: &Job) -> Result<Self> {
        let mut links = Self { graph, map: None, blocks: Vec::new() };
        let residency = Residency::WholeFile;
        let policy = MappingPolicy { residency, keep_free_bytes: headroom_bytes };
        if policy.should_map(graph, job)
            && let Some(map) = graph.try_map(job)?
        {
            let pages = job.reserve_memory(residency.compute_bytes(graph, job), OPERATION_NAME)?;
            map.preload_all_lists(residency, job)?;
            links.map = Some(ResidentMapping { map, pages });
        }
        links.blocks = links.split_into_blocks(job)?;
        Ok(links)
    }

    pub fn is_mapped(&self) -> bool {
        self.map.is_some()
    }

    pub fn select_links(&self, selection: LinkSelection) -> FileLevel<'_> {
        FileLevel { links: self, selection }
    }

    /// A directed graph's rows hold both lists. An undirected edge weighs its two arcs.
    pub fn get_shape(graph: &Graph) -> LevelShape {
        let directed = graph.is_directed();
        LevelShape {
            nodes: graph.nodes(),
            entries: if directed { 2 * graph.arcs() } else { graph.arcs() },
            max_row_len: if directed {
                graph.get_max_total_degree()
            } else {
                graph.header.max_out_degree
            },
            uniform_weight: Some(if directed { 1 } else { 2 }),
        }
    }

    /// Returns the size of a block when the file is not mapped.
    pub fn get_buffer_bytes(graph: &Graph) -> u64 {
        let shape = Self::get_shape(graph);
        // The 3 MiB are for the nodes' records, and for what the readers retain from a previous block.
        let largest = BLOCK_BYTES + compute_list_bytes(shape.max_row_len) + 3 * MIB;
        largest.min(graph.header.get_file_bytes() + MIB / 8)
    }

    fn create_reader(&self, request: ReadRequest) -> AdjacencyReader<'_> {
        let map = self.map.as_ref().map(|mapping| (&mapping.map, Residency::WholeFile));
        AdjacencyReader::with_map(self.graph, map, request)
    }

    fn split_into_blocks(&self, job: &Job) -> Result<Vec<Range<u32>>> {
        let mut blocks = Vec::new();
        let mut first = 0;
        let mut bytes = 0;
        self.for_each_degree(job, |node, degree| {
            bytes += compute_list_bytes(degree);
            let end = node + 1;
            let is_full = bytes >= BLOCK_BYTES || (first..end).len() == BLOCK_NODES;
            if is_full || end == self.graph.nodes() {
                blocks.push(first..end);
                first = end;
                bytes = 0;
            }
        })?;
        Ok(blocks)
    }

    /// Calls `callback` with every node and the length of its row, without reading any list.
    pub fn for_each_degree(&self, job: &Job, mut callback: impl FnMut(u32, u64)) -> Result<()> {
        let graph = self.graph;
        let _buffer =
            job.reserve_memory(Self::get_buffer_bytes(graph).min(2 * MIB), OPERATION_NAME)?;
        let mut reader = self.create_reader(ReadRequest::DEGREES);
        for nodes in split_node_range(0..graph.nodes(), BLOCK_NODES) {
            job.check_cancelled()?;
            reader.visit_consecutive_degrees(nodes, |node, degrees| {
                let in_degree = if graph.is_directed() { degrees.in_degree } else { 0 };
                callback(node, u64::from(degrees.out_degree) + u64::from(in_degree));
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// Some of a graph's links. In a directed graph's row, successors come before predecessors.
pub(super) struct FileLevel<'a> {
    links: &'a FileLinks<'a>,
    selection: LinkSelection,
}

impl GraphLevel for FileLevel<'_> {
    fn get_shape(&self) -> LevelShape {
        FileLinks::get_shape(self.links.graph)
    }

    fn for_each_block(&self, callback: &mut dyn FnMut(&dyn RowBlock) -> Result<()>) -> Result<()> {
        let graph = self.links.graph;
        let request = ReadRequest { validation: Validation::ByCaller, ..ReadRequest::BOTH_LISTS };
        let mut reader = self.links.create_reader(request);
        for nodes in &self.links.blocks {
            let lists = reader.read_block(nodes.clone())?;
            callback(&FileBlock { graph, selection: self.selection, nodes: nodes.clone(), lists })?;
        }
        Ok(())
    }

    fn get_buffer_bytes(&self) -> u64 {
        if self.links.is_mapped() { 0 } else { FileLinks::get_buffer_bytes(self.links.graph) }
    }

    fn release_pages(&self) {
        if let Some(ResidentMapping { map, pages }) = &self.links.map
            && pages.get_reserved_bytes() >= LARGE_MAP_BYTES
        {
            map.release_pages();
        }
    }
}

struct FileBlock<'a> {
    graph: &'a Graph,
    selection: LinkSelection,
    nodes: Range<u32>,
    lists: AdjacencyBlock<'a>,
}

impl FileBlock<'_> {
    /// Calls `count` on each of the node's lists, and returns the results as the node's volume.
    #[inline(always)]
    fn measure(&self, node: u32, mut count: impl FnMut(&[u32]) -> u64) -> Result<Volume> {
        let Some(adjacency) = self.lists.find_adjacency(node, ListSelection::Both) else {
            return Err(self.lists.create_lookup_error(node));
        };
        let outgoing = count(adjacency.successors);
        let incoming =
            if self.graph.is_directed() { count(adjacency.predecessors) } else { outgoing };
        Ok(Volume { outgoing, incoming })
    }
}

impl RowBlock for FileBlock<'_> {
    fn get_nodes(&self) -> Range<u32> {
        self.nodes.clone()
    }

    fn count_entries(&self) -> u64 {
        self.lists.count_entries()
    }

    fn get_volume(&self, node: u32) -> Result<Volume> {
        self.measure(node, |list| self.selection.count_links(node, list))
    }

    fn copy_rows(&self, nodes: &[u32], rows: &mut RowBatch) -> Result<()> {
        for (index, &node) in nodes.iter().enumerate() {
            if let Some(&later) = nodes.get(index + PREFETCH_ROWS) {
                self.measure(later, prefetch_start)?;
            }
            let volume = self.measure(
                node,
                #[inline(always)]
                |list| self.selection.append_links(node, list, rows),
            )?;
            rows.end_row(node, volume);
            if rows.is_full() {
                break;
            }
        }
        self.lists.validate_entries(rows.get_neighbors())?;
        if rows.weights.len() < rows.get_neighbors().len() {
            let weight = FileLinks::get_shape(self.graph).uniform_weight.unwrap_or(1);
            rows.weights.resize(rows.get_neighbors().len(), weight);
        }
        Ok(())
    }
}

/// Prefetches the first cache lines of `list`, and returns its length.
#[inline(always)]
fn prefetch_start(list: &[u32]) -> u64 {
    const LINE_ITEMS: usize = 16;
    const LINES: usize = 3;
    for line in 0..LINES {
        prefetch_line(list.as_ptr().wrapping_add(line * LINE_ITEMS));
    }
    list.len() as u64
}
