//! The exact tail probability of a sum of small integers with independent, uniformly random signs.

/// Terms below this fraction of the largest cannot change a double.
const NEGLIGIBLE_RATIO: f64 = 1e-22;

/// Returns ln P(the integers with a negative sign sum to at most `negative_sum`), where `counts[i]`
/// of the integers equal i + 1.
///
/// This is the far tail of a convolution of binomials, so the signs are first biased until
/// `negative_sum` is the mean (exponential tilting). Then only terms near the mean matter, and none
/// underflows.
pub(crate) fn compute_ln_sign_flip_tail(negative_sum: u64, counts: &[u64]) -> f64 {
    let sizes = || counts.iter().zip(1..).map(|(&count, size)| (count, size));
    let mean_loss = |bias: f64| -> f64 {
        let expected_term = |(count, size): (u64, i32)| {
            let odds = bias.powi(size);
            count as f64 * f64::from(size) * odds / (1.0 + odds)
        };
        sizes().map(expected_term).sum()
    };
    let bias = super::find_threshold(|bias| bias < 1.0 && mean_loss(bias) < negative_sum as f64);

    let mut loss = IntegerDistribution { first: 0, probabilities: vec![1.0] };
    let mut ln_scale = -(negative_sum as f64) * libm::log(bias);
    for (count, size) in sizes() {
        let odds = bias.powi(size);
        loss = loss.convolve_scaled(&IntegerDistribution::from_binomial(count, odds), size as u64);
        ln_scale += count as f64 * libm::log((1.0 + odds) / 2.0);
    }
    let unbiased = |(value, probability): (u64, &f64)| {
        probability * libm::pow(bias, (negative_sum - value) as f64)
    };
    ln_scale + libm::log((loss.first..=negative_sum).zip(&loss.probabilities).map(unbiased).sum())
}

/// A probability mass function on consecutive integers.
struct IntegerDistribution {
    /// The minimum value.
    first: u64,
    probabilities: Vec<f64>,
}

impl IntegerDistribution {
    /// The number of successes in `count` trials with the given `odds`, computed outwards from the
    /// mode.
    fn from_binomial(count: u64, odds: f64) -> Self {
        let mode = (count as f64 * odds / (1.0 + odds)).round() as u64;
        let ratio_to_next = |value: u64| odds * (count - value) as f64 / (value + 1) as f64;
        let running_product = |probability: &mut f64, factor: f64| {
            *probability *= factor;
            (*probability > NEGLIGIBLE_RATIO).then_some(*probability)
        };
        let below =
            (0..mode).rev().map(|value| 1.0 / ratio_to_next(value)).scan(1.0, running_product);
        let mut probabilities = Vec::from_iter(below);
        let first = mode - probabilities.len() as u64;
        probabilities.reverse();
        probabilities.push(1.0);
        probabilities.extend((mode..count).map(ratio_to_next).scan(1.0, running_product));
        let total: f64 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|probability| *probability /= total);
        Self { first, probabilities }
    }

    /// Returns the distribution of X + `size` · Y, where X follows `self` and an independent Y
    /// follows `other`.
    fn convolve_scaled(&self, other: &Self, size: u64) -> Self {
        let step = size as usize;
        let mut probabilities =
            vec![0.0; self.probabilities.len() + step * (other.probabilities.len() - 1)];
        for (offset, factor) in (0..).step_by(step).zip(&other.probabilities) {
            let sums = probabilities[offset..].iter_mut().zip(&self.probabilities);
            sums.for_each(|(sum, probability)| *sum += factor * probability);
        }
        Self { first: self.first + size * other.first, probabilities }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(200))]

        #[test]
        fn matches_naive_convolution(
            counts in prop::array::uniform4(0..130_u64),
            fraction in 0.0..1.1_f64,
        ) {
            let mut probabilities = vec![1.0];
            for size in (1..=4).flat_map(|size| vec![size; counts[size - 1] as usize]) {
                let minus = [vec![0.0; size], probabilities.clone()].concat();
                probabilities.resize(minus.len(), 0.0);
                probabilities.iter_mut().zip(minus).for_each(|(plus, minus)| *plus = (*plus + minus) / 2.0);
            }
            let negative_sum = ((fraction.powi(3) * probabilities.len() as f64) as usize).min(probabilities.len() - 1);
            let exact = libm::log(probabilities[..=negative_sum].iter().sum());
            prop_assert!((compute_ln_sign_flip_tail(negative_sum as u64, &counts) - exact).abs() < 1e-9);
        }
    }

    #[test]
    fn computes_ln_tail_below_min_double() {
        // Either no sign is negative, or that of exactly one of the 50,000 ones.
        let exact = libm::log(50_001.0) - 100_000.0 * std::f64::consts::LN_2;
        assert!((compute_ln_sign_flip_tail(1, &[50_000, 0, 0, 50_000]) - exact).abs() < 1e-6);
    }
}
