//! Units' values and faults as Python objects, and what a value weighs.

use dispatcher_core::workflow::{Fault, Value};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet};
use pyo3::types::{PyString, PyTuple};
use pyo3::{import_exception, intern};

use crate::errors::{self, CancelledError, JobTimeoutError};
use crate::macros::imported;
use crate::pool::task::{Parcel, exception};

import_exception!(job_dispatcher.errors, DependencyError);

/// What a number, or a place in a container, weighs.
const WORD: usize = 8;
/// The least that an object is taken to weigh when it may hold what cannot be seen.
const OPAQUE: usize = 64 << 10;
/// How many objects to look at in a value, and how many of them in one container.
const VISITS: usize = 48;
const SAMPLE: usize = 12;

/// A unit's value or message.
pub(super) struct Weighed {
    pub object: Py<PyAny>,
    pub weight: usize,
}

impl Weighed {
    pub fn new(object: Bound<'_, PyAny>) -> Self {
        Self {
            weight: weigh(&object, &mut VISITS.clone()).unwrap_or(OPAQUE),
            object: object.unbind(),
        }
    }

    pub fn unpacked(py: Python<'_>, parcel: &Parcel) -> PyResult<Self> {
        let mut value = Self::new(parcel.value(py)?);
        if let Parcel::Packed(packet) = parcel
            && packet.len() > OPAQUE
        {
            value.weight = value.weight.max(packet.len());
        }
        Ok(value)
    }
}

/// Estimates the bytes that `object` keeps alive, from a sample of what it holds.
fn weigh(object: &Bound<'_, PyAny>, visits: &mut usize) -> PyResult<usize> {
    *visits = visits.saturating_sub(1);
    let is_small_int = object.is_exact_instance_of::<PyInt>() && object.extract::<i64>().is_ok();
    if is_small_int
        || object.is_none()
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyBool>()
    {
        return Ok(WORD);
    }
    if object.is_exact_instance_of::<PyString>() || object.is_exact_instance_of::<PyBytes>() {
        return object.len();
    }
    if let Ok(dict) = object.cast::<PyDict>() {
        // Copied out first, since weighing may run code that changes the dict.
        let sample = dict.iter().take(SAMPLE).flat_map(<[_; 2]>::from).collect();
        return weigh_items(sample, 2 * dict.len(), visits);
    }
    if object.is_instance_of::<PyTuple>()
        || object.is_exact_instance_of::<PyList>()
        || object.is_exact_instance_of::<PySet>()
        || object.is_exact_instance_of::<PyFrozenSet>()
    {
        let sample = object.try_iter()?.take(SAMPLE).collect::<PyResult<_>>()?;
        return weigh_items(sample, object.len()?, visits);
    }
    if let Ok(buffer) = PyUntypedBuffer::get(object) {
        return Ok(buffer.len_bytes().max(SAMPLE * WORD));
    }
    let py = object.py();
    let own: usize = (imported!(py, "sys", "getsizeof")?.call1((object,))?).extract()?;
    let fields = object
        .getattr_opt(intern!(py, "__dict__"))?
        .filter(|_| *visits > 0);
    let held = fields.map_or(Ok(0), |fields| weigh(&fields, visits))?;
    Ok(own.saturating_add(held).max(OPAQUE))
}

fn weigh_items(sample: Vec<Bound<'_, PyAny>>, count: usize, visits: &mut usize) -> PyResult<usize> {
    let (mut total, mut seen) = (0usize, 0);
    while *visits > 0 && seen < sample.len() {
        total = total.saturating_add(weigh(&sample[seen], visits)?);
        seen += 1;
    }
    Ok((total / seen.max(1))
        .saturating_add(WORD)
        .saturating_mul(count))
}

pub(super) fn value_to_python<'py>(
    py: Python<'py>,
    value: &Value<Weighed>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut unfilled = Vec::new();
    let shallow = |value, unfilled: &mut Vec<_>| match value {
        &Value::Nothing => py.None().into_bound(py),
        Value::<Weighed>::One(value) => value.object.bind(py).clone(),
        Value::List(items) => {
            let list = PyList::empty(py);
            unfilled.push((list.clone(), items));
            list.into_any()
        }
    };
    let whole = shallow(value, &mut unfilled);
    while let Some((list, items)) = unfilled.pop() {
        (items.iter()).try_for_each(|item| list.append(shallow(item, &mut unfilled)))?;
    }
    Ok(whole)
}

pub(super) fn values_to_python<'py>(
    py: Python<'py>,
    values: &[Value<Weighed>],
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    values
        .iter()
        .map(|value| value_to_python(py, value))
        .collect()
}

pub(super) fn fault_to_python(py: Python<'_>, fault: &Fault<Parcel>) -> PyErr {
    let words = || fault.map(|_| "").to_string();
    match fault {
        Fault::Failed { failure, .. } => exception(py, failure),
        Fault::Aborted { failure, .. } => {
            let error = DependencyError::new_err(words());
            error.set_cause(py, failure.as_ref().map(|failure| exception(py, failure)));
            error
        }
        Fault::Cancelled => CancelledError::new_err(words()),
        Fault::TimedOut(_) => JobTimeoutError::new_err(words()),
        Fault::Refused(error) => errors::exception(error.clone()),
    }
}
