//! Reading node names from the file, through a map or through buffers.

use std::cmp::Ordering;
use std::ops::Range;

use super::file::Graph;
use super::format::layout::Section;
use super::format::section_reader::SectionReader;
use super::mmap::mapping::Mapped;
use super::mmap::resident_pages::REGION_BYTES;
use super::name::Name;
use crate::error::Result;
use crate::runtime::{Job, Reservation};

impl Graph {
    /// Looks up the name of `node` through a map or a section reader. `read_first_and_last` returns
    /// the first and last 64-bit words of a section range, and `read_text` reads a range of the
    /// name bytes.
    #[inline]
    fn look_up_name<'a>(
        &self,
        node: u32,
        read_first_and_last: impl FnOnce(Section, Range<u64>) -> Result<[u64; 2]>,
        read_text: impl FnOnce(Range<u64>) -> Result<&'a [u8]>,
    ) -> Result<Name<'a>> {
        let header = &self.header;
        let node = u64::from(node);
        // Both sections store the first side's names before the second's. A unipartite graph is
        // laid out as if its first side were empty.
        let first_side_texts = header.first_side_node_count - header.first_side_numeric_count;
        let (numbered_end, texts_before) = if node < header.first_side_node_count {
            (header.first_side_numeric_count, 0)
        } else {
            (header.numeric_node_count + first_side_texts, first_side_texts)
        };
        if let Some(text_index) = node.checked_sub(numbered_end) {
            let index = texts_before + text_index;
            let [start, end] = read_first_and_last(Section::NameStarts, index..index + 2)?;
            read_text(start..end).map(Name::Text)
        } else if header.get_extent(Section::Numbers).bytes == 0 {
            Ok(Name::Number(header.first_number.wrapping_add(node)))
        } else {
            let index = node - texts_before;
            Ok(Name::Number(read_first_and_last(Section::Numbers, index..index + 1)?[0]))
        }
    }

    /// Returns the memory that names and classes use when mapped. Each end of a section may add a
    /// region.
    pub(crate) fn compute_mapped_name_bytes(&self) -> u64 {
        let sections =
            [Section::Numbers, Section::NameStarts, Section::NameBytes, Section::NodeClasses];
        let extents = sections.iter().map(|&section| self.header.get_extent(section).bytes);
        extents
            .filter(|&bytes| bytes > 0)
            .map(|bytes| bytes + 2 * REGION_BYTES)
            .sum::<u64>()
            .min(self.header.get_file_bytes())
    }

    /// Returns the bytes that [`Graph::map_names`] reserves.
    pub(crate) fn compute_name_map_bytes(&self, job: &Job) -> u64 {
        self.compute_mapped_name_bytes()
            .max(job.compute_map_excess_bytes(self.header.get_file_bytes()))
    }

    /// Maps the file for reading only names and classes, and returns the reservation for their
    /// pages. The caller requires `other_bytes` in addition.
    pub(crate) fn map_names(
        &self,
        other_bytes: u64,
        job: &Job,
    ) -> Result<(Mapped<'_>, Reservation)> {
        let operation = "this graph's names";
        let bytes = self.compute_name_map_bytes(job);
        job.check_available_memory(bytes + other_bytes, operation)?;
        Ok((self.map()?, job.reserve_memory(bytes, operation)?))
    }

    /// The size of all names in the file.
    pub(crate) fn get_name_bytes(&self) -> u64 {
        let sections = [Section::Numbers, Section::NameStarts, Section::NameBytes];
        sections.iter().map(|&section| self.header.get_extent(section).bytes).sum()
    }
}

/// Reads names without a map, fastest in ascending order of the nodes.
pub(crate) struct NameReader<'g> {
    graph: &'g Graph,
    numbers: SectionReader<'g, u64>,
    starts: SectionReader<'g, u64>,
    bytes: SectionReader<'g, u8>,
}

impl<'g> NameReader<'g> {
    /// The memory of its three buffers.
    pub const BYTES: u64 = 3 * SectionReader::<u8>::BYTES;

    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            numbers: SectionReader::new(graph, Section::Numbers),
            starts: SectionReader::new(graph, Section::NameStarts),
            bytes: SectionReader::new(graph, Section::NameBytes),
        }
    }

    pub fn read_name(&mut self, node: u32) -> Result<Name<'_>> {
        let Self { graph, numbers, starts, bytes } = self;
        let read_first_and_last = |section, items: Range<u64>| {
            let reader = if section == Section::Numbers { numbers } else { starts };
            let words = reader.get(items, || 0)?;
            Ok([words[0], words[words.len() - 1]])
        };
        graph.look_up_name(node, read_first_and_last, move |range| {
            // Moving the reader into the closure lets the name outlive it.
            let bytes = bytes;
            bytes.get(range, || 0)
        })
    }

    /// Returns the nodes called `name`: at most one, or one per side in a bipartite graph.
    pub fn find_nodes(&mut self, name: Name<'_>) -> Result<Vec<u32>> {
        let boundary = self.graph.header.first_side_node_count as u32;
        let sides = [0..boundary, boundary..self.graph.nodes()];
        let matches = sides
            .map(|nodes| binary_search_nodes(nodes, |node| Ok(self.read_name(node)?.cmp(&name))));
        matches.into_iter().filter_map(Result::transpose).collect()
    }
}

impl Mapped<'_> {
    /// The name that `node` had in the input.
    pub fn name(&self, node: u32) -> Result<Name<'_>> {
        let read_first_and_last = |section, items| {
            self.get_items::<u64>(section, items)
                .map(|values| [values[0], values[values.len() - 1]])
        };
        self.graph().look_up_name(
            self.validate_node_argument(node)?,
            read_first_and_last,
            |bytes| self.get_items(Section::NameBytes, bytes),
        )
    }

    /// The node called `name` among `nodes`, which are all on one side.
    pub(crate) fn find_node_in_range(
        &self,
        name: Name<'_>,
        nodes: Range<u32>,
    ) -> Result<Option<u32>> {
        binary_search_nodes(nodes, |node| Ok(self.name(node)?.cmp(&name)))
    }
}

/// Searches `nodes`, which are sorted by name. `compare` orders a node's name relative to the
/// target.
fn binary_search_nodes(
    mut nodes: Range<u32>,
    mut compare: impl FnMut(u32) -> Result<Ordering>,
) -> Result<Option<u32>> {
    while !nodes.is_empty() {
        let middle = nodes.start.midpoint(nodes.end);
        match compare(middle)? {
            Ordering::Less => nodes.start = middle + 1,
            Ordering::Equal => return Ok(Some(middle)),
            Ordering::Greater => nodes.end = middle,
        }
    }
    Ok(None)
}
