//! Journals on a real disk. The tests that kill processes are in `python-tests`.

#![cfg(feature = "journal")]

#[path = "../support/copy.rs"]
mod copy;
mod damage;
mod folder;
mod format;
mod reopening;
mod results;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::time::Duration;

use dispatcher_core::{ErrorKind, Executor, JobDispatcher, Lease, Options, Result};
use walkdir::WalkDir;

fn options(path: &Path) -> Options {
    Options {
        journal: Some(path.to_owned()),
        max_backlog: None,
        ..Options::default()
    }
}

/// With no executors, so that every restored job is in the backlog.
fn open(path: &Path) -> Result<JobDispatcher> {
    JobDispatcher::with_options(&[], &options(path))
}

fn with_worker(options: &Options) -> Result<(JobDispatcher, Executor)> {
    let worker = Executor::new("worker")?;
    let dispatcher = JobDispatcher::with_options(std::slice::from_ref(&worker), options)?;
    Ok((dispatcher, worker))
}

fn start(worker: &Executor) -> Lease {
    let lease = worker.start_next_job(Some(Duration::ZERO));
    lease.unwrap().expect("a job is pending")
}

#[track_caller]
fn assert_refused(outcome: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

/// Every file under `folder`, with its bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = WalkDir::new(folder).into_iter();
    let paths = paths.map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| (path.clone(), std::fs::read(path).unwrap());
    paths.filter(|path| path.is_file()).map(read).collect()
}
