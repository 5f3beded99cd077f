//! A damaged journal opens whole or is refused.

use std::fs;
use std::path::Path;

use dispatcher_core::{ErrorKind, JobDispatcher, Result};
use tempfile::{TempDir, tempdir};

use crate::copy::copy_of;
use crate::{assert_refused, contents, open};

const LOG: &str = "store/0.jnl";

/// An open journal with the jobs `0..count`, each from its own write.
fn journal_of(count: i64) -> Result<(JobDispatcher, TempDir)> {
    let folder = tempdir().unwrap();
    // Reopening trims the log to its length.
    open(folder.path())?.close()?;
    let dispatcher = open(folder.path())?;
    for job in 0..count {
        dispatcher.dispatch(job, None)?;
    }
    Ok((dispatcher, folder))
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[track_caller]
fn assert_whole_or_refused(folder: &Path, count: i64, what: &str) {
    match open(folder) {
        Ok(whole) => assert_eq!(whole.get_backlog(), Vec::from_iter(0..count), "{what}"),
        Err(error) => assert_eq!(error.kind(), ErrorKind::Journal, "{what}: {error}"),
    }
}

#[test]
fn a_closed_journal_with_a_flipped_bit_or_a_lost_file_is_never_short() -> Result<()> {
    let (dispatcher, folder) = journal_of(20)?;
    dispatcher.close()?;
    let mut rng = fastrand::Rng::with_seed(1);
    for (path, bytes) in contents(folder.path()) {
        let name = path.strip_prefix(folder.path()).unwrap();
        for _ in 0..bytes.len().min(if name == LOG { 40 } else { 4 }) {
            let (copy, at) = (copy_of(folder.path()), rng.usize(..bytes.len()));
            edit(&copy.path().join(name), |b| b[at] ^= 1 << rng.u8(..8));
            assert_whole_or_refused(copy.path(), 20, &format!("{name:?} at {at}"));
        }
        let copy = copy_of(folder.path());
        fs::remove_file(copy.path().join(name)).unwrap();
        assert_whole_or_refused(copy.path(), 20, &format!("without {name:?}"));
    }
    Ok(())
}

#[test]
fn a_closed_journal_that_is_damaged_is_left_as_found() -> Result<()> {
    let (dispatcher, folder) = journal_of(3)?;
    dispatcher.close()?;
    edit(&folder.path().join(LOG), |log| log[0] ^= 0xff);
    let before = contents(folder.path());
    assert_refused(open(folder.path()), ErrorKind::Journal, LOG);
    assert_eq!(contents(folder.path()), before);
    Ok(())
}

#[test]
fn damage_in_the_middle_of_a_killed_journal_is_reported_every_time() -> Result<()> {
    let (_dispatcher, folder) = journal_of(20)?;
    let killed = copy_of(folder.path());
    edit(&killed.path().join(LOG), |log| {
        let middle = log.len() / 2;
        log[middle..middle + 32].fill(0xff);
    });
    for _ in 0..2 {
        assert_refused(open(killed.path()), ErrorKind::Journal, "damaged");
    }
    fs::remove_file(killed.path().join("checkpoint")).unwrap();
    let salvaged = open(killed.path())?.get_backlog();
    assert!(salvaged.len() > 5 && Vec::from_iter(0..10).starts_with(&salvaged));
    Ok(())
}

#[test]
fn a_last_write_that_is_cut_short_costs_only_itself() -> Result<()> {
    let (dispatcher, folder) = journal_of(3)?;
    let length = || fs::metadata(folder.path().join(LOG)).unwrap().len() as usize;
    let before = length();
    dispatcher.dispatch_many(&[100, 101], None)?;
    for cut in (before..length()).step_by(7) {
        let killed = copy_of(folder.path());
        edit(&killed.path().join(LOG), |log| {
            log.truncate(cut);
            // A new log is made at its full size, so there a torn write ends in zeros.
            log.resize(cut + cut % 2 * 4096, 0);
        });
        let reopened = open(killed.path())?;
        reopened.dispatch(3, None)?;
        let killed_again = copy_of(killed.path());
        assert_eq!(open(killed_again.path())?.get_backlog(), [0, 1, 2, 3]);
    }
    Ok(())
}
