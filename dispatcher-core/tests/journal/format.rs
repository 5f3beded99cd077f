//! Journals that were written in format 1 still open. Never write them again: add a folder for a
//! later format instead.

use std::path::{Path, PathBuf};
use std::time::Duration;

use dispatcher_core::{ManualClock, Options, Result, ResultJournal};

use crate::copy::copy_of;
use crate::{open, options, start, with_worker};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/journal/format-1")
        .join(name)
}

fn promising(path: &Path, clock: &ManualClock) -> Options {
    let seconds = Duration::from_secs;
    Options {
        max_wait: Some([(-1, seconds(10)), (2, seconds(60))].into()),
        clock: Some(clock.clone()),
        ..options(path)
    }
}

/// How the samples were made.
fn write_jobs(path: &Path) -> Result<()> {
    // Reopening trims the log to its length.
    open(path)?.close()?;
    let (dispatcher, worker) = with_worker(&promising(path, &ManualClock::new()))?;
    dispatcher.dispatch(1, None)?;
    (0..3).try_for_each(|_| start(&worker).fail())?;
    dispatcher.dispatch_many(&[2, 3, 4, i64::MAX], None)?;
    start(&worker).complete()?;
    start(&worker).fail()?;
    dispatcher.cancel(4)?;
    dispatcher.dispatch(i64::MIN, Some(-1))?;
    dispatcher.close()
}

fn write_results(path: &Path) -> Result<()> {
    ResultJournal::open(path)?.close()?;
    let journal = ResultJournal::open(path)?;
    journal.put_all(&[(b"a.csv", b"count", b"12"), (b"", b"sum", &[7; 2_000])])?;
    journal.put_all(&[(b"b.csv", b"count", b"34")])?;
    journal.forget(b"b.csv")?;
    journal.close()
}

#[test]
fn a_dispatchers_journal_opens_as_a_new_one_does() -> Result<()> {
    let new = tempfile::tempdir().unwrap();
    write_jobs(new.path())?;
    for folder in [new, copy_of(&sample("dispatcher"))] {
        let clock = ManualClock::new();
        clock.advance(Duration::from_secs(11))?;
        let (dispatcher, worker) = with_worker(&promising(folder.path(), &clock))?;
        assert_eq!(dispatcher.get_dead_jobs(false)?, [1]);
        let leases = [(); 3].map(|()| start(&worker));
        assert_eq!(worker.load(), 3);
        let attempts = leases.map(|lease| (lease.job_id(), lease.attempt()));
        assert_eq!(attempts, [(i64::MIN, 1), (3, 2), (i64::MAX, 1)]);
        assert_eq!(dispatcher.stats().late, [(-1, 1), (2, 0)].into());
    }
    Ok(())
}

#[test]
fn a_pools_journal_opens_as_a_new_one_does() -> Result<()> {
    let new = tempfile::tempdir().unwrap();
    write_results(new.path())?;
    for folder in [new, copy_of(&sample("pool"))] {
        let journal = ResultJournal::open(folder.path())?;
        assert_eq!(journal.get(b"a.csv", b"count")?.unwrap(), b"12");
        assert_eq!(journal.get(b"", b"sum")?.unwrap(), [7; 2_000]);
        assert_eq!(journal.get(b"b.csv", b"count")?, None);
    }
    Ok(())
}
