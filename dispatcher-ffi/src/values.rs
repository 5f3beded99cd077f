//! C's spellings of values that Rust has types for.

use std::ffi::{CString, c_char};
use std::ptr;

use dispatcher_core::{Priority, Result};

use crate::status::invalid;

// `cbindgen.toml` defines these for C.
const UNLIMITED: usize = usize::MAX;
const DEFAULT_PRIORITY: i64 = i64::MIN;

pub fn limit_from_c(limit: usize) -> Option<usize> {
    (limit != UNLIMITED).then_some(limit)
}

pub fn limit_to_c(limit: Option<usize>) -> usize {
    limit.unwrap_or(UNLIMITED)
}

#[inline(always)]
pub fn priority_from_c(priority: i64) -> Result<Option<Priority>> {
    if priority == DEFAULT_PRIORITY {
        return Ok(None);
    }
    Priority::try_from(priority).map(Some).map_err(|_| {
        invalid(format!(
            "priority must fit in 32 bits, or be JD_DEFAULT_PRIORITY, not {priority}"
        ))
    })
}

pub fn priority_to_c(priority: Option<Priority>) -> i64 {
    priority.map_or(DEFAULT_PRIORITY, Into::into)
}

/// Owns the strings that an exported struct points to.
#[derive(Default)]
pub struct Strings(Vec<CString>);

impl Strings {
    pub fn keep(&mut self, text: &str) -> *const c_char {
        self.0.push(c_string(text));
        self.0[self.0.len() - 1].as_ptr()
    }

    pub fn keep_or_null(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(ptr::null(), |text| self.keep(text))
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
