//! The one way to change a job: under its lock, with the consequences carried out after.

use std::cell::Cell;
use std::collections::HashMap;
use std::mem::{replace, take};
use std::sync::Arc;
use std::time::Instant;

use super::host::{Host, Launch};
use super::resume::Store;
use super::unit::{Ticket, UnitHandle};
use crate::pool::{Failure, Hold, JobOptions, Pool, Signal};
use crate::sync::{Mutex, lock};
use crate::workflow::Fault;
use crate::workflow::machine::{Index, Machine, Outcome, Start};

pub(super) type MachineOf<H> =
    Machine<<H as Host>::Payload, <H as Host>::Value, <H as Host>::Error>;
type StartOf<H> = Start<<H as Host>::Payload, <H as Host>::Value>;

pub(super) struct State<H: Host> {
    pub machine: MachineOf<H>,
    /// Of the units that have been launched, and not settled or stopped.
    pub tickets: HashMap<Index, Arc<Ticket>>,
    /// Until the job ends.
    pub hold: Option<Arc<Hold<H::Backend>>>,
    pub has_keeper: bool,
    /// Whether the keeper knows that ready units are held back.
    pub is_watched: bool,
}

pub(super) struct Driver<H: Host> {
    pub state: Mutex<State<H>>,
    pub host: H,
    pub pool: Pool<H::Backend>,
    pub options: JobOptions,
    pub store: Option<Store<H>>,
    pub started: Instant,
    pub timeout: Option<std::time::Duration>,
    /// Wakes the controller.
    pub news: Signal,
    /// Wakes the keeper.
    pub chores: Signal,
    /// Raised once the host has the job's outcome.
    pub done: Signal,
}

/// What a change leaves to do.
struct Orders<H: Host> {
    launches: Vec<Launch<H>>,
    hold: Option<Arc<Hold<H::Backend>>>,
    outcome: Option<Outcome<H::Value, H::Error>>,
    starts_keeper: bool,
    wakes_keeper: bool,
}

thread_local! {
    /// The job whose units this thread is launching, and whether it has changed meanwhile. A unit
    /// may settle inside its launch; its successors are left to the outer call, so none recurses.
    static LAUNCHING: Cell<(usize, bool)> = const { Cell::new((0, false)) };
}

impl<H: Host> Driver<H> {
    pub fn change<R>(self: &Arc<Self>, edit: impl FnOnce(&mut State<H>) -> R) -> R {
        let _errand = self.pool.errand();
        let this = Arc::as_ptr(self) as usize;
        let is_nested = LAUNCHING.get().0 == this;
        let (result, mut orders) = self.step(edit, !is_nested);
        if is_nested {
            LAUNCHING.set((this, true));
        }
        while self.carry_out(orders, this) {
            orders = self.step(|_| (), true).1;
        }
        result
    }

    /// Launches whatever there is room for.
    pub fn pump(self: &Arc<Self>) {
        self.change(|_| ());
    }

    /// Ends the job, and returns whether this call did.
    pub fn abort(self: &Arc<Self>, fault: Fault<H::Error>) -> bool {
        self.change(|state| {
            let was_over = state.machine.is_over();
            state.machine.finish(Err(fault));
            !was_over
        })
    }

