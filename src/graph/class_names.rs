//! The names of a graph's node classes, of which there may be a million.

use super::corruption::ExpectedValue;
use super::file::Graph;
use super::format::layout::Section;
use crate::error::Result;
use crate::runtime::{Job, Reservation};
use crate::util::text::count_escape_bytes;

/// All class names in one buffer, whose memory is reserved from a job.
pub(crate) struct ClassNames<'g> {
    graph: &'g Graph,
    starts: Vec<u64>,
    bytes: Vec<u8>,
    _memory: Option<Reservation>,
}

impl<'g> ClassNames<'g> {
    pub fn from_graph(graph: &'g Graph, job: &Job) -> Result<Self> {
        let memory =
            job.reserve_memory(Self::compute_required_bytes(graph), "this graph's class names")?;
        Self::read_sections(graph, Some(memory))
    }

    /// Returns the bytes that [`ClassNames::from_graph`] reserves.
    pub fn compute_required_bytes(graph: &Graph) -> u64 {
        let sections = [Section::ClassNameStarts, Section::ClassNameBytes];
        sections.iter().map(|&section| graph.header.get_extent(section).bytes).sum()
    }

    /// Returns the total length of all class names.
    pub fn get_total_name_bytes(graph: &Graph) -> u64 {
        graph.header.get_extent(Section::ClassNameBytes).bytes
    }

    fn read_sections(graph: &'g Graph, memory: Option<Reservation>) -> Result<Self> {
        let starts = graph.read_section(Section::ClassNameStarts)?;
        let bytes = graph.read_section(Section::ClassNameBytes)?;
        Ok(Self { graph, starts, bytes, _memory: memory })
    }

    /// The bytes that escaping invalid UTF-8 adds to all the names together.
    pub fn count_escape_bytes(&self) -> Result<u64> {
        let classes = 0..self.graph.header.class_count as u32;
        classes.map(|class| self.get(class).map(count_escape_bytes)).sum()
    }

    pub fn get(&self, class: u32) -> Result<&[u8]> {
        let Some(&[start, end]) = self.starts.get(class as usize..class as usize + 2) else {
            let expected = ExpectedValue::Below(self.graph.header.class_count);
            return Err(self.graph.create_value_error("a class index", class.into(), expected));
        };
        self.bytes.get(start as usize..end as usize).ok_or_else(|| {
            self.graph.create_section_range_error(Section::ClassNameBytes, start..end, 1)
        })
    }
}

impl Graph {
    /// The names of the nodes' classes, in order; none if the graph has no classes. Nodes that
    /// were given no class have one with an empty name.
    pub fn class_names(&self) -> Result<Vec<Vec<u8>>> {
        let names = ClassNames::read_sections(self, None)?;
        (0..self.header.class_count as u32).map(|class| Ok(names.get(class)?.to_vec())).collect()
    }
}
