//! Arguments that several calls share. Each error names the argument, and what it must be.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use dispatcher_core::{JobId, MaxWait, Priority};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDelta, PyInt, PyIterator, PyMapping};

use crate::daemons::park_at_exit;
use crate::errors::OrRaise;

/// The `TypeError` for a `value` that is not what `argument` must be.
#[cold]
pub(crate) fn wrong_type(value: &Bound<'_, PyAny>, argument: &str, expected: &str) -> PyErr {
    park_at_exit();
    match value.get_type().name() {
        Ok(found) => PyTypeError::new_err(format!("{argument} must be {expected}, not {found}")),
        Err(error) => error,
    }
}

/// Rewords Python's own conversion errors, which speak of C types. Any other passes unchanged.
#[cold]
pub(crate) fn reworded(
    error: PyErr,
    value: &Bound<'_, PyAny>,
    argument: &str,
    expected: &str,
) -> PyErr {
    park_at_exit();
    if error.is_instance_of::<PyTypeError>(value.py()) {
        wrong_type(value, argument, expected)
    } else if error.is_instance_of::<PyOverflowError>(value.py()) {
        let found = value.str().map(|text| text.to_string());
        let found = found.as_deref().unwrap_or("one this large");
        PyOverflowError::new_err(format!("{argument} must be {expected}, not {found:.40}"))
    } else {
        error
    }
}

/// Extracts a value, by Python code of its own if it has that, such as `__index__`.
#[inline(always)]
fn extract<'py, T: FromPyObjectOwned<'py>>(value: &Bound<'py, PyAny>) -> PyResult<T> {
    if !value.is_exact_instance_of::<PyInt>() {
        park_at_exit();
    }
    value.extract().map_err(Into::into)
}

/// Iterates over any iterable, which may be a generator.
pub(crate) fn iterate<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyIterator>> {
    park_at_exit();
    value.try_iter()
}

#[inline(always)]
pub(crate) fn job_id(value: &Bound<'_, PyAny>) -> PyResult<JobId> {
    extract(value).map_err(|error| reworded(error, value, "a job ID", "a signed 64-bit integer"))
}

#[inline(always)]
pub(crate) fn priority(value: &Bound<'_, PyAny>) -> PyResult<Priority> {
    extract(value).map_err(|error| reworded(error, value, "a priority", "a signed 32-bit integer"))
}

/// A `priority=` argument, where `None` asks for the default class.
#[inline(always)]
pub(crate) fn optional_priority(value: &Bound<'_, PyAny>) -> PyResult<Option<Priority>> {
    unless_none(value, priority)
}

/// `None` for Python's `None`, and otherwise what `convert` makes of `value`.
#[inline(always)]
pub(crate) fn unless_none<'py, T>(
    value: &Bound<'py, PyAny>,
    convert: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Option<T>> {
    (!value.is_none()).then(|| convert(value)).transpose()
}

/// An integer that is not negative, as the unsigned type `T`.
pub(crate) fn count<T: TryFrom<i128>>(value: &Bound<'_, PyAny>, argument: &str) -> PyResult<T> {
    let expected = || format!("an integer of at most {} bits", 8 * size_of::<T>());
    let number: i128 =
        extract(value).map_err(|error| reworded(error, value, argument, &expected()))?;
    T::try_from(number).map_err(|_| match number {
        ..0 => PyValueError::new_err(format!("{argument} cannot be negative, and is {number}")),
        _ => PyOverflowError::new_err(format!("{argument} must be {}, not {number}", expected())),
    })
}

/// A `max_backlog=` argument, where `None` is no limit.
pub(crate) fn max_backlog(value: &Bound<'_, PyAny>) -> PyResult<Option<usize>> {
    unless_none(value, |value| count(value, "max_backlog"))
}

/// A `journal=` argument: a string or a path.
pub(crate) fn journal(value: &Bound<'_, PyAny>) -> PyResult<Option<PathBuf>> {
    let path = unless_none(value, extract);
    path.map_err(|error| reworded(error, value, "journal", "the path of a folder"))
}

/// A number of seconds, or a `timedelta`.
pub(crate) fn seconds(value: &Bound<'_, PyAny>, argument: &str) -> PyResult<Duration> {
    dispatcher_core::seconds(float_seconds(value, argument)?, argument).or_raise()
}

/// As [`seconds`], but neither checked nor rounded.
pub(crate) fn float_seconds(value: &Bound<'_, PyAny>, argument: &str) -> PyResult<f64> {
    match extract(value) {
        Ok(number) => Ok(number),
        Err(_) if value.is_instance_of::<PyDelta>() => {
            value.call_method0("total_seconds")?.extract()
        }
        Err(error) => Err(reworded(error, value, argument, "seconds or a timedelta")),
    }
}

/// A `max_wait=` argument in seconds.
pub(crate) fn max_wait(value: &Bound<'_, PyAny>) -> PyResult<Option<MaxWait>> {
    unless_none(value, |value| waits_by_priority(value, seconds))
}

/// A `max_wait` mapping in any unit. `wait` gets each value, and the name to give it in an error.
pub(crate) fn waits_by_priority<'py, Wait>(
    value: &Bound<'py, PyAny>,
    wait: impl Fn(&Bound<'py, PyAny>, &str) -> PyResult<Wait>,
) -> PyResult<BTreeMap<Priority, Wait>> {
    let Ok(mapping) = value.cast::<PyMapping>() else {
        let expected = "a mapping from priority to wait, such as {1: 3, 2: 20}";
        return Err(wrong_type(value, "max_wait", expected));
    };
    let convert = |item: Bound<'py, PyAny>| {
        let class = priority(&item.get_item(0)?)?;
        let name = format!("max_wait[{class}]");
        Ok((class, wait(&item.get_item(1)?, &name)?))
    };
    park_at_exit();
    mapping.items()?.into_iter().map(convert).collect()
}
