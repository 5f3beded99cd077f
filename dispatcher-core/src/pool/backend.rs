//! What a pool asks of a kind of executor.

use std::time::Duration;

use super::failure::Failure;
use super::post::{Post, Run};
use crate::error::Result;
use crate::scheduling::ExecutorId;

/// How a job ended.
pub type Outcome<T> = Result<<T as Task>::Value, Failure<<T as Task>::Error>>;

/// A job as its back end runs it. Both methods are called under no lock, and may call the pool.
pub trait Task: Send + 'static {
    /// What a successful attempt gives.
    type Value: Send;
    /// What the job's own code, or a worker's start, fails with.
    type Error: Send + Sync;

    /// Whether `failure` is worth another attempt. Asked only while the job has retries left.
    fn wants_retry(&mut self, failure: &Failure<Self::Error>) -> bool;

    /// Delivers the job's one outcome.
    fn settle(self, outcome: Outcome<Self>);
}

/// A kind of executor: a thread, a process, an actor.
pub trait Backend: Send + Sync + Sized + 'static {
    /// What it runs.
    type Task: Task;
    /// What one executor's workers are started with.
    type Setup: Send + 'static;

    /// Whether a running job can be stopped, through a [`Link`].
    fn can_kill(&self) -> bool;

    /// Whether a worker starts without waiting for resources that may never come.
    fn starts_promptly(&self) -> bool {
        true
    }

    /// Runs `body` on a new thread. `executor` is the one whose pilot it is, if any.
    fn spawn(&self, executor: Option<&ExecutorId>, body: Box<dyn FnOnce() + Send>) -> Result<()>;

    /// One worker's life, on its pilot thread: start it, call [`Post::ready`], and run what
    /// [`Post::next`] gives until that says to leave. The worker is gone when this returns.
    fn serve(&self, post: &mut Post<Self>, setup: &Self::Setup) -> Exit<Self::Task>;

    /// Tells the user what became of an executor's worker.
    fn report(&self, executor: &ExecutorId, notice: Notice<'_, <Self::Task as Task>::Error>);
}

/// How a worker's life ended.
pub enum Exit<T: Task> {
    /// It was told to leave.
    Left,
    /// It never became ready.
    NotStarted {
        /// Why not.
        cause: T::Error,
        /// It was killed from outside, which may not happen again.
        was_killed: bool,
    },
    /// It died.
    Died {
        /// Such as "exited with code 1".
        how: String,
        /// The job that it had been given.
        run: Option<Run<T>>,
        /// Whether it had begun that job. If not, the job moves at no charge.
        had_begun: bool,
    },
}

/// News for a log.
#[derive(Debug)]
pub enum Notice<'a, E> {
    /// The worker died unasked, in this way.
    Crashed(&'a str),
    /// The worker was killed, to stop a job.
    Killed,
    /// Its workers keep dying while other executors' do not, so the next starts after this long.
    BackingOff(Duration),
    /// A new worker has taken a dead one's place.
    Replaced,
    /// A worker could not start, and will be tried again.
    StartFailed(&'a E),
    /// Its workers keep failing to start, so the executor has been removed.
    Removed(&'a E),
}

/// How other threads reach a worker. All but `wake` and `kill` are called under the pool's lock.
pub trait Link: Send + Sync {
    /// Ends any wait of the pilot's other than [`Post::wait`], as [`Post::has_news`] is now true.
    fn wake(&self) {}

    /// From now on the worker claims nothing from the [`Shelf`].
    fn stop_claiming(&self) {}

    /// Unless the worker has finished its `run`-th job (from 0), makes sure that it begins no
    /// other, and returns true. `kill` follows.
    fn doom(&self, _run: u64) -> bool {
        true
    }

    /// Kills the worker and its children.
    fn kill(&self);
}

/// Where the front of the line is shown to all workers, so that one that finishes a job can claim
/// the next without a trip to its pilot. Offers are numbered from 0, and claimed in that order.
/// Every method is called under the pool's lock.
pub trait Shelf<T>: Send {
    /// Shows `task` as offer `number`, unless it does not fit. Offers below `oldest` are over.
    fn offer(&mut self, number: u64, oldest: u64, task: &T) -> bool;

    /// Withdraws an offer, unless a worker has claimed it.
    fn take_back(&mut self, number: u64) -> bool;

    /// The [`Post::worker_number`] of the worker that has claimed an offer.
    fn claimant(&self, number: u64) -> Option<u32>;
}
