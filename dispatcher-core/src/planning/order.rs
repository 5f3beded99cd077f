//! The order in which one worker runs jobs of one minute each.

use std::collections::BTreeMap;
use std::fmt::Debug;

use crate::error::{Error, Result, refuse};
use crate::scheduling::{Job, NEVER, Priority, Promises, Queue, Time};

/// Leaves room for the minutes that the jobs take.
const LATEST_ARRIVAL: Time = 1 << 62;

/// A job for [`order`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arrival<Id> {
    /// Names it in the answer and in errors. It need not be unique.
    pub id: Id,
    /// The first minute at which it can start.
    pub arrive: i64,
    /// Its class; `None` is the default one.
    pub priority: Option<Priority>,
}

/// The IDs in the order that one worker runs them, at one minute a job, never idle while a job
/// waits. `max_wait` is in minutes; without it the order is strict priority.
///
/// Whenever some order keeps every promise, this one does. Jobs need not be sorted by `arrive`.
///
/// ```
/// use dispatcher_core::planning::{Arrival, order};
///
/// let job = |id, priority| Arrival { id, arrive: 0, priority: Some(priority) };
/// let jobs = [job("report", 2), job("page", 1)];
/// assert_eq!(order(&jobs, Some(&[(1, 3), (2, 20)].into()))?, [&"page", &"report"]);
/// # Ok::<(), dispatcher_core::Error>(())
/// ```
pub fn order<'a, Id: Debug>(
    jobs: &'a [Arrival<Id>],
    max_wait: Option<&BTreeMap<Priority, u64>>,
) -> Result<Vec<&'a Id>> {
    let promises = Promises::new(max_wait, |&wait| wait.min(NEVER as u64) as Time)?;
    if jobs.is_sorted_by_key(|job| job.arrive) {
        return run(jobs.iter(), &promises);
    }
    let mut sorted: Vec<_> = jobs.iter().map(|job| (job.arrive, job)).collect();
    sorted.sort_by_key(|&(arrive, _)| arrive);
    run(sorted.into_iter().map(|(_, job)| job), &promises)
}

fn run<'a, Id: Debug>(
    sorted: impl ExactSizeIterator<Item = &'a Arrival<Id>>,
    promises: &Promises,
) -> Result<Vec<&'a Id>> {
    let mut queue = Queue::new(!promises.is_empty());
    let (mut ids, mut now) = (Vec::with_capacity(sorted.len()), Time::MIN);
    for job in sorted {
        let Arrival { id, arrive, .. } = job;
        if *arrive > LATEST_ARRIVAL {
            return refuse!(
                InvalidArgument,
                "job {id:?}: arrive must be at most 2^62, not {arrive}"
            );
        }
        let terms = (promises.terms(job.priority, *arrive))
            .map_err(|error| Error::new(error.kind(), format!("job {id:?}: {error}")))?;
        while now < *arrive
            && let Some(next) = queue.pop(now)
        {
            ids.push(next.payload);
            now += 1;
        }
        now = *arrive;
        queue.push(Job { payload: id, terms });
    }
    ids.extend((now..).map_while(|now| Some(queue.pop(now)?.payload)));
    Ok(ids)
}
