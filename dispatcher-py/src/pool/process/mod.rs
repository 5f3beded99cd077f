//! The back end whose workers are processes.
//!
//! Each worker shares a [`pipe`] with its pilot, and all share the pool's [`shelf`]. A free worker
//! gets its job through the pipe. One that finishes a job claims the next from the shelf, and says
//! so in the same message as its result. So its pilot always knows which job to blame, and a job
//! that nobody has claimed can still be cancelled or overtaken.

mod memory;
mod pilot;
mod pipe;
mod progress;
mod shelf;
mod system;
mod worker;

use pyo3::prelude::*;

pub(super) use pilot::serve;
pub(super) use shelf::open_shelf;
pub(crate) use system::{die_with_parent, nameless_file};
pub(crate) use worker::Worker;

/// The sizes of the shared files for a pool's shelf and for a worker's pipe.
#[pyfunction]
pub(crate) fn channel_sizes() -> (usize, usize) {
    (shelf::FILE_SIZE, pipe::FILE_SIZE)
}
