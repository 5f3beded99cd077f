//! Numbers as tables hold them: whole ones may come as floats, and any may be missing.

use dispatcher_core::Priority;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::convert::{reworded, wrong_type};
use crate::daemons::park_at_exit;

/// The same kind of error, with `place` in front. Errors of other kinds pass unchanged.
#[cold]
pub(super) fn located(py: Python<'_>, error: PyErr, place: &str) -> PyErr {
    let kind = error.get_type(py);
    let ours = [
        py.get_type::<PyTypeError>(),
        py.get_type::<PyValueError>(),
        py.get_type::<PyOverflowError>(),
    ];
    match ours.iter().any(|ours| ours.is(&kind)) {
        true => PyErr::from_type(kind, format!("{place}: {}", error.value(py))),
        false => error,
    }
}

/// An integer, or a float without a fraction.
#[inline(always)]
pub(super) fn whole<T: TryFrom<i64>>(value: &Bound<'_, PyAny>, name: &str) -> PyResult<T> {
    match value.extract() {
        Ok(integer) => narrow(integer, name),
        Err(error) if !error.is_instance_of::<PyTypeError>(value.py()) => {
            Err(reworded(error, value, name, "a signed 64-bit integer"))
        }
        Err(_) => match value.extract() {
            Ok(float) => whole_float(float, name),
            Err(_) => Err(wrong_type(value, name, "a whole number")),
        },
    }
}

fn whole_float<T: TryFrom<i64>>(float: f64, name: &str) -> PyResult<T> {
    if float as i64 as f64 == float {
        return narrow(float as i64, name);
    }
    Err(PyValueError::new_err(format!(
        "{name} must be a whole number of at most 64 bits, not {float:?}"
    )))
}

#[inline(always)]
fn narrow<T: TryFrom<i64>>(integer: i64, name: &str) -> PyResult<T> {
    T::try_from(integer).map_err(|_| {
        let bits = 8 * size_of::<T>();
        PyOverflowError::new_err(format!("{name} must fit in {bits} bits, not be {integer}"))
    })
}

fn each_row<Item, T>(
    py: Python<'_>,
    items: impl ExactSizeIterator<Item = Item>,
    convert: impl Fn(Item) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    park_at_exit();
    let mut column = Vec::with_capacity(items.len());
    for (row, item) in items.enumerate() {
        column.push(convert(item).map_err(|error| located(py, error, &format!("row {row}")))?);
    }
    Ok(column)
}

/// Copies a list of numbers, or a buffer of native floats, so that it can be read without the GIL.
pub(super) fn floats(column: &Bound<'_, PyAny>, name: &str) -> PyResult<Vec<f64>> {
    let Ok(list) = column.cast::<PyList>() else {
        return PyBuffer::get(column)?.to_vec(column.py());
    };
    each_row(column.py(), list.iter(), |item| {
        (item.extract()).map_err(|error| reworded(error, &item, name, "a number"))
    })
}

/// As [`floats`], from a list or from a buffer of native 64-bit integers or floats.
pub(super) fn priorities(column: &Bound<'_, PyAny>) -> PyResult<Vec<Priority>> {
    let py = column.py();
    if let Ok(list) = column.cast::<PyList>() {
        each_row(py, list.iter(), |item| whole(&item, "priority"))
    } else if let Ok(buffer) = PyBuffer::<i64>::get(column) {
        let integers = buffer.to_vec(py)?.into_iter();
        each_row(py, integers, |integer| narrow(integer, "priority"))
    } else {
        let floats = floats(column, "priority")?.into_iter();
        each_row(py, floats, |float| whole_float(float, "priority"))
    }
}
