//! Host memory for commands: a lease that keeps a Ruby object's bytes in place, plus the driver allocation (`Region`)
//! that the bytes may lie in.

use crate::cl;
use crate::cl::base::{Direction, HostBytes, refuse};
use crate::cl::memory::Region;
use crate::cl::program::{Bytes, arg};
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::base::{id, raise};
use crate::vm::host_memory::lease::{Access, Lease};
use crate::vm::host_memory::{ffi, take};
use crate::vm::values::{given, tuple};
use crate::vm::{PayloadLookup, Result, object};
use magnus::prelude::*;
use magnus::{RArray, Value};
use std::sync::Arc;
use zerocopy::FromBytes;

pub struct HostMemory {
    pub lease: Lease,
    /// Present if this is mapped, pinned or shared memory.
    pub region: Option<Arc<Region>>,
}

/// Returns the region behind a pointer that this binding created, or `None` for another pointer. Fails if the region
/// has been freed or unmapped.
pub fn region_of(pointer: Value) -> Result<Option<Arc<Region>>> {
    match object::peek(object::attribute(pointer, id!("@region")), Arc::<Region>::clone) {
        PayloadLookup::Other => Ok(None),
        PayloadLookup::Holding(region) if !region.is_revoked() => Ok(Some(region)),
        _ => refuse!(CL_INVALID_VALUE, "the memory behind this pointer has been freed or unmapped"),
    }
}

/// Returns `[region, pointer]`, from which the Ruby layer builds a pointer that keeps its region alive.
pub fn region_and_pointer(region: Arc<Region>) -> Result<RArray> {
    let pointer = ffi::sized_pointer(region.address, region.size)?;
    Ok(tuple([object::wrap(region), pointer]))
}

impl HostMemory {
    /// Leases the bytes of `value`. Raises TypeError for an OpenCL object.
    pub fn take(value: Value, access: Access) -> Result<Self> {
        let host = Self::take_any(value, access)?;
        // An OpenCL object has `to_ptr` too, but that points to the driver's private data.
        if let Some(handle) = given(object::attribute(host.lease.source(), id!("@opencl_handle"))) {
            raise!(exception_type_error, "expected host memory, got an {}", handle.class());
        }
        Ok(host)
    }

    /// Leases the host side of a transfer.
    #[inline]
    pub fn for_transfer(value: Value, direction: Direction, is_blocking: bool) -> Result<Self> {
        let access = match direction {
            Direction::ToHost => Access::Write,
            Direction::ToDevice if is_blocking => Access::ReadNow,
            Direction::ToDevice => Access::Read,
        };
        Self::take(value, access)
    }

    /// As [`Self::take`], but accepts OpenCL objects too. For an address that is passed along and never dereferenced.
    pub fn take_any(value: Value, access: Access) -> Result<Self> {
        let lease = take::lease(value, access)?;
        Ok(Self { region: region_of(lease.source())?, lease })
    }

    pub fn address(&self) -> usize {
        self.lease.address()
    }

    pub fn length(&self) -> Option<usize> {
        self.lease.length()
    }

    /// The memory in the form that the `cl` layer takes.
    #[inline]
    pub fn bytes(&self) -> HostBytes<'_> {
        // SAFETY: the lease keeps these bytes in place, and the region keeps memory that the driver allocated.
        unsafe { HostBytes::new(self.address(), self.length(), self.lease.is_writable()) }
    }

    /// A copy of the first `length` bytes.
    pub fn copy(&self, length: usize) -> cl::Result<Bytes> {
        self.bytes().must_hold(length)?;
        let mut copy = arg::zeroed_bytes(length);
        self.lease.copy_to(&mut copy);
        Ok(copy)
    }

    /// The C struct at the start of the memory.
    pub fn read_as<T: FromBytes>(&self) -> cl::Result<T> {
        Ok(T::read_from_bytes(&self.copy(size_of::<T>())?).unwrap_or_else(|_| T::new_zeroed()))
    }
}

/// Copies the bytes of a small value: `size` bytes if given, or else the whole value. Fails above `limit` bytes.
pub fn small_value(value: Value, size: Option<usize>, limit: usize, what: &str) -> Result<Bytes> {
    let host = HostMemory::take(value, Access::Read)?;
    let own_size =
        if ffi::is_struct(value)? { Some(value.funcall(id!("size"), ())?) } else { host.length() };
    let Some(size) = size.or(own_size) else {
        refuse!(CL_INVALID_VALUE, "{what} is a pointer of unknown size; give its size");
    };
    if size > limit {
        refuse!(CL_INVALID_VALUE, "{what} has a size of {size} bytes, and the limit is {limit}");
    }
    Ok(host.copy(size)?)
}
