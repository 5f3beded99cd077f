//! Submitting a job, and following it.

use std::sync::{Arc, Mutex, OnceLock};

use dispatcher_core::pool::Recalled;
use dispatcher_core::workflow::Status;
use dispatcher_core::workflow::driver::{Resume, Run, Submission};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyType};
use pyo3::{IntoPyObjectExt, intern};

use super::host::{PyHost, Unfinished, role_number};
use super::plans;
use crate::convert;
use crate::daemons::detach;
use crate::errors::OrRaise;
use crate::pool::engine::Results;
use crate::pool::{FutureBase, Submitter};

/// The compiled half of a `JobRun`. It is empty until the job has been accepted, though whoever
/// submits the same key may have the future by then.
#[pyclass(frozen, module = "job_dispatcher._native")]
#[derive(Default)]
pub(crate) struct JobHandle(OnceLock<Run<PyHost>>);

impl JobHandle {
    fn run(&self) -> PyResult<Option<&Run<PyHost>>> {
        let run = self.0.get();
        run.map_or(Ok(()), |run| run.host().home.birthplace.check())?;
        Ok(run)
    }
}

fn status_name(status: Status) -> &'static str {
    match status {
        Status::Pending => "pending",
        Status::Running => "running",
        Status::Completed => "completed",
        Status::Faulted => "faulted",
        Status::Aborted => "aborted",
    }
}

#[pymethods]
impl JobHandle {
    /// Submits a job through a pool or view. Returns a `run_class`, whose `_handle` is set.
    #[staticmethod]
    fn submit<'py>(
        entrance: &Bound<'py, Submitter>,
        run_class: &Bound<'py, PyType>,
        worker: Py<PyAny>,
        work: &Bound<'py, PyAny>,
        controller: &Bound<'py, PyAny>,
        timeout: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, FutureBase>> {
        let (py, terms) = (entrance.py(), entrance.get().terms()?);
        let home = &terms.home;
        Results::check_keying(home.results.is_some(), terms.has_key).or_raise()?;
        let mut job = Submission {
            work: convert::unless_none(work, plans::plan)?,
            controller: convert::unless_none(controller, plans::unit)?,
            timeout: convert::unless_none(timeout, |value| convert::seconds(value, "timeout"))?,
            options: terms.options,
            resume: None,
        };
        let (future, handle) = (
            FutureBase::pending(run_class, home)?,
            Bound::new(py, Self::default())?,
        );
        future.setattr(intern!(py, "_handle"), &handle)?;
        let mut claim = None;
        if let Some(results) = &home.results {
            let (key, name): (Bound<'_, PyBytes>, Bound<'_, PyBytes>) =
                (entrance.call_method1(intern!(py, "_identify"), (&worker,))?).extract()?;
            let resume = job.resume.insert(Resume {
                journal: results.journal().clone(),
                key: key.as_bytes().into(),
                name: name.as_bytes().into(),
            });
            home.pool.check_open().or_raise()?;
            let shared = Arc::new(future.clone().unbind());
            let recall = || results.recall(&resume.key, &resume.own_name(), &shared);
            match detach(py, recall).or_raise()? {
                Recalled::Unfinished(future) => return Ok(future.bind(py).clone()),
                Recalled::New(new) => claim = Some(new),
                Recalled::Stored(_) => unreachable!("only a job's units are stored"),
            }
        }
        let slot = &future.get().slot;
        let host = PyHost {
            home: home.clone(),
            retry_on: terms.retry_on.clone(),
            unfinished: Mutex::new(Some(Unfinished {
                worker,
                pickled_worker: None,
                slot: slot.clone(),
                claim,
            })),
        };
        let run = Run::start(&home.pool, host, job).or_raise();
        let run = run.inspect_err(|refusal| slot.fail(py, refusal.clone_ref(py)))?;
        handle.get().0.get_or_init(|| run);
        Ok(future)
    }

    fn cancel(&self) -> PyResult<bool> {
        Ok(self.run()?.is_some_and(Run::cancel))
    }

    fn status(&self) -> PyResult<&'static str> {
        Ok(status_name(
            self.run()?.map_or(Status::Pending, Run::status),
        ))
    }

    /// The fields of a `Progress`.
    fn progress<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let p = self.run()?.map(Run::progress).unwrap_or_default();
        let (done, total) = (p.done(), p.total);
        (
            done,
            total,
            p.completed,
            p.faulted,
            p.aborted,
            p.fraction,
            p.message,
        )
            .into_bound_py_any(py)
    }

    /// The fields of each `UnitInfo`.
    fn units<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let units = self.run()?.map(Run::units).unwrap_or_default();
        let fields = units.into_iter().map(|unit| {
            let id = plans::id_to_python(py, &unit.id);
            let (role, status) = (role_number(unit.role), status_name(unit.status));
            (id, role, status, unit.attempt, unit.fraction, unit.message)
        });
        PyList::new(py, fields)
    }
}
