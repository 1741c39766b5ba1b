//! A job's threads, memory cap, temporary directory, progress and cancellation flag.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::limits::address_space::{self, AddressSpaceLimit};
use super::limits::cgroup;
use super::limits::scheduler::SchedulerLimits;
use super::memory::MIB;
use super::memory_account::{MemoryAccount, PROCESS_BYTES};
use super::serial::SerialClock;
use super::{allocator, system_memory};
use crate::NonExhaustive;
use crate::error::{Error, Result, check_argument};
use crate::filesystem::OutputOptions;
use crate::filesystem::temp_dir::find_disk_temp_dir;
use crate::message::{Setting, message};
use crate::util::simd::CpuFeatures;

const MAX_THREADS: usize = 4096;
/// Even an idle thread has a resident stack and heap, so each needs this much of the cap.
const CAP_PER_THREAD: u64 = 16 * MIB;

/// The resource limits of a [`Job`]. `None` derives a limit from the machine and the scheduler.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// The number of worker threads. By default, the scheduler's allocation or the available cores.
    pub threads: Option<usize>,
    /// Cap on the peak resident set in bytes, mapped pages included. By default the least of
    /// Slurm's grant, what the cgroups leave and the available memory. `ulimit -v` or `ulimit -d`
    /// lowers it. Giving one also tells glibc's allocator to hand back freed memory promptly, for
    /// the rest of the process.
    pub memory: Option<u64>,
    /// Directory for spill files. By default `TMPDIR`, or `/var/tmp` if `TMPDIR` is memory-backed.
    pub temp_dir: Option<PathBuf>,
    /// Use no optional processor instructions. Results are the same either way.
    pub portable: bool,
    #[doc(hidden)]
    pub non_exhaustive: NonExhaustive,
}

/// The progress of a job's current stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The name of the stage; empty before the first stage.
    pub stage: &'static str,
    /// Units of work finished.
    pub done: u64,
    /// The total number of units, or 0 if unknown.
    pub total: u64,
}

/// The context of every long operation. Another thread may monitor or cancel it, and a clone refers
/// to the same job.
#[derive(Clone, Debug)]
pub struct Job {
    shared: Arc<JobState>,
    cpu_features: CpuFeatures,
    output_options: OutputOptions,
}

#[derive(Clone, Copy, Debug, Default)]
struct ProgressStage {
    name: &'static str,
    total: u64,
}

#[derive(Debug)]
struct JobState {
    pool: rayon::ThreadPool,
    memory_account: Arc<MemoryAccount>,
    temp_dir: PathBuf,
    stage: Mutex<ProgressStage>,
    completed_units: AtomicU64,
    cancelled: AtomicBool,
    clock: SerialClock,
}

impl Job {
    /// Starts the threads for a job within `limits`.
    pub fn new(limits: &Limits) -> Result<Self> {
        let cpu_features =
            if limits.portable { CpuFeatures::PORTABLE } else { CpuFeatures::detect_features() };
        Self::with_cpu_features(limits, cpu_features)
    }

    /// Like [`Self::new`], but `cpu_features` replaces [`Limits::portable`].
    pub(crate) fn with_cpu_features(limits: &Limits, cpu_features: CpuFeatures) -> Result<Self> {
        address_space::share_heaps_if_limited();
        let scheduler_limits = SchedulerLimits::from_current_process();
        let cap = limits.memory.unwrap_or_else(|| get_default_memory_cap(&scheduler_limits));
        let memory_account = MemoryAccount::new(cap, AddressSpaceLimit::from_current_process());
        let thread_count =
            limits.threads.unwrap_or_else(|| get_default_thread_count(&scheduler_limits));
        check_argument(
            (1..=MAX_THREADS).contains(&thread_count),
            message![
                Setting::THREADS,
                format!(" must be from 1 to {MAX_THREADS}, but is {thread_count}")
            ],
        )?;
        if limits.memory.is_some() {
            allocator::release_freed_memory_promptly();
        }
        let thread_count =
            thread_count.min((memory_account.get_cap() / CAP_PER_THREAD).max(2) as usize);
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().map_err(|error| {
                Error::new_unsupported(format!("cannot start {thread_count} threads: {error}"))
            })?;
        let temp_dir = limits.temp_dir.clone().unwrap_or_else(find_disk_temp_dir);
        let shared = JobState {
            pool,
            memory_account,
            temp_dir,
            stage: Mutex::default(),
            completed_units: 0.into(),
            cancelled: false.into(),
            clock: SerialClock::start_now(),
        };
        Ok(Self {
            shared: Arc::new(shared),
            cpu_features,
            output_options: OutputOptions::default(),
        })
    }

