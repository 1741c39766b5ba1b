//! The increment that a triangle adds to each corner's count, by the directions of its three links.
//!
//! The corners are `low`, `middle` and `high`. A link is [`OUTGOING`](crate::graph::sorted::OUTGOING)
//! and [`INCOMING`](crate::graph::sorted::INCOMING) relative to its first-named endpoint, and 0 if
//! absent.

use crate::density::neighbors::Neighbors;

/// What is counted.
#[derive(Clone, Copy)]
pub(super) enum CountingMode {
    /// Each corner whose neighbourhood contains the other two is incremented by the arcs between
    /// them.
    Arcs(Neighbors),
    /// Only the lowest corner is incremented, by 1.
    Triangles,
}

#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct CornerIncrements {
    pub low: u32,
    pub middle: u32,
    pub high: u32,
}

/// An entry in the list of a lowest corner.
#[derive(Clone, Copy)]
pub(super) struct ListMember {
    pub entry: u32,
    /// Its node's accumulated increment from that corner's triangles.
    pub increment: u32,
}

pub(super) struct IncrementTable {
    mode: CountingMode,
    rows: [IncrementRow; 4],
}

/// The increments for one link between `low` and `middle`.
pub(super) struct IncrementRow([CornerIncrements; 16]);

impl IncrementTable {
    pub fn new(mode: CountingMode) -> Self {
        let increments_for = |low_middle: usize, high_links: usize| {
            let links = [low_middle, high_links / 4, high_links % 4].map(|link| link as u8);
            match mode {
                _ if links.contains(&0) => CornerIncrements::default(),
                CountingMode::Arcs(neighbors) => compute_arc_increments(links, neighbors),
                CountingMode::Triangles => {
                    CornerIncrements { low: 1, ..CornerIncrements::default() }
                }
            }
        };
        let row =
            |link| IncrementRow(std::array::from_fn(|high_links| increments_for(link, high_links)));
        Self { mode, rows: std::array::from_fn(row) }
    }

    #[inline(always)]
    pub fn is_triangle_mode(&self) -> bool {
        matches!(self.mode, CountingMode::Triangles)
    }

    #[inline(always)]
    pub fn get_row(&self, low_middle: u32) -> &IncrementRow {
        &self.rows[low_middle as usize % 4]
    }
}

impl IncrementRow {
    #[inline(always)]
    pub fn get_increments(&self, low_high: u32, middle_high: u32) -> &CornerIncrements {
        &self.0[(4 * low_high + middle_high) as usize % 16]
    }
}

fn compute_arc_increments(
    [low_middle, low_high, middle_high]: [u8; 3],
    neighbors: Neighbors,
) -> CornerIncrements {
    let reversed = |link: u8| link >> 1 | (link & 1) << 1;
    let increment_for = |incident_links: [u8; 2], opposite: u8| {
        let contains_both =
            incident_links.iter().all(|link| link & neighbors.get_direction_mask() != 0);
        if contains_both { opposite.count_ones() } else { 0 }
    };
    CornerIncrements {
        low: increment_for([low_middle, low_high], middle_high),
        middle: increment_for([reversed(low_middle), middle_high], low_high),
        high: increment_for([reversed(low_high), reversed(middle_high)], low_middle),
    }
}
