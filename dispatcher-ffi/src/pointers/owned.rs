//! What a caller hands over: user data with its destructor, and bytes.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use dispatcher_core::Result;

use super::check_array;

/// Frees what you handed over. It is called exactly once, on any thread, and even if the call that
/// brought it is refused. It may call the library. NULL is allowed.
pub type jd_destructor = Option<unsafe extern "C" fn(data: *mut c_void)>;

/// The caller's pointer. Make it before checking any argument, so that a refusal frees it too.
pub struct UserData {
    pointer: *mut c_void,
    destructor: jd_destructor,
}

// SAFETY: the header says that callbacks and destructors run on any thread.
unsafe impl Send for UserData {}
// SAFETY: the library never reads through the pointer.
unsafe impl Sync for UserData {}

impl UserData {
    /// # Safety
    /// `destructor` can be called with `pointer`, once.
    pub unsafe fn new(pointer: *mut c_void, destructor: jd_destructor) -> Self {
        Self {
            pointer,
            destructor,
        }
    }

    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for UserData {
    fn drop(&mut self) {
        if let Some(destructor) = self.destructor {
            // SAFETY: the promise made to `new`.
            unsafe { destructor(self.pointer) }
        }
    }
}

/// Aligned as `malloc` aligns, so that C can cast a copy back to its type.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Block(MaybeUninit<[u8; 16]>);

const BLANK: Block = Block(MaybeUninit::uninit());

enum Storage {
    Inline(Block),
    Heap(Box<[Block]>),
    Adopted(UserData),
}

/// An input, a value or a message. Its address holds only while it is not moved.
pub struct Bytes {
    storage: Storage,
    size: usize,
}

impl Default for Bytes {
    fn default() -> Self {
        let storage = Storage::Inline(BLANK);
        Self { storage, size: 0 }
    }
}

impl Bytes {
    /// Adopts `bytes` if there is a destructor, and otherwise copies them.
    ///
    /// # Safety
    /// As for [`UserData::new`]; without a destructor, `bytes` is NULL or has `size` bytes.
    #[inline]
    pub unsafe fn new(
        bytes: *const c_void,
        size: usize,
        destructor: jd_destructor,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let adopted = unsafe { UserData::new(bytes.cast_mut(), destructor) };
        check_array(bytes.cast::<u8>(), size, "bytes")?;
        let copy_to = |blocks: *mut Block| {
            // SAFETY: the caller's promise, and each use below has room for `size` bytes.
            unsafe { blocks.cast::<u8>().copy_from(bytes.cast(), size) }
        };
        let storage = if destructor.is_some() {
            Storage::Adopted(adopted)
        } else if size <= size_of::<Block>() {
            let mut block = BLANK;
            copy_to(&raw mut block);
            Storage::Inline(block)
        } else {
            let mut blocks = vec![BLANK; size.div_ceil(size_of::<Block>())];
            copy_to(blocks.as_mut_ptr());
            Storage::Heap(blocks.into())
        };
        Ok(Self { storage, size })
    }

    pub fn pointer(&self) -> *const c_void {
        match &self.storage {
            Storage::Inline(block) => std::ptr::from_ref(block).cast(),
            Storage::Heap(blocks) => blocks.as_ptr().cast(),
            Storage::Adopted(data) => data.pointer(),
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

/// Takes over every handle in `items`, and `extra` unless it is NULL. A refusal frees them all.
///
/// # Safety
/// As for [`super::array`], and each handle is NULL or came from a `Box`.
pub unsafe fn take_handles<T>(
    items: *const *mut T,
    count: usize,
    extra: *mut T,
    argument: &str,
) -> Result<(Vec<T>, Option<T>)> {
    // SAFETY: the caller's promise.
    let listed = unsafe { super::array(items, count, argument) };
    let mut distinct: Vec<_> = listed.as_deref().unwrap_or_default().to_vec();
    distinct.push(extra);
    distinct.retain(|handle| !handle.is_null());
    distinct.sort_unstable();
    distinct.dedup();
    // SAFETY: the caller's promise; each use below takes a handle once.
    let take = |&handle: &*mut T| *unsafe { Box::from_raw(handle) };
    let extra = (!extra.is_null()).then_some(extra);
    match listed {
        Ok(items) if distinct.len() == count + extra.iter().len() => {
            Ok((items.iter().map(take).collect(), extra.as_ref().map(take)))
        }
        _ => {
            distinct.iter().map(take).for_each(drop);
            Err(match listed?.iter().position(|handle| handle.is_null()) {
                Some(index) => super::null(&format!("{argument}[{index}]")),
                None => crate::status::invalid(
                    "the same handle is given twice: make a new one for each place".into(),
                ),
            })
        }
    }
}
