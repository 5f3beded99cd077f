//! The pool on threads, with closures for jobs.

mod backend;
mod job;
mod pool;

pub(crate) use backend::contain;
pub use backend::{BoxError, Initializer, JobError, Threads, Work, current_executor};
pub use job::JobHandle;
pub use pool::{ThreadOptions, ThreadPool};
