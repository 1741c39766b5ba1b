//! Detecting communities that differ in degree, which pairing within degree strata cannot see.

/// Degree classes are below this.
const CLASS_COUNT: usize = 128;
/// From this modularity on, the test is repeated without degree strata.
const MIN_MODULARITY: f64 = 0.05;
/// From this correlation on, the two degree ranges are more separate than link order or
/// assortative mixing makes them.
const MIN_SEPARATED_CORRELATION: f64 = 0.6;

/// A split of the tails, and one of the heads, into low and high degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct DegreeSplit {
    /// Twice the covariance between a high-degree tail and a high-degree head.
    modularity: f64,
    /// Their correlation: 1 if no arc joins the two parts, whatever their sizes.
    correlation: f64,
}

impl DegreeSplit {
    /// Returns the split of highest modularity, given each sampled arc's tail and head class. If
    /// `is_oriented`, high-degree tails may also be grouped with low-degree heads.
    pub fn find_best(class_pairs: &[[u8; 2]], is_oriented: bool) -> Self {
        // `counts[t][h]` becomes the number of arcs with tail class ≤ t and head class ≤ h.
        let mut counts = vec![[0_u32; CLASS_COUNT]; CLASS_COUNT];
        for &[tail, head] in class_pairs {
            counts[usize::from(tail)][usize::from(head)] += 1;
        }
        for tail in 0..CLASS_COUNT {
            let mut row_sum = 0;
            for head in 0..CLASS_COUNT {
                row_sum += counts[tail][head];
                let previous = tail.checked_sub(1).map_or_default(|tail| counts[tail][head]);
                counts[tail][head] = previous + row_sum;
            }
        }

        let to_fraction = |count: u32| f64::from(count) / class_pairs.len().max(1) as f64;
        let mut best = Self::default();
        for row in &counts {
            let low_tails = to_fraction(row[CLASS_COUNT - 1]);
            for (&count, &head_count) in row.iter().zip(&counts[CLASS_COUNT - 1]) {
                let low_heads = to_fraction(head_count);
                let covariance = to_fraction(count) - low_tails * low_heads;
                let covariance = if is_oriented { covariance.abs() } else { covariance };
                if 2.0 * covariance > best.modularity {
                    let variances = low_tails * (1.0 - low_tails) * low_heads * (1.0 - low_heads);
                    let correlation = covariance / variances.sqrt();
                    best = Self { modularity: 2.0 * covariance, correlation };
                }
            }
        }
        best
    }

    /// Whether degree strata could conceal communities.
    pub fn is_substantial(self) -> bool {
        self.modularity >= MIN_MODULARITY
    }

    /// Whether few arcs join the two parts.
    pub fn is_separated(self) -> bool {
        self.correlation >= MIN_SEPARATED_CORRELATION
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn measures_two_disconnected_degree_ranges() {
        let class_pairs = [[[3, 4]; 1].as_slice(), &[[9, 8]; 3]].concat();
        let split = DegreeSplit::find_best(&class_pairs, false);
        assert_eq!(split, DegreeSplit { modularity: 0.375, correlation: 1.0 });
    }

    #[test]
    fn counts_negative_correlation_only_for_oriented_arcs() {
        let class_pairs = [[3, 9], [9, 3]];
        assert!(!DegreeSplit::find_best(&class_pairs, false).is_substantial());
        assert_eq!(DegreeSplit::find_best(&class_pairs, true).modularity, 0.5);
    }
}
