//! Accounting for the time in which only one thread can work, which more cores would not shorten.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

#[derive(Debug)]
pub(super) struct SerialClock {
    started: Instant,
    /// The nesting depth of the running parallel stages.
    depth: AtomicU32,
    parallel_nanos: AtomicU64,
    /// Within parallel stages, the time for which some thread held a lock that all of them need.
    locked_nanos: AtomicU64,
}

impl SerialClock {
    pub fn start_now() -> Self {
        let started = Instant::now();
        Self { started, depth: 0.into(), parallel_nanos: 0.into(), locked_nanos: 0.into() }
    }

    /// Runs a stage that has several threads.
    pub fn time_parallel_stage<T>(&self, stage: impl FnOnce() -> T) -> T {
        let is_outermost = self.depth.fetch_add(1, Relaxed) == 0;
        let result =
            if is_outermost { accumulate_time(&self.parallel_nanos, stage) } else { stage() };
        self.depth.fetch_sub(1, Relaxed);
        result
    }

    /// Runs `section`, which the threads of a parallel stage execute under a lock.
    pub fn time_locked_section<T>(&self, section: impl FnOnce() -> T) -> T {
        if self.depth.load(Relaxed) > 0 {
            accumulate_time(&self.locked_nanos, section)
        } else {
            section()
        }
    }

    /// The time outside parallel stages, and under their locks, since the clock started.
    pub fn get_serial_time(&self) -> Duration {
        let [parallel, locked] = [&self.parallel_nanos, &self.locked_nanos]
            .map(|nanos| Duration::from_nanos(nanos.load(Relaxed)));
        self.started.elapsed().saturating_sub(parallel.saturating_sub(locked))
    }
}

fn accumulate_time<T>(total_nanos: &AtomicU64, task: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = task();
    total_nanos.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
    result
}
