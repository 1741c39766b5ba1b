//! The stored degree classes, and the arc counts between them.

use super::file::Graph;
use super::format::layout::{DegreeClass, Section};
use super::format::section_reader::SectionReader;
use crate::error::Result;

impl Graph {
    pub(crate) fn read_degree_classes(&self) -> Result<Vec<DegreeClass>> {
        self.read_section(Section::DegreeClasses)
    }

    /// Calls `visit` with each degree class and the number of arcs from it to every degree class.
    pub(crate) fn visit_degree_class_arcs(
        &self,
        mut visit: impl FnMut(usize, &[u64]),
    ) -> Result<()> {
        let class_count = self.header.degree_class_count;
        let mut table = SectionReader::new(self, Section::DegreeClassArcs);
        for class in 0..class_count {
            let row = table.get(class * class_count..(class + 1) * class_count, || u64::MAX)?;
            visit(class as usize, row);
        }
        Ok(())
    }
}
