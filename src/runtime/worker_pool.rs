//! Workers whose state persists from one parallel loop to the next.

use std::sync::Mutex;

use super::job::Job;
use super::reservation::WorkerReservation;
use crate::error::Result;

/// One state for each worker. The loops run on the job's threads.
pub(crate) struct WorkerPool<'j, S> {
    states: Vec<S>,
    job: &'j Job,
    _memory: Option<WorkerReservation>,
}

impl<'j, S: Send> WorkerPool<'j, S> {
    /// Creates `worker_count` workers, whose memory the caller has reserved.
    pub fn new(worker_count: usize, mut create_state: impl FnMut() -> S, job: &'j Job) -> Self {
        Self { states: Vec::from_fn(worker_count, |_| create_state()), job, _memory: None }
    }

    /// Creates as many workers as can reserve `state_bytes` each. Returns a memory error that names
    /// `operation` if none can.
    pub fn reserve_workers(
        state_bytes: u64,
        operation: &str,
        create_state: impl FnMut() -> S,
        job: &'j Job,
    ) -> Result<Self> {
        let memory = job.reserve_workers(state_bytes, operation)?;
        let pool = Self::new(memory.get_worker_count(), create_state, job);
        Ok(Self { _memory: Some(memory), ..pool })
    }

    pub fn get_states_mut(&mut self) -> &mut [S] {
        &mut self.states
    }

    /// Returns the states, and releases the pool's reservation.
    pub fn into_states(self) -> Vec<S> {
        self.states
    }

    /// Calls `task` on every item, as [`Job::for_each_parallel`] does.
    pub fn for_each_item<I>(
        &mut self,
        items: impl Iterator<Item = I> + Send,
        task: impl Fn(&mut S, I) -> Result<()> + Sync,
    ) -> Result<()> {
        self.for_each_item_with_scratch(items, || (), |state, (), item| task(state, item))
    }

    /// Like [`Self::for_each_item`], with a scratch value per worker that lasts for this loop only.
    pub fn for_each_item_with_scratch<I, T: Send>(
        &mut self,
        items: impl Iterator<Item = I> + Send,
        create_scratch: impl Fn() -> T + Sync,
        task: impl Fn(&mut S, &mut T, I) -> Result<()> + Sync,
    ) -> Result<()> {
        let worker_count = self.states.len();
        let claim_state = share_states(&mut self.states);
        self.job
            .for_each_parallel(
                worker_count,
                items,
                || (claim_state(), create_scratch()),
                |(state, scratch), item| task(state, scratch, item),
            )
            .map(drop)
    }

    /// Calls `prepare` on every item in parallel, and `commit` in the items' order, as
    /// [`Job::for_each_ordered`] does.
    pub fn for_each_item_ordered<I>(
        &mut self,
        items: impl Iterator<Item = I> + Send,
        prepare: impl Fn(&mut S, I) -> Result<()> + Sync,
        mut commit: impl FnMut(&mut S) -> Result<()> + Send,
    ) -> Result<()> {
        self.job
            .for_each_ordered(
                self.states.len(),
                items,
                share_states(&mut self.states),
                |state, item| prepare(state, item),
                |state| commit(state),
            )
            .map(drop)
    }
}

/// Returns a function that returns each of `states` once, to any thread.
fn share_states<'s, S: Send>(states: &'s mut [S]) -> impl Fn() -> &'s mut S + Sync {
    let idle_states = Mutex::new(states.iter_mut());
    move || idle_states.lock().unwrap().next().expect("each worker has a state")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::runtime::memory::MIB;

    #[test]
    fn keeps_states_and_reservation_between_loops() {
        let limits = Limits { threads: Some(3), memory: Some(64 * MIB), ..Limits::default() };
        let job = Job::new(&limits).unwrap();
        let free_bytes = job.get_free_memory();
        let mut pool = WorkerPool::reserve_workers(20 * MIB, "a test", || 0, &job).unwrap();
        assert_eq!(pool.get_states_mut().len(), 2);
        for item_count in [100, 1, 0] {
            let add_item = |sum: &mut u32, item| {
                *sum += item;
                Ok(())
            };
            pool.for_each_item(1..=item_count, add_item).unwrap();
        }
        assert!(job.get_free_memory() <= free_bytes - 40 * MIB);
        assert_eq!(pool.into_states().iter().sum::<u32>(), 5051);
        assert_eq!(job.get_free_memory(), free_bytes);
    }
}
