//! An independent reader and writer of `.csr` files, written from `docs/format.md` alone.

use std::os::unix::fs::FileExt;
use std::path::Path;

pub const HEADER_BYTES: usize = 768;
const BLOCK_BYTES: usize = 16_384;
pub const ARC_COUNT_OFFSET: usize = 24;
const SECTIONS_END_OFFSET: usize = 120;
const SECTION_TABLE_OFFSET: usize = 128;

#[derive(Clone)]
pub struct CsrBytes(pub Vec<u8>);

impl CsrBytes {
    pub fn read_u64(&self, byte_offset: usize) -> u64 {
        u64::from_le_bytes(*self.0[byte_offset..].first_chunk().unwrap())
    }

    pub fn read_u32(&self, byte_offset: usize) -> u32 {
        u32::from_le_bytes(*self.0[byte_offset..].first_chunk().unwrap())
    }

    pub fn write_u64(&mut self, byte_offset: usize, value: u64) {
        self.0[byte_offset..byte_offset + 8].copy_from_slice(&value.to_le_bytes());
    }

    pub fn get_section_range(&self, slot: usize) -> std::ops::Range<usize> {
        let offset = self.read_u64(SECTION_TABLE_OFFSET + 16 * slot) as usize;
        offset..offset + self.read_u64(SECTION_TABLE_OFFSET + 16 * slot + 8) as usize
    }

    pub fn read_node_name(&self, node: usize) -> Vec<u8> {
        let [numeric_count, first_side_count, first_numeric_count] =
            [80, 640, 648].map(|byte_offset| self.read_u64(byte_offset) as usize);
        // The node's index within its side, that side's count of numeric names, and the counts of
        // numeric and text names that precede the side.
        let (side_index, side_numeric_count, numbers_before, texts_before) =
            match node.checked_sub(first_side_count) {
                None => (node, first_numeric_count, 0, 0),
                Some(side_index) => (
                    side_index,
                    numeric_count - first_numeric_count,
                    first_numeric_count,
                    first_side_count - first_numeric_count,
                ),
            };
        match side_index.checked_sub(side_numeric_count) {
            Some(text_index) => {
                let [start, end] = [text_index, text_index + 1].map(|text_index| {
                    self.read_u64(self.get_section_range(8).start + 8 * (texts_before + text_index))
                        as usize
                });
                self.0[self.get_section_range(9)][start..end].to_vec()
            }
            None if self.get_section_range(7).is_empty() => {
                (self.read_u64(88) + node as u64).to_string().into()
            }
            None => self
                .read_u64(self.get_section_range(7).start + 8 * (numbers_before + side_index))
                .to_string()
                .into(),
        }
    }

    /// Returns every arc of the out-lists as a pair of node names.
    pub fn read_arcs(&self) -> Vec<[Vec<u8>; 2]> {
        let start =
            |node: usize| self.read_u64(self.get_section_range(0).start + 16 * node) as usize;
        let target = |arc: usize| self.read_u32(self.get_section_range(1).start + 4 * arc) as usize;
        let nodes = 0..self.read_u64(16) as usize;
        nodes
            .flat_map(|node| {
                (start(node)..start(node + 1))
                    .map(move |arc| [self.read_node_name(node), self.read_node_name(target(arc))])
            })
            .collect()
    }

    /// Recomputes every checksum, for a file whose sections end at `end`.
    pub fn update_checksums(&mut self, end: usize) {
        self.0.truncate(end);
        let blocks = (0..end).step_by(BLOCK_BYTES).map(|start| {
            crc32fast::hash(&self.0[start.max(HEADER_BYTES)..end.min(start + BLOCK_BYTES)])
        });
        let checksums = Vec::from_iter(blocks.flat_map(u32::to_le_bytes));
        self.0.extend(checksums);
        self.update_header_checksum();
    }

    pub fn remove_section(&mut self, slot: usize) {
        self.0[SECTION_TABLE_OFFSET + 16 * slot..][..16].fill(0);
        self.update_header_checksum();
    }

    fn update_header_checksum(&mut self) {
        let checksum = crc32fast::hash(&self.0[..HEADER_BYTES - 4]);
        self.0[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&checksum.to_le_bytes());
    }

    pub fn get_sections_end(&self) -> usize {
        self.read_u64(SECTIONS_END_OFFSET) as usize
    }

    /// Writes a sparse file of the same directed graph, with `padding_arc_count` unused arcs at the
    /// start of both list sections. The padding must be a multiple of the block size.
    pub fn write_with_holes(mut self, path: &Path, padding_arc_count: u64) {
        let (end, hole_bytes) = (self.get_sections_end(), 4 * padding_arc_count as usize);
        let hole_offsets = [self.get_section_range(1).start, self.get_section_range(3).start];
        for (slot, stride) in [(0, 16), (2, 8)] {
            self.get_section_range(slot).step_by(stride).for_each(|byte_offset| {
                self.write_u64(byte_offset, self.read_u64(byte_offset) + padding_arc_count)
            });
        }
        for slot in 0..32 {
            let section = self.get_section_range(slot);
            let preceding_hole_count =
                hole_offsets.iter().filter(|&&start| start < section.start).count();
            self.write_u64(
                SECTION_TABLE_OFFSET + 16 * slot,
                (section.start + preceding_hole_count * hole_bytes) as u64,
            );
            self.write_u64(
                SECTION_TABLE_OFFSET + 16 * slot + 8,
                (section.len() + if slot == 1 || slot == 3 { hole_bytes } else { 0 }) as u64,
            );
        }
        self.write_u64(ARC_COUNT_OFFSET, self.read_u64(ARC_COUNT_OFFSET) + padding_arc_count);
        self.write_u64(SECTIONS_END_OFFSET, (end + 2 * hole_bytes) as u64);
        self.update_header_checksum();

        let file =
            std::fs::File::options().read(true).write(true).create_new(true).open(path).unwrap();
        let mut checksums =
            vec![crc32fast::hash(&[0; BLOCK_BYTES]); (end + 2 * hole_bytes).div_ceil(BLOCK_BYTES)];
        let parts = [0..hole_offsets[0], hole_offsets[0]..hole_offsets[1], hole_offsets[1]..end];
        let positioned_parts = Vec::from_iter(
            parts
                .into_iter()
                .enumerate()
                .map(|(index, part)| (part.start + index * hole_bytes, part)),
        );
        positioned_parts.iter().for_each(|(byte_offset, part)| {
            file.write_all_at(&self.0[part.clone()], *byte_offset as u64).unwrap()
        });
        for block in positioned_parts.iter().flat_map(|(byte_offset, part)| {
            byte_offset / BLOCK_BYTES..(byte_offset + part.len()).div_ceil(BLOCK_BYTES)
        }) {
            let range = (block * BLOCK_BYTES).max(HEADER_BYTES)
                ..((block + 1) * BLOCK_BYTES).min(end + 2 * hole_bytes);
            let mut bytes = vec![0; range.len()];
            file.read_exact_at(&mut bytes, range.start as u64).unwrap();
            checksums[block] = crc32fast::hash(&bytes);
        }
        file.write_all_at(bytemuck::cast_slice(&checksums), (end + 2 * hole_bytes) as u64).unwrap();
    }
}
