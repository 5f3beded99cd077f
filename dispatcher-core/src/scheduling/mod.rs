//! Layer 1: which executor, which job next, and who holds what.
//!
//! Plain data and plain functions. Nothing here locks, sleeps, reads a clock or does I/O, and all
//! of it is generic over the job.

mod ahead;
mod departures;
mod executor_id;
mod invariants;
mod leases;
mod member;
mod min_tree;
mod promises;
mod queue;
mod ranking;
mod rebalance;
mod scheduler;
mod steps;
mod time;

pub use executor_id::ExecutorId;
pub(crate) use leases::LeaseId;
pub(crate) use member::{Member, Seat, Sizing};
pub use promises::{MaxWait, Priority};
pub(crate) use promises::{Promises, Terms};
pub(crate) use queue::{EMPTY, Job, Queue, next_lane};
pub use ranking::TieBreak;
pub(crate) use scheduler::Scheduler;
pub use time::seconds;
pub(crate) use time::{NEVER, Time, nanos};
