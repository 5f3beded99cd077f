//! Status codes, each thread's last error, and the guard that turns errors and panics into them.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use dispatcher_core::{Error, ErrorKind, Result};

use crate::values::c_string;

/// How a call ended. Later versions may add codes.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum jd_status {
    /// Success.
    JD_OK = 0,
    /// A NULL pointer, invalid UTF-8, an unknown enum value, or a number outside its range.
    JD_INVALID_ARGUMENT = 1,
    /// There is no executor to place a job on, and the backlog has no room.
    JD_NO_EXECUTOR = 2,
    /// The executors and the backlog have too little room.
    JD_QUEUE_FULL = 3,
    /// The executor is not registered, or is draining.
    JD_UNKNOWN_EXECUTOR = 4,
    /// The ID is taken, or another dispatcher holds the executor.
    JD_DUPLICATE_EXECUTOR = 5,
    /// The lease has already ended.
    JD_STALE_LEASE = 6,
    /// The dispatcher is closed.
    JD_CLOSED = 7,
    /// The journal could not be opened or written.
    JD_JOURNAL = 8,
    /// A bug in the library. Handles can still be freed.
    JD_PANIC = 9,
    /// The job's function, or a unit's worker, returned other than 0.
    JD_JOB_FAILED = 10,
    /// The job was cancelled.
    JD_CANCELLED = 11,
    /// The job ran past its timeout.
    JD_TIMED_OUT = 12,
    /// The unit never ran, since one that it depends on gave no value.
    JD_DEPENDENCY_FAILED = 13,
}

impl From<ErrorKind> for jd_status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::InvalidArgument => Self::JD_INVALID_ARGUMENT,
            ErrorKind::NoExecutor => Self::JD_NO_EXECUTOR,
            ErrorKind::QueueFull => Self::JD_QUEUE_FULL,
            ErrorKind::UnknownExecutor => Self::JD_UNKNOWN_EXECUTOR,
            ErrorKind::DuplicateExecutor => Self::JD_DUPLICATE_EXECUTOR,
            ErrorKind::StaleLease => Self::JD_STALE_LEASE,
            ErrorKind::Closed => Self::JD_CLOSED,
            ErrorKind::Journal => Self::JD_JOURNAL,
        }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed; "" if none has. Never NULL. The string is valid
/// until another call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn jd_last_error() -> *const c_char {
    LAST_ERROR
        .try_with(|message| message.borrow().as_ptr())
        .unwrap_or(c"no message is kept while a thread exits".as_ptr())
}

/// Runs the body of an exported function.
#[inline(always)]
pub fn guard(body: impl FnOnce() -> Result<()>) -> jd_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => jd_status::JD_OK,
        Ok(Err(error)) => refused(error),
        Err(panic) => panicked(panic),
    }
}

/// Runs the body of a `_free` function: dropping a handle can run the core's code.
pub fn release<T>(handle: T) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}

/// An invalid-argument error.
#[cold]
pub fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

#[cold]
fn refused(error: Error) -> jd_status {
    fail(error.kind().into(), &error.to_string())
}

/// Makes `message` this thread's last error, and returns `status`.
#[cold]
pub fn fail(status: jd_status, message: &str) -> jd_status {
    remember(message);
    status
}

#[cold]
fn panicked(panic: Box<dyn Any + Send>) -> jd_status {
    let cause = panic.downcast_ref::<String>().map(String::as_str);
    let cause = cause.or(panic.downcast_ref::<&str>().copied());
    remember(&format!(
        "a bug in job-dispatcher caused a panic: {}",
        cause.unwrap_or("no message")
    ));
    jd_status::JD_PANIC
}

fn remember(message: &str) {
    // C++ destructors can call in after this thread's storage has gone.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(message)));
}
