//! Ruby's locks on Strings and IO::Buffers do not nest, so they are counted here.

use crate::vm::{Guarded, Pin, Result};
use magnus::Value;
use magnus::rb_sys::AsRawValue;
use rustc_hash::{FxBuildHasher, FxHashMap};

struct LockCount {
    count: usize,
    /// Whether the object was locked for writing, in which case it shares its bytes with no other object.
    writable: bool,
}

/// Keyed by address, which each lock's pin keeps from changing.
static LOCKED: Guarded<FxHashMap<rb_sys::VALUE, LockCount>> =
    Guarded::new(FxHashMap::with_hasher(FxBuildHasher));

/// One counted lock on an object, released on drop.
pub struct Lock {
    object: Pin,
    /// Called on drop with the object, and with whether this was its last lock. Must not raise.
    end: fn(Value, bool),
}

/// `None` if the binding holds no lock on `object`, and otherwise whether it is locked for writing.
pub fn state(object: Value) -> Option<bool> {
    LOCKED.with(|locked| locked.get(&object.as_raw()).map(|entry| entry.writable))
}

impl Lock {
    /// Adds a lock on `object`. `begin` takes Ruby's lock, and is called only for the first.
    pub fn new(
        object: Value,
        writable: bool,
        begin: impl FnOnce() -> Result<Value>,
        end: fn(Value, bool),
    ) -> Result<Self> {
        let pin = Pin::new(object);
        if state(object).is_none() {
            begin()?;
        }
        LOCKED.with(|locked| {
            locked.entry(object.as_raw()).or_insert(LockCount { count: 0, writable }).count += 1
        });
        Ok(Self { object: pin, end })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let object = self.object.get();
        let last = LOCKED.with(|locked| {
            let Some(entry) = locked.get_mut(&object.as_raw()) else { return false };
            entry.count -= 1;
            entry.count == 0 && locked.remove(&object.as_raw()).is_some()
        });
        (self.end)(object, last);
    }
}
