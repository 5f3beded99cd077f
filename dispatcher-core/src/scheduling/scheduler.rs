//! The scheduler's state, and how jobs enter it and are placed.
//!
//! Between calls, the backlog is empty or no executor has room.

use std::collections::{BTreeMap, HashMap};

use slab::Slab;

use super::executor_id::ExecutorId;
use super::leases::Loan;
use super::member::{Member, Seat, Sizing};
use super::promises::Priority;
use super::queue::{Job, Queue};
use super::ranking::{Ranking, Repricing, TieBreak};
use super::time::Time;
use crate::error::{Result, refuse};

/// Executors with data `E`, and the jobs of payload `J` that wait for them or run on them.
#[derive(Debug)]
pub(crate) struct Scheduler<J, E> {
    pub(super) members: Slab<Member<J, E>>,
    pub(super) seats: HashMap<ExecutorId, Seat>,
    pub(super) ranking: Ranking,
    pub(super) backlog: Queue<J>,
    pub(super) loans: Slab<Loan<J>>,
    /// Free places on the executors that take jobs.
    pub(super) room: u128,
    pub(super) draining: usize,
    pub(super) next_serial: u64,
    max_backlog: usize,
    with_deadlines: bool,
    late_starts: BTreeMap<Priority, u64>,
    to_wake: Vec<Seat>,
}

impl<J, E> Scheduler<J, E> {
    pub fn new(tie_break: TieBreak, max_backlog: Option<usize>, with_deadlines: bool) -> Self {
        Self {
            members: Slab::new(),
            seats: HashMap::new(),
            ranking: Ranking::new(tie_break),
            backlog: Queue::new(with_deadlines),
            loans: Slab::new(),
            room: 0,
            draining: 0,
            next_serial: 0,
            max_backlog: max_backlog.unwrap_or(usize::MAX),
            with_deadlines,
            late_starts: BTreeMap::new(),
            to_wake: Vec::new(),
        }
    }

    #[inline]
    pub fn get(&self, seat: Seat) -> Option<&Member<J, E>> {
        self.members.get(seat.index())
    }

    #[inline]
    pub fn member(&self, seat: Seat) -> &Member<J, E> {
        &self.members[seat.index()]
    }

    pub fn data_mut(&mut self, seat: Seat) -> &mut E {
        &mut self.members[seat.index()].data
    }

    /// Every executor, draining ones too, in no order.
    pub fn members(&self) -> impl Iterator<Item = (Seat, &Member<J, E>)> {
        self.members
            .iter()
            .map(|(key, member)| (Seat(key as u32), member))
    }

    /// The seats of the executors that `wanted` picks, in the order added.
    pub fn in_order(&self, wanted: impl Fn(&Member<J, E>) -> bool) -> Vec<Seat> {
        let picked = self.members().filter(|(_, member)| wanted(member));
        let mut picked: Vec<_> = picked.map(|(seat, member)| (member.serial, seat)).collect();
        picked.sort_unstable();
        picked.into_iter().map(|(_, seat)| seat).collect()
    }

    /// The executor named `id`, even if it is draining.
    pub fn find(&self, id: &str) -> Result<Seat> {
        match self.seats.get(id) {
            Some(&seat) => Ok(seat),
            None => refuse!(
                UnknownExecutor,
                "there is no executor {id:?}: check the ID, or add it first"
            ),
        }
    }

    /// Refuses an executor that is draining.
    #[inline]
    pub fn check_active(&self, seat: Seat) -> Result<Seat> {
        let member = self.member(seat);
        if !member.draining {
            return Ok(seat);
        }
        refuse!(
            UnknownExecutor,
            "executor {:?} has been removed: end its leases, then it can be added again",
            member.id
        )
    }

    pub fn check_unused(&self, id: &str) -> Result<()> {
        match self.seats.get(id).map(|&seat| self.member(seat).draining) {
            None => Ok(()),
            Some(false) => refuse!(
                DuplicateExecutor,
                "there is already an executor {id:?}: choose another ID, or remove that one first"
            ),
            Some(true) => refuse!(
                DuplicateExecutor,
                "executor {id:?} is still draining: end its leases or fail it, then add it again"
            ),
        }
    }

