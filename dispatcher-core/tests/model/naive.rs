//! The rules, written as plainly as possible: every answer comes from a scan.

use dispatcher_core::{Options, TieBreak};

use crate::support::{list, or_none};

type Answer = Result<String, &'static str>;

#[derive(Clone, Copy)]
struct Job {
    id: i64,
    priority: i32,
    deadline: u64,
    failures: u32,
    accepted: usize,
}

struct Worker {
    id: String,
    added: usize,
    capacity: usize,
    speed: f64,
    queue: Vec<Job>,
    /// With each lease's number.
    running: Vec<(usize, Job)>,
    last_placed: usize,
    last_seen: u64,
    draining: bool,
}

impl Worker {
    fn load(&self) -> usize {
        self.queue.len() + self.running.len()
    }

    fn room(&self) -> usize {
        if self.draining {
            0
        } else {
            self.capacity.saturating_sub(self.load())
        }
    }
}

#[derive(Default)]
pub struct Model {
    options: Options,
    workers: Vec<Worker>,
    backlog: Vec<Job>,
    dead: Vec<i64>,
    now: u64,
    ticks: usize,
    turn: usize,
    pub leases: usize,
}

pub const UNLIMITED: usize = 1 << 40;

fn take_next(queue: &mut Vec<Job>, now: u64) -> Option<Job> {
    let earliest = |more_important_than: i64| {
        let eligible =
            (0..queue.len()).filter(|&i| i64::from(queue[i].priority) < more_important_than);
        eligible.min_by_key(|&i| (queue[i].deadline, queue[i].priority))
    };
    let overdue = queue
        .iter()
        .filter(|job| job.deadline < now)
        .map(|job| i64::from(job.priority));
    let class = overdue.min().unwrap_or(1 << 40);
    let next = earliest(class).or_else(|| earliest(class + 1))?;
    Some(queue.remove(next))
}

fn leaving_order(queue: &[Job], now: u64) -> Vec<Job> {
    let mut queue = queue.to_vec();
    std::iter::from_fn(|| take_next(&mut queue, now)).collect()
}

