//! Building the next level, in which each group is one node, by reading the level below in order.
//!
//! The links that leave each node's group are scattered into bins of consecutive groups. A bin is then
//! small enough for one thread to sum, unless it has only one group, which needs no sorting.

use std::ops::Range;
use std::sync::Mutex;

use super::coarse::{CoarseLevel, CoarseRows, CoarseWriter};
use super::connected::NodeGroups;
use super::level::{GraphLevel, LevelShape};
use super::passes::{RowReader, for_each_row, sum_volumes};
use super::rows::NodeRow;
use super::store::{ArrayStore, StoredArray};
use super::volume::Volume;
use super::weight_sums::LabelSums;
use super::workspace::{ClusterWorkspace, OPERATION_NAME};
use crate::error::Result;

/// A bin is stored in chunks of complete records. A record is a group, a count, that many
/// neighbouring groups, and their weights unless the level's are uniform.
const CHUNK_WORDS: usize = 4096;
const HEADER_WORDS: usize = 2;
/// A longer row is split into several records.
const RECORD_ENTRIES: usize = 512;
/// The maximum memory of an entry while its bin is summed. At worst it has a record of its
/// own, and then an entry in a row.
const BYTES_PER_BINNED_ENTRY: u64 = 28;

/// How a graph's groups are divided among bins.
#[derive(Clone, Copy)]
pub(super) struct BinLimits {
    /// The maximum number of entries in a bin of several groups.
    entries: u64,
    max_bin_count: u64,
    /// The weight of an entry of the graph itself.
    unit_weight: u64,
}

impl BinLimits {
    /// Scattering needs a chunk for every bin, and summing needs one entire bin. A size
    /// near the square root of the entries keeps both small.
    pub fn new(graph: LevelShape) -> Self {
        let total = graph.entries + u64::from(graph.nodes);
        const BALANCE: u64 = 1024;
        let entries = (total * BALANCE).isqrt();
        // Two bins in a row hold more than `entries` together, or they would be one.
        let max_bin_count = 2 * total / entries + 1;
        Self { entries, max_bin_count, unit_weight: graph.uniform_weight.unwrap_or(1).into() }
    }

    /// The memory of a thread that scatters the rows of a level.
    pub fn estimate_scatter_bytes(self, level: LevelShape) -> u64 {
        self.get_chunk_bytes() + RowReader::estimate_bytes(level.max_row_len)
    }

    fn get_chunk_bytes(self) -> u64 {
        4 * CHUNK_WORDS as u64 * (self.max_bin_count + 1)
    }

    /// The memory of a thread that sums bins into a level of at most this shape.
    pub fn estimate_summing_bytes(self, coarse: LevelShape) -> u64 {
        BYTES_PER_BINNED_ENTRY * self.entries
            + LabelSums::estimate_bytes(coarse.max_row_len, coarse.nodes)
            + CoarseRows::estimate_bytes(1, coarse.max_row_len)
    }

    /// A bound on the entries in the rows of a group's nodes, on any level.
    fn bound_entry_count(self, group: Volume) -> u64 {
        group.get_total() / self.unit_weight
    }
}

struct GroupBin {
    groups: Range<u32>,
    chunks: Mutex<Vec<StoredArray<u32>>>,
}

struct GroupBins<'a> {
    bins: Vec<GroupBin>,
    store: ArrayStore<'a>,
    volumes: Vec<Volume>,
    size: BinLimits,
    uniform_weight: Option<u32>,
}

