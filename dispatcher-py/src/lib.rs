//! The extension module `job_dispatcher._native`. It converts values and errors, and decides
//! nothing.
//!
//! Two rules keep the GIL and the core's locks from deadlocking. Nothing attaches to Python or runs
//! Python code under a core lock, so a thread that holds the GIL may wait for one. Every other wait
//! happens inside `detach`.

use pyo3::prelude::*;

mod convert;
mod daemons;
mod dispatcher;
mod errors;
mod macros;
mod planning;
mod pool;
mod signals;
mod workflow;

/// The compiled part of `job_dispatcher`. Import its names from there.
#[pymodule(gil_used = false)]
mod _native {
    #[pymodule_export]
    use crate::dispatcher::{Executor, JobDispatcher, Lease, ManualClock};

    #[pymodule_export]
    use crate::planning::{Outcome, count_executors, order};

    #[pymodule_export]
    use crate::pool::{
        Engine, FutureBase, Line, Submitter, Worker, channel_sizes, die_with_parent, nameless_file,
        note_fork,
    };

    #[pymodule_export]
    use crate::workflow::{Events, JobHandle, UnitResult};

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(py: pyo3::Python<'_>) -> pyo3::PyResult<()> {
        crate::signals::note_main_thread(py)?;
        crate::dispatcher::shortcuts::install(py)
    }
}
