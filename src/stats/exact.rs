//! Exact sums of values in [0, 1], so that the result is independent of the order of addition.

use std::ops::AddAssign;

use ethnum::I256;
use serde::{Deserialize, Serialize};

const FIXED_POINT_SCALE: f64 = (1_u64 << 62) as f64;

/// `value` in units of 2⁻⁶², clamped to [0, 1].
#[inline]
pub(crate) fn to_fixed_point(value: f64) -> u64 {
    // AVX2 cannot convert a double to 64 bits, so this shifts its mantissa by its exponent.
    let value = if value > 0.0 { value } else { 0.0 };
    let bits = if value < 1.0 { value } else { 1.0 }.to_bits();
    let mantissa = (bits << 12 >> 2) | 1 << 62;
    let negative_exponent = 1023 - (bits >> 52);
    mantissa >> negative_exponent.min(63)
}

/// A 192-bit sum of quantised values or of their products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ExactSum([u64; 3]);

impl ExactSum {
    #[inline]
    pub fn from_values(values: &[u64]) -> Self {
        let mut sum = Self::default();
        sum.add_term(values.iter().map(|&value| u128::from(value)).sum());
        sum
    }

    #[inline]
    pub fn from_products(x: &[u64], y: &[u64]) -> Self {
        let mut sum = Self::default();
        // A product is at most 2¹²⁴, so eight need no carry.
        for (x, y) in x.chunks(8).zip(y.chunks(8)) {
            sum.add_term(x.iter().zip(y).map(|(&x, &y)| u128::from(x) * u128::from(y)).sum());
        }
        sum
    }

    #[inline]
    pub fn add_term(&mut self, term: u128) {
        let (low, carry) = self.get_low_bits().overflowing_add(term);
        self.0 = [low as u64, (low >> 64) as u64, self.0[2].wrapping_add(u64::from(carry))];
    }

    #[inline]
    fn get_low_bits(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }

    pub fn to_i256(self) -> I256 {
        I256::from_words(i128::from(self.0[2]), self.get_low_bits() as i128)
    }
}

impl AddAssign for ExactSum {
    fn add_assign(&mut self, other: Self) {
        self.add_term(other.get_low_bits());
        self.0[2] = self.0[2].wrapping_add(other.0[2]);
    }
}

/// The mean of `count` quantised values.
pub(crate) fn compute_mean(sum: I256, count: u64) -> f64 {
    sum.as_f64() / FIXED_POINT_SCALE / count as f64
}

/// The sample covariance from Σx, Σy and Σxy. It is exactly 0 for a constant sample.
pub(crate) fn compute_covariance(x: I256, y: I256, xy: I256, count: u64) -> f64 {
    let scaled = xy.wrapping_mul(I256::from(count)).wrapping_sub(x.wrapping_mul(y));
    scaled.as_f64()
        / (FIXED_POINT_SCALE * FIXED_POINT_SCALE)
        / (count as f64 * (count as f64 - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_variance(values: impl Iterator<Item = f64>) -> f64 {
        let values = Vec::from_iter(values.map(to_fixed_point));
        let sum = ExactSum::from_values(&values);
        let squares = ExactSum::from_products(&values, &values);
        compute_covariance(sum.to_i256(), sum.to_i256(), squares.to_i256(), values.len() as u64)
    }

    #[test]
    fn rounds_down_and_clamps_fixed_point_values() {
        for value in [0.0, 1e-300, 2e-19, 3e-19, 1e-9, 0.1, 0.5, 1.0 - f64::EPSILON, 1.0] {
            assert_eq!(to_fixed_point(value), (value * FIXED_POINT_SCALE) as u64, "{value}");
        }
        assert_eq!([-1.0, f64::NAN, 7.0].map(to_fixed_point), [0, 0, 1 << 62]);
    }

    #[test]
    fn returns_zero_variance_for_constant_sample() {
        assert_eq!(compute_variance(std::iter::repeat_n(0.9591836734693877, 100_000)), 0.0);
    }

    #[test]
    fn preserves_precision_of_tiny_variance_around_large_mean() {
        let step = 2_f64.powi(-40);
        let actual = compute_variance((0..1001).map(|i| 0.75 + step * f64::from(i)));
        assert!((actual / (step * step * 1001.0 * 1002.0 / 12.0) - 1.0).abs() < 1e-14);
    }
}
