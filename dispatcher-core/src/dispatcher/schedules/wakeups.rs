//! Workers that wait, and executors that come and go.

use super::{Rig, explore, join};
use crate::{ErrorKind, Executor, JobDispatcher};

#[test]
fn each_job_wakes_a_worker() {
    explore(|| {
        let rig = Rig::new(None);
        let workers = [(); 3].map(|()| rig.spawn(Rig::work));
        let assigner = rig.spawn(|rig| rig.executor.assign_job(3));
        rig.dispatcher.dispatch_many(&[1, 2], None).unwrap();
        join(assigner).unwrap();
        let mut done = workers.map(|worker| join(worker).unwrap());
        done.sort_unstable();
        assert_eq!(done, [1, 2, 3]);
    });
}

#[test]
fn room_that_a_lease_leaves_wakes_a_worker() {
    explore(|| {
        let rig = Rig::new(None);
        rig.executor.set_capacity(Some(1)).unwrap();
        rig.dispatcher.dispatch_many(&[1, 2], None).unwrap();
        let lease = rig.executor.start_next_job(None).unwrap();
        let workers = [(); 2].map(|()| rig.spawn(Rig::work));
        drop(lease);
        assert_eq!(workers.map(|w| join(w).unwrap()).iter().sum::<i64>(), 3);
    });
}

#[test]
fn a_close_a_removal_and_a_crash_wake_every_worker() {
    type End = fn(&JobDispatcher) -> crate::Result<()>;
    let ends: [(End, _); 3] = [
        (|d| d.close(), ErrorKind::Closed),
        (|d| d.remove_executor("a"), ErrorKind::UnknownExecutor),
        (|d| d.fail_executor("a"), ErrorKind::UnknownExecutor),
    ];
    for (end, kind) in ends {
        explore(move || {
            let rig = Rig::new(None);
            let workers = [(); 2].map(|()| rig.spawn(Rig::work));
            end(&rig.dispatcher).unwrap();
            assert_eq!(workers.map(|w| join(w).unwrap_err().kind()), [kind; 2]);
        });
    }
}

#[test]
fn a_job_settles_once_while_its_executor_crashes_and_rejoins() {
    explore(|| {
        let rig = Rig::new(None);
        rig.dispatcher.dispatch(1, None).unwrap();
        let worker = rig.spawn(Rig::work);
        rig.dispatcher.fail_executor("a").unwrap();
        rig.dispatcher.add_executor(&rig.executor).unwrap();
        let completed = join(worker).ok();
        let left = rig.executor.execute_next_job().unwrap();
        assert_eq!(completed.xor(left), Some(1));
        rig.dispatcher.check_invariants();
    });
}

#[test]
fn of_dispatchers_that_race_for_two_executors_one_gets_both() {
    explore(|| {
        let (a, b) = (Executor::new("a").unwrap(), Executor::new("b").unwrap());
        let makers = [[a.clone(), b.clone()], [b, a.clone()]]
            .map(|pair| shuttle::thread::spawn(move || JobDispatcher::new(&pair)));
        a.assign_job(1).unwrap();
        a.set_speed(2.0).unwrap();
        let made: Vec<_> = makers.map(join).into_iter().flatten().collect();
        assert_eq!(made.len(), 1);
        assert_eq!(made[0].stats().pending, 1);
    });
}
