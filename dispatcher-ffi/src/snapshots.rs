//! Answers that C reads as plain structs. The library allocates them, so they too can grow.

use std::collections::BTreeMap;
use std::ffi::c_char;

use dispatcher_core::{ExecutorId, JobId, Priority, Stats};

use crate::pointers::{export, free_exported};
use crate::values::c_string;

/// A list of jobs.
#[repr(C)]
pub struct jd_job_list {
    /// Their IDs.
    pub job_ids: *const i64,
    /// How many there are.
    pub count: usize,
}

impl jd_job_list {
    pub(crate) fn export(jobs: Vec<JobId>) -> *mut Self {
        export(
            Self {
                job_ids: jobs.as_ptr(),
                count: jobs.len(),
            },
            jobs,
        )
    }
}

/// Frees the list and what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_job_list_free(list: *mut jd_job_list) {
    // SAFETY: the header's rules.
    unsafe { free_exported(list) }
}

/// A list of executors.
#[repr(C)]
pub struct jd_id_list {
    /// Their IDs.
    pub ids: *const *const c_char,
    /// How many there are.
    pub count: usize,
}

impl jd_id_list {
    pub(crate) fn export(ids: &[ExecutorId]) -> *mut Self {
        let strings: Vec<_> = ids.iter().map(|id| c_string(id)).collect();
        let ids: Vec<_> = strings.iter().map(|id| id.as_ptr()).collect();
        export(
            Self {
                ids: ids.as_ptr(),
                count: ids.len(),
            },
            (ids, strings),
        )
    }
}

/// Frees the list and what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_id_list_free(list: *mut jd_id_list) {
    // SAFETY: the header's rules.
    unsafe { free_exported(list) }
}

/// One executor's pending jobs.
#[repr(C)]
pub struct jd_queue {
    /// The executor.
    pub executor_id: *const c_char,
    /// Its jobs, next first.
    pub job_ids: *const i64,
    /// How many jobs there are.
    pub count: usize,
}

/// Every executor's pending jobs at one instant.
#[repr(C)]
pub struct jd_state {
    /// One for each executor, in the order added.
    pub queues: *const jd_queue,
    /// How many executors there are.
    pub count: usize,
}

impl jd_state {
    pub(crate) fn export(state: Vec<(ExecutorId, Vec<JobId>)>) -> *mut Self {
        let owned: Vec<_> = state
            .into_iter()
            .map(|(id, jobs)| (c_string(&id), jobs))
            .collect();
        let queues: Vec<_> = owned
            .iter()
            .map(|(id, jobs)| jd_queue {
                executor_id: id.as_ptr(),
                job_ids: jobs.as_ptr(),
                count: jobs.len(),
            })
            .collect();
        export(
            Self {
                queues: queues.as_ptr(),
                count: queues.len(),
            },
            (queues, owned),
        )
    }
}

/// Frees the state and what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_state_free(state: *mut jd_state) {
    // SAFETY: the header's rules.
    unsafe { free_exported(state) }
}

/// How many jobs of one class started after their deadline.
#[repr(C)]
pub struct jd_late {
    /// The class.
    pub priority: i32,
    /// Its late starts.
    pub count: u64,
}

impl jd_late {
    pub(crate) fn list(late: &BTreeMap<Priority, u64>) -> Vec<Self> {
        late.iter()
            .map(|(&priority, &count)| Self { priority, count })
            .collect()
    }
}

/// Counts at one instant. Totals start when the dispatcher is made.
#[repr(C)]
pub struct jd_stats {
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
    /// Total jobs handed over for good, or whose lease was completed.
    pub completed: u64,
    /// Total jobs cancelled.
    pub cancelled: u64,
    /// Total attempts that failed, crashes included.
    pub failures: u64,
    /// Total late starts for each class of max_wait, most important first.
    pub late: *const jd_late,
    /// How many classes there are.
    pub late_count: usize,
}

impl jd_stats {
    pub(crate) fn export(stats: &Stats) -> *mut Self {
        let late = jd_late::list(&stats.late);
        let view = Self {
            executors: stats.executors,
            draining: stats.draining,
            pending: stats.pending,
            backlog: stats.backlog,
            running: stats.running,
            dead: stats.dead,
            accepted: stats.accepted,
            completed: stats.completed,
            cancelled: stats.cancelled,
            failures: stats.failures,
            late: late.as_ptr(),
            late_count: late.len(),
        };
        export(view, late)
    }
}

/// Frees the counts and what they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_stats_free(stats: *mut jd_stats) {
    // SAFETY: the header's rules.
    unsafe { free_exported(stats) }
}
