//! A pool's executors. Each keeps its station while its workers come and go, and has a seat in the
//! scheduler only while one is ready.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::{Link, Task};
use super::signal::Signal;
use super::state::{Effect, JobKey, State, StationKey};
use crate::error::{Result, refuse};
use crate::scheduling::{ExecutorId, Seat, Sizing, Time};

/// The job that a worker has.
#[derive(Debug, Clone, Copy)]
pub(super) struct Current {
    pub key: JobKey,
    /// When its timeout runs out, and how long that is.
    pub expiry: Option<(Instant, Duration)>,
}

pub(super) struct Station {
    pub id: ExecutorId,
    /// Its place in the order added.
    pub serial: u64,
    sizing: Sizing,
    news: Arc<Signal>,
    /// Removed: it finishes its job, and gets no new worker.
    pub is_leaving: bool,
    /// Workers that died on a job since one last finished any.
    pub strikes: u32,

    pub link: Option<Arc<dyn Link>>,
    pub seat: Option<Seat>,
    /// It has taken a job, and stays so through every one that the worker claims for itself.
    pub is_busy: bool,
    pub current: Option<Current>,
    /// Jobs that this worker has finished.
    pub runs: u64,
    /// The warden is killing this worker.
    pub is_doomed: bool,
    /// The pilot found nothing to do, and must be woken for a job.
    pub is_idle: bool,
}

impl Station {
    pub fn wake<T: Task>(&self) -> Effect<T> {
        Effect::Wake(self.news.clone(), self.link.clone())
    }
}

impl<T: Task> State<T> {
    /// Gives a new executor a station. Without an `id` it gets the first free one of "worker-N".
    pub fn enrol(
        &mut self,
        id: Option<&str>,
        speed: f64,
        news: Arc<Signal>,
    ) -> Result<(StationKey, ExecutorId)> {
        let id = match id {
            Some(id) => ExecutorId::new(id)?,
            None => {
                let mut names = (self.executors_added..).map(|n| format!("worker-{n}"));
                let name = names.find(|name| !self.names.contains_key(name.as_str()));
                ExecutorId::new(&name.expect("the numbers never run out"))?
            }
        };
        let sizing = Sizing::new(&id, Some(1), speed)?;
        self.check_open()?;
        match self.names.get(&id).map(|&key| &self.stations[key]) {
            Some(twin) if !twin.is_leaving => {
                return refuse!(
                    DuplicateExecutor,
                    "there is already an executor {id:?}: choose another ID, or remove that one"
                );
            }
            Some(twin) if twin.is_busy => {
                return refuse!(
                    DuplicateExecutor,
                    "executor {id:?} is still finishing its job: wait for that, then add it again"
                );
            }
            _ => {}
        }
        let key = self.stations.insert(Station {
            id: id.clone(),
            serial: self.executors_added,
            sizing,
            news,
            is_leaving: false,
            strikes: 0,
            link: None,
            seat: None,
            is_busy: false,
            current: None,
            runs: 0,
            is_doomed: false,
            is_idle: false,
        });
        self.names.insert(id.clone(), key);
        self.executors_added += 1;
        self.counts.executors += 1;
        self.threads += 1;
        Ok((key, id))
    }

    pub fn find(&self, id: &str) -> Result<StationKey> {
        match self.names.get(id) {
            Some(&key) if !self.stations[key].is_leaving => Ok(key),
            _ => refuse!(
                UnknownExecutor,
                "there is no executor {id:?}: check the ID, or add it first"
            ),
        }
    }

    /// Whether an executor should have a worker.
    pub fn wants(&self, key: StationKey) -> bool {
        !self.is_over && !self.stations[key].is_leaving
    }

    /// Lets an executor's new worker take jobs.
    pub fn seat(&mut self, key: StationKey, worker: u32, now: Time) {
        // The scheduler knows it by its worker, as a removed namesake may not have left yet.
        let name = ExecutorId::new(&worker.to_string()).expect("digits are a valid ID");
        self.take_back_offers(1, now);
        let station = &mut self.stations[key];
        let seat = self.scheduler.add(name, station.sizing, key, [], now);
        self.scheduler.begin_wait(seat);
        station.seat = Some(seat);
    }

    /// Gives an executor's worker no more jobs, and moves any that it has not started.
    pub fn unseat(&mut self, key: StationKey, now: Time) {
        if let Some(seat) = self.stations[key].seat.take() {
            let pending = self.scheduler.withdraw(seat, now);
            let keys: Vec<_> = pending.iter().map(|job| job.payload).collect();
            self.return_jobs(&keys, now);
        }
    }

    /// Frees an executor whose worker has no job now. The next one is placed on it.
    #[inline]
    pub fn release(&mut self, key: StationKey, now: Time) {
        let station = &mut self.stations[key];
        if !std::mem::take(&mut station.is_busy) {
            return;
        }
        self.counts.draining -= usize::from(station.is_leaving);
        if let Some(seat) = station.seat {
            self.take_back_offers(1, now);
            self.scheduler.release(seat, now);
        }
    }

    /// Removes an executor, once it has finished the job that it runs.
    pub fn dismiss(&mut self, key: StationKey, now: Time) {
        let station = &mut self.stations[key];
        if std::mem::replace(&mut station.is_leaving, true) {
            return;
        }
        self.counts.executors -= 1;
        self.counts.draining += usize::from(station.is_busy);
        station.link.iter().for_each(|link| link.stop_claiming());
        // The worker may be about to claim an offer that it saw before it was told to stop.
        self.take_back_offers(usize::MAX, now);
        self.unseat(key, now);
        // Those that back off for its sake need not any longer.
        self.wake_all_unseated();
    }

    pub fn wake_all_unseated(&mut self) {
        let unseated = self.stations.iter().filter(|(_, s)| s.seat.is_none());
        self.effects.extend(unseated.map(|(_, s)| s.wake()));
    }

    /// Forgets a worker that is gone, and moves the jobs that it had not begun.
    pub fn vacate(&mut self, key: StationKey, worker: u32, now: Time) {
        self.unseat(key, now);
        self.release(key, now);
        let claimed = self.offers.as_mut().map(|o| o.abandoned_by(worker));
        self.return_jobs(&claimed.unwrap_or_default(), now);
        let station = &mut self.stations[key];
        (station.link, station.current) = (None, None);
        (station.runs, station.is_doomed, station.is_idle) = (0, false, false);
    }

    /// Forgets an executor whose pilot is ending.
    pub fn strike_off(&mut self, key: StationKey, now: Time) {
        let station = &self.stations[key];
        if self.names.get(&station.id) == Some(&key) {
            self.names.remove(&station.id);
        }
        if !self.is_over {
            self.dismiss(key, now);
        }
        self.counts.executors -= usize::from(!self.stations.remove(key).is_leaving);
        self.threads -= 1;
        self.wake_warden();
    }

    /// Executors that are about to take a job if there is one.
    pub fn free_count(&self, with_starting: bool) -> usize {
        let is_free = |station: &Station| match station.seat {
            Some(_) => !station.is_busy,
            None => with_starting && !station.is_leaving && !station.is_busy,
        };
        self.stations.iter().filter(|(_, s)| is_free(s)).count()
    }

    /// Whether some executor finishes the jobs that it is given.
    pub fn has_sound_executor(&self) -> bool {
        (self.stations.iter()).any(|(_, station)| !station.is_leaving && station.strikes == 0)
    }
}
