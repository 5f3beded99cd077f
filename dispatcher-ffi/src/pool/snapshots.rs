//! A pool's answers that C reads as plain structs.

use std::ffi::c_char;

use dispatcher_core::{ExecutorId, PoolStats};

use crate::pointers::{export, free_exported};
use crate::snapshots::jd_late;
use crate::values::Strings;

/// One of a pool's executors.
#[repr(C)]
pub struct jd_pool_executor {
    /// Its ID.
    pub id: *const c_char,
    /// Whether it is running a job.
    pub is_running: bool,
    /// That job's number.
    pub job_id: u64,
}

/// A pool's executors at one instant.
#[repr(C)]
pub struct jd_pool_state {
    /// In the order added.
    pub executors: *const jd_pool_executor,
    /// How many there are.
    pub count: usize,
}

impl jd_pool_state {
    pub(crate) fn export(state: &[(ExecutorId, Option<u64>)]) -> *mut Self {
        let mut strings = Strings::default();
        let describe = |(id, job): &(ExecutorId, Option<u64>)| jd_pool_executor {
            id: strings.keep(id),
            is_running: job.is_some(),
            job_id: job.unwrap_or(0),
        };
        let all: Vec<_> = state.iter().map(describe).collect();
        let (executors, count) = (all.as_ptr(), all.len());
        export(Self { executors, count }, (all, strings))
    }
}

/// Frees the state and what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_pool_state_free(state: *mut jd_pool_state) {
    // SAFETY: the header's rules.
    unsafe { free_exported(state) }
}

/// A pool's counts at one instant. Totals start when it is made.
#[repr(C)]
pub struct jd_pool_counts {
    /// Executors that take jobs, or will once their thread has started.
    pub executors: usize,
    /// Those of them that have started.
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
    /// Total jobs cancelled.
    pub cancelled: u64,
    /// Total failed attempts that were granted another.
    pub retries: u64,
    /// Total late starts for each class of max_wait, most important first.
    pub late: *const jd_late,
    /// How many classes there are.
    pub late_count: usize,
}

impl jd_pool_counts {
    pub(crate) fn export(stats: &PoolStats) -> *mut Self {
        let late = jd_late::list(&stats.late);
        let view = Self {
            executors: stats.executors,
            ready: stats.ready,
            draining: stats.draining,
            waiting: stats.waiting,
            running: stats.running,
            accepted: stats.accepted,
            completed: stats.completed,
            failed: stats.failed,
            cancelled: stats.cancelled,
            retries: stats.retries,
            late: late.as_ptr(),
            late_count: late.len(),
        };
        export(view, late)
    }
}

/// Frees the counts and what they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_pool_counts_free(counts: *mut jd_pool_counts) {
    // SAFETY: the header's rules.
    unsafe { free_exported(counts) }
}
