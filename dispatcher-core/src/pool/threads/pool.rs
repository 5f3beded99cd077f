//! The thread pool's public face.

use std::fmt;

use super::backend::{BoxError, Initializer, Threads};
use super::job::JobHandle;
use crate::error::Result;
use crate::pool::{JobOptions, Pool, PoolOptions, PoolStats, Shutdown, default_executor_count};
use crate::scheduling::{ExecutorId, MaxWait};

/// How to make a [`ThreadPool`].
#[derive(Clone, Default)]
pub struct ThreadOptions {
    /// How many executors to start with. With 0, jobs wait until one is added.
    /// Default: one for each CPU that the process may use.
    pub workers: Option<usize>,
    /// The longest wait promised to each priority. Default: none, which is strict priority.
    pub max_wait: Option<MaxWait>,
    /// How many jobs to accept beyond one for each executor. Default: no limit.
    pub max_backlog: Option<usize>,
    /// Runs on each executor's thread first. One that fails three times in a row is removed.
    pub initializer: Option<Initializer>,
}

/// Runs closures on threads, most urgent first. Dropping it waits for the jobs that it accepted.
///
/// ```
/// let pool = dispatcher_core::ThreadPool::new(2)?;
/// let sum = pool.submit(|| (1..=100).sum::<u32>())?;
/// assert_eq!(sum.result().unwrap(), 5050);
/// # Ok::<(), dispatcher_core::Error>(())
/// ```
pub struct ThreadPool {
    pool: Pool<Threads>,
    initializer: Option<Initializer>,
}

impl ThreadPool {
    /// A pool of `workers` executors, named "worker-0" and so on.
    pub fn new(workers: usize) -> Result<Self> {
        Self::with_options(ThreadOptions {
            workers: Some(workers),
            ..ThreadOptions::default()
        })
    }

    /// A pool with promises, a limit or an initializer.
    pub fn with_options(options: ThreadOptions) -> Result<Self> {
        let rules = PoolOptions {
            max_wait: options.max_wait,
            max_backlog: options.max_backlog,
            max_jobs_per_worker: None,
        };
        let pool = Self {
            pool: Pool::new(Threads::default(), None, rules)?,
            initializer: options.initializer,
        };
        for _ in 0..options.workers.unwrap_or_else(default_executor_count) {
            pool.add_executor(None, 1.0)?;
        }
        Ok(pool)
    }

    /// Runs `job` once, at the default priority.
    pub fn submit<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<JobHandle<T>> {
        let mut job = Some(job);
        let once = move || Ok(job.take().expect("a job without retries runs once")());
        JobHandle::submit(&self.pool, &JobOptions::default(), once)
    }

    /// Runs `job` with a priority, and up to `options.retries` more times if it fails or panics.
    pub fn submit_with<T: Send + 'static>(
        &self,
        options: &JobOptions,
        job: impl FnMut() -> Result<T, BoxError> + Send + 'static,
    ) -> Result<JobHandle<T>> {
        JobHandle::submit(&self.pool, options, job)
    }

    /// Adds an executor, and returns its ID, which is made up if none is given. Of the free
    /// executors, the one with the highest `speed` takes a job.
    pub fn add_executor(&self, id: Option<&str>, speed: f64) -> Result<ExecutorId> {
        self.pool.add_executor(id, speed, self.initializer.clone())
    }

    /// Removes an executor. Its running job finishes, and it starts no other.
    pub fn remove_executor(&self, id: &str) -> Result<()> {
        self.pool.remove_executor(id)
    }

    /// Each executor, in the order added, with the ID of the job that it is running, if any.
    pub fn get_state(&self) -> Vec<(ExecutorId, Option<u64>)> {
        self.pool.get_state()
    }

    /// Counts of executors and of jobs by state, and of late starts by class.
    pub fn stats(&self) -> PoolStats {
        self.pool.stats()
    }

    /// Takes no more jobs, and returns at once. Waiting jobs still run, unless `cancel_waiting`.
    pub fn shutdown(&self, cancel_waiting: bool) {
        self.pool.shutdown(match cancel_waiting {
            true => Shutdown::CancelWaiting,
            false => Shutdown::Drain,
        });
    }

    /// Shuts down, and waits until every job has ended and every thread is gone. One of the pool's
    /// own jobs cannot wait for that, nor can a cancelled one as it is dropped: there it only shuts
    /// down.
    pub fn join(&self) {
        self.shutdown(false);
        if !self.pool.is_on_errand() && !self.pool.backend().include_current() {
            self.pool.stopped().wait(None);
            self.pool.backend().join();
        }
    }

    /// The pool underneath, which takes any [`Work`](crate::pool::Work).
    pub fn as_pool(&self) -> &Pool<Threads> {
        &self.pool
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.join();
    }
}

impl fmt::Debug for ThreadPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ThreadPool").field(&self.stats()).finish()
    }
}
