//! Strings as host memory.

use crate::vm::Result;
use crate::vm::base::protect;
use crate::vm::host_memory::lease::{self, Access, Lease};
use crate::vm::host_memory::locks::{self, Lock};
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::{RString, Value};
use rb_sys::{VALUE, ruby_coderange_type};

/// Strings up to this length may be embedded in their object slot, and a substring may share such bytes. Compaction
/// then moves the bytes with the owning String, which pinning the substring does not prevent. So short Strings are
/// copied.
const MAX_EMBEDDED_BYTES: usize = 1024;

/// Leases the bytes of a String. Returns `None` for any other object.
pub(super) fn lease(value: Value, access: Access) -> Result<Option<Lease>> {
    let Some(string) = RString::from_value(value) else { return Ok(None) };
    lease::must_allow(value, access)?;
    let mut lease = lease_string(string, access)?;
    lease.can_move_later = true;
    Ok(Some(lease))
}

fn lease_string(string: RString, access: Access) -> Result<Lease> {
    let locked = locks::state(string.as_value());
    // If a pending command writes the String, later reads must use the bytes in place, not a copy.
    let awaits_write = locked == Some(true);
    if access != Access::Write && !awaits_write && string.len() <= MAX_EMBEDDED_BYTES {
        return Ok(lease_copy(string));
    }
    // A frozen copy shares the bytes (copy on write), and leaves the caller free to change the original.
    if locked.is_none() && (access == Access::Read || string.is_frozen()) {
        return Ok(lease_in_place(frozen_copy(string)?, access));
    }
    if access == Access::Write && !awaits_write {
        // SAFETY: this is a String. `rb_str_modify` unshares its bytes, so that the write changes no other String.
        unsafe {
            protect(|| {
                rb_sys::rb_str_modify(string.as_raw());
                string.as_raw()
            })
        }?;
    }
    let lock = lock_string(string, access == Access::Write)?;
    let mut lease = lease_in_place(string, access);
    lease.locks.push(lock);
    Ok(lease)
}

/// Locks a String against changes by Ruby code. Fails if other code has locked it.
pub(super) fn lock_string(string: RString, is_written: bool) -> Result<Lock> {
    // SAFETY: this is a String, which the function returns.
    let begin = || unsafe { protect(|| rb_sys::rb_str_locktmp(string.as_raw())) };
    Lock::new(string.as_value(), is_written, begin, unlock)
}

/// Returns a frozen String that shares the bytes of `string`, and keeps them even if `string` is changed or freed.
pub(super) fn frozen_copy(string: RString) -> Result<RString> {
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

/// Leases the String's own bytes. `string` must be frozen or locked.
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

/// Clears the String's cached code range (whether its bytes are ASCII or valid), since the bytes may have changed.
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
