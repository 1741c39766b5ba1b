//! Splitting each community into its connected components, which never lowers modularity.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::level::GraphLevel;
use super::passes::for_each_row;
use super::rows::NodeRow;
use crate::error::Result;
use crate::runtime::Job;
use crate::util::allocation::alloc_zeroed_huge_pages;

/// A level's nodes in groups that are numbered from 0, none of them empty.
pub(super) struct NodeGroups {
    pub labels_by_node: Vec<u32>,
    pub count: u32,
}

/// The connected components of the nodes that share a label, numbered in the order of their first nodes.
pub(super) fn find_connected_groups(
    level: &dyn GraphLevel,
    labels: &[u32],
    job: &Job,
) -> Result<NodeGroups> {
    let sets = UnionFind::new(labels.len());
    let join_row = |lower_neighbors: &mut Vec<u32>, row: NodeRow<'_>| {
        let row_label = labels[row.node as usize];
        let mut root = sets.find_root(row.node);
        for (neighbors, labels) in
            row.neighbors.chunks(CHUNK_ENTRIES).zip(row.labels.chunks(CHUNK_ENTRIES))
        {
            // Each link is in two rows, and only its higher endpoint joins it.
            // Writing always and advancing sometimes leaves no branch to mispredict.
            let mut count = 0;
            for (&neighbor, &label) in neighbors.iter().zip(labels) {
                lower_neighbors[count] = neighbor;
                count += usize::from((label == row_label) & (neighbor < row.node));
            }
            for &neighbor in &lower_neighbors[..count] {
                if sets.get_parent(neighbor) != root {
                    root = sets.union_sets(root, neighbor);
                }
            }
        }
        Ok(())
    };
    for_each_row(
        level,
        labels,
        4 * CHUNK_ENTRIES as u64,
        || vec![0; CHUNK_ENTRIES],
        join_row,
        job,
    )?;
    Ok(sets.into_groups())
}

/// The entries of a row that are filtered at a time.
const CHUNK_ENTRIES: usize = 256;

/// Union-find without locks. A parent is never later than its child, so the root of a set is its
/// first node in whatever order the sets were joined.
struct UnionFind(Vec<AtomicU32>);

impl UnionFind {
    fn new(nodes: usize) -> Self {
        let mut parents = alloc_zeroed_huge_pages::<AtomicU32>(nodes);
        parents.iter_mut().zip(0..).for_each(|(parent, node)| *parent.get_mut() = node);
        Self(parents)
    }

    #[inline(always)]
    fn get_parent(&self, node: u32) -> u32 {
        self.0[node as usize].load(Relaxed)
    }

    #[inline(always)]
    fn find_root(&self, mut node: u32) -> u32 {
        loop {
            let parent = self.get_parent(node);
            let grandparent = self.get_parent(parent);
            if parent == grandparent {
                return parent;
            }
            // Any ancestor is a valid parent, so a race here does no harm.
            self.0[node as usize].store(grandparent, Relaxed);
            node = grandparent;
        }
    }

    /// Joins two nodes' sets, and returns the root.
    #[inline]
    fn union_sets(&self, mut left: u32, mut right: u32) -> u32 {
        loop {
            left = self.find_root(left);
            right = self.find_root(right);
            let first = left.min(right);
            let last = left.max(right);
            let parent = &self.0[last as usize];
            if first == last || parent.compare_exchange(last, first, Relaxed, Relaxed).is_ok() {
                return first;
            }
        }
    }

    fn into_groups(self) -> NodeGroups {
        let mut labels_by_node: Vec<u32> = self.0.into_iter().map(AtomicU32::into_inner).collect();
        let mut count = 0;
        for node in 0..labels_by_node.len() {
            let parent = labels_by_node[node] as usize;
            // A lower node's parent has been replaced by its group already.
            labels_by_node[node] = if parent == node { count } else { labels_by_node[parent] };
            count += u32::from(parent == node);
        }
        NodeGroups { labels_by_node, count }
    }
}
