//! Lanes with deadlines, and the rule that picks the next job among their fronts.

use super::lane::{EMPTY, Lane};
use super::{End, Job};
use crate::scheduling::{Priority, Time};

/// Up to this many lanes stay when they empty, so that a few busy classes allocate nothing.
const KEPT_LANES: usize = 8;

#[derive(Debug, Clone)]
struct Class<J> {
    priority: Priority,
    /// The lane's first deadline, kept here so that the scan in `next_class` stays in cache.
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

    pub fn insert(&mut self, job: Job<J>, end: End) {
        let priority = job.terms.priority;
        let found = self.classes.binary_search_by_key(&priority, |c| c.priority);
        let index = found.unwrap_or_else(|index| {
            let (front, lane) = (EMPTY, Box::new(Lane::new()));
            self.classes.insert(
                index,
                Class {
                    priority,
                    front,
                    lane,
                },
            );
            index
        });
        let class = &mut self.classes[index];
        class.front = class.front.min(job.terms.deadline);
        class.lane.insert(job.terms.deadline, job.payload, end);
    }

    /// Earliest deadline first, but only among the classes more important than the first overdue
    /// one, which goes when they are empty. So a pile of overdue batch work cannot make
    /// interactive jobs late.
    #[inline]
    fn next_class(&self, now: Time) -> Option<usize> {
        let (mut next, mut earliest) = (None, EMPTY);
        for (index, class) in self.classes.iter().enumerate() {
            if class.front < now {
                return next.or(Some(index));
            }
            if class.front < earliest {
                (next, earliest) = (Some(index), class.front);
            }
        }
        next
    }

    pub fn pop(&mut self, now: Time) -> Option<Job<J>> {
        let index = self.next_class(now)?;
        let class = &mut self.classes[index];
        let job = Job::new(class.lane.pop()?, class.priority, class.front);
        class.front = class.lane.front();
        if class.front == EMPTY && self.classes.len() > KEPT_LANES {
            self.classes.remove(index);
        }
        Some(job)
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
