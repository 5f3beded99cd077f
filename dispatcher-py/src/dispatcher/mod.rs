//! The dispatcher's classes.

mod clock;
mod executor;
mod handle;
mod job_ids;
mod lease;
pub(crate) mod shortcuts;

pub(crate) use clock::ManualClock;
pub(crate) use executor::Executor;
pub(crate) use handle::JobDispatcher;
pub(crate) use lease::Lease;

use pyo3::prelude::*;

use crate::daemons::detach;

/// Runs `work` over `jobs` jobs, and lets other threads run meanwhile if that is many. A short call
/// keeps the GIL, because winning it back from a busy thread takes milliseconds.
fn detach_if_many<T: Send>(py: Python<'_>, jobs: usize, work: impl FnOnce() -> T + Send) -> T {
    const MANY: usize = 10_000;
    if jobs < MANY {
        work()
    } else {
        detach(py, work)
    }
}
