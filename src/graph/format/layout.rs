//! The bytes of a `.csr` file, as `docs/format.md` specifies them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

#[cfg(not(all(unix, target_endian = "little", target_pointer_width = "64")))]
compile_error!("`.csr` files are mapped as they are, which needs a 64-bit little-endian Unix");

pub(crate) const MAGIC: [u8; 8] = *b"\x89CSR\r\n\x1a\n";
/// Unipartite graphs use the first version, so that every release can open them.
const UNIPARTITE_VERSION: u32 = 1;
/// A version 1 reader would treat the names of the two sides as one set.
const BIPARTITE_VERSION: u32 = 2;
pub(crate) const LATEST_VERSION: u32 = BIPARTITE_VERSION;
pub(crate) const HEADER_BYTES: u64 = size_of::<CsrHeader>() as u64;
/// The size of a checksummed block.
pub(crate) const BLOCK_BYTES: u64 = 1 << 14;
pub(crate) const SECTION_ALIGNMENT: u64 = 64;
pub(crate) const SECTION_SLOTS: usize = 32;

pub(crate) const MAX_NODES: u64 = 4_000_000_000;
/// The maximum name length that a conversion accepts. Release 0.1 stored names of up to 1 MiB from
/// text.
pub(crate) const MAX_NAME_BYTES: usize = 256 << 10;
pub(crate) const MAX_CLASSES: u64 = 1_000_000;
/// Bit lengths of a degree run from 0 to 32.
pub(crate) const BIT_LENGTH_COUNT: usize = 33;
pub(crate) const MAX_DEGREE_CLASSES: usize = BIT_LENGTH_COUNT.pow(3);

/// A section's slot in the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Section {
    Nodes,
    OutLists,
    InStarts,
    InLists,
    MutualDegrees,
    DegreeClasses,
    DegreeClassArcs,
    Numbers,
    NameStarts,
    NameBytes,
    NodeClasses,
    ClassNameStarts,
    ClassNameBytes,
    ClassCells,
    Origin,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct SectionExtent {
    pub offset: u64,
    pub bytes: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct CsrHeader {
    pub magic: [u8; 8],
    pub version: u32,
    pub directed: u32,
    pub node_count: u64,
    pub arc_count: u64,
    /// Arcs whose reverse is an arc too.
    pub mutual_arc_count: u64,
    pub isolated_node_count: u64,
    pub max_out_degree: u64,
    pub max_in_degree: u64,
    pub self_loops_dropped: u64,
    pub duplicates_dropped: u64,
    /// The nodes that are named by plain decimals. They come first, on each side.
    pub numeric_node_count: u64,
    /// The name of node 0, where the decimals are consecutive and so not stored.
    pub first_number: u64,
    pub degree_class_count: u64,
    /// 0 for a graph without classes.
    pub class_count: u64,
    pub fingerprint: u64,
    /// Where the sections end and the block checksums begin.
    pub checksums_offset: u64,
    pub sections: [SectionExtent; SECTION_SLOTS],
    /// The number of nodes on a bipartite graph's first side; 0 in any other graph.
    pub first_side_node_count: u64,
    /// The number of first-side nodes that are named by plain decimals.
    pub first_side_numeric_count: u64,
    pub reserved: [u32; 27],
    pub checksum: u32,
}

/// The fields that a run reads for each neighbour, stored contiguously so that they cost one cache
/// miss.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct NodeRecord {
    pub out_start: u64,
    pub in_degree: u32,
    pub degree_class: u32,
}

/// The nodes whose one-way out-, one-way in- and mutual degrees have the same bit lengths.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct DegreeClass {
    pub bit_lengths: [u16; 3],
    pub reserved: u16,
    pub node_count: u64,
    pub out_degree_sum: u64,
    pub in_degree_sum: u64,
    /// Σ out-degree × in-degree, which can pass 2⁶⁴.
    pub degree_product_sum: f64,
}

/// The nodes of one class whose in-degrees have one bit length.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct ClassCell {
    pub class: u32,
    pub bit_length: u32,
    pub node_count: u64,
}

/// The optional features that a file uses, which change how its sections are interpreted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FormatFeatures {
    pub is_bipartite: bool,
}

impl CsrHeader {
    pub fn is_directed(&self) -> bool {
        self.directed != 0
    }

    /// Versions 1 and 2 store no flags, so their features are derived from the version.
    #[inline]
    pub fn get_features(&self) -> FormatFeatures {
        FormatFeatures { is_bipartite: self.version == BIPARTITE_VERSION }
    }

    /// Selects the oldest version that supports `features`.
    pub fn set_features(&mut self, features: FormatFeatures) {
        self.version = if features.is_bipartite { BIPARTITE_VERSION } else { UNIPARTITE_VERSION };
    }

