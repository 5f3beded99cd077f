//! One pool: what its futures and views share, and the calls that manage it.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dispatcher_core::MaxWait;
use dispatcher_core::pool::{KeyedResults, Pool, PoolOptions, Shutdown, Signal};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use super::backend::{Kind, PyBackend};
use super::codec::Codec;
use super::forks::Birthplace;
use super::future::{FutureBase, wait_for};
use super::process;
use super::relay::Relay;
use super::task::{Call, Parcel};
use crate::convert;
use crate::daemons::detach;
use crate::errors::OrRaise;
use crate::macros::stats_object;

pub(crate) type Results = KeyedResults<Arc<Py<FutureBase>>>;

pub(crate) struct Home {
    pub pool: Pool<PyBackend>,
    pub results: Option<Arc<Results>>,
    pub birthplace: Birthplace,
    pub(super) future_class: Py<PyType>,
    pub(super) relay: Arc<Relay>,
    has_relay_thread: AtomicBool,
    /// Raised when the journal is closed, and every thread but the keeper has ended.
    finished: Signal,
}

impl Home {
    /// A call as this pool's workers take it. Except for threads it is a copy, made now.
    #[inline]
    pub fn prepare(
        &self,
        function: &Bound<'_, PyAny>,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Call> {
        let backend = self.pool.backend();
        Ok(match &backend.kind {
            Kind::Threads if kwargs.is_none() && args.len() <= 2 => {
                let mut args = args.iter().map(Bound::unbind);
                Call::Short(function.clone().unbind(), [args.next(), args.next()])
            }
            Kind::Threads => Call::Live {
                function: function.clone().unbind(),
                args: args.clone().unbind(),
                kwargs: kwargs.map(|kwargs| kwargs.clone().unbind()),
            },
            Kind::Processes => Call::Packed(backend.codec.pack_call(function, args, kwargs)?),
            Kind::Actors(courier) => {
                let (py, call) = (function.py(), (function, args, kwargs));
                Call::Sealed(courier.call_method1(py, pyo3::intern!(py, "seal_call"), call)?)
            }
        })
    }

    /// A job's value as a journal keeps it, or why it cannot be pickled.
    pub fn stored_form(&self, value: &Parcel) -> Result<Vec<u8>, Parcel> {
        if let Parcel::Packed(packet) = value {
            return Ok(packet.to_vec());
        }
        Python::attach(|py| {
            let packed = (value.value(py)).and_then(|value| self.pool.backend().codec.pack(&value));
            (packed.map(|packet| packet.to_vec())).map_err(|error| Parcel::of_error(py, error))
        })
    }

    /// Most pools never need the relay, so it starts with the first listener.
    #[inline]
    pub(super) fn start_relay(&self, py: Python<'_>) -> PyResult<()> {
        if !self.has_relay_thread.load(Relaxed) {
            self.relay.staff(py)?;
            self.has_relay_thread.store(true, Relaxed);
        }
        Ok(())
    }
}

/// The compiled half of a pool.
#[pyclass(frozen, module = "job_dispatcher._native")]
pub(crate) struct Engine(pub(crate) Arc<Home>);

fn max_tasks_per_child(value: &Bound<'_, PyAny>) -> PyResult<Option<NonZeroU64>> {
    convert::unless_none(value, |value| {
        NonZeroU64::new(convert::count(value, "max_tasks_per_child")?)
            .ok_or_else(|| PyValueError::new_err("max_tasks_per_child must be >= 1, or None"))
    })
}

impl Engine {
    fn pool(&self) -> PyResult<&Pool<PyBackend>> {
        self.0.birthplace.check().map(|()| &self.0.pool)
    }
}

