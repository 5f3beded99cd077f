//! What a job tells its controller and its submitter.

use std::sync::Arc;
use std::time::Duration;

use super::id::UnitId;
use crate::error::Error;
use crate::pool::Failure;

/// What a unit is to its job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// Ordinary work.
    Normal,
    /// It receives the values of parallel items.
    Reduction,
    /// It receives every result, and the job ends when it does.
    Controller,
}

/// Where a job or a unit stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Status {
    /// It has not started.
    Pending,
    /// It has started.
    Running,
    /// It gave a value.
    Completed,
    /// It failed, or the job ran past its timeout.
    Faulted,
    /// It was cancelled, its dependency failed, or its job ended first.
    Aborted,
}

/// Why a unit or a job gave no value. `E` is the error of the worker's own code.
#[derive(Debug, thiserror::Error)]
pub enum Fault<E> {
    /// A unit's last attempt failed.
    #[error("unit {unit:?} failed: {failure}")]
    Failed {
        /// Which unit.
        unit: UnitId,
        /// How.
        failure: Arc<Failure<E>>,
    },
    /// The unit never ran, since one that it depends on, directly or not, gave no value.
    #[error("this unit did not run, since it depends on unit {culprit:?}, which gave no value")]
    Aborted {
        /// The one at the root.
        culprit: UnitId,
        /// Its failure, unless that had been reported already, or it was aborted itself.
        failure: Option<Arc<Failure<E>>>,
    },
    /// The job was cancelled, by itself or with the rest of the pool's work.
    #[error("the job was cancelled")]
    Cancelled,
    /// The job ran past its timeout.
    #[error("the job ran past its timeout of {0:?}")]
    TimedOut(Duration),
    /// The journal or the pool refused something that the job needs.
    #[error(transparent)]
    Refused(Error),
}

impl<E> Fault<E> {
    /// The same fault, with the worker's error converted.
    pub fn map<F>(&self, convert: impl FnOnce(&E) -> F) -> Fault<F> {
        self.with_failure(|failure| Arc::new(failure.map(convert)))
    }

    fn with_failure<F>(
        &self,
        convert: impl FnOnce(&Arc<Failure<E>>) -> Arc<Failure<F>>,
    ) -> Fault<F> {
        match self {
            Self::Failed { unit, failure } => Fault::Failed {
                unit: unit.clone(),
                failure: convert(failure),
            },
            Self::Aborted { culprit, failure } => Fault::Aborted {
                culprit: culprit.clone(),
                failure: failure.as_ref().map(convert),
            },
            Self::Cancelled => Fault::Cancelled,
            Self::TimedOut(limit) => Fault::TimedOut(*limit),
            Self::Refused(error) => Fault::Refused(error.clone()),
        }
    }

    /// What the units that depend on a unit with this fault end with.
    pub(super) fn passed_on(&self) -> Self {
        match self {
            Self::Failed { unit, failure } => Self::Aborted {
                culprit: unit.clone(),
                failure: Some(failure.clone()),
            },
            _ => self.clone(),
        }
    }

    pub(super) fn status(&self) -> Status {
        match self {
            Self::Aborted { .. } | Self::Cancelled => Status::Aborted,
            _ => Status::Faulted,
        }
    }
}

impl<E> Clone for Fault<E> {
    fn clone(&self) -> Self {
        self.with_failure(Arc::clone)
    }
}

/// How a unit ended. While its value is held, new work can depend on the unit.
#[derive(Debug)]
pub struct UnitResult<V, E> {
    /// Which unit.
    pub id: UnitId,
    /// What it returned, or why it did not.
    pub value: Result<Arc<V>, Fault<E>>,
}

/// What a unit sent to the controller.
#[derive(Debug)]
pub struct Message<V> {
    /// The sender.
    pub id: UnitId,
    /// Which of its attempts, from 1.
    pub attempt: u32,
    /// What it sent.
    pub value: V,
}

/// What a controller hears of.
#[derive(Debug)]
pub enum Event<V, E> {
    /// A unit has ended.
    Result(UnitResult<V, E>),
    /// A unit has sent a message.
    Message(Message<V>),
}

/// How far a job has come. The controller is not counted.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Progress {
    /// The units that the job has so far.
    pub total: usize,
    /// Those that gave a value.
    pub completed: usize,
    /// Those that failed.
    pub faulted: usize,
    /// Those that were aborted.
    pub aborted: usize,
    /// The share of `total` that has ended, with what running units have reported; or what the
    /// controller has reported, if it has.
    pub fraction: f64,
    /// The latest text that came with a report.
    pub message: Option<String>,
}

impl Progress {
    /// The units that have ended, in any way.
    pub fn done(&self) -> usize {
        self.completed + self.faulted + self.aborted
    }

    pub(super) fn count_of(&mut self, ended: Status) -> &mut usize {
        match ended {
            Status::Completed => &mut self.completed,
            Status::Faulted => &mut self.faulted,
            _ => &mut self.aborted,
        }
    }
}

/// Where one unit stands.
#[derive(Debug, Clone, PartialEq)]
pub struct UnitReport {
    /// Which unit.
    pub id: UnitId,
    /// What it is to the job.
    pub role: Role,
    /// Where it stands.
    pub status: Status,
    /// Its current or last attempt, from 1.
    pub attempt: u32,
    /// What that attempt has reported while it runs; 1 once it has completed.
    pub fraction: f64,
    /// The text that came with that report.
    pub message: Option<String>,
}
