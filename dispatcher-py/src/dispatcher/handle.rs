//! `JobDispatcher`.

use std::path::PathBuf;
use std::time::Duration;

use dispatcher_core::{JobId, MaxWait, Options, Placement, Priority};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use super::executor::labelled_id;
use super::{Executor, ManualClock, detach_if_many, job_ids};
use crate::convert;
use crate::daemons::detach;
use crate::errors::OrRaise;
use crate::macros::stats_object;

/// Sends each job to the executor with room that has the lowest `(load + 1) / speed`.
///
/// Every method may be called from any thread, and takes effect at one instant. A call that is
/// refused changes nothing. As a context manager, it closes.
///
/// Args:
///     executors: The first executors, in order.
///     tie_break: Among equally good executors, "rotation" takes the next one round, and
///         "least_recent" the one whose last placement is oldest.
///     max_backlog: How many jobs to accept while no executor has room. None is no limit.
///     max_wait: The longest wait promised to each priority, in seconds, as in `{1: 3, 2: 20}`.
///         Without it, a lower priority number always goes first.
///     max_attempts: A job that has failed this often goes to the dead jobs.
///     heartbeat_timeout: How many seconds an executor may be silent before `reap` fails it. Set it
///         well above the longest gap between heartbeats, or healthy executors' jobs run twice.
///     clock: A `ManualClock` to use in place of monotonic time.
///     journal: A folder that keeps the unfinished and dead jobs, so that they come back when it is
///         opened again. It is made if need be. Dropping such a dispatcher closes it.
///     sync: Whether a job is synced to the journal before the call that accepts it returns.
///         Without that, a kill still loses nothing, but a power cut can lose the latest jobs.
#[pyclass(frozen, weakref, module = "job_dispatcher")]
pub(crate) struct JobDispatcher {
    core: dispatcher_core::JobDispatcher,
}

fn executors(value: &Bound<'_, PyAny>) -> PyResult<Vec<dispatcher_core::Executor>> {
    let convert = |item: Bound<'_, PyAny>| match item.cast::<Executor>() {
        Ok(executor) => Ok(executor.get().0.clone()),
        Err(_) => Err(convert::wrong_type(&item, "each executor", "an Executor")),
    };
    convert::iterate(value)?
        .map(|item| convert(item?))
        .collect()
}

fn max_attempts(value: &Bound<'_, PyAny>) -> PyResult<u32> {
    convert::count(value, "max_attempts")
}

fn heartbeat_timeout(value: &Bound<'_, PyAny>) -> PyResult<Option<Duration>> {
    convert::unless_none(value, |value| convert::seconds(value, "heartbeat_timeout"))
}

/// Lets other threads run while the core waits for its journal.
fn detach_during(wait: &mut (dyn FnMut() + Send)) {
    // It cannot attach while the interpreter shuts down, when no other thread would run.
    if Python::try_attach(|py| detach(py, &mut *wait)).is_none() {
        wait();
    }
}

impl JobDispatcher {
    /// Runs `work`, which may visit every job and executor.
    fn sweep<T: Send>(&self, py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
        let stats = self.core.stats();
        let size = stats.executors + stats.pending + stats.backlog + stats.running + stats.dead;
        detach_if_many(py, size, work)
    }
}

