//! Layer 4: a job is a graph of work units that can grow while it runs.
//!
//! ```
//! use dispatcher_core::ThreadPool;
//! use dispatcher_core::workflow::{Job, Role, Work, WorkUnit};
//!
//! let squares = Work::reduce((1..=3).map(WorkUnit::new), WorkUnit::new(0));
//! let job = Job::new(|ctx, &n: &u64| match ctx.role() {
//!     Role::Reduction => Ok(ctx.dependency_values().sum()),
//!     _ => Ok(n * n),
//! });
//! let run = ThreadPool::new(2)?.submit_job(job.work(squares))?;
//! assert_eq!(run.result().unwrap().get(), Some(&14));
//! # Ok::<(), dispatcher_core::Error>(())
//! ```
//!
//! `machine` holds the rules, with no thread, lock or I/O. [`driver`] connects it to any pool, and
//! is what a language binding builds on; `threads` is that binding for Rust.

pub mod driver;
mod id;
mod machine;
mod plan;
mod report;
mod threads;
mod value;

pub use id::{Name, UnitId};
pub use plan::{Plan, Step, Unit};
pub use report::{Event, Fault, Message, Progress, Role, Status, UnitReport, UnitResult};
pub use threads::{Call, Context, Job, JobRun, Work, WorkUnit};
pub use value::{List, Value};
