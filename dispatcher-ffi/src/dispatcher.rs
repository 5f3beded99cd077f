//! `jd_dispatcher`

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;

use dispatcher_core::{JobDispatcher, Result};

use crate::executor::{self, jd_executor};
use crate::name;
use crate::options::jd_dispatcher_options;
use crate::pointers::{array, handles, produce, read_options, required, text};
use crate::snapshots::{jd_id_list, jd_job_list, jd_state, jd_stats};
use crate::status::{guard, jd_status, release};
use crate::values::priority_from_c;

/// Sends each job to the executor with room that would finish it first.
pub struct jd_dispatcher(JobDispatcher);

#[inline(always)]
fn core(dispatcher: Option<&jd_dispatcher>) -> Result<&JobDispatcher> {
    Ok(&required(dispatcher, "dispatcher")?.0)
}

/// Makes a dispatcher that holds `count` executors, in that order. Their handles stay yours.
/// `options` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_dispatcher_new(
    executors: *const *mut jd_executor,
    count: usize,
    options: *const jd_dispatcher_options,
    out: Option<&mut MaybeUninit<Box<jd_dispatcher>>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (executors, options) = unsafe {
            (
                handles(executors, count, "executors")?,
                read_options(options)?.to_core()?,
            )
        };
        let executors: Vec<_> = executors.iter().map(|handle| handle.0.clone()).collect();
        produce(out, || {
            Ok(Box::new(jd_dispatcher(JobDispatcher::with_options(
                &executors, &options,
            )?)))
        })
    })
}

/// Adds an executor, last in the order, with the jobs that it has. Its handle stays yours.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_add_executor(
    dispatcher: Option<&jd_dispatcher>,
    executor: Option<&jd_executor>,
) -> jd_status {
    guard(|| core(dispatcher)?.add_executor(executor::core(executor)?))
}

/// Removes an executor and reassigns its pending jobs, or refuses if they would not fit. While it
/// still holds leases it is draining, and keeps its ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_dispatcher_remove_executor(
    dispatcher: Option<&jd_dispatcher>,
    id: *const c_char,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| core(dispatcher)?.remove_executor(unsafe { text(id, "id") }?))
}

/// Declares a crash. The executor is gone at once; its running jobs each count one failure, and
/// return with its pending ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_dispatcher_fail_executor(
    dispatcher: Option<&jd_dispatcher>,
    id: *const c_char,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| core(dispatcher)?.fail_executor(unsafe { text(id, "id") }?))
}

/// A new handle to the executor named `id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_dispatcher_get_executor(
    dispatcher: Option<&jd_dispatcher>,
    id: *const c_char,
    out: Option<&mut MaybeUninit<Box<jd_executor>>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let id = unsafe { text(id, "id") }?;
        produce(out, || {
            Ok(Box::new(jd_executor(core(dispatcher)?.get_executor(id)?)))
        })
    })
}

/// Accepts a job. `priority` is a 32-bit number (lower is more important) or JD_DEFAULT_PRIORITY.
///
/// `executor_id` may be NULL. Otherwise it gets the ID of the executor that took the job, or NULL
/// if the job waits in the backlog. Do not free the string. It is valid while that executor is in
/// the dispatcher or has a handle, and, whatever other threads remove or free, until this thread
/// calls this function again or ends.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_dispatch(
    dispatcher: Option<&jd_dispatcher>,
    job_id: i64,
    priority: i64,
    executor_id: Option<&mut MaybeUninit<*const c_char>>,
) -> jd_status {
    guard(|| {
        let wanted = executor_id.is_some();
        let id = core(dispatcher)?.dispatch_then(job_id, priority_from_c(priority)?, |placed| {
            if wanted {
                name::borrow(placed.label())
            } else {
                ptr::null()
            }
        })?;
        if let Some(executor_id) = executor_id {
            executor_id.write(id.unwrap_or(ptr::null()));
        }
        Ok(())
    })
}

