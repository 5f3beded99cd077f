//! A pool's journal.

use dispatcher_core::{ErrorKind, Result, ResultJournal};
use tempfile::tempdir;

use crate::assert_refused;
use crate::copy::copy_of;

#[test]
fn results_survive_a_kill_and_forget_drops_exactly_one_key() -> Result<()> {
    let folder = tempdir().unwrap();
    let journal = ResultJournal::open(folder.path())?;
    journal.put_all(&[(b"", b"", b""), (b"a", b"f", b"old"), (b"a", b"f", b"1")])?;
    journal.put_all(&[(b"a", b"bf", b"2"), (b"ab", b"f", b"3")])?;
    assert_eq!(journal.get(b"a", b"f")?.unwrap(), b"1");
    assert_eq!(journal.forget(b"a")?, 2);
    assert_eq!(journal.forget(b"a")?, 0);

    let killed = copy_of(folder.path());
    let journal = ResultJournal::open(killed.path())?;
    assert_eq!(journal.get(b"", b"")?, Some(Vec::new()));
    assert_eq!(journal.get(b"a", b"f")?, None);
    assert_eq!(journal.get(b"ab", b"f")?.unwrap(), b"3");
    assert_eq!(journal.forget(b"")?, 1);
    Ok(())
}

#[test]
fn long_keys_and_large_values_come_back() -> Result<()> {
    let folder = tempdir().unwrap();
    let key = vec![b'k'; ResultJournal::MAX_KEY_BYTES - 1];
    let values = [1, 2, 3].map(|byte| vec![byte; 9 << 20]);
    let journal = ResultJournal::open(folder.path())?;
    for value in &values {
        journal.put_all(&[(&key, &value[..1], value)])?;
    }
    drop(journal);
    let journal = ResultJournal::open(folder.path())?;
    for value in &values {
        assert!(journal.get(&key, &value[..1])?.as_ref() == Some(value));
    }
    Ok(())
}

#[test]
fn an_entry_past_a_limit_refuses_the_whole_call() -> Result<()> {
    let folder = tempdir().unwrap();
    let journal = ResultJournal::open(folder.path())?;
    let long = vec![0; ResultJournal::MAX_KEY_BYTES];
    let huge = vec![0; ResultJournal::MAX_VALUE_BYTES + 1];
    for (key, value, words) in [(&long[..], &[][..], "shorter key"), (b"b", &huge, "a file")] {
        let outcome = journal.put_all(&[(b"a", b"f", b"1"), (key, b"f", value)]);
        assert_refused(outcome, ErrorKind::InvalidArgument, words);
    }
    assert_eq!(journal.get(b"a", b"f")?, None);
    Ok(())
}

#[test]
fn threads_write_at_once_and_a_closed_journal_refuses() -> Result<()> {
    let folder = tempdir().unwrap();
    let journal = &ResultJournal::open(folder.path())?;
    std::thread::scope(|scope| {
        for key in 0..8 {
            scope.spawn(move || {
                for name in 0..20 {
                    journal.put_all(&[(&[key], &[name], &[name])]).unwrap();
                    assert_eq!(journal.get(&[key], &[name]), Ok(Some(vec![name])));
                }
            });
        }
    });
    assert_eq!(journal.forget(&[7])?, 20);
    journal.close()?;
    journal.close()?;
    assert_refused(journal.get(b"", b""), ErrorKind::Closed, "closed");
    let put = journal.put_all(&[(b"", b"", b"")]);
    assert_refused(put, ErrorKind::Closed, "closed");
    Ok(())
}
