//! Describing a job.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::host::{Closures, Codec};
use crate::ResultJournal;
use crate::pool::{BoxError, JobOptions};
use crate::sync::Mutex;
use crate::workflow::driver::{Resume, Submission};
use crate::workflow::{Plan, Unit};

/// What a value that owns memory is taken to weigh, unless [`Job::weigh`] says.
const ASSUMED_WEIGHT: usize = 64 << 10;

pub(super) type Worker<I, V> = Arc<dyn Fn(&Context<I, V>, &I) -> Result<V, BoxError> + Send + Sync>;

/// A unit's input, and its own worker if it has one.
pub struct Call<I: Send + 'static, V: Send + Sync + 'static> {
    pub(super) input: I,
    pub(super) worker: Option<Worker<I, V>>,
}

/// One call of a worker.
pub type WorkUnit<I, V> = Unit<Call<I, V>>;

/// A unit, or a composite of units and composites.
pub type Work<I, V> = Plan<Call<I, V>>;

impl<I: Send + 'static, V: Send + Sync + 'static> WorkUnit<I, V> {
    /// A call of the job's worker with `input`.
    pub fn new(input: I) -> Self {
        let worker = None;
        Self {
            payload: Call { input, worker },
            name: None,
            dependencies: Vec::new(),
        }
    }

    /// Has it call `worker` in place of the job's.
    pub fn worker(
        mut self,
        worker: impl Fn(&Context<I, V>, &I) -> Result<V, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.payload.worker = Some(Arc::new(worker));
        self
    }
}

/// A graph of work units, for [`ThreadPool::submit_job`](crate::ThreadPool::submit_job).
pub struct Job<I: Send + 'static, V: Send + Sync + 'static> {
    pub(super) host: Closures<I, V>,
    pub(super) submission: Submission<Call<I, V>>,
}

impl<I: Send + 'static, V: Send + Sync + 'static> Job<I, V> {
    /// A job with no work yet. `worker` serves every unit that has none of its own, in any role.
    pub fn new(
        worker: impl Fn(&Context<I, V>, &I) -> Result<V, BoxError> + Send + Sync + 'static,
    ) -> Self {
        Self {
            host: Closures {
                worker: Arc::new(worker),
                weigh: |_| match std::mem::needs_drop::<V>() {
                    true => ASSUMED_WEIGHT,
                    false => size_of::<V>(),
                },
                codec: None,
                outcome: Mutex::new(None),
            },
            submission: Submission {
                work: None,
                controller: None,
                timeout: None,
                options: JobOptions::default(),
                resume: None,
            },
        }
    }

    /// The work that it starts with. Without a controller, the job's value is this work's.
    pub fn work(mut self, work: impl Into<Work<I, V>>) -> Self {
        self.submission.work = Some(work.into());
        self
    }

    /// The unit that receives every result, on a thread of its own. The job ends when it does.
    pub fn controller(mut self, controller: WorkUnit<I, V>) -> Self {
        self.submission.controller = Some(controller);
        self
    }

    /// How long the job may take, from its submission. Default: for ever.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.submission.timeout = Some(timeout);
        self
    }

    /// The priority and retries of each unit. The controller is never retried.
    pub fn options(mut self, options: JobOptions) -> Self {
        self.submission.options = options;
        self
    }

    /// About how many bytes a value keeps alive, which sets how many may wait for the controller.
    /// Default: its size, or 64 KiB if it owns anything.
    pub fn weigh(mut self, weigh: fn(&V) -> usize) -> Self {
        self.host.weigh = weigh;
        self
    }

    /// Stores the results of units that have an ID under `key`, and skips those that are there.
    pub fn resume(mut self, journal: Arc<ResultJournal>, key: impl Into<Vec<u8>>) -> Self
    where
        I: Serialize + DeserializeOwned,
        V: Serialize + DeserializeOwned,
    {
        let (key, name) = (key.into(), Vec::new());
        self.submission.resume = Some(Resume { journal, key, name });
        self.host.codec = Some((Codec::new(), Codec::new()));
        self
    }
}
