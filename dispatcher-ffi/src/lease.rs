//! `jd_lease`

use std::mem::MaybeUninit;

use dispatcher_core::Lease;

use crate::pointers::{produce, required};
use crate::status::{guard, jd_status, release};

/// One attempt at a job. It counts toward its executor's load until it ends.
pub struct jd_lease(pub(crate) Lease);

/// The job.
#[unsafe(no_mangle)]
pub extern "C" fn jd_lease_job_id(
    lease: Option<&jd_lease>,
    out: Option<&mut MaybeUninit<i64>>,
) -> jd_status {
    guard(|| produce(out, || Ok(required(lease, "lease")?.0.job_id())))
}

/// Which attempt this is, from 1.
#[unsafe(no_mangle)]
pub extern "C" fn jd_lease_attempt(
    lease: Option<&jd_lease>,
    out: Option<&mut MaybeUninit<u32>>,
) -> jd_status {
    guard(|| produce(out, || Ok(required(lease, "lease")?.0.attempt())))
}

/// Reports the job done. JD_STALE_LEASE if the lease has already ended, by a crash or otherwise.
/// The handle must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn jd_lease_complete(lease: Option<&jd_lease>) -> jd_status {
    guard(|| required(lease, "lease")?.0.complete())
}

/// Reports a failure: the job returns, or goes to the dead jobs if this was its last attempt.
/// Otherwise as jd_lease_complete.
#[unsafe(no_mangle)]
pub extern "C" fn jd_lease_fail(lease: Option<&jd_lease>) -> jd_status {
    guard(|| required(lease, "lease")?.0.fail())
}

/// Frees the handle. A lease that has not ended fails.
#[unsafe(no_mangle)]
pub extern "C" fn jd_lease_free(lease: Option<Box<jd_lease>>) {
    release(lease);
}
