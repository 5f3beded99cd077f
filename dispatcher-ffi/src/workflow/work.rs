//! `jd_work`

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use dispatcher_core::Result;
use dispatcher_core::workflow::{Work, WorkUnit};

use super::context::jd_worker;
use super::options::jd_unit_options;
use crate::pointers::{
    Bytes, array, jd_destructor, optional_text, produce, read_options, take_handles, text,
};
use crate::status::{guard, invalid, jd_status, release};

/// A unit's input, and its own worker if it has one.
pub struct Input {
    pub bytes: Bytes,
    pub worker: jd_worker,
}

enum Item {
    Unit(WorkUnit<Input, Bytes>),
    Composite(Work<Input, Bytes>),
}

/// A unit, or a composite of units and composites. Every function that is given one takes it over,
/// even when it refuses, so only work that you never pass on needs jd_work_free.
pub struct jd_work(Item);

impl jd_work {
    pub(crate) fn into_unit(self, argument: &str) -> Result<WorkUnit<Input, Bytes>> {
        match self.0 {
            Item::Unit(unit) => Ok(unit),
            Item::Composite(_) => Err(invalid(format!(
                "{argument} must be one unit, from jd_work_unit, and not a composite"
            ))),
        }
    }
}

impl From<jd_work> for Work<Input, Bytes> {
    fn from(work: jd_work) -> Self {
        match work.0 {
            Item::Unit(unit) => unit.into(),
            Item::Composite(work) => work,
        }
    }
}

/// Makes a unit: one call of a worker, with these bytes as its input. `options` may be NULL, for
/// the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_work_unit(
    bytes: *const c_void,
    size: usize,
    destructor: jd_destructor,
    options: *const jd_unit_options,
    out: Option<&mut MaybeUninit<Box<jd_work>>>,
) -> jd_status {
    // SAFETY: the header's rules.
    guard(|| unsafe {
        let (bytes, options) = (Bytes::new(bytes, size, destructor)?, read_options(options)?);
        if !options.depends_on.is_null() && options.depends_on_count == 0 {
            return Err(invalid(
                "depends_on is set, but depends_on_count is 0: set both, or neither".into(),
            ));
        }
        let worker = options.worker;
        let mut unit = WorkUnit::new(Input { bytes, worker });
        if let Some(id) = optional_text(options.id, "id")? {
            unit = unit.id(id);
        }
        for &id in array(options.depends_on, options.depends_on_count, "depends_on")? {
            unit = unit.depends_on([text(id, "each ID in depends_on")?]);
        }
        produce(out, || Ok(Box::new(jd_work(Item::Unit(unit)))))
    })
}

/// Makes work whose items may run at once. Its value is the list of theirs, or that of `reduction`,
/// a unit that receives them. `reduction` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_work_parallel(
    items: *const *mut jd_work,
    count: usize,
    reduction: *mut jd_work,
    out: Option<&mut MaybeUninit<Box<jd_work>>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (items, reduction) = unsafe { take_handles(items, count, reduction, "items") }?;
        let work = match reduction {
            Some(reduction) => Work::reduce(items, reduction.into_unit("reduction")?),
            None => Work::parallel(items),
        };
        produce(out, || Ok(Box::new(jd_work(Item::Composite(work)))))
    })
}

/// Makes work whose items each receive the value of the one before. Its value is the last one's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn jd_work_sequence(
    items: *const *mut jd_work,
    count: usize,
    out: Option<&mut MaybeUninit<Box<jd_work>>>,
) -> jd_status {
    guard(|| {
        // SAFETY: the header's rules.
        let (items, _) = unsafe { take_handles(items, count, ptr::null_mut(), "items") }?;
        let work = Item::Composite(Work::sequence(items));
        produce(out, || Ok(Box::new(jd_work(work))))
    })
}

/// Frees work that has not been passed on.
#[unsafe(no_mangle)]
pub extern "C" fn jd_work_free(work: Option<Box<jd_work>>) {
    release(work);
}
