//! Lanes with deadlines, and the rule that picks the next job among their fronts.

use std::hint::select_unpredictable;

use super::lane::{EMPTY, Lane};
use super::{End, Job};
use crate::scheduling::{Priority, Terms, Time};

/// Up to this many lanes stay when they empty, so that a few busy classes allocate nothing.
const KEPT_LANES: usize = 8;

/// The index of the lane that goes next, from each lane's first deadline in order of importance.
/// At least one is not [`EMPTY`].
///
/// Earliest deadline first, but only among the classes more important than the first overdue one,
/// which goes when they are empty. So a pile of overdue batch work cannot make interactive jobs
/// late.
#[inline(always)]
pub(crate) fn next_lane(fronts: impl Iterator<Item = Time>, now: Time) -> usize {
    let (mut next, mut earliest) = (0, EMPTY);
    for (index, front) in fronts.enumerate() {
        if front < now {
            return select_unpredictable(earliest == EMPTY, index, next);
        }
        next = select_unpredictable(front < earliest, index, next);
        earliest = earliest.min(front);
    }
    next
}

#[derive(Debug, Clone)]
struct Class<J> {
    priority: Priority,
    /// The lane's first deadline, kept here so that the scan in `next_lane` stays in cache.
    front: Time,
    lane: Box<Lane<J>>,
}

/// Classes in order of importance.
#[derive(Debug, Clone)]
pub(super) struct TimedLanes<J> {
    classes: Vec<Class<J>>,
}

impl<J> TimedLanes<J> {
    pub fn new() -> Self {
        let classes = Vec::new();
        Self { classes }
    }

    #[inline(always)]
    pub fn insert(&mut self, job: Job<J>, end: End) {
        let Terms { priority, deadline } = job.terms;
        let found = self.classes.binary_search_by_key(&priority, |c| c.priority);
        let index = found.unwrap_or_else(|index| self.add_class(index, priority));
        let class = &mut self.classes[index];
        class.front = class.front.min(deadline);
        class.lane.insert(deadline, job.payload, end);
    }

    #[cold]
    fn add_class(&mut self, index: usize, priority: Priority) -> usize {
        let class = Class {
            priority,
            front: EMPTY,
            lane: Box::new(Lane::new()),
        };
        self.classes.insert(index, class);
        index
    }

    /// There must be a job.
    #[inline(always)]
    pub fn pop(&mut self, now: Time) -> Job<J> {
        let index = next_lane(self.classes.iter().map(|class| class.front), now);
        let has_many_lanes = self.classes.len() > KEPT_LANES;
        let class = &mut self.classes[index];
        let job = Job::new(class.lane.pop(), class.priority, class.front);
        class.front = class.lane.front();
        if has_many_lanes && class.front == EMPTY {
            self.remove_class(index);
        }
        job
    }

    #[cold]
    fn remove_class(&mut self, index: usize) {
        self.classes.remove(index);
    }

    pub fn holds_two_classes(&self) -> bool {
        let mut held = self.classes.iter().filter(|class| class.front != EMPTY);
        held.nth(1).is_some()
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&J) -> bool) {
        self.classes.retain_mut(|class| {
            class.lane.retain(&mut keep);
            class.front = class.lane.front();
            class.front != EMPTY
        });
    }

    pub fn map<T>(&self, view: impl Fn(&J) -> T) -> TimedLanes<T> {
        let classes = self.classes.iter().map(|class| Class {
            priority: class.priority,
            front: class.front,
            lane: Box::new(class.lane.map(&view)),
        });
        let classes = classes.collect();
        TimedLanes { classes }
    }
}
