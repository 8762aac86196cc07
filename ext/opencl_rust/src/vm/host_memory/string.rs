//! Strings as host memory.

use crate::vm::Result;
use crate::vm::base::protect;
use crate::vm::host_memory::lease::{self, Access, Lease};
use crate::vm::host_memory::locks::{self, Lock};
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::{RString, Value};
use rb_sys::{VALUE, ruby_coderange_type};

/// Ruby keeps bytes up to this many inside a String's own slot, and a slice may share them. Compaction
/// then moves them with that other String, which no pin of the slice prevents.
const LONGEST_EMBEDDED: usize = 1024;

pub(super) fn lease(value: Value, access: Access) -> Result<Option<Lease>> {
    let Some(string) = RString::from_value(value) else { return Ok(None) };
    lease::must_allow(value, access)?;
    let mut lease = lease_string(string, access)?;
    lease.can_move_later = true;
    Ok(Some(lease))
}

fn lease_string(string: RString, access: Access) -> Result<Lease> {
    let locked = locks::state(string.as_value());
    // Bytes that the device is yet to write must be read where they will arrive.
    let awaits_write = locked == Some(true);
    if access != Access::Write && !awaits_write && string.len() <= LONGEST_EMBEDDED {
        return Ok(lease_copy(string));
    }
    // A frozen twin shares the bytes, and leaves the caller free to change the original.
    if locked.is_none() && (access == Access::Read || string.is_frozen()) {
        return Ok(lease_in_place(frozen_twin(string)?, access));
    }
    if access == Access::Write && !awaits_write {
        // SAFETY: this is a String. It gets bytes of its own, so that its sharers keep theirs.
        unsafe {
            protect(|| {
                rb_sys::rb_str_modify(string.as_raw());
                string.as_raw()
            })
        }?;
    }
    let lock = hold_still(string, access == Access::Write)?;
    let mut lease = lease_in_place(string, access);
    lease.locks.push(lock);
    Ok(lease)
}

/// Stops Ruby code from changing a String. It fails if other code has locked it.
pub(super) fn hold_still(string: RString, is_written: bool) -> Result<Lock> {
    // SAFETY: this is a String, which the function returns.
    let begin = || unsafe { protect(|| rb_sys::rb_str_locktmp(string.as_raw())) };
    Lock::new(string.as_value(), is_written, begin, unlock)
}

/// A frozen String that owns the bytes of `string`, and keeps them whatever becomes of that.
pub(super) fn frozen_twin(string: RString) -> Result<RString> {
    // SAFETY: this is a String, and the function returns another.
    RString::try_convert(unsafe { protect(|| rb_sys::rb_str_new_frozen(string.as_raw())) }?)
}

fn lease_copy(string: RString) -> Lease {
    // SAFETY: the bytes are copied at once.
    let copy = unsafe { string.as_slice() }.to_vec();
    // SAFETY: the lease keeps the copy.
    let mut lease = unsafe {
        Lease::new(string.as_value(), copy.as_ptr() as usize, Some(copy.len()), Access::Read)
    };
    lease.keeper = Some(Box::new(copy));
    lease
}

/// `string` is frozen or locked.
fn lease_in_place(string: RString, access: Access) -> Lease {
    // SAFETY: Ruby code cannot change the String, and the lease pins it, which keeps embedded bytes in place.
    unsafe {
        Lease::new(
            string.as_value(),
            rb_sys::RSTRING_PTR(string.as_raw()) as usize,
            Some(string.len()),
            access,
        )
    }
}

/// Makes Ruby forget whether the String's bytes were ASCII or valid, since they may have changed.
pub(in crate::vm) fn forget_code_range(string: RString) {
    // SAFETY: this is Ruby's own RB_ENC_CODERANGE_CLEAR, as `layout.rs` checks.
    unsafe {
        (*(string.as_raw() as *mut rb_sys::RBasic)).flags &=
            !(ruby_coderange_type::RUBY_ENC_CODERANGE_MASK as VALUE)
    };
}

fn unlock(value: Value, is_last: bool) {
    let Some(string) = RString::from_value(value) else { return };
    forget_code_range(string);
    if is_last {
        // SAFETY: this is a String, which the function returns. It raises if other code has unlocked it.
        drop(unsafe { protect(|| rb_sys::rb_str_unlocktmp(string.as_raw())) });
    }
}
