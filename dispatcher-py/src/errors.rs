//! The core's errors as Python exceptions. The classes are in `job_dispatcher/errors.py`.

use dispatcher_core::{Error, ErrorKind};
use pyo3::exceptions::PyValueError;
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::daemons::park_at_exit;

import_exception!(job_dispatcher.errors, NoExecutorError);
import_exception!(job_dispatcher.errors, QueueFullError);
import_exception!(job_dispatcher.errors, UnknownExecutorError);
import_exception!(job_dispatcher.errors, DuplicateExecutorError);
import_exception!(job_dispatcher.errors, StaleLeaseError);
import_exception!(job_dispatcher.errors, ClosedError);
import_exception!(job_dispatcher.errors, JournalError);
import_exception!(job_dispatcher.errors, ExecutorCrashedError);
import_exception!(job_dispatcher.errors, ExecutorStartError);
import_exception!(job_dispatcher.errors, JobTimeoutError);
import_exception!(concurrent.futures, CancelledError);

/// The exception for a refusal.
#[cold]
pub(crate) fn exception(error: Error) -> PyErr {
    park_at_exit();
    let message = error.to_string();
    match error.kind() {
        ErrorKind::InvalidArgument => PyValueError::new_err(message),
        ErrorKind::NoExecutor => NoExecutorError::new_err(message),
        ErrorKind::QueueFull => QueueFullError::new_err(message),
        ErrorKind::UnknownExecutor => UnknownExecutorError::new_err(message),
        ErrorKind::DuplicateExecutor => DuplicateExecutorError::new_err(message),
        ErrorKind::StaleLease => StaleLeaseError::new_err(message),
        ErrorKind::Closed => ClosedError::new_err(message),
        ErrorKind::Journal => JournalError::new_err(message),
    }
}

/// Turns the core's result into Python's.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for dispatcher_core::Result<T> {
    #[inline(always)]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}
