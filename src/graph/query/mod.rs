//! Batched processing of millions of small node queries, one partition of the file at a time.
//!
//! Queries are queued by partition, and handling one may enqueue more. So only one partition of a
//! map is resident at once, and an unmapped graph is read in file order.

mod engine;
mod handler;
mod lookups;
mod mapped_lists;
mod queue;
mod scheduler;

pub(crate) use engine::QueryEngine;
pub(crate) use handler::{QueryHandler, QueryWorker};
pub(crate) use lookups::ArcPosition;
pub(crate) use queue::{PagePool, QueryQueue};
