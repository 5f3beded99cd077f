//! Work as the user describes it. Nesting is written out flat, so that no depth can overflow the
//! stack, whether the work is walked, stored or dropped.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::id::{Name, UnitId};
use crate::error::{Result, refuse};

/// One call of a worker. `P` says what to call, and with what.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unit<P> {
    /// What to call, and with what.
    pub payload: P,
    /// What others may call it. Without an ID it gets one from its position.
    pub name: Option<Name>,
    /// The units that must succeed first.
    pub dependencies: Vec<Name>,
}

impl<P> Unit<P> {
    /// Gives it an ID. Only units that have one are skipped when a job resumes.
    pub fn id(mut self, id: impl Into<UnitId>) -> Self {
        self.name = Some(Name::Id(id.into()));
        self
    }

    /// Has it wait for these units, and receive their values.
    pub fn depends_on(mut self, ids: impl IntoIterator<Item: Into<UnitId>>) -> Self {
        (self.dependencies).extend(ids.into_iter().map(|id| Name::Id(id.into())));
        self
    }

    fn convert<Q>(&self, convert: impl FnOnce(&P) -> Option<Q>) -> Option<Unit<Q>> {
        Some(Unit {
            payload: convert(&self.payload)?,
            name: self.name.clone(),
            dependencies: self.dependencies.clone(),
        })
    }
}

/// A unit, or the head of a composite whose items follow it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Step<P> {
    /// A unit.
    Unit(Unit<P>),
    /// So many items that may run at once, and their reduction.
    Parallel(usize, Option<Unit<P>>),
    /// So many items that run one after another.
    Sequence(usize),
}

/// One work item: a unit, or a composite of items.
#[derive(Debug, Clone)]
pub struct Plan<P>(pub(super) VecDeque<Step<P>>);

impl<P> Plan<P> {
    /// Items that may run at once. Its value is the list of theirs.
    pub fn parallel(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::compose(items, |count| Step::Parallel(count, None))
    }

    /// Items that may run at once, and a unit that receives their values and gives the whole's.
    pub fn reduce(items: impl IntoIterator<Item: Into<Self>>, reduction: Unit<P>) -> Self {
        Self::compose(items, |count| Step::Parallel(count, Some(reduction)))
    }

    /// Items that each receive the value of the one before. Its value is the last one's.
    pub fn sequence(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::compose(items, Step::Sequence)
    }

    /// The item that `steps` spell out, each composite before its items.
    pub fn from_steps(steps: Vec<Step<P>>) -> Result<Self> {
        let owed = steps.iter().try_fold(1usize, |owed, step| match step {
            Step::Unit(_) => owed.checked_sub(1),
            Step::Parallel(n, _) | Step::Sequence(n) => owed.checked_sub(1)?.checked_add(*n),
        });
        match owed {
            Some(0) => Ok(Self(steps.into())),
            _ => refuse!(InvalidArgument, "the steps do not make one work item"),
        }
    }

    fn compose(
        items: impl IntoIterator<Item: Into<Self>>,
        head: impl FnOnce(usize) -> Step<P>,
    ) -> Self {
        let (mut steps, mut count) = (VecDeque::new(), 0);
        for item in items {
            let Self(mut more) = item.into();
            // The shorter moves, so that wrapping a large item again and again stays cheap.
            if more.len() > steps.len() {
                std::mem::swap(&mut steps, &mut more);
                more.into_iter().rev().for_each(|s| steps.push_front(s));
            } else {
                steps.append(&mut more);
            }
            count += 1;
        }
        steps.push_front(head(count));
        Self(steps)
    }

    pub(super) fn units(&self) -> impl Iterator<Item = &Unit<P>> {
        self.0.iter().filter_map(|step| match step {
            Step::Unit(unit) | Step::Parallel(_, Some(unit)) => Some(unit),
            _ => None,
        })
    }

    /// The same work with other payloads, if each has a counterpart.
    pub(super) fn convert<Q>(&self, convert: impl Fn(&P) -> Option<Q>) -> Option<Plan<Q>> {
        let steps = self.0.iter().map(|step| {
            Some(match step {
                Step::Unit(unit) => Step::Unit(unit.convert(&convert)?),
                Step::Parallel(n, Some(unit)) => Step::Parallel(*n, Some(unit.convert(&convert)?)),
                Step::Parallel(n, None) => Step::Parallel(*n, None),
                Step::Sequence(n) => Step::Sequence(*n),
            })
        });
        steps.collect::<Option<_>>().map(Plan)
    }
}

impl<P> From<Unit<P>> for Plan<P> {
    fn from(unit: Unit<P>) -> Self {
        Self([Step::Unit(unit)].into())
    }
}
