//! `jd_clock`

use std::mem::MaybeUninit;

use dispatcher_core::ManualClock;

use crate::pointers::{produce, required};
use crate::status::{guard, jd_status, release};

/// A clock that moves only when told to, for tests.
pub struct jd_clock(pub(crate) ManualClock);

/// Makes a manual clock at 0.
#[unsafe(no_mangle)]
pub extern "C" fn jd_clock_new(out: Option<&mut MaybeUninit<Box<jd_clock>>>) -> jd_status {
    guard(|| produce(out, || Ok(Box::new(jd_clock(ManualClock::new())))))
}

/// Moves the clock forward.
#[unsafe(no_mangle)]
pub extern "C" fn jd_clock_advance(clock: Option<&jd_clock>, seconds: f64) -> jd_status {
    guard(|| {
        required(clock, "clock")?
            .0
            .advance(dispatcher_core::seconds(seconds, "a clock's advance")?)
    })
}

/// The seconds since 0.
#[unsafe(no_mangle)]
pub extern "C" fn jd_clock_now(
    clock: Option<&jd_clock>,
    out: Option<&mut MaybeUninit<f64>>,
) -> jd_status {
    guard(|| produce(out, || Ok(required(clock, "clock")?.0.now().as_secs_f64())))
}

/// Frees the handle. Dispatchers that use the clock keep it.
#[unsafe(no_mangle)]
pub extern "C" fn jd_clock_free(clock: Option<Box<jd_clock>>) {
    release(clock);
}
