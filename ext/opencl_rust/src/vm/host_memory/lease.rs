//! A hold on the bytes of a Ruby object.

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
    /// It reads, and the caller goes on meanwhile.
    Read,
    /// It reads while the caller waits.
    ReadNow,
    Write,
}

pub struct Lease {
    address: usize,
    /// In bytes. A bare pointer has none.
    length: Option<usize>,
    access: Access,
    /// Whether Ruby may move or free the bytes after the lease, even while their object lives.
    pub can_move_later: bool,
    /// Dropped before the pins, since each needs its object.
    pub(super) locks: SmallVec<[Lock; 1]>,
    /// Whatever else keeps the bytes: a MemoryView, or a copy of them.
    pub(super) keeper: Option<Box<dyn Any>>,
    /// First the object that the address came from, then those that led to it.
    pub(super) pins: SmallVec<[Pin; 2]>,
}

impl Lease {
    /// # Safety
    /// `address` is 0, or has `length` bytes that allow `access`. They stay in place for as long as the
    /// lease lasts, with whatever the caller goes on to put into it.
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

    /// Fills `into` from the start of the memory. It does nothing if there are fewer bytes.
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

pub fn must_allow(value: Value, access: Access) -> Result<()> {
    if access == Access::Write && value.is_frozen() {
        raise!(exception_frozen_error, "the device cannot write into a frozen {}", value.class());
    }
    Ok(())
}
