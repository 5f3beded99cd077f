//! `ManualClock`.

use pyo3::prelude::*;

use crate::convert;
use crate::errors::OrRaise;

/// A clock for `JobDispatcher(clock=...)` that moves only when told to. It starts at 0.
#[pyclass(frozen, module = "job_dispatcher")]
pub(crate) struct ManualClock(pub(super) dispatcher_core::ManualClock);

#[pymethods]
impl ManualClock {
    #[new]
    fn new() -> Self {
        Self(dispatcher_core::ManualClock::new())
    }

    /// The seconds since 0.
    #[getter]
    fn now(&self) -> f64 {
        self.0.now().as_secs_f64()
    }

    /// Move the clock forward.
    fn advance(&self, seconds: &Bound<'_, PyAny>) -> PyResult<()> {
        let span = convert::seconds(seconds, "a clock's advance")?;
        self.0.advance(span).or_raise()
    }

    fn __repr__(&self) -> String {
        format!("<ManualClock now={:?}>", self.now())
    }
}
