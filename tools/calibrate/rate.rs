//! The observed frequency of an event.

use statrs::distribution::{Binomial, DiscreteCDF};

/// The level of the binomial test in `exceeds_bound`. It is low because hundreds of counts are
/// tested.
const SIGNIFICANCE_LEVEL: f64 = 0.001;

#[derive(Clone, Copy, Default)]
pub struct EventRate {
    pub event_count: u64,
    pub trial_count: u64,
}

impl EventRate {
    pub fn record_trial(&mut self, occurred: bool) {
        self.event_count += u64::from(occurred);
        self.trial_count += 1;
    }

    /// Whether the rate is significantly above `bound`.
    pub fn exceeds_bound(&self, bound: f64) -> bool {
        self.event_count > 0
            && Binomial::new(bound, self.trial_count)
                .is_ok_and(|count| count.sf(self.event_count - 1) < SIGNIFICANCE_LEVEL)
    }

    pub fn to_complement(self) -> Self {
        Self { event_count: self.trial_count - self.event_count, ..self }
    }
}
