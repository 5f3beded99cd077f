//! Direct entry points for the two hottest calls, `dispatch(job)` and `execute_next_job()`.
//!
//! PyO3's argument parsing and thread-local bookkeeping are a large share of calls this short. A
//! shortcut takes the place of PyO3's method, keeps its name and docstring, and runs the same Rust
//! method. Any other shape of call goes on to PyO3's entry point.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::types::PyType;
use pyo3::{IntoPyObjectExt, ffi};

use super::{Executor, JobDispatcher};

static GENERAL_DISPATCH: OnceLock<ffi::PyCFunctionFastWithKeywords> = OnceLock::new();

/// Puts the shortcuts in place. Call it once, as the module is made.
pub(crate) fn install(py: Python<'_>) -> PyResult<()> {
    let class = py.get_type::<JobDispatcher>();
    let flags = ffi::METH_FASTCALL | ffi::METH_KEYWORDS;
    replace(&class, "dispatch", flags, |entry| {
        // SAFETY: the flags say that this is the union's field in use.
        GENERAL_DISPATCH.get_or_init(|| unsafe { entry.PyCFunctionFastWithKeywords });
        entry.PyCFunctionFastWithKeywords = dispatch;
    })?;
    let class = py.get_type::<Executor>();
    replace(&class, "execute_next_job", ffi::METH_NOARGS, |entry| {
        entry.PyCFunction = execute_next_job;
    })
}

/// Replaces a method, whose calling convention must be `flags`, by a copy with another entry point.
fn replace(
    class: &Bound<'_, PyType>,
    name: &str,
    flags: i32,
    redirect: impl FnOnce(&mut ffi::PyMethodDefPointer),
) -> PyResult<()> {
    let method = class.getattr(name)?;
    assert!(method.get_type().as_type_ptr() == &raw mut ffi::PyMethodDescr_Type);
    // SAFETY: it is a method descriptor, and PyO3 never frees a definition or its strings.
    let mut definition = unsafe { *(*method.as_ptr().cast::<ffi::PyMethodDescrObject>()).d_method };
    assert_eq!(definition.ml_flags, flags);
    redirect(&mut definition.ml_meth);
    // SAFETY: the definition is leaked, so it outlives the descriptor, which is a new reference.
    let shortcut = unsafe {
        let made = ffi::PyDescr_NewMethod(class.as_type_ptr(), Box::leak(Box::new(definition)));
        Bound::from_owned_ptr_or_err(class.py(), made)?
    };
    class.setattr(name, shortcut)
}

unsafe extern "C" fn dispatch(
    this: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    count: ffi::Py_ssize_t,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python calls a method attached, with `count` live arguments, and only after its
    // descriptor has checked the class of `this`.
    unsafe {
        if count == 1 && keywords.is_null() && ffi::PyLong_CheckExact(*arguments) != 0 {
            let mut overflow = 0;
            let job_id = ffi::PyLong_AsLongLongAndOverflow(*arguments, &mut overflow);
            if overflow == 0 {
                let py = Python::assume_attached();
                let this = Borrowed::from_ptr(py, this).cast_unchecked::<JobDispatcher>();
                return answer(|| this.get().dispatch(py, job_id, None)?.into_bound_py_any(py));
            }
        }
        GENERAL_DISPATCH.wait()(this, arguments, count, keywords)
    }
}

unsafe extern "C" fn execute_next_job(
    this: *mut ffi::PyObject,
    _: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: as in `dispatch`.
    let this =
        unsafe { Borrowed::from_ptr(Python::assume_attached(), this).cast_unchecked::<Executor>() };
    answer(|| this.get().execute_next_job()?.into_bound_py_any(this.py()))
}

/// What a method returns to Python: a new reference, or null with an exception set.
#[inline(always)]
fn answer<'py>(call: impl FnOnce() -> PyResult<Bound<'py, PyAny>>) -> *mut ffi::PyObject {
    let panicked = || PanicException::new_err("job_dispatcher panicked: the cause is on stderr");
    match catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err(panicked())) {
        Ok(value) => value.into_ptr(),
        Err(error) => raise(error),
    }
}

#[cold]
fn raise(error: PyErr) -> *mut ffi::PyObject {
    // SAFETY: the thread is attached already, even during shutdown. This tells PyO3, which would
    // otherwise put off freeing the error's objects.
    unsafe { Python::attach_unchecked(|py| error.restore(py)) };
    std::ptr::null_mut()
}
