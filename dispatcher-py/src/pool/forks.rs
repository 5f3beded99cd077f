//! Telling what this process made from what it inherited by a fork. An inherited pool has no
//! threads, and its locks may be held for ever.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use pyo3::prelude::*;

use crate::daemons::park_at_exit;
use crate::errors::ClosedError;

static FORKS: AtomicU32 = AtomicU32::new(0);

/// Called in the child of every fork.
#[pyfunction]
pub(crate) fn note_fork(py: Python<'_>) -> PyResult<()> {
    FORKS.fetch_add(1, Relaxed);
    crate::signals::note_main_thread(py)
}

/// The process that something was made in. Cheaper to check than a process ID.
#[derive(Clone, Copy)]
pub(crate) struct Birthplace(u32);

impl Birthplace {
    pub fn here() -> Self {
        Self(FORKS.load(Relaxed))
    }

    #[inline]
    pub fn is_here(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }

    /// Every call on a pool starts here.
    #[inline]
    pub fn check(self) -> PyResult<()> {
        park_at_exit();
        if self.is_here() {
            return Ok(());
        }
        Err(ClosedError::new_err(
            "this pool belongs to the process that this one was forked from: make a new pool",
        ))
    }
}
