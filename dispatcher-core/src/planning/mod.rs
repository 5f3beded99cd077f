//! Questions asked ahead of time, and answered by the real scheduling code in virtual time.
//!
//! ```
//! use dispatcher_core::planning::{Executors, Setup, Workload, executors_needed, simulate};
//!
//! let workload = Workload {
//!     arrive: &[0.0, 0.0, 1.0],
//!     duration: &[5.0, 5.0, 1.0],
//!     priority: Some(&[2, 2, 1]),
//! };
//! let max_wait = [(1, 3.0), (2, 20.0)].into();
//! let setup = Setup {
//!     max_wait: Some(&max_wait),
//!     ..Setup::new(Executors::Count(2))
//! };
//! let simulation = simulate(workload, &setup)?;
//! assert_eq!(simulation.wait, [0.0, 0.0, 4.0]);
//! assert_eq!(simulation.late[&1], 1);
//! assert_eq!(executors_needed(workload, &max_wait)?, 3);
//! # Ok::<(), dispatcher_core::Error>(())
//! ```

mod any_pool;
mod engine;
mod free_times;
mod order;
mod setup;
mod simulation;
mod uniform_pool;
mod workload;

pub use order::{Arrival, order};
pub use setup::{Executors, Policy, Setup, Waits};
pub use simulation::{
    Simulation, executors_needed, executors_needed_while, simulate, simulate_while,
};
pub use workload::Workload;
