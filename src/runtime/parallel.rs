//! Parallel loops on a job's threads. Items are claimed in order, and the error with the lowest
//! index is returned.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use rayon::prelude::*;

use super::Job;
use crate::error::{Error, Result};

const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// An error, and the index of the item that caused it.
struct WorkerFailure {
    index: usize,
    error: Error,
}

/// The index of the next item to commit in [`Job::for_each_ordered`], and the commit callback.
struct CommitState<C> {
    next_index: usize,
    commit: C,
}

impl Job {
    /// Waits for an uninterruptible `task`, such as another library's call, until the job is
    /// cancelled. After cancellation `task` continues in the background, and its result is dropped.
    pub(crate) fn run_until_cancelled<T: Send + 'static>(
        &self,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (running, ended) = channel::<()>();
        let worker = std::thread::Builder::new()
            .spawn(move || {
                let _running = running;
                task()
            })
            .map_err(|source| Error::Io { action: "start a thread".into(), source })?;
        while ended.recv_timeout(CANCEL_POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            self.check_cancelled()?;
        }
        Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// Calls `task` on every item from up to `worker_count` threads, and returns each thread's
    /// state.
    pub(crate) fn for_each_parallel<I, S: Send>(
        &self,
        worker_count: usize,
        items: impl Iterator<Item = I> + Send,
        new_state: impl Fn() -> S + Sync,
        task: impl Fn(&mut S, I) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let worker_count = worker_count.min(items.size_hint().1.unwrap_or(usize::MAX));
        let items = Mutex::new(items.enumerate().fuse());
        let states = Mutex::new(Vec::with_capacity(worker_count));
        self.run_workers(worker_count, &|failed| {
            let mut state = new_state();
            while !failed.load(Relaxed) {
                let Some((index, item)) = self.claim_next_item(&items) else { break };
                if let Err(error) = self.check_cancelled().and_then(|()| task(&mut state, item)) {
                    failed.store(true, Relaxed);
                    return Err(WorkerFailure { index, error });
                }
            }
            states.lock().unwrap().push(state);
            Ok(())
        })?;
        Ok(states.into_inner().unwrap())
    }

    /// Runs `worker_count` instances of `worker` concurrently, passing each a shared failure flag.
    ///
    /// It is not generic, so that rayon's machinery is compiled once and not for every caller.
    fn run_workers(
        &self,
        worker_count: usize,
        worker: &(dyn Fn(&AtomicBool) -> Result<(), WorkerFailure> + Sync),
    ) -> Result<()> {
        let failed = AtomicBool::new(false);
        let run = |_| worker(&failed).err();
        let failures: Vec<WorkerFailure> = if worker_count <= 1 {
            (0..worker_count).filter_map(run).collect()
        } else {
            let run_all =
                || (0..worker_count).into_par_iter().with_max_len(1).filter_map(run).collect();
            self.get_clock().time_parallel_stage(|| self.run_in_pool(run_all))
        };
        let earliest = failures.into_iter().min_by_key(|failure| failure.index);
        earliest.map_or(Ok(()), |failure| Err(failure.error))
    }

    /// Returns the next item. Producing it may be expensive, such as reading a block from a pipe.
    fn claim_next_item<I>(&self, items: &Mutex<impl Iterator<Item = I>>) -> Option<I> {
        let mut items = items.lock().unwrap();
        self.get_clock().time_locked_section(|| items.next())
    }

    /// Calls `count_item` on each item with a per-thread table of `len` counts, and returns the sum
    /// of the tables.
    pub(crate) fn count_into_table<I>(
        &self,
        worker_count: usize,
        items: impl Iterator<Item = I> + Send,
        len: usize,
        count_item: impl Fn(&mut [u64], I) -> Result<()> + Sync,
    ) -> Result<Vec<u64>> {
        let mut tables = self.for_each_parallel(
            worker_count,
            items,
            || vec![0; len],
            |table, item| count_item(table, item),
        )?;
        let mut total = tables.pop().unwrap_or_else(|| vec![0; len]);
        for table in tables {
            total.iter_mut().zip(table).for_each(|(total, count)| *total += count);
        }
        Ok(total)
    }

