//! A pool's counts.

use std::collections::BTreeMap;

use crate::scheduling::Priority;

/// Counts at one instant. Totals start when the pool is made.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PoolStats {
    /// Executors that take jobs, or will once their worker has started.
    pub executors: usize,
    /// Those of them whose worker has started.
    pub ready: usize,
    /// Removed executors that are finishing a job.
    pub draining: usize,
    /// Jobs that have not started, or wait for another attempt.
    pub waiting: usize,
    /// Jobs that are running.
    pub running: usize,
    /// Total jobs taken in.
    pub accepted: u64,
    /// Total jobs that gave a value.
    pub completed: u64,
    /// Total jobs that ended in an error.
    pub failed: u64,
    /// Total jobs cancelled or killed.
    pub cancelled: u64,
    /// Total failed attempts that were granted another.
    pub retries: u64,
    /// Total workers that died unasked.
    pub crashes: u64,
    /// Total starts after the job's deadline, for each class of `max_wait`.
    pub late: BTreeMap<Priority, u64>,
}
