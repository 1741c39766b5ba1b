//! The degree classes, and the table of the arcs between them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bytemuck::Zeroable;

use super::lists::{READ_LEN, WrittenLists};
use crate::error::Result;
use crate::graph::format::layout::{BIT_LENGTH_COUNT, DegreeClass, MAX_DEGREE_CLASSES};
use crate::runtime::Job;
use crate::util::allocation::alloc_zeroed_huge_pages;

/// Three degrees and a degree class.
pub(in crate::convert) const BYTES_PER_NODE: u64 = 14;
/// The memory per thread, excluding the table.
pub(in crate::convert) const WORKER_BYTES: u64 = 8 * READ_LEN as u64 + 1024;
/// The nodes that a thread classifies at a time.
const CHUNK_NODES: usize = 1 << 14;

/// Every node's three degrees. In an undirected graph they are one slice.
#[derive(Clone, Copy)]
pub(super) struct DegreeArrays<'a> {
    pub out_degrees: &'a [u32],
    pub in_degrees: &'a [u32],
    pub mutual_degrees: &'a [u32],
}

impl DegreeArrays<'_> {
    /// |in ∪ out|.
    pub fn count_neighbors(&self, node: usize) -> u32 {
        self.out_degrees[node] + (self.in_degrees[node] - self.mutual_degrees[node])
    }

    /// A number for the three bit lengths that make a node's class, which sorts as they do.
    #[inline(always)]
    fn compute_class_key(&self, node: usize) -> u16 {
        let mutual = self.mutual_degrees[node];
        let degrees = [self.out_degrees[node] - mutual, self.in_degrees[node] - mutual, mutual];
        degrees.iter().fold(0, |key, &degree| key * BIT_LENGTH_COUNT as u32 + degree.bit_width())
            as u16
    }

    pub fn classify_nodes(&self, worker_count: usize, job: &Job) -> Result<DegreeClassification> {
        // Each entry is first the node's class key, and then its class index once the classes are
        // sorted.
        let mut node_classes = alloc_zeroed_huge_pages::<u16>(self.out_degrees.len());
        let chunks = node_classes.chunks_mut(CHUNK_NODES).zip((0..).step_by(CHUNK_NODES));
        let tables = job.for_each_parallel(
            worker_count,
            chunks,
            DegreeClassTable::new,
            |table, (keys, first)| {
                for (key, node) in keys.iter_mut().zip(first..) {
                    *key = self.compute_class_key(node);
                    table
                        .get_or_insert_sums(*key)
                        .add_node(self.out_degrees[node], self.in_degrees[node]);
                }
                Ok(())
            },
        )?;

        let mut by_key = BTreeMap::<u16, DegreeClassSums>::new();
        for (key, sums) in tables.into_iter().flat_map(|table| table.classes) {
            by_key.entry(key).or_default().add_sums(sums);
        }
        let mut ordered = Vec::from_iter(by_key);
        ordered
            .sort_by_key(|(key, sums)| (Reverse(sums.out_degree_sum + sums.in_degree_sum), *key));
        let mut index_by_key = vec![0; MAX_DEGREE_CLASSES];
        for (index, (key, _)) in (0..).zip(&ordered) {
            index_by_key[usize::from(*key)] = index;
        }
        let map_keys_to_indices = |(): &mut (), keys: &mut [u16]| {
            keys.iter_mut().for_each(|key| *key = index_by_key[usize::from(*key)]);
            Ok(())
        };
        job.for_each_parallel(
            worker_count,
            node_classes.chunks_mut(CHUNK_NODES),
            || (),
            map_keys_to_indices,
        )?;
        let classes = ordered.into_iter().map(|(key, sums)| sums.into_class(key)).collect();
        Ok(DegreeClassification { classes, node_classes })
    }
}

pub(super) struct DegreeClassification {
    /// Sorted by descending arc count, so that the most used entries of their table stay in cache.
    pub classes: Vec<DegreeClass>,
    /// Each node's index in `classes`.
    pub node_classes: Vec<u16>,
}

/// Totals over the nodes of one degree class.
#[derive(Clone, Copy, Default)]
struct DegreeClassSums {
    node_count: u64,
    out_degree_sum: u64,
    in_degree_sum: u64,
    degree_product_sum: u128,
}

impl DegreeClassSums {
    #[inline(always)]
    fn add_node(&mut self, out_degree: u32, in_degree: u32) {
        let [out_degree_sum, in_degree_sum] = [out_degree, in_degree].map(u64::from);
        let degree_product_sum = u128::from(out_degree_sum * in_degree_sum);
        self.add_sums(Self { node_count: 1, out_degree_sum, in_degree_sum, degree_product_sum });
    }

    #[inline(always)]
    fn add_sums(&mut self, other: Self) {
        self.node_count += other.node_count;
        self.out_degree_sum += other.out_degree_sum;
        self.in_degree_sum += other.in_degree_sum;
        self.degree_product_sum += other.degree_product_sum;
    }

    fn into_class(self, key: u16) -> DegreeClass {
        let base = BIT_LENGTH_COUNT as u16;
        DegreeClass {
            bit_lengths: [key / base / base, key / base % base, key % base],
            node_count: self.node_count,
            out_degree_sum: self.out_degree_sum,
            in_degree_sum: self.in_degree_sum,
            degree_product_sum: self.degree_product_sum as f64,
            ..DegreeClass::zeroed()
        }
    }
}

/// The degree classes that one thread has encountered, with their keys.
struct DegreeClassTable {
    classes: Vec<(u16, DegreeClassSums)>,
    index_by_key: Vec<Option<u16>>,
}

impl DegreeClassTable {
    fn new() -> Self {
        Self { classes: Vec::new(), index_by_key: vec![None; MAX_DEGREE_CLASSES] }
    }

    #[inline(always)]
    fn get_or_insert_sums(&mut self, key: u16) -> &mut DegreeClassSums {
        let index = *self.index_by_key[usize::from(key)].get_or_insert_with(|| {
            self.classes.push((key, DegreeClassSums::default()));
            self.classes.len() as u16 - 1
        });
        &mut self.classes[usize::from(index)].1
    }
}

/// Returns the arc counts between all pairs of degree classes, in row-major order.
pub(super) fn count_arcs_between_classes(
    out_lists: &WrittenLists<'_>,
    node_classes: &[u16],
    class_count: usize,
    worker_count: usize,
    job: &Job,
) -> Result<Vec<u64>> {
    job.start_stage("Counting arcs by degree class", out_lists.count_arcs());
    job.count_into_table(
        worker_count,
        out_lists.iter_arc_ranges(4 * READ_LEN),
        class_count * class_count,
        |table, arcs| {
            job.advance_progress(arcs.end - arcs.start);
            out_lists.for_each_list(
                arcs,
                &mut Vec::new(),
                job,
                #[inline(always)]
                move |node, list| {
                    let row = &mut table[usize::from(node_classes[node]) * class_count..];
                    list.iter()
                        .for_each(|&target| row[usize::from(node_classes[target as usize])] += 1);
                },
            )
        },
    )
}
