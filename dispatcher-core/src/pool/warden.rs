//! The thread that kills workers: for a timeout, or on request.

use std::sync::Arc;
use std::time::Instant;

use super::backend::{Backend, Link, Task};
use super::handle::Shutdown;
use super::state::{Shared, State};

pub(super) fn patrol<B: Backend>(shared: &Shared<B>) {
    let signal = shared.lock().warden.clone();
    loop {
        signal.lower();
        let (doomed, due, is_done) = shared.change(|state, _| {
            // A worker that is still starting may have to be killed, so the warden leaves last.
            let is_done = state.is_over && state.stations.is_empty();
            (
                state.doom_workers(Instant::now()),
                state.warden_due,
                is_done,
            )
        });
        doomed.into_iter().for_each(|link| link.kill());
        if is_done {
            return shared.change(|state, _| state.threads -= 1);
        }
        signal.wait(due.map(|at| at.saturating_duration_since(Instant::now())));
    }
}

impl<T: Task> State<T> {
    /// Picks the workers to kill, and notes when the next timeout runs out.
    fn doom_workers(&mut self, now: Instant) -> Vec<Arc<dyn Link>> {
        let is_aborted = self.shutdown == Some(Shutdown::KillRunning);
        let mut doomed = Vec::new();
        self.warden_due = None;
        for (_, station) in &mut self.stations {
            let Some(link) = station.link.as_ref().filter(|_| !station.is_doomed) else {
                continue;
            };
            let must_die = match station.current {
                Some(job) if self.jobs[job.key].is_killed => true,
                Some(job) => job.expiry.is_some_and(|(at, _)| {
                    if now < at {
                        self.warden_due = Some(self.warden_due.map_or(at, |due| due.min(at)));
                    }
                    at <= now
                }),
                None => is_aborted && station.seat.is_none(),
            };
            if must_die && link.doom(station.runs) {
                station.is_doomed = true;
                doomed.push(link.clone());
            }
        }
        doomed
    }
}
