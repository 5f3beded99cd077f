//! The native half of `simulate` and `executors_needed`. See `job_dispatcher/_planning`.

use std::collections::BTreeMap;

use dispatcher_core::Priority;
use dispatcher_core::planning::{self, Executors, Setup, Simulation, Waits, Workload};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyList};

use super::numbers::{floats, priorities};
use crate::convert::{self, count, unless_none, waits_by_priority};
use crate::daemons::detach;
use crate::errors::OrRaise;
use crate::signals::detach_interruptibly;

/// `arrive`, `duration` and `priority`.
type Columns<'py> = [Bound<'py, PyAny>; 3];

/// Runs `plan` on a copy of the columns, without the GIL, until it ends or Ctrl-C stops it.
fn run<T: Send>(
    [arrive, duration, priority]: Columns<'_>,
    plan: impl FnOnce(Workload<'_>, &mut dyn FnMut() -> bool) -> dispatcher_core::Result<Option<T>>
    + Send,
) -> PyResult<T> {
    let py = arrive.py();
    let (arrive, duration) = (floats(&arrive, "arrive")?, floats(&duration, "duration")?);
    let priority = unless_none(&priority, priorities)?;
    let workload = Workload {
        arrive: &arrive,
        duration: &duration,
        priority: priority.as_deref(),
    };
    let answer = detach_interruptibly(py, |keep_going| {
        plan(workload, keep_going.unwrap_or(&mut || true))
    })?;
    Ok(answer.or_raise()?.expect("only a signal stops it"))
}

fn waits(max_wait: &Bound<'_, PyAny>) -> PyResult<Waits> {
    waits_by_priority(max_wait, convert::float_seconds)
}

/// The answer to `executors_needed`.
#[pyfunction]
pub(crate) fn count_executors(
    columns: Columns<'_>,
    max_wait: &Bound<'_, PyAny>,
) -> PyResult<usize> {
    let max_wait = waits(max_wait)?;
    run(columns, |workload, keep_going| {
        planning::executors_needed_while(workload, &max_wait, keep_going)
    })
}

/// A finished simulation, which `Simulation` presents.
#[pyclass(frozen, module = "job_dispatcher._native")]
pub(crate) struct Outcome {
    simulation: Simulation,
    #[pyo3(get)]
    max_wait: Option<Waits>,
    #[pyo3(get)]
    executors: usize,
}

#[pymethods]
impl Outcome {
    #[new]
    fn new(
        columns: Columns<'_>,
        executors: &Bound<'_, PyAny>,
        max_wait: &Bound<'_, PyAny>,
        policy: &Bound<'_, PyAny>,
        capacity: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let speeds;
        let executors = if executors.is_instance_of::<PyList>() {
            speeds = floats(executors, "a speed in executors")?;
            Executors::Speeds(&speeds)
        } else {
            Executors::Count(count(executors, "executors")?)
        };
        let max_wait = unless_none(max_wait, waits)?;
        let policy: &str =
            (policy.extract()).map_err(|_| convert::wrong_type(policy, "policy", "a string"))?;
        let setup = Setup {
            executors,
            max_wait: max_wait.as_ref(),
            policy: policy.parse().or_raise()?,
            capacity: unless_none(capacity, |capacity| count(capacity, "capacity"))?,
        };
        let simulation = run(columns, |workload, keep_going| {
            planning::simulate_while(workload, &setup, keep_going)
        })?;
        Ok(Self {
            simulation,
            max_wait,
            executors: executors.count(),
        })
    }

    #[getter]
    fn late(&self) -> &BTreeMap<Priority, u64> {
        &self.simulation.late
    }

    #[getter]
    fn utilisation(&self) -> f64 {
        self.simulation.utilisation
    }

    fn __len__(&self) -> usize {
        self.simulation.start.len()
    }

    fn start<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        packed(py, &self.simulation.start, f64::to_ne_bytes)
    }

    fn wait<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        packed(py, &self.simulation.wait, f64::to_ne_bytes)
    }

    fn executor<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        packed(py, &self.simulation.executor, int64)
    }

    fn priority<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        packed(py, &self.simulation.priority, int64)
    }

    fn wait_percentile(
        &self,
        py: Python<'_>,
        percent: f64,
        #[pyo3(from_py_with = convert::optional_priority)] priority: Option<Priority>,
    ) -> PyResult<f64> {
        detach(py, || self.simulation.wait_percentile(percent, priority)).or_raise()
    }

    /// For each class that has jobs: how many, and these percentiles of their waits.
    fn summary(
        &self,
        py: Python<'_>,
        percents: Vec<f64>,
    ) -> PyResult<BTreeMap<Priority, (usize, Vec<f64>)>> {
        let summarise = |(class, mut waits): (_, Vec<_>)| {
            let values = (percents.iter()).map(|&p| Simulation::percentile(&mut waits, p));
            let values = values.collect::<Result<_, _>>()?;
            Ok((class, (waits.len(), values)))
        };
        let classes = || self.simulation.waits_by_class().into_iter();
        detach(py, || classes().map(summarise).collect::<Result<_, _>>()).or_raise()
    }
}

fn int64(value: impl Into<i64>) -> [u8; 8] {
    value.into().to_ne_bytes()
}

/// Eight bytes for each value, which a `memoryview` or NumPy can read as they are.
fn packed<'py, T: Copy>(
    py: Python<'py>,
    values: &[T],
    bytes_of: impl Fn(T) -> [u8; 8],
) -> PyResult<Bound<'py, PyByteArray>> {
    PyByteArray::new_with(py, 8 * values.len(), |bytes| {
        let slots = bytes.as_chunks_mut().0.iter_mut();
        slots.zip(values).for_each(|(slot, &v)| *slot = bytes_of(v));
        Ok(())
    })
}
