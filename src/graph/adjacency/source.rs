//! One section of the file, read through a map or through a buffer.

use std::ops::Range;

use bytemuck::Pod;

use super::policy::Residency;
use crate::error::Result;
use crate::graph::file::Graph;
use crate::graph::format::layout::Section;
use crate::graph::format::section_reader::SectionReader;
use crate::graph::mmap::mapping::Mapped;
use crate::graph::mmap::resident_pages::{align_to_regions, release_byte_range};

pub(super) enum SectionSource<'g, T> {
    Mapped(MappedSection<'g>),
    Streamed(SectionReader<'g, T>),
}

impl<'g, T: Pod> SectionSource<'g, T> {
    pub fn new(
        graph: &'g Graph,
        map: Option<(&'g Mapped<'g>, Residency)>,
        section: Section,
    ) -> Self {
        match map {
            Some((map, residency)) => Self::Mapped(MappedSection {
                map,
                section,
                should_release: residency.should_release_section(section),
                resident: 0..0,
            }),
            None => Self::Streamed(SectionReader::new(graph, section)),
        }
    }

    /// Returns `items` of the section. A streamed section reads ahead through `upcoming`.
    #[inline(always)]
    pub fn read_items(
        &mut self,
        items: Range<u64>,
        upcoming: impl Iterator<Item = Range<u64>>,
    ) -> Result<&[T]> {
        match self {
            Self::Mapped(section) => section.read_items(items),
            Self::Streamed(reader) => reader.get_with_read_ahead(items, upcoming),
        }
    }
}

pub(super) struct MappedSection<'m> {
    map: &'m Mapped<'m>,
    section: Section,
    /// Whether pages are released when reading advances to other regions.
    should_release: bool,
    /// The bytes of the map to release next.
    resident: Range<usize>,
}

impl<'m> MappedSection<'m> {
    #[inline(always)]
    fn read_items<T: Pod>(&mut self, items: Range<u64>) -> Result<&'m [T]> {
        let items = self.map.get_items(self.section, items)?;
        if self.should_release && !items.is_empty() {
            let bytes = self.map.get_byte_range(items);
            if bytes.start < self.resident.start || bytes.end > self.resident.end {
                self.replace_resident_range(bytes);
            }
        }
        Ok(items)
    }

    #[cold]
    fn replace_resident_range(&mut self, bytes: Range<usize>) {
        let map = self.map.as_mmap();
        let previous = std::mem::replace(&mut self.resident, align_to_regions(map, bytes));
        release_byte_range(map, previous);
    }
}

impl Drop for MappedSection<'_> {
    fn drop(&mut self) {
        release_byte_range(self.map.as_mmap(), self.resident.clone());
    }
}