    /// The same job, whose outputs are written as `output_options` specify.
    pub fn with_output_options(&self, output_options: OutputOptions) -> Self {
        Self { output_options, ..self.clone() }
    }

    pub(crate) fn get_output_options(&self) -> OutputOptions {
        self.output_options
    }

    /// Reserves the memory that is already resident, as when Python starts a program, and returns
    /// the job.
    pub(crate) fn with_resident_memory_reserved(&self) -> Self {
        /// The system's libraries, which both the interpreter and [`PROCESS_BYTES`] count.
        const SHARED_LIBRARY_BYTES: u64 = 2 * MIB;
        const ROUNDING_BYTES: u64 = 8 * MIB;
        let interpreter_bytes =
            system_memory::read_peak_resident_bytes().filter(|&bytes| bytes > PROCESS_BYTES);
        // The peak varies between runs. Rounding up keeps the cap suggested by a memory error
        // sufficient.
        let round_reservation =
            |bytes: u64| bytes.next_multiple_of(ROUNDING_BYTES) - SHARED_LIBRARY_BYTES;
        self.get_memory_account()
            .reserve_permanently(interpreter_bytes.map_or_default(round_reservation));
        self.clone()
    }

    /// Runs rayon's parallel iterators on this job's threads.
    pub(crate) fn run_in_pool<T: Send>(&self, task: impl FnOnce() -> T + Send) -> T {
        self.shared.pool.install(task)
    }

    /// The number of worker threads.
    pub fn threads(&self) -> usize {
        self.shared.pool.current_num_threads()
    }

    /// The cap on the peak resident set, in bytes.
    pub fn memory(&self) -> u64 {
        self.shared.memory_account.get_cap()
    }

    pub(super) fn get_clock(&self) -> &SerialClock {
        &self.shared.clock
    }

    pub(super) fn get_memory_account(&self) -> &Arc<MemoryAccount> {
        &self.shared.memory_account
    }

    /// Returns the progress of the current stage.
    pub fn progress(&self) -> Progress {
        let ProgressStage { name: stage, total } = *self.shared.stage.lock().unwrap();
        Progress { stage, done: self.shared.completed_units.load(Relaxed), total }
    }

    /// Makes running and future operations return [`Error::Cancelled`] promptly.
    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.shared.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn start_stage(&self, stage: &'static str, total: u64) {
        allocator::trim_heap();
        *self.shared.stage.lock().unwrap() = ProgressStage { name: stage, total };
        self.shared.completed_units.store(0, Relaxed);
    }

    pub(crate) fn advance_progress(&self, units: u64) {
        self.shared.completed_units.fetch_add(units, Relaxed);
    }

    pub(crate) fn get_cpu_features(&self) -> CpuFeatures {
        self.cpu_features
    }

    pub(crate) fn get_temp_dir(&self) -> &Path {
        &self.shared.temp_dir
    }

    /// Creates an anonymous file, which the system removes however the process exits.
    pub(crate) fn create_temp_file(&self) -> Result<std::fs::File> {
        tempfile::tempfile_in(&self.shared.temp_dir)
            .map_err(|error| self.create_temp_file_error(error))
    }

    pub(crate) fn create_temp_file_error(&self, source: std::io::Error) -> Error {
        let directory = self.shared.temp_dir.display();
        let action =
            message![format!("use the temporary directory {directory} ("), Setting::TEMP_DIR, ")"];
        Error::Io { action, source }
    }
}

fn get_default_thread_count(scheduler_limits: &SchedulerLimits) -> usize {
    let core_count = std::thread::available_parallelism().map_or(1, usize::from);
    scheduler_limits
        .core_count
        .map_or(core_count, |scheduler_cores| core_count.min(scheduler_cores as usize))
}

fn get_default_memory_cap(scheduler_limits: &SchedulerLimits) -> u64 {
    let limits = [
        scheduler_limits.memory_bytes,
        cgroup::read_free_memory(),
        system_memory::read_available_memory(),
    ];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}
