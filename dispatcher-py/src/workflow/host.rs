//! Makes a pool's tasks of a job's units, and ends the job's future.

use std::sync::{Arc, Mutex};

use dispatcher_core::pool::{Claim, Failure, Outcome};
use dispatcher_core::workflow::driver::{Host, Launch, UnitHandle};
use dispatcher_core::workflow::{Fault, Role, Value};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyInt, PyTuple};

use super::plans::{Payload, id_to_python};
use super::requests;
use super::values::{Weighed, fault_to_python, value_to_python, values_to_python};
use crate::daemons::detach;
use crate::errors::CancelledError;
use crate::macros::imported;
use crate::pool::backend::{Kind, PyBackend};
use crate::pool::engine::Home;
use crate::pool::slot::Slot;
use crate::pool::task::{Parcel, PyTask, Recipient};
use crate::pool::{FutureBase, Line, lock};

/// What a job lets go of when it ends, since the collector cannot see it here.
pub(super) struct Unfinished {
    pub worker: Py<PyAny>,
    /// For other processes, made once.
    pub pickled_worker: Option<Py<PyAny>>,
    pub slot: Arc<Slot>,
    pub claim: Option<Claim<Arc<Py<FutureBase>>>>,
}

pub(super) struct PyHost {
    pub home: Arc<Home>,
    pub retry_on: Option<Arc<Py<PyAny>>>,
    pub unfinished: Mutex<Option<Unfinished>>,
}

/// Its place in `TaskRole`.
pub(super) fn role_number(role: Role) -> u8 {
    match role {
        Role::Normal => 0,
        Role::Reduction => 1,
        Role::Controller => 2,
    }
}

impl PyHost {
    /// The job's worker, or its pickle for a unit that runs in another process.
    fn worker<'py>(&self, py: Python<'py>, role: Role) -> PyResult<Bound<'py, PyAny>> {
        let backend = self.home.pool.backend();
        let worker = match &*lock(&self.unfinished) {
            None => return Err(CancelledError::new_err(())),
            Some(job) if role == Role::Controller || matches!(backend.kind, Kind::Threads) => {
                return Ok(job.worker.bind(py).clone());
            }
            Some(job) => match &job.pickled_worker {
                Some(pickled) => return Ok(pickled.bind(py).clone()),
                None => job.worker.bind(py).clone(),
            },
        };
        let pickled = match &backend.kind {
            Kind::Actors(courier) => courier.bind(py).call_method1("pickle_whole", (worker,))?,
            _ => backend.codec.pickle_whole(&worker)?,
        };
        if let Some(job) = &mut *lock(&self.unfinished) {
            job.pickled_worker
                .get_or_insert_with(|| pickled.clone().unbind());
        }
        Ok(pickled)
    }

    /// Those of `run_unit`, after its line. They are flat, since scalars travel without a pickle.
    fn arguments<'py>(
        &self,
        py: Python<'py>,
        unit: &Launch<Self>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let Payload { input, worker } = &unit.payload;
        // Every unit of a stage has the whole stage before it as a list, which few of them read.
        let is_deferred = (unit.inputs.iter()).any(|value| matches!(value, Value::List(_)));
        let mut arguments = Vec::with_capacity(5 + unit.inputs.len());
        arguments.extend([
            match worker.is_none(py) {
                true => self.worker(py, unit.role)?,
                false => worker.bind(py).clone(),
            },
            PyInt::new(py, role_number(unit.role)).into_any(),
            id_to_python(py, &unit.id),
            input.bind(py).clone(),
            PyBool::new(py, is_deferred).to_owned().into_any(),
        ]);
        if !is_deferred {
            arguments.extend(values_to_python(py, &unit.inputs)?);
        }
        PyTuple::new(py, arguments)
    }
}

