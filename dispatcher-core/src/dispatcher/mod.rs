//! Layer 2: thread-safe handles over one scheduler, with a clock.
//!
//! One lock guards a dispatcher. An executor has a lock of its own for the time that no dispatcher
//! holds it; whoever needs both takes the executor's first.

mod clock;
mod durability;
mod executor;
mod handle;
mod lease;
mod ledger;
mod lock;
mod membership;
mod options;
#[cfg(all(test, feature = "shuttle"))]
mod schedules;
mod state;
mod stats;

pub use clock::ManualClock;
pub use executor::Executor;
pub use handle::{JobDispatcher, Placement};
pub use lease::Lease;
pub use options::{DiskWaitHook, ExecutorOptions, Label, Options};
pub use stats::Stats;

/// Names a job. Any value will do, and it may repeat.
pub type JobId = i64;
