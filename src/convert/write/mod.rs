//! Filling the file's sections, in the order in which their contents become known.

pub(super) mod classes;
pub(super) mod degrees;
mod destination;
mod lists;
mod mutual;

use std::ops::Range;

use bytemuck::Pod;

use super::id_map::NodeIdMap;
use super::limits::WORKING_BYTES;
use super::sort::{ArcSorter, InputOrder, KeyRunSet};
use super::store::{ChunkReadBuffer, PackedRowChunk};
use crate::error::{Error, Result};
use crate::graph::format::layout::{FormatFeatures, NodeRecord, Section};
use crate::graph::{CsrWriter, NodeSet};
use crate::runtime::{Job, WorkerReservation};
use crate::util::text::truncate_for_display;
use classes::{ClassAssignment, ClassConflict};
use degrees::DegreeArrays;
pub(super) use destination::CsrDestination;
pub(crate) use destination::check_csr_path;
use lists::WrittenLists;

/// The nodes that were declared by a row of their own.
#[derive(Clone, Copy)]
pub(super) struct DeclaredNodeCounts {
    pub node_count: u64,
    pub linked_count: u64,
}

pub(super) struct SectionWriter<'d> {
    pub job: &'d Job,
    pub destination: &'d CsrDestination<'d>,
    pub writer: CsrWriter<'d>,
}

impl<'d> SectionWriter<'d> {
    fn run_write(
        &mut self,
        callback: impl FnOnce(&mut CsrWriter<'d>) -> std::io::Result<()>,
    ) -> Result<()> {
        callback(&mut self.writer).map_err(|error| self.destination.map_io_error(error))
    }

    pub fn write_names(&mut self, id_map: &NodeIdMap) -> Result<()> {
        let header = &mut self.writer.header;
        header.numeric_node_count =
            id_map.side_ids.iter().map(|group| group.numeric_ids.len()).sum();
        let mut first_number = None;
        if let [first, _] = &id_map.side_ids[..] {
            header.set_features(FormatFeatures { is_bipartite: true });
            header.first_side_node_count = first.len();
            header.first_side_numeric_count = first.numeric_ids.len();
        } else {
            first_number = id_map.side_ids[0].numeric_ids.get_consecutive_start();
        }
        match first_number {
            Some(first) => header.first_number = first,
            None => {
                let numbers = id_map.side_ids.iter().flat_map(|group| group.numeric_ids.iter());
                self.run_write(|writer| writer.append_items(Section::Numbers, numbers))?;
            }
        }
        if id_map.iter_names().next().is_some() {
            self.run_write(|writer| {
                writer.append_texts([Section::NameStarts, Section::NameBytes], id_map.iter_names())
            })?;
        }
        Ok(())
    }

    /// Writes each node's class, if there are classes, and returns the nodes that `node_chunks`
    /// declare.
    pub fn write_classes(
        &mut self,
        node_chunks: Vec<PackedRowChunk>,
        names: Vec<Vec<u8>>,
        id_map: &NodeIdMap,
    ) -> Result<NodeSet> {
        let node_count = self.writer.header.node_count;
        let declared = NodeSet::create_bit_set(if node_chunks.is_empty() { 0 } else { node_count });
        let mut classes = (names.len() > 1).then(|| ClassAssignment::new(names, node_count as u32));
        let mut buffer = ChunkReadBuffer::default();
        for chunk in node_chunks {
            self.job.check_cancelled()?;
            let rows = chunk.read_rows(&mut buffer, self.job)?;
            id_map.map_rows_to_nodes(rows, chunk.kind, self.job);
            for &mut [node, class] in rows {
                declared.insert(node as u32);
                let Some(classes) = &mut classes else { continue };
                if let Err(ClassConflict(class_names)) =
                    classes.assign_class(node as u32, class as u32)
                {
                    let name = id_map.format_node_name(node as u32);
                    let [first, second] = class_names.map(truncate_for_display);
                    return Err(Error::new_unsupported(format!(
                        "the node list gives \"{name}\" two classes, \"{first}\" and \"{second}\". Its \
                         first column must hold the nodes, each with one class"
                    )));
                }
            }
        }
        if let Some((names, node_classes)) = classes.map(ClassAssignment::into_sorted_classes) {
            self.writer.header.class_count = names.len() as u64;
            self.run_write(|writer| {
                writer.append_slice(Section::NodeClasses, &node_classes)?;
                writer.append_texts(
                    [Section::ClassNameStarts, Section::ClassNameBytes],
                    names.iter().map(Vec::as_slice),
                )
            })?;
        }
        Ok(declared.into_node_set())
    }

    /// Writes the out-lists and, for a directed graph, the in-lists that follow from them.
    pub fn write_lists(
        &mut self,
        by_source: KeyRunSet,
        key_count: u64,
        sorter: &mut ArcSorter<'_>,
    ) -> Result<(WrittenLists<'d>, Option<WrittenLists<'d>>)> {
        self.job.start_stage("Sorting by source", key_count);
        let out_lists =
            self.write_sorted_lists(Section::OutLists, by_source, InputOrder::AnyOrder, sorter)?;
        if !self.writer.header.is_directed() {
            return Ok((out_lists, None));
        }
        let job = self.job;
        job.start_stage("Sorting by target", 2 * out_lists.count_arcs());
        let key = sorter.create_key_encoder();
        let by_target = sorter.partition_into_runs(
            out_lists.count_arcs(),
            out_lists.iter_arc_ranges(sorter.run_len),
            |arcs, buffer, keys, _| {
                job.advance_progress(arcs.end - arcs.start);
                out_lists.for_each_list(
                    arcs,
                    &mut buffer.words,
                    job,
                    #[inline(always)]
                    |source, list| {
                        keys.extend(list.iter().map(|&target| key(target.into(), source as u64)))
                    },
                )
            },
        )?;
        let in_lists =
            self.write_sorted_lists(Section::InLists, by_target, InputOrder::ByNeighbor, sorter)?;
        Ok((out_lists, Some(in_lists)))
    }

    fn write_sorted_lists(
        &mut self,
        section: Section,
        runs: KeyRunSet,
        input_order: InputOrder,
        sorter: &mut ArcSorter<'_>,
    ) -> Result<WrittenLists<'d>> {
        let degrees = sorter.emit_sorted_lists(runs, input_order, |neighbors, _| {
            self.run_write(|writer| writer.append_slice(section, neighbors))
        })?;
        self.run_write(CsrWriter::flush_buffer)?;
        Ok(WrittenLists::new(
            self.destination,
            self.writer.header.get_extent(section).offset,
            degrees,
        ))
    }

