//! A Python call as a pool's job, on every back end.

use std::sync::Arc;

use dispatcher_core::pool::{Failure, Outcome, Task};
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::codec;
use super::packet::Packet;
use crate::errors::{CancelledError, ExecutorCrashedError, ExecutorStartError};
use crate::errors::{JobTimeoutError, NoExecutorError};

/// What to run; see [`Home::prepare`](super::engine::Home::prepare).
pub(crate) enum Call {
    /// Up to two arguments, without the tuple that the garbage collector would keep visiting.
    Short(Py<PyAny>, [Option<Py<PyAny>>; 2]),
    Live {
        function: Py<PyAny>,
        args: Py<PyTuple>,
        kwargs: Option<Py<PyDict>>,
    },
    Packed(Packet),
    /// Bytes, or a reference into Ray's object store.
    Sealed(Py<PyAny>),
}

/// A value or an exception. One from another process is unpacked only when somebody wants it, so
/// that collecting it needs no GIL.
pub(crate) enum Parcel {
    Live(Py<PyAny>),
    Packed(Packet),
    /// The core's error, such as a failed write to the journal.
    Refusal(dispatcher_core::Error),
}

impl Parcel {
    pub fn of_error(py: Python<'_>, error: PyErr) -> Self {
        Self::Live(error.into_value(py).into_any())
    }

    /// Runs no Python code.
    pub fn clone_ref(&self, py: Python<'_>) -> Self {
        match self {
            Self::Live(object) => Self::Live(object.clone_ref(py)),
            Self::Packed(packet) => Self::Packed(packet.clone()),
            Self::Refusal(error) => Self::Refusal(error.clone()),
        }
    }

    /// As a job's value.
    #[inline]
    pub fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Live(value) => Ok(value.bind(py).clone()),
            Self::Packed(packet) => codec::unpack(py, packet),
            Self::Refusal(_) => Err(self.error(py).0),
        }
    }

    /// As a job's error, and whether it is final: the call or its outcome could not travel.
    pub fn error(&self, py: Python<'_>) -> (PyErr, bool) {
        match self {
            Self::Live(error) => (PyErr::from_value(error.bind(py).clone()), false),
            Self::Packed(packet) => match codec::unpack_error(py, packet) {
                Ok((error, is_final)) => (PyErr::from_value(error), is_final),
                Err(error) => (error, true),
            },
            Self::Refusal(error) => (crate::errors::exception(error.clone()), true),
        }
    }
}

/// The exception for a failure.
pub(crate) fn exception(py: Python<'_>, failure: &Failure<Parcel>) -> PyErr {
    let words = || failure.map(|_| "").to_string();
    match failure {
        Failure::Error(error) => error.error(py).0,
        Failure::Crashed { .. } => ExecutorCrashedError::new_err(words()),
        Failure::TimedOut { .. } => JobTimeoutError::new_err(words()),
        Failure::Cancelled => CancelledError::new_err(()),
        Failure::NoExecutor => NoExecutorError::new_err(words()),
        Failure::CannotStart { cause, .. } => {
            let cause = cause.error(py).0;
            let error = ExecutorStartError::new_err(failure.map(|_| &cause).to_string());
            error.set_cause(py, Some(cause));
            error
        }
    }
}

/// Whoever a job reports to. It is called under no lock, with or without the GIL.
pub(crate) trait Recipient: Send + Sync {
    /// The job's one outcome.
    fn settle(self: Arc<Self>, outcome: Outcome<PyTask>);

    /// An attempt has failed, and unless the job is cancelled first, another follows.
    fn will_retry(&self) {}

    /// Answers what a running job sent down its [`Line`](super::Line). An error is raised there.
    fn answer<'py>(
        &self,
        _attempt: u32,
        _request: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Err(PyRuntimeError::new_err("this job takes no requests"))
    }
}

pub(crate) struct PyTask {
    pub call: Call,
    /// The function gets a [`Line`](super::Line) before its other arguments.
    pub has_line: bool,
    /// The exception classes that are worth a retry; `None` is `Exception`.
    pub retry_on: Option<Arc<Py<PyAny>>>,
    pub recipient: Arc<dyn Recipient>,
}

impl Task for PyTask {
    type Value = Parcel;
    type Error = Parcel;

    fn wants_retry(&mut self, failure: &Failure<Parcel>) -> bool {
        let is_wanted = Python::attach(|py| {
            let (error, is_final) = match failure {
                Failure::Error(error) => error.error(py),
                _ => (exception(py, failure), false),
            };
            !is_final
                && match &self.retry_on {
                    Some(classes) => error.is_instance(py, classes.bind(py)),
                    None => error.is_instance_of::<PyException>(py),
                }
        });
        if is_wanted {
            self.recipient.will_retry();
        }
        is_wanted
    }

    #[inline]
    fn settle(self, outcome: Outcome<Self>) {
        // First, so that the arguments are free by the time anybody hears of the outcome.
        drop(self.call);
        self.recipient.settle(outcome);
    }
}