/// The graph of `groups`, with the summed weights of the links between them.
pub(super) fn contract_level<'w>(
    level: &dyn GraphLevel,
    groups: &NodeGroups,
    known_volumes: Option<Vec<Volume>>,
    workspace: &'w ClusterWorkspace<'w>,
) -> Result<CoarseLevel<'w>> {
    let job = workspace.job;
    let shape = level.get_shape();
    let passes = if known_volumes.is_some() { 1 } else { 2 };
    workspace.start_merging_stage(passes * u64::from(shape.nodes) + u64::from(groups.count));
    let volumes = match known_volumes {
        Some(volumes) => volumes,
        None => sum_volumes(level, &groups.labels_by_node, groups.count, job)?,
    };
    let bins = GroupBins::new(volumes, shape.uniform_weight, workspace)?;
    bins.scatter_level(level, &groups.labels_by_node, workspace)?;
    level.release_pages();

    let largest = bins.volumes.iter().map(|&volume| bins.size.bound_entry_count(volume)).max();
    let max_row_len = largest.unwrap_or(0).min(groups.count.into());
    let bound = LevelShape { nodes: groups.count, max_row_len, uniform_weight: None, ..shape };
    let _open_block =
        job.reserve_memory(CoarseLevel::estimate_block_bytes(bound), OPERATION_NAME)?;
    let workers = job.reserve_workers(bins.size.estimate_summing_bytes(bound), OPERATION_NAME)?;
    let mut writer = CoarseWriter::new(workspace)?;
    job.for_each_ordered(
        workers.get_worker_count(),
        bins.bins.iter(),
        BinSummer::default,
        |summer, bin| {
            job.advance_progress(bin.groups.len() as u64);
            summer.sum_bin(bin, &bins)
        },
        |summer| writer.append_rows(&summer.rows),
    )?;
    writer.finish_level()
}

impl<'a> GroupBins<'a> {
    fn new(
        volumes: Vec<Volume>,
        uniform_weight: Option<u32>,
        workspace: &'a ClusterWorkspace<'a>,
    ) -> Result<Self> {
        let size = BinLimits::new(workspace.graph_shape);
        let mut bins: Vec<GroupBin> = Vec::new();
        let mut filled = 0;
        for (&volume, group) in volumes.iter().zip(0..) {
            let entries = size.bound_entry_count(volume) + 1;
            filled += entries;
            match bins.last_mut() {
                Some(bin) if filled <= size.entries => bin.groups.end += 1,
                _ => {
                    bins.push(GroupBin { groups: group..group + 1, chunks: Mutex::default() });
                    filled = entries;
                }
            }
        }
        Ok(Self { bins, store: ArrayStore::new(workspace)?, volumes, size, uniform_weight })
    }

    fn scatter_level(
        &self,
        level: &dyn GraphLevel,
        group_of_node: &[u32],
        workspace: &ClusterWorkspace<'_>,
    ) -> Result<()> {
        let mut bin_of_group = Vec::with_capacity(self.volumes.len());
        for (bin, index) in self.bins.iter().zip(0_u32..) {
            bin_of_group.resize(bin.groups.end as usize, index);
        }
        let new_scatterer = || Scatterer {
            open_chunks: vec![Vec::new(); self.bins.len()],
            neighbors: [0; RECORD_ENTRIES],
            weights: [0; RECORD_ENTRIES],
        };
        let scatter_row = |scatterer: &mut Scatterer, row: NodeRow<'_>| {
            let group = group_of_node[row.node as usize];
            scatterer.scatter_row(row, group, bin_of_group[group as usize] as usize, self)
        };
        let scatter_bytes = self.size.get_chunk_bytes();
        let scatterers = for_each_row(
            level,
            group_of_node,
            scatter_bytes,
            new_scatterer,
            scatter_row,
            workspace.job,
        )?;
        for scatterer in scatterers {
            for (bin, chunk) in scatterer.open_chunks.into_iter().enumerate() {
                self.store_chunk(bin, &chunk)?;
            }
        }
        Ok(())
    }

    fn store_chunk(&self, bin: usize, chunk: &[u32]) -> Result<()> {
        let stored = self.store.store_array(chunk)?;
        self.bins[bin].chunks.lock().unwrap().push(stored);
        Ok(())
    }

    /// The length of the record that starts `words`.
    fn count_record_words(&self, words: &[u32]) -> usize {
        let words_per_entry = if self.uniform_weight.is_some() { 1 } else { 2 };
        HEADER_WORDS + words[1] as usize * words_per_entry
    }

    /// Adds the entries of the record that starts `words`.
    #[inline]
    fn add_record(&self, words: &[u32], sums: &mut LabelSums) {
        let (neighbors, weights) = words[HEADER_WORDS..].split_at(words[1] as usize);
        match self.uniform_weight {
            Some(weight) => sums.add_entries(neighbors.iter().map(|&neighbor| (neighbor, weight))),
            None => sums.add_entries(neighbors.iter().copied().zip(weights.iter().copied())),
        }
    }
}

