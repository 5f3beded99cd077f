//! The C ABI of job-dispatcher. It converts values and errors, and decides nothing.
//!
//! The contract with callers stands once, in `cbindgen.toml`, and so at the top of the header.
//! Doc comments on exported items go into the header too, so they speak to C programmers.
//!
//! Each handle has a module. Its functions run inside `status::guard`, take handles as
//! `Option<&T>`, outputs as `Option<&mut MaybeUninit<T>>` and handles to free as `Option<Box<T>>`,
//! and check every argument, outputs too, before they change anything. Only `pointers` reads
//! through or casts a raw pointer.

#![allow(non_camel_case_types, reason = "exported types have their C names")]

mod clock;
mod dispatcher;
mod executor;
mod lease;
mod name;
mod options;
mod order;
mod pointers;
mod pool;
mod simulation;
mod snapshots;
mod status;
mod values;
mod workflow;

use std::ffi::c_char;

/// The library's version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn jd_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
