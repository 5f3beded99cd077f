//! One node of a job's graph.

use std::sync::{Arc, Weak};

use crate::workflow::{Fault, Role, Status, UnitId, Value};

/// A node's place in its job. It is never used again, so a late report cannot reach another.
pub type Index = u32;

/// The way from a node to one that waits for it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Edge {
    pub to: Index,
    /// Which of that node's inputs the value becomes, if any.
    pub slot: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Unit(Role),
    /// Makes a list of its inputs.
    List,
    /// An empty sequence.
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Waiting,
    Ready,
    /// Handed out to be run.
    Launched,
    Ended(Status),
    /// Scheduled by an attempt that failed.
    Forgotten,
}

/// What is left of an ended unit's outcome.
pub(super) enum Kept<V, E> {
    Nothing,
    Value(Arc<V>),
    /// A value that lives for as long as somebody else needs it.
    Lent(Weak<V>),
    Fault(Fault<E>),
}

pub(super) struct Node<P, V, E> {
    pub id: UnitId,
    pub tag: Option<u64>,
    pub kind: Kind,
    pub stage: Stage,
    pub payload: Option<P>,
    /// Each value is put here as it comes, so that its source need not keep it.
    pub inputs: Vec<Value<V>>,
    /// Edges to it whose source has not ended.
    pub missing: u32,
    pub dependents: Vec<Edge>,
    pub attempt: u32,
    /// Whether it would be forgotten if some attempt that is still running failed.
    pub is_tentative: bool,
    pub kept: Kept<V, E>,
    /// About how many bytes its value takes.
    pub weight: usize,
}

impl<P, V, E> Node<P, V, E> {
    /// Whether it is a unit, and not the controller.
    pub fn is_counted(&self) -> bool {
        matches!(self.kind, Kind::Unit(Role::Normal | Role::Reduction))
    }
}
