//! Rust values held by Ruby objects ("payloads") that only the main Ractor ever touches. The main Ractor's GVL is their
//! lock, so they use `Rc` and `RefCell`, at a fraction of the cost of `Arc` and `Mutex`.

use crate::vm::object::{Payload, PayloadClass};
use std::ffi::c_void;
use std::ptr::{NonNull, null};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Mutex, PoisonError};

/// A type that Ruby objects hold as a [`Local`].
pub trait Confined: 'static {
    fn class() -> &'static PayloadClass;
}

/// Makes types [`Confined`].
macro_rules! confined {
    ($($type:ty),*) => {$(
        impl $crate::vm::local::Confined for $type {
            #[inline]
            fn class() -> &'static $crate::vm::object::PayloadClass {
                static CLASS: $crate::vm::object::PayloadClass = $crate::vm::object::PayloadClass::new();
                &CLASS
            }
        }
    )*};
}
pub(crate) use confined;

pub struct Local<T>(pub Rc<T>);

// SAFETY: our methods run only in the main Ractor, under its GVL, and what runs without the GVL is in `cl`, which
// cannot name this type. Only the garbage collector reaches a payload otherwise, and `free` hands it to the main Ractor
// unread.
unsafe impl<T> Send for Local<T> {}

/// A key of Ractor-local storage that only the main Ractor has set.
static MAIN_RACTOR: AtomicPtr<rb_sys::rb_ractor_local_key_struct> =
    AtomicPtr::new(std::ptr::null_mut());

/// Payloads that another Ractor's garbage collection has swept. That Ractor runs in parallel with the main Ractor, so
/// the main Ractor drops them when it next creates an object.
static STRAYS: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());
static HAS_STRAYS: AtomicBool = AtomicBool::new(false);

pub(super) fn init() {
    // SAFETY: extensions are loaded by the main Ractor. A key with no type never looks at the pointer that it keeps.
    unsafe {
        let key = rb_sys::rb_ractor_local_storage_ptr_newkey(null());
        rb_sys::rb_ractor_local_storage_ptr_set(key, NonNull::dangling().as_ptr());
        MAIN_RACTOR.store(key, Relaxed);
    }
}

#[inline]
fn is_main_ractor() -> bool {
    // SAFETY: `init` has made the key before any payload, and the lookup allocates nothing.
    unsafe { !rb_sys::rb_ractor_local_storage_ptr(MAIN_RACTOR.load(Relaxed)).is_null() }
}

/// Drops `payload` at once in the main Ractor, and otherwise queues it for [`drop_strays`].
#[inline]
pub fn free_in_main_ractor(payload: impl Send + 'static) {
    if !is_main_ractor() {
        STRAYS.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(payload));
        HAS_STRAYS.store(true, Relaxed);
    }
}

/// Drops the payloads that [`free_in_main_ractor`] has queued.
#[inline]
pub fn drop_strays() {
    if HAS_STRAYS.load(Relaxed) {
        HAS_STRAYS.store(false, Relaxed);
        let strays = std::mem::take(&mut *STRAYS.lock().unwrap_or_else(PoisonError::into_inner));
        drop(strays);
    }
}

impl<T: Confined> Payload for Local<T> {
    #[inline]
    fn class() -> &'static PayloadClass {
        T::class()
    }

    #[inline]
    fn into_pointer(self) -> NonNull<c_void> {
        drop_strays();
        // SAFETY: the pointer of an `Rc` is never null.
        unsafe { NonNull::new_unchecked(Rc::into_raw(self.0).cast_mut().cast()) }
    }

    #[inline]
    unsafe fn from_pointer(pointer: NonNull<c_void>) -> Self {
        // SAFETY: the caller's contract is that of `Rc::from_raw`.
        Self(unsafe { Rc::from_raw(pointer.as_ptr().cast()) })
    }

    #[inline]
    fn free(self) {
        free_in_main_ractor(self);
    }
}
