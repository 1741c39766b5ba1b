//! How many of a graph's nodes to sample.

use crate::error::{Result, check_argument};
use crate::message::{Setting, message};

/// How many nodes to sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SampleSize {
    /// A size chosen from the graph's.
    #[default]
    Default,
    /// This fraction of the nodes, rounded down.
    Fraction(f64),
    /// This many nodes, or all if there are fewer.
    Nodes(u64),
}

impl SampleSize {
    /// Creates a size from at most one of `fraction` and `node_count`. Returns an error if both are
    /// set or one is out of range.
    pub fn new(fraction: Option<f64>, node_count: Option<u64>) -> Result<Self> {
        check_argument(
            fraction.is_none() || node_count.is_none(),
            message!["give ", Setting::FRACTION, " or ", Setting::SAMPLE_SIZE, ", not both"],
        )?;
        let size = fraction.map(Self::Fraction).or(node_count.map(Self::Nodes)).unwrap_or_default();
        size.resolve_size(1, || 1).map(|_| size)
    }

    /// Returns the sample size for a graph of `node_count` nodes.
    pub(crate) fn resolve_size(
        self,
        node_count: u32,
        default: impl FnOnce() -> u64,
    ) -> Result<u32> {
        let size = match self {
            Self::Default => default(),
            Self::Nodes(size) => size,
            Self::Fraction(fraction) => {
                check_argument(
                    fraction > 0.0 && fraction <= 1.0,
                    message![
                        Setting::FRACTION,
                        format!(" must be above 0 and at most 1, but is {fraction}")
                    ],
                )?;
                // 0.29 × 100 is slightly less than 29 in floating point. So the product is rounded
                // to the nearest count, which is decremented only if `nearest / node_count` exceeds
                // `fraction`.
                let nearest = (fraction * f64::from(node_count)).round();
                nearest as u64 - u64::from(nearest / f64::from(node_count) > fraction)
            }
        };
        check_argument(
            self != Self::Nodes(0),
            message![Setting::SAMPLE_SIZE, " must be at least 1"],
        )?;
        Ok(size.min(node_count.into()) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_fraction_down_in_decimal() {
        for percent in 1..=100 {
            for node_count in [7, 100, 6910, 1_791_489, 4_000_000_000] {
                let size = SampleSize::Fraction(f64::from(percent) / 100.0)
                    .resolve_size(node_count, || 0)
                    .unwrap();
                assert_eq!(u64::from(size), u64::from(node_count) * percent as u64 / 100);
            }
        }
    }
}
