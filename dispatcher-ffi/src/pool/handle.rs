//! `jd_pool`

use std::cell::OnceCell;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::ptr;

use dispatcher_core::{Result, ThreadPool, current_executor};

use super::options::jd_pool_options;
use super::snapshots::{jd_pool_counts, jd_pool_state};
use crate::pointers::{optional_text, produce, read_options, required, text};
use crate::snapshots::jd_id_list;
use crate::status::{guard, jd_status, release};
use crate::values::c_string;

/// Runs jobs on threads, most urgent first.
pub struct jd_pool(ThreadPool);

#[inline(always)]
pub fn core(pool: Option<&jd_pool>) -> Result<&ThreadPool> {
    Ok(&required(pool, "pool")?.0)
}

/// Makes a pool, and starts its threads. `options` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_pool_new(
    options: *const jd_pool_options,
    out: Option<&mut MaybeUninit<Box<jd_pool>>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let options = unsafe { read_options(options)?.to_core() }?;
        produce(out, || {
            Ok(Box::new(jd_pool(ThreadPool::with_options(options)?)))
        })
    })
}

/// Adds an executor. Of the free ones, that with the highest `speed` takes a job; 1 is usual. With
/// a NULL `id`, one is made up. `out`, which may be NULL, gets a list of that one ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_pool_add_executor(
    pool: Option<&jd_pool>,
    id: *const c_char,
    speed: f64,
    out: Option<&mut MaybeUninit<*mut jd_id_list>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let id = core(pool)?.add_executor(unsafe { optional_text(id, "id") }?, speed)?;
        if let Some(out) = out {
            out.write(jd_id_list::export(&[id]));
        }
        Ok(())
    })
}

/// Removes an executor. Its running job finishes, and it starts no other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_pool_remove_executor(
    pool: Option<&jd_pool>,
    id: *const c_char,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| core(pool)?.remove_executor(unsafe { text(id, "id") }?))
}

/// Each executor, with the job that it is running.
#[unsafe(no_mangle)]
pub extern "C" fn jd_pool_get_state(
    pool: Option<&jd_pool>,
    out: Option<&mut MaybeUninit<*mut jd_pool_state>>,
) -> jd_status {
    guard(|| produce(out, || Ok(jd_pool_state::export(&core(pool)?.get_state()))))
}

/// Counts of executors and of jobs by state, and of late starts by class.
#[unsafe(no_mangle)]
pub extern "C" fn jd_pool_stats(
    pool: Option<&jd_pool>,
    out: Option<&mut MaybeUninit<*mut jd_pool_counts>>,
) -> jd_status {
    guard(|| produce(out, || Ok(jd_pool_counts::export(&core(pool)?.stats()))))
}

/// Takes no more jobs or executors. Waiting jobs still run, unless `cancel_waiting`. With `wait` it
/// returns once every job has ended and every thread is gone, except on the pool's own threads.
#[unsafe(no_mangle)]
pub extern "C" fn jd_pool_shutdown(
    pool: Option<&jd_pool>,
    wait: bool,
    cancel_waiting: bool,
) -> jd_status {
    guard(|| {
        let pool = core(pool)?;
        pool.shutdown(cancel_waiting);
        if wait {
            pool.join();
        }
        Ok(())
    })
}

/// Shuts down as jd_pool_shutdown(pool, true, false) does, and frees the handle. Futures and runs
/// stay usable.
#[unsafe(no_mangle)]
pub extern "C" fn jd_pool_free(pool: Option<Box<jd_pool>>) {
    release(pool);
}

thread_local! {
    /// A thread serves one executor for life.
    static EXECUTOR_ID: OnceCell<CString> = const { OnceCell::new() };
}

/// The executor that runs the calling job or initializer; NULL on any other thread. The string
/// lasts until that callback returns.
#[unsafe(no_mangle)]
pub extern "C" fn jd_current_executor(out: Option<&mut MaybeUninit<*const c_char>>) -> jd_status {
    let lend = |id: &str| EXECUTOR_ID.try_with(|kept| kept.get_or_init(|| c_string(id)).as_ptr());
    let id = || current_executor().and_then(|id| lend(&id).ok());
    guard(|| produce(out, || Ok(id().unwrap_or(ptr::null()))))
}
