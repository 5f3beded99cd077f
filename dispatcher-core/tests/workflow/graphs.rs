//! Shapes of work, refusals, and jobs without a controller.

use std::sync::mpsc::channel;
use std::time::Duration;

use dispatcher_core::workflow::{Fault, Job, Status, Value, Work, WorkUnit};
use dispatcher_core::{ErrorKind, ThreadOptions, ThreadPool};

use crate::{Unit, adding, finished, value_of};

fn show(value: &Value<String>) -> String {
    match value {
        Value::Nothing => "-".into(),
        Value::One(text) => text.to_string(),
        Value::List(items) => format!("[{}]", show_all(items)),
    }
}

fn show_all(values: &[Value<String>]) -> String {
    values.iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_unit_receives_the_values_that_its_place_gives_it() {
    let unit = |name: &'static str| WorkUnit::new(name).id(name);
    let none = || Vec::<Work<_, _>>::new();
    let trace = |work| {
        let job =
            Job::new(|ctx, name| Ok(format!("{name}({})", show_all(ctx.dependency_results()))));
        show(&finished(job.work(work)).result().unwrap())
    };
    let fan = Work::parallel([unit("b"), unit("c").depends_on(["b"])]);
    assert_eq!(
        trace(Work::sequence([unit("a").into(), fan, unit("d").into()])),
        "d([b(a()) c(b(a()) a())])"
    );
    let items = [
        Work::sequence(none()),
        Work::parallel(none()),
        unit("a").into(),
    ];
    assert_eq!(trace(Work::reduce(items, unit("r"))), "r(- [] a())");
    let late = Work::reduce(none(), unit("r"));
    assert_eq!(trace(Work::sequence([unit("a").into(), late])), "r()");
}

#[test]
fn bad_graphs_are_refused_with_the_cause() {
    let pool = ThreadPool::new(1).unwrap();
    let unit = |id: &str| Unit::new(0).id(id);
    let cases = [
        (vec![unit("a"), unit("a")], "\"a\" is repeated"),
        (vec![unit("a").depends_on(["x"])], "\"x\", which is unknown"),
        (vec![unit("a").depends_on(["a"])], "cycle: unit \"a\""),
        (vec![unit("a").depends_on(["b"]), unit("b")], "cycle"),
        (vec![unit("#1")], "from their position"),
    ];
    for (units, cause) in cases {
        let error = (pool.submit_job(adding().work(Work::sequence(units)))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(pool.stats().accepted, 0);
}

#[test]
fn the_first_failure_ends_the_job() {
    let bad = Unit::new(0).id("bad").worker(|_, _| panic!("boom"));
    let run = finished(adding().work(Work::sequence([Unit::new(1), bad, Unit::new(2)])));
    let fault = run.result().unwrap_err();
    assert_eq!(fault.to_string(), "unit \"bad\" failed: panicked: boom");
    assert_eq!(run.status(), Status::Faulted);
    let statuses: Vec<_> = run.units().iter().map(|unit| unit.status).collect();
    assert_eq!(
        statuses,
        [Status::Completed, Status::Faulted, Status::Aborted]
    );
}

#[test]
fn a_timeout_ends_the_job_and_cancels_its_running_unit() {
    let spin = Unit::new(0).worker(|ctx, _| {
        while !ctx.is_cancelled() {
            std::thread::yield_now();
        }
        Ok(0)
    });
    let run = finished(adding().work(spin).timeout(Duration::from_millis(20)));
    assert!(matches!(run.result(), Err(Fault::TimedOut(_))));
}

#[test]
fn units_pass_max_backlog_and_a_shutdown_that_drains() {
    let pool = ThreadPool::with_options(ThreadOptions {
        workers: Some(1),
        max_backlog: Some(0),
        ..ThreadOptions::default()
    });
    let work = Work::reduce((1..=100).map(Unit::new), Unit::new(0));
    let run = pool.unwrap().submit_job(adding().work(work)).unwrap();
    assert_eq!(run.result().unwrap().get(), Some(&5050));
    assert_eq!(value_of(adding().work(Unit::new(7))), 7);
}

#[test]
fn a_shutdown_that_cancels_aborts_the_job() {
    let pool = ThreadPool::new(0).unwrap();
    let run = pool.submit_job(adding().work(Unit::new(1))).unwrap();
    assert_eq!(run.status(), Status::Pending);
    pool.shutdown(true);
    assert!(matches!(run.result(), Err(Fault::Cancelled)));
    assert_eq!(run.status(), Status::Aborted);
}

#[test]
fn executors_that_join_later_all_get_units() {
    let (pool, (started, starts)) = (ThreadPool::new(0).unwrap(), channel());
    let job = Job::new(move |ctx, _| {
        started.send(())?;
        while !ctx.is_cancelled() {
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(0)
    });
    let run = pool.submit_job(job.work(Work::parallel((0..50).map(Unit::new))));
    (0..50).for_each(|_| drop(pool.add_executor(None, 1.0)));
    let count = (0..50).map_while(|_| starts.recv_timeout(Duration::from_secs(20)).ok());
    let count = count.count();
    assert!(run.unwrap().cancel());
    assert_eq!(count, 50);
}
