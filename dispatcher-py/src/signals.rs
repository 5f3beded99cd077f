//! Waits that answer Ctrl-C.

use pyo3::intern;
use pyo3::prelude::*;

/// Runs `work` without the GIL, and raises what a signal handler raised meanwhile.
///
/// On the main thread `work` gets a function to call now and then, under no lock, which runs the
/// handlers and says whether to go on. Other threads run no handlers, so they get `None` and are
/// never woken for nothing.
pub(crate) fn detach_interruptibly<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(Option<&mut dyn FnMut() -> bool>) -> T + Send,
) -> PyResult<T> {
    if !is_main_thread(py)? {
        return Ok(py.detach(|| work(None)));
    }
    let mut handled = Ok(());
    let outcome = py.detach(|| {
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

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    let threading = py.import(intern!(py, "threading"))?;
    let main = threading.call_method0(intern!(py, "main_thread"))?;
    let current = threading.call_method0(intern!(py, "get_ident"))?;
    main.getattr(intern!(py, "ident"))?.eq(current)
}
