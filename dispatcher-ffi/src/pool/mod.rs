//! The thread pool.

pub mod error;
mod future;
mod handle;
pub mod options;
pub mod outcome;
mod snapshots;
pub mod value;

pub use handle::{core, jd_pool};