    fn step<R>(
        self: &Arc<Self>,
        edit: impl FnOnce(&mut State<H>) -> R,
        may_launch: bool,
    ) -> (R, Orders<H>) {
        let executors = self.pool.executor_count();
        let mut guard = lock(&self.state);
        let state = &mut *guard;
        let result = edit(state);
        let stops = take(&mut state.machine.stops).into_iter();
        let stops: Vec<_> = stops
            .filter_map(|unit| state.tickets.remove(&unit))
            .collect();
        stops.iter().for_each(|ticket| ticket.revoke());
        let mut orders = Orders {
            launches: Vec::new(),
            hold: None,
            outcome: state.machine.outcome.take(),
            starts_keeper: false,
            wakes_keeper: false,
        };
        let forgotten = take(&mut state.machine.forgotten_ids);
        if let Some(store) = &self.store {
            store.distrust(forgotten);
        }
        if orders.outcome.is_some() {
            orders.hold = state.hold.take();
        } else if may_launch && state.machine.has_ready() {
            let room = state.machine.room(executors, || self.started.elapsed());
            while state.tickets.len() < room
                && let Some(start) = state.machine.launch()
            {
                let launch = self.equip(start);
                let ticket = launch.handle.ticket.clone();
                state.tickets.insert(ticket.index, ticket);
                orders.launches.push(launch);
            }
            orders.hold = state.hold.clone();
            if state.machine.has_ready() {
                orders.starts_keeper = !replace(&mut state.has_keeper, true);
                orders.wakes_keeper = !replace(&mut state.is_watched, true);
            }
        }
        let (litter, has_news) = (take(&mut state.machine.litter), state.machine.has_news());
        drop(guard);
        if has_news && !self.news.is_raised() {
            self.news.raise();
        }
        // Before the litter, whose dropping may take long while these units start.
        self.stop(stops);
        drop(litter);
        (result, orders)
    }

    pub fn equip(self: &Arc<Self>, start: StartOf<H>) -> Launch<H> {
        let stored = self.store.as_ref().filter(|_| start.id.is_explicit());
        let ticket = Ticket::new(start.index, start.role, stored.map(|_| &start.id));
        Launch {
            handle: UnitHandle {
                driver: self.clone(),
                ticket: Arc::new(ticket),
            },
            id: start.id,
            role: start.role,
            payload: start.payload,
            inputs: start.inputs,
        }
    }

    /// Waiting units go first, so that no worker moves on to one of them.
    fn stop(&self, tickets: Vec<Arc<Ticket>>) {
        let mut jobs: Vec<_> = tickets.iter().filter_map(|ticket| ticket.job()).collect();
        jobs.sort_unstable_by_key(|job| std::cmp::Reverse(job.id()));
        jobs.retain(|&job| !self.pool.cancel(job));
        jobs.into_iter().for_each(|job| self.pool.abandon(job));
    }

    /// Returns whether the job has changed in a way that may have made room or work.
    fn carry_out(self: &Arc<Self>, orders: Orders<H>, this: usize) -> bool {
        if let Some(outcome) = orders.outcome {
            if let Some(store) = &self.store {
                // What had succeeded is stored before anybody can submit the job again.
                self.host.around_disk_wait(&mut || drop(store.flush()));
            }
            self.host.finish(outcome);
            self.done.raise();
            self.chores.raise();
            return false;
        }
        if orders.starts_keeper {
            self.start_keeper();
        } else if orders.wakes_keeper {
            self.chores.raise();
        }
        let Some(hold) = orders.hold.filter(|_| !orders.launches.is_empty()) else {
            return false;
        };
        let outer = LAUNCHING.replace((this, false));
        let mut launches = orders.launches.into_iter();
        let mut launch_all = || launches.by_ref().for_each(|unit| self.launch(unit, &hold));
        self.host.around_batch(&mut launch_all);
        LAUNCHING.replace(outer).1
    }

    fn launch(self: &Arc<Self>, launch: Launch<H>, hold: &Hold<H::Backend>) {
        let handle = launch.handle.clone();
        if handle.ticket.is_revoked() || handle.recall() {
            return;
        }
        let task = self.host.task(launch);
        // Again, since making a task can take long.
        if handle.ticket.is_revoked() {
            return;
        }
        match task.map(|task| hold.submit(task, &self.options)) {
            Ok(Ok(job)) if handle.ticket.attach(job) => {}
            Ok(Ok(job)) => self.pool.abandon(job),
            Ok(Err(refused)) => drop(self.abort(Fault::Refused(refused.error))),
            Err(error) => handle.settle(Err(Failure::Error(error))),
        }
    }
}
