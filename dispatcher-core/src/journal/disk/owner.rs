//! One owner at a time.
//!
//! fjall's own lock is a `flock`, which a forked child shares, and so would keep alive after its
//! parent's death. Ours is a POSIX record lock, which no child inherits. But that does not tell
//! threads apart, so a list of this process's journals does. And a process loses it by closing
//! any descriptor of the file, as copying the folder does; then fjall's lock still holds, and it
//! is broken only if the process named in our file is gone.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::folder::{DATABASE, open_private};
use super::if_present;

pub(super) const FILE: &str = "job-dispatcher.owner";

/// A process, and the device and inode of a folder that it has claimed.
type ClaimId = (u32, u64, u64);

fn claims() -> MutexGuard<'static, Vec<ClaimId>> {
    static CLAIMS: Mutex<Vec<ClaimId>> = Mutex::new(Vec::new());
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Claim(ClaimId);

impl Claim {
    fn new(folder: &Path) -> io::Result<Self> {
        let (pid, metadata) = (std::process::id(), fs::metadata(folder)?);
        let (id, mut claims) = ((pid, metadata.dev(), metadata.ino()), claims());
        if claims.contains(&id) {
            return Err(in_use("this process"));
        }
        claims.push(id);
        Ok(Self(id))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        claims().retain(|&id| id != self.0);
    }
}

/// In the order in which they must be dropped.
pub(super) struct Ownership {
    _locked: File,
    _claim: Claim,
}

impl Ownership {
    pub fn take(folder: &Path) -> io::Result<Self> {
        let claim = Claim::new(folder)?;
        let file = open_private(&folder.join(FILE))?;
        let locked = fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive);
        let last_owner = read_pid(&file)?;
        let refusal = || match last_owner {
            Some(pid) => in_use(&format!("process {}", pid.as_raw_nonzero())),
            None => in_use("another process"),
        };
        match locked {
            Err(Errno::AGAIN | Errno::ACCESS) => return Err(refusal()),
            locked => locked?,
        }

        let database_lock = folder.join(DATABASE).join("lock");
        if is_locked(&database_lock)? {
            if last_owner.is_none_or(|pid| test_kill_process(pid) != Err(Errno::SRCH)) {
                return Err(refusal());
            }
            // The dead owner's children keep the old file.
            let replacement = database_lock.with_extension("new");
            open_private(&replacement)?;
            fs::rename(replacement, database_lock)?;
        }
        file.write_all_at(format!("{:<10}\n", std::process::id()).as_bytes(), 0)?;
        Ok(Self {
            _locked: file,
            _claim: claim,
        })
    }
}

fn read_pid(file: &File) -> io::Result<Option<Pid>> {
    let mut text = Vec::new();
    file.take(16).read_to_end(&mut text)?;
    let pid = String::from_utf8_lossy(&text).trim().parse().ok();
    Ok(pid.filter(|&pid| pid > 0).and_then(Pid::from_raw))
}

fn is_locked(path: &Path) -> io::Result<bool> {
    let Some(file) = if_present(File::options().read(true).write(true).open(path))? else {
        return Ok(false);
    };
    match file.try_lock() {
        // Closing would not unlock it if another thread has just forked.
        Ok(()) => file.unlock().map(|()| false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn in_use(owner: &str) -> io::Error {
    io::Error::other(format!(
        "{owner} has it open, and a journal has one owner at a time: close it there, or choose \
         another path"
    ))
}
