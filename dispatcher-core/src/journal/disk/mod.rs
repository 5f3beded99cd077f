//! The store on disk: a fjall database, in a folder that supplies what fjall does not promise.

mod checkpoint;
mod database;
mod folder;
mod owner;
mod seal;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use self::database::Database;
use self::folder::Folder;
use super::{Bytes, Kind, Store, Visitor, Write, log};
use crate::error::{Error, ErrorKind, Result, refuse};

/// In the order in which they must be dropped.
struct Open {
    database: Database,
    folder: Folder,
}

pub(super) struct Disk {
    path: PathBuf,
    open: RwLock<Option<Open>>,
}

impl Disk {
    pub fn open(path: &Path, kind: Kind) -> Result<Self> {
        if path.as_os_str().is_empty() || path.as_os_str().as_encoded_bytes().contains(&0) {
            return refuse!(
                InvalidArgument,
                "journal must be the path of a folder, not {path:?}"
            );
        }
        let open = explain("open", path, "", || {
            let folder = Folder::claim(path, kind)?;
            seal::verify_and_remove(&folder)?;
            let database = Database::open(&folder, kind)?;
            folder.finish_making()?;
            Ok(Open { database, folder })
        })?;
        Ok(Self {
            path: open.folder.path().to_owned(),
            open: RwLock::new(Some(open)),
        })
    }

    fn with_database<T>(
        &self,
        verb: &str,
        advice: &str,
        action: impl FnOnce(&Database) -> io::Result<T>,
    ) -> Result<T> {
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        let open = open.as_ref().ok_or_else(log::closed)?;
        explain(verb, &self.path, advice, || action(&open.database))
    }

    fn read<T>(&self, action: impl FnOnce(&Database) -> io::Result<T>) -> Result<T> {
        self.with_database("read", "", action)
    }

    fn take(&self) -> Option<Open> {
        let mut open = self.open.write().unwrap_or_else(PoisonError::into_inner);
        open.take()
    }
}

const AFTER_FAILED_WRITE: &str =
    "; it is now closed: mend the cause and reopen it, which shows whether this call took effect";

impl Store for Disk {
    fn commit(&self, writes: Vec<Write>, sync: bool) -> Result<()> {
        self.with_database("write to", AFTER_FAILED_WRITE, |db| db.commit(writes, sync))
    }

    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.read(|database| database.get(key))
    }

    fn keys(&self, prefix: &[u8]) -> Result<Vec<Bytes>> {
        self.read(|database| database.keys(prefix))
    }

    fn scan(&self, visit: Visitor<'_>) -> Result<()> {
        self.read(|database| database.scan(visit))
    }

    fn close(&self) -> Result<()> {
        let Some(Open { database, folder }) = self.take() else {
            return Ok(());
        };
        explain("close", &self.path, AFTER_FAILED_WRITE, || {
            database.close()?;
            seal::write(&folder)
        })
    }

    fn abandon(&self) {
        // The failure that led here is the one to report.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.take())));
    }
}

impl std::fmt::Debug for Disk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Disk").field(&self.path).finish()
    }
}

/// Runs `action`, and turns its failure into a `Journal` error. That includes a panic, which is
/// how fjall meets some kinds of damage.
fn explain<T>(
    verb: &str,
    path: &Path,
    advice: &str,
    action: impl FnOnce() -> io::Result<T>,
) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(action));
    let outcome = outcome.unwrap_or_else(|_| Err(damaged("its database panicked")));
    outcome.map_err(|cause| {
        let message = format!("cannot {verb} the journal {path:?}: {cause}{advice}");
        Error::new(ErrorKind::Journal, message)
    })
}

fn damaged(sign: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("it is damaged ({sign}): restore it from a backup"))
}

/// `None` for a file that does not exist.
fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
