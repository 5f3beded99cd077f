//! Work, as `_workflow/work.py` writes it out, and IDs.

use dispatcher_core::workflow::{Name, Plan, Step, Unit, UnitId};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString, PyTuple};

use crate::convert;
use crate::errors::OrRaise;

/// A unit's input, and its own worker or `None`.
pub(super) struct Payload {
    pub input: Py<PyAny>,
    pub worker: Py<PyAny>,
}

pub(super) fn id_to_python<'py>(py: Python<'py>, id: &UnitId) -> Bound<'py, PyAny> {
    match id {
        UnitId::Text(text) => PyString::new(py, text).into_any(),
        UnitId::Number(number) => PyInt::new(py, *number).into_any(),
        UnitId::Position(_) => PyString::new(py, &id.to_string()).into_any(),
    }
}

/// An ID, or a tuple that holds a tag.
fn name(name: &Bound<'_, PyAny>) -> PyResult<Name> {
    if let Ok(tag) = name.cast_exact::<PyTuple>() {
        return Ok(Name::Tag(tag.get_borrowed_item(0)?.extract()?));
    }
    if let Ok(text) = name.cast::<PyString>() {
        return Ok(Name::Id(text.to_str()?.into()));
    }
    let expected = "a string or a signed 64-bit integer";
    let number = name
        .extract()
        .map_err(|e| convert::reworded(e, name, "a unit's ID", expected));
    Ok(Name::Id(UnitId::Number(number?)))
}

pub(super) fn unit(fields: &Bound<'_, PyAny>) -> PyResult<Unit<Payload>> {
    let (input, worker, own, others): (_, _, Bound<'_, PyAny>, Bound<'_, PyTuple>) =
        fields.extract()?;
    Ok(Unit {
        payload: Payload { input, worker },
        name: Some(name(&own)?),
        dependencies: others
            .iter()
            .map(|other| name(&other))
            .collect::<PyResult<_>>()?,
    })
}

fn step(fields: Bound<'_, PyAny>) -> PyResult<Step<Payload>> {
    Ok(match fields.cast::<PyTuple>()?.len() {
        1 => Step::Sequence(fields.get_item(0)?.extract()?),
        2 => {
            let reduction = convert::unless_none(&fields.get_item(1)?, unit)?;
            Step::Parallel(fields.get_item(0)?.extract()?, reduction)
        }
        _ => Step::Unit(unit(&fields)?),
    })
}

pub(super) fn plan(steps: &Bound<'_, PyAny>) -> PyResult<Plan<Payload>> {
    let steps = steps.cast::<PyList>()?.iter().map(step);
    Plan::from_steps(steps.collect::<PyResult<_>>()?).or_raise()
}
