//! The controller's iterator, and the results that it yields.

use std::sync::{Arc, Mutex};

use dispatcher_core::workflow::driver::{Reader, Reading};
use dispatcher_core::workflow::{Event, Fault, UnitId};
use pyo3::IntoPyObjectExt;
use pyo3::gc::{PyTraverseError, PyVisit};
use pyo3::prelude::*;

use super::host::PyHost;
use super::plans::id_to_python;
use super::values::{Weighed, fault_to_python};
use crate::daemons::{detach, park_at_exit};
use crate::macros::imported;
use crate::pool::lock;
use crate::pool::task::Parcel;

/// How a unit ended. While it is held, new work can depend on that unit.
#[pyclass(frozen, name = "Result", module = "job_dispatcher")]
pub(crate) struct UnitResult {
    id: UnitId,
    outcome: Result<Arc<Weighed>, Py<PyAny>>,
}

#[pymethods]
impl UnitResult {
    /// The unit's ID.
    #[getter]
    fn id<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        id_to_python(py, &self.id)
    }

    /// What the unit returned. If it failed or was aborted, this raises its error.
    #[getter]
    fn value(&self, py: Python<'_>) -> PyResult<&Py<PyAny>> {
        match &self.outcome {
            Ok(value) => Ok(&value.object),
            Err(error) => Err(PyErr::from_value(error.bind(py).clone())),
        }
    }

    /// The unit's error, or None if it succeeded.
    #[getter]
    fn error(&self) -> Option<&Py<PyAny>> {
        self.outcome.as_ref().err()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        park_at_exit();
        let (field, object) = match &self.outcome {
            Ok(value) => ("value", &value.object),
            Err(error) => ("error", error),
        };
        let (id, object) = (self.id(py).repr()?, object.bind(py).repr()?);
        Ok(format!("Result(id={id}, {field}={object})"))
    }

    /// An error's traceback may lead back here. A value is shared, so not this object's to show.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(self.error())
    }
}

/// Iterates over a job's results, with or without the messages in between.
#[pyclass(frozen, module = "job_dispatcher._native")]
pub(crate) struct Events {
    /// Until it is exhausted.
    reader: Mutex<Option<Arc<Reader<PyHost>>>>,
    wants_messages: bool,
}

impl Events {
    pub(super) fn new(reader: Reader<PyHost>, wants_messages: bool) -> Self {
        Self {
            reader: Mutex::new(Some(Arc::new(reader))),
            wants_messages,
        }
    }
}

fn event_to_python(py: Python<'_>, event: Event<Weighed, Parcel>) -> PyResult<Bound<'_, PyAny>> {
    match event {
        Event::Message(message) => {
            let class = imported!(py, "job_dispatcher._workflow.context", "Message")?;
            let id = id_to_python(py, &message.id);
            class.call1((id, message.attempt, message.value.object))
        }
        Event::Result(result) => {
            let error = |fault| fault_to_python(py, &fault).into_value(py).into_any();
            let (id, outcome) = (result.id, result.value.map_err(error));
            UnitResult { id, outcome }.into_bound_py_any(py)
        }
    }
}

#[pymethods]
impl Events {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let reader = lock(&self.reader).clone();
        while let Some(reader) = &reader {
            match reader.poll() {
                Reading::Event(Event::Message(_)) if !self.wants_messages => {}
                Reading::Event(event) => return event_to_python(py, event).map(Some),
                Reading::Pending => detach(py, || reader.wait()),
                Reading::Over => return Err(fault_to_python(py, &Fault::Cancelled)),
                Reading::Exhausted => break,
            }
        }
        self.close();
        Ok(None)
    }

    /// Stops reading, as dropping it does.
    fn close(&self) {
        let reader = lock(&self.reader).take();
        drop(reader);
    }
}
