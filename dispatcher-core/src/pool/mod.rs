//! Layer 3: a pool that runs jobs on executors, whatever an executor is made of.
//!
//! Jobs wait in one line, and each executor has a capacity of 1. Every executor has a *pilot*: a
//! thread that starts its worker, feeds it and replaces it. A [`Backend`] supplies the worker;
//! order, retries, timeouts, blame and backing off are decided here. One lock guards a pool, and no
//! task is run, settled or dropped under it.
//!
//! [`ThreadPool`] is ready to use. The rest is for writing another back end.

mod backend;
mod errand;
mod failure;
mod handle;
mod jobs;
mod keyed;
mod offers;
mod options;
mod pilot;
mod post;
mod roster;
mod signal;
mod state;
mod stats;
mod threads;
mod warden;

pub use backend::{Backend, Exit, Link, Notice, Outcome, Shelf, Task};
pub use failure::Failure;
pub use handle::{Hold, Pool, Shutdown};
pub use jobs::{JobRef, Refused};
pub use keyed::{Claim, KeyedResults, Recalled};
pub use options::{JobOptions, PoolOptions, default_executor_count};
pub use post::{Next, Post, Run};
pub use signal::{Signal, spin_until};
pub use stats::PoolStats;
pub(crate) use threads::contain;
pub use threads::{
    BoxError, Initializer, JobError, JobHandle, ThreadOptions, ThreadPool, Threads, Work,
    current_executor,
};