    /// Writes all sections derived from the degrees, and counts the `declared` nodes.
    pub fn write_degrees(
        &mut self,
        out_lists: &WrittenLists<'_>,
        in_lists: Option<&WrittenLists<'_>>,
        declared: &NodeSet,
    ) -> Result<DeclaredNodeCounts> {
        let job = self.job;
        let node_count = out_lists.degrees.len() as u64;
        let bytes = degrees::BYTES_PER_NODE * node_count
            + NodeSet::compute_required_bytes(node_count)
            + CsrWriter::BYTES;
        let _degrees_memory = job.reserve_memory(bytes, "this graph's degrees")?;

        let reserve_workers = |per_worker_bytes, operation| {
            job.reserve_workers_within(WORKING_BYTES, per_worker_bytes, operation)
        };
        let workers = reserve_workers(degrees::WORKER_BYTES, "counting mutual arcs")?;
        let mut mutual = None;
        if let Some(in_lists) = in_lists {
            self.write_list_starts(Section::InStarts, in_lists, &workers, |_, start| start)?;
            let counts =
                mutual::count_mutual_degrees(out_lists, in_lists, workers.get_worker_count(), job)?;
            self.run_write(|writer| writer.append_slice(Section::MutualDegrees, &counts))?;
            mutual = Some(counts);
        }
        let degrees = DegreeArrays {
            out_degrees: &out_lists.degrees,
            in_degrees: &in_lists.unwrap_or(out_lists).degrees,
            mutual_degrees: mutual.as_ref().unwrap_or(&out_lists.degrees),
        };
        let degrees::DegreeClassification { classes, node_classes } =
            degrees.classify_nodes(workers.get_worker_count(), job)?;
        self.write_list_starts(Section::Nodes, out_lists, &workers, |node, out_start| {
            NodeRecord {
                out_start,
                in_degree: degrees.in_degrees.get(node).copied().unwrap_or(0),
                degree_class: node_classes.get(node).copied().unwrap_or(0).into(),
            }
        })?;
        drop(workers);

        let per_worker_bytes = 8 * classes.len().pow(2) as u64 + degrees::WORKER_BYTES;
        let workers = reserve_workers(per_worker_bytes, "this graph's table of degree classes")?;
        let table = degrees::count_arcs_between_classes(
            out_lists,
            &node_classes,
            classes.len(),
            workers.get_worker_count(),
            job,
        )?;
        self.run_write(|writer| writer.append_slice(Section::DegreeClasses, &classes))?;
        self.run_write(|writer| writer.append_slice(Section::DegreeClassArcs, &table))?;
        drop(table);
        drop(workers);
        let cells =
            classes::count_class_cells(degrees.in_degrees, &self.writer.header, self.destination)?;
        self.run_write(|writer| writer.append_slice(Section::ClassCells, &cells))?;

        let header = &mut self.writer.header;
        header.arc_count = out_lists.count_arcs();
        header.mutual_arc_count =
            degrees.mutual_degrees.iter().map(|&degree| u64::from(degree)).sum();
        header.isolated_node_count = classes
            .iter()
            .find(|class| class.bit_lengths == [0; 3])
            .map_or_default(|class| class.node_count);
        header.max_out_degree = out_lists.max_degree.into();
        header.max_in_degree = in_lists.unwrap_or(out_lists).max_degree.into();
        header.degree_class_count = classes.len() as u64;
        let linked = declared
            .iter_members(0..declared.len())
            .filter(|&node| degrees.count_neighbors(node as usize) > 0);
        Ok(DeclaredNodeCounts {
            node_count: declared.len().into(),
            linked_count: linked.count() as u64,
        })
    }

    /// Writes an `item` for each node and the start of its list, and one more for the last's end.
    fn write_list_starts<T: Pod + Send>(
        &mut self,
        section: Section,
        lists: &WrittenLists<'_>,
        workers: &WorkerReservation,
        item: impl Fn(usize, u64) -> T + Sync,
    ) -> Result<()> {
        let job = self.job;
        let prepare = |items: &mut Vec<T>, nodes: Range<usize>| {
            items.clear();
            items.extend(
                nodes
                    .clone()
                    .zip(lists.iter_list_starts(nodes))
                    .map(|(node, start)| item(node, start)),
            );
            Ok(())
        };
        let commit =
            |items: &mut Vec<T>| self.run_write(|writer| writer.append_slice(section, items));
        job.for_each_ordered(
            workers.get_worker_count(),
            lists.iter_node_ranges(),
            Vec::new,
            prepare,
            commit,
        )?;
        self.run_write(|writer| {
            writer.append_slice(section, &[item(lists.degrees.len(), lists.count_arcs())])
        })
    }
}
