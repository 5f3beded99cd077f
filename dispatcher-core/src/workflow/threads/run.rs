//! Submitting a job, and following it.

use std::fmt;
use std::time::Duration;

use super::host::Closures;
use super::job::Job;
use crate::error::Result;
use crate::pool::{BoxError, ThreadPool};
use crate::sync::lock;
use crate::workflow::driver::Run;
use crate::workflow::{Fault, Progress, Status, UnitReport, Value};

impl ThreadPool {
    /// Starts a job. A cycle, or an unknown or repeated ID, refuses it, and none of it runs.
    pub fn submit_job<I: Send + 'static, V: Send + Sync + 'static>(
        &self,
        job: Job<I, V>,
    ) -> Result<JobRun<I, V>> {
        Run::start(self.as_pool(), job.host, job.submission).map(JobRun)
    }
}

/// A job that has been submitted. Dropping it leaves the job to run.
pub struct JobRun<I: Send + 'static, V: Send + Sync + 'static>(Run<Closures<I, V>>);

impl<I: Send + 'static, V: Send + Sync + 'static> JobRun<I, V> {
    /// Waits for the job to end, and returns its value.
    pub fn result(&self) -> Result<Value<V>, Fault<BoxError>> {
        self.wait(None);
        (lock(&self.0.host().outcome).clone()).expect("the outcome is stored before the signal")
    }

    /// Waits up to `timeout` for the job to end; `None` waits for ever. Returns whether it has.
    pub fn wait(&self, timeout: Option<Duration>) -> bool {
        self.0.done().wait(timeout)
    }

    /// Ends the job: waiting units are aborted, and running ones see that they are cancelled.
    /// Returns whether this call ended it.
    pub fn cancel(&self) -> bool {
        self.0.cancel()
    }

    /// Where the job stands.
    pub fn status(&self) -> Status {
        self.0.status()
    }

    /// How far the job has come.
    pub fn progress(&self) -> Progress {
        self.0.progress()
    }

    /// Where each unit stands, in the order that they joined.
    pub fn units(&self) -> Vec<UnitReport> {
        self.0.units()
    }
}

impl<I: Send + 'static, V: Send + Sync + 'static> fmt::Debug for JobRun<I, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobRun")
            .field("status", &self.status())
            .field("progress", &self.progress())
            .finish()
    }
}
