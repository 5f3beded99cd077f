//! What `concurrent.futures.wait` and `as_completed` need of a future.
//!
//! They take its `_condition`, read `_state`, and append to `_waiters`, relying only on `_state`
//! standing still meanwhile. So nobody blocks here: holders are counted, and whoever leaves last
//! tells the waiters of an end that came in between.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::future::FutureBase;
use super::slot::Ending;
use crate::daemons::park_at_exit;

/// Serves as both `_condition` and `_waiters`.
#[pyclass(frozen, module = "job_dispatcher._native")]
pub(crate) struct Watch(pub(super) Py<FutureBase>);

impl Watch {
    /// Makes `_state` final and tells the waiters, if the future has ended and nobody holds it.
    pub(super) fn tell_waiters(future: &Bound<'_, FutureBase>) -> PyResult<()> {
        let (py, slot) = (future.py(), &future.get().slot);
        if !slot.done.is_raised() {
            return Ok(());
        }
        let mut inner = slot.lock();
        let audience = inner.audience();
        if audience.holders > 0 || std::mem::replace(&mut audience.is_told, true) {
            return Ok(());
        }
        let waiters: Vec<_> = audience.waiters.iter().map(|w| w.clone_ref(py)).collect();
        drop(inner);
        if waiters.is_empty() {
            return Ok(());
        }
        park_at_exit();
        let ending = slot.ending(py);
        let method = match ending {
            Ok(Ending::Value(_)) => intern!(py, "add_result"),
            Ok(Ending::Cancelled) => intern!(py, "add_cancelled"),
            Ok(Ending::Error(_)) | Err(_) => intern!(py, "add_exception"),
        };
        let told = waiters
            .iter()
            .map(|w| w.call_method1(py, method, (future,)).map(drop));
        told.fold(ending.map(drop), PyResult::and)
    }

    pub(super) fn state<'py>(this: &Bound<'py, FutureBase>) -> PyResult<Bound<'py, PyAny>> {
        let (py, future) = (this.py(), this.get());
        Self::tell_waiters(this)?;
        let inner = future.slot.lock();
        let (is_told, is_held) =
            (inner.audience.as_ref()).map_or((false, false), |a| (a.is_told, a.holders > 0));
        drop(inner);
        let name = match is_told {
            true if future.cancelled() => intern!(py, "CANCELLED_AND_NOTIFIED"),
            true => intern!(py, "FINISHED"),
            false if !is_held && future.running()? => intern!(py, "RUNNING"),
            false => intern!(py, "PENDING"),
        };
        Ok(name.clone().into_any())
    }
}

#[pymethods]
impl Watch {
    fn acquire(&self, py: Python<'_>) -> PyResult<bool> {
        let future = self.0.get();
        if !future.done() {
            future.home()?;
        }
        Self::tell_waiters(self.0.bind(py))?;
        future.slot.lock().audience().holders += 1;
        Ok(true)
    }

    fn release(&self, py: Python<'_>) -> PyResult<()> {
        let mut inner = self.0.get().slot.lock();
        let holders = &mut inner.audience().holders;
        *holders = holders.saturating_sub(1);
        drop(inner);
        Self::tell_waiters(self.0.bind(py))
    }

    fn __enter__(&self, py: Python<'_>) -> PyResult<bool> {
        self.acquire(py)
    }

    #[pyo3(signature = (*_details))]
    fn __exit__(&self, py: Python<'_>, _details: &Bound<'_, PyTuple>) -> PyResult<()> {
        self.release(py)
    }

    fn append(&self, waiter: Bound<'_, PyAny>) -> PyResult<()> {
        FutureBase::listen(self.0.bind(waiter.py()), |_| ())?;
        let waiter = waiter.unbind();
        self.0.get().slot.lock().audience().waiters.push(waiter);
        Ok(())
    }

    fn remove(&self, waiter: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut inner = self.0.get().slot.lock();
        let waiters = &mut inner.audience().waiters;
        let index = waiters.iter().position(|each| each.is(waiter));
        let removed = index.map(|index| waiters.remove(index));
        drop(inner);
        (removed.map(drop)).ok_or_else(|| PyValueError::new_err("it is not waiting"))
    }

    fn __len__(&self) -> usize {
        self.0.get().slot.lock().audience().waiters.len()
    }
}
