//! `submit`, for pools and their option views.

use std::sync::{Arc, Mutex, OnceLock};

use dispatcher_core::pool::{JobOptions, Recalled};
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};

use super::engine::{Engine, Home, Results};
use super::future::FutureBase;
use super::slot::KeyedSlot;
use super::task::{Parcel, PyTask, Recipient};
use crate::convert;
use crate::daemons::detach;
use crate::errors::{OrRaise, exception};

/// A pool, and how to run the jobs that come this way.
pub(crate) struct Terms {
    pub home: Arc<Home>,
    pub options: JobOptions,
    pub retry_on: Option<Arc<Py<PyAny>>>,
    pub has_key: bool,
}

/// The base of pools and views. Its subclass has `_identify(fn)`, which gives a job's key and name.
#[pyclass(frozen, subclass, module = "job_dispatcher._native")]
#[derive(Default)]
pub(crate) struct Submitter(OnceLock<Terms>);

impl Submitter {
    /// Its terms, if this process can use its pool.
    #[inline]
    pub fn terms(&self) -> PyResult<&Terms> {
        let Some(terms) = self.0.get() else {
            return Err(PyRuntimeError::new_err("the pool's __init__ has not run"));
        };
        terms.home.birthplace.check().map(|()| terms)
    }
}

#[pymethods]
impl Submitter {
    #[new]
    #[pyo3(signature = (*_args, **_kwargs), text_signature = "(*args, **kwargs)")]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self::default()
    }

    /// `retry_on` is None for `Exception`.
    fn _bind(
        &self,
        engine: &Engine,
        #[pyo3(from_py_with = convert::optional_priority)] priority: Option<i32>,
        timeout: &Bound<'_, PyAny>,
        retries: &Bound<'_, PyAny>,
        retry_on: Option<Py<PyAny>>,
        has_key: bool,
    ) -> PyResult<()> {
        let home = engine.0.clone();
        let options = JobOptions {
            priority,
            timeout: convert::unless_none(timeout, |value| convert::seconds(value, "timeout"))?,
            retries: convert::count(retries, "retries")?,
        };
        home.pool.check_options(&options).or_raise()?;
        let terms = Terms {
            home,
            options,
            retry_on: retry_on.map(Arc::new),
            has_key,
        };
        (self.0.set(terms)).map_err(|_| PyRuntimeError::new_err("the pool's __init__ ran twice"))
    }

    /// Schedules `fn(*args, **kwargs)`, and returns its future. It never waits for room.
    #[pyo3(signature = (r#fn, /, *args, **kwargs))]
    fn submit<'py>(
        this: &Bound<'py, Self>,
        r#fn: &Bound<'py, PyAny>,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, FutureBase>> {
        let (py, terms) = (this.py(), this.get().terms()?);
        let home = &terms.home;
        Results::check_keying(home.results.is_some(), terms.has_key).or_raise()?;
        let future = FutureBase::pending(home.future_class.bind(py), home)?;
        let slot = &future.get().slot;
        let Some(results) = &home.results else {
            return terms
                .run(&future, slot.clone(), r#fn, args, kwargs)
                .map(|()| future);
        };

        let (key, name): (Bound<'_, PyBytes>, Bound<'_, PyBytes>) =
            (this.call_method1(intern!(py, "_identify"), (r#fn,))?).extract()?;
        let (key, name) = (key.as_bytes(), name.as_bytes());
        home.pool.check_open().or_raise()?;
        let handle = Arc::new(future.clone().unbind());
        match detach(py, || results.recall(key, name, &handle)).or_raise()? {
            Recalled::Unfinished(future) => return Ok(future.bind(py).clone()),
            Recalled::Stored(bytes) => slot.fill(Ok(Parcel::Packed(bytes.into()))),
            Recalled::New(claim) => {
                let recipient = Arc::new(KeyedSlot {
                    slot: slot.clone(),
                    home: home.clone(),
                    claim: Mutex::new(Some(claim)),
                });
                // Another thread may have been given this future meanwhile.
                (terms.run(&future, recipient, r#fn, args, kwargs))
                    .inspect_err(|refusal| slot.fail(py, refusal.clone_ref(py)))?;
            }
        }
        Ok(future)
    }
}

impl Terms {
    /// At the interpreter's exit, that is the reason to give, and not the shutdown that it caused.
    #[cold]
    fn refusal(&self, py: Python<'_>, error: dispatcher_core::Error) -> PyErr {
        let checked = self
            .home
            .pool
            .backend()
            .crew
            .call_method0(py, "check_not_exiting");
        checked.err().unwrap_or_else(|| exception(error))
    }

    #[inline]
    fn run(
        &self,
        future: &Bound<'_, FutureBase>,
        recipient: Arc<dyn Recipient>,
        function: &Bound<'_, PyAny>,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        let (py, future, pool) = (future.py(), future.get(), &self.home.pool);
        let call = match self.home.prepare(function, args, kwargs) {
            Ok(call) => call,
            // As in the standard library, it is the future that says what cannot be pickled.
            Err(error) if error.is_instance_of::<PyException>(py) => {
                pool.check_open().or_raise()?;
                drop(recipient);
                future.slot.fail(py, error);
                return Ok(());
            }
            Err(interruption) => return Err(interruption),
        };
        let task = PyTask {
            call,
            has_line: false,
            retry_on: self.retry_on.clone(),
            recipient,
        };
        let job = pool.submit(task, &self.options);
        let job = job.map_err(|refused| self.refusal(py, refused.error))?;
        future.job.get_or_init(|| job);
        Ok(())
    }
}
