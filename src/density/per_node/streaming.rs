//! The path for a graph larger than the memory cap: large reads in file order.
//!
//! A round buffers the neighbourhoods of as many sampled nodes as fit, usually all. It reads their
//! members' degrees to predict, and then their members' out-lists, one slice at a time, to count.

use super::count::NeighborArcCounter;
use super::dense_rows::{self, BitmapRowCache};
use super::slice::OutListSlice;
use super::slots::DensitySlots;
use crate::density::batch::{NeighborhoodBatch, SortedSets};
use crate::density::degree_bounds::DegreeBounds;
use crate::density::degree_table::DegreeTable;
use crate::density::expected::{DegreeClassModel, DensityPredictor};
use crate::density::neighbors::Neighbors;
use crate::density::results::OPERATION_NAME;
use crate::density::task::DensityTask;
use crate::error::Result;
use crate::graph::{AdjacencyReader, Graph, NodeSet, ReadRequest, compute_list_bytes};
use crate::runtime::memory::MIB;
use crate::util::allocation::alloc_zeroed_huge_pages;

/// Each round can read all out-lists, so a cap that would need more rounds is rejected.
const MAX_ROUNDS: u64 = 64;
const MIN_PARTITION_BYTES: u64 = MIB;

/// Returns the bytes that a round uses for one sampled node with `entry_count` list entries.
fn compute_node_bytes(entry_count: u64, neighbors: Neighbors) -> u64 {
    let bytes_per_entry =
        NeighborhoodBatch::get_bytes_per_entry(neighbors) + DegreeTable::BYTES_PER_NODE;
    NeighborhoodBatch::RETAINED_BYTES_PER_CENTER + entry_count * bytes_per_entry
}

/// Returns the expected total bytes of all rounds for `sample_size` nodes.
fn estimate_total_round_bytes(graph: &Graph, sample_size: u64, neighbors: Neighbors) -> u64 {
    let lists_per_node = if graph.is_directed() { 2 } else { 1 };
    sample_size
        * compute_node_bytes(
            (lists_per_node * graph.arcs()).div_ceil(graph.header.node_count),
            neighbors,
        )
}

/// The memory of a run whose largest sampled node has `max_entry_count` entries.
struct StreamingMemoryRequirement {
    shared_bytes: u64,
    per_worker_bytes: u64,
    round_bytes: u64,
    slice_bytes: u64,
}

impl StreamingMemoryRequirement {
    fn new(graph: &Graph, sample_size: u64, neighbors: Neighbors, max_entry_count: u64) -> Self {
        let node_count = graph.header.node_count;
        let min_round_bytes =
            estimate_total_round_bytes(graph, sample_size, neighbors) / MAX_ROUNDS;
        Self {
            shared_bytes: NodeSet::compute_required_bytes(node_count)
                + DegreeClassModel::compute_required_bytes(graph),
            per_worker_bytes: AdjacencyReader::BASE_BYTES
                .max(NeighborArcCounter::compute_required_bytes(node_count))
                + NeighborhoodBatch::BYTES
                + DensityPredictor::compute_required_bytes(graph)
                + compute_list_bytes(max_entry_count.max(graph.header.max_out_degree)),
            round_bytes: compute_node_bytes(max_entry_count, neighbors)
                .max(min_round_bytes)
                .max(MIN_PARTITION_BYTES),
            slice_bytes: OutListSlice::compute_min_bytes(graph).max(MIN_PARTITION_BYTES),
        }
    }

    fn sum_bytes(&self) -> u64 {
        self.shared_bytes + self.per_worker_bytes + self.round_bytes + self.slice_bytes
    }
}

/// Returns the minimum memory, excluding the results.
pub(super) fn compute_min_bytes(
    graph: &Graph,
    sample_size: u64,
    neighbors: Neighbors,
    degree_bounds: &DegreeBounds,
) -> u64 {
    let max_entry_count =
        degree_bounds.estimate_max_entries(sample_size as f64 / graph.header.node_count as f64);
    StreamingMemoryRequirement::new(graph, sample_size, neighbors, max_entry_count).sum_bytes()
}

/// Estimates the number of rounds that the sample needs with `available_bytes`.
pub(super) fn estimate_round_count(task: DensityTask<'_>, available_bytes: u64) -> f64 {
    let bytes = estimate_total_round_bytes(task.graph, task.sample.len().into(), task.neighbors);
    (2.0 * bytes as f64 / available_bytes.max(1) as f64).ceil()
}