#[pymethods]
impl Engine {
    /// With `shelf`, a file in shared memory, the workers are processes; with `courier` they are
    /// Ray actors; and otherwise threads.
    #[new]
    #[pyo3(signature = (
        *, crew, encoder, future_class, max_wait, max_backlog, journal, shelf=None,
        max_tasks_per_child=None, courier=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        crew: Bound<'_, PyAny>,
        encoder: Bound<'_, PyAny>,
        future_class: Py<PyType>,
        #[pyo3(from_py_with = convert::max_wait)] max_wait: Option<MaxWait>,
        #[pyo3(from_py_with = convert::max_backlog)] max_backlog: Option<usize>,
        #[pyo3(from_py_with = convert::journal)] journal: Option<PathBuf>,
        shelf: Option<i32>,
        #[pyo3(from_py_with = max_tasks_per_child)] max_tasks_per_child: Option<NonZeroU64>,
        courier: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let py = crew.py();
        let shelf = shelf.map(process::open_shelf).transpose()?;
        let backend = PyBackend {
            kind: match shelf {
                Some(_) => Kind::Processes,
                None => courier.map_or(Kind::Threads, Kind::Actors),
            },
            codec: Codec::new(encoder),
            crew: crew.clone().unbind(),
        };
        let options = PoolOptions {
            max_wait,
            max_backlog,
            max_jobs_per_worker: max_tasks_per_child,
        };
        let pool = Pool::new(backend, shelf, options).or_raise()?;
        let results = detach(py, || journal.as_deref().map(Results::open).transpose());
        let results = results.inspect_err(|_| pool.shutdown(Shutdown::Drain));
        Ok(Self(Arc::new(Home {
            results: results.or_raise()?,
            pool,
            birthplace: Birthplace::here(),
            future_class,
            relay: Relay::new(crew.unbind()),
            has_relay_thread: AtomicBool::new(false),
            finished: Signal::default(),
        })))
    }

    /// The CPUs that this process may use.
    #[staticmethod]
    fn cpu_count() -> usize {
        dispatcher_core::pool::default_executor_count()
    }

    fn add_executor(&self, id: Option<&str>, speed: f64, setup: Py<PyAny>) -> PyResult<String> {
        let id = self.pool()?.add_executor(id, speed, setup).or_raise()?;
        Ok(id.to_string())
    }

    fn remove_executor(&self, id: &str) -> PyResult<()> {
        self.pool()?.remove_executor(id).or_raise()
    }

    fn get_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let state = PyDict::new(py);
        for (id, job) in self.pool()?.get_state() {
            state.set_item(id.as_str(), Vec::from_iter(job))?;
        }
        Ok(state)
    }

    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        stats_object!(py, "PoolStats", self.pool()?.stats(),
            executors ready draining waiting running
            accepted completed failed cancelled retries crashes late)
    }

    fn forget(&self, py: Python<'_>, key: &[u8]) -> PyResult<usize> {
        self.pool()?;
        Results::check_keying(self.0.results.is_some(), true).or_raise()?;
        let results = self.0.results.as_ref().expect("it has a journal");
        detach(py, || results.forget(key)).or_raise()
    }

    /// Returns at once. In a forked child it does nothing.
    #[pyo3(signature = (*, cancel=false, kill=false))]
    fn shutdown(&self, cancel: bool, kill: bool) {
        if let Ok(pool) = self.pool() {
            pool.shutdown(match (cancel, kill) {
                (_, true) => Shutdown::KillRunning,
                (true, _) => Shutdown::CancelWaiting,
                _ => Shutdown::Drain,
            });
        }
    }

    /// The keeper thread's work: waits until the pool has stopped, closes it, and calls `tidy_up`.
    fn keep(&self, tidy_up: &Bound<'_, PyAny>) -> PyResult<()> {
        let home = &self.0;
        let closed = detach(tidy_up.py(), || {
            home.pool.stopped().wait(None);
            let closed = home.results.iter().try_for_each(|results| results.close());
            home.relay.close();
            closed
        });
        let tidied = tidy_up.call0();
        home.finished.raise();
        closed.or_raise().and(tidied.map(drop))
    }

    /// Waits until `keep` has finished. In a forked child it returns False at once.
    fn wait(&self, py: Python<'_>) -> PyResult<bool> {
        Ok(self.0.birthplace.is_here() && wait_for(py, &self.0.finished, None)?)
    }
}
