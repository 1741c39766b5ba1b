//! Buffered reading of one section, in complete verified blocks, without mapping it.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use super::layout::{BLOCK_BYTES, Section};
use crate::error::Result;
use crate::graph::file::Graph;

impl Graph {
    /// Reads all of `section` into memory. Intended for small sections.
    pub(in crate::graph) fn read_section<T: Pod>(&self, section: Section) -> Result<Vec<T>> {
        let len = self.header.get_extent(section).bytes / size_of::<T>() as u64;
        let step = SectionReader::<T>::BYTES / size_of::<T>() as u64;
        let mut reader = SectionReader::new(self, section);
        let mut items = Vec::with_capacity(len as usize);
        for start in (0..len).step_by(step as usize) {
            items.extend_from_slice(reader.get(start..len.min(start + step), || 0)?);
        }
        Ok(items)
    }
}

/// A buffered reader of a section of `T`.
pub(in crate::graph) struct SectionReader<'g, T> {
    graph: &'g Graph,
    section: Section,
    /// Its elements are 64-bit words, so that items of any type are aligned.
    buffer: Vec<u64>,
    checksums: Vec<u32>,
    /// The byte range of the file that `buffer` contains.
    buffered: Range<u64>,
    item: PhantomData<T>,
}

impl<'g, T: Pod> SectionReader<'g, T> {
    /// The maximum read size, unless a single request is larger.
    pub const BYTES: u64 = 512 << 10;
    const ITEM_BYTES: u64 = size_of::<T>() as u64;

    pub fn new(graph: &'g Graph, section: Section) -> Self {
        Self {
            graph,
            section,
            buffer: Vec::new(),
            checksums: Vec::new(),
            buffered: 0..0,
            item: PhantomData,
        }
    }

    /// Returns `items` of the section. On a buffer miss, reads ahead to the index that
    /// `get_read_ahead_end` returns.
    #[inline]
    pub fn get(
        &mut self,
        items: Range<u64>,
        get_read_ahead_end: impl FnOnce() -> u64,
    ) -> Result<&[T]> {
        let header = &self.graph.header;
        let Some(bytes) = header.locate_items::<T>(self.section, &items) else {
            return Err(self.graph.create_section_range_error(self.section, items, size_of::<T>()));
        };
        if bytes.is_empty() {
            return Ok(&[]);
        }
        if bytes.start < self.buffered.start || bytes.end > self.buffered.end {
            let read_ahead_bytes =
                get_read_ahead_end().saturating_sub(items.start).saturating_mul(Self::ITEM_BYTES);
            let extent = header.get_extent(self.section);
            let end =
                (bytes.start + read_ahead_bytes.min(Self::BYTES)).min(extent.offset + extent.bytes);
            self.load_blocks(bytes.start..end.max(bytes.end))?;
        }
        let buffer = bytemuck::cast_slice::<u64, u8>(&self.buffer);
        let start = (bytes.start - self.buffered.start) as usize;
        Ok(bytemuck::cast_slice(&buffer[start..start + (bytes.end - bytes.start) as usize]))
    }

    /// `items`, reading ahead through the `upcoming` requests as long as they lie close together.
    #[inline]
    pub fn get_with_read_ahead(
        &mut self,
        items: Range<u64>,
        upcoming: impl Iterator<Item = Range<u64>>,
    ) -> Result<&[T]> {
        let max_gap = BLOCK_BYTES / Self::ITEM_BYTES;
        let max_items = Self::BYTES / Self::ITEM_BYTES;
        self.get(items.clone(), || {
            let mut end = items.end;
            for next in upcoming {
                if next.start > end + max_gap || end > items.start + max_items {
                    break;
                }
                end = end.max(next.end.min(items.start + max_items + 1));
            }
            end
        })
    }

    /// Reads and checks the blocks that cover `bytes` of the file.
    pub(in crate::graph) fn load_blocks(&mut self, bytes: Range<u64>) -> Result<()> {
        let header = &self.graph.header;
        let first = bytes.start / BLOCK_BYTES;
        let last = (bytes.end - 1) / BLOCK_BYTES;
        let buffered = first * BLOCK_BYTES..header.get_block_range(last).end;
        let word_count = (buffered.end - buffered.start) as usize / 8;
        self.buffered = 0..0;
        // A hub's list must not leave a large buffer behind in every thread.
        let default_word_count = 2 * Self::BYTES as usize / size_of::<u64>();
        let is_oversized = self.buffer.len() > word_count.max(default_word_count);
        if word_count > self.buffer.len() || is_oversized {
            // The old buffer is freed before the new one is made.
            self.buffer = Vec::new();
            self.buffer = vec![0; word_count];
        }
        let buffer = bytemuck::cast_slice_mut(&mut self.buffer[..word_count]);
        self.checksums.resize((last + 1 - first) as usize, 0);
        self.graph.read_bytes_at(buffer, buffered.start)?;
        let checksums = bytemuck::cast_slice_mut(&mut self.checksums);
        self.graph.read_bytes_at(checksums, header.checksums_offset + 4 * first)?;
        self.graph.verify_block_checksums(first, buffer, &self.checksums)?;
        self.buffered = buffered;
        Ok(())
    }
}
