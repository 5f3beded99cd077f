//! The settings of dispatchers and executors.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::clock::ManualClock;
use crate::scheduling::{MaxWait, TieBreak};

/// A value of the caller's that travels with an executor, such as a language binding's copy of its
/// ID. It may be dropped under the dispatcher's lock, so dropping it must not call the dispatcher.
pub type Label = Arc<dyn Any + Send + Sync>;

/// Is given a wait for the disk, and runs it. A language binding lets go of its interpreter's lock
/// meanwhile. It is called under none of the dispatcher's locks.
pub type DiskWaitHook = fn(&mut (dyn FnMut() + Send));

/// How to make an [`Executor`](crate::Executor).
#[derive(Debug, Clone)]
pub struct ExecutorOptions {
    /// The most jobs that it holds, pending and running; at least 1. Default: no limit.
    pub capacity: Option<usize>,
    /// How fast it works, relative to the others; positive and finite. Default: 1.
    pub speed: f64,
    /// Handed back by [`Placement::label`](crate::Placement::label). Default: none.
    pub label: Option<Label>,
}

impl Default for ExecutorOptions {
    fn default() -> Self {
        Self {
            capacity: None,
            speed: 1.0,
            label: None,
        }
    }
}

/// How to make a [`JobDispatcher`](crate::JobDispatcher).
#[derive(Debug, Clone)]
pub struct Options {
    /// How to choose among equally good executors. Default: rotation.
    pub tie_break: TieBreak,
    /// How many jobs to accept while no executor has room; `None` is no limit. Default: 0.
    pub max_backlog: Option<usize>,
    /// The longest wait promised to each priority. Default: none, which is strict priority.
    pub max_wait: Option<MaxWait>,
    /// A job that has failed this often goes to the dead jobs; at least 1. Default: 3.
    pub max_attempts: u32,
    /// How long an executor may be silent before `reap` fails it. Set it well above the longest
    /// gap between heartbeats, or healthy executors' jobs run twice. Default: for ever.
    pub heartbeat_timeout: Option<Duration>,
    /// The source of deadlines and heartbeat times. Default: monotonic time.
    pub clock: Option<ManualClock>,
    /// A folder that keeps the unfinished and dead jobs, so that they come back when it is opened
    /// again. It is made if need be. Default: none, and jobs live in memory only.
    pub journal: Option<PathBuf>,
    /// Whether a job is synced to the journal before the call that accepts it returns. Without
    /// that, a kill still loses nothing, but a power cut can lose the latest jobs. Default: true.
    pub sync: bool,
    /// Wraps each wait for the journal's writes. Default: none.
    pub around_disk_wait: Option<DiskWaitHook>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tie_break: TieBreak::default(),
            max_backlog: Some(0),
            max_wait: None,
            max_attempts: 3,
            heartbeat_timeout: None,
            clock: None,
            journal: None,
            sync: true,
            around_disk_wait: None,
        }
    }
}
