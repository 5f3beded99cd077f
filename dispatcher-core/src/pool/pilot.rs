//! An executor's thread: it starts a worker, and replaces it for as long as that is worth it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::{Backend, Exit, Notice, Task};
use super::failure::Failure;
use super::post::{Post, Run};
use super::signal::Signal;
use super::state::{Shared, State, StationKey};
use crate::scheduling::ExecutorId;

/// An executor is removed after this many failed starts in a row; twice as many if its workers are
/// killed from outside.
const MAX_STARTS: u32 = 3;
/// Keeps a worker that dies by itself at once from being restarted in a tight loop.
const RESTART_PAUSE: Duration = Duration::from_millis(50);
/// The wait after a second crash in a row. It doubles with each further one, five times.
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

pub(super) fn fly<B: Backend>(
    shared: Arc<Shared<B>>,
    key: StationKey,
    id: ExecutorId,
    news: Arc<Signal>,
    setup: B::Setup,
) {
    let mut post = Post {
        shared: shared.clone(),
        key,
        id,
        news,
        worker: 0,
        link: None,
        follows_death: false,
    };
    let mut failed_starts = 0;
    while post.is_wanted() {
        post.worker = shared.change(|state, _| {
            state.workers_started = state.workers_started.wrapping_add(1);
            state.workers_started
        });
        let born = Instant::now();
        let exit = shared.backend.serve(&mut post, &setup);
        failed_starts = match exit {
            Exit::NotStarted { .. } => failed_starts + 1,
            _ => 0,
        };
        match exit {
            Exit::Left => post.vacate(),
            Exit::NotStarted { cause, was_killed } => {
                let limit = MAX_STARTS * (1 + u32::from(was_killed));
                post.after_failed_start(cause, failed_starts >= limit);
            }
            Exit::Died {
                how,
                run,
                had_begun,
            } => {
                post.after_death(how, run, had_begun);
                if !had_begun {
                    post.pause(RESTART_PAUSE.saturating_sub(born.elapsed()), |_| true);
                }
            }
        }
    }
    drop((post, setup));
    shared.change(|state, now| state.strike_off(key, now));
}

impl<B: Backend> Post<B> {
    fn vacate(&mut self) {
        (self.shared).change(|state, now| state.vacate(self.key, self.worker, now));
        self.link = None;
    }

    fn report(&self, notice: Notice<'_, <B::Task as Task>::Error>) {
        self.shared.backend.report(&self.id, notice);
    }

    fn after_failed_start(&mut self, cause: <B::Task as Task>::Error, was_last: bool) {
        self.vacate();
        if !self.is_wanted() {
            return;
        }
        if !was_last {
            self.report(Notice::StartFailed(&cause));
            return self.pause(RESTART_PAUSE, |_| true);
        }
        self.report(Notice::Removed(&cause));
        let mut broken = Some((self.id.clone(), Arc::new(cause)));
        self.shared.change(|state, now| {
            state.dismiss(self.key, now);
            if state.counts.executors == 0 {
                std::mem::swap(&mut state.broken, &mut broken);
            }
        });
    }

    fn after_death(&mut self, how: String, run: Option<Run<B::Task>>, had_begun: bool) {
        self.follows_death = true;
        let (was_doomed, expiry, strikes) = self.shared.change(|state, now| {
            state.unseat(self.key, now);
            let station = &mut state.stations[self.key];
            let (was_doomed, current) = (station.is_doomed, station.current.take());
            station.strikes += u32::from(had_begun && !was_doomed);
            let strikes = station.strikes;
            state.counts.crashes += u64::from(!was_doomed);
            state.wake_all_unseated();
            (was_doomed, current.and_then(|job| job.expiry), strikes)
        });
        // Before the job settles, so that whoever sees its error finds it in the log.
        self.report(match was_doomed {
            true => Notice::Killed,
            false => Notice::Crashed(&how),
        });
        let executor = self.id.clone();
        match (run, expiry) {
            (None, _) => {}
            (Some(run), Some((at, limit))) if was_doomed && at <= Instant::now() => {
                self.blame(run, Failure::TimedOut { executor, limit });
            }
            (Some(run), _) if had_begun => self.blame(run, Failure::Crashed { executor, how }),
            (Some(run), _) => self.shared.change(|state, now| state.requeue(run, now)),
        }
        self.vacate();
        // If no executor does better, the jobs are to blame, and waiting would not help.
        if had_begun && !was_doomed && strikes > 1 && self.shared.lock().has_sound_executor() {
            let span = FIRST_BACKOFF * (1 << (strikes - 2).min(5));
            self.report(Notice::BackingOff(span));
            self.pause(span, State::has_sound_executor);
        }
    }

    fn blame(&self, mut run: Run<B::Task>, failure: Failure<<B::Task as Task>::Error>) {
        let outcome = Err(failure);
        let wants_retry = run.wants_retry(&outcome);
        let concluded = self.shared.change(|state, now| {
            state.release(self.key, now);
            state.conclude(run, outcome, wants_retry, now)
        });
        concluded.deliver();
    }

    /// Waits for `span`, while the executor is wanted and there is `reason` to.
    fn pause(&self, span: Duration, reason: impl Fn(&State<B::Task>) -> bool) {
        let end = Instant::now() + span;
        while self.is_wanted()
            && reason(&self.shared.lock())
            && let Some(left) = end.checked_duration_since(Instant::now())
        {
            self.wait(Some(left));
        }
    }
}
