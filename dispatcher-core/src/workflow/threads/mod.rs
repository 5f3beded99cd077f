//! Jobs in Rust, on a [`ThreadPool`](crate::ThreadPool). `I` is the type of the units' inputs, and
//! `V` that of their values and messages.

mod context;
mod host;
mod job;
mod run;

pub use context::Context;
pub use job::{Call, Job, Work, WorkUnit};
pub use run::JobRun;