    /// Adds an executor that already holds `jobs`. Its ID must pass [`Self::check_unused`].
    pub fn add(
        &mut self,
        id: ExecutorId,
        sizing: Sizing,
        data: E,
        jobs: impl IntoIterator<Item = Job<J>>,
        now: Time,
    ) -> Seat {
        let mut queue = Queue::new(self.with_deadlines);
        jobs.into_iter().for_each(|job| queue.push(job));
        let load = queue.len();
        let member = Member {
            queue,
            load,
            sizing,
            cost: sizing.cost(load),
            last_seen: now,
            waiters: 0,
            draining: false,
            running: Vec::new(),
            serial: self.serial(),
            id: id.clone(),
            data,
        };
        let seat = Seat(self.members.insert(member) as u32);
        let taken = self.seats.insert(id, seat);
        debug_assert!(taken.is_none());
        self.room += sizing.room(load) as u128;
        self.ranking.add(seat, sizing.cost(load));
        self.place_backlog(now);
        seat
    }

    pub(super) fn serial(&mut self) -> u64 {
        self.next_serial += 1;
        self.next_serial
    }

    pub fn resize(&mut self, seat: Seat, sizing: Sizing, now: Time) {
        let member = &mut self.members[seat.index()];
        let before = std::mem::replace(&mut member.sizing, sizing);
        if !member.draining {
            self.room -= before.room(member.load) as u128;
            self.room += sizing.room(member.load) as u128;
            self.ranking.reprice(member.reprice(seat));
            self.place_backlog(now);
        }
    }

    /// Refuses `count` more jobs unless all of them fit. `leaving` offers no room.
    #[inline]
    pub fn check_fit(
        &self,
        count: usize,
        leaving: Option<Seat>,
        what: impl FnOnce() -> String,
    ) -> Result<()> {
        let lost = leaving.map_or(0, |seat| {
            let member = self.member(seat);
            member.sizing.room(member.load)
        });
        let in_backlog = self.max_backlog.saturating_sub(self.backlog.len());
        let places = self.room - lost as u128 + in_backlog as u128;
        if count as u128 <= places {
            return Ok(());
        }
        self.no_fit(&what(), places, leaving)
    }

    #[cold]
    fn no_fit(&self, what: &str, places: u128, leaving: Option<Seat>) -> Result<()> {
        let limit = self.max_backlog;
        if self.executor_count() == usize::from(leaving.is_some()) {
            return refuse!(
                NoExecutor,
                "there is no executor to take {what}: add one, or raise max_backlog (now {limit})"
            );
        }
        refuse!(
            QueueFull,
            "there is no room for {what} ({places} free places): wait for jobs to finish, add an \
             executor, or raise a capacity or max_backlog (now {limit})"
        )
    }

    /// Places an accepted job, or leaves it in the backlog.
    #[inline(always)]
    pub fn place(&mut self, job: Job<J>) -> Option<Seat> {
        let Some(seat) = self.bind() else {
            self.backlog.push(job);
            return None;
        };
        self.enqueue(seat, job);
        Some(seat)
    }

    /// Picks the executor for one more job, if any has room, and counts the job toward its load.
    #[inline(always)]
    pub fn bind(&mut self) -> Option<Seat> {
        let seat = self.ranking.best()?;
        let change = self.take_room(seat);
        self.ranking.placed(change);
        Some(seat)
    }

    /// Gives a job to an executor that has room. It is not a placement.
    pub fn assign(&mut self, seat: Seat, job: Job<J>) {
        let change = self.take_room(seat);
        self.enqueue(seat, job);
        self.ranking.reprice(change);
    }

    /// Adds one to the load of an executor that has room. The ranking must be told.
    #[inline(always)]
    pub(super) fn take_room(&mut self, seat: Seat) -> Repricing {
        let member = &mut self.members[seat.index()];
        member.load += 1;
        self.room -= 1;
        member.reprice(seat)
    }

    /// Takes `count` off an executor's load. The caller then places the backlog.
    #[inline(always)]
    pub(super) fn free_room(&mut self, seat: Seat, count: usize) {
        let member = &mut self.members[seat.index()];
        member.load -= count;
        if !member.draining {
            self.room += member.sizing.room(member.load).min(count) as u128;
            self.ranking.reprice(member.reprice(seat));
        }
    }

