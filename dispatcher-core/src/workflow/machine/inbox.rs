//! The events that the controller has yet to read.

use std::collections::VecDeque;

use crate::workflow::Event;

pub(super) struct Inbox<V, E> {
    events: VecDeque<(Event<V, E>, usize)>,
    weight: usize,
}

impl<V, E> Default for Inbox<V, E> {
    fn default() -> Self {
        Self {
            events: VecDeque::new(),
            weight: 0,
        }
    }
}

impl<V, E> Inbox<V, E> {
    pub fn push(&mut self, event: Event<V, E>, weight: usize) {
        let weight = weight.min(usize::MAX - self.weight);
        self.weight += weight;
        self.events.push_back((event, weight));
    }

    pub fn pop(&mut self) -> Option<Event<V, E>> {
        let (event, weight) = self.events.pop_front()?;
        self.weight -= weight;
        Some(event)
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// About how many bytes their values take.
    pub fn weight(&self) -> usize {
        self.weight
    }
}