/// Returns the number of passes over the file.
pub(super) fn measure_densities(
    task: DensityTask<'_>,
    degree_bounds: &DegreeBounds,
    max_partition_bytes: u64,
    mut slots: DensitySlots<'_>,
) -> Result<u32> {
    let DensityTask { graph, sample, neighbors, job, .. } = task;
    let max_entry_count = read_list_lengths(task, slots.predictions.neighbor_counts)?;
    let requirement =
        StreamingMemoryRequirement::new(graph, sample.len().into(), neighbors, max_entry_count);
    job.check_available_memory(requirement.sum_bytes(), OPERATION_NAME)?;
    // Threads get at most a third of the surplus, since a larger round saves entire passes.
    let extra_worker_count =
        (job.get_free_memory() - requirement.sum_bytes()) / 3 / requirement.per_worker_bytes;
    let worker_count = (1 + extra_worker_count).min(job.threads() as u64);
    let _memory = job.reserve_memory(
        requirement.shared_bytes + worker_count * requirement.per_worker_bytes,
        OPERATION_NAME,
    )?;
    let surplus_bytes = job.get_free_memory() - requirement.round_bytes - requirement.slice_bytes;
    let round_bytes = max_partition_bytes.min(requirement.round_bytes + surplus_bytes / 4 * 3);
    let model = DegreeClassModel::read_model(graph)?;

    job.start_stage("Measuring neighbourhoods", sample.len().into());
    let mut pass_count = 0;
    while slots.len() > 0 {
        let mut bytes = 0;
        let mut len = 0;
        for &entry_count in slots.predictions.neighbor_counts.iter() {
            let additional_bytes = compute_node_bytes(entry_count.into(), neighbors);
            if len > 0 && bytes + additional_bytes > round_bytes {
                break;
            }
            bytes += additional_bytes;
            len += 1;
        }
        let round = StreamingRound {
            task,
            degree_bounds,
            model: &model,
            max_partition_bytes,
            worker_count: worker_count as usize,
        };
        pass_count += round.measure_round(slots.split_off(len), bytes)?;
    }
    Ok(pass_count)
}

/// Writes each sampled node's list entry count to `lengths`, and returns the maximum.
fn read_list_lengths(task: DensityTask<'_>, lengths: &mut [u32]) -> Result<u64> {
    let DensityTask { graph, job, .. } = task;
    job.start_stage("Reading degrees", lengths.len() as u64);
    let workers = job.reserve_workers(AdjacencyReader::BASE_BYTES, OPERATION_NAME)?;
    let chunks = lengths
        .chunks_mut(AdjacencyReader::MAX_BATCH_NODES)
        .zip((0..).step_by(AdjacencyReader::MAX_BATCH_NODES));
    let read = |reader: &mut AdjacencyReader<'_>, (lengths, first_rank): (&mut [u32], usize)| {
        let nodes = task.collect_nodes(first_rank, lengths.len());
        job.advance_progress(nodes.len() as u64);
        let mut lengths = lengths.iter_mut();
        reader.visit_degrees(&nodes, |_, degrees| {
            let in_degree = if graph.is_directed() { degrees.in_degree } else { 0 };
            let entry_count = degrees.out_degree.saturating_add(in_degree);
            lengths.next().into_iter().for_each(|length| *length = entry_count);
            Ok(())
        })
    };
    job.for_each_parallel(
        workers.get_worker_count(),
        chunks,
        || AdjacencyReader::new(graph, ReadRequest::DEGREES),
        read,
    )?;
    Ok(lengths.iter().copied().max().unwrap_or(0).into())
}

struct StreamingRound<'a> {
    task: DensityTask<'a>,
    degree_bounds: &'a DegreeBounds,
    model: &'a DegreeClassModel<'a>,
    max_partition_bytes: u64,
    worker_count: usize,
}

/// Sampled nodes that one thread works on at a time, with their neighbourhoods.
struct SampleChunk<'a> {
    slots: DensitySlots<'a>,
    batches: Vec<NeighborhoodBatch>,
}