/// One thread's buffers for scattering rows into bins.
struct Scatterer {
    /// By bin.
    open_chunks: Vec<Vec<u32>>,
    neighbors: [u32; RECORD_ENTRIES],
    weights: [u32; RECORD_ENTRIES],
}

impl Scatterer {
    #[inline]
    fn scatter_row(
        &mut self,
        row: NodeRow<'_>,
        group: u32,
        bin: usize,
        bins: &GroupBins<'_>,
    ) -> Result<()> {
        let segments = row.labels.chunks(RECORD_ENTRIES).zip(row.weights.chunks(RECORD_ENTRIES));
        for (labels, weights) in segments {
            let mut count = 0;
            for (&label, &weight) in labels.iter().zip(weights) {
                self.neighbors[count] = label;
                self.weights[count] = weight;
                count += usize::from(label != group);
            }
            if count == 0 {
                continue;
            }
            let header = [group, count as u32];
            let chunk = &mut self.open_chunks[bin];
            if chunk.len() + bins.count_record_words(&header) > CHUNK_WORDS {
                bins.store_chunk(bin, chunk)?;
                chunk.clear();
            }
            chunk.reserve_exact(CHUNK_WORDS - chunk.len());
            chunk.extend_from_slice(&header);
            chunk.extend_from_slice(&self.neighbors[..count]);
            if bins.uniform_weight.is_none() {
                chunk.extend_from_slice(&self.weights[..count]);
            }
        }
        Ok(())
    }
}

/// One thread's buffers for summing a bin into the rows of its groups.
#[derive(Default)]
struct BinSummer {
    chunk: Vec<u32>,
    records: Vec<u32>,
    /// Where each group's last record starts.
    last_records: Vec<u32>,
    sums: LabelSums,
    rows: CoarseRows,
}

/// Ends a chain of records.
const NO_RECORD: u32 = u32::MAX;

impl BinSummer {
    fn sum_bin(&mut self, bin: &GroupBin, bins: &GroupBins<'_>) -> Result<()> {
        self.rows.clear();
        let chunks = std::mem::take(&mut *bin.chunks.lock().unwrap());
        if bin.groups.len() == 1 {
            return self.sum_single_group(bin.groups.start, &chunks, bins);
        }
        self.records.clear();
        for chunk in chunks {
            self.records.extend_from_slice(bins.store.get(&chunk, &mut self.chunk)?);
        }
        self.chain_records(&bin.groups, bins);
        for group in bin.groups.clone() {
            self.start_row(group, bins);
            let mut start = self.last_records[(group - bin.groups.start) as usize];
            while start != NO_RECORD {
                let record = &self.records[start as usize..];
                bins.add_record(record, &mut self.sums);
                start = record[0];
            }
            self.end_row(group, bins);
        }
        Ok(())
    }

    /// Replaces the group in each record by the start of that group's previous record.
    fn chain_records(&mut self, groups: &Range<u32>, bins: &GroupBins<'_>) {
        self.last_records.clear();
        self.last_records.resize(groups.len(), NO_RECORD);
        let mut start = 0;
        while start < self.records.len() {
            let last = &mut self.last_records[(self.records[start] - groups.start) as usize];
            self.records[start] = std::mem::replace(last, start as u32);
            start += bins.count_record_words(&self.records[start..]);
        }
    }

    fn sum_single_group(
        &mut self,
        group: u32,
        chunks: &[StoredArray<u32>],
        bins: &GroupBins<'_>,
    ) -> Result<()> {
        self.start_row(group, bins);
        for chunk in chunks {
            let mut records = bins.store.get(chunk, &mut self.chunk)?;
            while !records.is_empty() {
                bins.add_record(records, &mut self.sums);
                records = &records[bins.count_record_words(records)..];
            }
        }
        self.end_row(group, bins);
        Ok(())
    }

    fn start_row(&mut self, group: u32, bins: &GroupBins<'_>) {
        let entries = bins.size.bound_entry_count(bins.volumes[group as usize]);
        self.sums.start_row(entries, bins.volumes.len() as u32);
    }

    fn end_row(&mut self, group: u32, bins: &GroupBins<'_>) {
        self.sums.drain_sums(|neighbor, weight| self.rows.add_link(neighbor, weight));
        self.rows.end_row(bins.volumes[group as usize]);
    }
}
