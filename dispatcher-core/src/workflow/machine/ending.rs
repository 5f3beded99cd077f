//! How units end, what follows from that, and how the job does.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::sync::Arc;

use super::node::{Edge, Index, Kept, Kind, Stage};
use super::{Litter, Machine, Outcome};
use crate::pool::Failure;
use crate::workflow::{Event, Fault, Role, Status, UnitResult, Value};

/// A value of so many bytes costs less than its unit's record, and is kept as long.
const NEGLIGIBLE_WEIGHT: usize = 64;
/// The latest values of units with an explicit ID are kept for work that may yet name them: so many
/// bytes of them, and at least so many values.
const SPARE_WEIGHT: usize = 16 << 20;
const SPARE_COUNT: usize = 4;

/// The units whose value is kept although nothing needs it, oldest first.
#[derive(Default)]
pub(super) struct Spares {
    units: VecDeque<Index>,
    weight: u128,
}

impl<P, V, E> Machine<P, V, E> {
    /// Takes a launched unit's value, of about `weight` bytes, or its last attempt's failure.
    pub fn settle(&mut self, index: Index, outcome: Result<V, Failure<E>>, weight: usize) {
        let node = self.node(index);
        let outcome = match outcome {
            Ok(value) => Ok(Value::One(Arc::new(value))),
            Err(Failure::Cancelled) => Err(Fault::Cancelled),
            Err(failure) => Err(Fault::Failed {
                unit: node.id.clone(),
                failure: Arc::new(failure),
            }),
        };
        if node.stage != Stage::Launched {
            return self.litter.push(Litter::Outcome(outcome));
        }
        node.weight = weight;
        // No unit can be cancelled alone, so the pool is cancelling all of its work.
        if node.kind == Kind::Unit(Role::Controller) || matches!(outcome, Err(Fault::Cancelled)) {
            self.mark_ended(index, &outcome);
            return self.finish(outcome);
        }
        self.throttle.note_result(weight);
        if outcome.is_err() {
            self.forget_offspring(index);
        }
        self.end(index, outcome);
        self.propagate();
    }

    fn mark_ended(&mut self, index: Index, outcome: &Outcome<V, E>) {
        let status = (outcome.as_ref()).map_or_else(Fault::status, |_| Status::Completed);
        self.close(index, Stage::Ended(status));
    }

    /// Moves a node to a stage in which it will not run, and keeps the counts.
    pub(super) fn close(&mut self, index: Index, stage: Stage) {
        let node = &mut self.nodes[index as usize];
        let before = replace(&mut node.stage, stage);
        if node.is_counted() {
            if let Stage::Ended(status) = before {
                *self.progress.count_of(status) -= 1;
            }
            match stage {
                Stage::Ended(status) => *self.progress.count_of(status) += 1,
                _ => self.progress.total -= 1,
            }
        }
        if node.payload.is_some() || !node.inputs.is_empty() {
            (self.litter).push(Litter::Work(node.payload.take(), take(&mut node.inputs)));
        }
        if !self.reports.is_empty() {
            self.reports.remove(&index);
        }
    }

    fn end(&mut self, index: Index, outcome: Outcome<V, E>) {
        self.mark_ended(index, &outcome);
        self.endings.push_back((index, outcome));
    }

    /// Gives a node the outcome of one that it waits for.
    pub(super) fn pass(&mut self, edge: Edge, outcome: &Outcome<V, E>) {
        let node = self.node(edge.to);
        match outcome {
            _ if node.stage != Stage::Waiting => {}
            Err(fault) => self.end(edge.to, Err(fault.passed_on())),
            Ok(value) => {
                if let Some(slot) = edge.slot {
                    node.inputs[slot as usize] = value.clone();
                }
                node.missing -= 1;
                if node.missing == 0 {
                    self.release(edge.to);
                }
            }
        }
    }

    /// Moves on a node that has all its inputs.
    pub(super) fn release(&mut self, index: Index) {
        let node = self.node(index);
        match node.kind {
            Kind::Unit(_) => {
                node.stage = Stage::Ready;
                self.ready.push_back(index);
            }
            Kind::List => {
                let list = take(&mut node.inputs).into();
                self.end(index, Ok(Value::List(list)));
            }
            Kind::Nothing => self.end(index, Ok(Value::Nothing)),
        }
    }

