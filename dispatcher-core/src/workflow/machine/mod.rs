//! A job as a state machine: reports go in, and units to launch or stop come out.
//!
//! It has no thread, lock, clock or I/O, and nothing in it recurses. It drops no payload, value or
//! error either, since that may run the user's code: they go to [`Machine::litter`].

mod batch;
mod ending;
mod inbox;
mod joining;
mod names;
mod node;
mod observing;
mod tentative;
mod throttle;

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

pub use batch::Batch;
use ending::Spares;
use inbox::Inbox;
use names::Names;
pub use node::Index;
use node::{Kind, Node, Stage};
use throttle::Throttle;

use super::{Event, Fault, Message, Progress, Role, Status, UnitId, Value};
use crate::error::{Result, refuse};

pub type Outcome<V, E> = Result<Value<V>, Fault<E>>;

/// A unit to run now.
pub struct Start<P, V> {
    pub index: Index,
    pub id: UnitId,
    pub role: Role,
    pub payload: P,
    pub inputs: Vec<Value<V>>,
}

/// One attempt at a unit, numbered from 1.
#[derive(Debug, Clone, Copy)]
pub struct Attempt {
    pub index: Index,
    pub number: u32,
}

/// What the machine has finished with.
#[expect(dead_code, reason = "held only to be dropped")]
pub enum Litter<P, V, E> {
    Work(Option<P>, Vec<Value<V>>),
    Outcome(Outcome<V, E>),
    Event(Event<V, E>),
}

pub struct Machine<P, V, E> {
    nodes: Vec<Node<P, V, E>>,
    names: Names,
    /// The node of each unit, in the order that they joined.
    positions: Vec<Index>,
    ready: VecDeque<Index>,
    /// Nodes that have ended, and whose dependents have not heard yet.
    endings: VecDeque<(Index, Outcome<V, E>)>,
    /// The tentative nodes that each unit has scheduled.
    offspring: HashMap<Index, Vec<Range<Index>>>,
    /// Units whose result has not been announced.
    unannounced: usize,
    controller: Option<Index>,
    inbox: Inbox<V, E>,
    throttle: Throttle,
    spares: Spares,
    /// Without a controller: the node that gives the job's value, and that value.
    root: Option<Index>,
    value: Value<V>,
    progress: Progress,
    /// What running attempts have said of their progress.
    reports: HashMap<Index, (f64, Option<String>)>,
    has_retried: bool,
    /// How the job ended, once it has.
    status: Option<Status>,
    /// The job's outcome, until it is taken.
    pub outcome: Option<Outcome<V, E>>,
    /// Launched units that must be stopped.
    pub stops: Vec<Index>,
    /// IDs that were used by work that has been forgotten.
    pub forgotten_ids: Vec<UnitId>,
    pub litter: Vec<Litter<P, V, E>>,
}

impl<P, V, E> Machine<P, V, E> {
    fn empty() -> Self {
        Self {
            nodes: Vec::new(),
            names: Names::default(),
            positions: Vec::new(),
            ready: VecDeque::new(),
            endings: VecDeque::new(),
            offspring: HashMap::new(),
            unannounced: 0,
            controller: None,
            inbox: Inbox::default(),
            throttle: Throttle::default(),
            spares: Spares::default(),
            root: None,
            value: Value::Nothing,
            progress: Progress::default(),
            reports: HashMap::new(),
            has_retried: false,
            status: None,
            outcome: None,
            stops: Vec::new(),
            forgotten_ids: Vec::new(),
            litter: Vec::new(),
        }
    }

    fn node(&mut self, index: Index) -> &mut Node<P, V, E> {
        &mut self.nodes[index as usize]
    }

    pub fn is_over(&self) -> bool {
        self.status.is_some()
    }

    /// Whether any unit waits only for [`Self::room`].
    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// How many units should be launched and unfinished at once, on so many executors.
    pub fn room(&mut self, executors: usize, now: impl FnOnce() -> Duration) -> usize {
        self.throttle.room(executors, self.inbox.weight(), now)
    }

    /// Takes the unit that has been ready for longest.
    pub fn launch(&mut self) -> Option<Start<P, V>> {
        loop {
            let index = self.ready.pop_front()?;
            if self.node(index).stage == Stage::Ready {
                return Some(self.hand_out(index));
            }
        }
    }

    fn hand_out(&mut self, index: Index) -> Start<P, V> {
        let node = self.node(index);
        node.stage = Stage::Launched;
        let (Kind::Unit(role), Some(payload)) = (node.kind, node.payload.take()) else {
            unreachable!("only units become ready, and once");
        };
        Start {
            index,
            id: node.id.clone(),
            role,
            payload,
            inputs: std::mem::take(&mut node.inputs),
        }
    }

    /// Refuses an attempt that has ended, or been stopped.
    fn check_running(&self, attempt: Attempt) -> Result<()> {
        let node = &self.nodes[attempt.index as usize];
        if node.stage != Stage::Launched || node.attempt != attempt.number {
            let id = &node.id;
            return refuse!(
                Closed,
                "this attempt at unit {id:?} has ended or been stopped, so it can schedule no work"
            );
        }
        Ok(())
    }

    /// Passes a message to the controller. Without one, or from a stopped attempt, it is dropped.
    pub fn send(&mut self, from: Attempt, value: V, weight: usize) {
        let (id, attempt) = (self.node(from.index).id.clone(), from.number);
        let event = Event::Message(Message { id, attempt, value });
        match self.controller.is_some() && self.check_running(from).is_ok() {
            true => self.inbox.push(event, weight),
            false => self.litter.push(Litter::Event(event)),
        }
    }

    /// Whether a controller that asked for an event now would not have to wait.
    pub fn has_news(&self) -> bool {
        !self.inbox.is_empty() || self.unannounced == 0 || self.is_over()
    }

    /// The controller's next event.
    pub fn read(&mut self) -> Option<Event<V, E>> {
        self.throttle.note_read();
        self.inbox.pop()
    }

    /// Notes that the controller has begun, or ceased, to iterate over its events.
    pub fn set_reading(&mut self, is_reading: bool) {
        self.throttle.set_reading(is_reading);
    }
}
