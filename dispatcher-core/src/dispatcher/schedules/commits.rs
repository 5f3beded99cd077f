//! What is in the journal when a call returns.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shuttle::thread::yield_now;

use super::fake_store::{Entries, FakeStore};
use super::{Rig, explore, join};
use crate::journal::{Recorder, Stage};
use crate::sync::lock;
use crate::{ErrorKind, JobId};

fn stage_in(entries: Entries, job: JobId) -> Option<Stage> {
    let store = FakeStore::default();
    store.disk().written = entries;
    let (_, restored) = Recorder::load(&store, 0, true).unwrap();
    let found = restored.iter().find(|(_, record)| record.id == job);
    found.map(|(_, record)| record.stage)
}

fn after_a_kill(store: &FakeStore, job: JobId) -> Option<Stage> {
    stage_in(store.disk().written.clone(), job)
}

fn after_a_power_cut(store: &FakeStore, job: JobId) -> Option<Stage> {
    stage_in(store.disk().synced.clone(), job)
}

#[test]
fn a_job_is_synced_when_dispatch_returns_and_callers_share_syncs() {
    static HAS_SHARED: AtomicBool = AtomicBool::new(false);
    explore(|| {
        let store = FakeStore::default();
        let rig = Rig::new(Some(&store));
        let submitters = [1, 2, 3].map(|job| {
            let store = store.clone();
            rig.spawn(move |rig| {
                rig.dispatcher.dispatch(job, None).unwrap();
                assert_eq!(after_a_power_cut(&store, job), Some(Stage::Waiting));
            })
        });
        submitters.into_iter().for_each(join);
        HAS_SHARED.fetch_or(store.disk().syncs < 3, Relaxed);
    });
    assert!(HAS_SHARED.load(Relaxed));
}

#[test]
fn starts_and_ends_are_written_when_they_return() {
    explore(|| {
        let store = FakeStore::default();
        let rig = Rig::new(Some(&store));
        let workers = [(); 2].map(|()| {
            let store = store.clone();
            rig.spawn(move |rig| {
                let lease = rig.executor.start_next_job(None).unwrap().unwrap();
                assert_eq!(after_a_kill(&store, lease.job_id()), Some(Stage::Running));
                lease.complete().unwrap();
                assert_eq!(after_a_kill(&store, lease.job_id()), None);
            })
        });
        for job in [1, 2, 3] {
            rig.dispatcher.dispatch(job, None).unwrap();
        }
        workers.into_iter().for_each(join);
        assert_eq!(store.disk().written.len(), 1);
        assert_eq!(after_a_power_cut(&store, 3), Some(Stage::Waiting));
    });
}

#[test]
fn the_scheduling_lock_is_free_while_the_disk_stalls() {
    // It spins, which a scheduler that prefers one thread would never let end.
    let schedules = shuttle::scheduler::RandomScheduler::new_from_seed(1, 200);
    shuttle::Runner::new(schedules, Default::default()).run(|| {
        let store = FakeStore::default();
        let rig = Rig::new(Some(&store));
        let stall = lock(&store.gate);
        let submitters = [1, 2, 3].map(|job| rig.spawn(move |r| r.dispatcher.dispatch(job, None)));
        while rig.executor.load() < 3 {
            rig.executor.heartbeat().unwrap();
            yield_now();
        }
        drop(stall);
        assert!(submitters.map(join).iter().all(Result::is_ok));
        assert!(store.disk().syncs <= 2);
    });
}

#[test]
fn a_close_keeps_exactly_the_jobs_that_were_acknowledged_and_not_completed() {
    explore(|| {
        let store = FakeStore::default();
        let rig = Rig::new(Some(&store));
        let submitters = [1, 2].map(|job| rig.spawn(move |r| r.dispatcher.dispatch(job, None)));
        let (worker, closer) = (rig.spawn(Rig::work), rig.spawn(|r| r.dispatcher.close()));
        rig.dispatcher.close().unwrap();
        assert!(store.disk().given_up);
        join(closer).unwrap();
        let completed = join(worker).ok();
        for (job, accepted) in (1..).zip(submitters.map(join)) {
            let kept = (accepted.is_ok() && completed != Some(job)).then_some(Stage::Waiting);
            assert_eq!(after_a_power_cut(&store, job), kept);
        }
    });
}

#[test]
fn a_failed_write_fails_all_who_wait_for_it_and_wakes_the_workers() {
    explore(|| {
        let store = FakeStore::default();
        store.disk().room = Some(1);
        let rig = Rig::new(Some(&store));
        let workers = [(); 3].map(|()| rig.spawn(Rig::work));
        let submitters = [1, 2].map(|job| rig.spawn(move |r| r.dispatcher.dispatch(job, None)));
        for (job, accepted) in (1..).zip(submitters.map(join)) {
            assert_eq!(after_a_power_cut(&store, job).is_some(), accepted.is_ok());
        }
        for error in workers.map(|worker| join(worker).unwrap_err()) {
            assert!(matches!(
                error.kind(),
                ErrorKind::Journal | ErrorKind::Closed
            ));
        }
        assert!(rig.dispatcher.is_closed() && store.disk().given_up);
    });
}
