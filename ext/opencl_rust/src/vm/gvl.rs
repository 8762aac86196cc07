//! Ruby's global VM lock (GVL): releasing it, handling interrupts, and global state that it guards.

use crate::vm::Result;
use crate::vm::base::{from_raw, protect};
use magnus::Value;
use magnus::prelude::*;
use std::cell::RefCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Runs `work` with the GVL released, so that other Ruby threads can run.
///
/// The call fails only with an interrupt that was pending beforehand, and then `work` has not run.
///
/// # Safety
/// `work` does not touch Ruby. `runtime::unlocked::without_gvl` is the safe form.
pub unsafe fn without<T: Send, F: FnOnce() -> T + Send>(work: F) -> Result<T> {
    struct NoGvlCall<T, F>(Option<F>, Option<std::thread::Result<T>>);

    unsafe extern "C" fn trampoline<T, F: FnOnce() -> T>(data: *mut c_void) -> *mut c_void {
        // SAFETY: `data` is the `NoGvlCall` below, which nothing else touches until this returns.
        let NoGvlCall(work, result) = unsafe { &mut *data.cast::<NoGvlCall<T, F>>() };
        *result = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
        std::ptr::null_mut()
    }

    let mut call = NoGvlCall(Some(work), None);
    loop {
        // SAFETY: the trampoline matches `call`. This variant never raises across our frames: when an
        // interrupt is pending, it returns without calling.
        unsafe {
            let data = (&raw mut call).cast();
            rb_sys::rb_thread_call_without_gvl2(
                Some(trampoline::<T, F>),
                data,
                None,
                std::ptr::null_mut(),
            );
        }
        match call.1.take() {
            Some(Ok(value)) => return Ok(value),
            Some(Err(panic)) => resume_unwind(panic),
            None => check_interrupts()?,
        }
    }
}

/// Runs signal handlers, and fails with what `Thread#raise`, `Thread#kill` or Ctrl-C asked for.
pub fn check_interrupts() -> Result<()> {
    // SAFETY: the function needs only the GVL.
    let outcome = unsafe {
        protect(|| {
            rb_sys::rb_thread_check_ints();
            rb_sys::Qnil.into()
        })
    };
    outcome.map(drop)
}

/// The Fiber scheduler, if the running fiber should yield to it and not block.
pub fn scheduler() -> Option<Value> {
    // SAFETY: this only reads the current thread.
    let scheduler = unsafe { from_raw(rb_sys::rb_fiber_scheduler_current()) };
    (!scheduler.is_nil()).then_some(scheduler)
}

/// Global state that only the holder of the GVL touches. Unlike a mutex, it survives a fork.
pub struct Guarded<T>(RefCell<T>);

// SAFETY: the GVL admits one thread at a time, and the extension is not offered to other Ractors.
unsafe impl<T> Sync for Guarded<T> {}

impl<T> Guarded<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    /// Gives `change` mutable access to the value. `change` must not run Ruby code, allocate Ruby objects or release
    /// the GVL.
    #[inline]
    pub fn with<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut self.0.borrow_mut())
    }
}
