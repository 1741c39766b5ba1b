//! A job's resource usage.

use std::time::Instant;

use serde::Serialize;

use super::Job;
use super::system_memory::read_peak_resident_bytes;

/// A job's resource usage: the only part of a result that may differ between runs with the same
/// seed.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Resources {
    /// Wall-clock time.
    pub seconds: f64,
    /// The time so far in which only one of the job's threads could work.
    pub serial_seconds: f64,
    /// The threads that were allowed.
    pub threads: usize,
    /// The cap on memory, in bytes.
    pub memory_cap_bytes: u64,
    /// The process's peak resident set so far, mapped pages included. Linux only.
    pub peak_memory_bytes: Option<u64>,
    /// How the graph was read: `mapped` or `streaming`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<&'static str>,
    /// How triangles were counted: `lazy`, for each sampled node, or `by-degree`, each once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counting: Option<&'static str>,
    /// Passes over the graph's lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes: Option<u32>,
    /// Bytes of the graph that were read and checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_read: Option<u64>,
    /// Bytes written to spill files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spilled_bytes: Option<u64>,
}

pub(crate) struct Stopwatch(Instant);

impl Resources {
    /// The values of [`path`](Self::path).
    pub(crate) const MAPPED: &str = "mapped";
    pub(crate) const STREAMING: &str = "streaming";

    /// Returns the combined usage of this operation and `next`.
    pub(crate) fn combine_with(&self, next: &Self) -> Self {
        fn sum_options<T: std::ops::Add<Output = T>>(a: Option<T>, b: Option<T>) -> Option<T> {
            a.into_iter().chain(b).reduce(|a, b| a + b)
        }
        Self {
            seconds: self.seconds + next.seconds,
            serial_seconds: self.serial_seconds.max(next.serial_seconds),
            peak_memory_bytes: self.peak_memory_bytes.max(next.peak_memory_bytes),
            // If either graph was streamed, streaming dominates the time.
            path: if next.path == Some(Self::STREAMING) {
                next.path
            } else {
                self.path.or(next.path)
            },
            passes: sum_options(self.passes, next.passes),
            bytes_read: sum_options(self.bytes_read, next.bytes_read),
            ..self.clone()
        }
    }

    pub(crate) fn start_stopwatch() -> Stopwatch {
        Stopwatch(Instant::now())
    }
}

impl Stopwatch {
    pub fn measure_resources(&self, job: &Job) -> Resources {
        Resources {
            seconds: self.0.elapsed().as_secs_f64(),
            serial_seconds: job.get_clock().get_serial_time().as_secs_f64(),
            threads: job.threads(),
            memory_cap_bytes: job.memory(),
            peak_memory_bytes: read_peak_resident_bytes(),
            ..Resources::default()
        }
    }
}