impl Model {
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            ..Self::default()
        }
    }

    fn tick(&mut self) -> usize {
        self.ticks += 1;
        self.ticks
    }

    fn job(&mut self, id: i64, priority: Option<i32>) -> Result<Job, &'static str> {
        let (priority, deadline) = match &self.options.max_wait {
            None => (priority.unwrap_or(0), u64::MAX),
            Some(waits) => {
                let priority = priority.unwrap_or(*waits.keys().max().unwrap());
                (
                    priority,
                    self.now + waits.get(&priority).ok_or("invalid_argument")?.as_secs(),
                )
            }
        };
        Ok(Job {
            id,
            priority,
            deadline,
            failures: 0,
            accepted: self.tick(),
        })
    }

    fn find(&self, id: &str) -> Result<usize, &'static str> {
        self.workers
            .iter()
            .position(|worker| worker.id == id)
            .ok_or("unknown_executor")
    }

    fn find_active(&self, id: &str) -> Result<usize, &'static str> {
        self.find(id)
            .ok()
            .filter(|&i| !self.workers[i].draining)
            .ok_or("unknown_executor")
    }

    pub fn knows(&self, id: &str) -> bool {
        self.find(id).is_ok()
    }

    fn check_fit(&self, count: usize, leaving: &str) -> Result<(), &'static str> {
        let others = self
            .workers
            .iter()
            .filter(|w| !w.draining && w.id != leaving);
        let backlog = self.options.max_backlog.unwrap_or(UNLIMITED);
        let room: usize = others.clone().map(Worker::room).sum();
        match others.count() {
            _ if count <= room + backlog.saturating_sub(self.backlog.len()) => Ok(()),
            0 => Err("no_executor"),
            _ => Err("queue_full"),
        }
    }

    fn place(&mut self, job: Job) -> Option<String> {
        let (tick, turn, tie_break) = (self.tick(), self.turn, self.options.tie_break);
        let with_room = self.workers.iter_mut().filter(|worker| worker.room() > 0);
        let best = with_room.min_by_key(|w| {
            let tie = match tie_break {
                TieBreak::Rotation => usize::from(w.added <= turn),
                TieBreak::LeastRecent => w.last_placed,
            };
            (((w.load() + 1) as f64 / w.speed).to_bits(), tie)
        });
        let Some(worker) = best else {
            self.backlog.push(job);
            return None;
        };
        worker.queue.push(job);
        (worker.last_placed, self.turn) = (tick, worker.added);
        Some(worker.id.clone())
    }

    fn give_back(&mut self, jobs: Vec<Job>) -> Answer {
        self.workers
            .retain(|worker| !worker.draining || !worker.running.is_empty());
        self.backlog.splice(0..0, jobs);
        while self.workers.iter().any(|worker| worker.room() > 0)
            && let Some(job) = take_next(&mut self.backlog, self.now)
        {
            self.place(job);
        }
        Ok(String::new())
    }

    fn charge(&mut self, mut job: Job) -> Option<Job> {
        job.failures += 1;
        if job.failures >= self.options.max_attempts {
            self.dead.push(job.id);
            return None;
        }
        Some(job)
    }

    pub fn add(&mut self, id: &str, capacity: usize, speed: f64, jobs: &[i64]) -> Answer {
        if jobs.len() > capacity {
            return Err("queue_full");
        } else if self.knows(id) {
            return Err("duplicate_executor");
        }
        let worker = Worker {
            id: id.into(),
            added: self.tick(),
            capacity,
            speed,
            queue: jobs
                .iter()
                .map(|&job| self.job(job, None).unwrap())
                .collect(),
            running: Vec::new(),
            last_placed: 0,
            last_seen: self.now,
            draining: false,
        };
        self.workers.push(worker);
        self.give_back(Vec::new())
    }

    pub fn remove(&mut self, id: &str) -> Answer {
        let index = self.find_active(id)?;
        self.check_fit(self.workers[index].queue.len(), id)?;
        self.workers[index].draining = true;
        let pending = std::mem::take(&mut self.workers[index].queue);
        self.give_back(leaving_order(&pending, self.now))
    }

    pub fn crash(&mut self, ids: &[String]) -> Answer {
        let mut returning = Vec::new();
        for id in ids {
            let worker = self.workers.remove(self.find(id)?);
            returning.extend(
                worker
                    .running
                    .iter()
                    .filter_map(|&(_, job)| self.charge(job)),
            );
            returning.extend(leaving_order(&worker.queue, self.now));
        }
        self.give_back(returning)
    }

    /// Only the jobs survive. A kill charges the running ones.
    #[cfg_attr(not(feature = "journal"), expect(dead_code))]
    pub fn reopen(&mut self, killed: bool) {
        let mut jobs: Vec<_> = self.backlog.drain(..).map(|job| (job, false)).collect();
        for worker in self.workers.drain(..) {
            jobs.extend(worker.queue.iter().map(|&job| (job, false)));
            jobs.extend(worker.running.iter().map(|&(_, job)| (job, killed)));
        }
        jobs.sort_by_key(|(job, _)| job.accepted);
        let charge = |(job, charged)| if charged { self.charge(job) } else { Some(job) };
        self.backlog = jobs.into_iter().filter_map(charge).collect();
        (self.turn, self.leases) = (0, 0);
    }

    pub fn reap(&mut self) -> Answer {
        let timeout = self
            .options
            .heartbeat_timeout
            .map_or(u64::MAX, |t| t.as_secs());
        let silent = self
            .workers
            .iter()
            .filter(|w| self.now - w.last_seen > timeout);
        let ids: Vec<_> = silent.map(|worker| worker.id.clone()).collect();
        self.crash(&ids)?;
        Ok(list(ids, ","))
    }

    pub fn dispatch(&mut self, ids: &[i64], priority: Option<i32>) -> Answer {
        let jobs: Result<Vec<_>, _> = ids.iter().map(|&id| self.job(id, priority)).collect();
        let jobs = jobs?;
        self.check_fit(jobs.len(), "")?;
        let placed: Vec<_> = jobs.into_iter().map(|job| self.place(job)).collect();
        Ok(if let [only] = &placed[..] {
            or_none(only.as_ref())
        } else {
            String::new()
        })
    }

    pub fn assign(&mut self, id: &str, job: i64) -> Answer {
        let (index, job) = (self.find_active(id)?, self.job(job, None)?);
        if self.workers[index].room() == 0 {
            return Err("queue_full");
        }
        self.workers[index].queue.push(job);
        Ok(String::new())
    }

    pub fn heartbeat(&mut self, id: &str) -> Answer {
        let index = self.find(id)?;
        self.workers[index].last_seen = self.now;
        Ok(String::new())
    }

    pub fn take(&mut self, id: &str, lend: bool) -> Answer {
        let index = self.find_active(id)?;
        let worker = &mut self.workers[index];
        worker.last_seen = self.now;
        let Some(job) = take_next(&mut worker.queue, self.now) else {
            return Ok("none".into());
        };
        if lend {
            worker.running.push((self.leases, job));
            self.leases += 1;
            return Ok(format!("{} attempt={}", job.id, job.failures + 1));
        }
        self.give_back(Vec::new())?;
        Ok(job.id.to_string())
    }

    pub fn end(&mut self, lease: usize, succeeded: bool) -> Answer {
        for worker in &mut self.workers {
            if let Some(index) = worker.running.iter().position(|running| running.0 == lease) {
                worker.last_seen = self.now;
                let (_, job) = worker.running.remove(index);
                let returning = if succeeded { None } else { self.charge(job) };
                return self.give_back(returning.into_iter().collect());
            }
        }
        Err("stale_lease")
    }

    pub fn resize(&mut self, id: &str, capacity: Option<usize>, speed: Option<f64>) -> Answer {
        let index = self.find(id)?;
        let worker = &mut self.workers[index];
        worker.capacity = capacity.unwrap_or(worker.capacity);
        worker.speed = speed.unwrap_or(worker.speed);
        self.give_back(Vec::new())
    }

    pub fn advance(&mut self, seconds: u64) -> Answer {
        self.now += seconds;
        Ok(String::new())
    }

    pub fn cancel(&mut self, id: i64) -> Answer {
        let queues = self
            .workers
            .iter_mut()
            .map(|w| &mut w.queue)
            .chain([&mut self.backlog]);
        let count: usize = queues
            .map(|q| q.extract_if(.., |job| job.id == id).count())
            .sum();
        self.give_back(Vec::new())?;
        Ok(count.to_string())
    }

    /// The answers to `state`, `backlog` and `dead`.
    pub fn snapshot(&self) -> [String; 3] {
        let ids = |queue| list(leaving_order(queue, self.now).iter().map(|job| job.id), ",");
        let active = self.workers.iter().filter(|worker| !worker.draining);
        let state = list(active.map(|w| format!("{}:{}", w.id, ids(&w.queue))), " ");
        [state, ids(&self.backlog), list(&self.dead, ",")]
    }
}
