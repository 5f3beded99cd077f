//! Every read through, and cast of, a caller's raw pointer. `argument` is its name, for messages.

use std::any::Any;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use dispatcher_core::{Error, Result};

use crate::status::invalid;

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
pub unsafe fn text<'a>(text: *const c_char, argument: &str) -> Result<&'a str> {
    if text.is_null() {
        return Err(null(argument));
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_str()
        .map_err(|_| invalid(format!("{argument} must be UTF-8, not {text:?}")))
}

/// # Safety
/// `items` is NULL, or points to `count` values that last for `'a`.
pub unsafe fn array<'a, T>(items: *const T, count: usize, argument: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if items.is_null() {
        return Err(null(argument));
    }
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(format!(
            "{argument} cannot have {count} items: is the count negative?"
        )));
    }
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

/// A struct that callers allocate, and that later versions may lengthen.
///
/// # Safety
/// It is `repr(C)`, starts with its size as a `usize`, and has no padding at its end.
pub unsafe trait Growable: Copy + Default {
    /// Its size in the first version that had it. Write the number here when it first grows.
    const FIRST_SIZE: usize = size_of::<Self>();
}

/// No version's struct is larger, so a larger size is a field that was never set.
const LARGEST_OPTIONS: usize = 1024;

fn check_size<T: Growable>(size: usize) -> Result<()> {
    if (T::FIRST_SIZE..=LARGEST_OPTIONS).contains(&size) && size.is_multiple_of(align_of::<T>()) {
        return Ok(());
    }
    Err(invalid(format!(
        "{size} is not the size of these options: pass them, with their sizeof, to their _init \
         function first"
    )))
}

/// Writes the defaults, and zero for the fields that this version does not know.
///
/// # Safety
/// `options` is NULL, or points to `size` writable bytes.
pub unsafe fn init_options<T: Growable>(options: *mut T, size: usize) -> Result<()> {
    if options.is_null() {
        return Err(null("options"));
    }
    check_size::<T>(size)?;
    let (defaults, bytes) = (T::default(), options.cast::<u8>());
    // SAFETY: every write is within `size` bytes, and the struct starts with a `usize`.
    unsafe {
        bytes.write_bytes(0, size);
        bytes.copy_from_nonoverlapping((&raw const defaults).cast(), size.min(size_of::<T>()));
        options.cast::<usize>().write(size);
    }
    Ok(())
}

/// Reads the caller's version of the struct. Fields that it lacks, or all if it is NULL, are the
/// defaults. Fields that this version lacks must be unset.
///
/// # Safety
/// `options` is NULL, or points to as many bytes as its first field says.
pub unsafe fn read_options<T: Growable>(options: *const T) -> Result<T> {
    let mut known = T::default();
    if options.is_null() {
        return Ok(known);
    }
    // SAFETY: the struct starts with a `usize`.
    let size = unsafe { options.cast::<usize>().read() };
    check_size::<T>(size)?;
    let (bytes, shared) = (options.cast::<u8>(), size.min(size_of::<T>()));
    // SAFETY: every read is within `size` bytes, and the write is within `known`.
    let unknown = unsafe {
        ptr::copy_nonoverlapping(bytes, (&raw mut known).cast(), shared);
        slice::from_raw_parts(bytes.add(shared), size - shared)
    };
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(invalid(format!(
            "the options set a field that job-dispatcher {} does not have: upgrade the library",
            env!("CARGO_PKG_VERSION")
        )));
    }
    Ok(known)
}

/// A struct that C reads, followed by the owner of what its pointers point to.
#[repr(C)]
struct Backed<View> {
    view: View,
    storage: Box<dyn Any>,
}

/// Gives `view` to the caller. It may point into the heap memory that `storage` owns.
pub fn export<View, Storage: Any>(view: View, storage: Storage) -> *mut View {
    let storage = Box::new(storage);
    Box::into_raw(Box::new(Backed { view, storage })).cast()
}

/// # Safety
/// `view` is NULL, or came from [`export`] and lasts for `'a`.
pub unsafe fn exported_storage<'a, View: 'a, Storage: Any>(
    view: *const View,
    argument: &str,
) -> Result<&'a Storage> {
    // SAFETY: the caller's promise; the view is the first field of a `repr(C)` struct.
    let backed = required(unsafe { optional(view.cast::<Backed<View>>()) }, argument)?;
    Ok(backed
        .storage
        .downcast_ref()
        .expect("each view has one type of storage"))
}

/// # Safety
/// `view` is NULL, or came from [`export`] and has not been freed.
pub unsafe fn free_exported<View>(view: *mut View) {
    if !view.is_null() {
        // SAFETY: the caller's promise; the view is the first field of a `repr(C)` struct.
        drop(unsafe { Box::from_raw(view.cast::<Backed<View>>()) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A struct of a size and one field, after it has gained a second field.
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Grown([usize; 3]);

    impl Default for Grown {
        fn default() -> Self {
            Self([size_of::<Self>(), 10, 20])
        }
    }

    // SAFETY: an array of `usize` has no padding.
    unsafe impl Growable for Grown {
        const FIRST_SIZE: usize = size_of::<[usize; 2]>();
    }

    #[test]
    fn an_old_caller_gets_the_defaults_of_new_fields() {
        let mut memory = [99_usize; 3];
        // SAFETY: the array is longer than the size given.
        unsafe { init_options::<Grown>(memory.as_mut_ptr().cast(), Grown::FIRST_SIZE) }.unwrap();
        assert_eq!(memory, [Grown::FIRST_SIZE, 10, 99]);

        memory[1] = 11;
        // SAFETY: as above.
        let read = unsafe { read_options::<Grown>(memory.as_ptr().cast()) }.unwrap();
        assert_eq!(read.0[1..], [11, 20]);
    }
}
