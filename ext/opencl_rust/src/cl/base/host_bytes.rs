//! A borrowed range of host memory to pass to the driver, with its length and whether it may be written.

use crate::cl::base::{Raw, Result, refuse};
use crate::tables::constants::CL_MEM_USE_HOST_PTR;
use crate::tables::errors::{CL_INVALID_HOST_PTR, CL_INVALID_VALUE};
use std::marker::PhantomData;
use std::ptr::null_mut;

/// Bytes that stay in place for the lifetime `'a`.
#[derive(Clone, Copy)]
pub struct HostBytes<'a> {
    address: usize,
    /// `None` for a raw pointer, whose length the user vouches for.
    length: Option<usize>,
    is_writable: bool,
    owner: PhantomData<&'a ()>,
}

impl<'a> HostBytes<'a> {
    /// # Safety
    /// `address` is 0, or has `length` bytes that stay in place for `'a` and may be used as stated.
    #[inline]
    pub unsafe fn new(address: usize, length: Option<usize>, is_writable: bool) -> Self {
        Self { address, length, is_writable, owner: PhantomData }
    }

    pub fn of_slice(bytes: &'a [u8]) -> Self {
        Self {
            address: bytes.as_ptr() as usize,
            length: Some(bytes.len()),
            is_writable: false,
            owner: PhantomData,
        }
    }

    pub fn address(self) -> usize {
        self.address
    }

    pub fn length(self) -> Option<usize> {
        self.length
    }

    /// Fails if the memory is NULL or has fewer than `needed` bytes.
    #[inline]
    pub fn must_hold(self, needed: usize) -> Result<()> {
        let length = self.length.unwrap_or(isize::MAX as usize);
        if length < needed {
            refuse!(
                CL_INVALID_VALUE,
                "the host memory is too small: it holds {length} bytes, and {needed} are needed"
            );
        }
        if self.address == 0 {
            refuse!(CL_INVALID_VALUE, "the host memory is a NULL pointer");
        }
        Ok(())
    }

    /// The pointer for a driver that will read `needed` bytes.
    #[inline]
    pub(in crate::cl) fn source(self, needed: usize) -> Result<Raw> {
        self.must_hold(needed)?;
        Ok(self.address as Raw)
    }

    /// The pointer for a driver that will write `needed` bytes.
    #[inline]
    pub(in crate::cl) fn destination(self, needed: usize) -> Result<Raw> {
        if !self.is_writable {
            refuse!(CL_INVALID_VALUE, "the host memory is read-only");
        }
        self.source(needed)
    }

    /// The pointer for a transfer of `needed` bytes.
    #[inline]
    pub(in crate::cl) fn for_transfer(self, direction: Direction, needed: usize) -> Result<Raw> {
        match direction {
            Direction::ToDevice => self.source(needed),
            Direction::ToHost => self.destination(needed),
        }
    }

    /// The `host_ptr` for a new memory object of `size` bytes. With `USE_HOST_PTR` in `flags`, the memory must be
    /// writable.
    pub(in crate::cl) fn for_new_object(
        memory: Option<Self>,
        flags: u64,
        size: usize,
    ) -> Result<Raw> {
        let pointer = match memory {
            None => Ok(null_mut()),
            Some(memory) if flags & CL_MEM_USE_HOST_PTR != 0 => memory.destination(size),
            Some(memory) => memory.source(size),
        };
        pointer.map_err(|error| error.with_code(CL_INVALID_HOST_PTR))
    }
}

/// The direction of a transfer.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToDevice,
    ToHost,
}
