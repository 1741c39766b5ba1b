//! The builder of every `.csr` file. It accepts rows from any number of threads, in any order.

use std::sync::Mutex;

use super::CsrDestination;
use super::id_map::{BYTES_PER_NAME, NameDictionary, NodeIdMap};
use super::memory_plan::ConversionMemoryPlan;
use super::sort::{ArcSorter, EndpointCounts, SourceRuns};
use super::store::PackedRowChunk;
use super::write::{DeclaredNodeCounts, SectionWriter};
use crate::error::{Error, Result};
use crate::graph::format::layout::{MAX_NODES, Section};
use crate::graph::{ConversionMetadata, CsrWriter, Graph};
use crate::input::{BatchKind, BatchSink, DistinctNameEstimator, InputBatch};
use crate::runtime::{Job, Reservation};
use crate::util::text::format_thousands;

/// A stream of unknown length is rejected once its names exceed this multiple of the memory cap.
const MAX_OVERFLOW_FACTOR: u64 = 64;
/// The pool's limit is recomputed each time the chunk list grows by this many chunks.
const CHUNKS_PER_MEMORY_CHECK: usize = 1024;

pub(super) struct CsrBuilder<'j> {
    job: &'j Job,
    memory_plan: ConversionMemoryPlan<'j>,
    dictionary: NameDictionary,
    chunks: Mutex<Vec<PackedRowChunk>>,
    overflow: Mutex<Option<DictionaryOverflow>>,
    /// The default direction, used if no row specifies one.
    directed: bool,
    class_names: Vec<Vec<u8>>,
}

/// The names that arrived after the dictionary was full. Rows are then only counted, so that the
/// memory error can suggest a cap that fits all names.
struct DictionaryOverflow {
    names: DistinctNameEstimator,
    reader_bytes: u64,
}

/// A written graph, and statistics from its construction.
pub(super) struct BuildResult {
    pub graph: Graph,
    pub spilled_bytes: u64,
    pub declared_counts: DeclaredNodeCounts,
    /// `Some` if [`CsrBuilder::enable_endpoint_counts`] was called.
    pub endpoint_counts: Option<EndpointCounts>,
}

impl BatchSink for CsrBuilder<'_> {
    fn add_batch(&self, batch: &mut InputBatch) -> Result<()> {
        if batch.endpoints.is_empty() || self.count_names_if_full(batch)? {
            batch.clear();
            return Ok(());
        }
        if !batch.names.is_empty() {
            self.dictionary.intern_batch(batch)?;
            if !self.memory_plan.try_fit_dictionary(
                self.dictionary.get_memory_bytes(),
                &mut self.chunks.lock().unwrap(),
            )? {
                let reader_bytes = self.memory_plan.get_reader_bytes();
                self.overflow.lock().unwrap().get_or_insert(DictionaryOverflow {
                    names: DistinctNameEstimator::default(),
                    reader_bytes,
                });
            }
        }
        let chunk = PackedRowChunk::new(batch, &self.memory_plan.store, self.job)?;
        let mut chunks = self.chunks.lock().unwrap();
        chunks.push(chunk);
        if chunks.len().is_multiple_of(CHUNKS_PER_MEMORY_CHECK) {
            // If the names do not fit, the next batch that has any starts the overflow.
            self.memory_plan.try_fit_dictionary(self.dictionary.get_memory_bytes(), &mut chunks)?;
        }
        batch.clear();
        Ok(())
    }

    fn grow_reservation(
        &self,
        reservation: &mut Reservation,
        bytes: u64,
        operation: &str,
    ) -> Result<()> {
        let chunks = &mut self.chunks.lock().unwrap();
        // After an overflow the dictionary stops growing, and subsequent readers must continue
        // counting.
        let name_bytes = if self.overflow.lock().unwrap().is_some() {
            0
        } else {
            self.dictionary.get_memory_bytes()
        };
        self.memory_plan.transfer_reservation(reservation, bytes, name_bytes, operation, chunks)
    }

    fn get_available_bytes(&self) -> u64 {
        self.memory_plan.get_max_bytes().saturating_sub(self.dictionary.get_memory_bytes())
    }

    fn get_parser_thread_count(&self, bytes: u64) -> usize {
        self.memory_plan.count_reader_threads(self.dictionary.get_memory_bytes(), bytes)
    }
}

impl<'j> CsrBuilder<'j> {
    pub fn new(job: &'j Job, directed: bool) -> Result<Self> {
        let memory_plan = ConversionMemoryPlan::new(job)?;
        memory_plan.reserve_initial_memory()?;
        Ok(Self {
            job,
            memory_plan,
            dictionary: NameDictionary::new(),
            chunks: Mutex::default(),
            overflow: Mutex::default(),
            directed,
            class_names: Vec::new(),
        })
    }

    /// Counts the names in `batch` if the dictionary is full, and returns whether it is.
    fn count_names_if_full(&self, batch: &InputBatch) -> Result<bool> {
        let mut overflow = self.overflow.lock().unwrap();
        let Some(overflow) = &mut *overflow else { return Ok(false) };
        batch
            .names
            .iter()
            .for_each(|name| overflow.names.add_name(batch.get_name(name), BYTES_PER_NAME));
        let is_length_unknown = self.job.progress().total == 0;
        if is_length_unknown
            && overflow.names.estimate_bytes() > MAX_OVERFLOW_FACTOR * self.job.memory()
        {
            return Err(self.create_dictionary_memory_error(
                overflow,
                "the node names so far, and more may follow",
            ));
        }
        Ok(true)
    }

