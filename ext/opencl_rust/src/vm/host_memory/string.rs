//! Strings as host memory.

use super::locks::{self, Lock};
use super::{Access, Lease, must_be_writable};
use crate::vm::{AsRawValue, RString, ReprValue, Result, Value, protect};

pub fn lease(string: RString, access: Access) -> Result<Lease> {
    let (string, raw) = (string.as_value(), string.as_raw());
    must_be_writable(string, access)?;
    let locked = locks::state(string);
    // A frozen twin shares the bytes, and leaves the caller free to change the original. But bytes
    // that the device is yet to write must be read where they will arrive.
    if locked.is_none() && (access == Access::Read || string.is_frozen()) {
        // SAFETY: `raw` is a String.
        return Ok(in_place(protect(|| unsafe { rb_sys::rb_str_new_frozen(raw) })?));
    }
    if access == Access::Write && locked != Some(true) {
        protect(|| {
            // SAFETY: `raw` is a String. This gives it bytes of its own, so that its sharers keep theirs.
            unsafe { rb_sys::rb_str_modify(raw) };
            raw
        })?;
    }
    // SAFETY: `raw` is a String, and `protect` catches the error for one that is locked by other code.
    let begin = || protect(|| unsafe { rb_sys::rb_str_locktmp(raw) });
    let lock = Lock::new(string, access == Access::Write, begin, unlock)?;
    let mut lease = in_place(string);
    lease.locks.push(lock);
    Ok(lease)
}

fn in_place(string: Value) -> Lease {
    // SAFETY: `string` is a String, and the lease pins it, which matters when its bytes are embedded.
    let (address, length) =
        unsafe { (rb_sys::RSTRING_PTR(string.as_raw()), rb_sys::RSTRING_LEN(string.as_raw())) };
    Lease::new(string, address as usize, Some(length as usize))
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
