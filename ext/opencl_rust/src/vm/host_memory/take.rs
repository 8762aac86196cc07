//! Finds out which kind of host memory an object is, and leases it.

use crate::vm::base::{id, raise};
use crate::vm::host_memory::lease::{Access, Lease};
use crate::vm::host_memory::{ffi, io_buffer, memory_view, narray, string};
use crate::vm::{Pin, Result, values};
use magnus::Value;
use magnus::prelude::*;

/// Leases an object of one kind, and gives `None` for any other.
type Leaser = fn(Value, Access) -> Result<Option<Lease>>;

const KINDS: [Leaser; 6] = [
    string::lease,
    ffi::lease,
    io_buffer::lease,
    narray::lease,
    narray::lease_numo,
    memory_view::lease,
];

/// Leases the bytes of `value`, or of what its `to_ptr` gives.
pub fn lease(value: Value, access: Access) -> Result<Lease> {
    if let Some(lease) = lease_directly(value, access)? {
        return Ok(lease);
    }
    if value.respond_to(id!("to_ptr"), false)?
        && let Some(mut lease) = lease_directly(value.funcall(id!("to_ptr"), ())?, access)?
    {
        lease.pins.push(Pin::new(value));
        return Ok(lease);
    }
    raise!(
        exception_arg_error,
        "{} is not host memory. Give a String (see Array#pack), an IO::Buffer, an FFI pointer or \
         struct, an NArray, or an object with to_ptr",
        values::describe(value)
    )
}

fn lease_directly(value: Value, access: Access) -> Result<Option<Lease>> {
    for leaser in KINDS {
        if let Some(lease) = leaser(value, access)? {
            return Ok(Some(lease));
        }
    }
    Ok(None)
}
