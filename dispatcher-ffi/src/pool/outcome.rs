//! `jd_outcome`: how a callback's value or error comes back.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt;

use dispatcher_core::BoxError;

use crate::pointers::{Bytes, jd_destructor, raw_text, required};
use crate::status::{guard, jd_status};

/// Where a callback leaves its value, or the words of its error. It lasts until the callback
/// returns, and is for one thread at a time.
#[derive(Default)]
pub struct jd_outcome {
    value: Bytes,
    message: Option<String>,
}

/// The error of a callback that returned `code`.
pub struct Returned {
    pub code: c_int,
    pub detail: Bytes,
    message: Option<String>,
}

impl fmt::Display for Returned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.message {
            Some(message) => f.write_str(message),
            None => write!(f, "its function returned {}", self.code),
        }
    }
}

impl fmt::Debug for Returned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Returned {}

/// Runs a callback, and gives what it left.
#[inline]
pub fn collect(callback: impl FnOnce(*mut jd_outcome) -> c_int) -> Result<Bytes, BoxError> {
    let mut outcome = jd_outcome::default();
    match callback(&raw mut outcome) {
        0 => Ok(outcome.value),
        code => Err(Box::new(Returned {
            code,
            detail: outcome.value,
            message: outcome.message,
        })),
    }
}

/// Sets the callback's value, in place of any earlier one. Without this it is 0 bytes. If the
/// callback then fails, this is its error's `detail`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_outcome_set_value(
    outcome: Option<&mut jd_outcome>,
    bytes: *const c_void,
    size: usize,
    destructor: jd_destructor,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let value = unsafe { Bytes::new(bytes, size, destructor) }?;
        required(outcome, "outcome")?.value = value;
        Ok(())
    })
}

/// Sets the message of the callback's error, which counts only if it returns other than 0. Bytes
/// that are not UTF-8 are replaced, so that no error is lost for its spelling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_outcome_set_error(
    outcome: Option<&mut jd_outcome>,
    message: *const c_char,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let message = unsafe { raw_text(message, "message") }.map(CStr::to_string_lossy)?;
        required(outcome, "outcome")?.message = Some(message.into());
        Ok(())
    })
}
