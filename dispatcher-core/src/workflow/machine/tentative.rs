//! Work that an ordinary unit schedules runs at once, but counts only when that unit has succeeded,
//! and so have those that scheduled it in turn. If an attempt among them fails, it is forgotten.

use std::collections::VecDeque;

use super::Machine;
use super::node::{Index, Kept, Stage};
use crate::workflow::Fault;

impl<P, V, E> Machine<P, V, E> {
    /// Notes that a launched unit's attempt has failed, and that another may follow.
    pub fn fail_attempt(&mut self, index: Index) {
        if self.node(index).stage == Stage::Launched {
            self.node(index).attempt += 1;
            self.has_retried = true;
            self.retract(index);
        }
    }

    /// Takes back what a launched unit has scheduled and reported so far.
    pub fn retract(&mut self, index: Index) {
        self.reports.remove(&index);
        self.forget_offspring(index);
        self.propagate();
    }

    fn take_offspring(&mut self, index: Index) -> impl Iterator<Item = Index> + use<P, V, E> {
        let any = !self.offspring.is_empty();
        let ranges = any.then(|| self.offspring.remove(&index)).flatten();
        ranges.into_iter().flatten().flatten()
    }

    /// Announces an ended unit that is not tentative, and whatever was waiting only for that.
    pub(super) fn announce_with_offspring(&mut self, index: Index) {
        let (mut next, mut later) = (Some(index), VecDeque::new());
        while let Some(index) = next.filter(|_| !self.is_over()) {
            self.announce(index);
            for child in self.take_offspring(index) {
                let node = self.node(child);
                node.is_tentative = false;
                // One that has ended but keeps nothing yet is among the endings, and comes later.
                if !matches!(node.kept, Kept::Nothing) {
                    later.push_back(child);
                }
            }
            next = later.pop_front();
        }
    }

    pub(super) fn forget_offspring(&mut self, index: Index) {
        let mut doomed: Vec<_> = self.take_offspring(index).collect();
        let mut orphans = Vec::new();
        while let Some(index) = doomed.pop() {
            doomed.extend(self.take_offspring(index));
            let node = &mut self.nodes[index as usize];
            self.names.remove(&node.id, node.tag, index);
            (self.forgotten_ids).extend(node.id.is_explicit().then(|| node.id.clone()));
            (self.stops).extend((node.stage == Stage::Launched).then_some(index));
            self.unannounced -= usize::from(node.is_counted());
            let dependents = std::mem::take(&mut node.dependents).into_iter();
            orphans.extend(dependents.map(|edge| (edge, node.id.clone())));
            self.close(index, Stage::Forgotten);
            self.replace_kept(index, Kept::Nothing);
        }
        // Only now, so that this reaches none but units that stay in the job.
        for (edge, culprit) in orphans {
            let failure = None;
            self.pass(edge, &Err(Fault::Aborted { culprit, failure }));
        }
    }
}
