//! A closure as a job, and the typed handle to its value.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::backend::{BoxError, JobError, Threads, Work};
use crate::error::Result;
use crate::pool::{JobOptions, JobRef, Pool, Signal};
use crate::sync::{Mutex, lock};

struct Slot<T> {
    /// The error is boxed, since most slots never hold one.
    outcome: Mutex<Option<Result<T, Box<JobError>>>>,
    done: Signal,
}

struct Closure<F, T> {
    body: F,
    value: Option<T>,
    slot: Arc<Slot<T>>,
}

impl<F, T> Work for Closure<F, T>
where
    F: FnMut() -> Result<T, BoxError> + Send + 'static,
    T: Send + 'static,
{
    fn run(&mut self, _attempt: u32) -> Result<(), BoxError> {
        self.value = Some((self.body)()?);
        Ok(())
    }

    fn settle(self: Box<Self>, outcome: Result<(), JobError>) {
        let Self { value, slot, .. } = *self;
        let outcome = outcome.map(|()| value.expect("a run left its value"));
        *lock(&slot.outcome) = Some(outcome.map_err(Box::new));
        slot.done.raise();
    }
}

/// The way to a job's value. Dropping it leaves the job to run.
pub struct JobHandle<T> {
    pool: Pool<Threads>,
    job: JobRef,
    slot: Arc<Slot<T>>,
}

impl<T: Send + 'static> JobHandle<T> {
    pub(super) fn submit(
        pool: &Pool<Threads>,
        options: &JobOptions,
        body: impl FnMut() -> Result<T, BoxError> + Send + 'static,
    ) -> Result<Self> {
        let slot = Arc::new(Slot {
            outcome: Mutex::new(None),
            done: Signal::default(),
        });
        let work = Closure {
            body,
            value: None,
            slot: slot.clone(),
        };
        let job = pool.submit(Box::new(work), options)?;
        let pool = pool.clone();
        Ok(Self { pool, job, slot })
    }
}

impl<T> JobHandle<T> {
    /// The job's number, as [`ThreadPool::get_state`](crate::ThreadPool::get_state) shows it.
    pub fn job_id(&self) -> u64 {
        self.job.id()
    }

    /// Waits for the job to end, and returns its value.
    pub fn result(self) -> Result<T, JobError> {
        self.wait(None);
        let outcome = lock(&self.slot.outcome).take();
        (outcome.expect("the outcome is stored before the signal")).map_err(|failure| *failure)
    }

    /// Waits up to `timeout` for the job to end; `None` waits for ever. Returns whether it has.
    pub fn wait(&self, timeout: Option<Duration>) -> bool {
        self.slot.done.wait(timeout)
    }

    /// Whether the job has ended.
    pub fn is_done(&self) -> bool {
        self.slot.done.is_raised()
    }

    /// Whether the job is running now.
    pub fn is_running(&self) -> bool {
        self.pool.is_running(self.job)
    }

    /// Cancels the job unless it has started, and returns whether this call did.
    pub fn cancel(&self) -> bool {
        self.pool.cancel(self.job)
    }
}

impl<T> fmt::Debug for JobHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobHandle")
            .field("job_id", &self.job_id())
            .field("is_done", &self.is_done())
            .finish()
    }
}
