//! `jd_run`

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::slice;
use std::sync::OnceLock;

use dispatcher_core::workflow::{Job, JobRun};
use dispatcher_core::{Result, seconds};

use super::context::{call_worker, jd_worker};
use super::options::jd_job_options;
use super::reports::{jd_progress, jd_unit_list, jd_work_status};
use super::work::{Input, jd_work};
use crate::pointers::{
    Bytes, UserData, jd_destructor, produce, read_options, required, take_handles,
};
use crate::pool::error::{Ending, Report, error_of, give_result, jd_error};
use crate::pool::options::job_options_from_c;
use crate::pool::value::{ValueTree, jd_value};
use crate::pool::{core, jd_pool};
use crate::status::{guard, jd_status, release};

/// A graph of units that has been submitted.
pub struct jd_run {
    core: JobRun<Input, Bytes>,
    /// It points into the outcome, which `core` keeps.
    view: OnceLock<Result<ValueTree, Box<Report>>>,
}

impl jd_run {
    fn ending(&self) -> Ending<'_> {
        let view = self.view.get_or_init(|| match self.core.result() {
            Ok(value) => Ok(ValueTree::new(slice::from_ref(&value))),
            Err(fault) => Err(Report::of_fault(&fault)),
        });
        view.as_ref().map(ValueTree::first).map_err(Box::as_ref)
    }
}

fn job(run: Option<&jd_run>) -> Result<&JobRun<Input, Bytes>> {
    Ok(&required(run, "run")?.core)
}

/// Starts a job, whose units each call `worker` with `data`. With a `controller`, a unit that gets a
/// thread of its own, the job ends when that does. Without one, it ends with the value of `work`
/// once all units have succeeded, or with the first failure. A cycle, or an unknown or repeated ID,
/// refuses it, and none of it runs.
///
/// `destructor` frees `data` when the job has ended, its workers have returned, and its handle has
/// been freed. All may be NULL but `pool` and `worker`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_pool_submit_job(
    pool: Option<&jd_pool>,
    worker: jd_worker,
    data: *mut c_void,
    destructor: jd_destructor,
    work: *mut jd_work,
    controller: *mut jd_work,
    options: *const jd_job_options,
    out: Option<&mut MaybeUninit<Box<jd_run>>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (data, (mut work, controller), options) = unsafe {
            (
                UserData::new(data, destructor),
                take_handles(&work, usize::from(!work.is_null()), controller, "work")?,
                read_options(options)?,
            )
        };
        required(worker, "worker")?;
        // SAFETY: the header's rules.
        let job = Job::new(move |ctx, input| unsafe { call_worker(worker, &data, ctx, input) });
        let unit_options = job_options_from_c(options.priority, options.retries)?;
        let mut job = job.weigh(Bytes::size).options(unit_options);
        if let Some(work) = work.pop() {
            job = job.work(work);
        }
        if let Some(controller) = controller {
            job = job.controller(controller.into_unit("controller")?);
        }
        if options.timeout != f64::INFINITY {
            job = job.timeout(seconds(options.timeout, "timeout")?);
        }
        let (core, view) = (core(pool)?.submit_job(job)?, OnceLock::new());
        if let Some(out) = out {
            out.write(Box::new(jd_run { core, view }));
        }
        Ok(())
    })
}

/// Waits for the job to end, and gives its value, which lasts until the handle is freed. If it has
/// none, this returns its error's status.
#[unsafe(no_mangle)]
pub extern "C" fn jd_run_result(
    run: Option<&jd_run>,
    out: Option<&mut MaybeUninit<jd_value>>,
) -> jd_status {
    give_result(out, || Ok(required(run, "run")?.ending()))
}

/// Waits for the job to end, and gives its error; NULL if it has a value.
#[unsafe(no_mangle)]
pub extern "C" fn jd_run_error(
    run: Option<&jd_run>,
    out: Option<&mut MaybeUninit<*const jd_error>>,
) -> jd_status {
    guard(|| produce(out, || Ok(error_of(required(run, "run")?.ending()))))
}

/// Waits up to `timeout` seconds (0 only looks, or JD_FOREVER), and says whether the job has ended.
#[unsafe(no_mangle)]
pub extern "C" fn jd_run_wait(
    run: Option<&jd_run>,
    timeout: f64,
    out: Option<&mut MaybeUninit<bool>>,
) -> jd_status {
    let wait = || Ok(job(run)?.wait(Some(seconds(timeout, "timeout")?)));
    guard(|| produce(out, wait))
}

/// Ends the job: waiting units are aborted, and running ones see that they are cancelled. Says
/// whether this call ended it.
#[unsafe(no_mangle)]
pub extern "C" fn jd_run_cancel(
    run: Option<&jd_run>,
    out: Option<&mut MaybeUninit<bool>>,
) -> jd_status {
    guard(|| produce(out, || Ok(job(run)?.cancel())))
}

/// Where the job stands.
#[unsafe(no_mangle)]
pub extern "C" fn jd_run_status(
    run: Option<&jd_run>,
    out: Option<&mut MaybeUninit<jd_work_status>>,
) -> jd_status {
    guard(|| produce(out, || Ok(job(run)?.status().into())))
}

/// How far the job has come.
#[unsafe(no_mangle)]
pub extern "C" fn jd_run_progress(
    run: Option<&jd_run>,
    out: Option<&mut MaybeUninit<*mut jd_progress>>,
) -> jd_status {
    guard(|| produce(out, || Ok(jd_progress::export(&job(run)?.progress()))))
}

/// Where each unit stands.
#[unsafe(no_mangle)]
pub extern "C" fn jd_run_units(
    run: Option<&jd_run>,
    out: Option<&mut MaybeUninit<*mut jd_unit_list>>,
) -> jd_status {
    guard(|| produce(out, || Ok(jd_unit_list::export(&job(run)?.units()))))
}

/// Frees the handle, and the job's value once there is one. The job still runs.
#[unsafe(no_mangle)]
pub extern "C" fn jd_run_free(run: Option<Box<jd_run>>) {
    release(run);
}
