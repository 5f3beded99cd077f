//! The ways in which a pool's job can end without a value.

use std::sync::Arc;
use std::time::Duration;

use crate::scheduling::ExecutorId;

/// Why a job, or one attempt at it, gave no value. `E` is the error of the job's own code.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure<E> {
    /// The job's own error.
    #[error("{0}")]
    Error(E),
    /// The worker died while it ran this job.
    #[error("executor {executor:?} {how} while it ran this job; set retries to run it again")]
    Crashed {
        /// Whose worker it was.
        executor: ExecutorId,
        /// Such as "exited with code 1".
        how: String,
    },
    /// The job ran past its timeout, and its worker was killed.
    #[error("the job ran past its timeout of {limit:?}, so executor {executor:?} was killed")]
    TimedOut {
        /// Whose worker it was.
        executor: ExecutorId,
        /// The timeout.
        limit: Duration,
    },
    /// The job was cancelled before it started, or killed on request.
    #[error("the job was cancelled")]
    Cancelled,
    /// The pool shut down with no executor.
    #[error("the pool shut down with no executor to run this job: add one before shutting down")]
    NoExecutor,
    /// The last executor was removed because its worker could not start.
    #[error("no executor is left, since {executor:?} could not start: {cause}")]
    CannotStart {
        /// The last executor.
        executor: ExecutorId,
        /// What its last start failed with.
        cause: Arc<E>,
    },
}

impl<E> Failure<E> {
    /// The same failure, with what `convert` makes of the job's own error.
    pub fn map<T>(&self, convert: impl FnOnce(&E) -> T) -> Failure<T> {
        match self {
            Self::Error(error) => Failure::Error(convert(error)),
            Self::Crashed { executor, how } => Failure::Crashed {
                executor: executor.clone(),
                how: how.clone(),
            },
            Self::TimedOut { executor, limit } => Failure::TimedOut {
                executor: executor.clone(),
                limit: *limit,
            },
            Self::Cancelled => Failure::Cancelled,
            Self::NoExecutor => Failure::NoExecutor,
            Self::CannotStart { executor, cause } => Failure::CannotStart {
                executor: executor.clone(),
                cause: Arc::new(convert(cause)),
            },
        }
    }
}
