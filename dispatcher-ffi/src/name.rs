//! An executor's ID as a C string, which `dispatch` lends out without copying or counting.
//!
//! Another thread may remove the executor as soon as `dispatch` has unlocked. So each thread
//! publishes the last string that it borrowed, and a name is freed only by a sweep that finds it
//! neither held by an executor nor published.

use std::ffi::{CString, c_char};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dispatcher_core::Label;

use crate::values::c_string;

/// Most IDs are stored in the label itself, so that lending one reads no memory.
type Short = [u8; 40];

/// The label for an executor. Every executor that this library makes has one.
pub fn label(id: &str) -> Label {
    let label: Label = if id.len() < size_of::<Short>() {
        let mut text: Short = [0; _];
        text[..id.len()].copy_from_slice(id.as_bytes());
        Arc::new(text)
    } else {
        Arc::new(c_string(id))
    };
    registry().add(label.clone());
    label
}

/// Valid for as long as the executor exists.
#[inline(always)]
pub fn text(label: Option<&Label>) -> *const c_char {
    let label = label.expect("every executor has a label");
    match label.downcast_ref::<Short>() {
        Some(text) => text.as_ptr().cast(),
        None => label
            .downcast_ref::<CString>()
            .expect("a label is a name")
            .as_ptr(),
    }
}

/// As [`text`], but also valid until this thread borrows again, or ends.
///
/// A sweep that finds the label unheld sees the store, which came before the executor let go of it.
/// The release orders this thread's reads of its previous string before that one is freed.
#[inline(always)]
pub fn borrow(label: Option<&Label>) -> *const c_char {
    let text = text(label);
    let published = BORROWER.try_with(|me| me.0.0.store(text.addr(), Ordering::Release));
    if published.is_err() {
        // The thread is exiting, and has nowhere left to publish.
        std::mem::forget(label.cloned());
    }
    text
}

/// The address of a thread's last borrowed string, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Published(AtomicUsize);

struct Registry {
    names: Vec<Label>,
    borrowers: Vec<Arc<Published>>,
    /// Twice what the last sweep kept, so that sweeping costs little for each name.
    sweep_at: usize,
}

/// No other lock is taken under this one.
fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
        names: Vec::new(),
        borrowers: Vec::new(),
        sweep_at: 0,
    });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    fn add(&mut self, name: Label) {
        if self.names.len() >= self.sweep_at {
            self.sweep();
        }
        self.names.push(name);
    }

    fn sweep(&mut self) {
        let is_published = |name: &Label| {
            let address = text(Some(name)).addr();
            self.borrowers
                .iter()
                .any(|last| last.0.load(Ordering::Acquire) == address)
        };
        self.names
            .retain_mut(|name| Arc::get_mut(name).is_none() || is_published(name));
        self.sweep_at = 2 * self.names.len();
    }
}

struct Borrower(Arc<Published>);

thread_local! {
    static BORROWER: Borrower = {
        let published = Arc::<Published>::default();
        registry().borrowers.push(published.clone());
        Borrower(published)
    };
}

impl Drop for Borrower {
    fn drop(&mut self) {
        registry()
            .borrowers
            .retain(|other| !Arc::ptr_eq(other, &self.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept_after_a_sweep() -> usize {
        let mut registry = registry();
        registry.sweep();
        registry.names.len()
    }

    #[test]
    fn a_name_is_kept_only_while_it_is_held_or_last_borrowed() {
        let held = label("held");
        let thread = std::thread::spawn(|| {
            for length in 1..1000 {
                borrow(Some(&label(&"x".repeat(length))));
                assert!(registry().names.len() < 10);
            }
            kept_after_a_sweep()
        });
        assert_eq!(thread.join().unwrap(), 2);
        assert_eq!(kept_after_a_sweep(), 1);
        drop(held);
        assert_eq!(kept_after_a_sweep(), 0);
    }
}
