//! The oriented lists from their spill file if there is one, and otherwise from the graph.

use std::ops::Range;

use super::lists::{OrientedListReader, OrientedLists};
use super::spill::OrientedSpillFile;
use crate::density::results::PredictionSlots;
use crate::error::Result;

/// Shared by all threads.
#[derive(Clone, Copy)]
pub(super) struct CachedLists<'a> {
    pub oriented: OrientedLists<'a>,
    pub spill: Option<&'a OrientedSpillFile>,
}

/// One thread's reader.
pub(super) struct CachedListReader<'a> {
    lists: CachedLists<'a>,
    reader: OrientedListReader<'a>,
    spill_buffer: Vec<u32>,
}

impl<'a> CachedLists<'a> {
    pub fn create_reader(self) -> CachedListReader<'a> {
        CachedListReader {
            lists: self,
            reader: self.oriented.create_reader(),
            spill_buffer: Vec::new(),
        }
    }
}

impl CachedListReader<'_> {
    /// As [`OrientedListReader::for_each_list`].
    pub fn for_each_list(
        &mut self,
        nodes: Range<u32>,
        slots: PredictionSlots<'_>,
        visit: impl FnMut(u32, &[u32]) -> Result<()>,
    ) -> Result<()> {
        match self.lists.spill {
            Some(spill) => spill.for_each_list(nodes, &mut self.spill_buffer, visit),
            None => self.reader.for_each_list(nodes, slots, visit),
        }
    }
}
