//! `order`: reads the jobs, and hands back their IDs.

use dispatcher_core::planning::{self, Arrival};
use pyo3::exceptions::{PyKeyError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use super::numbers::{located, whole};
use crate::convert::{iterate, unless_none, waits_by_priority, wrong_type};
use crate::errors::OrRaise;

/// How many jobs to read between checks for Ctrl-C.
const SIGNAL_INTERVAL: usize = 1 << 16;

/// The IDs of `jobs` in the order that one worker runs them, at one minute a job.
///
/// A job is a mapping with an "id" (any object), the whole minute at which it will "arrive", and a
/// "priority". `max_wait` gives each priority's longest wait in whole minutes. The worker is never
/// idle while a job waits, and whenever some order keeps every promise, this one does.
#[pyfunction]
pub(crate) fn order<'py>(
    jobs: &Bound<'py, PyAny>,
    max_wait: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyList>> {
    let py = jobs.py();
    let max_wait = unless_none(max_wait, |waits| waits_by_priority(waits, minutes))?;
    let keys = [
        intern!(py, "id"),
        intern!(py, "arrive"),
        intern!(py, "priority"),
    ];
    let mut arrivals = Vec::with_capacity(jobs.cast::<PyList>().map_or(0, |list| list.len()));
    for (index, job) in iterate(jobs)?.enumerate() {
        arrivals.push(arrival(&job?, index, keys)?);
        if arrivals.len() % SIGNAL_INTERVAL == 0 {
            py.check_signals()?;
        }
    }
    let ids = planning::order(&arrivals, max_wait.as_ref()).or_raise()?;
    PyList::new(py, ids)
}

fn minutes(wait: &Bound<'_, PyAny>, name: &str) -> PyResult<u64> {
    let minutes: i64 = whole(wait, name)?;
    u64::try_from(minutes).map_err(|_| {
        PyValueError::new_err(format!("{name} must be 0 or more minutes, not {minutes}"))
    })
}

#[inline(always)]
fn arrival<'py>(
    job: &Bound<'py, PyAny>,
    index: usize,
    [id, arrive, priority]: [&Bound<'py, PyString>; 3],
) -> PyResult<Arrival<Bound<'py, PyAny>>> {
    let py = job.py();
    let id =
        field(job, id).map_err(|error| located(py, error, &format!("job at index {index}")))?;
    let read = || {
        let arrive = whole(&field(job, arrive)?, "arrive")?;
        let priority = unless_none(&field(job, priority)?, |class| whole(class, "priority"))?;
        Ok((arrive, priority))
    };
    let (arrive, priority) = read().map_err(|error| located(py, error, &format!("job {id:?}")))?;
    Ok(Arrival {
        id,
        arrive,
        priority,
    })
}

#[inline(always)]
fn field<'py>(job: &Bound<'py, PyAny>, key: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
    if let Ok(dict) = job.cast_exact::<PyDict>()
        && let Some(value) = dict.get_item(key)?
    {
        return Ok(value);
    }
    field_of_any(job, key)
}

#[cold]
fn field_of_any<'py>(
    job: &Bound<'py, PyAny>,
    key: &Bound<'py, PyString>,
) -> PyResult<Bound<'py, PyAny>> {
    job.get_item(key).map_err(|error| {
        let fields = "'id', 'arrive' and 'priority'";
        if error.is_instance_of::<PyKeyError>(job.py()) {
            PyValueError::new_err(format!("{key:?} is missing: a job needs {fields}"))
        } else if error.is_instance_of::<PyTypeError>(job.py()) {
            wrong_type(job, "a job", &format!("a mapping with {fields}"))
        } else {
            error
        }
    })
}
