//! The submitter's side of a job.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::host::Host;
use super::pump::{Driver, State};
use super::resume::{Resume, Store};
use crate::error::{Result, refuse};
use crate::pool::{JobOptions, Pool, Signal};
use crate::sync::{Mutex, lock};
use crate::workflow::machine::{Index, Machine};
use crate::workflow::{Fault, Plan, Progress, Status, Unit, UnitReport};

/// A job, and how to run it.
pub struct Submission<P> {
    /// The work that it starts with.
    pub work: Option<Plan<P>>,
    /// The unit that it ends with.
    pub controller: Option<Unit<P>>,
    /// How long it may take, from its submission.
    pub timeout: Option<Duration>,
    /// The priority, timeout and retries of each unit.
    pub options: JobOptions,
    /// Where its results are stored.
    pub resume: Option<Resume>,
}

/// A job that has been submitted. Clones are the same job, and dropping them leaves it to run.
pub struct Run<H: Host>(Arc<Driver<H>>);

impl<H: Host> Clone for Run<H> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<H: Host> Run<H> {
    /// Starts a job. Unless it is refused, [`Host::finish`] is called once, perhaps before this
    /// returns. The pool keeps working for it through a shutdown that drains.
    pub fn start(pool: &Pool<H::Backend>, host: H, job: Submission<H::Payload>) -> Result<Self> {
        pool.check_options(&job.options)?;
        if job.timeout == Some(Duration::ZERO) {
            return refuse!(
                InvalidArgument,
                "a job's timeout must be more than 0 seconds, or none for no limit"
            );
        }
        let (machine, controller) = Machine::new(job.work, job.controller)?;
        let store = job.resume.map(Store::new).transpose()?;
        let has_keeper = store.is_some() || job.timeout.is_some();
        let driver = Arc::new(Driver {
            state: Mutex::new(State {
                machine,
                tickets: HashMap::new(),
                hold: Some(Arc::new(pool.hold()?)),
                has_keeper,
                is_watched: false,
            }),
            host,
            pool: pool.clone(),
            options: job.options,
            store,
            started: Instant::now(),
            timeout: job.timeout,
            news: Signal::default(),
            chores: Signal::default(),
            done: Signal::default(),
        });
        let has_controller = controller.is_some();
        if let Some(controller) = controller {
            driver.start_controller(driver.equip(controller))?;
        }
        if has_keeper {
            driver.start_keeper();
        }
        if !has_controller {
            driver.pump();
        }
        Ok(Self(driver))
    }

    /// The job's host.
    pub fn host(&self) -> &H {
        &self.0.host
    }

    /// Raised once [`Host::finish`] has returned.
    pub fn done(&self) -> &Signal {
        &self.0.done
    }

    /// Ends the job: waiting units are aborted, and running ones stopped. Returns whether this call
    /// ended it.
    pub fn cancel(&self) -> bool {
        self.0.abort(Fault::Cancelled)
    }

    /// Where the job stands.
    pub fn status(&self) -> Status {
        let is_running = !self.running_units().is_empty();
        lock(&self.0.state).machine.status(is_running)
    }

    /// How far the job has come.
    pub fn progress(&self) -> Progress {
        lock(&self.0.state).machine.progress()
    }

    /// Where each unit stands, in the order that they joined.
    pub fn units(&self) -> Vec<UnitReport> {
        let running = self.running_units();
        (lock(&self.0.state).machine).units(|index| running.contains(&index))
    }

    fn running_units(&self) -> HashSet<Index> {
        let tickets: Vec<_> = lock(&self.0.state).tickets.values().cloned().collect();
        // One that has left the pool is still running for us, until its result is in.
        let is_running = |job| !self.0.pool.is_waiting(job);
        let running = tickets.iter().filter(|t| t.job().is_some_and(is_running));
        running.map(|ticket| ticket.index).collect()
    }
}
