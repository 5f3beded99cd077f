//! The threads that announce ended futures to their waiters and callbacks, so that no executor
//! waits for the GIL or for a user's code.
//!
//! One thread does the work, in order. Another stands by, and steps in if a callback blocks.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;

use super::backend::spawn_thread;
use super::future::FutureBase;
use super::lock;

/// How long one callback may hold up the others.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
struct State {
    queue: VecDeque<Py<FutureBase>>,
    taken: u64,
    threads: usize,
    working: usize,
    /// Threads that are timing those that work, and so need no waking while any does.
    timing: usize,
    is_closed: bool,
}

pub(super) struct Relay {
    state: Mutex<State>,
    news: Condvar,
    crew: Py<PyAny>,
}

fn announce(future: Bound<'_, FutureBase>) {
    if let Err(error) = FutureBase::announce(&future) {
        error.write_unraisable(future.py(), Some(&future));
    }
}

impl Relay {
    pub fn new(crew: Py<PyAny>) -> Arc<Self> {
        let (state, news) = Default::default();
        Arc::new(Self { state, news, crew })
    }

    /// Makes sure that some thread is not working, and can take what is posted.
    pub fn staff(self: &Arc<Self>, py: Python<'_>) -> PyResult<()> {
        let mut state = lock(&self.state);
        if state.threads > state.working {
            return Ok(());
        }
        state.threads += 1;
        drop(state);
        let relay = self.clone();
        spawn_thread(
            self.crew.bind(py),
            "callbacks",
            Box::new(move || relay.serve()),
        )
        .inspect_err(|_| lock(&self.state).threads -= 1)
    }

    pub fn post(&self, future: Py<FutureBase>) {
        let mut state = lock(&self.state);
        if state.is_closed && state.threads == 0 {
            // The pool ended while this thread was still settling jobs that it had cancelled.
            drop(state);
            return Python::attach(|py| announce(future.into_bound(py)));
        }
        state.queue.push_back(future);
        if state.queue.len() == 1 && (state.working == 0 || state.timing == 0) {
            drop(state);
            self.news.notify_one();
        }
    }

    /// Its threads end once all that has been posted is announced.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.news.notify_all();
    }

    fn serve(self: &Arc<Self>) {
        while self.await_turn() {
            Python::attach(|py| {
                // Without a thread to stand by, the callbacks still run.
                drop(self.staff(py));
                while let Some(future) = self.take() {
                    announce(future.into_bound(py));
                }
            });
        }
    }

    /// Waits until this thread should work, or end.
    fn await_turn(&self) -> bool {
        let mut state = lock(&self.state);
        loop {
            if state.queue.is_empty() {
                if state.is_closed {
                    state.threads -= 1;
                    self.news.notify_all();
                    return false;
                }
                state = self
                    .news
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            if state.working > 0 {
                let taken = state.taken;
                state.timing += 1;
                let woken = self.news.wait_timeout(state, PATIENCE);
                let (guard, wait) = woken.unwrap_or_else(PoisonError::into_inner);
                state = guard;
                state.timing -= 1;
                if !wait.timed_out() || state.taken != taken {
                    continue;
                }
            }
            state.working += 1;
            return true;
        }
    }

    fn take(&self) -> Option<Py<FutureBase>> {
        let mut state = lock(&self.state);
        let future = state.queue.pop_front();
        state.taken += 1;
        state.working -= usize::from(future.is_none());
        future
    }
}
