//! `jd_executor`

use std::ffi::c_char;
use std::mem::MaybeUninit;

use dispatcher_core::{Executor, Result, seconds};

use crate::lease::jd_lease;
use crate::name;
use crate::options::jd_executor_options;
use crate::pointers::{produce, read_options, required, text};
use crate::snapshots::jd_job_list;
use crate::status::{guard, jd_status, release};
use crate::values::{limit_from_c, limit_to_c};

/// A named queue of jobs that a worker takes from. It works alone until a dispatcher holds it, and
/// again, empty, after it has left.
pub struct jd_executor(pub(crate) Executor);

#[inline(always)]
pub fn core(executor: Option<&jd_executor>) -> Result<&Executor> {
    Ok(&required(executor, "executor")?.0)
}

/// Makes an executor. `id` is not empty. `options` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_executor_new(
    id: *const c_char,
    options: *const jd_executor_options,
    out: Option<&mut MaybeUninit<Box<jd_executor>>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (id, options) = unsafe { (text(id, "id")?, read_options(options)?) };
        produce(out, || {
            Ok(Box::new(jd_executor(Executor::with_options(
                id,
                options.to_core(id),
            )?)))
        })
    })
}

/// Its ID. The string is valid until the handle is freed.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_id(
    executor: Option<&jd_executor>,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> jd_status {
    guard(|| produce(out, || Ok(name::text(core(executor)?.label()))))
}

/// Its pending jobs plus its running ones.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_load(
    executor: Option<&jd_executor>,
    out: Option<&mut MaybeUninit<usize>>,
) -> jd_status {
    guard(|| produce(out, || Ok(core(executor)?.load())))
}

/// Its pending jobs, next first.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_pending_jobs(
    executor: Option<&jd_executor>,
    out: Option<&mut MaybeUninit<*mut jd_job_list>>,
) -> jd_status {
    guard(|| {
        produce(out, || {
            Ok(jd_job_list::export(core(executor)?.pending_jobs()))
        })
    })
}

/// The most jobs that it holds, or JD_UNLIMITED.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_capacity(
    executor: Option<&jd_executor>,
    out: Option<&mut MaybeUninit<usize>>,
) -> jd_status {
    guard(|| produce(out, || Ok(limit_to_c(core(executor)?.capacity()))))
}

/// Sets the capacity. Lowering it below the load evicts nothing.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_set_capacity(
    executor: Option<&jd_executor>,
    capacity: usize,
) -> jd_status {
    guard(|| core(executor)?.set_capacity(limit_from_c(capacity)))
}

/// How fast it works, relative to the others.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_speed(
    executor: Option<&jd_executor>,
    out: Option<&mut MaybeUninit<f64>>,
) -> jd_status {
    guard(|| produce(out, || Ok(core(executor)?.speed())))
}

/// Sets the speed, for placements from now on.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_set_speed(executor: Option<&jd_executor>, speed: f64) -> jd_status {
    guard(|| core(executor)?.set_speed(speed))
}

/// Gives this executor a job, at the default priority. JD_QUEUE_FULL if it has no room.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_assign_job(executor: Option<&jd_executor>, job_id: i64) -> jd_status {
    guard(|| core(executor)?.assign_job(job_id))
}

/// Hands over the next job for good. If nothing is pending, `*found` is false and `*job_id` is 0.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_execute_next_job(
    executor: Option<&jd_executor>,
    job_id: Option<&mut MaybeUninit<i64>>,
    found: Option<&mut MaybeUninit<bool>>,
) -> jd_status {
    guard(|| {
        let (job_id, found) = (required(job_id, "job_id")?, required(found, "found")?);
        let job = core(executor)?.execute_next_job()?;
        job_id.write(job.unwrap_or(0));
        found.write(job.is_some());
        Ok(())
    })
}

/// Lends the next job, waiting up to `timeout` seconds (or JD_FOREVER) for one; `*out` is NULL if
/// none came. JD_UNKNOWN_EXECUTOR once the executor is out, and JD_CLOSED once its dispatcher is
/// closed; both wake a wait.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_start_next_job(
    executor: Option<&jd_executor>,
    timeout: f64,
    out: Option<&mut MaybeUninit<Option<Box<jd_lease>>>>,
) -> jd_status {
    guard(|| {
        produce(out, || {
            let lease = core(executor)?.start_next_job(Some(seconds(timeout, "timeout")?))?;
            Ok(lease.map(jd_lease).map(Box::new))
        })
    })
}

/// Gives a sign of life. JD_UNKNOWN_EXECUTOR once the executor is gone.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_heartbeat(executor: Option<&jd_executor>) -> jd_status {
    guard(|| core(executor)?.heartbeat())
}

/// Frees the handle. A dispatcher that holds the executor keeps it, with its jobs.
#[unsafe(no_mangle)]
pub extern "C" fn jd_executor_free(executor: Option<Box<jd_executor>>) {
    release(executor);
}
