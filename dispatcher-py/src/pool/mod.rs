//! The core's pool, with Python calls for jobs. Its Python half is `job_dispatcher/_pool`.

use std::sync::{Mutex, MutexGuard, PoisonError};

mod actors;
pub(crate) mod backend;
mod codec;
pub(crate) mod engine;
mod forks;
mod future;
mod line;
mod packet;
mod plain;
mod process;
mod relay;
pub(crate) mod slot;
mod submitter;
pub(crate) mod task;
mod threads;
mod watch;

pub(crate) use engine::Engine;
pub(crate) use forks::note_fork;
pub(crate) use future::FutureBase;
pub(crate) use line::Line;
pub(crate) use process::{Worker, channel_sizes, die_with_parent, nameless_file};
pub(crate) use submitter::Submitter;

/// For a leaf lock: its holder runs no Python code, and never waits for the GIL.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
