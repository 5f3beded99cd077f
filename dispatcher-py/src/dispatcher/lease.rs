//! `Lease`.

use dispatcher_core::{ErrorKind, JobId};
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// One attempt at a job, from `Executor.start_next_job`.
///
/// It counts toward its executor's load until `complete()` or `fail()`, and fails if it is dropped
/// unfinished. As a context manager it completes, or fails on an exception, unless the body has
/// ended it.
#[pyclass(frozen, module = "job_dispatcher")]
pub(crate) struct Lease(pub(super) dispatcher_core::Lease);

#[pymethods]
impl Lease {
    /// The job.
    #[getter]
    fn job_id(&self) -> JobId {
        self.0.job_id()
    }

    /// Which attempt this is, from 1.
    #[getter]
    fn attempt(&self) -> u32 {
        self.0.attempt()
    }

    /// Report the job done. Raises `StaleLeaseError` if the lease has already ended.
    fn complete(&self) -> PyResult<()> {
        self.0.complete().or_raise()
    }

    /// Report a failure: the job returns, or goes to the dead jobs if this was its last attempt.
    ///
    /// Raises `StaleLeaseError` if the lease has already ended.
    fn fail(&self) -> PyResult<()> {
        self.0.fail().or_raise()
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
        if self.0.is_reported() {
            return Ok(());
        }
        if exc_type.is_none() {
            return self.complete();
        }
        match self.0.fail() {
            // Nothing is left to fail, and the body's exception must not be hidden.
            Err(error) if matches!(error.kind(), ErrorKind::StaleLease | ErrorKind::Closed) => {
                Ok(())
            }
            outcome => outcome.or_raise(),
        }
    }

    fn __repr__(&self) -> String {
        let (job_id, attempt) = (self.job_id(), self.attempt());
        let reported = if self.0.is_reported() { " ended" } else { "" };
        format!("<Lease job_id={job_id} attempt={attempt}{reported}>")
    }
}
