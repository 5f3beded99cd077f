//! Daemon threads that are inside this module when the interpreter exits.
//!
//! Before 3.14, CPython ends such a thread with `pthread_exit` as soon as its Python code needs the
//! GIL again. glibc then unwinds the thread's stack, and unwinding our frames aborts the process.
//! So the thread is parked instead, as CPython does from 3.14 on.
//!
//! PyO3 catches the unwinding where it takes the GIL itself. That crashes in a wheel that zig has
//! linked, whose own unwinder cannot read the state of glibc's.

use pyo3::Python;
use pyo3::marker::Ungil;

/// Runs `work` without the GIL.
#[inline]
#[expect(clippy::disallowed_methods, reason = "this is what takes its place")]
pub(crate) fn detach<T: Ungil>(py: Python<'_>, work: impl FnOnce() -> T + Ungil) -> T {
    park_at_exit();
    py.detach(work)
}

/// Call this before running Python code on a thread of the user's. It lasts as long as the thread.
#[inline]
pub(crate) fn park_at_exit() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // It fails only while the thread ends anyway.
    let _ = glibc::HANDLER.try_with(|_| ());
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    /// Room for a `struct _pthread_cleanup_buffer`, which glibc fills.
    type Buffer = [usize; 4];

    unsafe extern "C" {
        fn _pthread_cleanup_push(
            buffer: *mut Buffer,
            routine: extern "C" fn(*mut c_void),
            argument: *mut c_void,
        );
        fn _pthread_cleanup_pop(buffer: *mut Buffer, execute: c_int);
    }

    /// glibc calls a handler once unwinding has passed its buffer's address. It counts every
    /// address off the stack as passed, so this one, on the heap, runs before any frame is touched.
    pub(super) struct Handler(*mut Buffer);

    thread_local! {
        pub(super) static HANDLER: Handler = {
            let buffer = Box::into_raw(Box::default());
            // SAFETY: the buffer is large enough, and lives until `drop` has taken it back.
            unsafe { _pthread_cleanup_push(buffer, park_if_exiting, null_mut()) };
            Handler(buffer)
        };
    }

    impl Drop for Handler {
        fn drop(&mut self) {
            // SAFETY: this thread pushed the buffer, which came from a box.
            unsafe {
                _pthread_cleanup_pop(self.0, 0);
                drop(Box::from_raw(self.0));
            }
        }
    }

    /// While the interpreter lives, it is the thread's owner that ends it.
    extern "C" fn park_if_exiting(_: *mut c_void) {
        // SAFETY: it only reads a flag, and may be called at any time.
        while unsafe { pyo3::ffi::Py_IsInitialized() } == 0 {
            std::thread::park();
        }
    }
}
