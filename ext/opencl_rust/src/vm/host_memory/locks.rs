//! Ruby's locks on Strings and IO::Buffers do not nest, so they are counted here.

use crate::vm::{Guarded, Pin, Result};
use magnus::Value;
use magnus::rb_sys::AsRawValue;
use rustc_hash::{FxBuildHasher, FxHashMap};

struct Entry {
    count: usize,
    /// Whether the object's bytes were made its own before it was locked.
    writable: bool,
}

/// Keyed by address, which each lock's pin keeps from changing.
static LOCKED: Guarded<FxHashMap<rb_sys::VALUE, Entry>> =
    Guarded::new(FxHashMap::with_hasher(FxBuildHasher));

pub struct Lock {
    object: Pin,
    /// Told whether this is the last lock on the object. It must not raise.
    end: fn(Value, bool),
}

/// Whether `object` is locked by us, and if so whether for writing.
pub fn state(object: Value) -> Option<bool> {
    LOCKED.with(|locked| locked.get(&object.as_raw()).map(|entry| entry.writable))
}

impl Lock {
    /// Calls `begin` unless we hold a lock on `object` already.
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
            locked.entry(object.as_raw()).or_insert(Entry { count: 0, writable }).count += 1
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
