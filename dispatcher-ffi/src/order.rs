//! `jd_order`

use std::mem::MaybeUninit;

use dispatcher_core::planning::{Arrival, order};
use dispatcher_core::{Error, Result};

use crate::options::by_priority;
use crate::pointers::{array, produce};
use crate::snapshots::jd_job_list;
use crate::status::{guard, invalid, jd_status};
use crate::values::priority_from_c;

/// A job for jd_order.
#[repr(C)]
pub struct jd_arrival {
    /// Names it in the answer and in errors.
    pub job_id: i64,
    /// The first minute at which it can start.
    pub arrive: i64,
    /// A 32-bit number, or JD_DEFAULT_PRIORITY.
    pub priority: i64,
}

impl jd_arrival {
    fn to_core(&self) -> Result<Arrival<i64>> {
        let named = |error: Error| invalid(format!("job {}: {error}", self.job_id));
        Ok(Arrival {
            id: self.job_id,
            arrive: self.arrive,
            priority: priority_from_c(self.priority).map_err(named)?,
        })
    }
}

/// The longest wait promised to one class of jobs, for jd_order.
#[repr(C)]
pub struct jd_order_promise {
    /// The class. A lower number is more important.
    pub priority: i32,
    /// The wait, in whole minutes.
    pub minutes: i64,
}

/// The order in which one worker runs jobs of one minute each, never idle while a job waits.
/// Whenever some order keeps every promise, this one does. Without `max_wait` (NULL) it is strict
/// priority. The jobs need not be sorted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_order(
    jobs: *const jd_arrival,
    count: usize,
    max_wait: *const jd_order_promise,
    max_wait_count: usize,
    out: Option<&mut MaybeUninit<*mut jd_job_list>>,
) -> jd_status {
    let class = |&jd_order_promise { priority, minutes }: &_| match u64::try_from(minutes) {
        Ok(minutes) => Ok((priority, minutes)),
        Err(_) => Err(invalid(format!(
            "max_wait must be 0 or more minutes, not {minutes}"
        ))),
    };
    guard(|| {
        // SAFETY: the header's rules.
        let (jobs, max_wait) = unsafe {
            (
                array(jobs, count, "jobs")?,
                by_priority(max_wait, max_wait_count, class)?,
            )
        };
        let jobs = jobs
            .iter()
            .map(jd_arrival::to_core)
            .collect::<Result<Vec<_>>>()?;
        produce(out, || {
            Ok(jd_job_list::export(
                order(&jobs, max_wait.as_ref())?
                    .into_iter()
                    .copied()
                    .collect(),
            ))
        })
    })
}
