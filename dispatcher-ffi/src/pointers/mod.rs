//! Every read through, and cast of, a caller's raw pointer. `argument` is its name, for messages.

mod exported;
mod growable;
mod owned;

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::slice;

use dispatcher_core::{Error, Result};

use crate::status::invalid;
pub use exported::{export, exported_storage, free_exported};
pub use growable::{Growable, init_options, read_options};
pub use owned::{Bytes, UserData, jd_destructor, take_handles};

#[cold]
fn null(argument: &str) -> Error {
    invalid(format!("{argument} must not be NULL"))
}

/// A handle or an output.
#[inline(always)]
pub fn required<T>(pointer: Option<T>, argument: &str) -> Result<T> {
    pointer.ok_or_else(|| null(argument))
}

/// Checks the output `out`, and only then makes its value, so that no value is made and lost.
#[inline(always)]
pub fn produce<T>(
    out: Option<&mut MaybeUninit<T>>,
    make: impl FnOnce() -> Result<T>,
) -> Result<()> {
    required(out, "out")?.write(make()?);
    Ok(())
}

/// # Safety
/// `handle` is NULL, or a handle that lasts for `'a`.
pub unsafe fn optional<'a, T>(handle: *const T) -> Option<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { handle.as_ref() }
}

/// # Safety
/// `text` is NULL, or a NUL-terminated string that lasts for `'a`.
pub unsafe fn raw_text<'a>(text: *const c_char, argument: &str) -> Result<&'a CStr> {
    if text.is_null() {
        return Err(null(argument));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { CStr::from_ptr(text) })
}

/// # Safety
/// As for [`raw_text`].
pub unsafe fn optional_text<'a>(string: *const c_char, argument: &str) -> Result<Option<&'a str>> {
    // SAFETY: the caller's promise.
    let read = || unsafe { text(string, argument) };
    (!string.is_null()).then(read).transpose()
}

/// # Safety
/// As for [`raw_text`].
pub unsafe fn text<'a>(text: *const c_char, argument: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    let text = unsafe { raw_text(text, argument) }?;
    text.to_str()
        .map_err(|_| invalid(format!("{argument} must be UTF-8, not {text:?}")))
}

#[inline]
fn check_array<T>(items: *const T, count: usize, argument: &str) -> Result<()> {
    if items.is_null() && count > 0 {
        return Err(null(argument));
    }
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(format!(
            "{argument} cannot have {count} items: is the count negative?"
        )));
    }
    Ok(())
}

/// # Safety
/// `items` is NULL, or points to `count` values that last for `'a`.
pub unsafe fn array<'a, T>(items: *const T, count: usize, argument: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(items, count, argument)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(items, count) })
}

/// # Safety
/// As for [`array`].
pub unsafe fn optional_array<'a, T>(
    items: *const T,
    count: usize,
    argument: &str,
) -> Result<Option<&'a [T]>> {
    if items.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    unsafe { array(items, count, argument) }.map(Some)
}

/// # Safety
/// As for [`array`], and each item is NULL or a live handle.
pub unsafe fn handles<'a, T>(
    items: *const *mut T,
    count: usize,
    argument: &str,
) -> Result<Vec<&'a T>> {
    // SAFETY: the caller's promise; `Option<&T>` has the layout of a pointer.
    let items = unsafe { array(items.cast::<Option<&T>>(), count, argument) }?;
    let present =
        |(index, item): (_, &Option<_>)| item.ok_or_else(|| null(&format!("{argument}[{index}]")));
    items.iter().enumerate().map(present).collect()
}
