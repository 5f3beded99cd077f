//! Structs that the library allocates, and C reads and then frees.

use std::any::Any;

use dispatcher_core::Result;

use super::{optional, required};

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
