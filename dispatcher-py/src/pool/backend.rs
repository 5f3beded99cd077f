//! The one [`Backend`] of every Python pool. Its threads are Python's own.

use std::sync::Mutex;

use dispatcher_core::pool::{Backend, Exit, Notice, Post};
use dispatcher_core::{Error, ErrorKind, ExecutorId};
use pyo3::intern;
use pyo3::prelude::*;

use super::codec::Codec;
use super::task::{Parcel, PyTask};
use super::{actors, lock, process, threads};
use crate::daemons::detach;

/// What a pool's workers are.
pub(crate) enum Kind {
    Threads,
    Processes,
    /// Ray's, whose calls this `_pool.ray_wire.CallCourier` pickles.
    Actors(Py<PyAny>),
}

pub(crate) struct PyBackend {
    pub kind: Kind,
    pub codec: Codec,
    /// A `_pool.crew.Crew`.
    pub crew: Py<PyAny>,
}

#[pyclass(frozen, module = "job_dispatcher._native")]
struct ThreadBody(Mutex<Option<Box<dyn FnOnce() + Send>>>);

#[pymethods]
impl ThreadBody {
    fn __call__(&self, py: Python<'_>) {
        let body = lock(&self.0).take();
        body.into_iter().for_each(|body| detach(py, body));
    }
}

/// Runs `body`, without the GIL, on a new thread of `crew`.
pub(crate) fn spawn_thread(
    crew: &Bound<'_, PyAny>,
    name: &str,
    body: Box<dyn FnOnce() + Send>,
) -> PyResult<()> {
    let body = ThreadBody(Mutex::new(Some(body)));
    let spawned = crew.call_method1(intern!(crew.py(), "spawn"), (name, body));
    spawned.map(drop)
}

impl Backend for PyBackend {
    type Task = PyTask;
    /// What starts one executor's workers; each kind has its own.
    type Setup = Py<PyAny>;

    fn can_kill(&self) -> bool {
        !matches!(self.kind, Kind::Threads)
    }

    fn starts_promptly(&self) -> bool {
        !matches!(self.kind, Kind::Actors(_))
    }

    fn spawn(
        &self,
        executor: Option<&ExecutorId>,
        body: Box<dyn FnOnce() + Send>,
    ) -> dispatcher_core::Result<()> {
        let name = executor.map_or("warden", ExecutorId::as_str);
        Python::attach(|py| {
            spawn_thread(self.crew.bind(py), name, body).map_err(|error| {
                let message = format!("cannot start a thread for {name:?}: {error}");
                Error::new(ErrorKind::NoExecutor, message)
            })
        })
    }

    fn serve(&self, post: &mut Post<Self>, setup: &Py<PyAny>) -> Exit<PyTask> {
        match self.kind {
            Kind::Threads => threads::serve(post, setup),
            Kind::Processes => process::serve(post, setup, &self.codec),
            Kind::Actors(_) => actors::serve(post, setup, &self.codec),
        }
    }

    fn report(&self, executor: &ExecutorId, notice: Notice<'_, Parcel>) {
        Python::attach(|py| {
            let (level, news, cause) = match notice {
                Notice::Crashed(how) => ("warning", format!("{how}, and is being replaced"), None),
                Notice::Killed => ("info", "was killed, to stop its job".into(), None),
                Notice::BackingOff(span) => {
                    let news = format!("keeps crashing, and takes no job for {span:?}");
                    ("warning", news, None)
                }
                Notice::Replaced => ("info", "has been replaced by a new worker".into(), None),
                Notice::StartFailed(cause) => ("info", "could not start".into(), Some(cause)),
                Notice::Removed(cause) => {
                    let news = "keeps failing to start, and has been removed".into();
                    ("error", news, Some(cause))
                }
            };
            let cause = cause.map(|cause| cause.error(py).0.into_value(py));
            let entry = (level, executor.as_str(), news, cause);
            if let Err(error) = self.crew.call_method1(py, intern!(py, "log"), entry) {
                error.write_unraisable(py, None);
            }
        });
    }
}
