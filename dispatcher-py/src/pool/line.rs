//! A running job's way to its [`Recipient`](super::task::Recipient), wherever the job runs.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

type Ask = dyn for<'py> Fn(&Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> + Send + Sync;

/// Carries requests from one attempt at a job to whoever submitted it.
#[pyclass(frozen, module = "job_dispatcher._native")]
pub(crate) struct Line(Box<Ask>);

impl Line {
    /// `args`, after a line whose requests go to `ask`.
    pub fn before<'py>(
        args: &Bound<'py, PyTuple>,
        ask: impl for<'a> Fn(&Bound<'a, PyAny>) -> PyResult<Bound<'a, PyAny>> + Send + Sync + 'static,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let line = Bound::new(args.py(), Self(Box::new(ask)))?.into_any();
        let all: Vec<_> = std::iter::once(line).chain(args).collect();
        PyTuple::new(args.py(), all)
    }
}

#[pymethods]
impl Line {
    /// Sends `request`, and returns the answer or raises its error. Any thread may call it.
    fn request<'py>(&self, request: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        (self.0)(request)
    }
}
