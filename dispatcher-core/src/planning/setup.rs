//! The pool that a simulation tries.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, refuse};
use crate::scheduling::{Priority, Promises, Sizing, seconds};

/// The longest wait promised to each class, in the unit of the workload's times.
pub type Waits = BTreeMap<Priority, f64>;

/// How the next job is chosen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Policy {
    /// As a dispatcher with `max_wait` chooses.
    #[default]
    Deadline,
    /// The most important class first, as a dispatcher without `max_wait` chooses.
    Priority,
    /// In the order of arrival.
    Fifo,
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deadline => "deadline",
            Self::Priority => "priority",
            Self::Fifo => "fifo",
        })
    }
}

impl FromStr for Policy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "deadline" => Ok(Self::Deadline),
            "priority" => Ok(Self::Priority),
            "fifo" => Ok(Self::Fifo),
            _ => refuse!(
                InvalidArgument,
                "policy must be \"deadline\", \"priority\" or \"fifo\", not {name:?}"
            ),
        }
    }
}

/// A simulation's executors. Each runs one job at a time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Executors<'a> {
    /// This many, of speed 1.
    Count(usize),
    /// One for each speed.
    Speeds(&'a [f64]),
}

impl Executors<'_> {
    /// How many there are.
    pub fn count(self) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Speeds(speeds) => speeds.len(),
        }
    }
}

/// What to run a workload on. The backlog has no limit, and ties go by rotation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Setup<'a> {
    /// At least one.
    pub executors: Executors<'a>,
    /// What lateness is measured against, under every policy. Default: no promises.
    pub max_wait: Option<&'a Waits>,
    /// Default: by deadline.
    pub policy: Policy,
    /// The most jobs bound to one executor, the running one included; `None` is no limit.
    /// Default: 1, so that jobs wait in one line, as in a pool.
    pub capacity: Option<usize>,
}

impl<'a> Setup<'a> {
    /// These executors, and the defaults.
    pub fn new(executors: Executors<'a>) -> Self {
        Self {
            executors,
            max_wait: None,
            policy: Policy::default(),
            capacity: Some(1),
        }
    }

    pub(super) fn promises(&self) -> Result<Promises<f64>> {
        for (class, &wait) in self.max_wait.into_iter().flatten() {
            seconds(wait, &format!("max_wait[{class}]"))?;
        }
        Promises::new(self.max_wait, |&wait| wait)
    }

    /// The executors that `jobs` jobs can reach: rotation never takes them past as many equal ones.
    pub(super) fn sizings(&self, jobs: usize) -> Result<Vec<Sizing>> {
        let sizing = |index: usize, speed| Sizing::new(&index.to_string(), self.capacity, speed);
        match self.executors {
            Executors::Count(0) | Executors::Speeds([]) => refuse!(
                InvalidArgument,
                "executors must be a count of at least 1, or a list of at least one speed"
            ),
            Executors::Count(count) => Ok(vec![sizing(0, 1.0)?; count.min(jobs)]),
            Executors::Speeds(speeds) => (0..).zip(speeds).map(|(i, &s)| sizing(i, s)).collect(),
        }
    }
}
