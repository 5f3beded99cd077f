//! The option structs of a pool and its jobs.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::Arc;

use dispatcher_core::pool::Initializer;
use dispatcher_core::{JobOptions, Result, ThreadOptions};

use super::outcome::{collect, jd_outcome};
use crate::options::{jd_promise, max_wait_from_c};
use crate::pointers::{Growable, UserData, init_options, jd_destructor};
use crate::status::{guard, invalid, jd_status};
use crate::values::{c_string, limit_from_c, limit_to_c, priority_from_c, priority_to_c};

/// Prepares an executor's thread. It returns 0, or any other number to fail.
pub type jd_initializer = Option<
    unsafe extern "C" fn(
        data: *mut c_void,
        executor_id: *const c_char,
        outcome: *mut jd_outcome,
    ) -> c_int,
>;

/// How to make a pool.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct jd_pool_options {
    /// Set by jd_pool_options_init.
    pub size: usize,
    /// How many executors to start with, named "worker-0" and so on. With 0, jobs wait until one
    /// is added. Default: JD_ONE_PER_CPU.
    pub workers: usize,
    /// How many jobs to accept beyond one for each executor. Default: JD_UNLIMITED.
    pub max_backlog: usize,
    /// One promise for each class. Default: NULL, which is strict priority.
    pub max_wait: *const jd_promise,
    /// How many promises there are.
    pub max_wait_count: usize,
    /// Runs on each executor's thread before its first job, perhaps on several at once. An executor
    /// for which it fails three times in a row is removed. Default: NULL.
    pub initializer: jd_initializer,
    /// What the initializer is called with.
    pub initializer_data: *mut c_void,
    /// Frees that when the pool and its threads are gone, or jd_pool_new is refused (unless for
    /// this struct's `size`, which leaves it unread).
    pub initializer_destructor: jd_destructor,
}

// SAFETY: see the definition.
unsafe impl Growable for jd_pool_options {}

impl Default for jd_pool_options {
    fn default() -> Self {
        let core = ThreadOptions::default();
        Self {
            size: size_of::<Self>(),
            workers: limit_to_c(core.workers),
            max_backlog: limit_to_c(core.max_backlog),
            max_wait: ptr::null(),
            max_wait_count: 0,
            initializer: None,
            initializer_data: ptr::null_mut(),
            initializer_destructor: None,
        }
    }
}

impl jd_pool_options {
    /// # Safety
    /// Its pointers follow the header's rules.
    pub(crate) unsafe fn to_core(self) -> Result<ThreadOptions> {
        // SAFETY: the caller's promise.
        let data = unsafe { UserData::new(self.initializer_data, self.initializer_destructor) };
        let initializer = self.initializer.map(|function| -> Initializer {
            Arc::new(move |id| {
                let id = c_string(id);
                // SAFETY: the caller's promise.
                collect(|outcome| unsafe { function(data.pointer(), id.as_ptr(), outcome) })?;
                Ok(())
            })
        });
        let workers = limit_from_c(self.workers);
        if let Some(negative @ ..0) = workers.map(usize::cast_signed) {
            return Err(invalid(format!(
                "workers must be 0 or more, not {negative}"
            )));
        }
        Ok(ThreadOptions {
            workers,
            // SAFETY: the caller's promise.
            max_wait: unsafe { max_wait_from_c(self.max_wait, self.max_wait_count) }?,
            max_backlog: limit_from_c(self.max_backlog),
            initializer,
        })
    }
}

/// Fills in the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_pool_options_init(
    options: *mut jd_pool_options,
    size: usize,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| unsafe { init_options(options, size) })
}

/// How to run one job.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct jd_submit_options {
    /// Set by jd_submit_options_init.
    pub size: usize,
    /// Its class. A lower number is more important. Default: JD_DEFAULT_PRIORITY.
    pub priority: i64,
    /// How many more times it may run after a failure. Default: 0.
    pub retries: i64,
}

// SAFETY: see the definition.
unsafe impl Growable for jd_submit_options {}

impl Default for jd_submit_options {
    fn default() -> Self {
        let core = JobOptions::default();
        Self {
            size: size_of::<Self>(),
            priority: priority_to_c(core.priority),
            retries: core.retries.into(),
        }
    }
}

impl jd_submit_options {
    #[inline]
    pub(crate) fn to_core(self) -> Result<JobOptions> {
        job_options_from_c(self.priority, self.retries)
    }
}

#[inline]
pub fn job_options_from_c(priority: i64, retries: i64) -> Result<JobOptions> {
    let out_of_range = |_| invalid(format!("retries must be 0 to {}, not {retries}", u32::MAX));
    Ok(JobOptions {
        priority: priority_from_c(priority)?,
        retries: retries.try_into().map_err(out_of_range)?,
        timeout: None,
    })
}

/// Fills in the defaults. `size` is `sizeof *options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_submit_options_init(
    options: *mut jd_submit_options,
    size: usize,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| unsafe { init_options(options, size) })
}
