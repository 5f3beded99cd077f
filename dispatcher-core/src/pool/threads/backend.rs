//! The back end whose worker is the pilot thread itself.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crate::error::{Error, ErrorKind, Result};
use crate::pool::{Backend, Exit, Failure, Next, Notice, Post, Task};
use crate::scheduling::ExecutorId;
use crate::sync::{Mutex, lock};

/// Any error that can cross threads.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a thread pool's job gave no value. A panic is an error that carries its message.
pub type JobError = Failure<BoxError>;

/// Runs on each executor's thread before its first job.
pub type Initializer = Arc<dyn Fn(&ExecutorId) -> Result<(), BoxError> + Send + Sync>;

/// A thread pool's job, for those who deliver its outcome in their own way.
pub trait Work: Send + 'static {
    /// Makes one attempt, numbered from 1, and keeps its value.
    fn run(&mut self, attempt: u32) -> Result<(), BoxError>;

    /// Whether `failure` is worth another attempt. Asked only while the job has retries left.
    fn wants_retry(&mut self, _failure: &JobError) -> bool {
        true
    }

    /// Delivers the job's one outcome.
    fn settle(self: Box<Self>, outcome: Result<(), JobError>);
}

impl Task for Box<dyn Work> {
    type Value = ();
    type Error = BoxError;

    fn wants_retry(&mut self, failure: &JobError) -> bool {
        contain(|| Ok(Work::wants_retry(&mut **self, failure))).unwrap_or(false)
    }

    fn settle(self, outcome: Result<(), JobError>) {
        // The panic hook has reported it, and the job that it belongs to is over.
        let _ = catch_unwind(AssertUnwindSafe(|| Work::settle(self, outcome)));
    }
}

/// Turns a panic into an error.
#[inline]
pub(crate) fn contain<T>(body: impl FnOnce() -> Result<T, BoxError>) -> Result<T, BoxError> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(describe(&*panic).into()))
}

fn describe(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    format!(
        "panicked: {}",
        text.unwrap_or("with a value that is not text")
    )
}

thread_local! {
    static EXECUTOR: RefCell<Option<ExecutorId>> = const { RefCell::new(None) };
}

/// The executor that runs the calling job or initializer; `None` outside a [`ThreadPool`].
///
/// [`ThreadPool`]: crate::ThreadPool
pub fn current_executor() -> Option<ExecutorId> {
    // A destructor may ask after this thread's storage has gone.
    EXECUTOR.try_with(|id| id.borrow().clone()).ok()?
}

/// The [`Backend`] of a [`ThreadPool`](crate::ThreadPool).
#[derive(Debug, Default)]
pub struct Threads {
    started: Mutex<Vec<JoinHandle<()>>>,
}

impl Threads {
    /// Whether the caller runs on one of these threads, and so must not wait for them all.
    pub(super) fn include_current(&self) -> bool {
        let current = thread::current().id();
        (lock(&self.started).iter()).any(|handle| handle.thread().id() == current)
    }

    pub(super) fn join(&self) {
        let started = std::mem::take(&mut *lock(&self.started));
        started.into_iter().for_each(|handle| drop(handle.join()));
    }
}

impl Backend for Threads {
    type Task = Box<dyn Work>;
    type Setup = Option<Initializer>;

    fn can_kill(&self) -> bool {
        false
    }

    fn spawn(&self, executor: Option<&ExecutorId>, body: Box<dyn FnOnce() + Send>) -> Result<()> {
        let name = executor.map_or("job-dispatcher", ExecutorId::as_str);
        let mut started = lock(&self.started);
        started.retain(|handle| !handle.is_finished());
        let handle = thread::Builder::new().name(name.into()).spawn(body);
        started.push(handle.map_err(|error| {
            let message = format!("cannot start a thread for {name:?}: {error}");
            Error::new(ErrorKind::NoExecutor, message)
        })?);
        Ok(())
    }

    fn serve(&self, post: &mut Post<Self>, setup: &Self::Setup) -> Exit<Self::Task> {
        EXECUTOR.set(Some(post.executor().clone()));
        if let Some(Err(cause)) = (setup.as_ref()).map(|init| contain(|| init(post.executor()))) {
            let was_killed = false;
            return Exit::NotStarted { cause, was_killed };
        }
        post.ready();
        loop {
            match post.next() {
                Next::Run(mut run) => {
                    let outcome = contain(|| run.task.run(run.attempt));
                    post.finish(run, outcome.map_err(Failure::Error));
                }
                Next::Idle => post.wait(None),
                Next::Leave => return Exit::Left,
            }
        }
    }

    fn report(&self, executor: &ExecutorId, notice: Notice<'_, BoxError>) {
        if let Notice::StartFailed(cause) | Notice::Removed(cause) = notice {
            log::warn!("executor {executor:?} could not start: {cause}");
        }
    }
}
