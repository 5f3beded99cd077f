//! The system calls that Python cannot make for us; `_pool/system.py` has the rest. All are POSIX,
//! but for the choice of shared file.

use std::io::{self, Read};
use std::os::fd::{FromRawFd, IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;

use pyo3::prelude::*;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

/// Takes over a socket that Python has detached.
pub(super) fn adopt_socket(fd: RawFd) -> UnixStream {
    // SAFETY: the package's own Python code passes an open socket, which it never uses again.
    unsafe { UnixStream::from_raw_fd(fd) }
}

/// A file without a name, so that nothing is left of it however its users end. It is made here
/// because many builds of Python lack `os.memfd_create`.
#[pyfunction]
pub(crate) fn nameless_file() -> io::Result<RawFd> {
    #[cfg(target_os = "linux")]
    let file = rustix::fs::memfd_create("job-dispatcher", rustix::fs::MemfdFlags::CLOEXEC)?;
    #[cfg(not(target_os = "linux"))]
    let file = tempfile::tempfile()?;
    Ok(file.into_raw_fd())
}

/// Sleeps until one of `sockets` has something to read or has been closed, or a signal comes.
pub(super) fn await_readable<'a>(sockets: impl Iterator<Item = &'a UnixStream>) {
    let mut fds: Vec<_> = sockets.map(|s| PollFd::new(s, PollFlags::IN)).collect();
    // The caller looks again whatever woke it.
    let _ = poll(&mut fds, None);
}

/// Kills a worker and its children. It leads a process group, unless it has only just started.
pub(super) fn kill_tree(pid: Pid) {
    // Either fails if there is nobody left to kill.
    let _ = kill_process_group(pid, Signal::KILL);
    let _ = kill_process(pid, Signal::KILL);
}

/// Kills this worker and its children once the other end of `lifeline` closes. The thread that
/// waits for that needs no GIL, so a job cannot keep it from running.
#[pyfunction]
pub(crate) fn die_with_parent(lifeline: RawFd) -> io::Result<()> {
    let mut lifeline = adopt_socket(lifeline);
    let watch = move || {
        let _ = lifeline.read_exact(&mut [0]);
        kill_tree(getpid());
    };
    let thread = std::thread::Builder::new().name("lifeline".into());
    thread.spawn(watch).map(drop)
}

/// Ends this process without running any of Python's or the user's clean-up.
pub(super) fn exit_now() -> ! {
    let _ = kill_process(getpid(), Signal::KILL);
    std::process::abort()
}
