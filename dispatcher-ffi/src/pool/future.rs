//! `jd_future`, and the job behind it.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock};

use dispatcher_core::pool::{JobRef, Pool, Signal, Threads, Work};
use dispatcher_core::{BoxError, JobError, Result, seconds};

use super::error::{Ending, Report, error_of, give_result, jd_error};
use super::handle::{core, jd_pool};
use super::options::jd_submit_options;
use super::outcome::{collect, jd_outcome};
use super::value::jd_value;
use crate::pointers::{Bytes, UserData, jd_destructor, produce, read_options, required};
use crate::status::{guard, jd_status, release};

/// A pool's job. It returns 0, or any other number to fail.
pub type jd_function =
    Option<unsafe extern "C" fn(data: *mut c_void, outcome: *mut jd_outcome) -> c_int>;

#[derive(Default)]
struct Slot {
    outcome: OnceLock<Result<Bytes, Box<JobError>>>,
    done: Signal,
}

struct Call {
    function: unsafe extern "C" fn(*mut c_void, *mut jd_outcome) -> c_int,
    data: UserData,
    slot: Arc<Slot>,
}

impl Work for Call {
    fn run(&mut self, _attempt: u32) -> Result<(), BoxError> {
        // SAFETY: the header's rules.
        let value = collect(|outcome| unsafe { (self.function)(self.data.pointer(), outcome) })?;
        self.slot.outcome.get_or_init(|| Ok(value));
        Ok(())
    }

    fn settle(self: Box<Self>, outcome: Result<(), JobError>) {
        let Self { data, slot, .. } = *self;
        if let Err(failure) = outcome {
            slot.outcome.get_or_init(|| Err(Box::new(failure)));
        }
        // First, so that whoever sees the job end may free what the destructor uses.
        drop(data);
        slot.done.raise();
    }
}

/// The way to a job's value.
pub struct jd_future {
    pool: Pool<Threads>,
    job: JobRef,
    slot: Arc<Slot>,
    report: OnceLock<Box<Report>>,
}

impl jd_future {
    #[inline]
    fn ending(&self) -> Ending<'_> {
        self.slot.done.wait(None);
        match (self.slot.outcome.get()).expect("the outcome is stored before the signal") {
            Ok(value) => Ok(jd_value::of(value)),
            Err(failure) => Err(self.report.get_or_init(|| Report::of_failure(failure))),
        }
    }
}

/// Accepts a job, which calls `function` with `data`. It never waits for room. `destructor` has
/// freed `data` by the time the job has ended, or this call has been refused. `data` may be NULL;
/// so may `options`, for the defaults, and `out`, if you need no handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_pool_submit(
    pool: Option<&jd_pool>,
    function: jd_function,
    data: *mut c_void,
    destructor: jd_destructor,
    options: *const jd_submit_options,
    out: Option<&mut MaybeUninit<Box<jd_future>>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (data, options) = unsafe { (UserData::new(data, destructor), read_options(options)?) };
        let (function, options) = (required(function, "function")?, options.to_core()?);
        // Our own, since the job may free the pool's handle before this call is over.
        let pool = core(pool)?.as_pool().clone();
        let slot = Arc::<Slot>::default();
        let call = Call {
            function,
            data,
            slot: slot.clone(),
        };
        let job = pool.submit(Box::new(call), &options)?;
        if let Some(out) = out {
            let report = OnceLock::new();
            out.write(Box::new(jd_future {
                pool,
                job,
                slot,
                report,
            }));
        }
        Ok(())
    })
}

/// Waits for the job to end, and gives its value, which lasts until the handle is freed. If it has
/// none, this returns its error's status.
#[unsafe(no_mangle)]
pub extern "C" fn jd_future_result(
    future: Option<&jd_future>,
    out: Option<&mut MaybeUninit<jd_value>>,
) -> jd_status {
    give_result(out, || Ok(required(future, "future")?.ending()))
}

/// Waits for the job to end, and gives its error; NULL if it has a value.
#[unsafe(no_mangle)]
pub extern "C" fn jd_future_error(
    future: Option<&jd_future>,
    out: Option<&mut MaybeUninit<*const jd_error>>,
) -> jd_status {
    guard(|| produce(out, || Ok(error_of(required(future, "future")?.ending()))))
}

/// Waits up to `timeout` seconds (0 only looks, or JD_FOREVER), and says whether the job has ended.
#[unsafe(no_mangle)]
pub extern "C" fn jd_future_wait(
    future: Option<&jd_future>,
    timeout: f64,
    out: Option<&mut MaybeUninit<bool>>,
) -> jd_status {
    guard(|| {
        let (future, timeout) = (required(future, "future")?, seconds(timeout, "timeout")?);
        produce(out, || Ok(future.slot.done.wait(Some(timeout))))
    })
}

/// Cancels the job unless it has started, and says whether this call did.
#[unsafe(no_mangle)]
pub extern "C" fn jd_future_cancel(
    future: Option<&jd_future>,
    out: Option<&mut MaybeUninit<bool>>,
) -> jd_status {
    guard(|| {
        let future = required(future, "future")?;
        // The job's destructor runs inside, and may free this handle.
        let (pool, job) = (future.pool.clone(), future.job);
        produce(out, || Ok(pool.cancel(job)))
    })
}

/// Whether the job is running now.
#[unsafe(no_mangle)]
pub extern "C" fn jd_future_is_running(
    future: Option<&jd_future>,
    out: Option<&mut MaybeUninit<bool>>,
) -> jd_status {
    guard(|| {
        let future = required(future, "future")?;
        produce(out, || Ok(future.pool.is_running(future.job)))
    })
}

/// The job's number, as jd_pool_get_state shows it. A pool counts its jobs from 0.
#[unsafe(no_mangle)]
pub extern "C" fn jd_future_job_id(
    future: Option<&jd_future>,
    out: Option<&mut MaybeUninit<u64>>,
) -> jd_status {
    guard(|| produce(out, || Ok(required(future, "future")?.job.id())))
}

/// Frees the handle, and the job's value once there is one. The job still runs.
#[unsafe(no_mangle)]
pub extern "C" fn jd_future_free(future: Option<Box<jd_future>>) {
    release(future);
}
