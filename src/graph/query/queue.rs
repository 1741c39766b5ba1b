//! Queues of pending queries, by partition of the file.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::{Pod, must_cast};

/// A query about one node's lists. All query types have the same size, so that they can share
/// pages.
#[derive(Clone, Copy, Debug)]
pub(super) struct Query {
    pub node: u32,
    payload: [u32; 3],
}

impl Query {
    #[inline(always)]
    pub fn get_payload<T: Pod>(self) -> T {
        must_cast(self.payload)
    }
}

/// Queries about the nodes of one bin. A thread processes one page at a time.
pub(super) type QueryPage = Vec<Query>;

pub(super) const QUERIES_PER_PAGE: usize = 512;

/// Empty pages. All threads share them, so that memory use is proportional to the pending queries.
#[derive(Default)]
pub(crate) struct PagePool(Mutex<Vec<QueryPage>>);

impl PagePool {
    fn acquire_page(&self) -> QueryPage {
        let free_page = self.0.lock().unwrap().pop();
        free_page.unwrap_or_else(|| Vec::with_capacity(QUERIES_PER_PAGE))
    }

    pub(super) fn release_page(&self, mut page: QueryPage) {
        page.clear();
        self.0.lock().unwrap().push(page);
    }
}

/// The partitions of the nodes, each divided into equal-sized bins. A bin's queries are processed
/// together, so that the memory they read stays in the processor's TLB.
pub(super) struct NodePartitions {
    /// The first node of every partition except the first.
    pub boundaries: Vec<u32>,
    partitions: Vec<PartitionBins>,
}

#[derive(Clone, Copy)]
struct PartitionBins {
    first_node: u32,
    /// Each bin has `1 << shift` nodes.
    shift: u32,
}

impl NodePartitions {
    pub const BINS_PER_PARTITION: usize = 16;

    pub fn new(boundaries: Vec<u32>, node_count: u32) -> Self {
        let starts = [0].into_iter().chain(boundaries.iter().copied());
        let end_nodes = boundaries.iter().copied().chain([node_count]);
        let partitions = starts.zip(end_nodes).map(|(first_node, end)| {
            let bin_nodes =
                end.saturating_sub(first_node).div_ceil(Self::BINS_PER_PARTITION as u32);
            PartitionBins { first_node, shift: bin_nodes.next_power_of_two().ilog2() }
        });
        Self { partitions: partitions.collect(), boundaries }
    }

    pub fn len(&self) -> usize {
        self.partitions.len()
    }

    pub fn get_bin_range(partition: usize) -> Range<usize> {
        partition * Self::BINS_PER_PARTITION..(partition + 1) * Self::BINS_PER_PARTITION
    }

    #[inline(always)]
    fn get_bin_index(&self, node: u32) -> usize {
        // There are few partitions, and counting has no branch to mispredict.
        let partition = self.boundaries.iter().filter(|&&boundary| boundary <= node).count();
        let PartitionBins { first_node, shift } = self.partitions[partition];
        partition * Self::BINS_PER_PARTITION
            + (node.wrapping_sub(first_node) >> shift) as usize % Self::BINS_PER_PARTITION
    }
}

/// One thread's pending queries, by bin.
pub(crate) struct QueryQueue<'a> {
    partitions: &'a NodePartitions,
    /// For each bin, the page that is being filled. It has no capacity until it is needed.
    open_pages: Vec<QueryPage>,
    full_pages: Vec<Vec<QueryPage>>,
    pub(super) page_pool: &'a PagePool,
}

impl<'a> QueryQueue<'a> {
    pub(super) fn new(partitions: &'a NodePartitions, page_pool: &'a PagePool) -> Self {
        let bin_count = partitions.len() * NodePartitions::BINS_PER_PARTITION;
        Self {
            partitions,
            open_pages: vec![Vec::new(); bin_count],
            full_pages: vec![Vec::new(); bin_count],
            page_pool,
        }
    }

    #[inline(always)]
    pub fn enqueue_query(&mut self, node: u32, payload: impl Pod) {
        let bin = self.partitions.get_bin_index(node);
        if self.open_pages[bin].len() == self.open_pages[bin].capacity() {
            self.rotate_page(bin);
        }
        self.open_pages[bin].push(Query { node, payload: must_cast(payload) });
    }

    #[cold]
    fn rotate_page(&mut self, bin: usize) {
        let filled = std::mem::replace(&mut self.open_pages[bin], self.page_pool.acquire_page());
        if !filled.is_empty() {
            self.full_pages[bin].push(filled);
        }
    }

    /// Removes and returns the pages of `bin`.
    pub(super) fn drain_bin(&mut self, bin: usize) -> impl Iterator<Item = QueryPage> {
        let open_page = std::mem::take(&mut self.open_pages[bin]);
        self.full_pages[bin].drain(..).chain((!open_page.is_empty()).then_some(open_page))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.open_pages.iter().all(Vec::is_empty)
    }
}
