//! Jobs that resume from a journal.

use std::sync::{Arc, Mutex};

use dispatcher_core::workflow::{Job, Work};
use dispatcher_core::{JobOptions, ResultJournal};

use crate::{Unit, adding, finished, summing, value_of};

fn journal() -> (tempfile::TempDir, Arc<ResultJournal>) {
    let folder = tempfile::tempdir().unwrap();
    let journal = ResultJournal::open(&folder.path().join("journal")).unwrap();
    (folder, Arc::new(journal))
}

/// Unit 1 schedules 10, 20 and 30, and 20 fails if `is_broken`. Returns the total and who ran.
fn attempt(journal: &Arc<ResultJournal>, is_broken: bool, thirty: fn() -> Unit) -> (u64, Vec<u64>) {
    let ran = Arc::new(Mutex::new(Vec::new()));
    let log = ran.clone();
    let job = Job::new(move |ctx, &input| {
        log.lock().unwrap().push(input);
        if input == 1 {
            let named = [Unit::new(10).id("ten"), Unit::new(20).id("twenty")];
            ctx.schedule_work(Work::sequence(named))?;
            ctx.schedule_work(thirty())?;
        }
        if input == 20 && is_broken {
            Err("broken".into())
        } else {
            Ok(input)
        }
    });
    let job = job.work(Unit::new(1).id("one")).controller(summing());
    let total = value_of(job.resume(journal.clone(), "key"));
    let mut ran = ran.lock().unwrap().clone();
    ran.sort_unstable();
    (total, ran)
}

#[test]
fn stored_units_are_skipped_and_their_scheduled_work_is_not_lost() {
    let ((_folder, journal), thirty) = (journal(), || Unit::new(30));
    assert_eq!(attempt(&journal, true, thirty), (41, vec![1, 10, 20, 30]));
    assert_eq!(attempt(&journal, false, thirty), (61, vec![20, 30]));
    assert_eq!(attempt(&journal, false, thirty), (61, vec![30]));
    assert_eq!(journal.forget(b"key").unwrap(), 3);
}

#[test]
fn a_unit_that_scheduled_code_runs_again() {
    let ((_folder, journal), thirty) = (journal(), || Unit::new(0).worker(|_, _| Ok(30)));
    assert_eq!(attempt(&journal, false, thirty), (61, vec![1, 10, 20]));
    assert_eq!(attempt(&journal, false, thirty), (61, vec![1]));
}

#[test]
fn a_retry_does_not_recall_the_work_of_the_attempt_that_failed() {
    let (_folder, journal) = journal();
    let (stored, on_stored) = std::sync::mpsc::channel();
    let on_stored = Mutex::new(on_stored);
    let parent = Unit::new(0).worker(move |ctx, _| {
        let stored = stored.clone();
        let witness = Unit::new(0).worker(move |_, _| Ok(stored.send(()).map(|()| 0)?));
        let child = Unit::new(ctx.attempt().into()).id("child");
        ctx.schedule_work(Work::sequence([child, witness]))?;
        on_stored.lock().unwrap().recv()?;
        if ctx.attempt() == 1 {
            Err("once".into())
        } else {
            Ok(0)
        }
    });
    let retries = JobOptions {
        retries: 1,
        ..JobOptions::default()
    };
    let job = adding().work(parent).controller(summing()).options(retries);
    assert_eq!(value_of(job.resume(journal, "key")), 2);
}

#[test]
fn a_closed_journal_fails_the_job() {
    let (_folder, journal) = journal();
    journal.close().unwrap();
    let job = adding().work(Unit::new(1).id("a")).resume(journal, "key");
    assert!(finished(job).result().is_err());
}
