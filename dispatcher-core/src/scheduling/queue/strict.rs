//! Lanes without deadlines: strict priority, and first in, first out within a class.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use super::{End, Job, KEPT_CAPACITY, with_room};
use crate::scheduling::{NEVER, Priority};

/// The most important lane is kept inline, so that a queue of one class never touches the map.
#[derive(Debug, Clone)]
pub(super) struct StrictLanes<J> {
    top_priority: Priority,
    /// Empty only when `rest` is.
    top: VecDeque<J>,
    /// Holds no empty lane.
    rest: BTreeMap<Priority, VecDeque<J>>,
}

impl<J> StrictLanes<J> {
    pub fn new() -> Self {
        Self {
            top_priority: 0,
            top: VecDeque::new(),
            rest: BTreeMap::new(),
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, priority: Priority, job: J, end: End) {
        let lane = match priority == self.top_priority {
            true => &mut self.top,
            false => self.other_lane(priority),
        };
        match end {
            End::Front => with_room(lane).push_front(job),
            End::Back => with_room(lane).push_back(job),
        }
    }

    #[inline(never)]
    fn other_lane(&mut self, priority: Priority) -> &mut VecDeque<J> {
        if !self.top.is_empty() {
            if priority > self.top_priority {
                return self.rest.entry(priority).or_default();
            }
            self.rest
                .insert(self.top_priority, mem::take(&mut self.top));
        }
        self.top_priority = priority;
        &mut self.top
    }

    /// There must be a job.
    #[inline(always)]
    pub fn pop(&mut self) -> Job<J> {
        let payload = self.top.pop_front().expect("the queue counts its jobs");
        let priority = self.top_priority;
        if self.top.is_empty() && (!self.rest.is_empty() || self.top.capacity() > KEPT_CAPACITY) {
            self.promote();
        }
        Job::new(payload, priority, NEVER)
    }

    #[inline(never)]
    fn promote(&mut self) {
        (self.top_priority, self.top) = self.rest.pop_first().unwrap_or_default();
    }

    pub fn pop_last(&mut self) -> Option<(Priority, J)> {
        let Some(mut lane) = self.rest.last_entry() else {
            return Some((self.top_priority, self.top.pop_back()?));
        };
        let last = (*lane.key(), lane.get_mut().pop_back()?);
        if lane.get().is_empty() {
            lane.remove();
        }
        Some(last)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&J) -> bool) {
        self.top.retain(&mut keep);
        self.rest.retain(|_, lane| {
            lane.retain(&mut keep);
            !lane.is_empty()
        });
        if self.top.is_empty() {
            self.promote();
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &J> {
        self.top.iter().chain(self.rest.values().flatten())
    }
}
