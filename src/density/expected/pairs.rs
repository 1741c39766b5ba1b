//! The terms of all pairs of different classes, four pairs and both directions at a time.

use super::lanes::{self, F64x8};
use super::model::DegreeClassModel;
use super::terms::compute_pair_term;
use crate::util::simd::CpuFeatures;

/// Classes whose terms with another are computed together.
const BLOCK_ROWS: usize = 4;
/// The number of zero entries at the start of a class list, which pad the last block of rows.
pub(super) const PADDING_LEN: usize = BLOCK_ROWS - 2;

/// A class's neighbours, as its terms with other classes need them.
#[derive(Clone, Copy, Default)]
pub(super) struct ClassTermFactors {
    /// Y and X, in the order in which they are multiplied by another class's X and Y.
    pub y_x: [f64; 2],
    pub node_count: f64,
    pub class: usize,
    pub row_start: usize,
}

/// Sums the terms. `classes` must be ascending, after [`PADDING_LEN`] zero entries.
#[inline(always)]
pub(super) fn sum_terms(
    model: &DegreeClassModel<'_>,
    classes: &[ClassTermFactors],
    cpu_features: CpuFeatures,
) -> f64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(zeros) = lanes::Avx512F64x8::new(cpu_features) {
        return sum_terms_in_lanes(model, classes, zeros);
    } else if let Some(zeros) = lanes::Avx2F64x8::new(cpu_features) {
        return sum_terms_in_lanes(model, classes, zeros);
    }
    let _ = cpu_features;
    sum_terms_in_lanes(model, classes, lanes::PortableF64x8::default())
}

#[inline(always)]
fn sum_terms_in_lanes<L: F64x8>(
    model: &DegreeClassModel<'_>,
    mut classes: &[ClassTermFactors],
    zeros: L,
) -> f64 {
    const ZERO_FILLS: &[f64; 2] = &[0.0; 2];
    let mut total = zeros;
    // Blocks are split from the end, so that the padded block has the minimum number of columns.
    while let Some((preceding, [d, c, b, a])) = classes.split_last_chunk::<BLOCK_ROWS>() {
        // Each row's count of nodes is factored out of its terms, which saves each a product.
        let node_counts = zeros.with_pairs([
            &[a.node_count; 2],
            &[b.node_count; 2],
            &[c.node_count; 2],
            &[d.node_count; 2],
        ]);
        let one = zeros.with_value(1.0);
        let x_y = zeros.with_pairs([&a.y_x, &b.y_x, &c.y_x, &d.y_x]).swap_pairs()
            / ((node_counts - one).clamp_to_nonnegative() + one);
        let [row_a, row_b, row_c, row_d] = [a, b, c, d].map(|row| &model.fills[row.row_start..]);
        let mut sums =
            compute_column_terms(x_y, b, [&row_a[b.class], ZERO_FILLS, ZERO_FILLS, ZERO_FILLS])
                + compute_column_terms(
                    x_y,
                    c,
                    [&row_a[c.class], &row_b[c.class], ZERO_FILLS, ZERO_FILLS],
                )
                + compute_column_terms(
                    x_y,
                    d,
                    [&row_a[d.class], &row_b[d.class], &row_c[d.class], ZERO_FILLS],
                );
        // With equal lengths, the four rows share one bounds check.
        let len = row_a.len();
        let [row_b, row_c, row_d] = [&row_b[..len], &row_c[..len], &row_d[..len]];
        for column in &preceding[PADDING_LEN.min(preceding.len())..] {
            let class = column.class;
            sums = sums
                + compute_column_terms(
                    x_y,
                    column,
                    [&row_a[class], &row_b[class], &row_c[class], &row_d[class]],
                );
        }
        total = total + sums * node_counts;
        classes = preceding;
    }
    let [a, b, c, d, e, f, g, h] = total.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// The terms of one `column` class with the mean neighbour of each row, whose weights are `x_y`.
#[inline(always)]
fn compute_column_terms<L: F64x8>(
    x_y: L,
    column: &ClassTermFactors,
    fills: [&[f64; 2]; BLOCK_ROWS],
) -> L {
    compute_pair_term(
        x_y.with_pairs(fills),
        x_y * x_y.with_pair(&column.y_x),
        x_y.with_value(column.node_count),
    )
}