    /// Calls `prepare` on the items in parallel, and `commit` on the resulting thread state in item
    /// order. Returns the thread states.
    pub(crate) fn for_each_ordered<I, S: Send>(
        &self,
        worker_count: usize,
        items: impl Iterator<Item = I> + Send,
        new_state: impl Fn() -> S + Sync,
        prepare: impl Fn(&mut S, I) -> Result<()> + Sync,
        commit: impl FnMut(&mut S) -> Result<()> + Send,
    ) -> Result<Vec<S>> {
        let commit_state = Mutex::new(CommitState { next_index: 0, commit });
        let changed = Condvar::new();
        let failed = AtomicBool::new(false);
        // Every claimed item must advance `next_index`, even on failure, or subsequent items would
        // deadlock.
        let commit_in_order = |state: &mut S, index: usize, prepared: Result<()>| {
            let mut commit_state = changed
                .wait_while(commit_state.lock().unwrap(), |commit_state| {
                    commit_state.next_index < index
                })
                .unwrap();
            let commit = |()| self.get_clock().time_locked_section(|| (commit_state.commit)(state));
            let result = if failed.load(Relaxed) { Ok(()) } else { prepared.and_then(commit) };
            failed.fetch_or(result.is_err(), Relaxed);
            commit_state.next_index += 1;
            changed.notify_all();
            result
        };
        let worker_count = worker_count.min(items.size_hint().1.unwrap_or(usize::MAX));
        let items = Mutex::new(items.enumerate().fuse());
        self.for_each_parallel(worker_count, 0..worker_count, new_state, |state, _| {
            while !failed.load(Relaxed) {
                let Some((index, item)) = self.claim_next_item(&items) else { break };
                let prepared = self.check_cancelled().and_then(|()| prepare(state, item));
                commit_in_order(state, index, prepared)?;
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use std::assert_matches;

    fn create_job() -> Job {
        Job::new(&Limits { threads: Some(5), ..Limits::default() }).unwrap()
    }

    fn fail_from_index(first: usize, item: usize) -> Result<()> {
        if item < first { Ok(()) } else { Err(Error::new_unsupported(item.to_string())) }
    }

    #[test]
    fn reports_error_with_lowest_index() {
        let error = create_job().for_each_parallel(
            5,
            0..1000,
            || (),
            |(), item| fail_from_index(300, item),
        );
        assert_eq!(error.unwrap_err().to_string(), "300");
    }

    #[test]
    fn commits_in_order_until_first_error() {
        let mut committed = Vec::new();
        let prepare = |state: &mut usize, item| fail_from_index(700, item).map(|()| *state = item);
        let result = create_job().for_each_ordered(5, 0..1000, usize::default, prepare, |state| {
            committed.push(*state);
            Ok(())
        });
        assert_eq!(result.unwrap_err().to_string(), "700");
        assert_eq!(committed, (0..700).collect::<Vec<_>>());
    }

    #[test]
    fn cancels_without_waiting_for_uninterruptible_task() {
        let job = create_job();
        assert_eq!(job.run_until_cancelled(|| 7).unwrap(), 7);
        let (_release, released) = channel::<()>();
        let job_clone = job.clone();
        let result = job.run_until_cancelled(move || {
            job_clone.cancel();
            released.recv()
        });
        assert_matches!(result, Err(Error::Cancelled));
    }

    #[test]
    fn skips_items_after_cancellation() {
        let job = create_job();
        job.cancel();
        assert_matches!(
            job.for_each_parallel(2, 0..9, || (), |(), _| Ok(())),
            Err(Error::Cancelled)
        );
    }
}
