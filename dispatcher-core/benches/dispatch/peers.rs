//! Dispatchers that a Rust user might write, with the same answers, each behind a mutex.
//!
//! They name executors by index, and have no capacity, backlog or priorities to pay for.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::sync::Mutex;

use dispatcher_core::TieBreak;
use priority_queue::PriorityQueue;
use rustc_hash::FxBuildHasher;

use crate::Contender;

/// The cost's bits, then the tie-break's key.
type Key = (u64, u64);

pub trait Index: Default + Send {
    fn rekey(&mut self, executor: usize, old: Option<Key>, new: Key);
    /// With `turn`, the first of the cheapest from that index on, wrapping round.
    fn best(&mut self, turn: Option<u64>) -> usize;
}

#[derive(Default)]
pub struct Tree(BTreeSet<Key>);

/// The tie-break's key ends in the executor's index.
const INDEX_BITS: u32 = 20;

impl Index for Tree {
    fn rekey(&mut self, _: usize, old: Option<Key>, new: Key) {
        old.map(|old| self.0.remove(&old));
        self.0.insert(new);
    }

    fn best(&mut self, turn: Option<u64>) -> usize {
        let first = self.0.first().unwrap();
        let wrapped = turn.filter(|&turn| first.1 < turn);
        let later = wrapped.and_then(|turn| self.0.range((first.0, turn)..).next());
        later.filter(|key| key.0 == first.0).unwrap_or(first).1 as usize % (1 << INDEX_BITS)
    }
}

/// A heap cannot search from a position, so under rotation this breaks ties by index. That is less
/// work than the right answer would be.
#[derive(Default)]
pub struct Heap(PriorityQueue<u32, Reverse<Key>, FxBuildHasher>);

impl Index for Heap {
    fn rekey(&mut self, executor: usize, _: Option<Key>, new: Key) {
        self.0.push(executor as u32, Reverse(new));
    }

    fn best(&mut self, _: Option<u64>) -> usize {
        *self.0.peek().unwrap().0 as usize
    }
}

struct Worker {
    jobs: VecDeque<i64>,
    speed: f64,
    key: Key,
}

struct State<I> {
    workers: Vec<Worker>,
    index: I,
    tie_break: TieBreak,
    turn: u64,
}

impl<I: Index> State<I> {
    fn rekey(&mut self, executor: usize, tie: Option<u64>) {
        let worker = &mut self.workers[executor];
        let cost = (worker.jobs.len() + 1) as f64 / worker.speed;
        let old = worker.key;
        worker.key = (cost.to_bits(), tie.unwrap_or(old.1));
        self.index.rekey(executor, Some(old), worker.key);
    }
}

pub struct Peer<I>(Mutex<State<I>>);

impl<I: Index> Contender for Peer<I> {
    fn new(speeds: &[f64], tie_break: TieBreak) -> Self {
        let (mut workers, mut index) = (Vec::new(), I::default());
        for (executor, &speed) in speeds.iter().enumerate() {
            let key = ((1.0 / speed).to_bits(), executor as u64);
            index.rekey(executor, None, key);
            workers.push(Worker {
                jobs: VecDeque::new(),
                speed,
                key,
            });
        }
        Self(Mutex::new(State {
            workers,
            index,
            tie_break,
            turn: 0,
        }))
    }

    fn dispatch(&self, job: i64) {
        let state = &mut *self.0.lock().unwrap();
        let rotates = state.tie_break == TieBreak::Rotation;
        let executor = state.index.best(rotates.then_some(state.turn));
        state.workers[executor].jobs.push_back(job);
        state.turn = if rotates {
            executor as u64 + 1
        } else {
            state.turn + 1
        };
        state.rekey(
            executor,
            (!rotates).then_some(state.turn << INDEX_BITS | executor as u64),
        );
        std::hint::black_box(executor);
    }

    fn execute(&self, executor: usize) -> Option<i64> {
        let state = &mut *self.0.lock().unwrap();
        let job = state.workers[executor].jobs.pop_front()?;
        state.rekey(executor, None);
        Some(job)
    }
}