    #[inline(always)]
    pub fn enqueue(&mut self, seat: Seat, job: Job<J>) {
        let member = &mut self.members[seat.index()];
        if member.queue.len() < member.waiters as usize {
            self.to_wake.push(seat);
        }
        member.queue.push(job);
    }

    #[inline(always)]
    pub(super) fn place_backlog(&mut self, now: Time) {
        if !self.backlog.is_empty() {
            self.fill_room(now);
        }
    }

    fn fill_room(&mut self, now: Time) {
        while let Some((seat, job)) = self.bind_next(now) {
            self.enqueue(seat, job);
        }
    }

    /// Takes back accepted jobs: ahead of the backlog, and even past its limit.
    pub fn give_back(&mut self, jobs: impl DoubleEndedIterator<Item = Job<J>>, now: Time) {
        self.backlog.push_front(jobs);
        self.place_backlog(now);
    }

    /// Hands an executor's next job over for good.
    #[inline(always)]
    pub fn execute(&mut self, seat: Seat, now: Time) -> Option<Job<J>> {
        let job = self.next_job(seat, now)?;
        self.free_room(seat, 1);
        self.place_backlog(now);
        Some(job)
    }

    /// Takes an executor's next job, which still counts toward its load.
    #[inline(always)]
    pub fn next_job(&mut self, seat: Seat, now: Time) -> Option<Job<J>> {
        let member = &mut self.members[seat.index()];
        member.last_seen = now;
        let job = member.queue.pop(now)?;
        self.count_start(job.terms, now);
        Some(job)
    }

    #[cold]
    pub(super) fn count_late(&mut self, priority: Priority) {
        *self.late_starts.entry(priority).or_default() += 1;
    }

    /// Drops the waiting jobs that `unwanted` picks, and returns how many.
    pub fn cancel(&mut self, mut unwanted: impl FnMut(&J) -> bool, now: Time) -> usize {
        let in_backlog = self.backlog.remove_where(&mut unwanted);
        let removed: Vec<_> = (self.members.iter_mut())
            .map(|(key, member)| (Seat(key as u32), member.queue.remove_where(&mut unwanted)))
            .filter(|&(_, count)| count > 0)
            .collect();
        for &(seat, count) in &removed {
            self.free_room(seat, count);
        }
        self.place_backlog(now);
        in_backlog + removed.iter().map(|(_, count)| count).sum::<usize>()
    }

    pub fn heartbeat(&mut self, seat: Seat, now: Time) {
        self.members[seat.index()].last_seen = now;
    }

    /// Notes a worker that blocks until `seat` has a job. Meanwhile the executor counts as alive.
    pub fn begin_wait(&mut self, seat: Seat) {
        self.members[seat.index()].waiters += 1;
    }

    pub fn end_wait(&mut self, seat: Seat, now: Time) {
        self.members[seat.index()].waiters -= 1;
        self.heartbeat(seat, now);
    }

    #[inline]
    pub fn has_wakeups(&self) -> bool {
        !self.to_wake.is_empty()
    }

    /// An executor's data, once for each waiting worker that has been given a job since last time.
    pub fn wakeups(&mut self) -> impl Iterator<Item = &E> {
        let members = &self.members;
        (self.to_wake.drain(..)).filter_map(|seat| Some(&members.get(seat.index())?.data))
    }

    /// A view of each job in the backlog, next first.
    pub fn backlog<T>(&self, now: Time, view: impl Fn(&J) -> T) -> Vec<T> {
        self.backlog.list(now, view)
    }

    pub fn backlog_len(&self) -> usize {
        self.backlog.len()
    }

    /// Executors that take jobs.
    pub fn executor_count(&self) -> usize {
        self.members.len() - self.draining
    }

    pub fn draining_count(&self) -> usize {
        self.draining
    }

    /// Jobs that started after their deadline, for each of `classes` and any other that had some.
    pub fn late_starts(&self, classes: impl Iterator<Item = Priority>) -> BTreeMap<Priority, u64> {
        let zeros = classes.map(|class| (class, 0));
        zeros.chain(self.late_starts.clone()).collect()
    }
}
