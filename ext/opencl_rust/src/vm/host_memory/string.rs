//! Strings as host memory.

use super::locks::{self, Lock};
use super::{Access, Lease, must_be_writable};
use crate::vm::{AsRawValue, RString, ReprValue, Result, Value, protect};

/// Ruby keeps bytes up to this many inside a String's own slot, and a slice may share them. Compaction
/// then moves them with that other String, which no pin of the slice prevents.
const LONGEST_EMBEDDED: usize = 1024;

pub fn lease(string: RString, access: Access) -> Result<Lease> {
    let locked = locks::state(string.as_value());
    if access != Access::Write && locked != Some(true) && string.len() <= LONGEST_EMBEDDED {
        return Ok(copied(string));
    }
    let (string, raw) = (string.as_value(), string.as_raw());
    must_be_writable(string, access)?;
    // A frozen twin shares the bytes, and leaves the caller free to change the original. But bytes
    // that the device is yet to write must be read where they will arrive.
    if locked.is_none() && (access == Access::Read || string.is_frozen()) {
        return Ok(in_place(frozen_twin(string)?));
    }
    if access == Access::Write && locked != Some(true) {
        protect(|| {
            // SAFETY: `raw` is a String. This gives it bytes of its own, so that its sharers keep theirs.
            unsafe { rb_sys::rb_str_modify(raw) };
            raw
        })?;
    }
    let lock = lock(string, access == Access::Write)?;
    let mut lease = in_place(string);
    lease.locks.push(lock);
    Ok(lease)
}

/// Stops Ruby code from changing a String. It fails if other code has locked it.
pub fn lock(string: Value, writable: bool) -> Result<Lock> {
    // SAFETY: `string` is a String, and `protect` catches the error for one that is locked.
    let begin = || protect(|| unsafe { rb_sys::rb_str_locktmp(string.as_raw()) });
    Lock::new(string, writable, begin, unlock)
}

/// A frozen String that owns the bytes of `string`, and keeps them whatever becomes of that.
pub fn frozen_twin(string: Value) -> Result<Value> {
    // SAFETY: `string` is a String.
    protect(|| unsafe { rb_sys::rb_str_new_frozen(string.as_raw()) })
}

fn copied(string: RString) -> Lease {
    // SAFETY: the bytes are copied at once.
    let copy = unsafe { string.as_slice() }.to_vec();
    let mut lease = Lease::new(string.as_value(), copy.as_ptr() as usize, Some(copy.len()));
    lease.copy = copy;
    lease.can_move_later = true;
    lease
}

fn in_place(string: Value) -> Lease {
    // SAFETY: `string` is a String, and the lease pins it, which matters when its bytes are embedded.
    let (address, length) =
        unsafe { (rb_sys::RSTRING_PTR(string.as_raw()), rb_sys::RSTRING_LEN(string.as_raw())) };
    let mut lease = Lease::new(string, address as usize, Some(length as usize));
    lease.can_move_later = true;
    lease
}

fn unlock(string: Value, last: bool) {
    let raw = string.as_raw();
    // SAFETY: this is Ruby's own RB_ENC_CODERANGE_CLEAR, on a live String whose bytes may have changed.
    unsafe {
        (*(raw as *mut rb_sys::RBasic)).flags &=
            !(rb_sys::ruby_coderange_type::RUBY_ENC_CODERANGE_MASK as rb_sys::VALUE)
    };
    if last {
        // SAFETY: we locked this String, and `protect` catches the error if other code has unlocked it.
        drop(protect(|| unsafe { rb_sys::rb_str_unlocktmp(raw) }));
    }
}
