//! `Executor`.

use std::sync::Arc;
use std::time::Duration;

use dispatcher_core::{ExecutorOptions, JobId, Label};
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::{Lease, detach_if_many};
use crate::convert;
use crate::errors::OrRaise;
use crate::signals::detach_interruptibly;

/// A named queue of jobs that a worker takes from.
///
/// It works alone until a `JobDispatcher` holds it, and again, empty, after it has left. Two
/// objects are equal when they are the same executor, not when they share an ID.
///
/// Args:
///     executor_id: Any non-empty string without NUL.
///     capacity: The most jobs that it holds, pending and running. None is no limit.
///     speed: How fast it works, relative to the others. Twice the speed gets twice the load.
#[pyclass(frozen, eq, hash, weakref, module = "job_dispatcher")]
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Executor(pub(super) dispatcher_core::Executor);

/// An executor's ID as a Python string, made once so that `dispatch` allocates nothing.
///
/// It is always an exact `str`, which has no finalizer and no weak references: the core may let go
/// of it under a lock without any Python code running.
struct IdLabel(Py<PyString>);

/// The ID in an executor's label. It only counts a reference, so it may run under a core lock.
#[inline(always)]
pub(super) fn labelled_id<'py>(py: Python<'py>, label: Option<&Label>) -> Bound<'py, PyString> {
    let id = label.and_then(|label| label.downcast_ref::<IdLabel>());
    let IdLabel(id) = id.expect("`Executor::new` labels every executor");
    id.bind(py).clone()
}

fn capacity(value: &Bound<'_, PyAny>) -> PyResult<Option<usize>> {
    convert::unless_none(value, |value| convert::count(value, "capacity"))
}

fn timeout(value: &Bound<'_, PyAny>) -> PyResult<Option<Duration>> {
    convert::unless_none(value, |value| convert::seconds(value, "timeout"))
}

#[pymethods]
impl Executor {
    #[new]
    #[pyo3(signature = (executor_id, *, capacity=None, speed=1.0))]
    fn new(
        py: Python<'_>,
        executor_id: &str,
        #[pyo3(from_py_with = capacity)] capacity: Option<usize>,
        speed: f64,
    ) -> PyResult<Self> {
        let label = IdLabel(PyString::new(py, executor_id).unbind());
        let options = ExecutorOptions {
            capacity,
            speed,
            label: Some(Arc::new(label)),
        };
        let executor = dispatcher_core::Executor::with_options(executor_id, options);
        executor.map(Self).or_raise()
    }

    /// Its name.
    #[getter]
    fn id<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        labelled_id(py, self.0.label())
    }

    /// Its pending jobs plus its running ones.
    #[getter]
    fn load(&self) -> usize {
        self.0.load()
    }

    /// A copy of its pending jobs, in the order they would leave if the clock stood still.
    #[getter]
    fn pending_jobs(&self, py: Python<'_>) -> Vec<JobId> {
        detach_if_many(py, self.0.load(), || self.0.pending_jobs())
    }

    /// The most jobs that it holds; None is no limit. Lowering it below the load evicts nothing.
    #[getter]
    fn capacity(&self) -> Option<usize> {
        self.0.capacity()
    }

    #[setter]
    fn set_capacity(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.set_capacity(capacity(value)?).or_raise()
    }

    /// How fast it works, relative to the others. A change applies to placements from then on.
    #[getter]
    fn speed(&self) -> f64 {
        self.0.speed()
    }

    #[setter]
    fn set_speed(&self, speed: f64) -> PyResult<()> {
        self.0.set_speed(speed).or_raise()
    }

    /// Give this executor a job, at the default priority. Raises `QueueFullError` if it is full.
    fn assign_job(&self, #[pyo3(from_py_with = convert::job_id)] job_id: JobId) -> PyResult<()> {
        self.0.assign_job(job_id).or_raise()
    }

    /// Hand over the next job for good, or return None if nothing is pending.
    #[inline(always)]
    pub(super) fn execute_next_job(&self) -> PyResult<Option<JobId>> {
        self.0.execute_next_job().or_raise()
    }

    /// Lend the next job as a `Lease`, or return None if none comes within `timeout` seconds.
    ///
    /// `timeout=None` waits for ever. A wait releases the GIL and answers Ctrl-C. Raises
    /// `UnknownExecutorError` once the executor is out, and `ClosedError` once its dispatcher is
    /// closed; both wake a wait.
    #[pyo3(signature = (timeout=Some(Duration::ZERO)), text_signature = "($self, timeout=0)")]
    fn start_next_job(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = timeout)] timeout: Option<Duration>,
    ) -> PyResult<Option<Lease>> {
        let mut lease = self.0.start_next_job(Some(Duration::ZERO)).or_raise()?;
        if lease.is_none() && timeout != Some(Duration::ZERO) {
            let started = detach_interruptibly(py, |keep_waiting| match keep_waiting {
                Some(keep_waiting) => self.0.start_next_job_while(timeout, keep_waiting),
                None => self.0.start_next_job(timeout),
            });
            lease = started?.or_raise()?;
        }
        Ok(lease.map(Lease))
    }

    /// Give a sign of life. Raises `UnknownExecutorError` once the executor is gone.
    fn heartbeat(&self) -> PyResult<()> {
        self.0.heartbeat().or_raise()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let capacity = self.capacity().into_pyobject(py)?;
        Ok(format!(
            "<Executor {} load={} capacity={capacity} speed={:?}>",
            self.id(py).repr()?,
            self.load(),
            self.speed()
        ))
    }
}