    /// Draws the consequences of the nodes that have ended.
    pub(super) fn propagate(&mut self) {
        while let Some((index, outcome)) = self.endings.pop_front() {
            for edge in take(&mut self.node(index).dependents) {
                self.pass(edge, &outcome);
            }
            if let (true, Ok(value)) = (self.root == Some(index), &outcome) {
                self.value = value.clone();
            }
            let node = &mut self.nodes[index as usize];
            match outcome {
                Ok(Value::One(value)) => node.kept = Kept::Value(value),
                Err(fault) if node.is_counted() => node.kept = Kept::Fault(fault),
                unnamed => self.litter.push(Litter::Outcome(unnamed)),
            }
            if node.is_counted() && !node.is_tentative {
                self.announce_with_offspring(index);
            }
        }
        if self.controller.is_none() && self.unannounced == 0 && !self.is_over() {
            let value = replace(&mut self.value, Value::Nothing);
            self.finish(Ok(value));
        }
    }

    /// Makes an ended unit's result count: the controller gets it, or a failure ends the job.
    pub(super) fn announce(&mut self, index: Index) {
        self.unannounced -= 1;
        let node = self.node(index);
        let (id, weight) = (node.id.clone(), node.weight);
        let value = match &mut node.kept {
            Kept::Value(value) => Ok(value.clone()),
            // An error may hold much, such as a traceback, so only its origin is remembered.
            Kept::Fault(fault) => {
                let culprit = match fault {
                    Fault::Aborted { culprit, .. } => culprit.clone(),
                    _ => id.clone(),
                };
                let failure = None;
                Err(replace(fault, Fault::Aborted { culprit, failure }))
            }
            Kept::Nothing | Kept::Lent(_) => unreachable!("an outcome is kept until announced"),
        };
        if value.is_ok() && weight > NEGLIGIBLE_WEIGHT {
            match id.is_explicit() {
                true => self.spare(index, weight),
                false => self.lend(index),
            }
        }
        match (self.controller, value) {
            (Some(_), value) => (self.inbox).push(Event::Result(UnitResult { id, value }), weight),
            (None, Err(fault)) => self.finish(Err(fault)),
            // Not the last reference: the node or the litter has another.
            (None, Ok(_)) => {}
        }
    }

    fn spare(&mut self, index: Index, weight: usize) {
        self.spares.units.push_back(index);
        self.spares.weight += weight as u128;
        while self.spares.weight > SPARE_WEIGHT as u128
            && self.spares.units.len() > SPARE_COUNT
            && let Some(oldest) = self.spares.units.pop_front()
        {
            self.spares.weight -= self.node(oldest).weight as u128;
            self.lend(oldest);
        }
    }

    /// Leaves a value to those who need it.
    fn lend(&mut self, index: Index) {
        if let Kept::Value(value) = &self.node(index).kept {
            let lent = Kept::Lent(Arc::downgrade(value));
            self.replace_kept(index, lent);
        }
    }

    pub(super) fn replace_kept(&mut self, index: Index, kept: Kept<V, E>) {
        match replace(&mut self.node(index).kept, kept) {
            Kept::Value(value) => self.litter.push(Litter::Outcome(Ok(Value::One(value)))),
            Kept::Fault(fault) => self.litter.push(Litter::Outcome(Err(fault))),
            Kept::Nothing | Kept::Lent(_) => {}
        }
    }

    /// Ends the job, unless it has ended. Every unfinished unit is aborted, and every value let go.
    pub fn finish(&mut self, outcome: Outcome<V, E>) {
        if self.is_over() {
            return self.litter.push(Litter::Outcome(outcome));
        }
        self.status = Some(match outcome {
            Ok(_) => Status::Completed,
            Err(Fault::Cancelled) => Status::Aborted,
            Err(_) => Status::Faulted,
        });
        self.outcome = Some(outcome);
        for index in 0..self.nodes.len() as Index {
            let stage = self.node(index).stage;
            self.stops
                .extend((stage == Stage::Launched).then_some(index));
            if matches!(stage, Stage::Waiting | Stage::Ready | Stage::Launched) {
                self.close(index, Stage::Ended(Status::Aborted));
            }
            self.node(index).dependents = Vec::new();
            self.replace_kept(index, Kept::Nothing);
        }
        let value = replace(&mut self.value, Value::Nothing);
        let outcomes = self.endings.drain(..).map(|ending| ending.1);
        (self.litter).extend(outcomes.chain([Ok(value)]).map(Litter::Outcome));
        (self.litter).extend(std::iter::from_fn(|| self.inbox.pop()).map(Litter::Event));
        (self.names, self.ready, self.offspring, self.spares) = Default::default();
    }
}
