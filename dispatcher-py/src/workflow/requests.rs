//! Answers what a `Context` asks of its job: a verb, or a tuple of a verb and its arguments.

use dispatcher_core::workflow::Value;
use dispatcher_core::workflow::driver::UnitHandle;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::host::PyHost;
use super::plans;
use super::reading::Events;
use super::values::{Weighed, values_to_python};
use crate::errors::OrRaise;

pub(super) fn answer<'py>(
    unit: &UnitHandle<PyHost>,
    inputs: &[Value<Weighed>],
    attempt: u32,
    request: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    unit.host().home.birthplace.check()?;
    let (py, argument) = (request.py(), |index: usize| request.get_item(index));
    let verb = match request.cast::<PyString>() {
        Ok(verb) => verb.clone(),
        Err(_) => argument(0)?.cast_into()?,
    };
    match verb.to_str()? {
        "attempt" => return attempt.into_bound_py_any(py),
        "cancelled" => return unit.is_cancelled().into_bound_py_any(py),
        "dependencies" => return values_to_python(py, inputs)?.into_bound_py_any(py),
        verb @ ("results" | "events") => {
            let reader = (unit.reader()).map_err(|e| PyRuntimeError::new_err(e.to_string()))?;
            return Events::new(reader, verb == "events").into_bound_py_any(py);
        }
        "schedule" => (unit.schedule(attempt, plans::plan(&argument(1)?)?)).or_raise()?,
        "send" => unit.send(attempt, Weighed::new(argument(1)?)),
        "progress" => {
            let (fraction, message) = (argument(1)?.extract()?, argument(2)?.extract()?);
            (unit.report_progress(attempt, fraction, message)).or_raise()?;
        }
        other => return Err(PyRuntimeError::new_err(format!("no request {other:?}"))),
    }
    Ok(py.None().into_bound(py))
}
