//! Runtime services for jobs: threads, a memory cap, spill files and random seeds.

pub(crate) mod allocator;
mod job;
pub(crate) mod limits;
pub(crate) mod memory;
mod memory_account;
mod memory_plan;
mod parallel;
mod reservation;
mod resources;
pub(crate) mod seeds;
mod serial;
mod spill_file;
mod system_memory;
mod worker_pool;

pub use job::{Job, Limits, Progress};
pub use memory::parse_size;
pub(crate) use memory_account::Reservation;
pub(crate) use memory_plan::MemoryPlan;
pub(crate) use reservation::WorkerReservation;
pub use resources::Resources;
pub use seeds::DEFAULT_SEED;
pub(crate) use spill_file::SpillFile;
pub(crate) use worker_pool::WorkerPool;
