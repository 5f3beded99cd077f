//! The settings of pools and their jobs.

use std::num::{NonZeroU64, NonZeroUsize};
use std::time::Duration;

use crate::scheduling::{MaxWait, Priority};

/// How to make a pool.
#[derive(Debug, Clone, Default)]
pub struct PoolOptions {
    /// The longest wait promised to each priority. Default: none, which is strict priority.
    pub max_wait: Option<MaxWait>,
    /// How many jobs to accept beyond one for each executor. Default: no limit.
    pub max_backlog: Option<usize>,
    /// A worker is replaced after this many jobs. Default: never.
    pub max_jobs_per_worker: Option<NonZeroU64>,
}

/// How to run one job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct JobOptions {
    /// Its class. Default: 0, or with `max_wait` the least important class.
    pub priority: Option<Priority>,
    /// How long an attempt may run before its worker is killed. Thread pools refuse it.
    /// Default: for ever.
    pub timeout: Option<Duration>,
    /// How many more times it may run after a failure. Default: 0.
    pub retries: u32,
}

/// The CPUs that this process may use, within its affinity mask and its container's quota.
pub fn default_executor_count() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}
