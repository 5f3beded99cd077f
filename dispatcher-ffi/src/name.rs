//! An executor's ID as a C string, which `dispatch` lends out without copying or counting.
//!
//! Another thread may remove the executor as soon as `dispatch` has unlocked. So each thread
//! publishes the last string that it borrowed, and a name that is dropped leaves its string in the
//! care of the threads that publish it. Each thread keeps at most one.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dispatcher_core::Label;

use crate::values::c_string;

/// The label of every executor that is made through this library.
pub struct Name(Arc<CStr>);

impl Name {
    pub fn label(id: &str) -> Label {
        Arc::new(Self(c_string(id).into()))
    }

    #[inline(always)]
    pub fn of(label: Option<&Label>) -> &Self {
        let name = label.and_then(|label| label.downcast_ref());
        name.expect("every executor is labelled with its name")
    }

    /// Valid for as long as the executor exists.
    #[inline(always)]
    pub fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr()
    }

    /// As [`Self::as_ptr`], but also valid until this thread borrows again, or ends.
    ///
    /// `drop` sees the store, because the `Arc` that holds `self` orders this call before it. The
    /// release orders this thread's reads of its previous string before that one is freed.
    #[inline(always)]
    pub fn borrow(&self) -> *const c_char {
        let text = self.as_ptr();
        let published = BORROWER.try_with(|me| me.0.0.store(text.addr(), Ordering::Release));
        if published.is_err() {
            // The thread is exiting, and has nowhere left to keep it.
            std::mem::forget(self.0.clone());
        }
        text
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        for loan in loans().iter_mut() {
            if loan.address.0.load(Ordering::Acquire) == self.as_ptr().addr() {
                loan.kept = Some(self.0.clone());
            }
        }
    }
}

/// The address of a thread's last borrowed string, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Published(AtomicUsize);

struct Loan {
    address: Arc<Published>,
    kept: Option<Arc<CStr>>,
}

/// One for each thread that has borrowed. No other lock is taken under this one.
fn loans() -> MutexGuard<'static, Vec<Loan>> {
    static LOANS: Mutex<Vec<Loan>> = Mutex::new(Vec::new());
    LOANS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Borrower(Arc<Published>);

thread_local! {
    static BORROWER: Borrower = {
        let address = Arc::<Published>::default();
        loans().push(Loan { address: address.clone(), kept: None });
        Borrower(address)
    };
}

impl Drop for Borrower {
    fn drop(&mut self) {
        loans().retain(|loan| !Arc::ptr_eq(&loan.address, &self.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_keeps_only_its_last_string_and_only_while_it_lives() {
        let borrow_and_drop = |id| {
            let label = Name::label(id);
            let name = Name::of(Some(&label));
            name.borrow();
            Arc::downgrade(&name.0)
        };
        let thread = std::thread::spawn(move || {
            let first = borrow_and_drop("a");
            assert_eq!(first.strong_count(), 1);
            let second = borrow_and_drop("b");
            assert_eq!((first.strong_count(), second.strong_count()), (0, 1));
            second
        });
        assert_eq!(thread.join().unwrap().strong_count(), 0);
    }
}
