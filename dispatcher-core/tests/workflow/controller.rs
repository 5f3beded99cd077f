//! Controllers, scheduled work, and how long results live.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use dispatcher_core::workflow::{Event, Fault, Job, Role, Status, Work, WorkUnit};
use dispatcher_core::{JobOptions, ThreadPool};

use crate::{Ctx, Unit, adding, finished, summing, value_of};

const MIB: usize = 1 << 20;

#[test]
fn a_controller_hears_of_messages_failures_and_aborts() {
    let talk = |ctx: &Ctx, _: &u64| {
        ctx.send(5);
        Err("no".into())
    };
    let work = Work::sequence([Unit::new(0).id("a").worker(talk), Unit::new(0).id("b")]);
    let controller = Unit::new(0).worker(|ctx, _| {
        let heard = ctx.events()?.map(|event| match event {
            Event::Message(m) => format!("{} sent {} in {}", m.id, m.value, m.attempt),
            Event::Result(r) => match r.value {
                Err(Fault::Aborted { culprit, .. }) => format!("{} lacks {culprit}", r.id),
                other => other.unwrap_err().to_string(),
            },
        });
        let heard: Vec<_> = heard.collect();
        assert_eq!(
            heard,
            ["a sent 5 in 1", "unit \"a\" failed: no", "b lacks a"]
        );
        ctx.schedule_work(Unit::new(3))?;
        Ok(ctx.results()?.count() as u64)
    });
    assert_eq!(value_of(adding().work(work).controller(controller)), 1);
}

#[test]
fn a_failed_attempts_work_is_forgotten_even_if_it_has_run() {
    let ran = Arc::new(Barrier::new(2));
    let parent = Unit::new(0).worker(move |ctx, _| {
        let met = ran.clone();
        let witness = Unit::new(0).depends_on(["child"]).worker(move |_, _| {
            met.wait();
            Ok(0)
        });
        ctx.schedule_work(Unit::new(10 * u64::from(ctx.attempt())).id("child"))?;
        ctx.schedule_work(witness)?;
        ran.wait();
        if ctx.attempt() == 1 {
            Err("once".into())
        } else {
            Ok(1)
        }
    });
    let retries = JobOptions {
        retries: 1,
        ..JobOptions::default()
    };
    let run = finished(adding().work(parent).controller(summing()).options(retries));
    assert_eq!(run.result().unwrap().get(), Some(&21));
    assert_eq!((run.progress().total, run.progress().completed), (3, 3));
}

#[test]
fn only_the_controller_reads_and_nothing_waits_for_it() {
    let reader = Unit::new(0).worker(|ctx, _| Ok(ctx.results()?.count() as u64));
    let fault = finished(adding().work(reader)).result().unwrap_err();
    assert!(fault.to_string().contains("only the controller"));
    let boss = Unit::new(0).id("boss").worker(|ctx, _| {
        ctx.schedule_work(Unit::new(0).depends_on(["boss"]))?;
        Ok(0)
    });
    let fault = finished(adding().controller(boss)).result().unwrap_err();
    assert!(fault.to_string().contains("which is the controller"));
}

#[test]
fn the_job_ends_with_its_controller() {
    let pool = ThreadPool::new(0).unwrap();
    let job = adding().work(Unit::new(1)).controller(Unit::new(9));
    let run = pool.submit_job(job).unwrap();
    assert_eq!(run.result().unwrap().get(), Some(&9));
    let statuses: Vec<_> = run.units().iter().map(|u| (u.role, u.status)).collect();
    assert_eq!(
        statuses,
        [
            (Role::Normal, Status::Aborted),
            (Role::Controller, Status::Completed)
        ]
    );
}

/// A job of `count` units whose values claim to weigh 1 MiB, and are clones of `token`.
fn heavy(count: i64, token: &Arc<()>) -> Job<(), Arc<()>> {
    let token = token.clone();
    let units = (0..count).map(|id| WorkUnit::new(()).id(id));
    let job = Job::new(move |_, ()| Ok(token.clone()));
    job.weigh(|_| MIB).work(Work::parallel(units))
}

#[test]
fn results_do_not_pile_up_before_a_slow_controller() {
    let (token, peak) = (Arc::new(()), Arc::new(AtomicUsize::new(0)));
    let seen = peak.clone();
    let controller = WorkUnit::new(()).worker(move |ctx, ()| {
        for result in ctx.results()? {
            seen.fetch_max(Arc::strong_count(&*result.value?), SeqCst);
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
        Ok(Arc::new(()))
    });
    finished(heavy(2000, &token).controller(controller))
        .result()
        .unwrap();
    assert!(peak.load(SeqCst) < 300, "{peak:?} results were alive");
}

#[test]
fn a_controller_that_stops_reading_does_not_stall_the_job() {
    for keeps_iterator in [false, true] {
        let all_ran = Arc::new(Barrier::new(2));
        let met = all_ran.clone();
        let last = WorkUnit::new(()).worker(move |_, ()| {
            met.wait();
            Ok(Arc::new(()))
        });
        let controller = WorkUnit::new(()).worker(move |ctx, ()| {
            let _iterator = Some(ctx.results()?).filter(|_| keeps_iterator);
            all_ran.wait();
            Ok(Arc::new(()))
        });
        let units = (0..60).map(|_| WorkUnit::new(())).chain([last]);
        let job = heavy(0, &Arc::new(())).work(Work::parallel(units));
        finished(job.controller(controller)).result().unwrap();
    }
}

#[test]
fn later_work_can_name_a_result_that_is_held_or_recent() {
    let controller = WorkUnit::new(()).worker(|ctx, ()| {
        let after = |id| ctx.schedule_work(WorkUnit::new(()).depends_on([id]));
        let mut results = ctx.results()?;
        let (held, dropped) = (results.next().unwrap(), results.next().unwrap().id);
        after(results.last().unwrap().id)?;
        after(held.id.clone())?;
        assert!(after(dropped).unwrap_err().to_string().contains("freed"));
        assert_eq!(ctx.results()?.flat_map(|result| result.value).count(), 2);
        Ok(Arc::new(()))
    });
    let job = heavy(100, &Arc::new(())).controller(controller);
    let run = ThreadPool::new(1).unwrap().submit_job(job).unwrap();
    run.result().unwrap();
}

#[test]
fn threads_that_share_a_controllers_results_all_wake() {
    const UNITS: u64 = 200;
    for _ in 0..20 {
        let controller = Unit::new(0).worker(|ctx, _| {
            let count = || ctx.results().unwrap().count() as u64;
            Ok(std::thread::scope(|scope| {
                let readers = [(); 3].map(|()| scope.spawn(count));
                readers.map(|reader| reader.join().unwrap()).iter().sum()
            }))
        });
        let chain = Work::sequence((0..UNITS).map(Unit::new));
        assert_eq!(value_of(adding().work(chain).controller(controller)), UNITS);
    }
}
