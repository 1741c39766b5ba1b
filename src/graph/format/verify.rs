//! Full verification of a file, which opening and running skip.

use super::layout::{BLOCK_BYTES, Section};
use super::section_reader::SectionReader;
use crate::error::Result;
use crate::graph::adjacency::list::Adjacency;
use crate::graph::adjacency::reader::{AdjacencyReader, ReadRequest};
use crate::graph::bipartite::Side;
use crate::graph::corruption::ExpectedValue;
use crate::graph::file::Graph;
use crate::runtime::Job;

/// Totals over the lists of a set of nodes.
#[derive(Default)]
struct ListTotals {
    arc_count: u64,
    /// The XOR of the arc hashes in the out-lists and in-lists, which is 0 if both contain the same
    /// arcs.
    unmatched_hash: u64,
}

impl ListTotals {
    fn add_adjacency(&mut self, adjacency: Adjacency<'_>) {
        self.arc_count += adjacency.successors.len() as u64;
        for &target in adjacency.successors {
            self.unmatched_hash ^= hash_arc(adjacency.node, target);
        }
        for &source in adjacency.predecessors {
            self.unmatched_hash ^= hash_arc(source, adjacency.node);
        }
    }
}

impl Graph {
    /// Reads the entire file, and returns an error if a checksum fails or the lists violate the
    /// format's invariants.
    pub fn verify(&self, job: &Job) -> Result<()> {
        let worker_bytes = AdjacencyReader::compute_required_bytes(self, ReadRequest::BOTH_LISTS);
        let workers = job.reserve_workers(worker_bytes, "verifying this graph")?;
        self.verify_checksums(workers.get_worker_count(), job)?;
        self.read_metadata()?;
        self.verify_lists(workers.get_worker_count(), job)?;
        self.check_unchanged()
    }

    fn verify_checksums(&self, worker_count: usize, job: &Job) -> Result<()> {
        const TASK_BYTES: u64 = 32 * BLOCK_BYTES;
        let end = self.header.checksums_offset;
        job.start_stage("Checking checksums", end);
        let starts = (0..end).step_by(TASK_BYTES as usize);
        // A section reader can load any bytes of the file, regardless of its section.
        let create_reader = || SectionReader::<u8>::new(self, Section::Nodes);
        job.for_each_parallel(worker_count, starts, create_reader, |reader, start| {
            job.advance_progress(TASK_BYTES);
            reader.load_blocks(start..end.min(start + TASK_BYTES))
        })?;
        Ok(())
    }

    fn verify_lists(&self, worker_count: usize, job: &Job) -> Result<()> {
        job.start_stage("Checking lists", self.header.node_count);
        let new_state =
            || (AdjacencyReader::new(self, ReadRequest::BOTH_LISTS), ListTotals::default());
        let states = job.for_each_parallel(
            worker_count,
            self.iter_node_ranges(),
            new_state,
            |(reader, totals), nodes| {
                job.advance_progress(nodes.len() as u64);
                reader.visit_nodes(&Vec::from_iter(nodes), |adjacency| {
                    totals.add_adjacency(adjacency);
                    self.verify_adjacency(adjacency)
                })
            },
        )?;
        let arc_count: u64 = states.iter().map(|(_, totals)| totals.arc_count).sum();
        let unmatched_hash =
            states.iter().fold(0, |hash, (_, totals)| hash ^ totals.unmatched_hash);
        if arc_count != self.arcs() {
            return Err(self.create_arc_count_error(arc_count, self.arcs()));
        }
        if unmatched_hash != 0 {
            let quantity = "the hash of the arcs that lack an out-list or in-list entry";
            return Err(self.create_value_error(
                quantity,
                unmatched_hash,
                ExpectedValue::Exactly(0),
            ));
        }
        Ok(())
    }

    /// Checks that a node's lists agree with its side and its record.
    fn verify_adjacency(&self, adjacency: Adjacency<'_>) -> Result<()> {
        let Adjacency { node, degrees, successors, predecessors } = adjacency;
        let [out_len, in_len] = [successors, predecessors].map(|list| list.len() as u64);
        let class_count = self.header.degree_class_count;
        let (quantity, actual, expected) = match self.side(node) {
            Some(Side::First) if in_len > 0 => {
                ("the in-list's length on the first side", in_len, ExpectedValue::Exactly(0))
            }
            Some(Side::Second) if out_len > 0 => {
                ("the out-list's length on the second side", out_len, ExpectedValue::Exactly(0))
            }
            _ if u64::from(degrees.in_degree) != in_len => {
                ("the in-degree", degrees.in_degree.into(), ExpectedValue::Exactly(in_len))
            }
            _ if u64::from(degrees.degree_class) >= class_count => {
                ("the degree class", degrees.degree_class.into(), ExpectedValue::Below(class_count))
            }
            _ => return Ok(()),
        };
        Err(self.create_node_error(node, quantity, actual, expected))
    }
}

fn hash_arc(source: u32, target: u32) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&[source, target]))
}