/// As jd_dispatcher_dispatch in a loop, but all or nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_dispatcher_dispatch_many(
    dispatcher: Option<&jd_dispatcher>,
    job_ids: *const i64,
    count: usize,
    priority: i64,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let job_ids = unsafe { array(job_ids, count, "job_ids") }?;
        core(dispatcher)?.dispatch_many(job_ids, priority_from_c(priority)?)
    })
}

/// Removes every waiting job with this ID, and gives how many there were.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_cancel(
    dispatcher: Option<&jd_dispatcher>,
    job_id: i64,
    out: Option<&mut MaybeUninit<usize>>,
) -> jd_status {
    guard(|| produce(out, || core(dispatcher)?.cancel(job_id)))
}

/// Moves pending jobs off the fullest queues until none would finish sooner elsewhere, and gives
/// how many moved.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_rebalance(
    dispatcher: Option<&jd_dispatcher>,
    out: Option<&mut MaybeUninit<usize>>,
) -> jd_status {
    guard(|| produce(out, || core(dispatcher)?.rebalance()))
}

/// Fails every executor that has been silent for more than heartbeat_timeout, and gives their IDs
/// in the order added.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_reap(
    dispatcher: Option<&jd_dispatcher>,
    out: Option<&mut MaybeUninit<*mut jd_id_list>>,
) -> jd_status {
    guard(|| produce(out, || Ok(jd_id_list::export(&core(dispatcher)?.reap()?))))
}

/// A copy of each executor's pending jobs.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_get_state(
    dispatcher: Option<&jd_dispatcher>,
    out: Option<&mut MaybeUninit<*mut jd_state>>,
) -> jd_status {
    guard(|| produce(out, || Ok(jd_state::export(core(dispatcher)?.get_state()))))
}

/// The jobs that no executor has room for, next first.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_get_backlog(
    dispatcher: Option<&jd_dispatcher>,
    out: Option<&mut MaybeUninit<*mut jd_job_list>>,
) -> jd_status {
    guard(|| {
        produce(out, || {
            Ok(jd_job_list::export(core(dispatcher)?.get_backlog()))
        })
    })
}

/// The jobs that used up their attempts, in that order. With `clear`, they are then forgotten.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_get_dead_jobs(
    dispatcher: Option<&jd_dispatcher>,
    clear: bool,
    out: Option<&mut MaybeUninit<*mut jd_job_list>>,
) -> jd_status {
    guard(|| {
        produce(out, || {
            Ok(jd_job_list::export(core(dispatcher)?.get_dead_jobs(clear)?))
        })
    })
}

/// Counts of jobs by state, and of late starts by class.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_stats(
    dispatcher: Option<&jd_dispatcher>,
    out: Option<&mut MaybeUninit<*mut jd_stats>>,
) -> jd_status {
    guard(|| produce(out, || Ok(jd_stats::export(&core(dispatcher)?.stats()))))
}

/// Wakes every waiter; from then on, calls that change anything return JD_CLOSED. No job is charged
/// a failure. A journal is synced and given up to its next owner. Closing again does nothing. The
/// handle must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_close(dispatcher: Option<&jd_dispatcher>) -> jd_status {
    guard(|| core(dispatcher)?.close())
}

/// Whether it has been closed.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_is_closed(
    dispatcher: Option<&jd_dispatcher>,
    out: Option<&mut MaybeUninit<bool>>,
) -> jd_status {
    guard(|| produce(out, || Ok(core(dispatcher)?.is_closed())))
}

/// Frees the handle. Executors and leases carry on with the jobs already accepted, unless there is
/// a journal: then the dispatcher closes, and the journal keeps the jobs.
#[unsafe(no_mangle)]
pub extern "C" fn jd_dispatcher_free(dispatcher: Option<Box<jd_dispatcher>>) {
    release(dispatcher);
}

/// Places a job and panics under the dispatcher's lock. Only debug builds have it, for the tests.
///
/// cbindgen:ignore
#[cfg(debug_assertions)]
#[unsafe(no_mangle)]
pub extern "C" fn jd_debug_panic(dispatcher: Option<&jd_dispatcher>) -> jd_status {
    guard(|| {
        core(dispatcher)?
            .dispatch_then(0, None, |_| panic!("on purpose"))
            .map(drop)
    })
}