impl StreamingRound<'_> {
    /// Measures the nodes of `slots`, which use `bytes`. Returns the number of passes over the
    /// file.
    fn measure_round(&self, slots: DensitySlots<'_>, bytes: u64) -> Result<u32> {
        let DensityTask { graph, job, .. } = self.task;
        let mut memory = job.reserve_memory(bytes, OPERATION_NAME)?;
        let len = slots.len();
        let chunk_len = (len / (32 * self.worker_count)).clamp(1, AdjacencyReader::MAX_BATCH_NODES);
        let mut chunks = Vec::from_iter(
            slots.into_chunks(chunk_len).map(|slots| SampleChunk { slots, batches: Vec::new() }),
        );
        let included_nodes = self.read_neighborhoods(&mut chunks)?;
        let degree_table =
            DegreeTable::read_degrees(graph, Some(&included_nodes), self.worker_count, job)?;
        if self.task.should_predict {
            self.predict_densities(&mut chunks, &degree_table)?;
        }

        // The slices reuse the memory of the degree table.
        memory.shrink_to(
            bytes.saturating_sub(DegreeTable::BYTES_PER_NODE * u64::from(included_nodes.len())),
        );
        let surplus_bytes =
            job.get_free_memory().saturating_sub(OutListSlice::compute_min_bytes(graph));
        let row_plan =
            dense_rows::BitmapCachePlan::new(graph, &self.degree_bounds.classes, surplus_bytes / 3);
        let _row_memory = job.reserve_memory(row_plan.bytes, OPERATION_NAME)?;
        let slices = OutListSlice::plan_slices(
            degree_table,
            self.max_partition_bytes.min(job.get_free_memory()),
        );
        let word_count = slices
            .iter()
            .map(|node_chunks| OutListSlice::count_words(node_chunks))
            .max()
            .unwrap_or(0);
        let _slice_memory = job.reserve_memory(4 * word_count as u64, OPERATION_NAME)?;
        crate::runtime::allocator::trim_heap();
        let mut buffer = alloc_zeroed_huge_pages(word_count);
        for node_chunks in &slices {
            let slice = OutListSlice::read_lists(
                graph,
                &included_nodes,
                node_chunks,
                &mut buffer,
                self.worker_count,
                job,
            )?;
            self.count_arcs(&mut chunks, &slice, &BitmapRowCache::new(graph.nodes(), row_plan))?;
        }
        job.advance_progress(len as u64);
        // One pass for the sample's own lists, and one for the degrees and lists of its neighbours.
        Ok(2)
    }

    /// Fills each chunk's batches, and returns all their members.
    fn read_neighborhoods(&self, chunks: &mut [SampleChunk<'_>]) -> Result<NodeSet> {
        let DensityTask { graph, neighbors, job, .. } = self.task;
        let members = NodeSet::create_bit_set(graph.header.node_count);
        let read = |reader: &mut AdjacencyReader<'_>, chunk: &mut SampleChunk<'_>| {
            let nodes = chunk.slots.collect_nodes(self.task);
            let mut batch = NeighborhoodBatch::new(neighbors);
            let mut batcher =
                batch.create_batcher(chunk.slots.predictions.neighbor_counts, |batch| {
                    members.insert_all(batch.adjacent.members.iter().copied());
                    chunk.batches.push(batch.take_contents());
                    Ok(())
                });
            reader.visit_nodes(&nodes, |adjacency| batcher.add_node(adjacency))?;
            batcher.flush_batch()
        };
        job.for_each_parallel(
            self.worker_count,
            chunks.iter_mut(),
            || AdjacencyReader::new(graph, ReadRequest::BOTH_LISTS),
            read,
        )?;
        Ok(members.into_node_set())
    }

    fn predict_densities(
        &self,
        chunks: &mut [SampleChunk<'_>],
        degree_table: &DegreeTable<'_>,
    ) -> Result<()> {
        let DensityTask { neighbors, job, .. } = self.task;
        let new_predictor = || DensityPredictor::new(self.model, neighbors, job.get_cpu_features());
        let predict_chunk = |predictor: &mut DensityPredictor<'_>, chunk: &mut SampleChunk<'_>| {
            let expected = &mut *chunk.slots.predictions.expected_densities;
            chunk.batches.iter().try_for_each(|batch| {
                predictor.predict_densities(batch, |_| true, degree_table, expected)
            })
        };
        job.for_each_parallel(self.worker_count, chunks.iter_mut(), new_predictor, predict_chunk)
            .map(drop)
    }

    /// Adds the arcs that start in `slice`.
    fn count_arcs(
        &self,
        chunks: &mut [SampleChunk<'_>],
        slice: &OutListSlice<'_>,
        rows: &BitmapRowCache,
    ) -> Result<()> {
        let DensityTask { graph, job, .. } = self.task;
        let new_state = || {
            (
                SortedSets::default(),
                NeighborArcCounter::new(graph.nodes(), rows, job.get_cpu_features()),
            )
        };
        let count_chunk = |(sources, counter): &mut (SortedSets, NeighborArcCounter<'_>),
                           chunk: &mut SampleChunk<'_>| {
            for batch in &chunk.batches {
                job.check_cancelled()?;
                sources.assign_subsets(batch.get_neighborhoods(), &slice.nodes);
                chunk.slots.arcs.add_counts(
                    batch,
                    &counter.count_arcs(batch.get_neighborhoods(), sources, slice)?,
                );
            }
            Ok(())
        };
        job.for_each_parallel(self.worker_count, chunks.iter_mut(), new_state, count_chunk)
            .map(drop)
    }
}