#[pymethods]
impl JobDispatcher {
    #[new]
    #[pyo3(
        signature = (
            executors=Vec::new(), *, tie_break="rotation",
            max_backlog=Options::default().max_backlog, max_wait=None,
            max_attempts=Options::default().max_attempts, heartbeat_timeout=None, clock=None,
            journal=None, sync=Options::default().sync,
        ),
        text_signature = "(executors=(), *, tie_break='rotation', max_backlog=0, max_wait=None, \
            max_attempts=3, heartbeat_timeout=None, clock=None, journal=None, sync=True)"
    )]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        py: Python<'_>,
        #[pyo3(from_py_with = executors)] executors: Vec<dispatcher_core::Executor>,
        tie_break: &str,
        #[pyo3(from_py_with = convert::max_backlog)] max_backlog: Option<usize>,
        #[pyo3(from_py_with = convert::max_wait)] max_wait: Option<MaxWait>,
        #[pyo3(from_py_with = max_attempts)] max_attempts: u32,
        #[pyo3(from_py_with = heartbeat_timeout)] heartbeat_timeout: Option<Duration>,
        clock: Option<&ManualClock>,
        #[pyo3(from_py_with = convert::journal)] journal: Option<PathBuf>,
        sync: bool,
    ) -> PyResult<Self> {
        let options = Options {
            tie_break: tie_break.parse().or_raise()?,
            max_backlog,
            max_wait,
            max_attempts,
            heartbeat_timeout,
            clock: clock.map(|clock| clock.0.clone()),
            journal,
            sync,
            around_disk_wait: Some(detach_during),
        };
        let make = || dispatcher_core::JobDispatcher::with_options(&executors, &options);
        let core = detach(py, make).or_raise()?;
        Ok(Self { core })
    }

    /// Add an executor, last in the order, with the jobs that it has.
    ///
    /// Raises `DuplicateExecutorError` if its ID is taken, or another dispatcher holds it.
    fn add_executor(&self, py: Python<'_>, executor: &Executor) -> PyResult<()> {
        let jobs = executor.0.load() + self.core.stats().backlog;
        detach_if_many(py, jobs, || self.core.add_executor(&executor.0)).or_raise()
    }

    /// Remove an executor and reassign its pending jobs.
    ///
    /// Raises `NoExecutorError` or `QueueFullError` if they would not fit. While it still holds
    /// leases it is draining, and keeps its ID.
    fn remove_executor(&self, py: Python<'_>, executor_id: &str) -> PyResult<()> {
        self.sweep(py, || self.core.remove_executor(executor_id))
            .or_raise()
    }

    /// Accept a job, and return the ID of its executor, or None if it waits in the backlog.
    ///
    /// A lower `priority` is more important. The default is the least important class of
    /// `max_wait`, or else 0. Raises `NoExecutorError` or `QueueFullError` if there is no room.
    #[pyo3(signature = (job_id, *, priority=None))]
    #[inline(always)]
    pub(super) fn dispatch<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = convert::job_id)] job_id: JobId,
        #[pyo3(from_py_with = convert::optional_priority)] priority: Option<Priority>,
    ) -> PyResult<Option<Bound<'py, PyString>>> {
        let id = |placement: Placement<'_>| labelled_id(py, placement.label());
        self.core.dispatch_then(job_id, priority, id).or_raise()
    }

    /// As `dispatch` in a loop, but all or nothing.
    ///
    /// `job_ids` is any iterable of integers. A buffer of int64, such as a NumPy array, is read
    /// directly.
    #[pyo3(signature = (job_ids, *, priority=None))]
    fn dispatch_many(
        &self,
        job_ids: &Bound<'_, PyAny>,
        #[pyo3(from_py_with = convert::optional_priority)] priority: Option<Priority>,
    ) -> PyResult<()> {
        let jobs = job_ids::collect(job_ids)?;
        let dispatch = || self.core.dispatch_many(&jobs, priority);
        detach_if_many(job_ids.py(), jobs.len(), dispatch).or_raise()
    }

    /// Return a copy of each executor's pending jobs, next first, by ID in the order added.
    fn get_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let state = PyDict::new(py);
        for (id, jobs) in self.sweep(py, || self.core.get_state()) {
            state.set_item(id.as_str(), jobs)?;
        }
        Ok(state)
    }

    /// Return a copy of the jobs that no executor has room for, next first.
    fn get_backlog(&self, py: Python<'_>) -> Vec<JobId> {
        self.sweep(py, || self.core.get_backlog())
    }

    /// Return the executor with this ID, which is equal to the one that was added.
    fn get_executor(&self, executor_id: &str) -> PyResult<Executor> {
        self.core.get_executor(executor_id).map(Executor).or_raise()
    }

    /// Remove every waiting job with this ID, and return how many. It scans all waiting jobs.
    fn cancel(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = convert::job_id)] job_id: JobId,
    ) -> PyResult<usize> {
        self.sweep(py, || self.core.cancel(job_id)).or_raise()
    }

    /// Move pending jobs off the backs of the fullest queues, and return how many moved.
    ///
    /// They keep their order. It stops when no job would finish sooner elsewhere.
    fn rebalance(&self, py: Python<'_>) -> PyResult<usize> {
        self.sweep(py, || self.core.rebalance()).or_raise()
    }

    /// Declare a crash. The executor is gone at once, and its jobs return.
    ///
    /// Its running jobs each count one failure. It is never refused for lack of room.
    fn fail_executor(&self, py: Python<'_>, executor_id: &str) -> PyResult<()> {
        self.sweep(py, || self.core.fail_executor(executor_id))
            .or_raise()
    }

    /// Fail every executor that has been silent for more than `heartbeat_timeout`.
    ///
    /// Returns their IDs in the order added. Nothing calls this for you: call it now and then.
    fn reap<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let ids = self.sweep(py, || self.core.reap()).or_raise()?;
        PyList::new(py, ids.iter().map(|id| id.as_str()))
    }

    /// Return the jobs that used up their attempts, in that order. `clear` then forgets them.
    #[pyo3(signature = (*, clear=false))]
    fn get_dead_jobs(&self, py: Python<'_>, clear: bool) -> PyResult<Vec<JobId>> {
        self.sweep(py, || self.core.get_dead_jobs(clear)).or_raise()
    }

    /// Return the counts of jobs by state, and of late starts by class, as `Stats`.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        stats_object!(py, "Stats", self.core.stats(),
            executors draining pending backlog running dead
            accepted completed cancelled failures late)
    }

    /// Wake every waiter. From then on, calls that change anything raise `ClosedError`.
    ///
    /// No job is charged a failure. A journal is synced and given up to its next owner. Closing
    /// again does nothing.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        detach(py, || self.core.close()).or_raise()
    }

    /// Whether it has been closed.
    #[getter]
    fn closed(&self) -> bool {
        self.core.is_closed()
    }

    fn __enter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    #[pyo3(signature = (exc_type, _exc_value, _traceback, /))]
    fn __exit__(
        &self,
        exc_type: &Bound<'_, PyAny>,
        _exc_value: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        self.close(exc_type.py())
    }

    fn __repr__(&self) -> String {
        let stats = self.core.stats();
        let closed = if self.closed() { " closed" } else { "" };
        format!(
            "<JobDispatcher executors={} pending={} backlog={} running={} dead={}{closed}>",
            stats.executors, stats.pending, stats.backlog, stats.running, stats.dead
        )
    }
}
