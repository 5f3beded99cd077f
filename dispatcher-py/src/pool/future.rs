//! The compiled base of `job_dispatcher.Future`.

use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use dispatcher_core::pool::{JobRef, Signal};
use pyo3::exceptions::{PyException, PyTimeoutError, PyTypeError};
use pyo3::gc::{PyTraverseError, PyVisit};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};

use super::backend::Kind;
use super::engine::Home;
use super::slot::{Audience, Content, Ending, Slot};
use super::watch::Watch;
use crate::daemons::park_at_exit;
use crate::errors::CancelledError;
use crate::signals::detach_interruptibly;

/// How long a wait on the main thread goes without running signal handlers.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

thread_local! {
    /// From `FutureBase::pending` to the constructor, which is quicker than an argument.
    static NEXT_HOME: Cell<Option<Arc<Home>>> = const { Cell::new(None) };
}

/// Waits for `signal` without the GIL, and answers Ctrl-C. Returns whether it was raised.
pub(crate) fn wait_for(
    py: Python<'_>,
    signal: &Signal,
    timeout: Option<Duration>,
) -> PyResult<bool> {
    wait_by(Signal::wait, py, signal, timeout)
}

fn wait_by(
    wait: fn(&Signal, Option<Duration>) -> bool,
    py: Python<'_>,
    signal: &Signal,
    timeout: Option<Duration>,
) -> PyResult<bool> {
    if signal.is_raised() || timeout == Some(Duration::ZERO) {
        return Ok(signal.is_raised());
    }
    let give_up = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let left = || give_up.map(|at| at.saturating_duration_since(Instant::now()));
    let wait_briefly = || {
        wait(
            signal,
            Some(left().map_or(SIGNAL_CHECK, |l| l.min(SIGNAL_CHECK))),
        )
    };
    detach_interruptibly(py, |go_on| {
        let Some(go_on) = go_on else {
            return wait(signal, left());
        };
        while !wait_briefly() && left() != Some(Duration::ZERO) && go_on() {}
        signal.is_raised()
    })
}

/// A pool's future, without the methods that are written in Python.
#[pyclass(frozen, subclass, generic, module = "job_dispatcher._native")]
pub(crate) struct FutureBase {
    pub(crate) slot: Arc<Slot>,
    home: Arc<Home>,
    pub(super) job: OnceLock<JobRef>,
}

impl FutureBase {
    /// A pending future of `class`, which ends when its slot is filled.
    #[inline]
    pub fn pending<'py>(
        class: &Bound<'py, PyType>,
        home: &Arc<Home>,
    ) -> PyResult<Bound<'py, Self>> {
        NEXT_HOME.set(Some(home.clone()));
        let py = class.py();
        // SAFETY: every subclass of this class has a `tp_new`, which takes the class and a tuple,
        // and returns a new reference. Calling the class would run `__init__` too, for nothing.
        let made = unsafe {
            let (class, arguments) = (class.as_type_ptr(), PyTuple::empty(py));
            let new = (*class)
                .tp_new
                .expect("a future's class can be instantiated");
            Bound::from_owned_ptr_or_err(py, new(class, arguments.as_ptr(), null_mut()))
        };
        Ok(made?.cast_into()?)
    }

    /// Its pool, if this process can use that.
    #[inline]
    pub(super) fn home(&self) -> PyResult<&Arc<Home>> {
        self.home.birthplace.check().map(|()| &self.home)
    }

    /// Hands a future that has just ended to its pool's relay.
    pub(super) fn post(future: Py<Self>) {
        future.get().home.relay.clone().post(future);
    }

    /// Has the future announced when it ends, after `join` has added to its audience. Returns
    /// false, without calling `join`, if it already has.
    pub(super) fn listen(
        this: &Bound<'_, Self>,
        join: impl FnOnce(&mut Audience),
    ) -> PyResult<bool> {
        let future = this.get();
        if future.done() {
            return Ok(false);
        }
        future.home()?.start_relay(this.py())?;
        let mut inner = future.slot.lock();
        let is_pending = inner.is_pending();
        if is_pending {
            let audience = inner.audience();
            audience
                .listener
                .get_or_insert_with(|| this.clone().unbind());
            join(audience);
        }
        Ok(is_pending)
    }

    /// Tells the waiters and runs the callbacks of a future that has ended.
    pub(super) fn announce(this: &Bound<'_, Self>) -> PyResult<()> {
        Watch::tell_waiters(this)?;
        let callbacks = std::mem::take(&mut this.get().slot.lock().audience().callbacks);
        let calls = callbacks
            .into_iter()
            .map(|callback| Self::call_back(this, callback));
        // All are called, even after one has raised.
        calls.fold(Ok(()), PyResult::and)
    }

    fn call_back(this: &Bound<'_, Self>, callback: Py<PyAny>) -> PyResult<()> {
        park_at_exit();
        let py = this.py();
        match callback.call1(py, (this,)) {
            Err(error) if error.is_instance_of::<PyException>(py) => {
                let arguments = (error.into_value(py),);
                this.call_method1("_log_callback_error", arguments)
                    .map(drop)
            }
            called => called.map(drop),
        }
    }

    #[inline]
    fn ending(&self, py: Python<'_>, timeout: Option<f64>) -> PyResult<Ending> {
        if !self.done() {
            let is_remote = matches!(self.home()?.pool.backend().kind, Kind::Actors(_));
            // As in the standard library, a timeout below zero does not wait.
            let timeout = timeout.and_then(|t| Duration::try_from_secs_f64(t.max(0.0)).ok());
            // No answer from Ray comes within a spin, which would only take its CPU.
            let wait = if is_remote {
                Signal::sleep
            } else {
                Signal::wait
            };
            if !wait_by(wait, py, &self.slot.done, timeout)? {
                return Err(PyTimeoutError::new_err(()));
            }
        }
        self.slot.ending(py)
    }

    /// Tries to end the job through `stop`. Its callbacks then run on this thread.
    fn stop(this: &Bound<'_, Self>, stop: impl FnOnce(&Home, JobRef) -> bool) -> PyResult<bool> {
        let future = this.get();
        let Some(&job) = future.job.get().filter(|_| !future.done()) else {
            return Ok(future.cancelled());
        };
        let home = future.home()?;
        let listener = (future.slot.lock().audience.as_mut()).and_then(|a| a.listener.take());
        let is_stopped = stop(home, job);
        if let Some(listener) = listener
            && !Self::listen(this, |_| ())?
        {
            match is_stopped {
                true => Self::announce(this)?,
                false => Self::post(listener),
            }
        }
        Ok(is_stopped && wait_for(this.py(), &future.slot.done, None)? || future.cancelled())
    }
}

