//! A lease: the address and length of a Ruby object's bytes, with the pins and locks that keep them in place.

use crate::vm::base::raise;
use crate::vm::host_memory::locks::Lock;
use crate::vm::{Pin, Result, nil};
use magnus::Value;
use magnus::prelude::*;
use smallvec::SmallVec;
use std::any::Any;

/// What the device will do with host memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// The device reads asynchronously, while the caller continues.
    Read,
    /// The device reads while the caller waits.
    ReadNow,
    Write,
}

pub struct Lease {
    address: usize,
    /// In bytes. `None` for a pointer of unknown size.
    length: Option<usize>,
    access: Access,
    /// Whether Ruby may move or free the bytes after the lease, even while their object lives.
    pub can_move_later: bool,
    /// Declared before `pins` so that the locks are dropped first, since unlocking needs the object.
    pub(super) locks: SmallVec<[Lock; 1]>,
    /// Whatever else keeps the bytes: a MemoryView, or a copy of them.
    pub(super) keeper: Option<Box<dyn Any>>,
    /// First the object that the address came from, then the objects through which that object was reached.
    pub(super) pins: SmallVec<[Pin; 2]>,
}

impl Lease {
    /// # Safety
    /// `address` is 0, or has `length` bytes that allow `access`. The bytes stay in place for as long as the lease
    /// lasts, given the locks, pins and keeper that the caller then adds to the lease.
    pub(super) unsafe fn new(
        owner: Value,
        address: usize,
        length: Option<usize>,
        access: Access,
    ) -> Self {
        let pins = smallvec::smallvec![Pin::new(owner)];
        Self {
            address,
            length,
            access,
            can_move_later: false,
            locks: SmallVec::new(),
            keeper: None,
            pins,
        }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn length(&self) -> Option<usize> {
        self.length
    }

    pub fn is_writable(&self) -> bool {
        self.access == Access::Write
    }

    /// The object that the address came from.
    pub fn source(&self) -> Value {
        self.pins.first().map_or(nil(), Pin::get)
    }

    /// Fills `into` from the start of the memory. Does nothing if the memory is NULL or shorter than `into`.
    pub fn copy_to(&self, into: &mut [u8]) {
        if self.address != 0 && self.length.is_none_or(|length| into.len() <= length) {
            // SAFETY: the lease keeps that many bytes in place. Where the length is unknown, the user vouches.
            unsafe { std::ptr::copy(self.address as *const u8, into.as_mut_ptr(), into.len()) };
        }
    }

    /// Writes each byte in which `after` differs from `before`, if the memory may be written.
    pub fn write_changes(&self, before: &[u8], after: &[u8]) {
        if !self.is_writable() || before == after {
            return;
        }
        let pairs = before.iter().zip(after).take(self.length.unwrap_or(0));
        for (offset, (old, new)) in pairs.enumerate() {
            if old != new {
                // SAFETY: the lease keeps that many writable bytes in place.
                unsafe { (self.address as *mut u8).add(offset).write(*new) };
            }
        }
    }
}

/// Raises FrozenError if `access` would write a frozen object.
pub fn must_allow(value: Value, access: Access) -> Result<()> {
    if access == Access::Write && value.is_frozen() {
        raise!(exception_frozen_error, "the device cannot write into a frozen {}", value.class());
    }
    Ok(())
}
