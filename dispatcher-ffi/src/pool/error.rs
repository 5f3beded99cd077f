//! `jd_error`: why a job or a unit gave no value.

use std::ffi::{CString, c_char, c_int};
use std::mem::MaybeUninit;
use std::ptr;

use dispatcher_core::workflow::{Fault, UnitId};
use dispatcher_core::{BoxError, Failure, JobError, Result};

use super::outcome::Returned;
use super::value::jd_value;
use crate::pointers::required;
use crate::status::{fail, guard, jd_status};
use crate::values::c_string;

/// Why a job or a unit gave no value. It belongs to the handle that it came from.
#[repr(C)]
pub struct jd_error {
    /// JD_JOB_FAILED, JD_CANCELLED, JD_TIMED_OUT, JD_DEPENDENCY_FAILED or JD_NO_EXECUTOR.
    pub status: jd_status,
    /// What the callback that is to blame returned: the job's, a dependency's or the initializer.
    /// 0 if none is.
    pub code: c_int,
    /// The value that this callback had set.
    pub detail: jd_value,
    /// The cause, in words.
    pub message: *const c_char,
    /// The unit that is to blame, or NULL.
    pub unit_id: *const c_char,
}

/// A `jd_error` with its strings. It holds for as long as the failure that it describes.
pub struct Report {
    view: jd_error,
    message: CString,
    _unit_id: Option<CString>,
}

impl Report {
    fn new(
        status: jd_status,
        message: &str,
        failure: Option<&JobError>,
        unit: Option<&UnitId>,
    ) -> Box<Self> {
        let cause = failure.and_then(|failure| match failure {
            Failure::Error(cause) => cause.downcast_ref::<Returned>(),
            Failure::CannotStart { cause, .. } => cause.downcast_ref(),
            _ => None,
        });
        let (message, unit_id) = (c_string(message), unit.map(|id| c_string(&id.to_string())));
        let view = jd_error {
            status,
            code: cause.map_or(0, |cause| cause.code),
            detail: cause.map_or(jd_value::nothing(), |cause| jd_value::of(&cause.detail)),
            message: message.as_ptr(),
            unit_id: unit_id.as_ref().map_or(ptr::null(), |id| id.as_ptr()),
        };
        Box::new(Self {
            view,
            message,
            _unit_id: unit_id,
        })
    }

    pub fn of_failure(failure: &JobError) -> Box<Self> {
        let message = match failure {
            Failure::Error(cause) => format!("the job failed: {cause}"),
            _ => failure.to_string(),
        };
        Self::new(status_of(failure), &message, Some(failure), None)
    }

    pub fn of_fault(fault: &Fault<BoxError>) -> Box<Self> {
        let (status, failure, unit) = match fault {
            Fault::Failed { unit, failure } => (status_of(failure), Some(&**failure), Some(unit)),
            Fault::Aborted { culprit, failure } => (
                jd_status::JD_DEPENDENCY_FAILED,
                failure.as_deref(),
                Some(culprit),
            ),
            Fault::Cancelled => (jd_status::JD_CANCELLED, None, None),
            Fault::TimedOut(_) => (jd_status::JD_TIMED_OUT, None, None),
            Fault::Refused(error) => (error.kind().into(), None, None),
        };
        Self::new(status, &fault.to_string(), failure, unit)
    }

    pub fn view(&self) -> *const jd_error {
        &raw const self.view
    }
}

fn status_of(failure: &JobError) -> jd_status {
    match failure {
        Failure::Error(_) | Failure::Crashed { .. } => jd_status::JD_JOB_FAILED,
        Failure::TimedOut { .. } => jd_status::JD_TIMED_OUT,
        Failure::Cancelled => jd_status::JD_CANCELLED,
        Failure::NoExecutor | Failure::CannotStart { .. } => jd_status::JD_NO_EXECUTOR,
    }
}

/// How a job ended, as C sees it.
pub type Ending<'a> = Result<jd_value, &'a Report>;

/// The body of a `_result` function: the job's error becomes the call's.
#[inline]
pub fn give_result<'a>(
    out: Option<&mut MaybeUninit<jd_value>>,
    wait: impl FnOnce() -> Result<Ending<'a>>,
) -> jd_status {
    let mut failed = None;
    let status = guard(|| {
        let out = required(out, "out")?;
        failed = wait()?.map(|value| out.write(value)).err();
        Ok(())
    });
    failed.map_or(status, |report| {
        fail(report.view.status, &report.message.to_string_lossy())
    })
}

/// What an `_error` function gives.
pub fn error_of(ending: Ending<'_>) -> *const jd_error {
    ending.err().map_or(ptr::null(), Report::view)
}