    fn create_dictionary_memory_error(
        &self,
        overflow: &DictionaryOverflow,
        operation: &str,
    ) -> Error {
        let bytes = self.dictionary.get_memory_bytes() + overflow.names.estimate_bytes();
        let node_count =
            self.dictionary.get_memory_bytes() / BYTES_PER_NAME + overflow.names.estimate_count();
        self.memory_plan.create_memory_error(
            self.memory_plan.estimate_required_bytes(node_count, bytes, overflow.reader_bytes),
            operation,
        )
    }

    /// Returns a memory error if the dictionary overflowed.
    pub fn check_names_fit(&self) -> Result<()> {
        match &*self.overflow.lock().unwrap() {
            Some(overflow) => {
                Err(self.create_dictionary_memory_error(overflow, "the nodes' names"))
            }
            None => Ok(()),
        }
    }

    /// Enables [`BuildResult::endpoint_counts`].
    pub fn enable_endpoint_counts(&mut self) {
        self.memory_plan.counts_endpoints = true;
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.lock().unwrap().is_empty()
    }

    /// Sets the names of the classes that node rows refer to by index.
    pub fn set_class_names(&mut self, names: Vec<Vec<u8>>) {
        self.class_names = names;
    }

    /// Writes the graph. The file appears at its path once the caller commits `destination`.
    ///
    /// `validate` receives the finished graph, and returns the metadata to store or an error.
    pub fn write_graph(
        self,
        destination: &CsrDestination<'_>,
        validate: impl FnOnce(&BuildResult) -> Result<ConversionMetadata>,
    ) -> Result<BuildResult> {
        self.check_names_fit()?;
        let Self { job, mut memory_plan, dictionary, chunks, directed, class_names, .. } = self;
        let mut chunks = chunks.into_inner().unwrap();
        let has_kind = |kind| chunks.iter().any(|chunk| chunk.kind == kind);
        let is_bipartite = chunks.iter().any(|chunk| chunk.kind.get_side(0).is_some());
        if is_bipartite && chunks.iter().any(|chunk| chunk.kind.get_side(0).is_none()) {
            return Err(Error::new_unsupported("only some of the inputs are bipartite"));
        }
        let directed =
            is_bipartite || has_kind(BatchKind::Arcs) || directed && !has_kind(BatchKind::Edges);
        let key_count: u64 = chunks.iter().map(|chunk| chunk.count_arcs() as u64).sum();
        memory_plan.set_input_sizes(key_count, dictionary.get_memory_bytes(), &class_names);

        let names = dictionary.into_sorted_names(job);
        memory_plan.name_count = names.len() as u64;
        let mut id_map = NodeIdMap::from_chunks(
            &mut chunks,
            names,
            is_bipartite,
            memory_plan.get_max_bytes(),
            |worker_count, used_bytes| memory_plan.create_id_map_budget(worker_count, used_bytes),
            job,
        )?;
        let node_count = match id_map.len() {
            0 => return Err(Error::Refused("the graph has no nodes".into())),
            node_count @ ..=MAX_NODES => node_count,
            node_count => {
                return Err(Error::new_unsupported(format!(
                    "{} nodes exceed the limit of {}",
                    format_thousands(node_count),
                    format_thousands(MAX_NODES)
                )));
            }
        };
        let used_bytes = memory_plan.check_node_capacity(
            node_count,
            id_map.get_numeric_id_bytes(),
            &mut chunks,
        )?;

        let writer = CsrWriter::new(&destination.file, destination.is_durable())
            .map_err(|error| destination.map_io_error(error))?;
        let mut file = SectionWriter { job, destination, writer };
        file.writer.header.directed = directed.into();
        file.writer.header.node_count = node_count;
        id_map.rank_names(job);
        let (node_chunks, mut chunks): (Vec<_>, Vec<_>) =
            chunks.into_iter().partition(|chunk| chunk.kind.is_nodes());
        file.write_names(&id_map)?;
        let declared = file.write_classes(node_chunks, class_names, &id_map)?;

        let sort_bytes = memory_plan.compute_sort_bytes(node_count, used_bytes);
        let mut sorter =
            ArcSorter::new(job, &memory_plan.pool, node_count as u32, key_count, sort_bytes);
        memory_plan.spill_until_free(used_bytes + sorter.bytes, node_count, &mut chunks)?;
        let SourceRuns {
            runs,
            loop_row_count: loop_rows,
            loop_key_count: loop_keys,
            endpoint_counts,
        } = sorter.group_by_source(chunks, key_count, id_map, memory_plan.counts_endpoints)?;
        let (pool, sorting_memory) = memory_plan.into_pool();
        let (out_lists, in_lists) = file.write_lists(runs, key_count, &mut sorter)?;
        drop(sorter);
        pool.set_limit(0);
        drop(sorting_memory);

        let header = &mut file.writer.header;
        header.self_loops_dropped = loop_rows;
        header.duplicates_dropped =
            (key_count - loop_keys - out_lists.count_arcs()) / if directed { 1 } else { 2 };
        let declared_counts = file.write_degrees(&out_lists, in_lists.as_ref(), &declared)?;
        job.start_stage("Saving", 0);
        let map_error = |error| destination.map_io_error(error);
        file.writer.write_checksums_and_header().map_err(map_error)?;
        let result = BuildResult {
            graph: destination.open_graph()?,
            spilled_bytes: pool.get_spilled_bytes(),
            declared_counts,
            endpoint_counts,
        };
        let metadata = validate(&result)?;
        if metadata != result.graph.read_metadata()? {
            let json = serde_json::to_vec(&metadata).expect("metadata has string keys");
            file.writer.append_slice(Section::Origin, &json).map_err(map_error)?;
        }
        file.writer.finish_file().map_err(map_error)?;
        Ok(BuildResult { graph: destination.open_graph()?, ..result })
    }
}
