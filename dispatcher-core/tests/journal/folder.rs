//! Which paths are taken, and by whom.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use dispatcher_core::{ErrorKind, Result, ResultJournal};
use tempfile::tempdir;

use crate::{assert_refused, contents, open};

#[track_caller]
fn assert_refused_untouched(path: &Path, words: &str) {
    let look = || (contents(path), fs::metadata(path).unwrap().permissions());
    let before = look();
    assert_refused(open(path), ErrorKind::Journal, words);
    assert!(look() == before);
}

#[test]
fn a_path_that_holds_something_else_is_refused() {
    for name in ["notes.txt", "store", "checkpoint"] {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join(name), "mine").unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        assert_refused_untouched(folder.path(), name);
        assert_refused_untouched(&folder.path().join(name), "that is a file");
    }
    for path in ["", "a\0b"] {
        assert_refused(open(Path::new(path)), ErrorKind::InvalidArgument, "path");
    }
}

#[test]
fn a_newer_format_is_refused() -> Result<()> {
    let folder = tempdir().unwrap();
    open(folder.path())?.close()?;
    let marker = folder.path().join("job-dispatcher.format");
    fs::write(marker, "job-dispatcher journal\nformat 2\nanything").unwrap();
    assert_refused_untouched(folder.path(), "newer format 2");
    Ok(())
}

#[test]
fn the_two_kinds_refuse_each_other() -> Result<()> {
    let (jobs, results) = (tempdir().unwrap(), tempdir().unwrap());
    open(jobs.path())?.close()?;
    ResultJournal::open(results.path())?.close()?;
    assert_refused_untouched(results.path(), "a pool's journal, not a dispatcher's");
    let as_pool = ResultJournal::open(jobs.path());
    assert_refused(as_pool, ErrorKind::Journal, "a dispatcher's journal");
    Ok(())
}

#[test]
fn a_second_opener_is_refused_by_any_name_until_the_first_closes() -> Result<()> {
    let parent = tempdir().unwrap();
    let (path, alias) = (parent.path().join("journal"), parent.path().join("alias"));
    let owner = open(&path)?;
    std::os::unix::fs::symlink(&path, &alias).unwrap();
    assert_refused_untouched(&alias, "this process has it open");
    owner.dispatch(1, None)?;
    owner.close()?;
    assert_eq!(open(&alias)?.get_backlog(), [1]);
    Ok(())
}

#[test]
fn only_its_user_can_enter_the_folder() -> Result<()> {
    let parent = tempdir().unwrap();
    let (made, given) = (parent.path().join("a/b"), parent.path().join("given"));
    fs::create_dir(&given).unwrap();
    fs::set_permissions(&given, fs::Permissions::from_mode(0o777)).unwrap();
    for path in [made, given] {
        let _dispatcher = open(&path)?;
        let mode = fs::metadata(path).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o700);
    }
    Ok(())
}

#[test]
fn a_journal_whose_making_was_cut_short_is_made_again() -> Result<()> {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("store")).unwrap();
    for name in [
        "job-dispatcher.owner",
        "job-dispatcher.format.new",
        "store/0.jnl",
    ] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    open(folder.path())?.dispatch(1, None)?;
    assert_eq!(open(folder.path())?.get_backlog(), [1]);
    Ok(())
}
