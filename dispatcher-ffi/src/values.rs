//! C's spellings of values that Rust has types for.

use std::ffi::CString;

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

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
