//! Priority classes, and the longest wait promised to each.

use std::collections::BTreeMap;
use std::time::Duration;

use super::time::{NEVER, Time, nanos};
use crate::error::{Error, ErrorKind, Result, refuse};

/// A job's class. A lower number is more important.
pub type Priority = i32;

/// The longest wait promised to each class.
pub type MaxWait = BTreeMap<Priority, Duration>;

/// What a job is promised when it is accepted. It keeps these wherever it moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Terms {
    pub priority: Priority,
    pub deadline: Time,
}

/// The classes in order of importance, each with its wait. Empty when nothing is promised.
#[derive(Debug, Clone)]
pub(crate) struct Promises<Wait = Time> {
    classes: Vec<(Priority, Wait)>,
}

impl<Wait: Copy> Promises<Wait> {
    pub fn new<T>(
        max_wait: Option<&BTreeMap<Priority, T>>,
        convert: impl Fn(&T) -> Wait,
    ) -> Result<Self> {
        if max_wait.is_some_and(BTreeMap::is_empty) {
            return refuse!(
                InvalidArgument,
                "max_wait has no classes: list at least one priority, or leave it out"
            );
        }
        let classes = max_wait.into_iter().flatten();
        Ok(Self {
            classes: classes
                .map(|(&class, wait)| (class, convert(wait)))
                .collect(),
        })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    pub fn priorities(&self) -> impl Iterator<Item = Priority> {
        self.classes.iter().map(|&(priority, _)| priority)
    }

    /// The class that `priority` asks for, and its wait if it has one.
    #[inline]
    pub fn class(&self, priority: Option<Priority>) -> Result<(Priority, Option<Wait>)> {
        let Some(&(least_important, _)) = self.classes.last() else {
            return Ok((priority.unwrap_or(0), None));
        };
        let priority = priority.unwrap_or(least_important);
        match self
            .classes
            .binary_search_by_key(&priority, |class| class.0)
        {
            Ok(index) => Ok((priority, Some(self.classes[index].1))),
            Err(_) => Err(self.unlisted(priority)),
        }
    }

    /// The refusal of a priority that has no promise.
    #[cold]
    pub fn unlisted(&self, priority: Priority) -> Error {
        const SHOWN: usize = 12;
        let listed: Vec<_> = self
            .priorities()
            .take(SHOWN)
            .map(|p| p.to_string())
            .collect();
        let more = if self.classes.len() > SHOWN {
            ", ..."
        } else {
            ""
        };
        let message = format!(
            "priority {priority} is not in max_wait: use one of {}{more}, or add it there",
            listed.join(", ")
        );
        Error::new(ErrorKind::InvalidArgument, message)
    }
}

impl Promises {
    pub fn in_nanos(max_wait: Option<&MaxWait>) -> Result<Self> {
        Self::new(max_wait, |&wait| nanos(wait))
    }

    /// The terms of a job that is accepted at `now`.
    #[inline]
    pub fn terms(&self, priority: Option<Priority>, now: Time) -> Result<Terms> {
        let (priority, wait) = self.class(priority)?;
        let deadline = wait.map_or(NEVER, |wait| now.saturating_add(wait).min(NEVER));
        Ok(Terms { priority, deadline })
    }
}