/// Runs `body` with the GIL, and makes a parcel of its error.
fn attempt<T>(body: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, Parcel> {
    Python::attach(|py| body(py).map_err(|error| Parcel::of_error(py, error)))
}

impl Host for PyHost {
    type Backend = PyBackend;
    type Payload = Payload;
    type Value = Weighed;
    type Error = Parcel;

    fn task(&self, unit: Launch<Self>) -> Result<PyTask, Parcel> {
        attempt(|py| {
            let run = imported!(py, "job_dispatcher._workflow.context", "run_unit")?;
            Ok(PyTask {
                call: self.home.prepare(run, &self.arguments(py, &unit)?, None)?,
                has_line: true,
                retry_on: self.retry_on.clone(),
                recipient: Arc::new(UnitRecipient {
                    handle: unit.handle,
                    inputs: unit.inputs,
                }),
            })
        })
    }

    fn control(&self, unit: Launch<Self>, begin: &dyn Fn()) -> Result<Weighed, Parcel> {
        attempt(move |py| {
            let run = imported!(py, "job_dispatcher._workflow.context", "run_unit")?;
            let (arguments, handle) = (self.arguments(py, &unit)?, unit.handle);
            let arguments = Line::before(&arguments, move |ask| {
                requests::answer(&handle, &[], 1, ask)
            })?;
            (imported!(py, "threading", "current_thread")?.call0()?)
                .setattr("name", "controller")?;
            begin();
            run.call1(arguments).map(Weighed::new)
        })
    }

    fn finish(&self, outcome: Result<Value<Weighed>, Fault<Parcel>>) {
        let job = lock(&self.unfinished).take().expect("a job ends once");
        Python::attach(move |py| {
            // First, so that whoever hears of the end can submit the job anew.
            drop(job.claim);
            match outcome.map(|value| value_to_python(py, &value)) {
                Ok(Ok(value)) => job.slot.fill(Ok(Parcel::Live(value.unbind()))),
                Ok(Err(error)) => job.slot.fail(py, error),
                Err(Fault::Cancelled) => job.slot.fill(Err(Failure::Cancelled)),
                Err(fault) => job.slot.fail(py, fault_to_python(py, &fault)),
            }
            drop((job.worker, job.pickled_worker));
        });
    }

    fn weigh(&self, value: &Weighed) -> usize {
        value.weight
    }

    fn save_value(&self, value: &Weighed) -> Result<Vec<u8>, Parcel> {
        Python::attach(|py| (self.home).stored_form(&Parcel::Live(value.object.clone_ref(py))))
    }

    fn load_value(&self, bytes: &[u8]) -> Option<Weighed> {
        attempt(|py| Weighed::unpacked(py, &Parcel::Packed(bytes.to_vec().into()))).ok()
    }

    /// The standard pickle names functions and classes, and refuses those that it cannot name.
    fn save_payload(&self, payload: &Payload) -> Option<Vec<u8>> {
        let pickled = attempt(|py| {
            let fields = (&payload.input, &payload.worker);
            let pickled = imported!(py, "pickle", "dumps")?.call1((fields, 5))?;
            Ok(pickled.cast::<PyBytes>()?.as_bytes().to_vec())
        });
        pickled.ok()
    }

    fn load_payload(&self, bytes: &[u8]) -> Option<Payload> {
        let fields = attempt(|py| imported!(py, "pickle", "loads")?.call1((bytes,))?.extract());
        fields.ok().map(|(input, worker)| Payload { input, worker })
    }

    fn around_disk_wait(&self, wait: &mut (dyn FnMut() + Send)) {
        Python::attach(|py| detach(py, wait));
    }

    fn around_batch(&self, batch: &mut dyn FnMut()) {
        Python::attach(|_| batch());
    }
}

struct UnitRecipient {
    handle: UnitHandle<PyHost>,
    /// Held also so that the work that it schedules can depend on the same units.
    inputs: Vec<Value<Weighed>>,
}

impl Recipient for UnitRecipient {
    fn settle(self: Arc<Self>, outcome: Outcome<PyTask>) {
        Python::attach(move |py| {
            let handle = self.handle.clone();
            drop(self);
            handle.settle(outcome.and_then(|parcel| {
                let value = Weighed::unpacked(py, &parcel);
                value.map_err(|error| Failure::Error(Parcel::of_error(py, error)))
            }));
        });
    }

    fn will_retry(&self) {
        Python::attach(|_| self.handle.fail_attempt());
    }

    fn answer<'py>(&self, attempt: u32, ask: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        requests::answer(&self.handle, &self.inputs, attempt, ask)
    }
}
