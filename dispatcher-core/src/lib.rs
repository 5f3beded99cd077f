//! Sends each job to the right executor and loses none.
//!
//! ```
//! use dispatcher_core::{Executor, JobDispatcher};
//!
//! let (a, b) = (Executor::new("a")?, Executor::new("b")?);
//! let dispatcher = JobDispatcher::new(&[a.clone(), b.clone()])?;
//! dispatcher.dispatch_many(&[1, 2, 3], None)?;
//! assert_eq!(a.pending_jobs(), [1, 3]);
//!
//! dispatcher.remove_executor("a")?;
//! assert_eq!(b.execute_next_job()?, Some(2));
//! assert_eq!(b.pending_jobs(), [1, 3]);
//! # Ok::<(), dispatcher_core::Error>(())
//! ```

#![forbid(unsafe_code)]

mod dispatcher;
mod error;
mod journal;
pub mod planning;
pub mod pool;
mod scheduling;
mod sync;
pub mod workflow;

pub use dispatcher::{
    DiskWaitHook, Executor, ExecutorOptions, JobDispatcher, JobId, Label, Lease, ManualClock,
    Options, Placement, Stats,
};
pub use error::{Error, ErrorKind, Result};
pub use journal::ResultJournal;
pub use pool::{
    BoxError, Failure, JobError, JobHandle, JobOptions, PoolStats, ThreadOptions, ThreadPool,
    current_executor,
};
pub use scheduling::{ExecutorId, MaxWait, Priority, TieBreak, seconds};

/// Runs the manual's Rust examples as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/pools.md")]
    struct Pools;
    #[doc = include_str!("../../docs/rust.md")]
    struct Rust;
    #[doc = include_str!("../../docs/workflows.md")]
    struct Workflows;
}
