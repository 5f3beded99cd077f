//! A dispatcher's counts.

use std::collections::BTreeMap;

use crate::scheduling::Priority;

/// Counts at one instant. Totals start when the dispatcher is made.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stats {
    /// Executors that take jobs.
    pub executors: usize,
    /// Removed executors that still hold leases.
    pub draining: usize,
    /// Jobs in executors' queues.
    pub pending: usize,
    /// Jobs that no executor has room for.
    pub backlog: usize,
    /// Live leases.
    pub running: usize,
    /// Jobs that used up their attempts, and have not been cleared.
    pub dead: usize,
    /// Total jobs taken in.
    pub accepted: u64,
    /// Total jobs handed over by `execute_next_job`, or whose lease was completed.
    pub completed: u64,
    /// Total jobs cancelled.
    pub cancelled: u64,
    /// Total attempts that failed, crashes included.
    pub failures: u64,
    /// Total starts after the job's deadline, for each class of `max_wait`.
    pub late: BTreeMap<Priority, u64>,
}
