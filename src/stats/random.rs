//! Random draws that the models and the samplers share.

use std::ops::Range;

use rand::RngExt;
use rand_distr::Exp1;

use crate::error::Result;
use crate::runtime::seeds::Random;

/// Uniform on (0, 1], so that its logarithm and its negative powers are finite.
#[inline]
pub(crate) fn sample_positive_unit(random: &mut Random) -> f64 {
    1.0 - random.random::<f64>()
}

/// Selects each index independently with probability `p`, in time proportional to the number
/// selected.
#[derive(Clone, Copy)]
pub(crate) struct BernoulliSampler {
    p: f64,
    /// −1 / ln(1 − p).
    mean_gap: f64,
}

impl BernoulliSampler {
    pub fn new(p: f64) -> Self {
        Self { p, mean_gap: -1.0 / libm::log1p(-p) }
    }

    #[inline]
    pub fn for_each_success(
        &self,
        indices: Range<u64>,
        random: &mut Random,
        mut visit: impl FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        let mut index = indices.start;
        while self.p > 0.0 && index < indices.end {
            // The gap to the next selected index is geometric.
            index = index.saturating_add((random.sample::<f64, _>(Exp1) * self.mean_gap) as u64);
            if index < indices.end {
                visit(index)?;
                index += 1;
            }
        }
        Ok(())
    }
}
