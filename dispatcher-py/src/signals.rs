//! Waits that answer Ctrl-C.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::prelude::*;

use crate::daemons::detach;

static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` without the GIL, and raises what a signal handler raised meanwhile.
///
/// On the main thread `work` gets a function to call now and then, under no lock, which runs the
/// handlers and says whether to go on. Other threads run no handlers, so they get `None` and are
/// never woken for nothing.
pub(crate) fn detach_interruptibly<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(Option<&mut dyn FnMut() -> bool>) -> T + Send,
) -> PyResult<T> {
    if !is_main_thread() {
        return Ok(detach(py, || work(None)));
    }
    let mut handled = Ok(());
    let outcome = detach(py, || {
        work(Some(&mut || {
            if handled.is_ok() {
                // It cannot attach while the interpreter shuts down, when no handler would run.
                handled = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            }
            handled.is_ok()
        }))
    });
    handled.map(|()| outcome)
}

/// Looks the main thread up. Called as the module is made, and in the child of a fork.
pub(crate) fn note_main_thread(py: Python<'_>) -> PyResult<()> {
    let main = py.import("threading")?.call_method0("main_thread")?;
    MAIN_THREAD.store(main.getattr("ident")?.extract()?, Relaxed);
    Ok(())
}

fn is_main_thread() -> bool {
    // SAFETY: it takes nothing, and may be called on any thread.
    MAIN_THREAD.load(Relaxed) == unsafe { pyo3::ffi::PyThread_get_thread_ident() } as usize
}
