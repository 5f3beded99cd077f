//! Option structs that can grow without breaking old callers.

use std::{ptr, slice};

use dispatcher_core::Result;

use super::null;
use crate::status::invalid;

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
