//! Runs a job on any [`Pool`](crate::pool::Pool). A language binding implements [`Host`], and
//! calls [`Run::start`].
//!
//! One lock guards a job. Nothing of the host's or the pool's is called, and no payload, value or
//! error is dropped, under it.

mod controller;
mod host;
mod keeper;
mod pump;
mod resume;
mod run;
mod unit;

pub use controller::{Reader, Reading};
pub use host::{Host, Launch};
pub use resume::Resume;
pub use run::{Run, Submission};
pub use unit::UnitHandle;
