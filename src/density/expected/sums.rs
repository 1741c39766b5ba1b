//! Sums over a centre's adjacent nodes, grouped by degree class.

use crate::density::neighbors::Neighbors;
use crate::graph::NodeDegrees;
use crate::graph::sorted::{INCOMING, OUTGOING};

/// Sums over the centre's adjacent nodes in one class. The first four cover only its neighbourhood,
/// and all degrees are those with the centre deleted.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct NeighborClassSums {
    pub node_count: f64,
    pub out_degrees: f64,
    pub in_degrees: f64,
    pub degree_products: f64,
    /// The centre's arcs to and from the class.
    pub to: f64,
    pub from: f64,
    /// The decrease in the class's sum of degree products when the centre is deleted, in two parts.
    pub lost_products: [f64; 2],
}

/// What a neighbour adds to each field of [`NeighborClassSums`] is (a + b·out-degree)·(c + d·in-degree), so
/// that all eight take a few vector operations. These are a, b, c and d for one kind of link.
type LinkCoefficients = [[f64; 8]; 4];

fn compute_coefficients(link: u8, neighbors: Neighbors) -> LinkCoefficients {
    let [to, from, inside] = [OUTGOING, INCOMING, neighbors.get_direction_mask()]
        .map(|bits| f64::from(u8::from(link & bits != 0)));
    // Each factor is a constant and a slope.
    let one = [1.0, 0.0];
    let remaining_out_degree = [-from, 1.0];
    let remaining_in_degree = [-to, 1.0];
    let in_degree = [0.0, 1.0];
    let scale = |factor: f64, [constant, slope]: [f64; 2]| [factor * constant, factor * slope];
    let fields = [
        [scale(inside, one), one],
        [scale(inside, remaining_out_degree), one],
        [scale(inside, one), remaining_in_degree],
        [scale(inside, remaining_out_degree), remaining_in_degree],
        [scale(to, one), one],
        [scale(from, one), one],
        [scale(to, remaining_out_degree), one],
        [scale(from, one), in_degree],
    ];
    std::array::from_fn(|index| fields.map(|field| field[index / 2][index % 2]))
}

/// How many set bits are listed with no branch.
const UNROLL_FACTOR: usize = 4;

/// The sums of every class. They are all zero between two centres.
pub(super) struct ClassSumTable {
    by_link: [LinkCoefficients; 4],
    sums: Vec<NeighborClassSums>,
    /// A bit for each class whose sums are in use.
    in_use: Vec<u64>,
    /// The first `used_class_count` entries are the classes that [`Self::for_each_class`] visited.
    used_classes: Vec<usize>,
    used_class_count: usize,
}

impl ClassSumTable {
    pub fn new(class_count: usize, neighbors: Neighbors) -> Self {
        let word_count = class_count.div_ceil(64);
        Self {
            by_link: [0, 1, 2, 3].map(|link| compute_coefficients(link, neighbors)),
            sums: vec![NeighborClassSums::default(); class_count],
            in_use: vec![0; word_count],
            used_classes: vec![0; class_count + UNROLL_FACTOR],
            used_class_count: 0,
        }
    }

    /// Returns a closure that adds a node, given its degrees and its link to the centre. The
    /// closure returns false if the node's degree class is out of range.
    #[inline(always)]
    pub fn create_accumulator(&mut self) -> impl FnMut(NodeDegrees, u8) -> bool {
        let table = &mut self.sums[..];
        let in_use = &mut self.in_use[..];
        let by_link = &self.by_link;
        #[inline(always)]
        move |degrees, link| {
            let class = degrees.degree_class as usize;
            let Some(sums) = table.get_mut(class) else { return false };
            let [a, b, c, d] = &by_link[usize::from(link % 4)];
            let [out, into] = [degrees.out_degree, degrees.in_degree].map(f64::from);
            let fields: &mut [f64; 8] = bytemuck::cast_mut(sums);
            *fields = std::array::from_fn(|field| {
                fields[field] + (a[field] + b[field] * out) * (c[field] + d[field] * into)
            });
            in_use[class / 64] |= 1 << (class % 64);
            true
        }
    }

    /// Removes one class's sums.
    #[inline(always)]
    pub fn take_sums(&mut self, class: usize) -> Option<NeighborClassSums> {
        let sums = std::mem::take(self.sums.get_mut(class)?);
        self.in_use[class / 64] &= !(1 << (class % 64));
        Some(sums)
    }

    #[inline(always)]
    pub fn get_sums(&self, class: usize) -> &NeighborClassSums {
        &self.sums[class]
    }

    /// Calls `visit` with the sums that are in use, in class order. [`Self::clear`] must follow.
    #[inline(always)]
    pub fn for_each_class(&mut self, mut visit: impl FnMut(usize, &NeighborClassSums)) {
        // The classes are listed first, so that one loop of unknown length follows, not one a word.
        let used_classes = &mut self.used_classes[..];
        let mut len = 0;
        for (first_class, bits) in (0..).step_by(64).zip(&mut self.in_use) {
            let mut bits = std::mem::take(bits);
            let mut offset = len;
            len += bits.count_ones() as usize;
            loop {
                for class in &mut used_classes[offset..offset + UNROLL_FACTOR] {
                    *class = first_class + bits.trailing_zeros() as usize;
                    bits &= bits.wrapping_sub(1);
                }
                offset += UNROLL_FACTOR;
                if bits == 0 {
                    break;
                }
            }
        }
        self.used_class_count = len;
        let table = &self.sums[..];
        used_classes[..len].iter().for_each(|&class| visit(class, &table[class]));
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        let table = &mut self.sums[..];
        self.used_classes[..self.used_class_count]
            .iter()
            .for_each(|&class| table[class] = NeighborClassSums::default());
    }
}