    /// Returns whether the per-side counts are consistent with the other counts.
    fn has_consistent_sides(&self) -> bool {
        if !self.get_features().is_bipartite {
            return self.first_side_node_count == 0 && self.first_side_numeric_count == 0;
        }
        let second_side_count = self.node_count.checked_sub(self.first_side_node_count);
        let second_side_numeric_count =
            self.numeric_node_count.checked_sub(self.first_side_numeric_count);
        self.is_directed()
            && self.first_side_numeric_count <= self.first_side_node_count
            && second_side_numeric_count
                .zip(second_side_count)
                .is_some_and(|(numeric_count, total_count)| numeric_count <= total_count)
    }

    pub fn compute_checksum(&self) -> u32 {
        crc32fast::hash(&bytemuck::bytes_of(self)[..HEADER_BYTES as usize - 4])
    }

    pub fn get_extent(&self, section: Section) -> SectionExtent {
        self.sections[section as usize]
    }

    pub fn count_blocks(&self) -> u64 {
        self.checksums_offset.div_ceil(BLOCK_BYTES)
    }

    pub fn get_file_bytes(&self) -> u64 {
        self.checksums_offset.saturating_add(4 * self.count_blocks())
    }

    /// The bytes that a block's checksum covers: neither the header nor the checksums.
    pub fn get_block_range(&self, block: u64) -> Range<u64> {
        (block * BLOCK_BYTES).max(HEADER_BYTES)
            ..((block + 1) * BLOCK_BYTES).min(self.checksums_offset)
    }

    /// Returns the file byte range of `items` in a `section` of `T`, or `None` if they are out of
    /// bounds.
    #[inline]
    pub fn locate_items<T>(&self, section: Section, items: &Range<u64>) -> Option<Range<u64>> {
        let extent = self.get_extent(section);
        let size = size_of::<T>() as u64;
        (items.start <= items.end && items.end <= extent.bytes / size)
            .then(|| extent.offset + items.start * size..extent.offset + items.end * size)
    }

    /// Checks that the counts and the sections agree, so that the file's size bounds every count.
    pub fn validate_header(&self) -> Result<(), &'static str> {
        use Section::*;
        let &Self { node_count, arc_count, .. } = self;
        let counts_agree = (1..=MAX_NODES).contains(&node_count)
            && self.directed <= 1
            && self.has_consistent_sides()
            && arc_count <= (node_count * (node_count - 1)).min(self.checksums_offset / 4)
            && self.mutual_arc_count <= arc_count
            && self.max_out_degree.max(self.max_in_degree) < node_count
            && self.isolated_node_count.max(self.numeric_node_count) <= node_count
            && (1..=node_count.min(MAX_DEGREE_CLASSES as u64)).contains(&self.degree_class_count)
            && self.class_count <= node_count.min(MAX_CLASSES);
        if !counts_agree {
            return Err("its header's counts contradict each other");
        }
        let is_valid_extent = |extent: &SectionExtent| {
            extent.offset.is_multiple_of(SECTION_ALIGNMENT)
                && (extent.offset >= HEADER_BYTES || extent.bytes == 0)
                && extent.offset.saturating_add(extent.bytes) <= self.checksums_offset
        };
        let size_if = |present: bool, bytes: u64| if present { bytes } else { 0 };
        let text_node_count = node_count - self.numeric_node_count;
        let sizes = [
            (Nodes, (node_count + 1) * size_of::<NodeRecord>() as u64),
            (OutLists, 4 * arc_count),
            (InStarts, size_if(self.is_directed(), 8 * (node_count + 1))),
            (InLists, size_if(self.is_directed(), 4 * arc_count)),
            (MutualDegrees, size_if(self.is_directed(), 4 * node_count)),
            (DegreeClasses, self.degree_class_count * size_of::<DegreeClass>() as u64),
            (DegreeClassArcs, 8 * self.degree_class_count.pow(2)),
            (Numbers, size_if(self.get_extent(Numbers).bytes > 0, 8 * self.numeric_node_count)),
            (NameStarts, size_if(text_node_count > 0, 8 * (text_node_count + 1))),
            (NodeClasses, size_if(self.class_count > 0, 4 * node_count)),
            (ClassNameStarts, size_if(self.class_count > 0, 8 * (self.class_count + 1))),
        ];
        let sections_agree = self.checksums_offset.is_multiple_of(SECTION_ALIGNMENT)
            && self.sections.iter().all(is_valid_extent)
            && sizes.iter().all(|&(section, bytes)| self.get_extent(section).bytes == bytes);
        if sections_agree { Ok(()) } else { Err("its sections do not fit its header's counts") }
    }
}