#[pymethods]
impl FutureBase {
    #[new]
    fn new() -> PyResult<Self> {
        let refusal = || PyTypeError::new_err("only a pool makes these futures");
        Ok(Self {
            slot: Arc::default(),
            home: NEXT_HOME.take().ok_or_else(refusal)?,
            job: OnceLock::new(),
        })
    }

    /// The job's number, as the pool's `get_state` shows it; None if the pool never queued it.
    #[getter]
    fn job_id(&self) -> Option<u64> {
        self.job.get().map(|job| job.id())
    }

    /// Returns the job's value, or raises its error, waiting up to `timeout` seconds for it.
    #[pyo3(signature = (timeout=None))]
    fn result(&self, py: Python<'_>, timeout: Option<f64>) -> PyResult<Py<PyAny>> {
        match self.ending(py, timeout)? {
            Ending::Value(value) => Ok(value),
            Ending::Error(error) => Err(PyErr::from_value(error.into_bound(py))),
            Ending::Cancelled => Err(CancelledError::new_err(())),
        }
    }

    /// Returns the job's error, or None if it had none, waiting up to `timeout` seconds for it.
    #[pyo3(signature = (timeout=None))]
    fn exception(&self, py: Python<'_>, timeout: Option<f64>) -> PyResult<Option<Py<PyAny>>> {
        match self.ending(py, timeout)? {
            Ending::Value(_) => Ok(None),
            Ending::Error(error) => Ok(Some(error)),
            Ending::Cancelled => Err(CancelledError::new_err(())),
        }
    }

    /// Whether the job has ended, in any way.
    #[inline]
    pub(crate) fn done(&self) -> bool {
        self.slot.done.is_raised()
    }

    /// Whether the job was cancelled or killed.
    pub(super) fn cancelled(&self) -> bool {
        self.done() && matches!(self.slot.lock().content, Content::Ended(Ending::Cancelled))
    }

    /// Whether a worker has the job now.
    pub(super) fn running(&self) -> PyResult<bool> {
        match self.job.get() {
            Some(&job) if !self.done() => Ok(self.home()?.pool.is_running(job)),
            _ => Ok(false),
        }
    }

    /// Cancels the job unless it has started. Returns whether it is cancelled.
    fn cancel(this: &Bound<'_, Self>) -> PyResult<bool> {
        Self::stop(this, |home, job| home.pool.cancel(job))
    }

    /// Cancels the job, and if it is running, kills its worker and that one's children. Returns
    /// whether it is cancelled, which a job that has ended or runs on a thread cannot be.
    fn kill(this: &Bound<'_, Self>) -> PyResult<bool> {
        Self::stop(this, |home, job| home.pool.kill(job))
    }

    /// Has `fn` called with this future when it ends, or at once if it has.
    fn add_done_callback(this: &Bound<'_, Self>, r#fn: &Bound<'_, PyAny>) -> PyResult<()> {
        let join = |audience: &mut Audience| {
            audience.callbacks.push(r#fn.clone().unbind());
        };
        match Self::listen(this, join)? {
            true => Ok(()),
            false => Self::call_back(this, r#fn.clone().unbind()),
        }
    }

    #[getter]
    fn _condition(this: Py<Self>) -> Watch {
        Watch(this)
    }

    #[getter]
    fn _waiters(this: Py<Self>) -> Watch {
        Watch(this)
    }

    #[getter]
    fn _state<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        Watch::state(this)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        if !self.home.birthplace.is_here() {
            return Ok(());
        }
        let inner = self.slot.lock();
        if let Content::Ended(Ending::Value(object) | Ending::Error(object)) = &inner.content {
            visit.call(object)?;
        }
        // Not the listener: that reference is the job's.
        let mut audience =
            (inner.audience.iter()).flat_map(|a| a.callbacks.iter().chain(&a.waiters));
        audience.try_for_each(|object| visit.call(object))
    }

    fn __clear__(&self) {
        if self.done() && self.home().is_ok() {
            let mut inner = self.slot.lock();
            let content = std::mem::replace(&mut inner.content, Content::Ended(Ending::Cancelled));
            let audience = inner.audience.take();
            drop(inner);
            drop((content, audience));
        }
    }
}
